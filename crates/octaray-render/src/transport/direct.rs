//! Shading vertices: their bounces, and one batch of shadow rays for each light.

use std::f32::consts::FRAC_1_PI;

use glam::Vec3A;
use octaray_math::{Backend, Lanes, Mask, Octet, Vector};

use super::path::{Carried, Draw, Path, Role};
use super::pilot::Entry;
use super::shadows::Lit;
use super::sources::Source;
use super::vertices::Vertices;
use super::wave::Wave;
use crate::bsdf::{Bounces, Rays};
use crate::frame::Frame;
use crate::guide::Step;
use crate::lanes::{chosen, each_ray, largest, least, mask, positive, splat, vectors};
use crate::light::Incident;
use crate::sampler::Sample;
use crate::warp::{luminance, luminances, mis};

/// Shadow rays start from the surface's bulge once the light's cosine falls below this.
const GRAZING: f32 = 0.3;

/// Calls `work` for the vertices that have something to `draw`, with those numbers.
///
/// Drawing is one long chain of operations, so it has a loop of its own, whose rounds overlap.
#[inline(always)]
fn with_numbers<B: Backend>(
    all: &[Vertices<B>],
    draw: impl Fn(&Vertices<B>) -> Option<(Draw, Sample<B::F8>)>,
    mut work: impl FnMut(&Vertices<B>, [B::F8; 4]),
) {
    const STAGE: usize = 8;
    B::enter(
        #[inline(always)]
        || {
            for stage in all.chunks(STAGE) {
                let (mut numbers, mut due) = ([[B::F8::splat(0.0); 4]; STAGE], 0_u32);
                for (index, (vertices, numbers)) in stage.iter().zip(&mut numbers).enumerate() {
                    if let Some((draw, sample)) = draw(vertices) {
                        (*numbers, due) = (draw.of(sample), due | 1 << index);
                    }
                }
                for index in octaray_math::set_bits(due) {
                    work(&stage[index], numbers[index % STAGE]);
                }
            }
        },
    );
}

impl Wave {
    #[inline(always)]
    pub(super) fn shade<B: Backend>(&mut self, frame: &Frame, all: &[Vertices<B>]) {
        let backs_block = frame.strategy.backs_block;
        for source in Source::all(frame) {
            with_numbers(
                all,
                #[inline(always)]
                |vertices| {
                    source.may_light(vertices).then_some((source.draw(), vertices.carried.sample))
                },
                #[inline(always)]
                |vertices, numbers| {
                    if let Some(light) = source.sample(frame, &vertices.at, numbers) {
                        self.light(frame, vertices, (source, &light), numbers[3]);
                    }
                },
            );
            let backs_block = backs_block && source.is_behind_backs();
            self.tracer.flush(frame, &mut self.shadows, backs_block, &mut self.radiance);
        }
        with_numbers(
            all,
            #[inline(always)]
            |vertices| {
                vertices
                    .bsdfs
                    .has(Rays::Followed)
                    .then_some((Draw::Bounce, vertices.carried.sample))
            },
            #[inline(always)]
            |vertices, numbers| self.bounce(frame, vertices, numbers),
        );
        for which in 0..2 {
            with_numbers(
                all,
                #[inline(always)]
                |vertices| {
                    let twice = vertices.gather_twice(frame);
                    let is_due = vertices.bsdfs.has(Rays::Gathering) && (which == 0 || twice.any());
                    is_due.then_some((Draw::Gather, vertices.carried.sample.half(twice, which)))
                },
                #[inline(always)]
                |vertices, numbers| self.gather(frame, vertices, which, numbers),
            );
        }
        self.tracer.flush(frame, &mut self.shadows, backs_block, &mut self.radiance);
    }

