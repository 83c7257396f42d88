//! Opaque surfaces, eight at a time: their bounces, and one batch of shadow rays for each light.

use glam::{Vec3A, Vec4};
use octaray::Ray;
use octaray_math::{Lanes, Mask, Vector};

use super::Frame;
use super::wave::{Draw, Path, Vertex, Wave};
use crate::bsdf::{Bsdfs, Lobes};
use crate::lanes::{GROUP, chosen, each, positive, quads, splat, vectors};
use crate::light::{Dome, Incident, Lamp};
use crate::warp::{cones, luminance, mis};

/// Shadow rays start from the surface's bulge once the light's cosine falls below this.
const GRAZING: f32 = 0.3;

/// Neighbouring vertices, one in each lane.
struct Group<'a, F> {
    vertices: &'a [Vertex],
    bsdfs: Bsdfs<F>,
    geometric: Vector<F>,
    throughput: Vector<F>,
    followed: Lobes<F>,
    gathered: Lobes<F>,
}

/// An [`Incident`] in each lane. Lanes without light have no weight.
struct Incidents<F> {
    direction: Vector<F>,
    weight: Vector<F>,
    density: F,
    sources: [Option<Vec3A>; GROUP],
}

impl<'a, F: Lanes> Group<'a, F> {
    #[inline(always)]
    fn new(vertices: &'a [Vertex]) -> Self {
        let [x, y, z, followed] = quads(vertices, |v| v.geometric.extend(v.followed.0));
        let [r, g, b, gathered] = quads(vertices, |v| v.path.throughput.extend(v.gathered.0));
        Group {
            vertices,
            bsdfs: Bsdfs::new(vertices, |vertex| &vertex.bsdf),
            geometric: Vector::new(x, y, z),
            throughput: Vector::new(r, g, b),
            followed: Lobes(followed),
            gathered: Lobes(gathered),
        }
    }

