//! Many independent rays in flight, each with its own stack.
//!
//! One loop steps every ray that waits at a node, and another every ray that waits at a leaf. No
//! branch in either depends on where a ray goes next, and the memory that it needs is fetched while
//! the others take their turn.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use bytemuck::Zeroable;
use octaray_math::{Aabb, Backend, Counter, Mask, Octet, Ray, Rays, set_bits};

use super::bundle::RAYS as RUN;
use super::queue::{Queue, list_free};
use super::slot::Slot;
use super::stacks::{Order, RawStacks, Stacks};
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

    /// Eight words for each ray, which the stream keeps for [`screen`](Self::screen).
    fn precompute(rays: &Rays<F>) -> [F; 8];

    /// One bit for each of a leaf's places that needs a closer look, found without a branch.
    fn screen(&self, precomputed: &[f32; 8], leaf: Leaf, counter: &mut C) -> u8;

    /// Takes that look. `shortened` holds infinity for each candidate, which the visitor replaces if
    /// the ray has a new `tmax`. In a stream that is not ordered, that ends the ray.
    fn visit(&mut self, candidates: &[Candidate], shortened: &mut [f32], counter: &mut C);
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

/// Shows the visitor every leaf that may hold a hit of one of the rays in `packets`, where packet `n`
/// is the eight rays from `8 * n` on. Up to `SLOTS` rays are in flight: 64, 128 or 256.
///
/// Returns the steps that it took, where a leaf counts as two.
#[inline(always)]
pub fn traverse<B: Backend, C: Counter, V: Visitor<B::F8, C>, const SLOTS: usize>(
    tree: &Tree,
    leaves: LeafData,
    rays: &[Ray],
    packets: &[u32],
    visitor: &mut V,
    counter: &mut C,
) -> usize {
    // A step that a panic cuts short leaves the queues unsound, so no stream outlives this call.
    let mut stream = Stream::<B, SLOTS>::new(tree, leaves, rays, packets);
    let mut steps = 0;
    while stream.in_flight() > 0 || !stream.packets.is_empty() {
        steps += stream.at_node.length;
        stream.step_nodes::<C, V>(counter);
        if 4 * stream.at_leaf.length >= V::PATIENCE * stream.at_node.length {
            steps += 2 * stream.at_leaf.length;
            stream.step_leaves(visitor, counter);
        }
    }
    steps
}

/// Up to `SLOTS` rays on their way through a tree.
struct Stream<'a, B, const SLOTS: usize> {
    nodes: &'a [Node],
    bounds: Aabb,
    padding: f32,
    leaves: LeafData,
    rays: &'a [Ray],
    /// The packets that have yet to be admitted.
    packets: &'a [u32],
    trunk: Trunk<'a>,
    /// The number of the run of rays that the trunk serves.
    run: usize,
    slots: [Slot; SLOTS],
    precomputed: [[f32; 8]; SLOTS],
    stacks: Stacks,
    candidates: [Candidate; SLOTS],
    /// The new `tmax` of each candidate. Between steps, none is below infinity.
    shortened: [f32; SLOTS],
    at_node: Queue,
    at_leaf: Queue,
    backend: PhantomData<B>,
}

impl<'a, F: Octet, B: Backend<F8 = F>, const SLOTS: usize> Stream<'a, B, SLOTS> {
    #[inline(always)]
    fn new(tree: &'a Tree, leaves: LeafData, rays: &'a [Ray], packets: &'a [u32]) -> Self {
        const { assert!(SLOTS.is_power_of_two() && 64 <= SLOTS && SLOTS <= 256) };
        Self {
            nodes: &tree.nodes,
            bounds: tree.padded_bounds(),
            padding: tree.padding,
            leaves,
            rays,
            packets,
            trunk: Trunk::new(&tree.nodes[0]),
            run: usize::MAX,
            slots: [Slot::zeroed(); SLOTS],
            precomputed: [[0.0; 8]; SLOTS],
            stacks: Stacks::new(tree, SLOTS),
            candidates: [Candidate { ray: 0, tmax: 0.0, leaf: Leaf::new(0, 1), places: 0, slot: 0 };
                SLOTS],
            shortened: [f32::INFINITY; SLOTS],
            at_node: Queue::EMPTY,
            at_leaf: Queue::EMPTY,
            backend: PhantomData,
        }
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
        for &index in self.at_node.waiting() {
            // SAFETY: queues hold only indices of slots. A slot in this queue waits at a node of the
            // tree, whose children take its place at the top of the slot's stack.
            unsafe {
                let slot = self.slots.get_unchecked_mut(index as usize);
                let node = slot.child.node(nodes);
                node.count(counter);
                let (entries, met) = slot.slabs::<F>().test(&node.boxes(&slot.heading, 0));
                let order = Order::Octant(&slot.heading).only_if(V::ORDERED);
                slot.top = stacks.push::<F>(slot.top, node, order, entries, met) - 1;
            }
        }
        if self.in_flight() <= SLOTS * 5 / 8 && !self.packets.is_empty() {
            self.admit::<C, V>(counter);
        }
        self.sort::<true>();
    }

