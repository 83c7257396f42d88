//! Following rays from bounce to bounce, for the `whitted`, `path` and `ao` integrators.

use glam::Vec3A;
use octaray::{Hit, Ray, Surface};
use octaray_math::{Backend, WithBackend};

use super::tracer::{Found, uniform_at};
use super::wave::{Draw, Path, Paths, Vertex, Wave};
use super::{Frame, Strategy};
use crate::bsdf::{Bsdf, Interface, Lobes, straight_through};
use crate::shading::{Interaction, Material};
use crate::warp::mis;

/// Whitted follows highlights up to this roughness, and on metal at any.
const POLISHED: f32 = 0.3;

/// The part of a bounce that runs in lanes.
struct InLanes<'a> {
    wave: &'a mut Wave,
    frame: &'a Frame<'a>,
}

impl WithBackend for InLanes<'_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        self.wave.shade_vertices::<B::F8>(self.frame);
        self.wave.shade_ground::<B::F8>(self.frame);
    }
}

impl Wave {
    /// Shades the camera rays in `current`, whose hits are `found`, and all that they lead to.
    pub(super) fn transport(&mut self, frame: &Frame, current: &mut Paths, found: &mut Found) {
        self.depth = 0;
        loop {
            for ((ray, path), (hit, surface)) in
                current.rays.iter().zip(&current.paths).zip(found.iter())
            {
                match hit.found() {
                    Some(_) => self.hit(frame, ray, path, hit, surface),
                    None => self.miss(frame, ray, path),
                }
            }
            frame.isa.run(InLanes { wave: self, frame });

            std::mem::swap(current, &mut self.next);
            self.next.clear();
            if current.rays.is_empty() {
                return;
            }
            self.depth += 1;
            let side = |ray: usize| current.paths[ray].side();
            self.tracer.closest(frame, &current.rays, &side, &mut found.hits);
            found.find_surfaces(frame, &current.rays, |ray, hit| {
                matters(frame, &current.paths[ray], hit)
            });
        }
    }

    #[inline]
    fn hit(&mut self, frame: &Frame, ray: &Ray, path: &Path, hit: &Hit, surface: &Surface) {
        let world = frame.world;
        if !matters(frame, path, hit) {
            return;
        }
        let at = world.shading.interaction(*surface, ray, hit);
        let material = at.point.material;
        let direction = Vec3A::from(ray.direction);
        if !frame.strategy.materials {
            let white = Bsdf::lambertian(at.normal, Vec3A::ONE);
            return self.scatter(frame, Vertex::on(&at, white, path), false);
        }
        if material.emits() {
            let emitters = world.emitters.as_ref().filter(|_| path.density.is_finite());
            let (position, normal) = (at.surface.position.into(), at.surface.normal.into());
            let sampled = emitters.and_then(|emitters| {
                emitters.density(&world.shading, ray.origin.into(), hit, position, normal)
            });
            let weight = sampled.map_or(1.0, |sampled| mis(path.density, sampled));
            self.add(path, at.point.emission(at.surface.front_face) * weight);
        }
        // The hit's own random number is spent on its coverage.
        let glass = material.transmission * (1.0 - at.metallic);
        if glass >= 1.0 || glass > 0.0 && uniform_at(ray, &Hit { t: -hit.t, ..*hit }) < glass {
            self.glass(frame, ray, path, hit, &at);
        } else if path.gathering {
        } else if material.mirror {
            let reflected = above(direction.reflect(at.normal), at.geometric);
            let onward = Path { density: f32::INFINITY, ..*path };
            self.follow(frame, at.surface.spawn(reflected.into()), onward, at.color, None);
        } else {
            let bsdf = Bsdf::new(&at, -direction);
            let shiny = at.roughness <= POLISHED || at.metallic > 0.5;
            if bsdf.whole() != Lobes::NONE {
                self.scatter(frame, Vertex::on(&at, bsdf, path), shiny);
            }
        }
    }

    fn glass(&mut self, frame: &Frame, ray: &Ray, path: &Path, hit: &Hit, at: &Interaction) {
        let (material, direction) = (at.point.material, Vec3A::from(ray.direction));
        let Strategy { caustics, branches, .. } = frame.strategy;
        let delta = Path { density: f32::INFINITY, ..*path };
        let (reflectance, reflected, (through, onward, passed));
        if material.solid && !path.gathering {
            let ratio = if at.surface.front_face { 1.0 / material.ior } else { material.ior };
            let mut interface = Interface::new(direction, at.normal, ratio);
            if interface.reflectance < 1.0 && interface.refracted.dot(at.geometric) >= 0.0 {
                interface = Interface::new(direction, at.geometric, ratio);
            }
            // Where shadow rays enter glass unchanged, the other rays must too.
            let squeeze = if caustics { ratio * ratio } else { 1.0 };
            (reflectance, reflected) = (interface.reflectance, interface.reflected);
            through = at.surface.spawn(interface.refracted.normalize_or(direction).into());
            onward = Path { eta_scale: path.eta_scale * squeeze, ..delta };
            passed = at.color.map(f32::sqrt) * ((1.0 - reflectance) * squeeze);
        } else {
            // This is the way of a shadow ray, so the ray keeps its origin and its density.
            (reflectance, passed) =
                straight_through(material, at.color, direction.dot(at.geometric));
            (through, onward) = (Ray { tmin: hit.t.next_up(), ..*ray }, *path);
            reflected = direction.reflect(at.normal);
        }
        if path.gathering {
            let throughput = path.throughput * passed;
            if !(caustics && material.solid) && throughput.max_element() > 1e-4 {
                self.next.push(through, Path { throughput, ..onward });
            }
            return;
        }
        let back = at.surface.spawn(above(reflected, at.geometric).into());
        let u = Draw::Bounce.of(path.sample, self.depth);
        if branches {
            self.follow(frame, through, onward, passed, Some(u.x));
            self.follow(frame, back, delta, Vec3A::splat(reflectance), Some(u.y));
        } else if u.x < reflectance {
            self.follow(frame, back, delta, Vec3A::ONE, Some(u.w));
        } else {
            self.follow(frame, through, onward, passed / (1.0 - reflectance), Some(u.w));
        }
    }
}

/// Whether a path does more at a hit than end there.
#[inline]
fn matters(frame: &Frame, path: &Path, hit: &Hit) -> bool {
    let gives_light = |material: &Material| material.emits() || material.transmission > 0.0;
    !path.gathering || gives_light(frame.world.shading.material_of_hit(hit))
}

/// Mirrors a direction that a shading normal sent into the surface, so that its light is not lost.
#[inline]
fn above(direction: Vec3A, geometric: Vec3A) -> Vec3A {
    direction - geometric * (2.0 * direction.dot(geometric).min(0.0))
}
