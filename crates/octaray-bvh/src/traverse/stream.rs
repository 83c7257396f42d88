//! Many independent rays in flight, each with its own stack.
//!
//! One loop steps every ray that waits at a node, and another every ray that waits at a leaf. No
//! branch in either depends on where a ray goes next, and the memory that it needs is fetched while
//! the others take their turn.
#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};
use octaray_math::{Aabb, Counter, Mask, Octet, Ray, Rays, Vector, prefetch, set_bits};

use crate::node::{Child, Heading, Node, WIDTH};
use crate::slab::widened;
use crate::{Leaf, Slabs, Tree};

/// The leaf test of a stream.
pub trait Visitor<C> {
    /// Whether leaves should come nearest first.
    const ORDERED: bool;

    /// Tests a leaf for the ray with the given index, and returns that ray's new `tmax` if it has
    /// one. In a stream that is not ordered, that ends the ray.
    fn visit(&mut self, ray: usize, leaf: Leaf, counter: &mut C) -> Option<f32>;
}

/// A ray in flight, in one cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Slot {
    scale: [f32; 3],
    near: [f32; 3],
    far: [f32; 3],
    tmin: f32,
    tmax: f32,
    heading: Heading,
    ray: u32,
    /// The index in the stacks of the child at which the ray waits.
    top: u32,
    /// The index of the [`Child::NONE`] under the ray's stack.
    bottom: u32,
    child: Child,
}

/// Slots that wait for the same kind of step. No slot is in two queues, or twice in one.
struct Queue {
    slots: [u8; 256],
    length: usize,
}

/// Up to `SLOTS` rays on their way through a tree, where `SLOTS` is below 256.
pub struct Stream<'a, const SLOTS: usize> {
    nodes: &'a [Node],
    bounds: Aabb,
    padding: f32,
    /// Where the leaves' data start, and their bytes for each place. Only ever prefetched.
    leaves: (*const u8, usize),
    slots: [Slot; SLOTS],
    /// The stacks of all slots, `stride` apart, and then as much again for their entry distances.
    stacks: Vec<f32>,
    stride: usize,
    at_node: Queue,
    at_leaf: Queue,
}

impl<'a, const SLOTS: usize> Stream<'a, SLOTS> {
    /// An empty stream. `leaves` is the data that the leaf test reads, `words` of it for each place.
    #[inline(always)]
    pub fn new(tree: &'a Tree, leaves: &[f32], words: usize) -> Self {
        const { assert!(16 <= SLOTS && SLOTS < 256) };
        // A push writes eight entries. An odd number of lines spreads the stacks over the cache.
        let stride = (1 + tree.stack + WIDTH).next_multiple_of(16) | 16;
        Self {
            nodes: &tree.nodes,
            bounds: tree.padded_bounds(),
            padding: tree.padding,
            leaves: (leaves.as_ptr().cast(), 4 * words),
            slots: [Slot::zeroed(); SLOTS],
            stacks: vec![0.0; 2 * SLOTS * stride],
            stride,
            at_node: Queue { slots: [0; 256], length: 0 },
            at_leaf: Queue { slots: [0; 256], length: 0 },
        }
    }

    /// Takes the eight rays from each of `starts` through the tree. Returns the steps that it took,
    /// where a leaf counts as two.
    #[inline(always)]
    pub fn run<F: Octet, C: Counter, V: Visitor<C>>(
        &mut self,
        rays: &[Ray],
        mut starts: &[u32],
        visitor: &mut V,
        counter: &mut C,
    ) -> usize {
        let mut steps = 0;
        loop {
            if self.at_node.length + self.at_leaf.length <= SLOTS / 2 {
                self.admit::<F>(rays, &mut starts);
            }
            if self.at_node.length + self.at_leaf.length == 0 {
                return steps;
            }
            steps += self.at_node.length;
            self.step_nodes::<F, C, V>(counter);
            if 2 * self.at_leaf.length >= self.at_node.length {
                steps += 2 * self.at_leaf.length;
                self.step_leaves::<F, C, V>(visitor, counter);
            }
        }
    }

    /// Admits rays, and steps all rays until they wait at a leaf or have ended. Returns whether any
    /// waits.
    #[inline(always)]
    pub fn descend<F: Octet, C: Counter, V: Visitor<C>>(
        &mut self,
        rays: &[Ray],
        starts: &mut &[u32],
        counter: &mut C,
    ) -> bool {
        loop {
            if self.at_node.length + self.at_leaf.length <= SLOTS * 3 / 4 {
                self.admit::<F>(rays, starts);
            }
            if self.at_node.length == 0 {
                return self.at_leaf.length > 0;
            }
            self.step_nodes::<F, C, V>(counter);
        }
    }

    /// The rays that wait at a leaf, with their leaves.
    #[inline(always)]
    pub fn waiting(&self) -> impl Iterator<Item = (usize, Leaf)> {
        let slots = self.at_leaf.slots[..self.at_leaf.length].iter();
        slots.map(|&slot| &self.slots[slot as usize]).map(|s| (s.ray as usize, s.child.leaf()))
    }

