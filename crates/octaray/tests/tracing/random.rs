//! Seeded inputs.

use octaray::Ray;
use octaray::glam::{Affine3A, Quat, Vec3};

pub struct Random(fastrand::Rng);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(fastrand::Rng::with_seed(seed))
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.0.f32()
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.0.usize(..items.len())]
    }

    /// A point of the cube from -1 to 1.
    pub fn point(&mut self) -> Vec3 {
        Vec3::from_array([(); 3].map(|()| self.between(-1.0, 1.0)))
    }

    pub fn direction(&mut self) -> Vec3 {
        self.point().normalize_or(Vec3::X)
    }

    pub fn rotation(&mut self) -> Affine3A {
        Affine3A::from_quat(Quat::from_axis_angle(self.direction(), self.between(-3.0, 3.0)))
    }

    /// Stretches, shears, turns and perhaps mirrors, then moves by up to `reach`.
    pub fn transform(&mut self, reach: f32) -> Affine3A {
        let scale = [(); 3].map(|()| self.between(0.4, 2.0) * self.pick(&[1.0, 1.0, -1.0]));
        Affine3A::from_translation(reach * self.point())
            * self.rotation()
            * Affine3A::from_scale(scale.into())
            * self.rotation()
    }

    /// Runs of 64 rays into the cube of this half side, of each kind that `auto` tells apart:
    /// from one point, to one point, parallel, and unrelated with ranges of their own.
    pub fn rays(&mut self, runs: usize, reach: f32) -> Vec<Ray> {
        let mut rays = Vec::new();
        for run in 0..runs {
            let (far, near) = (3.0 * reach * self.point(), 0.7 * reach * self.point());
            let axis = self.pick(&[Vec3::X, Vec3::NEG_Y, Vec3::Z, -Vec3::Z, far / reach]);
            let spread = self.pick(&[0.02, 0.3]) * reach;
            rays.extend((0..64).map(|_| {
                let target = near + spread * self.point();
                match run % 4 {
                    0 => Ray::new(far, target - far),
                    1 => Ray::new(target, far - target).with_range(0.0, 1.0),
                    2 => Ray::new(target - 2.0 * reach * axis, reach * axis),
                    _ => {
                        let tmin = self.pick(&[0.0, 0.0, 0.4, -0.8]);
                        let tmax = self.pick(&[f32::INFINITY, 0.9]);
                        Ray::new(reach * self.point(), reach * self.point()).with_range(tmin, tmax)
                    }
                }
            }));
        }
        rays
    }
}
