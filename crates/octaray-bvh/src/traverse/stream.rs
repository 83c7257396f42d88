//! Many independent rays in flight, each with its own stack.
//!
//! One loop steps every ray that waits at a node, and another every ray that waits at a leaf. No
//! branch in either depends on where a ray goes next, and the memory that it needs is fetched while
//! the others take their turn.
#![allow(unsafe_code)]

use bytemuck::Zeroable;
use octaray_math::{Aabb, Counter, Mask, Octet, Ray, Rays, prefetch, set_bits};

use super::bundle::RAYS as RUN;
use super::slot::Slot;
use super::trunk::Trunk;
use crate::node::{Child, Heading, Node, WIDTH};
use crate::slab::widened;
use crate::{Leaf, Slabs, Tree};

/// The leaf test of a stream. Rays are named by their index.
pub trait Visitor<C> {
    /// Whether leaves should come nearest first.
    const ORDERED: bool;

    /// Whether the leaf needs a visit, found without a branch. `tmax` allows for the error in `t`.
    fn screen(&self, ray: usize, tmax: f32, leaf: Leaf, counter: &mut C) -> bool;

    /// Tests a leaf and returns the ray's new `tmax`, if it has one. In a stream that is not
    /// ordered, that ends the ray.
    fn visit(&mut self, ray: usize, leaf: Leaf, counter: &mut C) -> Option<f32>;
}

/// Slots that wait for the same kind of step. No slot is in two queues, or twice in one.
struct Queue {
    slots: [u8; 256],
    length: usize,
}

impl Queue {
    const EMPTY: Self = Self { slots: [0; 256], length: 0 };
}

/// Up to `SLOTS` rays on their way through a tree, where `SLOTS` is below 256.
pub struct Stream<'a, F: Octet, const SLOTS: usize> {
    nodes: &'a [Node],
    bounds: Aabb,
    padding: f32,
    /// Where the leaves' data start, and their bytes for each place. Only ever prefetched.
    leaves: (*const u8, usize),
    rays: &'a [Ray],
    /// The first ray of each packet of eight that has yet to be admitted.
    starts: &'a [u32],
    /// The trunk of the run of rays with this number.
    trunk: (Trunk<'a, F>, usize),
    slots: [Slot; SLOTS],
    /// The stacks of all slots, `stride` apart, and then as much again for their entry distances.
    stacks: Vec<f32>,
    stride: usize,
    at_node: Queue,
    at_leaf: Queue,
}

impl<'a, F: Octet, const SLOTS: usize> Stream<'a, F, SLOTS> {
    /// A stream of the eight rays from each of `starts`. `leaves` is the data that the leaf test
    /// reads, `words` of it for each place.
    #[inline(always)]
    pub fn new(
        tree: &'a Tree,
        (leaves, words): (&[f32], usize),
        rays: &'a [Ray],
        starts: &'a [u32],
    ) -> Self {
        const { assert!(16 <= SLOTS && SLOTS < 256) };
        // A push writes eight entries. An odd number of lines spreads the stacks over the cache.
        let stride = (1 + tree.stack + WIDTH).next_multiple_of(16) | 16;
        Self {
            nodes: &tree.nodes,
            bounds: tree.padded_bounds(),
            padding: tree.padding,
            leaves: (leaves.as_ptr().cast(), 4 * words),
            rays,
            starts,
            trunk: (Trunk::new(&tree.nodes[0]), usize::MAX),
            slots: [Slot::zeroed(); SLOTS],
            stacks: vec![0.0; 2 * SLOTS * stride],
            stride,
            at_node: Queue::EMPTY,
            at_leaf: Queue::EMPTY,
        }
    }

    /// Takes all rays through the tree. Returns the steps that it took, where a leaf counts as two.
    #[inline(always)]
    pub fn run<C: Counter, V: Visitor<C>>(&mut self, visitor: &mut V, counter: &mut C) -> usize {
        let mut steps = 0;
        while self.in_flight() > 0 || !self.starts.is_empty() {
            steps += self.at_node.length;
            self.step_nodes::<C, V>(SLOTS / 2, counter);
            if 2 * self.at_leaf.length >= self.at_node.length {
                steps += 2 * self.at_leaf.length;
                self.step_leaves(visitor, counter);
            }
        }
        steps
    }

    /// Steps rays until all wait at a leaf or have ended. Returns whether any waits.
    #[inline(always)]
    pub fn descend<C: Counter, V: Visitor<C>>(&mut self, counter: &mut C) -> bool {
        let low = SLOTS * 3 / 4;
        while self.at_node.length > 0 || (self.in_flight() <= low && !self.starts.is_empty()) {
            self.step_nodes::<C, V>(low, counter);
        }
        self.at_leaf.length > 0
    }

