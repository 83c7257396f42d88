//! The five seeded ray sets.

use std::f64::consts::TAU;
use std::fmt;
use std::str::FromStr;

use fastrand::Rng;
use glam::{DVec3, Vec3};
use octaray::{Aabb, Kernel, Ray, Scene};
use serde::{Deserialize, Serialize};

use crate::view::diagonal;
use crate::{Error, View};

/// Pixels along each side of the primary rays' picture.
const SIDE: u32 = 1024;
const RANDOM_RAYS: usize = 1 << 19;
/// How far off the surface secondary rays start, in diagonals. The library's own offset is smaller,
/// but inexact tracers would then hit the surface that they leave and be spared the rest of the ray.
const OFFSET: f64 = 1e-4;
/// The length of ambient occlusion rays, in diagonals.
const AO_LENGTH: f64 = 0.1;
/// Thinning keeps this many neighbours together, so that rays stay as coherent as they were.
const RUN: usize = 1024;

/// A kind of ray that renderers and simulations trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RaySet {
    /// From a pinhole camera through 1024 x 1024 pixels.
    Primary,
    /// From each primary hit to one point light.
    Shadow,
    /// From each primary hit, cosine distributed, a tenth of the scene's diagonal long.
    Ao,
    /// As [`RaySet::Ao`], without a limit.
    Diffuse,
    /// From uniform points in the bounds, in uniform directions.
    Random,
}

impl RaySet {
    /// Every set.
    pub const ALL: [RaySet; 5] =
        [RaySet::Primary, RaySet::Shadow, RaySet::Ao, RaySet::Diffuse, RaySet::Random];

    /// The name used in flags and reports.
    pub fn name(self) -> &'static str {
        match self {
            RaySet::Primary => "primary",
            RaySet::Shadow => "shadow",
            RaySet::Ao => "ao",
            RaySet::Diffuse => "diffuse",
            RaySet::Random => "random",
        }
    }
}

impl fmt::Display for RaySet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for RaySet {
    type Err = String;

    fn from_str(name: &str) -> Result<RaySet, String> {
        let found =
            RaySet::ALL.into_iter().find(|set| set.name().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| format!("expected one of {}", RaySet::ALL.map(RaySet::name).join(", ")))
    }
}

/// What is asked of each ray.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Question {
    /// Its closest hit.
    Closest,
    /// Whether it hits anything.
    Any,
}

/// Rays to be timed.
#[derive(Clone, Debug)]
pub struct Workload {
    /// The name of the ray set or file.
    pub name: String,
    /// What is asked of each ray.
    pub question: Question,
    /// The rays.
    pub rays: Vec<Ray>,
}

impl Workload {
    /// Makes the given `sets` for a scene. The rays depend on the arguments alone, on any machine.
    /// Sets that start at primary hits are empty if the camera sees nothing.
    pub fn standard(
        scene: &Scene,
        view: &View,
        sets: &[RaySet],
        seed: u64,
    ) -> Result<Vec<Workload>, Error> {
        let bounds = scene.bounds();
        if bounds.is_empty() && !sets.is_empty() {
            return Err(Error::NoBounds);
        }
        let size = diagonal(&bounds);
        let primary = if sets.is_empty() { Vec::new() } else { view.rays(SIDE)? };
        let secondary = sets.iter().any(|set| !matches!(set, RaySet::Primary | RaySet::Random));
        let starts = if secondary { starts(scene, &primary, OFFSET * size) } else { Vec::new() };

        let workload = |&set: &RaySet| {
            let mut rng = Rng::with_seed(seed);
            let (question, rays) = match set {
                RaySet::Primary => (Question::Closest, primary.clone()),
                RaySet::Shadow => (Question::Any, shadows(&starts, view.light(&bounds))),
                RaySet::Ao => (Question::Any, bounces(&starts, AO_LENGTH * size, &mut rng)),
                RaySet::Diffuse => (Question::Closest, bounces(&starts, f64::INFINITY, &mut rng)),
                RaySet::Random => (Question::Closest, random(&bounds, &mut rng)),
            };
            Workload { name: set.name().into(), question, rays }
        };
        Ok(sets.iter().map(workload).collect())
    }

    /// About one ray in `factor`: one run of 1024 out of each `factor` runs. The run is picked at
    /// random, as a fixed stride would keep the same columns of the picture in every row.
    pub fn thinned(&self, factor: usize) -> Workload {
        let mut rng = Rng::with_seed(0);
        let groups = self.rays.chunks(RUN * factor.max(1));
        let runs = groups.filter_map(|group| {
            let runs = group.len().div_ceil(RUN) as u32;
            group.chunks(RUN).nth(rng.u32(..runs) as usize)
        });
        let rays = runs.flatten().copied().collect();
        Workload { name: self.name.clone(), question: self.question, rays }
    }
}

/// Where a secondary ray starts, with the normal on that side of the surface.
struct Start {
    point: Vec3,
    normal: DVec3,
}

fn starts(scene: &Scene, primary: &[Ray], offset: f64) -> Vec<Start> {
    let hits = scene.query().kernel(Kernel::Simd8).closest_hits(primary);
    let start = |(ray, hit): (&Ray, Option<_>)| {
        let surface = scene.surface(ray, &hit?);
        let side = if surface.normal.dot(ray.direction) > 0.0 { -1.0 } else { 1.0 };
        let normal = surface.normal.as_dvec3() * side;
        Some(Start { point: surface.position + (normal * offset).as_vec3(), normal })
    };
    primary.iter().zip(hits).filter_map(start).collect()
}