    #[inline(always)]
    fn bounce<F: Octet, B: Backend<F8 = F>>(
        &mut self,
        frame: &Frame,
        vertices: &Vertices<B>,
        mut u: [F; 4],
    ) {
        let (Carried { throughput, sample, mut excess, bounces, .. }, one) =
            (vertices.carried, F::splat(1.0));
        let (at, is_matt, mut guided) =
            (&vertices.at, vertices.live & vertices.bsdfs.is_matt(), one);
        if let Some(guide) = frame.guide
            && is_matt.any()
        {
            let (warped, weight) = guide.warp(at.origin, at.normal, [u[0], u[1]]);
            (u[0], u[1]) =
                (F::select(is_matt, warped[0], u[0]), F::select(is_matt, warped[1], u[1]));
            guided = F::select(is_matt, weight, one);
        }
        let (Bounces { direction, weight, density, is_glossy, is_glass }, beyond) =
            vertices.sample(Rays::Followed, u);
        for lane in chosen(beyond) {
            excess.set_lane(lane, vertices.path(beyond, lane).excess);
        }
        let chance = frame.strategy.survival(throughput * weight, excess);
        let goes_on = vertices.live & density.gt(F::splat(0.0)) & u[3].lt(chance);
        let carried = Carried {
            throughput: throughput * weight * (guided / chance),
            density,
            sample: sample.advanced(),
            excess: excess * guided,
            bounces: F::select(is_glass, bounces, bounces + one),
        };
        if let Some(journal) = &mut self.journal {
            let throughput = F::select(goes_on, luminances(carried.throughput), F::splat(0.0));
            for lane in chosen(is_matt) {
                let Path { slot, depth, .. } = *vertices.group.paths[lane];
                let (point, normal, numbers) = (
                    at.origin.lane(lane),
                    at.normal.lane(lane),
                    [u[0].lane(lane), u[1].lane(lane)],
                );
                let step = Step { point, normal, numbers, found: None, is_followed: false };
                let so_far = luminance(Vec3A::from_vec4(self.radiance[usize::from(slot)]));
                journal.push(Entry {
                    step,
                    slot,
                    depth,
                    so_far,
                    throughput: throughput.lane(lane),
                });
            }
        }
        let tmax = F::select(is_glossy, F::splat(f32::INFINITY), F::splat(frame.rig.reach));
        let (origin, tmin) = (vertices.origin(beyond), F::splat(0.0));
        let (rays, rows) =
            (each_ray(octaray_math::Rays { origin, direction, tmin, tmax }), carried.rows());
        for lane in chosen(goes_on) {
            let (path, normal) = (vertices.path(beyond, lane), vertices.at.normal.lane(lane));
            self.extend(
                frame,
                rays[lane],
                Path { normal, role: Role::Bounced, ..path.carrying(rows[lane]) },
            );
        }
    }

