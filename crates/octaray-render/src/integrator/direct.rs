//! Surfaces, eight at a time: their bounces, and one batch of shadow rays for each light.

use glam::{Vec3A, Vec4};
use octaray::Ray;
use octaray_math::{Backend, Lanes, Mask, Vector};

use super::Frame;
use super::shadows::{Passes, Shadow};
use super::wave::{Draw, Path, Vertex, Wave};
use crate::bsdf::{Bounces, Bsdf, Bsdfs, Rays};
use crate::lanes::{GROUP, chosen, each, positive, quads, splat, vectors};
use crate::light::{Dome, Incident, Lamp};
use crate::warp::{cones, luminance, mis};

/// Shadow rays start from the surface's bulge once the light's cosine falls below this.
const GRAZING: f32 = 0.3;

/// Neighbouring vertices, one in each lane.
struct Group<'a, B: Backend> {
    vertices: &'a [Vertex],
    bsdfs: Bsdfs<B>,
    geometric: Vector<B::F8>,
    throughput: Vector<B::F8>,
}

/// An [`Incident`] in each lane. Lanes without light have no weight.
struct Incidents<F> {
    direction: Vector<F>,
    weight: Vector<F>,
    density: F,
    sources: [Option<Vec3A>; GROUP],
}

impl<'a, F: Lanes, B: Backend<F8 = F>> Group<'a, B> {
    #[inline(always)]
    fn new(vertices: &'a [Vertex]) -> Self {
        Group {
            vertices,
            bsdfs: Bsdfs::new(vertices, |vertex| (&vertex.bsdf, vertex.followed)),
            geometric: vectors(vertices, |vertex| vertex.geometric),
            throughput: vectors(vertices, |vertex| vertex.path.throughput),
        }
    }

    /// The lanes in which a direction goes through rough glass.
    #[inline(always)]
    fn beyond(&self, direction: Vector<F>) -> u32 {
        let lanes = chosen(self.vertices, self.bsdfs.beyond(direction));
        lanes.fold(0, |bits, (lane, vertex)| bits | u32::from(vertex.beyond.is_some()) << lane)
    }

    /// Samples directions, and tells which go [beyond](Self::beyond). One that a shading normal sends
    /// to the wrong side of the surface is mirrored, so that no light is lost.
    #[inline(always)]
    fn sample(&self, rays: Rays, u: [F; 4]) -> (Bounces<F>, u32) {
        let bounces = self.bsdfs.sample(rays, u);
        let beyond = self.beyond(bounces.direction);
        let side = Vector::select(F::Mask::from_bits(beyond), -self.geometric, self.geometric);
        let depth = positive(-bounces.direction.dot(side));
        (Bounces { direction: bounces.direction + side * (depth + depth), ..bounces }, beyond)
    }

    /// Samples a light that takes a different turn for every vertex.
    #[inline(always)]
    fn incidents(&self, sample: &dyn Fn(&Vertex) -> Option<Incident>) -> Incidents<F> {
        let lights = each(self.vertices, sample);
        let [x, y, z, density] = quads(&lights, |light| {
            light.as_ref().map_or(Vec4::W, |l| l.direction.extend(l.density))
        });
        Incidents {
            direction: Vector::new(x, y, z),
            weight: vectors(&lights, |light| light.as_ref().map_or(Vec3A::ZERO, |l| l.weight)),
            density,
            sources: each(&lights, |light| light.as_ref()?.source),
        }
    }
}

impl Wave {
    #[inline(always)]
    pub(super) fn shade_vertices<B: Backend>(&mut self, frame: &Frame) {
        if self.vertices.is_empty() {
            return;
        }
        let (mut vertices, depth) = (std::mem::take(&mut self.vertices), self.depth);
        let mut groups = Vec::with_capacity(vertices.len().div_ceil(GROUP));
        for vertices in vertices.chunks(GROUP) {
            groups.push(Group::<B>::new(vertices));
        }
        for group in &groups {
            self.bounce(frame, group);
        }
        for sun in &frame.rig.suns {
            let (axis, opening) = (splat(sun.direction), B::F8::splat(sun.opening));
            let (weight, density) = (splat(sun.weight), B::F8::splat(sun.density));
            for group in &groups {
                let [u, v, ..] = quads(group.vertices, |v| Draw::Sky.of(v.path.sample, depth));
                let direction = cones(axis, opening, u, v);
                self.light(
                    frame,
                    group,
                    &Incidents { direction, weight, density, sources: [None; GROUP] },
                );
            }
            self.tracer.flush(frame, &mut self.radiance);
        }
        for sample in samplers(frame, depth) {
            for group in &groups {
                self.light(frame, group, &group.incidents(&sample));
            }
            self.tracer.flush(frame, &mut self.radiance);
        }
        for group in &groups {
            self.gather(frame, group);
        }
        self.tracer.flush(frame, &mut self.radiance);
        vertices.clear();
        self.vertices = vertices;
    }

    #[inline(always)]
    fn bounce<B: Backend>(&mut self, frame: &Frame, group: &Group<B>) {
        if !group.bsdfs.has(Rays::Followed) {
            return;
        }
        let u = quads(group.vertices, |v| Draw::Bounce.of(v.path.sample, self.depth));
        let (bounces, beyond) = group.sample(Rays::Followed, u);
        let (glossy, glass) = (bounces.is_glossy.bits(), bounces.is_glass.bits());
        for (lane, vertex) in chosen(group.vertices, bounces.density.gt(Lanes::splat(0.0)).bits()) {
            let reach = if glossy >> lane & 1 == 1 { f32::INFINITY } else { frame.rig.reach };
            let (origin, path) = vertex.leave(beyond >> lane & 1 == 1);
            let ray = Ray::new(origin, bounces.direction.lane(lane)).with_range(0.0, reach);
            let path = path.turned(bounces.density.lane(lane), glass >> lane & 1 == 0);
            self.follow(frame, ray, path, bounces.weight.lane(lane).into(), Some(u[3].lane(lane)));
        }
    }

