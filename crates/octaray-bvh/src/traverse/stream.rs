//! Many independent rays in flight, each with its own stack.
//!
//! One loop steps every ray that waits at a node, and another every ray that waits at a leaf. No
//! branch in either depends on where a ray goes next, and the memory that it needs is fetched while
//! the others take their turn.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use bytemuck::Zeroable;
use octaray_math::{Aabb, Counter, Mask, Octet, Ray, Rays, set_bits};

use super::bundle::RAYS as RUN;
use super::slot::Slot;
use super::stacks::{Order, Stacks};
use super::trunk::Trunk;
use crate::node::Node;
use crate::slab::widened;
use crate::{Leaf, LeafData, Slabs, Tree};

/// The leaf test of a stream.
pub trait Visitor<F, C> {
    /// Whether leaves should come nearest first.
    const ORDERED: bool;

    /// Leaves are visited once this many rays wait at one for every four that wait at a node.
    const PATIENCE: usize;

    /// Eight words of each ray, which the stream keeps for [`screen`](Self::screen).
    fn sights(rays: &Rays<F>) -> [F; 8];

    /// One bit for each of a leaf's places that needs a closer look, found without a branch.
    fn screen(&self, sight: &[f32; 8], leaf: Leaf, counter: &mut C) -> u8;

    /// Takes that look, and lists the rays that have a new `tmax`. In a stream that is not ordered,
    /// that ends them.
    fn visit(&mut self, candidates: &[Candidate], shortened: &mut Vec<Shortened>, counter: &mut C);
}

/// A ray at a leaf that has passed the screen.
#[derive(Clone, Copy)]
pub struct Candidate {
    /// The ray's index.
    pub ray: u32,
    /// A little more than the `t` of its best hit, or than its own `tmax`.
    pub tmax: f32,
    /// The leaf.
    pub leaf: Leaf,
    /// What the screen returned.
    pub places: u8,
    slot: u8,
}

/// A ray in flight and its new `tmax`.
pub struct Shortened(u8, f32);

impl Candidate {
    /// This ray with a new `tmax`.
    #[inline(always)]
    pub fn shortened(&self, tmax: f32) -> Shortened {
        Shortened(self.slot, tmax)
    }
}

/// Slots that wait for the same kind of step. No slot is in two queues, or twice in one.
struct Queue {
    /// Sorting writes one past the last.
    slots: [u8; 257],
    length: usize,
}

impl Queue {
    const EMPTY: Self = Self { slots: [0; 257], length: 0 };
}

/// Up to `SLOTS` rays on their way through a tree, where `SLOTS` is 64, 128 or 256.
pub struct Stream<'a, F, const SLOTS: usize> {
    nodes: &'a [Node],
    bounds: Aabb,
    padding: f32,
    leaves: LeafData,
    rays: &'a [Ray],
    /// The first ray of each packet of eight that has yet to be admitted.
    starts: &'a [u32],
    /// The trunk of the run of rays with this number.
    trunk: (Trunk<'a>, usize),
    slots: [Slot; SLOTS],
    sights: [[f32; 8]; SLOTS],
    stacks: Stacks,
    candidates: [Candidate; SLOTS],
    shortened: Vec<Shortened>,
    at_node: Queue,
    at_leaf: Queue,
    lanes: PhantomData<F>,
}

impl<'a, F: Octet, const SLOTS: usize> Stream<'a, F, SLOTS> {
    /// A stream of the eight rays from each of `starts`.
    #[inline(always)]
    pub fn new(tree: &'a Tree, leaves: LeafData, rays: &'a [Ray], starts: &'a [u32]) -> Self {
        const { assert!(SLOTS.is_power_of_two() && 64 <= SLOTS && SLOTS <= 256) };
        Self {
            nodes: &tree.nodes,
            bounds: tree.padded_bounds(),
            padding: tree.padding,
            leaves,
            rays,
            starts,
            trunk: (Trunk::new(&tree.nodes[0]), usize::MAX),
            slots: [Slot::zeroed(); SLOTS],
            sights: [[0.0; 8]; SLOTS],
            stacks: Stacks::new(tree, SLOTS),
            candidates: [Candidate { ray: 0, tmax: 0.0, leaf: Leaf::new(0, 1), places: 0, slot: 0 };
                SLOTS],
            shortened: Vec::with_capacity(SLOTS),
            at_node: Queue::EMPTY,
            at_leaf: Queue::EMPTY,
            lanes: PhantomData,
        }
    }

    /// Takes all rays through the tree. Returns the steps that it took, where a leaf counts as two.
    #[inline(always)]
    pub fn run<C: Counter, V: Visitor<F, C>>(&mut self, visitor: &mut V, counter: &mut C) -> usize {
        let mut steps = 0;
        while self.in_flight() > 0 || !self.starts.is_empty() {
            steps += self.at_node.length;
            self.step_nodes::<C, V>(counter);
            if 4 * self.at_leaf.length >= V::PATIENCE * self.at_node.length {
                steps += 2 * self.at_leaf.length;
                self.step_leaves(visitor, counter);
            }
        }
        steps
    }

    #[inline(always)]
    fn in_flight(&self) -> usize {
        self.at_node.length + self.at_leaf.length
    }

