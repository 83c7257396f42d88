//! The colours of a thin film (Belcour and Barla, "A Practical Extension to Microfacet Theory for the
//! Modeling of Varying Iridescence", 2017), simplified as `KHR_materials_iridescence` has it.

use std::f32::consts::{LOG2_E, TAU};

use glam::Vec3;
use octaray_math::{Lanes, Vector};

use super::fresnel::schlick;
use crate::lanes::{exp2, fraction, positive};
use crate::warp::circles;

/// The paper's Gaussians over wavenumber that make up the CIE's X, Y and Z: which of those, the
/// share of white, the mean per nanometre, and the spread per square nanometre.
const RESPONSES: [(usize, f32, f32, f32); 4] = [
    (0, 0.84659, 1.6810e-3, 4.3278e-9),
    (0, 0.15387, 2.2399e-3, 4.5282e-9),
    (1, 1.00022, 1.7953e-3, 9.3046e-9),
    (2, 1.00112, 2.2084e-3, 6.6121e-9),
];

/// The rows of the matrix of IEC 61966-2-1, each scaled so that an even spectrum is white.
const XYZ_TO_RGB: [Vec3; 3] = [
    Vec3::new(2.6897, -1.2759, -0.4138),
    Vec3::new(-1.0216, 1.9779, 0.0437),
    Vec3::new(0.0613, -0.2245, 1.1632),
];

/// What a film does to a ray, whatever lies under it.
pub(super) struct Film<F> {
    ior: F,
    /// The reflectance of its top.
    top: F,
    /// Schlick's share at its bottom.
    grazing: F,
    /// How waves interfere that are one and two ways down and up apart, if no phase jumps.
    fringes: [Vector<F>; 2],
}

impl<F: Lanes> Film<F> {
    /// The thickness is in nanometres, and `cos` is that of the ray in the air.
    #[inline(always)]
    pub(super) fn new(ior: F, thickness: F, cos: F) -> Self {
        let one = F::splat(1.0);
        let inside = positive(one - (one - cos * cos) / (ior * ior)).sqrt();
        let (way, facing) = (F::splat(2.0) * ior * thickness * inside, contrast(ior, one));
        let top = facing + (one - facing) * schlick(cos);
        Film { ior, top, grazing: schlick(inside), fringes: [fringe(way), fringe(way + way)] }
    }

    /// The reflectance of the film over a base that alone reflects `facing` head-on.
    #[inline(always)]
    pub(super) fn over(&self, facing: Vector<F>) -> Vector<F> {
        let [first, second] = self.fringes;
        Vector::new(
            self.channel(facing.x, [first.x, second.x]),
            self.channel(facing.y, [first.y, second.y]),
            self.channel(facing.z, [first.z, second.z]),
        )
    }

    /// Airy's sum over the reflections inside, to the second harmonic.
    #[inline(always)]
    fn channel(&self, facing: F, [first, second]: [F; 2]) -> F {
        let (one, root) = (F::splat(1.0), facing.min(F::splat(0.9999)).sqrt());
        let base = (one + root) / (one - root);
        let bottom = contrast(base, self.ior) + (one - contrast(base, self.ior)) * self.grazing;
        let (passed, echo) = (one - self.top, (self.top * bottom).min(F::splat(0.9999)));
        let returned = passed * passed * bottom / (one - echo);
        // The phase jumps by half a turn under the top, and again over a base of lower index.
        let amplitude = F::select(base.lt(self.ior), echo.sqrt(), -echo.sqrt());
        let waves = F::splat(2.0) * (returned - passed) * amplitude * (first + amplitude * second);
        positive(self.top + returned + waves).min(one)
    }
}

/// The reflectance head-on between two indices of refraction.
#[inline(always)]
fn contrast<F: Lanes>(a: F, b: F) -> F {
    let root = (a - b) / (a + b);
    root * root
}

/// The colour of the cosine of the phase that each wavelength gains over a way in nanometres.
#[inline(always)]
fn fringe<F: Lanes>(way: F) -> Vector<F> {
    let (way, mut xyz) = (way.min(F::splat(1e5)), [F::splat(0.0); 3]);
    for (channel, share, mean, spread) in RESPONSES {
        let fade = exp2(way * way * F::splat(-TAU * TAU * LOG2_E * spread));
        // The circle starts from -X.
        let cos = -circles(fraction(way * F::splat(mean)))[0];
        xyz[channel] = xyz[channel] + F::splat(share) * fade * cos;
    }
    let (xyz, [red, green, blue]) = (Vector::new(xyz[0], xyz[1], xyz[2]), XYZ_TO_RGB);
    Vector::new(
        xyz.dot(Vector::splat(red)),
        xyz.dot(Vector::splat(green)),
        xyz.dot(Vector::splat(blue)),
    )
}
