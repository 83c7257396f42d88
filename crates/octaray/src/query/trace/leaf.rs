//! The leaf tests: one ray against several primitives, and several rays against one each.

use octaray_bvh::{wave, widened};
use octaray_kernel::{Intersection, Label};
use octaray_math::{Counter, Hits, Lanes, Mask, Rays, Vector, set_bits};

use super::doubts::{Pairs, Verdicts};
use crate::Ray;
use crate::query::sink::Sink;
use crate::store::{Block, LANES, Primitive, Rows, Splat, Unpacked};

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

/// The hits that count, of the ray in each `active` lane on the primitive in that lane. `index` gives
/// the place of a lane's ray among those of the kernel.
#[inline(always)]
pub(super) fn test<F: Lanes, P: Primitive>(
    (rays, index): (&Rays<F>, impl Fn(usize) -> usize),
    rows: &impl Rows<F>,
    active: u32,
    sink: &mut Sink<'_>,
    counter: &mut impl Counter,
) -> Option<Hits<F>> {
    counter.primitives(active.count_ones(), F::WIDTH as u32);
    let tested = P::test(rays, rows, active, sink.rules.cull_back_faces)?;
    let (Hits { mut found, t, u, v }, mut unsure) = (tested.hits, tested.unsure);
    if tested.rough != 0 && sink.takes_any_hit() && sink.rules.filter.is_none() {
        (found, unsure) = (found | F::Mask::from_bits(tested.rough), unsure ^ tested.rough);
    }
    if unsure == 0 && !(sink.is_selective && found.any()) {
        return Some(Hits { found, t, u, v });
    }

    let put = |row: &mut [f32; LANES], lanes: F| row[..F::WIDTH].copy_from_slice(lanes.lanes());
    let (mut pairs, Rays { origin: o, direction: d, tmin, tmax }) = (Pairs::default(), *rays);
    for (row, lanes) in pairs.rays.iter_mut().zip([o.x, o.y, o.z, d.x, d.y, d.z, tmin, tmax]) {
        put(row, lanes);
    }
    for (word, row) in pairs.words.iter_mut().enumerate() {
        put(row, rows.row(word));
    }
    (0..F::WIDTH).for_each(|lane| pairs.indices[lane] = index(lane) as u32);
    set_bits(unsure).for_each(|lane| counter.exact(index(lane)));
    let (found, front) = (found.bits(), tested.front.bits());
    let mut verdicts = Verdicts { found, front, unsure, ..Verdicts::default() };
    verdicts.hits.iter_mut().zip([t, u, v]).for_each(|(row, lanes)| put(row, lanes));

    pairs.examine::<P>(&mut verdicts, sink);
    let [t, u, v] = &verdicts.hits;
    Some(Hits {
        found: F::Mask::from_bits(verdicts.found),
        t: F::load(t),
        u: F::load(u),
        v: F::load(v),
    })
}

/// Hands in the hit in a lane. Returns the ray's new `tmax`, if it is kept.
#[inline(always)]
pub(super) fn keep<F: Lanes>(
    (hits, labels): (&Hits<F>, &F),
    lane: usize,
    (index, is_ordered): (usize, bool),
    sink: &mut Sink<'_>,
) -> Option<f32> {
    let (t, u, v) = (hits.t.lane(lane), hits.u.lane(lane), hits.v.lane(lane));
    let number = Label(labels.lane(lane).to_bits()).primitive();
    sink.keep(is_ordered, index, number, Intersection { t, u, v })
}

/// A single ray at the leaves.
pub(super) struct OneRay<'a> {
    pub indexed: IndexedRay<'a>,
    /// A hit lowers it.
    pub tmax: f32,
    /// Made at the first leaf, which many rays never reach.
    precomputed: Option<[f32; wave::WORDS]>,
    /// As in a [wave](wave::Slots::depths).
    depths: [f32; 2],
}

impl<'a> OneRay<'a> {
    #[inline(always)]
    pub fn new(indexed: IndexedRay<'a>) -> Self {
        Self { indexed, tmax: indexed.ray.tmax, precomputed: None, depths: [0.0; 2] }
    }

    #[inline(always)]
    fn depth(ray: &Ray, t: f32) -> f32 {
        widened(t) * Vector::<f32>::splat(ray.direction).max_norm()
    }

