//! The rays of each set.

use std::cell::OnceCell;
use std::collections::HashSet;

use fastrand::Rng;
use glam::{DVec3, Vec3};
use octaray::{Aabb, Ray, Scene};

use super::triangles::{Triangle, sample};
use super::{RUN, RaySet, random};
use crate::view::{diagonal, pixels};
use crate::{Error, View};

/// Pixels along each side of the primary rays' picture.
const SIDE: u32 = 1024;
/// About so many rays are in each set that does not start from that picture.
const RAYS: usize = 1 << 19;
/// The side of a square grid of so many.
const GRID: u32 = 724;
/// How far off the surface secondary rays start, in diagonals. The library's own offset is smaller,
/// but inexact tracers would then hit the surface that they leave and be spared the rest of the ray.
const OFFSET: f64 = 1e-5;
/// The length of ambient occlusion rays, in diagonals.
const AO_LENGTH: f64 = 0.1;
/// The `tmin` of rays from vertices, in diagonals.
const VERTEX_TMIN: f64 = 1e-4;
/// How far above the bounds parallel rays start, in diagonals.
const NEAR: f64 = 0.01;
const FAR: f64 = 1e6;
const RINGS: u32 = 64;
const BEAMS: u32 = 2048;
/// The rays from each triangle in a bake.
const SAMPLES: usize = 64;

/// A scene, with what several sets start from.
pub(super) struct Maker<'a> {
    scene: &'a Scene,
    view: &'a View,
    bounds: Aabb,
    size: f64,
    seed: u64,
    primary: Vec<Ray>,
    seen: OnceCell<Vec<Start>>,
}

/// Where a secondary ray starts, with the normal on that side of the surface.
#[derive(Clone, Copy)]
struct Start {
    point: Vec3,
    normal: DVec3,
}

impl<'a> Maker<'a> {
    pub fn new(scene: &'a Scene, view: &'a View, seed: u64) -> Result<Self, Error> {
        let bounds = scene.bounds();
        if bounds.is_empty() {
            return Err(Error::NoBounds);
        }
        let (size, primary) = (diagonal(&bounds), view.rays(SIDE)?);
        Ok(Self { scene, view, bounds, size, seed, primary, seen: OnceCell::new() })
    }

    pub fn rays(&self, set: RaySet) -> Vec<Ray> {
        let rng = &mut Rng::with_seed(self.seed);
        let seen = || self.seen.get_or_init(|| self.hits(&self.primary)).iter().copied();
        match set {
            RaySet::Primary => self.primary.clone(),
            RaySet::Shadow => {
                let light = self.view.light(&self.bounds);
                seen().map(|s| Ray::new(s.point, light - s.point).with_range(0.0, 1.0)).collect()
            }
            RaySet::Ao => bounces(seen(), [0.0, AO_LENGTH * self.size], rng),
            RaySet::Diffuse => bounces(seen(), UNBOUNDED, rng),
            RaySet::Random => (0..RAYS).map(|_| self.anywhere(rng)).collect(),
            RaySet::Rows => {
                let mut rays = self.primary.clone();
                for ((x, y), &ray) in pixels(SIDE).zip(&self.primary) {
                    rays[(y * SIDE + x) as usize] = ray;
                }
                rays
            }
            RaySet::Ortho => self.grid(NEAR),
            RaySet::Lidar => self.lidar(),
            RaySet::Sun => self.suns(),
            RaySet::Bake => {
                let triangles = sample(self.scene, RAYS / SAMPLES, 1);
                bounces(triangles.iter().flat_map(|t| [self.above(t); SAMPLES]), UNBOUNDED, rng)
            }
            RaySet::Bounce => {
                let further = if self.view.is_indoors(&self.bounds) { 2 } else { 1 };
                let diffuse = bounces(seen(), UNBOUNDED, rng);
                (0..further).fold(diffuse, |rays, _| bounces(self.hits(&rays), UNBOUNDED, rng))
            }
            RaySet::Shuffled => {
                let mut rays = bounces(seen(), UNBOUNDED, rng);
                rng.shuffle(&mut rays);
                rays
            }
            RaySet::Vertices => {
                let range = [VERTEX_TMIN, AO_LENGTH].map(|share| share * self.size);
                let vertices = self.points(|triangle| triangle.0.to_vec());
                let samples = RAYS / vertices.len().max(1);
                bounces(vertices.iter().flat_map(|&at| vec![at; samples.clamp(1, 16)]), range, rng)
            }
            RaySet::Posts => self.through(|triangle| triangle.0.to_vec()),
            RaySet::Edges => self.through(|triangle| vec![triangle.edge()]),
            RaySet::Far => self.grid(FAR),
        }
    }