    /// The rays that wait at a leaf, with their leaves.
    #[inline(always)]
    pub fn waiting(&self) -> impl Iterator<Item = (usize, Leaf)> {
        let slots = self.at_leaf.slots[..self.at_leaf.length].iter();
        slots.map(|&slot| &self.slots[slot as usize]).map(|s| (s.ray as usize, s.child.leaf()))
    }

    #[inline(always)]
    fn in_flight(&self) -> usize {
        self.at_node.length + self.at_leaf.length
    }

    /// Replaces the node at which each ray waits by the children that it meets, and admits more rays
    /// if no more than `low` are in flight.
    #[inline(always)]
    fn step_nodes<C: Counter, V: Visitor<C>>(&mut self, low: usize, counter: &mut C) {
        let (stacks, nodes) = (self.raw_stacks(), self.nodes);
        for &index in &self.at_node.slots[..self.at_node.length] {
            // SAFETY: queues hold only indices of slots. A slot in this queue waits at a node, the
            // builder only refers to nodes that exist, and that node is at the top of its stack.
            unsafe {
                let slot = self.slots.get_unchecked_mut(index as usize);
                let node = slot.child.node(nodes);
                node.count(counter);
                let (entry, met) = slot.slabs::<F>().test(&node.boxes(&slot.heading, 0));
                slot.top =
                    stacks.push::<F>(slot.top, V::ORDERED, (node, &slot.heading), entry, met) - 1;
            }
        }
        if self.in_flight() <= low && !self.starts.is_empty() {
            self.admit::<C, V>(counter);
        }
        self.sort::<true>();
    }

    /// Fills free slots with rays that meet the tree's box, and takes them down the trunk.
    #[inline(always)]
    fn admit<C: Counter, V: Visitor<C>>(&mut self, counter: &mut C) {
        let mut busy = [false; 256];
        for queue in [&self.at_node, &self.at_leaf] {
            for &slot in &queue.slots[..queue.length] {
                busy[slot as usize] = true;
            }
        }
        let (mut free, mut available) = ([0; 256], 0);
        for (slot, &busy) in busy[..SLOTS].iter().enumerate() {
            free[available % 256] = slot as u8;
            available += usize::from(!busy);
        }

        while available >= 8
            && let Some(&start) = self.starts.split_off_first()
        {
            let packet = Rays::<F>::load(&self.rays[start as usize..]);
            let slabs = Slabs::new(&packet, self.padding);
            let admitted = (packet.valid() & slabs.test_box(&self.bounds).1).bits();
            if admitted == 0 {
                continue;
            }
            let (halves, queued) = (Slot::halves(&slabs), self.at_node.length);
            for lane in set_bits(admitted) {
                available -= 1;
                let index = free[available % 256];
                let slot = &mut self.slots[index as usize];
                *slot = Slot::of(&halves, lane);
                slot.ray = start + lane as u32;
                slot.bottom = index as u32 * self.stride as u32;
                self.at_node.slots[self.at_node.length % 256] = index;
                self.at_node.length += 1;
            }

            let run = start as usize / RUN;
            if self.trunk.1 != run {
                let rays = &self.rays[run * RUN..];
                self.trunk.0.follow(self.nodes, self.padding, &rays[..rays.len().min(RUN)]);
                self.trunk.1 = run;
            }
            let stacks = self.raw_stacks();
            for &index in &self.at_node.slots[queued..self.at_node.length] {
                let slot = &mut self.slots[index as usize];
                let (slabs, heading, mut top) = (slot.slabs::<F>(), slot.heading, slot.bottom + 1);
                // SAFETY: the bottom is in the slot's own stack, and the trunk is a path from the root.
                unsafe {
                    stacks.children.add(slot.bottom as usize).write(f32::from_bits(Child::NONE.0));
                    for &(node, branches) in self.trunk.0.levels() {
                        node.count(counter);
                        let (entry, met) = slabs.test(&node.boxes(&heading, 0));
                        top = stacks.push::<F>(
                            top,
                            V::ORDERED,
                            (node, &heading),
                            entry,
                            met & branches,
                        );
                    }
                }
                slot.top = top - 1;
            }
        }
    }

    /// Tests the leaf at which each ray waits.
    #[inline(always)]
    pub fn step_leaves<C: Counter, V: Visitor<C>>(&mut self, visitor: &mut V, counter: &mut C) {
        let mut passed = Queue::EMPTY;
        for &index in &self.at_leaf.slots[..self.at_leaf.length] {
            let slot = &mut self.slots[index as usize];
            slot.top -= 1;
            passed.slots[passed.length % 256] = index;
            let passes = visitor.screen(slot.ray as usize, slot.tmax, slot.child.leaf(), counter);
            passed.length += usize::from(passes);
        }
        for &index in &passed.slots[..passed.length] {
            let slot = &mut self.slots[index as usize];
            match visitor.visit(slot.ray as usize, slot.child.leaf(), counter) {
                Some(tmax) if V::ORDERED => {
                    slot.tmax = widened(tmax);
                    cull::<F>(slot, self.stacks.split_at_mut(SLOTS * self.stride));
                }
                Some(_) => slot.top = slot.bottom,
                None => {}
            }
        }
        self.sort::<false>();
    }