    /// Tests a leaf, and returns whether a hit was kept.
    #[inline(always)]
    pub fn test<F: Lanes, P: Primitive, const ORDERED: bool>(
        &mut self,
        block: Block<'_>,
        sink: &mut Sink<'_>,
        counter: &mut impl Counter,
    ) -> bool {
        let (IndexedRay { index, ray }, mut any) = (self.indexed, false);
        if self.precomputed.is_none() {
            self.precomputed = Some(P::precompute(&Rays::<f32>::splat(ray)));
            self.depths = [-Self::depth(ray, -ray.tmin), Self::depth(ray, ray.tmax)];
        }
        let precomputed = self.precomputed.unwrap_or_default();
        for first in (0..LANES).step_by(F::WIDTH) {
            if first >= block.lanes {
                break;
            }
            let used = block.used(first) & ((1 << F::WIDTH) - 1);
            counter.primitives(used.count_ones(), F::WIDTH as u32);
            let passed = P::screen(
                precomputed,
                [F::splat(self.depths[0]), F::splat(self.depths[1])],
                block,
                first,
            ) & used;
            if passed == 0 {
                continue;
            }
            let words = P::arranged(P::stored::<F>(block, first));
            let active = passed & Label::present(words.labels()).bits();
            let rays = Rays::<F>::splat(&Ray { tmax: self.tmax, ..*ray });
            let Some(hits) = test::<F, P>((&rays, |_| index), &words, active, sink, counter) else {
                continue;
            };
            for lane in set_bits(hits.found.bits()) {
                if let Some(t) = keep((&hits, &words.labels()), lane, (index, ORDERED), sink) {
                    (self.tmax, self.depths[1], any) = (t, Self::depth(ray, t), true);
                }
            }
        }
        any
    }
}

/// The best hit so far of each ray of a packet. Its `t` is the ray's `tmax`.
#[derive(Clone, Copy)]
pub(super) struct Best<F> {
    u: F,
    v: F,
    label: F,
}

/// Above every number, also as `i32`.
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
        rows: &impl Rows<F>,
        sink: &mut Sink<'_>,
        counter: &mut impl Counter,
    ) -> bool {
        // Read here, or the compiler joins them with their `select` into masked stores, which are slow.
        let (Self { u: old_u, v: old_v, label: old_label }, tmax) = (*self, rays.tmax);
        let Some(mut hits) = test::<F, P>((rays, |lane| start + lane), rows, active, sink, counter)
        else {
            return false;
        };
        let label = rows.labels().and_bits(F::splat_bits(Label::NUMBER));
        let mut better = hits.found;
        if ORDERED {
            better = better & (hits.t.lt(tmax) | label.bits_lt(old_label));
            self.u = F::select(better, hits.u, old_u);
            self.v = F::select(better, hits.v, old_v);
        } else {
            hits.t = F::splat(f32::NEG_INFINITY);
        }
        rays.tmax = F::select(better, hits.t, tmax);
        self.label = F::select(better, label, old_label);
        better.any()
    }

    /// Tests the active rays against each primitive of a leaf in turn.
    #[inline(always)]
    pub fn test_each<P: Primitive, const ORDERED: bool>(
        &mut self,
        ActiveRays { start, rays, mut active }: ActiveRays<'_, F>,
        leaf: &Unpacked,
        sink: &mut Sink<'_>,
        counter: &mut impl Counter,
    ) -> bool {
        let mut changed = false;
        for index in set_bits(leaf.present) {
            let rays = ActiveRays { start, rays: &mut *rays, active };
            changed |= self.test::<P, ORDERED>(rays, &Splat(leaf, index), sink, counter);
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
    pub fn found(&self) -> u32 {
        self.label.bits_lt(F::splat_bits(NO_LABEL)).bits()
    }

    /// Hands in the hits of the packet's rays, which are those from `start` on.
    #[inline(always)]
    pub fn deliver<const ORDERED: bool>(&self, tmax: &F, start: usize, sink: &mut Sink<'_>) {
        sink.keep_packet(ORDERED, start, self.found(), [tmax, &self.u, &self.v, &self.label]);
    }
}
