//! The rays that vertices draw from their lobes: those that bounce on, and those that only gather light.

use octaray_math::{Backend, Lanes, Mask, Octet};

use super::path::{Carried, Path, Role};
use super::pilot::Entry;
use super::shadows::Lit;
use super::vertices::Vertices;
use super::wave::Wave;
use crate::bsdf::{Bounces, Rays};
use crate::frame::Frame;
use crate::guide::Step;
use crate::lanes::{chosen, each_ray, mask};
use crate::warp::luminances;

impl Wave {
    /// The first three numbers choose the direction, and the last plays Russian roulette.
    #[inline(always)]
    pub(super) fn bounce<F: Octet, B: Backend<F8 = F>>(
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
                let (point, normal) = (at.origin.lane(lane), at.normal.lane(lane));
                let step = Step::new(point, normal, [u[0].lane(lane), u[1].lane(lane)]);
                journal.push(Entry::new(
                    step,
                    vertices.group.paths[lane],
                    &self.radiance,
                    throughput.lane(lane),
                ));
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

    /// Samples the lobes that do not bounce on, to find the sky and the emitters.
    #[inline(always)]
    pub(super) fn gather<F: Octet, B: Backend<F8 = F>>(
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
    /// The lanes that have two gathering rays.
    #[inline(always)]
    pub(super) fn gather_twice(&self, frame: &Frame) -> F::Mask {
        match frame.emitters().is_none() && frame.rig.gathers_twice {
            true => mask::<F>(|lane| self.group.paths[lane].depth == 0),
            false => F::Mask::from_bits(0),
        }
    }
}