    /// Empties the node or the leaf queue, and queues its rays by what they wait at now.
    #[inline(always)]
    fn sort<const FROM_NODES: bool>(&mut self) {
        let from = if FROM_NODES { &mut self.at_node } else { &mut self.at_leaf };
        let count = std::mem::take(&mut from.length);
        let (mut at_node, mut at_leaf) = (self.at_node.length, self.at_leaf.length);
        let (nodes, (leaves, place_bytes)) = (self.nodes.as_ptr().cast::<u8>(), self.leaves);
        for position in 0..count {
            // A queue is refilled no faster than it is read.
            let index =
                if FROM_NODES { &self.at_node } else { &self.at_leaf }.slots[position % 256];
            // SAFETY: queues hold only indices of slots, a top is never under its bottom, and the
            // queues together hold fewer than 256.
            let child = unsafe {
                let slot = self.slots.get_unchecked_mut(index as usize);
                slot.child = Child(self.stacks.get_unchecked(slot.top as usize).to_bits());
                *self.at_node.slots.get_unchecked_mut(at_node) = index;
                *self.at_leaf.slots.get_unchecked_mut(at_leaf) = index;
                slot.child
            };
            at_node += usize::from(child.is_node());
            at_leaf += usize::from(child.is_leaf());

            let node = nodes.wrapping_add(8 * child.0 as usize);
            let leaf = leaves.wrapping_add(place_bytes * child.leaf().first());
            let next = std::hint::select_unpredictable(child.is_leaf(), leaf, node);
            for line in 0..4 {
                prefetch(next.wrapping_add(64 * line));
            }
        }
        (self.at_node.length, self.at_leaf.length) = (at_node, at_leaf);
    }

    #[inline(always)]
    fn raw_stacks(&mut self) -> Stacks {
        let children = self.stacks.as_mut_ptr();
        Stacks { children, entries: children.wrapping_add(SLOTS * self.stride) }
    }
}

#[derive(Clone, Copy)]
struct Stacks {
    children: *mut f32,
    entries: *mut f32,
}

impl Stacks {
    /// Writes the children that a ray `met` from index `top` on, and returns the index after them.
    ///
    /// # Safety
    /// Under `top` is one slot's stack, with only siblings of the node and of its ancestors. It then
    /// stays within the tree's `stack` entries, and the stride leaves room for eight more.
    #[inline(always)]
    unsafe fn push<F: Octet>(
        self,
        top: u32,
        ordered: bool,
        (node, heading): (&Node, &Heading),
        entry: F,
        met: F::Mask,
    ) -> u32 {
        let (mut children, mut bits) = (node.child_lanes::<F>(), met.bits());
        if ordered {
            // The sign carries the mask through the permute. A smaller entry is always safe.
            let order = node.order(heading);
            let entry =
                F::select(met, entry.by_sign(F::splat(0.0), entry), F::splat(-1.0)).reorder(order);
            (children, bits) = (children.reorder(order), !entry.sign_bits() & 0xff);
            // SAFETY: as the caller promises.
            unsafe {
                self.entries
                    .add(top as usize)
                    .cast::<[f32; 8]>()
                    .write(entry.compress(bits).to_array())
            };
        }
        // SAFETY: as the caller promises.
        unsafe {
            self.children
                .add(top as usize)
                .cast::<[f32; 8]>()
                .write(children.compress(bits).to_array())
        };
        top + bits.count_ones()
    }
}

/// Drops from a ray's stack what is now too far, so that no later step has to look at distances.
#[inline(always)]
fn cull<F: Octet>(slot: &mut Slot, (children, entries): (&mut [f32], &mut [f32])) {
    let limit = F::splat(slot.tmax.max(0.0));
    let (mut read, end) = (slot.bottom as usize + 1, slot.top as usize + 1);
    let mut write = read;
    loop {
        let (child, entry) = (F::load(&children[read..]), F::load(&entries[read..]));
        let bits = entry.le(limit).bits() & ((1 << (end - read).min(8)) - 1);
        children[write..write + 8].copy_from_slice(child.compress(bits).lanes());
        entries[write..write + 8].copy_from_slice(entry.compress(bits).lanes());
        write += bits.count_ones() as usize;
        read += 8;
        if read >= end {
            break;
        }
    }
    slot.top = write as u32 - 1;
}