    /// Where the rays that hit something go on.
    fn hits(&self, rays: &[Ray]) -> Vec<Start> {
        let start = |(ray, hit): (&Ray, Option<_>)| {
            let surface = self.scene.surface(ray, &hit?);
            let side = if surface.normal.dot(ray.direction) > 0.0 { -1.0 } else { 1.0 };
            Some(self.lifted(surface.position.into(), surface.normal.as_dvec3() * side))
        };
        rays.iter().zip(self.scene.closest_hits(rays)).filter_map(start).collect()
    }

    fn lifted(&self, point: DVec3, normal: DVec3) -> Start {
        Start { point: (point + normal * OFFSET * self.size).as_vec3(), normal }
    }

    fn above(&self, triangle: &Triangle) -> Start {
        self.lifted(triangle.middle(), triangle.normal())
    }

    /// Some points of each triangle, each once, with the normal of the first that has it.
    fn points(&self, of: impl Fn(&Triangle) -> Vec<Vec3>) -> Vec<Start> {
        let (triangles, mut seen) = (sample(self.scene, RAYS, RUN), HashSet::new());
        let starts = triangles.iter().flat_map(|triangle| {
            of(triangle).into_iter().map(|point| Start { point, normal: triangle.normal() })
        });
        starts.filter(|start| seen.insert(start.point.to_array().map(f32::to_bits))).collect()
    }

    fn anywhere(&self, rng: &mut Rng) -> Ray {
        let origin = self.bounds.min + random::point(rng) * self.bounds.size();
        Ray::new(origin, random::direction(rng).as_vec3())
    }

    /// The ray straight down through a point, from some diagonals above the bounds.
    fn down(&self, point: Vec3, height: f64) -> Ray {
        Ray::new(point.with_y(self.bounds.max.y + (height * self.size) as f32), Vec3::NEG_Y)
    }

    fn through(&self, points: impl Fn(&Triangle) -> Vec<Vec3>) -> Vec<Ray> {
        self.points(points).iter().map(|start| self.down(start.point, NEAR)).collect()
    }

    fn grid(&self, height: f64) -> Vec<Ray> {
        let ray = |index: u32| {
            let cell = Vec3::new((index % GRID) as f32, 0.0, (index / GRID) as f32);
            self.down(self.bounds.min + (cell + 0.5) / GRID as f32 * self.bounds.size(), height)
        };
        (0..GRID * GRID).map(ray).collect()
    }

    fn lidar(&self) -> Vec<Ray> {
        let forward = (self.view.target - self.view.eye).as_dvec3().normalize();
        let (turn, tilt) = match self.view.is_indoors(&self.bounds) {
            true => (360.0, 0.0),
            false => (70.0, libm::asin(forward.y)),
        };
        let heading = libm::atan2(forward.z, forward.x);
        let angle = |step: u32, steps: u32, degrees: f64| {
            ((f64::from(step) + 0.5) / f64::from(steps) - 0.5) * degrees.to_radians()
        };
        let scan = |step: DVec3| {
            let origin = self.view.eye + (step * 0.01 * self.size).as_vec3();
            (0..RINGS * BEAMS).map(move |beam| {
                let (rise, across) =
                    (angle(beam / BEAMS, RINGS, 45.0), angle(beam % BEAMS, BEAMS, turn));
                Ray::new(origin, towards(heading + across, tilt + rise))
            })
        };
        [DVec3::X, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Z].into_iter().flat_map(scan).collect()
    }

    /// The suns stand along the arc of a day.
    fn suns(&self) -> Vec<Ray> {
        let starts = Vec::from_iter(sample(self.scene, RAYS, RUN).iter().map(|t| self.above(t)));
        let suns = (RAYS / starts.len().max(1)).clamp(2, 64);
        let sun = |index: usize| {
            let hour = (index as f64 + 0.5) / suns as f64 * std::f64::consts::PI;
            let direction = towards(hour, 60f64.to_radians() * libm::sin(hour));
            starts.iter().map(move |start| Ray::new(start.point, direction))
        };
        (0..suns).flat_map(sun).collect()
    }
}

const UNBOUNDED: [f64; 2] = [0.0, f64::INFINITY];

fn bounces(starts: impl IntoIterator<Item = Start>, range: [f64; 2], rng: &mut Rng) -> Vec<Ray> {
    let bounce = |start: Start| {
        let direction = random::cosine(start.normal, rng).as_vec3();
        Ray::new(start.point, direction).with_range(range[0] as f32, range[1] as f32)
    };
    starts.into_iter().map(bounce).collect()
}

/// The unit vector at an angle from +X towards +Z, and above the horizon.
fn towards(heading: f64, rise: f64) -> Vec3 {
    let ((z, x), (y, level)) = (libm::sincos(heading), libm::sincos(rise));
    DVec3::new(level * x, y, level * z).as_vec3()
}
