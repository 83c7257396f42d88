//! The leaf tests: one ray against several primitives, and several rays against one each.

use octaray_kernel::triangle::Filtered;
use octaray_kernel::{Intersection, Label};
use octaray_math::{Counter, Hits, Lanes, Mask, Rays, set_bits};

use crate::Ray;
use crate::query::contacts::{Certain, OnShape, OnTriangle};
use crate::query::sink::Sink;
use crate::store::{Across, Block, LeafRows, Primitive, Rows, Set, Spheres, Splat};

/// A ray and its place among those of the kernel.
#[derive(Clone, Copy)]
pub(super) struct IndexedRay<'a> {
    pub index: usize,
    pub ray: &'a Ray,
}

/// A packet, and which of its rays a test is for.
pub(super) struct ActiveRays<'a, F> {
    /// The place of the first ray among those of the kernel.
    pub start: usize,
    pub rays: &'a mut Rays<F>,
    /// One bit for each lane.
    pub active: u32,
}

/// Tests a ray against a leaf as far as `tmax`, which a hit lowers. Returns whether one was kept.
#[inline(always)]
pub(super) fn one_ray<F: Lanes, P: Primitive, const ORDERED: bool>(
    block: Block<'_>,
    indexed: IndexedRay<'_>,
    tmax: &mut f32,
    sink: &mut Sink<'_>,
    counter: &mut impl Counter,
) -> bool {
    let mut any = false;
    for first in (0..8).step_by(F::WIDTH) {
        if first >= block.count {
            break;
        }
        let (count, cull) = ((block.count - first).min(F::WIDTH), sink.rules.cull_back_faces);
        counter.primitives(count as u32, F::WIDTH as u32);
        let tested = P::test(
            &Rays::<F>::splat(&Ray { tmax: *tmax, ..*indexed.ray }),
            &Across(block, first),
            (1 << count) - 1,
            cull,
        );
        let Some(tested) = tested else { continue };
        for lane in set_bits(tested.hits.found.bits() | tested.unsure) {
            let rows = Splat(block, first + lane);
            if let Some(t) = record::<F, P, ORDERED>(&tested, lane, &rows, indexed, sink, counter) {
                (*tmax, any) = (t, true);
            }
        }
    }
    any
}

/// Hands in the hit in a lane that a test found or was unsure of. Returns the ray's new `tmax`, if it
/// is kept.
#[inline(always)]
pub(super) fn record<F: Lanes, P: Primitive, const ORDERED: bool>(
    tested: &Filtered<F>,
    lane: usize,
    rows: &impl Rows<f32>,
    ray: IndexedRay<'_>,
    sink: &mut Sink<'_>,
    counter: &mut impl Counter,
) -> Option<f32> {
    let crossing = match certain(tested, lane, ray.index, counter) {
        Some((crossing, _)) if !sink.is_selective => crossing,
        certain => examine::<P>(sink, ray, rows, certain)?,
    };
    sink.keep(ORDERED, ray.index, Set::<P>::number(rows), crossing)
}

/// The crossing in a lane and whether it is on the front, unless the test was unsure of it.
#[inline(always)]
fn certain<F: Lanes>(
    Filtered { hits, front, unsure }: &Filtered<F>,
    lane: usize,
    index: usize,
    counter: &mut impl Counter,
) -> Option<(Intersection, bool)> {
    if unsure >> lane & 1 != 0 {
        counter.exact(index);
        return None;
    }
    let (t, u, v) = (hits.t.lane(lane), hits.u.lane(lane), hits.v.lane(lane));
    Some((Intersection { t, u, v }, front.bits() >> lane & 1 != 0))
}

/// The crossing of a ray and a primitive that counts, if any does.
#[inline(never)]
fn examine<P: Primitive>(
    sink: &mut Sink<'_>,
    IndexedRay { index, ray }: IndexedRay<'_>,
    rows: &impl Rows<f32>,
    certain: Option<(Intersection, bool)>,
) -> Option<Intersection> {
    let (number, cull_back_faces) = (Set::<P>::number(rows), sink.rules.cull_back_faces);
    if P::TRIANGLE {
        sink.accept(index, number, OnTriangle { ray, rows, certain, cull_back_faces })
    } else {
        let (shape, first) = (&Spheres::sphere(rows)?, certain?.0);
        sink.accept(index, number, OnShape { ray, shape, first, cull_back_faces })
    }
}