fn shadows(starts: &[Start], light: Vec3) -> Vec<Ray> {
    starts.iter().map(|s| Ray::new(s.point, light - s.point).with_range(0.0, 1.0)).collect()
}

fn bounces(starts: &[Start], length: f64, rng: &mut Rng) -> Vec<Ray> {
    let bounce = |start: &Start| {
        // A uniform point on the unit sphere that rests on the surface is cosine distributed.
        let direction = (start.normal + direction(rng)).normalize_or(start.normal);
        Ray::new(start.point, direction.as_vec3()).with_range(0.0, length as f32)
    };
    starts.iter().map(bounce).collect()
}

fn random(bounds: &Aabb, rng: &mut Rng) -> Vec<Ray> {
    let ray = |_| Ray::new(bounds.min + point(rng) * bounds.size(), direction(rng).as_vec3());
    (0..RANDOM_RAYS).map(ray).collect()
}

/// A uniform point in the unit cube.
pub(crate) fn point(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32())
}

/// A uniform unit vector.
pub(crate) fn direction(rng: &mut Rng) -> DVec3 {
    let z = 2.0 * rng.f64() - 1.0;
    let (sin, cos) = libm::sincos(TAU * rng.f64());
    let radius = (1.0 - z * z).sqrt();
    DVec3::new(radius * cos, radius * sin, z)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A square of diagonal 5 in the plane y = 0, wound so that its normal points away from the eye.
    fn floor() -> (Scene, View) {
        let positions = [[0.0, 0.0, 0.0], [3.0, 0.0, 0.0], [3.0, 0.0, 4.0], [0.0, 0.0, 4.0]];
        let scene = Scene::from_mesh(&positions, &[[0, 1, 2], [0, 2, 3]]).unwrap();
        let view = View::outside(&scene.bounds());
        (scene, view)
    }

    fn mean(rays: &[Ray], value: impl Fn(&Ray) -> Vec3) -> DVec3 {
        rays.iter().map(|ray| value(ray).as_dvec3()).sum::<DVec3>() / rays.len() as f64
    }

    #[test]
    fn the_sets_follow_their_definitions() {
        let (scene, view) = floor();
        let sets = Workload::standard(&scene, &view, &RaySet::ALL, 0).unwrap();
        let any: Vec<bool> = sets.iter().map(|set| set.question == Question::Any).collect();
        assert_eq!(any, [false, true, true, false, false]);
        let [primary, shadow, ao, diffuse, random] = std::array::from_fn(|i| &sets[i].rays);
        assert_eq!((primary.len(), random.len()), (1 << 20, 1 << 19));

        let hits = primary.iter().filter_map(|ray| Some(ray.at(scene.closest_hit(ray)?.t)));
        let lifted: Vec<Vec3> = hits.map(|point| point + Vec3::Y * 5e-4).collect();
        for set in [shadow, ao, diffuse] {
            assert_eq!(set.len(), lifted.len());
            assert!(set.iter().zip(&lifted).all(|(ray, &p)| ray.origin.abs_diff_eq(p, 2e-5)));
        }
        let light = Vec3::new(1.5, 0.0, 2.0) + Vec3::new(-0.6, 1.0, 0.7).normalize() * 5.0;
        assert!(shadow.iter().all(|ray| ray.at(ray.tmax).abs_diff_eq(light, 1e-5)));
        assert!(ao.iter().all(|ray| (ray.direction.length() * ray.tmax - 0.5).abs() < 1e-5));
        assert!(diffuse.iter().all(|ray| ray.tmax == f32::INFINITY && ray.direction.y >= 0.0));

        // The mean cosine is 2/3 under a cosine distribution; a uniform coordinate's square, 1/3.
        assert!(mean(ao, |ray| ray.direction).abs_diff_eq(DVec3::Y * 2.0 / 3.0, 5e-3));
        assert!(mean(random, |ray| ray.direction).abs_diff_eq(DVec3::ZERO, 5e-3));
        let squares = mean(random, |ray| ray.direction * ray.direction);
        assert!(squares.abs_diff_eq(DVec3::splat(1.0 / 3.0), 5e-3));
        assert!(mean(random, |ray| ray.origin).abs_diff_eq(DVec3::new(1.5, 0.0, 2.0), 1e-2));
    }

    #[test]
    fn a_set_depends_on_the_seed_and_not_on_the_other_sets() {
        let (scene, view) = floor();
        let last = |sets: &[RaySet], seed| {
            let rays = Workload::standard(&scene, &view, sets, seed).unwrap().pop().unwrap().rays;
            bytemuck::cast_slice::<Ray, u32>(&rays).to_vec()
        };
        assert!(last(&[RaySet::Ao, RaySet::Random], 1) == last(&[RaySet::Random], 1));
        assert!(last(&[RaySet::Random], 2) != last(&[RaySet::Random], 1));
    }

    #[test]
    fn thinning_keeps_whole_runs_from_all_over_the_set() {
        let rays = (0..64 * RUN).map(|i| Ray::new([i as f32, 0.0, 0.0], Vec3::X)).collect();
        let thin = Workload { name: String::new(), question: Question::Any, rays }.thinned(4);
        assert_eq!(thin.rays.len(), 16 * RUN);
        let mut columns = [false; 4];
        for (group, run) in thin.rays.chunks(RUN).enumerate() {
            let first = run[0].origin.x as usize;
            assert_eq!((first / RUN / 4, run[RUN - 1].origin.x as usize), (group, first + RUN - 1));
            columns[first / RUN % 4] = true;
        }
        assert_eq!(columns, [true; 4]);
    }
}