    /// Fills free slots with rays that meet the tree's box, and takes them down the trunk.
    #[inline(always)]
    fn admit<C: Counter, V: Visitor<F, C>>(&mut self, counter: &mut C) {
        let mut free = [0; SLOTS];
        let mut available = list_free::<B>([&self.at_node, &self.at_leaf], &mut free);
        while available >= 8
            && let Some(&number) = self.packets.split_off_first()
        {
            let start = 8 * number as usize;
            let packet = Rays::<F>::load(&self.rays[start..]);
            let slabs = Slabs::new(&packet, self.padding);
            let admitted = (packet.valid() & slabs.test_box(&self.bounds).1).bits();
            if admitted == 0 {
                continue;
            }
            let (halves, queued) = (Slot::halves(&slabs), self.at_node.length);
            let precomputed = F::transpose(V::precompute(&packet));
            for lane in set_bits(admitted) {
                available -= 1;
                let index = free[available % SLOTS];
                let slot = &mut self.slots[index as usize % SLOTS];
                *slot = Slot::of(&halves, lane);
                slot.ray = (start + lane) as u32;
                slot.bottom = self.stacks.clear(index);
                self.precomputed[index as usize % SLOTS] = precomputed[lane % 8].to_array();
                self.at_node.slots[self.at_node.length % 256] = index;
                self.at_node.length += 1;
            }

            let run = start / RUN;
            if self.run != run {
                let rays = &self.rays[run * RUN..];
                self.trunk.follow::<B>(
                    self.nodes,
                    self.padding,
                    &rays[..rays.len().min(RUN)],
                    V::ORDERED,
                );
                self.run = run;
            }
            let descend = if V::ORDERED { descend::<B, C, true> } else { descend::<B, C, false> };
            let (new, stacks) = (&self.at_node.waiting()[queued..], self.stacks.raw());
            // SAFETY: the stacks of these slots were just cleared, and the trunk is of their tree.
            unsafe { descend(&self.trunk, new, &mut self.slots, stacks, counter) };
        }
    }

    /// Tests the leaf at which each ray waits.
    #[inline(always)]
    fn step_leaves<C: Counter, V: Visitor<F, C>>(&mut self, visitor: &mut V, counter: &mut C) {
        let mut count = 0;
        for &index in self.at_leaf.waiting() {
            let slot = &mut self.slots[index as usize % SLOTS];
            let (ray, tmax, leaf) = (slot.ray, slot.tmax, slot.child.leaf());
            slot.top -= 1;
            let places = visitor.screen(&self.precomputed[index as usize % SLOTS], leaf, counter);
            self.candidates[count % SLOTS] = Candidate { ray, tmax, leaf, places, slot: index };
            count += usize::from(places != 0);
        }
        visitor.visit(&self.candidates[..count], &mut self.shortened[..count], counter);
        for first in (0..count).step_by(64) {
            let mut changed = 0;
            for (index, tmax) in self.shortened[first..first + 64].chunks_exact(8).enumerate() {
                changed |=
                    u64::from(F::load(tmax).lt(F::splat(f32::INFINITY)).bits()) << (8 * index);
            }
            for bit in set_bits(changed) {
                let candidate = (first + bit) % SLOTS;
                let tmax = std::mem::replace(&mut self.shortened[candidate], f32::INFINITY);
                let slot = &mut self.slots[self.candidates[candidate].slot as usize % SLOTS];
                if V::ORDERED {
                    slot.tmax = widened(tmax);
                    self.stacks.cull::<F>(slot);
                } else {
                    slot.top = slot.bottom;
                }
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

/// Takes the rays in the `new` slots down the trunk.
///
/// # Safety
/// Their stacks are empty, and were made for the tree of the trunk.
#[inline(always)]
unsafe fn descend<B: Backend, C: Counter, const ORDERED: bool>(
    trunk: &Trunk<'_>,
    new: &[u8],
    slots: &mut [Slot],
    stacks: RawStacks,
    counter: &mut C,
) {
    B::enter(
        #[inline(always)]
        move || {
            let (branches, end) = (trunk.branches(), trunk.end);
            for &index in new {
                let slot = &mut slots[index as usize];
                let (slabs, heading, mut top) =
                    (slot.slabs::<B::F8>(), slot.heading, slot.bottom + 1);
                for node in branches {
                    node.count(counter);
                    let (entries, met) = slabs.test(&node.boxes(&heading, 0));
                    let order = Order::Slots.only_if(ORDERED);
                    // SAFETY: the slot's stack was empty, and these are the branches of one path.
                    top = unsafe { stacks.push(top, node, order, entries, met) };
                }
                end.count(counter);
                let (entries, met) = slabs.test(&end.boxes(&heading, 0));
                let order = Order::Octant(&heading).only_if(ORDERED);
                // SAFETY: this node is at the end of that path.
                slot.top = unsafe { stacks.push(top, end, order, entries, met) } - 1;
            }
        },
    );
}
