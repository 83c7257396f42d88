//! Direct light: one batch of shadow rays for each light.

use glam::Vec3A;
use octaray::Ray;

use super::Frame;
use super::transport::{Draw, Path, Wave, above};
use crate::bsdf::{Bsdf, Lobes};
use crate::description::Integrator;
use crate::light::{Dome, Incident, Lamp};
use crate::sampler::Sample;
use crate::warp::{luminance, mis};
use crate::world::Point;

/// With more lamps than this, a path picks one at each bounce.
const FEW_LAMPS: usize = 4;
/// A shadow ray stops this far along, short of the error in `t` of the surface that it aims at.
const ALMOST: f32 = 1.0 - 2e-4;
/// Shadow rays start from the surface's bulge once the light's cosine falls below this.
const GRAZING: f32 = 0.3;

/// A point of an opaque surface that waits for direct light.
pub(super) struct Vertex {
    pub(super) bsdf: Bsdf,
    /// Just off the surface.
    origin: Vec3A,
    geometric: Vec3A,
    bulge: Vec3A,
    throughput: Vec3A,
    sample: Sample,
    slot: u32,
    /// The lobes whose rays bounce on. The others gather.
    pub(super) followed: Option<Lobes>,
}

impl Vertex {
    #[inline]
    pub(super) fn on(point: &Point, bsdf: Bsdf, path: &Path) -> Vertex {
        let origin = point.surface.spawn(point.geometric.into()).origin.into();
        Vertex {
            geometric: point.geometric,
            bulge: point.bulge,
            ..Vertex::flat(origin, bsdf, path)
        }
    }

    #[inline]
    pub(super) fn flat(origin: Vec3A, bsdf: Bsdf, path: &Path) -> Vertex {
        let &Path { throughput, sample, slot, .. } = path;
        let (geometric, bulge) = (bsdf.normal, Vec3A::ZERO);
        Vertex { bsdf, origin, geometric, bulge, throughput, sample, slot, followed: None }
    }

    #[inline]
    pub(super) fn ray(&self, direction: Vec3A, reach: f32) -> Ray {
        Ray::new(self.origin, above(direction, self.geometric)).with_range(0.0, reach)
    }

    /// The BSDF times the cosine, weighed against the rays that could also find this light.
    #[inline]
    fn response(&self, light: &Incident, gathers: f32) -> Vec3A {
        let part = |lobes, rays: f32| {
            let response = self.bsdf.eval(lobes, light.direction);
            response.value * mis(light.density, response.density * rays)
        };
        match self.followed {
            Some(Lobes::Glossy) => part(Lobes::Glossy, 1.0) + part(Lobes::Diffuse, gathers),
            Some(_) => part(Lobes::Both, 1.0),
            None => part(Lobes::Both, gathers),
        }
    }
}

impl Wave {
    pub(super) fn light_vertices(&mut self, frame: &Frame) {
        if self.vertices.is_empty() {
            return;
        }
        let (rig, depth) = (&frame.rig, self.depth);
        let lamp =
            |lamp: &Lamp, v: &Vertex| lamp.sample(v.origin, || Draw::Lamp.of(v.sample, depth));
        if frame.settings.integrator == Integrator::Path && rig.lamps.len() > FEW_LAMPS {
            self.light(frame, |vertex| {
                let lights = rig.lamps.iter().map(|each| lamp(each, vertex));
                pick(lights, vertex.bsdf.normal, Draw::Lamp.of(vertex.sample, depth).z)
            });
        } else {
            for each in &rig.lamps {
                self.light(frame, |vertex| Some(lamp(each, vertex)));
            }
        }
        for sun in &rig.suns {
            self.light(frame, |vertex| Some(sun.sample(Draw::Sky.of(vertex.sample, depth))));
        }
        if let Dome::Map { .. } = rig.dome {
            self.light(frame, |vertex| rig.sample_dome(Draw::Sky.of(vertex.sample, depth)));
        }
        if let Some(emitters) = frame.emitters() {
            self.light(frame, |vertex| {
                let u = Draw::Emitter.of(vertex.sample, depth);
                emitters.sample(&frame.world.contents, vertex.origin, u)
            });
        }
        self.gather(frame);
        self.vertices.clear();
    }

    /// The gathering rays of each vertex. The first hit has two, since its noise shows most.
    fn gathers(&self, frame: &Frame) -> u32 {
        if self.depth == 0 && frame.emitters().is_none() { 2 } else { 1 }
    }

    #[inline]
    fn light(&mut self, frame: &Frame, sample: impl Fn(&Vertex) -> Option<Incident>) {
        let gathers = self.gathers(frame) as f32;
        for vertex in &self.vertices {
            let Some(light) = sample(vertex) else { continue };
            let gift = vertex.throughput * light.weight * vertex.response(&light, gathers);
            if gift.element_sum() > 0.0 {
                let lift = (1.0 - vertex.geometric.dot(light.direction) / GRAZING).clamp(0.0, 1.0);
                let origin = vertex.origin + vertex.bulge * lift;
                let ray = match light.source {
                    Some(source) => Ray::new(origin, source - origin).with_range(0.0, ALMOST),
                    None => Ray::new(origin, light.direction),
                };
                self.tracer.shadow(ray, gift.extend(0.0), vertex.slot);
            }
        }
        self.flush(frame);
    }

    /// Samples the lobes that do not bounce on, to find the sky and the emitters.
    fn gather(&mut self, frame: &Frame) {
        let (rig, count) = (&frame.rig, self.gathers(frame));
        for vertex in &self.vertices {
            let lobes = match vertex.followed {
                None => Lobes::Both,
                Some(Lobes::Glossy) if vertex.bsdf.has(Lobes::Diffuse) => Lobes::Diffuse,
                Some(_) => continue,
            };
            for which in 0..count {
                let sample = if count == 1 { vertex.sample } else { vertex.sample.half(which) };
                let u = Draw::Gather.of(sample, self.depth);
                let Some(bounce) = vertex.bsdf.sample(lobes, u) else { continue };
                let ray = vertex.ray(bounce.direction, rig.reach);
                let throughput = vertex.throughput * bounce.weight / count as f32;
                let (slot, density) = (vertex.slot, bounce.density * count as f32);
                if frame.emitters().is_some() {
                    let path = Path {
                        throughput,
                        sample,
                        slot,
                        density,
                        compression: 1.0,
                        gathering: true,
                    };
                    self.next.push(ray, path);
                } else {
                    let gift = throughput * frame.surroundings(&ray, density);
                    if gift.element_sum() > 0.0 {
                        self.tracer.shadow(ray, gift.extend(0.0), slot);
                    }
                }
            }
        }
        self.flush(frame);
    }

    /// A path finds the light behind solid glass by refraction, so its shadow rays must not.
    pub(super) fn flush(&mut self, frame: &Frame) {
        self.tracer.flush(frame, frame.settings.integrator != Integrator::Path, &mut self.radiance);
    }
}

/// Picks one light by the irradiance that it would give, in a single pass.
fn pick(lights: impl Iterator<Item = Incident>, normal: Vec3A, mut u: f32) -> Option<Incident> {
    let (mut chosen, mut total) = (None, 0.0);
    for light in lights {
        let level = luminance(light.weight) * normal.dot(light.direction);
        if level > 0.0 {
            total += level;
            let chance = level / total;
            if u < chance {
                (chosen, u) = (Some((light, level)), u / chance);
            } else {
                u = (u - chance) / (1.0 - chance);
            }
        }
    }
    chosen.map(|(light, level)| Incident { weight: light.weight * (total / level), ..light })
}