    /// Fills free slots with rays that meet the tree's box.
    #[inline(always)]
    fn admit<F: Octet>(&mut self, rays: &[Ray], starts: &mut &[u32]) {
        if starts.is_empty() {
            return;
        }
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
            && let Some(&start) = starts.split_off_first()
        {
            let packet = Rays::<F>::load(&rays[start as usize..]);
            let slabs = Slabs::new(&packet, self.padding);
            let admitted = (packet.valid() & slabs.test_box(&self.bounds).1).bits();
            if admitted == 0 {
                continue;
            }
            let (Slabs { scale, near, far, tmin, tmax }, zero) = (slabs, F::splat(0.0));
            let heading = Heading::lanes(scale);
            let low =
                F::transpose([scale.x, scale.y, scale.z, near.x, near.y, near.z, far.x, far.y]);
            let high = F::transpose([far.z, tmin, tmax, heading, zero, zero, zero, zero]);
            for lane in set_bits(admitted) {
                available -= 1;
                let index = free[available % 256];
                let bottom = index as usize * self.stride;
                let slot = &mut self.slots[index as usize];
                *slot = bytemuck::cast([low[lane % 8].to_array(), high[lane % 8].to_array()]);
                (slot.ray, slot.child) = (start + lane as u32, Child::ROOT);
                (slot.top, slot.bottom) = (bottom as u32 + 1, bottom as u32);
                self.stacks[bottom] = f32::from_bits(Child::NONE.0);
                self.at_node.slots[self.at_node.length % 256] = index;
                self.at_node.length += 1;
            }
        }
    }

    /// Replaces the node at which each ray waits by the children that it meets.
    #[inline(always)]
    fn step_nodes<F: Octet, C: Counter, V: Visitor<C>>(&mut self, counter: &mut C) {
        let waiting = std::mem::take(&mut self.at_node.length);
        let (stacks, entries) = (self.stacks.as_mut_ptr(), SLOTS * self.stride);
        let nodes = self.nodes.as_ptr();
        for &index in &self.at_node.slots[..waiting] {
            // SAFETY: queues hold only indices of slots. A slot in this queue waits at a node, and
            // the builder only makes references to nodes that exist.
            let (slot, node) = unsafe {
                let slot = self.slots.get_unchecked_mut(index as usize);
                let node = &*nodes.byte_add(8 * slot.child.0 as usize);
                (slot, node)
            };
            counter.node();
            let used = node.children.iter().filter(|&&child| child != Child::NONE).count();
            counter.boxes(used as u32, WIDTH as u32);
            let slabs = Slabs {
                scale: Vector::<F>::splat(slot.scale.into()),
                near: Vector::splat(slot.near.into()),
                far: Vector::splat(slot.far.into()),
                tmin: F::splat(slot.tmin),
                tmax: F::splat(slot.tmax),
            };
            let (entry, met) = slabs.test(&node.boxes(slot.heading, 0));
            let top = slot.top as usize;
            // SAFETY: a stack never holds more than the tree's `stack` entries, and the stride
            // leaves room for eight more.
            let push = |offset: usize, lanes: [f32; 8]| unsafe {
                stacks.add(offset + top).cast::<[f32; 8]>().write(lanes);
            };
            let bits = if V::ORDERED {
                // The sign carries the mask through the permute. A smaller entry is always safe.
                let order = node.order(slot.heading);
                let entry = F::select(met, entry.by_sign(F::splat(0.0), entry), F::splat(-1.0));
                let entry = entry.reorder(order);
                let bits = !entry.sign_bits() & 0xff;
                push(0, node.child_lanes::<F>().reorder(order).compress(bits).to_array());
                push(entries, entry.compress(bits).to_array());
                bits
            } else {
                push(0, node.child_lanes::<F>().compress(met.bits()).to_array());
                met.bits()
            };
            slot.top = slot.top + bits.count_ones() - 1;
        }
        self.sort::<true>(waiting);
    }

    /// Tests the leaf at which each ray waits.
    #[inline(always)]
    pub fn step_leaves<F: Octet, C: Counter, V: Visitor<C>>(
        &mut self,
        visitor: &mut V,
        counter: &mut C,
    ) {
        let waiting = std::mem::take(&mut self.at_leaf.length);
        for &index in &self.at_leaf.slots[..waiting] {
            let slot = &mut self.slots[index as usize];
            slot.top -= 1;
            let Some(tmax) = visitor.visit(slot.ray as usize, slot.child.leaf(), counter) else {
                continue;
            };
            if !V::ORDERED {
                slot.top = slot.bottom;
                continue;
            }
            // Drop what is now too far, so that no later step has to look at distances.
            slot.tmax = widened(tmax);
            let limit = F::splat(slot.tmax.max(0.0));
            let (children, entries) = self.stacks.split_at_mut(SLOTS * self.stride);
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
        self.sort::<false>(waiting);
    }

    /// Queues the first `count` rays of the node or the leaf queue by what they wait at now.
    #[inline(always)]
    fn sort<const FROM_NODES: bool>(&mut self, count: usize) {
        let (mut at_node, mut at_leaf) = (self.at_node.length, self.at_leaf.length);
        let (nodes, (leaves, place_bytes)) = (self.nodes.as_ptr().cast::<u8>(), self.leaves);
        for position in 0..count {
            // Each queue is refilled no faster than it is read.
            let queue = if FROM_NODES { &self.at_node } else { &self.at_leaf };
            let index = queue.slots[position % 256];
            // SAFETY: queues hold only indices of slots, and a top is never under its bottom.
            let (slot, child) = unsafe {
                let slot = self.slots.get_unchecked_mut(index as usize);
                let child = Child(self.stacks.get_unchecked(slot.top as usize).to_bits());
                (slot, child)
            };
            slot.child = child;
            self.at_node.slots[at_node % 256] = index;
            self.at_leaf.slots[at_leaf % 256] = index;
            at_node += usize::from(child.is_node());
            at_leaf += usize::from(child.is_leaf());

            let node = nodes.wrapping_add(8 * child.0 as usize);
            let leaf = leaves.wrapping_add(place_bytes * child.leaf().first());
            let next = std::hint::select_unpredictable(child.is_leaf(), leaf, node);
            for line in 0..5 {
                prefetch(next.wrapping_add(64 * line));
            }
        }
        (self.at_node.length, self.at_leaf.length) = (at_node, at_leaf);
    }
}