    /// The gathering rays of each vertex. The first hit has two, since its noise shows most.
    fn gathers(&self, frame: &Frame) -> u32 {
        if self.depth == 0 && frame.emitters().is_none() { 2 } else { 1 }
    }

    /// Queues shadow rays, each weighed against the surface's own rays that could find the light.
    #[inline(always)]
    fn light<F: Lanes, B: Backend<F8 = F>>(
        &mut self,
        frame: &Frame,
        group: &Group<B>,
        light: &Incidents<F>,
    ) {
        let [followed, gathered] = group.bsdfs.eval(light.direction);
        let mut value = splat(Vec3A::ZERO);
        if group.bsdfs.has(Rays::Followed) {
            value = followed.value * mis(light.density, followed.density);
        }
        if group.bsdfs.has(Rays::Gathering) {
            let density = gathered.density * F::splat(self.gathers(frame) as f32);
            value = value + gathered.value * mis(light.density, density);
        }
        let contribution = group.throughput * light.weight * value;
        let cos = positive(group.geometric.dot(light.direction));
        let lift = positive(F::splat(1.0) - cos * F::splat(1.0 / GRAZING));
        let (beyond, total) =
            (group.beyond(light.direction), contribution.x + contribution.y + contribution.z);
        for (lane, vertex) in chosen(group.vertices, total.gt(F::splat(0.0)).bits()) {
            let density = light.density.lane(lane);
            // Rays through rough glass are followed by every integrator.
            let (origin, passes) = match beyond >> lane & 1 == 1 {
                true => (vertex.leave(true).0, Passes::beside_refraction(density)),
                false => (vertex.origin + vertex.bulge * lift.lane(lane), frame.passes(density)),
            };
            let (contribution, slot) = (contribution.lane(lane).extend(0.0), vertex.path.slot);
            let (shadows, shadow) =
                (&mut self.tracer.shadows, Shadow { contribution, slot, passes });
            match light.sources[lane] {
                Some(source) => shadows.between(origin, source, shadow),
                None => shadows.push(Ray::new(origin, light.direction.lane(lane)), shadow),
            }
        }
    }

    /// Samples the lobes that do not bounce on, to find the sky and the emitters.
    #[inline(always)]
    fn gather<F: Lanes, B: Backend<F8 = F>>(&mut self, frame: &Frame, group: &Group<B>) {
        let count = if group.bsdfs.has(Rays::Gathering) { self.gathers(frame) } else { 0 };
        for which in 0..count {
            let u = quads(group.vertices, |&Vertex { path: Path { sample, .. }, .. }| {
                Draw::Gather.of(if count == 1 { sample } else { sample.half(which) }, self.depth)
            });
            let bounces = group.sample(Rays::Gathering, u).0;
            let weight = group.throughput * bounces.weight * F::splat(1.0 / count as f32);
            for (lane, vertex) in chosen(group.vertices, bounces.density.gt(F::splat(0.0)).bits()) {
                let ray = Ray::new(vertex.origin, bounces.direction.lane(lane));
                let (ray, path) = (ray.with_range(0.0, frame.rig.reach), &vertex.path);
                let throughput = weight.lane(lane).into();
                let density = bounces.density.lane(lane) * count as f32;
                if frame.emitters().is_some() {
                    self.next.push(ray, path.gathering(throughput, density));
                } else {
                    let found = throughput * frame.surroundings(&ray, density);
                    if found.element_sum() > 0.0 {
                        let (contribution, passes) = (found.extend(0.0), frame.passes(density));
                        self.tracer
                            .shadows
                            .push(ray, Shadow { contribution, slot: path.slot, passes });
                    }
                }
            }
        }
    }
}

type Sampler<'a> = Box<dyn Fn(&Vertex) -> Option<Incident> + 'a>;

/// One function for each light but the suns.
fn samplers<'a>(frame: &'a Frame, depth: u32) -> Vec<Sampler<'a>> {
    let (rig, mut samplers) = (&frame.rig, Vec::<Sampler>::new());
    let draw = move |draw: Draw, vertex: &Vertex| draw.of(vertex.path.sample, depth);
    let lamp = move |lamp: &Lamp, v: &Vertex| lamp.sample(v.origin, || draw(Draw::Lamp, v));
    if rig.lamps.len() > frame.strategy.few_lamps {
        samplers.push(Box::new(move |vertex| {
            let lights = rig.lamps.iter().map(|each| lamp(each, vertex));
            pick(lights, &vertex.bsdf, draw(Draw::Lamp, vertex).z)
        }));
    } else {
        for each in &rig.lamps {
            samplers.push(Box::new(move |vertex| Some(lamp(each, vertex))));
        }
    }
    if let Dome::Map { .. } = rig.dome {
        samplers.push(Box::new(move |vertex| rig.sample_dome(draw(Draw::Sky, vertex))));
    }
    if let Some(emitters) = frame.emitters() {
        samplers.push(Box::new(move |vertex| {
            emitters.sample(&frame.world.shading, vertex.origin, draw(Draw::Emitter, vertex))
        }));
    }
    samplers
}

/// Picks one light by the irradiance that it would give, in a single pass.
fn pick(lights: impl Iterator<Item = Incident>, bsdf: &Bsdf, mut u: f32) -> Option<Incident> {
    let (mut chosen, mut total) = (None, 0.0);
    for light in lights {
        let cos = bsdf.normal.dot(light.direction);
        let level = luminance(light.weight) * if bsdf.transmits() { cos.abs() } else { cos };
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