/// Those of a packet's certain hits on triangles that count, given `t`, `u`, `v` and the labels.
#[inline(never)]
fn sift(sink: &mut Sink<'_>, start: usize, found: u32, front: u32, words: [&[f32]; 4]) -> u32 {
    let counts = |&lane: &usize| {
        let [t, u, v, label] = words.map(|lanes| lanes[lane]);
        let contact =
            Certain { crossing: Intersection { t, u, v }, is_front: front >> lane & 1 != 0 };
        sink.accept(start + lane, Label(label.to_bits()).primitive(), contact).is_some()
    };
    set_bits(found).filter(counts).fold(0, |bits, lane| bits | 1 << lane)
}

/// The best hit so far of each ray of a packet. Its `t` is the ray's `tmax`.
#[derive(Clone, Copy)]
pub(super) struct Best<F> {
    u: F,
    v: F,
    label: F,
}

/// Above every label, also as `i32`.
const NO_LABEL: u32 = i32::MAX as u32;

impl<F: Lanes> Best<F> {
    /// No hits yet.
    #[inline(always)]
    pub fn new() -> Self {
        Self { u: F::splat(0.0), v: F::splat(0.0), label: F::splat_bits(NO_LABEL) }
    }

    /// Tests each active ray against the primitive in its lane. Returns whether any ray's `tmax` may
    /// have changed.
    #[inline(always)]
    pub fn test<P: Primitive, const ORDERED: bool>(
        &mut self,
        ActiveRays { start, rays, active }: ActiveRays<'_, F>,
        rows: &impl LeafRows<F>,
        sink: &mut Sink<'_>,
        counter: &mut impl Counter,
    ) -> bool {
        counter.primitives(active.count_ones(), F::WIDTH as u32);
        let Some(tested) = P::test(rays, rows, active, sink.rules.cull_back_faces) else {
            return false;
        };
        // Read here, or the compiler joins them with their `select` into masked stores, which are slow.
        let Self { u: old_u, v: old_v, label: old_label } = *self;
        let (mut hits, label) = (tested.hits, rows.row(P::WORDS - 1));
        let doubtful = tested.unsure | if sink.is_selective { hits.found.bits() } else { 0 };
        if doubtful != 0 {
            // Copies, so that the lanes stay in registers on the usual path.
            let (mut copy, mut found, mut rest) = (tested, hits.found.bits() & !doubtful, doubtful);
            if P::TRIANGLE && sink.is_selective && !sink.rules.from_vertices {
                let (Hits { t, u, v, .. }, labels) = (&copy.hits, label);
                let words = [t.lanes(), u.lanes(), v.lanes(), labels.lanes()];
                found = sift(sink, start, hits.found.bits(), tested.front.bits(), words);
                rest = tested.unsure;
            }
            for lane in set_bits(rest) {
                let ray = IndexedRay { index: start + lane, ray: &rays.lane(lane) };
                let certain = certain(&copy, lane, ray.index, counter);
                if let Some(crossing) = examine::<P>(sink, ray, &rows.lane(lane), certain) {
                    copy.hits.t.set_lane(lane, crossing.t);
                    copy.hits.u.set_lane(lane, crossing.u);
                    copy.hits.v.set_lane(lane, crossing.v);
                    found |= 1 << lane;
                }
            }
            hits = copy.hits;
            hits.found = F::Mask::from_bits(found);
        }
        let mut better = hits.found;
        if ORDERED {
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
    pub fn test_each<P: Primitive, const ORDERED: bool>(
        &mut self,
        ActiveRays { start, rays, mut active }: ActiveRays<'_, F>,
        block: Block<'_>,
        sink: &mut Sink<'_>,
        counter: &mut impl Counter,
    ) -> bool {
        let mut changed = false;
        for index in 0..block.count {
            let rays = ActiveRays { start, rays: &mut *rays, active };
            changed |= self.test::<P, ORDERED>(rays, &Splat(block, index), sink, counter);
            if !ORDERED {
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
    fn found(&self) -> u32 {
        self.label.bits_lt(F::splat_bits(NO_LABEL)).bits()
    }

    /// Hands in the hits of the packet's rays, which are those from `start` on.
    #[inline(always)]
    pub fn deliver<const ORDERED: bool>(&self, tmax: &F, start: usize, sink: &mut Sink<'_>) {
        for lane in set_bits(self.found()) {
            let (t, u, v) = (tmax.lane(lane), self.u.lane(lane), self.v.lane(lane));
            let number = Label(self.label.lane(lane).to_bits()).primitive();
            sink.keep(ORDERED, start + lane, number, Intersection { t, u, v });
        }
    }
}
