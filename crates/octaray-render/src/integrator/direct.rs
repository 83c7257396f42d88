//! Surfaces, eight at a time: their bounces, and one batch of shadow rays for each light.

use glam::{Vec3A, Vec4};
use octaray::Ray;
use octaray_math::{Backend, Lanes, Mask, Vector};

use super::Frame;
use super::samplers::{Sampler, samplers};
use super::shadows::Shadow;
use super::wave::{Draw, Layered, Path, Vertex, Wave};
use crate::bsdf::{Bounces, Bsdfs, Rays};
use crate::lanes::{GROUP, chosen, each, positive, quads, splat, vectors};
use crate::warp::{cones, mis};

/// Shadow rays start from the surface's bulge once the light's cosine falls below this.
const GRAZING: f32 = 0.3;

/// Neighbouring vertices, one in each lane.
struct Group<'a, B: Backend> {
    vertices: &'a [Vertex],
    layered: &'a [Layered],
    bsdfs: Bsdfs<B>,
    geometric: Vector<B::F8>,
    throughput: Vector<B::F8>,
    eta_scale: B::F8,
}

/// An [`Incident`](crate::light::Incident) in each lane. Lanes without light have no weight.
struct Incidents<F> {
    direction: Vector<F>,
    weight: Vector<F>,
    density: F,
    sources: [Option<Vec3A>; GROUP],
}

impl<'a, F: Lanes, B: Backend<F8 = F>> Group<'a, B> {
    #[inline(always)]
    fn new(vertices: &'a [Vertex], layered: &'a [Layered]) -> Self {
        let extra = |vertex: &Vertex| Some(&layered.get(vertex.layered as usize)?.lobes);
        let [r, g, b, eta_scale] = quads(vertices, |v| v.path.throughput.extend(v.path.eta_scale));
        Group {
            vertices,
            layered,
            bsdfs: Bsdfs::new(vertices, |vertex| (&vertex.bsdf, vertex.followed), extra),
            geometric: vectors(vertices, |vertex| vertex.geometric),
            throughput: Vector::new(r, g, b),
            eta_scale,
        }
    }

    /// The lanes in which a direction goes through rough glass.
    #[inline(always)]
    fn beyond(&self, direction: Vector<F>) -> u32 {
        let lanes = chosen(self.vertices, self.bsdfs.beyond(direction));
        lanes.fold(0, |bits, (lane, vertex)| bits | u32::from(vertex.transmits) << lane)
    }

