//! The leaf test of a wave.
//!
//! A screen leaves little more than the hits. The full test then takes eight pairs of a ray and a
//! primitive at a time, each of another ray and another leaf.

use std::marker::PhantomData;

use octaray_bvh::Leaf;
use octaray_bvh::wave::{self, Candidate, Runs, Screen, Shortener, Slots, Trees, Visitor};
use octaray_kernel::Label;
use octaray_math::{Backend, Counter, Hits, Lanes, Mask, Octet, Rays, set_bits};

use super::leaf::{keep, test};
use crate::Ray;
use crate::query::sink::Sink;
use crate::store::{Blocks, Primitive, Rows, Set, Single, WORDS, Words};

/// The pairs that are gathered before any is tested.
const PAIRS: usize = 64;

/// Traces some runs of rays through a set. Returns the work that it took.
#[inline(always)]
pub(super) fn through_one<B: Backend, P: Primitive, C: Counter>(
    set: &Set<P>,
    runs: Runs<'_>,
    sink: &mut Sink<'_>,
    counter: &mut C,
) -> usize {
    trace::<B, P, C>(Trees::One(&set.tree), set.blocks(), runs, sink, counter)
}

/// Traces each ray through a set of its own.
#[inline(always)]
pub(super) fn through_each<B: Backend, P: Primitive, C: Counter>(
    sets: &[&Set<P>],
    rays: &[Ray],
    sink: &mut Sink<'_>,
    counter: &mut C,
) {
    let trees = Vec::from_iter(sets.iter().map(|set| &set.tree));
    let blocks = Vec::from_iter(sets.iter().map(|set| set.blocks()));
    let runs = Vec::from_iter(0..rays.len().div_ceil(octaray_bvh::bundle::RAYS) as u32);
    trace::<B, P, C>(
        Trees::Each(&trees),
        &blocks[..],
        Runs { rays, numbers: &runs, near_first: &mut true },
        sink,
        counter,
    );
}

#[inline(always)]
fn trace<'a, B: Backend, P: Primitive + 'a, C: Counter>(
    trees: Trees<'_>,
    leaves: impl Leaves<'a, P>,
    runs: Runs<'_>,
    sink: &mut Sink<'_>,
    counter: &mut C,
) -> usize {
    B::enter(
        #[inline(always)]
        move || {
            let mut visitor = LeafTest {
                leaves,
                rays: runs.rays,
                sink,
                pairs: Pairs::EMPTY,
                kinds: PhantomData::<(B, &P)>,
            };
            wave::traverse::<B, C, _>(trees, runs, &mut visitor, counter)
        },
    )
}

/// Where the leaves of each ray's tree are.
trait Leaves<'a, P>: Copy {
    /// Some leaves, if the slot holds no ray.
    fn of(self, slots: &Slots, slot: u8) -> Blocks<'a, P>;
}

impl<'a, P> Leaves<'a, P> for Blocks<'a, P> {
    #[inline(always)]
    fn of(self, _: &Slots, _: u8) -> Self {
        self
    }
}

impl<'a, P> Leaves<'a, P> for &[Blocks<'a, P>] {
    #[inline(always)]
    fn of(self, slots: &Slots, slot: u8) -> Blocks<'a, P> {
        self[slots.ray(slot).min(self.len() - 1)]
    }
}

struct LeafScreen<'a, L, B, P>(L, PhantomData<(B, &'a P)>);

impl<'a, B: Backend, P: Primitive, L: Leaves<'a, P>> Screen for LeafScreen<'a, L, B, P> {
    #[inline(always)]
    fn prefetch(&self, slots: &Slots, slot: u8, leaf: Leaf) {
        self.0.of(slots, slot).data().prefetch_leaf(leaf);
    }

    #[inline(always)]
    fn lanes(&self, slots: &Slots, slot: u8, leaf: Leaf, counter: &mut impl Counter) -> u8 {
        let block = self.0.of(slots, slot).get(leaf);
        counter.primitives(block.lanes as u32, 8);
        (P::screen::<B::F8>(slots.words(slot), slots.depths(slot), block, 0) & block.used(0)) as u8
    }
}

struct LeafTest<'a, 'b, L, B, P> {
    leaves: L,
    rays: &'a [Ray],
    sink: &'a mut Sink<'b>,
    pairs: Pairs,
    kinds: PhantomData<(B, P)>,
}

#[repr(align(32))]
struct Pairs {
    /// As they are stored.
    words: Words<[f32; PAIRS]>,
    rays: [[f32; 8]; PAIRS],
    tmax: [f32; PAIRS],
    slots: [u8; PAIRS],
}