    /// Mirrors directions that a shading normal sent into the surface, so that no light is lost.
    #[inline(always)]
    fn above(&self, direction: Vector<F>) -> Vector<F> {
        let depth = positive(-direction.dot(self.geometric));
        direction + self.geometric * (depth + depth)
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
    pub(super) fn shade_vertices<F: Lanes>(&mut self, frame: &Frame) {
        if self.vertices.is_empty() {
            return;
        }
        let (mut vertices, depth) = (std::mem::take(&mut self.vertices), self.depth);
        let mut groups = Vec::with_capacity(vertices.len().div_ceil(GROUP));
        for vertices in vertices.chunks(GROUP) {
            groups.push(Group::<F>::new(vertices));
        }
        for group in &groups {
            self.bounce(frame, group);
        }
        for sun in &frame.rig.suns {
            let (axis, opening) = (splat(sun.direction), F::splat(sun.opening));
            let (weight, density) = (splat(sun.weight), F::splat(sun.density));
            for group in &groups {
                let [u, v, ..] = quads(group.vertices, |v| Draw::Sky.of(v.path.sample, depth));
                let direction = cones(axis, opening, u, v);
                self.light(
                    frame,
                    group,
                    &Incidents { direction, weight, density, sources: [None; GROUP] },
                );
            }
            self.flush(frame);
        }
        for sample in samplers(frame, depth) {
            for group in &groups {
                self.light(frame, group, &group.incidents(&sample));
            }
            self.flush(frame);
        }
        for group in &groups {
            self.gather(frame, group);
        }
        self.flush(frame);
        vertices.clear();
        self.vertices = vertices;
    }

    #[inline(always)]
    fn bounce<F: Lanes>(&mut self, frame: &Frame, group: &Group<F>) {
        if !group.followed.present().any() {
            return;
        }
        let u = quads(group.vertices, |v| Draw::Bounce.of(v.path.sample, self.depth));
        let bounces = group.bsdfs.sample(group.followed, u);
        let (direction, glossy) = (group.above(bounces.direction), bounces.is_glossy.bits());
        for (lane, vertex) in chosen(group.vertices, bounces.density.gt(F::splat(0.0)).bits()) {
            let reach = if glossy >> lane & 1 == 1 { f32::INFINITY } else { frame.rig.reach };
            let ray = Ray::new(vertex.origin, direction.lane(lane)).with_range(0.0, reach);
            let path = Path { density: bounces.density.lane(lane), ..vertex.path };
            self.follow(frame, ray, path, bounces.weight.lane(lane).into(), Some(u[3].lane(lane)));
        }
    }

    /// The gathering rays of each vertex. The first hit has two, since its noise shows most.
    fn gathers(&self, frame: &Frame) -> u32 {
        if self.depth == 0 && frame.emitters().is_none() { 2 } else { 1 }
    }

    /// Queues shadow rays, each weighed against the surface's own rays that could find the light.
    #[inline(always)]
    fn light<F: Lanes>(&mut self, frame: &Frame, group: &Group<F>, light: &Incidents<F>) {
        let response = group.bsdfs.eval(light.direction);
        let (followed, gathered) = (response.of(group.followed), response.of(group.gathered));
        let gathers = F::splat(self.gathers(frame) as f32);
        let value = followed.0 * mis(light.density, followed.1)
            + gathered.0 * mis(light.density, gathered.1 * gathers);
        let contribution = group.throughput * light.weight * value;
        let cos = positive(group.geometric.dot(light.direction));
        let lift = positive(F::splat(1.0) - cos * F::splat(1.0 / GRAZING));
        for (lane, vertex) in chosen(
            group.vertices,
            (contribution.x + contribution.y + contribution.z).gt(F::splat(0.0)).bits(),
        ) {
            let origin = vertex.origin + vertex.bulge * lift.lane(lane);
            let (contribution, slot) = (contribution.lane(lane).extend(0.0), vertex.path.slot);
            match light.sources[lane] {
                Some(source) => self.tracer.shadows.between(origin, source, contribution, slot),
                None => {
                    let ray = Ray::new(origin, light.direction.lane(lane));
                    self.tracer.shadows.push(ray, contribution, slot);
                }
            }
        }
    }

    /// Samples the lobes that do not bounce on, to find the sky and the emitters.
    #[inline(always)]
    fn gather<F: Lanes>(&mut self, frame: &Frame, group: &Group<F>) {
        let count = if group.gathered.present().any() { self.gathers(frame) } else { 0 };
        for which in 0..count {
            let u = quads(group.vertices, |&Vertex { path: Path { sample, .. }, .. }| {
                Draw::Gather.of(if count == 1 { sample } else { sample.half(which) }, self.depth)
            });
            let bounces = group.bsdfs.sample(group.gathered, u);
            let direction = group.above(bounces.direction);
            let weight = group.throughput * bounces.weight * F::splat(1.0 / count as f32);
            for (lane, vertex) in chosen(group.vertices, bounces.density.gt(F::splat(0.0)).bits()) {
                let ray =
                    Ray::new(vertex.origin, direction.lane(lane)).with_range(0.0, frame.rig.reach);
                let throughput = weight.lane(lane).into();
                let density = bounces.density.lane(lane) * count as f32;
                if frame.emitters().is_some() {
                    self.next
                        .push(ray, Path { throughput, density, gathering: true, ..vertex.path });
                } else {
                    let contribution = throughput * frame.surroundings(&ray, density);
                    if contribution.element_sum() > 0.0 {
                        self.tracer.shadows.push(ray, contribution.extend(0.0), vertex.path.slot);
                    }
                }
            }
        }
    }

    /// A path finds the light behind solid glass by refraction, so its shadow rays must not.
    fn flush(&mut self, frame: &Frame) {
        let solids = f32::from(!frame.strategy.caustics);
        self.tracer.flush(frame, solids, &mut self.radiance);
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
            pick(lights, vertex.bsdf.normal, draw(Draw::Lamp, vertex).z)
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