    /// Queues shadow rays, each weighed against the surface's own rays that could find the light.
    #[inline(always)]
    fn light<F: Octet, B: Backend<F8 = F>>(
        &mut self,
        frame: &Frame,
        vertices: &Vertices<B>,
        (source, light): (Source, &Incident<F>),
        roulette: F,
    ) {
        let (Vertices { bsdfs, group, .. }, zero) = (vertices, F::splat(0.0));
        let [followed, gathered] = bsdfs.eval(light.direction);
        let (mut value, mut unrivalled) = (splat(Vec3A::ZERO), zero);
        if bsdfs.has(Rays::Followed) {
            value = followed.value * mis(light.density, followed.density);
        }
        if bsdfs.has(Rays::Gathering) {
            let count = F::select(vertices.gather_twice(frame), F::splat(2.0), F::splat(1.0));
            let own = gathered.value * mis(light.density, gathered.density * count);
            value = value + own;
            if !frame.strategy.caustics && frame.world.lets_light_pass {
                unrivalled = (own.x + own.y + own.z) / (value.x + value.y + value.z);
            }
        }
        if frame.rig.is_tamed && source.is_lamp() {
            // No more than white paint gives, but for a ray that was aimed more narrowly than paint aims.
            let most = (F::splat(1.0) + vertices.carried.density) * F::splat(FRAC_1_PI);
            value = value * least(most / largest(value), F::splat(1.0));
        }
        let mut contribution = vertices.carried.throughput * light.weight * value;
        let mut lanes = vertices.live & (contribution.x + contribution.y + contribution.z).gt(zero);
        let is_sharp = vertices.carried.density.eq(F::splat(f32::INFINITY));
        if frame.faint > 0.0 {
            let gain = F::splat(frame.faint) / largest(contribution);
            let gain = F::select(!is_sharp & gain.gt(F::splat(1.0)), gain, F::splat(1.0));
            (contribution, lanes) =
                (contribution * gain, lanes & (roulette * gain).lt(F::splat(1.0)));
        }
        if !lanes.any() {
            return;
        }
        let beyond = vertices.beyond(light.direction);
        let mut origin = vertices.origin(beyond);
        if frame.world.shading.has_normals {
            let cos = positive(vertices.geometric.dot(light.direction));
            let lift = F::splat(1.0) - cos * F::splat(1.0 / GRAZING);
            let lifted = lanes & !beyond & lift.gt(zero) & is_sharp;
            if lifted.any() {
                let bits = lifted.bits();
                let bulge = |lane| {
                    group
                        .point(&frame.world.shading, lane)
                        .filter(|_| bits >> lane & 1 == 1)?
                        .bulge()
                };
                origin = Vector::select(
                    lifted,
                    origin + vectors(|lane| bulge(lane).unwrap_or_default()) * lift,
                    origin,
                );
            }
        }
        let lit = Lit { lanes, contribution, unrivalled, density: light.density };
        let path = |lane| vertices.path(beyond, lane);
        match light.source {
            Some(source) => self.shadows.between(origin, source, lit, path),
            None => self.shadows.along(origin, light.direction, f32::INFINITY, lit, path),
        }
    }

    /// Samples the lobes that do not bounce on, to find the sky and the emitters.
    #[inline(always)]
    fn gather<F: Octet, B: Backend<F8 = F>>(
        &mut self,
        frame: &Frame,
        vertices: &Vertices<B>,
        which: u32,
        u: [F; 4],
    ) {
        let (twice, zero) = (vertices.gather_twice(frame), F::splat(0.0));
        let live = if which == 0 { vertices.live } else { vertices.live & twice };
        let (Vertices { at, carried, group, .. }, one) = (vertices, F::splat(1.0));
        let Bounces { direction, weight, density, .. } = vertices.sample(Rays::Gathering, u).0;
        let throughput = carried.throughput * weight * F::select(twice, F::splat(0.5), one);
        let (density, live) =
            (F::select(twice, density + density, density), live & density.gt(zero));
        if frame.emitters().is_some() {
            let (origin, tmax) = (at.origin, F::splat(frame.rig.reach));
            let rays = each_ray(octaray_math::Rays { origin, direction, tmin: zero, tmax });
            let rows = Carried { throughput, density, ..*carried }.rows();
            for lane in chosen(live) {
                let (path, normal) = (group.paths[lane].carrying(rows[lane]), at.normal.lane(lane));
                self.next.push(rays[lane], Path { normal, role: Role::Gathering, ..path });
            }
            return;
        }
        let contribution = throughput * frame.surroundings(at, direction, density);
        let lanes = live & (contribution.x + contribution.y + contribution.z).gt(zero);
        let lit = Lit {
            lanes,
            contribution,
            unrivalled: F::splat(f32::from(!frame.strategy.caustics)),
            density,
        };
        self.shadows.along(at.origin, direction, frame.rig.reach, lit, |lane| group.paths[lane]);
    }
}

impl<F: Lanes, B: Backend<F8 = F>> Vertices<'_, B> {
    /// Where the dome is the main light, the first hit has two gathering rays, since its noise shows most.
    #[inline(always)]
    fn gather_twice(&self, frame: &Frame) -> F::Mask {
        match frame.emitters().is_none() && frame.rig.suns.is_empty() {
            true => mask::<F>(|lane| self.group.paths[lane].depth == 0),
            false => F::Mask::from_bits(0),
        }
    }
}