    /// Replaces the node at which each ray waits by the children that it meets, and admits more rays
    /// if there is room for many.
    #[inline(always)]
    fn step_nodes<C: Counter, V: Visitor<F, C>>(&mut self, counter: &mut C) {
        let (stacks, nodes) = (self.stacks.raw(), self.nodes);
        for &index in &self.at_node.slots[..self.at_node.length] {
            // SAFETY: queues hold only indices of slots. A slot in this queue waits at a node of the
            // tree, whose children take its place at the top of the slot's stack.
            unsafe {
                let slot = self.slots.get_unchecked_mut(index as usize);
                let node = slot.child.node(nodes);
                node.count(counter);
                let tested = slot.slabs::<F>().test(&node.boxes(&slot.heading, 0));
                let order = Order::Octant(&slot.heading).only_if(V::ORDERED);
                slot.top = stacks.push::<F>(slot.top, node, order, tested) - 1;
            }
        }
        if self.in_flight() <= SLOTS * 5 / 8 && !self.starts.is_empty() {
            self.admit::<C, V>(counter);
        }
        self.sort::<true>();
    }

    /// Fills free slots with rays that meet the tree's box, and takes them down the trunk.
    #[inline(always)]
    fn admit<C: Counter, V: Visitor<F, C>>(&mut self, counter: &mut C) {
        let mut busy = [0u64; 4];
        for queue in [&self.at_node, &self.at_leaf] {
            for &slot in &queue.slots[..queue.length] {
                busy[slot as usize % SLOTS / 64] |= 1 << (slot % 64);
            }
        }
        let (mut free, mut available) = ([0; SLOTS], 0);
        for (word, busy) in busy[..SLOTS / 64].iter().enumerate() {
            for bit in set_bits(!busy) {
                free[available % SLOTS] = (64 * word + bit) as u8;
                available += 1;
            }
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
            let sights = F::transpose(V::sights(&packet));
            for lane in set_bits(admitted) {
                available -= 1;
                let index = free[available % SLOTS];
                let slot = &mut self.slots[index as usize % SLOTS];
                *slot = Slot::of(&halves, lane);
                slot.ray = start + lane as u32;
                slot.bottom = self.stacks.clear(index);
                self.sights[index as usize % SLOTS] = sights[lane % 8].to_array();
                self.at_node.slots[self.at_node.length % 256] = index;
                self.at_node.length += 1;
            }

            let run = start as usize / RUN;
            if self.trunk.1 != run {
                let rays = &self.rays[run * RUN..];
                self.trunk.0.follow::<F>(
                    self.nodes,
                    self.padding,
                    &rays[..rays.len().min(RUN)],
                    V::ORDERED,
                );
                self.trunk.1 = run;
            }
            self.descend::<C, V>(queued, counter);
        }
    }

    /// Takes the rays from a place in the node queue on down the trunk.
    #[inline(always)]
    fn descend<C: Counter, V: Visitor<F, C>>(&mut self, from: usize, counter: &mut C) {
        let (stacks, trunk) = (self.stacks.raw(), &self.trunk.0);
        for &index in &self.at_node.slots[from..self.at_node.length] {
            let slot = &mut self.slots[index as usize % SLOTS];
            let (slabs, heading, mut top) = (slot.slabs::<F>(), slot.heading, slot.bottom + 1);
            for node in trunk.branches() {
                node.count(counter);
                let tested = slabs.test(&node.boxes(&heading, 0));
                // SAFETY: the slot's stack was empty, and these are the branches of one path.
                top = unsafe {
                    stacks.push::<F>(top, node, Order::Slots.only_if(V::ORDERED), tested)
                };
            }
            trunk.end.count(counter);
            let tested = slabs.test(&trunk.end.boxes(&heading, 0));
            let order = Order::Octant(&heading).only_if(V::ORDERED);
            // SAFETY: this node is at the end of that path.
            slot.top = unsafe { stacks.push::<F>(top, trunk.end, order, tested) } - 1;
        }
    }

    /// Tests the leaf at which each ray waits.
    #[inline(always)]
    fn step_leaves<C: Counter, V: Visitor<F, C>>(&mut self, visitor: &mut V, counter: &mut C) {
        let mut count = 0;
        for &index in &self.at_leaf.slots[..self.at_leaf.length] {
            let slot = &mut self.slots[index as usize % SLOTS];
            let (ray, tmax, leaf) = (slot.ray, slot.tmax, slot.child.leaf());
            slot.top -= 1;
            let places = visitor.screen(&self.sights[index as usize % SLOTS], leaf, counter);
            self.candidates[count % SLOTS] = Candidate { ray, tmax, leaf, places, slot: index };
            count += usize::from(places != 0);
        }
        visitor.visit(&self.candidates[..count], &mut self.shortened, counter);
        for Shortened(index, tmax) in self.shortened.drain(..) {
            let slot = &mut self.slots[index as usize % SLOTS];
            if V::ORDERED {
                slot.tmax = widened(tmax);
                self.stacks.cull::<F>(slot);
            } else {
                slot.top = slot.bottom;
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
        let (nodes, leaves, stacks) = (self.nodes, self.leaves, self.stacks.raw());
        for position in 0..count {
            // A queue is refilled no faster than it is read.
            let index =
                if FROM_NODES { &self.at_node } else { &self.at_leaf }.slots[position % 256];
            // SAFETY: queues hold only indices of slots, a top is never under its bottom, and the
            // queues together hold no more than 256.
            let child = unsafe {
                let slot = self.slots.get_unchecked_mut(index as usize);
                let child = stacks.child(slot.top);
                slot.child = child;
                *self.at_node.slots.get_unchecked_mut(at_node) = index;
                *self.at_leaf.slots.get_unchecked_mut(at_leaf) = index;
                child
            };
            at_node += usize::from(child.is_node());
            at_leaf += usize::from(child.is_leaf());
            leaves.prefetch(nodes, child);
        }
        (self.at_node.length, self.at_leaf.length) = (at_node, at_leaf);
    }
}