    /// Where the ray of a vertex starts and what it carries, on the near or the far side.
    #[inline(always)]
    fn leave(&self, vertex: &'a Vertex, is_beyond: bool) -> (Vec3A, &'a Path) {
        match is_beyond.then(|| &self.layered[vertex.layered as usize]) {
            Some(layered) => (layered.behind, &layered.onward),
            None => (vertex.origin, &vertex.path),
        }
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
    fn incidents(&self, sampler: &Sampler, depth: u32) -> Incidents<F> {
        // Drawing all numbers first lets the processor overlap the lanes' work.
        let draw = |vertex: &Vertex| sampler.draw.map(|draw| draw.of(vertex.path.sample, depth));
        let drawn = each(self.vertices, |vertex| (vertex, draw(vertex).unwrap_or_default()));
        let lights = each(&drawn, |&(vertex, u)| (sampler.sample)(vertex, u));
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
        let mut layered = std::mem::take(&mut self.layered);
        let mut groups = Vec::with_capacity(vertices.len().div_ceil(GROUP));
        for vertices in vertices.chunks(GROUP) {
            groups.push(Group::<B>::new(vertices, &layered));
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
            self.tracer.flush(frame, false, &mut self.radiance);
        }
        for sampler in samplers(frame) {
            for group in &groups {
                self.light(frame, group, &group.incidents(&sampler, depth));
            }
            self.tracer.flush(
                frame,
                frame.strategy.backs_block && sampler.can_be_hit(),
                &mut self.radiance,
            );
        }
        for group in &groups {
            self.gather(frame, group);
        }
        self.tracer.flush(frame, frame.strategy.backs_block, &mut self.radiance);
        vertices.clear();
        layered.clear();
        (self.vertices, self.layered) = (vertices, layered);
    }

    #[inline(always)]
    fn bounce<B: Backend>(&mut self, frame: &Frame, group: &Group<B>) {
        if !group.bsdfs.has(Rays::Followed) {
            return;
        }
        let u = quads(group.vertices, |v| Draw::Bounce.of(v.path.sample, self.depth));
        let (bounces, beyond) = group.sample(Rays::Followed, u);
        let (glossy, glass) = (bounces.is_glossy.bits(), bounces.is_glass.bits());
        let (throughput, mut eta_scale) = (group.throughput * bounces.weight, group.eta_scale);
        for (lane, vertex) in chosen(group.vertices, beyond) {
            eta_scale.set_lane(lane, group.leave(vertex, true).1.eta_scale);
        }
        let chance = frame.strategy.survival(throughput, eta_scale);
        let goes_on = bounces.density.gt(Lanes::splat(0.0)) & u[3].lt(chance);
        let throughput = throughput * (B::F8::splat(1.0) / chance);
        for (lane, vertex) in chosen(group.vertices, goes_on.bits()) {
            let reach = if glossy >> lane & 1 == 1 { f32::INFINITY } else { frame.rig.reach };
            let (origin, path) = group.leave(vertex, beyond >> lane & 1 == 1);
            let ray = Ray::new(origin, bounces.direction.lane(lane)).with_range(0.0, reach);
            let path = path.turned(bounces.density.lane(lane), glass >> lane & 1 == 0);
            self.extend(frame, ray, Path { throughput: throughput.lane(lane).into(), ..path });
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
        let (mut value, mut unrivalled) = (splat(Vec3A::ZERO), F::splat(0.0));
        if group.bsdfs.has(Rays::Followed) {
            value = followed.value * mis(light.density, followed.density);
        }
        if group.bsdfs.has(Rays::Gathering) {
            let density = gathered.density * F::splat(self.gathers(frame) as f32);
            let own = gathered.value * mis(light.density, density);
            value = value + own;
            if !frame.strategy.caustics && frame.world.lets_light_pass {
                unrivalled = (own.x + own.y + own.z) / (value.x + value.y + value.z);
            }
        }
        let contribution = group.throughput * light.weight * value;
        let cos = positive(group.geometric.dot(light.direction));
        let lift = positive(F::splat(1.0) - cos * F::splat(1.0 / GRAZING));
        let (beyond, total) =
            (group.beyond(light.direction), contribution.x + contribution.y + contribution.z);
        for (lane, vertex) in chosen(group.vertices, total.gt(F::splat(0.0)).bits()) {
            let is_beyond = beyond >> lane & 1 == 1;
            let (mut origin, path) = group.leave(vertex, is_beyond);
            if !is_beyond {
                origin += vertex.bulge * lift.lane(lane);
            }
            let (density, shadows) = (light.density.lane(lane), &mut self.tracer.shadows);
            let shadow =
                Shadow::new(contribution.lane(lane).into(), path, density, unrivalled.lane(lane));
            match light.sources[lane] {
                Some(source) => shadows.between(origin, source, shadow),
                None => shadows.push(Ray::new(origin, light.direction.lane(lane)), shadow),
            }
        }
    }

    /// Samples the lobes that do not bounce on, to find the sky and the emitters.
    #[inline(always)]
    fn gather<F: Lanes, B: Backend<F8 = F>>(&mut self, frame: &Frame, group: &Group<B>) {
        if !group.bsdfs.has(Rays::Gathering) {
            return;
        }
        let count = self.gathers(frame);
        let mut drawn = [(group.geometric, group.throughput, F::splat(0.0)); 2];
        for (which, own) in (0..count).zip(&mut drawn) {
            let u = quads(group.vertices, |&Vertex { path: Path { sample, .. }, .. }| {
                Draw::Gather.of(if count == 1 { sample } else { sample.half(which) }, self.depth)
            });
            let Bounces { direction, weight, density, .. } = group.sample(Rays::Gathering, u).0;
            let count = F::splat(count as f32);
            *own =
                (direction, group.throughput * weight * (F::splat(1.0) / count), density * count);
        }
        // Vertex by vertex, so that a sample's sum does not depend on where the groups start.
        for (lane, Vertex { origin, path, .. }) in group.vertices.iter().enumerate() {
            for (direction, throughput, density) in &drawn[..count as usize] {
                let ray = Ray::new(*origin, direction.lane(lane)).with_range(0.0, frame.rig.reach);
                let (throughput, density) = (throughput.lane(lane).into(), density.lane(lane));
                if density > 0.0 && frame.emitters().is_some() {
                    self.next.push(ray, path.gathering(throughput, density));
                } else if density > 0.0 {
                    let found = throughput * frame.surroundings(&ray, density);
                    if found.element_sum() > 0.0 {
                        let unrivalled = f32::from(!frame.strategy.caustics);
                        self.tracer
                            .shadows
                            .push(ray, Shadow::new(found, path, density, unrivalled));
                    }
                }
            }
        }
    }
}
