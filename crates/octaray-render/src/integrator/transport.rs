//! Following rays from bounce to bounce, for the `whitted`, `path` and `ao` integrators.
//!
//! They differ in which rays go on. `path` follows one ray from every surface. `whitted` follows
//! mirrors, polished highlights and both rays of glass, and from all else only gathers the light
//! that arrives directly. `ao` gathers on white surfaces.

use glam::{Vec3A, Vec4};
use octaray::{Hit, Ray};
use octaray_math::{Backend, WithBackend};

use super::Frame;
use super::direct::Vertex;
use super::ground::Catcher;
use super::tracer::{Tracer, luck};
use crate::bsdf::{Bsdf, Interface, Lobes, straight_through};
use crate::description::Integrator;
use crate::sampler::Sample;
use crate::warp::mis;
use crate::world::Point;

/// A Whitted ray that carries less than this plays Russian roulette. The branches of a sample carry
/// at most 1 together, so no depth of glass keeps more than the inverse alive on average.
const WHITTED_FLOOR: f32 = 1.0 / 32.0;
/// The same for a path.
const PATH_FLOOR: f32 = 0.4;
/// Whitted follows highlights up to this roughness, and on metal at any.
const POLISHED: f32 = 0.3;

/// What a bounce draws numbers for.
#[derive(Clone, Copy)]
pub(super) enum Draw {
    Bounce = 1,
    Gather,
    Emitter,
    Sky,
    Lamp,
}

impl Draw {
    /// Dimension 0 is the camera's.
    #[inline]
    pub(super) fn of(self, sample: Sample, depth: u32) -> Vec4 {
        sample.draw(self as u32 + Draw::Lamp as u32 * depth)
    }
}

/// What a ray carries.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub(super) throughput: Vec3A,
    pub(super) sample: Sample,
    /// Which sample of the wave it adds to.
    pub(super) slot: u32,
    /// With which its direction was drawn; infinite if light sampling could not have found it.
    pub(super) density: f32,
    /// The part of the throughput that only comes from being inside glass.
    pub(super) compression: f32,
    /// Whether it only looks for light, and bounces no more.
    pub(super) gathering: bool,
}

/// Rays and what they carry.
#[derive(Default)]
pub(super) struct Paths {
    pub(super) rays: Vec<Ray>,
    pub(super) paths: Vec<Path>,
}

impl Paths {
    #[inline]
    pub(super) fn push(&mut self, ray: Ray, path: Path) {
        self.rays.push(ray);
        self.paths.push(path);
    }

    pub(super) fn clear(&mut self) {
        self.rays.clear();
        self.paths.clear();
    }
}

/// The state of a wave of samples.
#[derive(Default)]
pub(super) struct Wave {
    pub(super) tracer: Tracer,
    /// Premultiplied RGBA of each sample.
    pub(super) radiance: Vec<Vec4>,
    pub(super) depth: u32,
    /// The rays of the next bounce.
    pub(super) next: Paths,
    /// Points that wait for direct light.
    pub(super) vertices: Vec<Vertex>,
    pub(super) catchers: Vec<Catcher>,
}

/// The part of a bounce that runs in lanes.
struct Shading<'a> {
    wave: &'a mut Wave,
    frame: &'a Frame<'a>,
}

impl WithBackend for Shading<'_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        self.wave.shade_vertices::<B::F8>(self.frame);
        self.wave.shade_ground::<B::F8>(self.frame);
    }
}

impl Wave {
    /// Shades the camera rays in `current`, whose `hits` are known, and all that they lead to.
    pub(super) fn transport(
        &mut self,
        frame: &Frame,
        current: &mut Paths,
        hits: &mut Vec<Option<Hit>>,
    ) {
        self.depth = 0;
        loop {
            for ((ray, path), hit) in current.rays.iter().zip(&current.paths).zip(hits.iter()) {
                match hit {
                    Some(hit) => self.hit(frame, ray, path, hit),
                    None => self.miss(frame, ray, path),
                }
            }
            frame.isa.run(Shading { wave: self, frame });

            std::mem::swap(current, &mut self.next);
            self.next.clear();
            if current.rays.is_empty() {
                return;
            }
            self.depth += 1;
            self.tracer.closest(frame, &current.rays, hits);
        }
    }

    #[inline]
    pub(super) fn add(&mut self, path: &Path, radiance: Vec3A) {
        self.radiance[path.slot as usize] += (path.throughput * radiance).extend(0.0);
    }

