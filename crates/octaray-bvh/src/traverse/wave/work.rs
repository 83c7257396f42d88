//! The pairs that a wave has yet to test, and the two loops that move them on.
#![allow(unsafe_code)]

use octaray_math::{Backend, Counter, Lanes, Mask, Octet, prefetch_four_lines};

use super::slots::Slots;
use crate::node::{Child, Node, WIDTH};
use crate::traverse::list::{self, List, SLOT_BITS, slot};

/// The most pairs in a step. The newest go first, so the list grows by at most seven times as many for
/// each level of the tree.
const STEP: usize = 512;

/// Nothing more is put off while so many pairs are.
const MOST_LATE: usize = 1 << 14;

/// Up to so many, they are hardly worth dividing again.
const FEW_LATE: usize = 32;

/// How many pairs ahead nodes are fetched.
const AHEAD: usize = 16;

/// Each pair is of a slot, and of a child in the tree whose address that slot holds.
#[derive(Default)]
pub(super) struct Work {
    /// Those that have just been found.
    pub fresh: List,
    /// Those within the horizon.
    pub nodes: List,
    pub leaves: List,
    /// Those beyond it.
    pub late: List,
    /// The largest key that is not late.
    horizon: i32,
}

impl Work {
    /// Forgets all pairs. Unless `near_first`, none will be late.
    pub fn reset(&mut self, near_first: bool) {
        for list in [&mut self.fresh, &mut self.nodes, &mut self.leaves, &mut self.late] {
            list.length = 0;
        }
        self.horizon = if near_first { SLOT_BITS as i32 } else { i32::MAX };
    }

    /// Tests the boxes of waiting nodes, and makes a fresh pair for each that is met. Returns how many
    /// nodes that were.
    ///
    /// # Safety
    /// The trees whose addresses the slots hold are alive, and the pairs are as this type says.
    #[inline(always)]
    pub unsafe fn step<B: Backend>(&mut self, slots: &Slots, counter: &mut impl Counter) -> usize {
        B::enter(
            #[inline(always)]
            || {
                let pairs = self.nodes.take(STEP);
                let mut fresh = self.fresh.appender(WIDTH * pairs.length);
                let address = |child: Child, key: u32| {
                    let nodes = slots.nodes[usize::from(slot(key))];
                    std::ptr::with_exposed_provenance::<Node>(nodes)
                        .wrapping_byte_add(child.offset())
                };
                let fetch = |child, key| prefetch_four_lines(address(child, key));
                pairs.from(0).take(AHEAD).for_each(|(child, key)| fetch(child, key));
                // Each pair's children are listed a turn later, when nothing has to wait for their bits.
                let mut last = (B::F8::splat(0.0), B::F8::splat(0.0), 0);
                for ((child, key), (later, later_key)) in pairs.from(0).zip(pairs.from(AHEAD)) {
                    fetch(later, later_key);
                    // SAFETY: `sort` lists only nodes here, and the caller vouches for their trees.
                    let node = unsafe { &*address(child, key) };
                    node.count(counter);
                    let boxes = node.boxes(&slots.headings[usize::from(slot(key))], 0);
                    let (entries, met) = slots.splat::<B::F8>(slot(key)).test_ahead(&boxes);
                    fresh.eight(last.0, last.1, last.2);
                    last = (
                        node.child_lanes(),
                        entries.with_low_bytes(slots.name(slot(key))),
                        met.bits(),
                    );
                }
                fresh.eight(last.0, last.1, last.2);
                pairs.length
            },
        )
    }

    /// Moves the horizon out past about half of the late pairs, and swaps them with the fresh ones, which
    /// are none.
    ///
    /// Distances of any scale are served alike. The rays that hit something before it drop the rest.
    #[inline(always)]
    pub fn advance(&mut self) {
        const SAMPLES: usize = 8;
        let count = self.late.length;
        let keys = self.late.keys();
        let sample = |index: usize| keys[(2 * index + 1) * count / (2 * SAMPLES)] as i32;
        // The mean of the bits is about the geometric mean, and 2^23 more is twice as far.
        let mean = (0..SAMPLES).map(|index| i64::from(sample(index))).sum::<i64>() / SAMPLES as i64;
        let further = if count <= FEW_LATE { 2 << 23 } else { 1 << 20 };
        self.horizon = (mean as i32).saturating_add(further);
        std::mem::swap(&mut self.fresh, &mut self.late);
    }

    /// Hands the fresh pairs to the other lists. With `cull`, it drops those beyond their ray's limit.
    #[inline(always)]
    pub fn sort<B: Backend>(&mut self, slots: &Slots, cull: bool) {
        B::enter(
            #[inline(always)]
            || {
                let horizon = if self.late.length < MOST_LATE { self.horizon } else { i32::MAX };
                let fresh = self.fresh.take(usize::MAX);
                let (due, late) =
                    ([&mut self.nodes, &mut self.leaves], Some((horizon, &mut self.late)));
                list::sort::<B::F8>(fresh, (&slots.limits, cull), due, late);
            },
        );
    }
}
