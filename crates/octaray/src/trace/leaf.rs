//! The leaf tests: one ray against several primitives, and several rays against one each.

use octaray_kernel::Label;
use octaray_kernel::triangle::Filtered;
use octaray_math::{Counter, Lanes, Mask, Rays, set_bits};

use super::batch::{Rules, skipped};
use crate::hit::{Answer, Collector};
use crate::set::{Across, Block, LeafRows, Primitive, Rows, Splat, label};
use crate::{Hit, Ray};

/// A ray and its place in the batch.
#[derive(Clone, Copy)]
pub(super) struct IndexedRay<'a> {
    pub index: usize,
    pub ray: &'a Ray,
}

/// A packet, and which of its rays a test is for.
pub(super) struct ActiveRays<'a, F> {
    /// The place of the first ray in the batch.
    pub start: usize,
    pub rays: &'a mut Rays<F>,
    /// One bit for each lane.
    pub active: u32,
}

/// Tests a ray against a leaf. Returns whether a hit was kept.
#[inline(always)]
pub(super) fn one_ray<F: Lanes, P: Primitive>(
    block: Block<'_>,
    indexed @ IndexedRay { ray, .. }: IndexedRay<'_>,
    rules: &Rules<'_>,
    collector: &mut impl Collector,
    counter: &mut impl Counter,
) -> bool {
    let mut any = false;
    for first in (0..8).step_by(F::WIDTH) {
        if first >= block.count {
            break;
        }
        let count = (block.count - first).min(F::WIDTH);
        counter.primitives(count as u32, F::WIDTH as u32);
        let rays = Rays::<F>::splat(&Ray { tmax: collector.tmax(ray), ..*ray });
        let tested = P::test(&rays, &Across(block, first), (1 << count) - 1, rules.cull_back_faces);
        let Some(tested) = tested else { continue };
        for lane in set_bits(tested.hits.found.bits() | tested.unsure) {
            let rows = Splat(block, first + lane);
            any |= record::<F, P>(&tested, lane, &rows, indexed, rules, collector, counter);
        }
    }
    any
}

/// Offers the hit in a lane that a test found or was unsure of. Returns whether one was kept.
#[inline(always)]
pub(super) fn record<F: Lanes, P: Primitive>(
    Filtered { hits, unsure }: &Filtered<F>,
    lane: usize,
    rows: &impl Rows<f32>,
    IndexedRay { index, ray }: IndexedRay<'_>,
    rules: &Rules<'_>,
    collector: &mut impl Collector,
    counter: &mut impl Counter,
) -> bool {
    let (object, primitive) = (rules.object, label::<P>(rows).primitive());
    if primitive == skipped(rules.skip, index, object) {
        return false;
    }
    let (mut t, mut u, mut v) = (hits.t.lane(lane), hits.u.lane(lane), hits.v.lane(lane));
    let mut on_boundary = false;
    if unsure >> lane & 1 != 0 {
        counter.exact(index);
        let Some(exact) = P::settle(ray, rows, rules.cull_back_faces) else { return false };
        (t, u, v, on_boundary) = (exact.t, exact.u, exact.v, exact.on_boundary);
    }
    collector.offer(Hit { t, u, v, object, primitive }, on_boundary)
}

/// The best hit so far of each ray of a packet. Its `t` is the ray's `tmax`.
#[derive(Clone, Copy)]
pub(super) struct Best<F> {
    u: F,
    v: F,
    label: F,
    /// The label of the primitive to ignore, without its turns.
    skip: F,
}

/// Above every label, also as `i32`.
const NO_LABEL: u32 = i32::MAX as u32;

impl<F: Lanes> Best<F> {
    /// No hits yet, for the rays from `start` on.
    #[inline(always)]
    pub fn new(rules: &Rules<'_>, start: usize) -> Self {
        let (zero, none) = (F::splat(0.0), F::splat_bits(NO_LABEL));
        let mut skip = none;
        if start < rules.skip.len() {
            for lane in 0..F::WIDTH {
                let primitive = skipped(rules.skip, start + lane, rules.object).min(NO_LABEL >> 3);
                skip.set_lane(lane, f32::from_bits(Label::plain(primitive).0));
            }
        }
        Self { u: zero, v: zero, label: none, skip }
    }