    #[inline]
    fn hit(&mut self, frame: &Frame, ray: &Ray, path: &Path, hit: &Hit) {
        let world = frame.world;
        if path.gathering {
            let material =
                world.contents.material(&world.contents.placed[hit.object as usize], hit.primitive);
            if !material.emits() && material.transmission == 0.0 {
                return;
            }
        }
        let point = world.point(ray, hit);
        let material = point.spot.material;
        let direction = Vec3A::from(ray.direction);
        if frame.settings.integrator == Integrator::Ao {
            let white = Bsdf::lambertian(point.normal, Vec3A::ONE);
            return self.scatter(frame, Vertex::on(&point, white, path), false);
        }
        if material.emits() {
            let emitters = world.emitters.as_ref().filter(|_| path.density.is_finite());
            let (position, normal) = (point.surface.position.into(), point.surface.normal.into());
            let sampled = emitters.and_then(|emitters| {
                emitters.density(&world.contents, ray.origin.into(), hit, position, normal)
            });
            let weight = sampled.map_or(1.0, |sampled| mis(path.density, sampled));
            self.add(path, point.spot.emission(point.surface.front_face) * weight);
        }
        // The hit's own luck is spent on its coverage.
        let glass = material.transmission * (1.0 - point.metallic);
        if glass >= 1.0 || glass > 0.0 && luck(ray, &Hit { t: -hit.t, ..*hit }) < glass {
            self.glass(frame, ray, path, hit, &point);
        } else if path.gathering {
        } else if material.mirror {
            let reflected = above(direction.reflect(point.normal), point.geometric);
            let onward = Path { density: f32::INFINITY, ..*path };
            self.follow(frame, point.surface.spawn(reflected.into()), onward, point.color, None);
        } else {
            let bsdf = Bsdf::new(&point, -direction);
            let shiny = point.roughness <= POLISHED || point.metallic > 0.5;
            if bsdf.whole() != Lobes::NONE {
                self.scatter(frame, Vertex::on(&point, bsdf, path), shiny);
            }
        }
    }

    /// Queues an opaque surface for its bounce and its direct light.
    #[inline]
    pub(super) fn scatter(&mut self, frame: &Frame, mut vertex: Vertex, shiny: bool) {
        let bsdf = &vertex.bsdf;
        (vertex.followed, vertex.gathered) = match frame.settings.integrator {
            _ if self.depth >= frame.settings.max_depth => (Lobes::NONE, bsdf.whole()),
            Integrator::Path => (bsdf.whole(), Lobes::NONE),
            _ if shiny => (bsdf.highlight(), bsdf.base()),
            _ => (Lobes::NONE, bsdf.whole()),
        };
        self.vertices.push(vertex);
    }

    fn glass(&mut self, frame: &Frame, ray: &Ray, path: &Path, hit: &Hit, point: &Point) {
        let (material, direction) = (point.spot.material, Vec3A::from(ray.direction));
        let is_path = frame.settings.integrator == Integrator::Path;
        let delta = Path { density: f32::INFINITY, ..*path };
        let (reflectance, reflected, (through, onward, passed));
        if material.solid && !path.gathering {
            let ratio = if point.surface.front_face { 1.0 / material.ior } else { material.ior };
            let mut interface = Interface::new(direction, point.normal, ratio);
            if interface.reflectance < 1.0 && interface.refracted.dot(point.geometric) >= 0.0 {
                interface = Interface::new(direction, point.geometric, ratio);
            }
            // Whitted's shadow rays enter glass unchanged, so its other rays must too.
            let squeeze = if is_path { ratio * ratio } else { 1.0 };
            (reflectance, reflected) = (interface.reflectance, interface.reflected);
            through = point.surface.spawn(interface.refracted.normalize_or(direction).into());
            onward = Path { compression: path.compression * squeeze, ..delta };
            passed = point.color.map(f32::sqrt) * ((1.0 - reflectance) * squeeze);
        } else {
            // This is the way of a shadow ray, so the ray keeps its origin and its density.
            (reflectance, passed) =
                straight_through(material, point.color, direction.dot(point.geometric));
            (through, onward) = (Ray { tmin: hit.t.next_up(), ..*ray }, *path);
            reflected = direction.reflect(point.normal);
        }
        if path.gathering {
            let throughput = path.throughput * passed;
            if !(is_path && material.solid) && throughput.max_element() > 1e-4 {
                self.next.push(through, Path { throughput, ..onward });
            }
            return;
        }
        let back = point.surface.spawn(above(reflected, point.geometric).into());
        let u = Draw::Bounce.of(path.sample, self.depth);
        if !is_path {
            self.follow(frame, through, onward, passed, Some(u.x));
            self.follow(frame, back, delta, Vec3A::splat(reflectance), Some(u.y));
        } else if u.x < reflectance {
            self.follow(frame, back, delta, Vec3A::ONE, Some(u.w));
        } else {
            self.follow(frame, through, onward, passed / (1.0 - reflectance), Some(u.w));
        }
    }

    /// Adds a ray to the next bounce, unless it is too deep or loses at Russian roulette.
    #[inline]
    pub(super) fn follow(
        &mut self,
        frame: &Frame,
        ray: Ray,
        path: Path,
        weight: Vec3A,
        u: Option<f32>,
    ) {
        let is_path = frame.settings.integrator == Integrator::Path;
        let throughput = path.throughput * weight;
        let floor = if is_path { PATH_FLOOR } else { WHITTED_FLOOR };
        let chance = (throughput.max_element() / (path.compression * floor)).min(1.0);
        let u = u.unwrap_or_else(|| Draw::Bounce.of(path.sample, self.depth).w);
        if self.depth < frame.settings.max_depth && u < chance {
            self.next.push(ray, Path { throughput: throughput / chance, ..path });
        }
    }
}

/// Mirrors a direction that a shading normal sent into the surface, so that its light is not lost.
#[inline]
fn above(direction: Vec3A, geometric: Vec3A) -> Vec3A {
    direction - geometric * (2.0 * direction.dot(geometric).min(0.0))
}
