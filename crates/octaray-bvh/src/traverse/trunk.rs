//! The path from the root that most rays of a run have in common.
//!
//! Rays that start close together, as those from one patch of surface do, all descend through the
//! same nodes first. A stream tests those nodes in one tight loop, which is several times quicker
//! than a step for each. Any path gives the right hits; a good one only saves time.

use octaray_math::{Mask, Octet, Ray, Rays, set_bits};

use super::slot::Slot;
use crate::Slabs;
use crate::node::{Child, Node};

const MAX_LEVELS: usize = 12;

/// Nodes from the root down, each with the slot that leads to the next.
pub(super) struct Trunk<'a, F: Octet> {
    /// The mask leaves out that slot. At the last level it leaves out nothing.
    levels: [(&'a Node, F::Mask); MAX_LEVELS],
    length: usize,
}

impl<'a, F: Octet> Trunk<'a, F> {
    /// The root alone.
    #[inline(always)]
    pub fn new(root: &'a Node) -> Self {
        Self { levels: [(root, F::Mask::from_bits(0xff)); MAX_LEVELS], length: 1 }
    }

    #[inline(always)]
    pub fn levels(&self) -> &[(&'a Node, F::Mask)] {
        &self.levels[..self.length]
    }

    /// Follows the nearest node that all of a few rays of the run meet, for as long as there is one.
    #[inline(always)]
    pub fn follow(&mut self, nodes: &'a [Node], padding: f32, run: &[Ray]) {
        let last = run.len() - 1;
        let [a, b, c, d] = [run[0], run[last / 3], run[last - last / 3], run[last]];
        let halves =
            Slot::halves(&Slabs::new(&Rays::<F>::load(&[a, b, c, d, a, b, c, d]), padding));
        let samples = [
            Slot::of(&halves, 0),
            Slot::of(&halves, 1),
            Slot::of(&halves, 2),
            Slot::of(&halves, 3),
        ];

        let mut node = &nodes[0];
        for level in 0..MAX_LEVELS {
            (self.levels[level], self.length) = ((node, F::Mask::from_bits(0xff)), level + 1);
            let kinds = node.child_lanes::<F>().and_bits(F::splat_bits(Child::KIND));
            let (mut common, mut entries) = (kinds.bits_eq(F::splat(0.0)), F::splat(0.0));
            for sample in &samples {
                let (entry, met) = sample.slabs::<F>().test(&node.boxes(&sample.heading, 0));
                (common, entries) = (common & met, entries + entry);
            }
            let common = common.bits();
            if common == 0 || level + 1 == MAX_LEVELS {
                return;
            }
            let mut slot = common.trailing_zeros() as usize;
            for other in set_bits(common & (common - 1)) {
                if entries.lane(other) < entries.lane(slot) {
                    slot = other;
                }
            }
            self.levels[level].1 = F::Mask::from_bits(!(1 << slot));
            node = &nodes[node.children[slot].index()];
        }
    }
}