    /// Tests each active ray against the primitive in its lane. Returns whether any ray's `tmax` may
    /// have changed.
    #[inline(always)]
    pub fn test<P: Primitive, A: Answer>(
        &mut self,
        ActiveRays { start, rays, active }: ActiveRays<'_, F>,
        rows: &impl LeafRows<F>,
        cull_back_faces: bool,
        counter: &mut impl Counter,
    ) -> bool {
        counter.primitives(active.count_ones(), F::WIDTH as u32);
        let Some(Filtered { mut hits, unsure }) = P::test(rays, rows, active, cull_back_faces)
        else {
            return false;
        };
        // Read here, or the compiler joins them with their `select` into masked stores, which are slow.
        let Self { u: old_u, v: old_v, label: old_label, .. } = *self;
        let label = rows.row(P::WORDS - 1);
        let allowed = !label.and_bits(F::splat_bits(!Label::TURNS)).bits_eq(self.skip);
        if unsure != 0 {
            // Copies, so that the lanes stay in registers on the usual path.
            let (mut t, mut u, mut v, mut found) = (hits.t, hits.u, hits.v, 0);
            for lane in set_bits(unsure & allowed.bits()) {
                counter.exact(start + lane);
                if let Some(exact) = P::settle(&rays.lane(lane), &rows.lane(lane), cull_back_faces)
                {
                    t.set_lane(lane, exact.t);
                    u.set_lane(lane, exact.u);
                    v.set_lane(lane, exact.v);
                    found |= 1 << lane;
                }
            }
            (hits.t, hits.u, hits.v) = (t, u, v);
            hits.found = hits.found | F::Mask::from_bits(found);
        }
        let mut better = hits.found & allowed;
        if A::ORDERED {
            better = better & (hits.t.lt(rays.tmax) | label.bits_lt(old_label));
            self.u = F::select(better, hits.u, old_u);
            self.v = F::select(better, hits.v, old_v);
        } else {
            hits.t = F::splat(f32::NEG_INFINITY);
        }
        rays.tmax = F::select(better, hits.t, rays.tmax);
        self.label = F::select(better, label, old_label);
        better.any()
    }

    /// Tests the active rays against each primitive of a leaf in turn.
    #[inline(always)]
    pub fn test_each<P: Primitive, A: Answer>(
        &mut self,
        ActiveRays { start, rays, mut active }: ActiveRays<'_, F>,
        block: Block<'_>,
        cull_back_faces: bool,
        counter: &mut impl Counter,
    ) -> bool {
        let mut changed = false;
        for index in 0..block.count {
            let rays = ActiveRays { start, rays: &mut *rays, active };
            changed |= self.test::<P, A>(rays, &Splat(block, index), cull_back_faces, counter);
            if !A::ORDERED {
                active &= !self.found();
                if active == 0 {
                    break;
                }
            }
        }
        changed
    }

    /// One bit for each ray with a hit.
    #[inline(always)]
    pub fn found(&self) -> u32 {
        self.label.bits_lt(F::splat_bits(NO_LABEL)).bits()
    }

    /// The hit of one ray.
    #[inline(always)]
    fn hit(&self, tmax: &F, lane: usize, object: u32) -> Hit {
        let primitive = Label(self.label.lane(lane).to_bits()).primitive();
        Hit { t: tmax.lane(lane), u: self.u.lane(lane), v: self.v.lane(lane), object, primitive }
    }

    /// Hands the hits to the answers of the packet's rays.
    #[inline(always)]
    pub fn deliver<A: Answer>(&self, tmax: &F, object: u32, answers: &mut [A]) {
        for lane in set_bits(self.found()) {
            answers[lane].offer(self.hit(tmax, lane, object), false);
        }
    }
}