impl<'a, F: Octet, B: Backend<F8 = F>, P: Primitive + 'a, C: Counter, L: Leaves<'a, P>>
    Visitor<F, C> for LeafTest<'_, '_, L, B, &'a P>
{
    const LEAVES: usize = 64;
    const NODES: usize = 48;

    #[inline(always)]
    fn precompute(rays: &Rays<F>) -> [F; wave::WORDS] {
        P::precompute(rays)
    }

    #[inline(always)]
    fn screen(&self) -> impl Screen {
        LeafScreen(self.leaves, PhantomData::<(B, &'a P)>)
    }

    #[inline(always)]
    fn visit(
        &mut self,
        mut candidates: &mut [Candidate],
        mut slots: Shortener<'_>,
        counter: &mut C,
    ) {
        let (leaves, rays, sink, mut count) = (self.leaves, self.rays, &mut *self.sink, 0);
        // Each round takes one primitive from each candidate, and keeps those that have more.
        while !candidates.is_empty() {
            let mut kept = 0;
            for next in 0..candidates.len() {
                let candidate @ Candidate { leaf, slot, lanes } = candidates[next];
                let single =
                    Single(leaves.of(&slots, slot).get(leaf), lanes.trailing_zeros() as usize);
                let pair = count % PAIRS;
                for (row, word) in self.pairs.words.iter_mut().zip(single.words::<P>()) {
                    row[pair] = word;
                }
                self.pairs.rays[pair] = bytemuck::cast(rays[slots.ray(slot)]);
                (self.pairs.tmax[pair], self.pairs.slots[pair]) = (slots.tmax(slot), slot);
                candidates[kept] = Candidate { lanes: lanes & (lanes - 1), ..candidate };
                kept += usize::from(lanes & (lanes - 1) != 0);
                count += 1;
                if count == PAIRS {
                    self.pairs.test::<B, P>(std::mem::take(&mut count), &mut slots, sink, counter);
                }
            }
            candidates = &mut candidates[..kept];
        }
        self.pairs.test::<B, P>(count, &mut slots, sink, counter);
    }
}

impl Pairs {
    const EMPTY: Self = Self {
        words: [[0.0; PAIRS]; WORDS],
        rays: [[0.0; 8]; PAIRS],
        tmax: [0.0; PAIRS],
        slots: [0; PAIRS],
    };

    /// Tests the first `count`, and hands in their hits.
    #[inline(always)]
    fn test<B: Backend, P: Primitive>(
        &self,
        count: usize,
        slots: &mut Shortener<'_>,
        sink: &mut Sink<'_>,
        counter: &mut impl Counter,
    ) {
        B::enter(
            #[inline(always)]
            move || {
                let (mut hits, mut found) = ([[0.0; PAIRS]; 3], 0);
                for first in (0..count).step_by(8).map(|first| first & (PAIRS - 8)) {
                    let mut rays =
                        Rays::<B::F8>::load(bytemuck::cast_slice(&self.rays[first..first + 8]));
                    rays.tmax = B::F8::load(&self.tmax[first..]);
                    let mut words = [rays.tmax; WORDS];
                    for (lanes, row) in words.iter_mut().zip(&self.words) {
                        *lanes = B::F8::load(&row[first..]);
                    }
                    let alive = Label::present(words.labels()) & rays.tmin.le(rays.tmax);
                    let active = alive.bits() & ((1 << (count - first).min(8)) - 1);
                    let index = |lane: usize| slots.ray(self.slots[first + lane % 8]);
                    let Some(own) =
                        test::<_, P>((&rays, index), &P::arranged(words), active, sink, counter)
                    else {
                        continue;
                    };
                    for (row, lanes) in hits.iter_mut().zip([own.t, own.u, own.v]) {
                        row[first..first + 8].copy_from_slice(lanes.lanes());
                    }
                    found |= u64::from(own.found.bits()) << first;
                }

                // Only each ray's nearest hits go on, so that the sink's branches are predictable.
                let (is_ordered, pairs) =
                    (sink.is_ordered(), |bits| set_bits(bits).map(|pair| pair % PAIRS));
                for pair in pairs(found) {
                    let (slot, t) = (self.slots[pair], hits[0][pair]);
                    let tmax = if is_ordered {
                        Lanes::min(t, slots.tmax(slot))
                    } else {
                        f32::NEG_INFINITY
                    };
                    slots.shorten(slot, tmax);
                }
                for pair in pairs(if is_ordered { found } else { 0 }) {
                    found ^= u64::from(hits[0][pair] > slots.tmax(self.slots[pair])) << pair;
                }
                for pair in pairs(found) {
                    let [t, u, v] = hits.each_ref().map(|row| row[pair]);
                    let hit = (&Hits { found: true, t, u, v }, &self.words[WORDS - 1][pair]);
                    keep(hit, 0, (slots.ray(self.slots[pair]), is_ordered), sink);
                }
            },
        );
    }
}
