//! Following rays from bounce to bounce, for the `whitted`, `path` and `ao` integrators.

use glam::Vec3A;
use octaray::{Hit, Ray, Surface};
use octaray_math::{Backend, WithBackend};

use super::Frame;
use super::glass::{Arrival, above};
use super::tracer::Found;
use super::wave::{Draw, Layered, Path, Paths, Vertex, Wave};
use crate::bsdf::{Bsdf, Clear, Glass, Layers};
use crate::shading::Kind;
use crate::warp::mis;

/// The part of a bounce that runs in lanes.
struct InLanes<'a> {
    wave: &'a mut Wave,
    frame: &'a Frame<'a>,
}

impl WithBackend for InLanes<'_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        self.wave.shade_vertices::<B>(self.frame);
        self.wave.shade_ground::<B::F8>(self.frame);
    }
}

impl Wave {
    /// Shades the camera rays in `current`, whose hits are `found`, and all that they lead to.
    pub(super) fn transport(&mut self, frame: &Frame, current: &mut Paths, found: &mut Found) {
        self.depth = 0;
        loop {
            let paths = current.rays.iter().zip(&current.paths);
            for (index, ((ray, path), (hit, surface))) in paths.zip(found.iter()).enumerate() {
                match hit.found() {
                    Some(_) => self.hit(frame, ray, path, (hit, surface), found.left.get(index)),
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
            self.tracer.find(frame, current, found);
        }
    }

    #[inline]
    fn hit(
        &mut self,
        frame: &Frame,
        ray: &Ray,
        path: &Path,
        (hit, surface): (&Hit, &Surface),
        left: Option<&Option<f32>>,
    ) {
        let world = frame.world;
        if !path.goes_on_at(frame, hit) {
            return;
        }
        let at = world.shading.interaction(*surface, ray, hit);
        let (material, direction) = (at.point.material, Vec3A::from(ray.direction));
        if !frame.strategy.materials {
            let white = Bsdf::lambertian(at.normal, Vec3A::ONE);
            return self.scatter(frame, Vertex::on(&at, white, path));
        }
        let mut path = *path;
        let medium =
            if material.solid && !surface.front_face { at.point.medium() } else { path.medium };
        if medium.absorbs() {
            path.throughput *= medium.transmittance(&world.shading, hit.t - ray.tmin);
        }
        let path = &path;
        if material.emits() {
            let emitters = world.emitters.as_ref().filter(|_| path.density.is_finite());
            let (position, normal) = (surface.position.into(), surface.normal.into());
            let sampled = emitters.and_then(|emitters| {
                emitters.density(&world.shading, ray.origin.into(), hit, position, normal)
            });
            let weight = sampled.map_or(1.0, |sampled| mis(path.density, sampled));
            self.add(path, at.point.emission(surface.front_face) * weight);
        }
        let arrival = &Arrival { ray, hit, at: &at, path, left: left.copied().flatten() };
        match material.kind {
            _ if path.is_gathering() => {
                if material.transmission > 0.0 {
                    self.gather_through(frame, arrival);
                }
            }
            Kind::Plain => {
                let bsdf = Bsdf::new(at.normal, -direction, &at.finish);
                if !bsdf.is_black() {
                    self.scatter(frame, Vertex::on(&at, bsdf, path));
                }
            }
            Kind::Layered => self.layered(frame, arrival),
            Kind::Mirror => {
                let reflected =
                    at.surface.spawn(above(direction.reflect(at.normal), at.geometric).into());
                let u = Draw::Bounce.of(path.sample, self.depth).w;
                self.follow(frame, reflected, path.turned(f32::INFINITY, true), at.finish.color, u);
            }
            Kind::Glass => {
                if let Some(glass) = arrival.glass() {
                    self.smooth_glass(frame, arrival, &glass, Clear { share: 1.0, specular: 1.0 });
                }
            }
            Kind::Unlit => self.add(path, at.finish.color),
        }
    }

    #[inline(never)]
    fn layered(&mut self, frame: &Frame, arrival: &Arrival) {
        let Arrival { ray, at, path, .. } = *arrival;
        let (to_viewer, glass) = (-Vec3A::from(ray.direction), arrival.glass());
        let (onward, squeeze) = glass.map_or((*path, 1.0), |glass| arrival.across(frame, &glass));
        let squeezed = glass.map(|glass| Glass { tint: glass.tint * squeeze, ..glass });
        let layers = Layers { glass: squeezed, ..at.layers(to_viewer) };
        let (bsdf, lobes, clear) = Bsdf::layered(at.normal, to_viewer, &at.finish, &layers);
        if let Some(glass) = glass.filter(|_| clear.share > 0.0) {
            self.smooth_glass(frame, arrival, &glass, clear);
        }
        let mut vertex = Vertex::on(at, bsdf, path);
        if !lobes.is_empty() {
            (vertex.transmits, vertex.layered) = (lobes.transmits(), self.layered.len() as u32);
            let behind = at.surface.spawn((-at.geometric).into()).origin.into();
            self.layered.push(Layered { lobes, behind, onward });
        } else if bsdf.is_black() {
            return;
        }
        self.scatter(frame, vertex);
    }
}
