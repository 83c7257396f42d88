//! The stacks of the rays in a stream, which are pushed eight entries at a time.
#![allow(unsafe_code)]

use std::cell::RefCell;

use octaray_math::{Mask, Octet};

use super::slot::Slot;
use crate::Tree;
use crate::node::{Child, Heading, Node, WIDTH};

thread_local! {
    /// Clearing new memory would cost a short stream more than its rays do.
    static SPARE: RefCell<Vec<Vec<f32>>> = const { RefCell::new(Vec::new()) };
}

/// A stack of children for each slot, and beside it where the ray enters each.
pub(super) struct Stacks {
    /// The children of all slots, `stride` apart, and from `half` on the entries.
    words: Vec<f32>,
    stride: usize,
    half: usize,
}

impl Stacks {
    pub fn new(tree: &Tree, slots: usize) -> Self {
        // A push writes eight entries. An odd number of lines spreads the stacks over the cache.
        let stride = (1 + tree.stack + WIDTH).next_multiple_of(16) | 16;
        let mut words =
            SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten().unwrap_or_default();
        words.resize(words.len().max(2 * slots * stride), 0.0);
        Self { words, stride, half: slots * stride }
    }

    /// Puts [`Child::NONE`] at the bottom of a slot's stack, and returns its index.
    #[inline(always)]
    pub fn clear(&mut self, slot: u8) -> u32 {
        let bottom = slot as usize * self.stride;
        self.words[..self.half][bottom] = f32::from_bits(Child::NONE.0);
        bottom as u32
    }

    /// Unchecked access, in a form that stays in registers.
    #[inline(always)]
    pub fn raw(&mut self) -> RawStacks {
        let children = self.words.as_mut_ptr();
        RawStacks { children, entries: children.wrapping_add(self.half) }
    }

    /// Drops from a ray's stack what is now too far, so that no later step looks at distances.
    #[inline(always)]
    pub fn cull<F: Octet>(&mut self, slot: &mut Slot) {
        let (children, entries) = self.words.split_at_mut(self.half);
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
}

impl Drop for Stacks {
    fn drop(&mut self) {
        // It fails only while the thread ends, when nothing is left to reuse the memory.
        let _ = SPARE.try_with(|spare| spare.borrow_mut().push(std::mem::take(&mut self.words)));
    }
}

#[derive(Clone, Copy)]
pub(super) struct RawStacks {
    children: *mut f32,
    entries: *mut f32,
}

impl RawStacks {
    /// # Safety
    /// The index is in a stack, and no other access to the stacks has come between.
    #[inline(always)]
    pub unsafe fn child(self, index: u32) -> Child {
        // SAFETY: as the caller promises.
        Child(unsafe { self.children.add(index as usize).read() }.to_bits())
    }

    /// Writes the children of a node that a ray `met` from index `top` on, and returns the index
    /// after them.
    ///
    /// # Safety
    /// As for [`child`](Self::child). Under `top` are only siblings of the node and of its ancestors,
    /// so the stack stays within the tree's `stack` entries and the stride leaves room for eight.
    #[inline(always)]
    pub unsafe fn push<F: Octet>(
        self,
        top: u32,
        node: &Node,
        order: Order<'_>,
        mut entries: F,
        met: F::Mask,
    ) -> u32 {
        // SAFETY: as the caller promises.
        let write =
            |row: *mut f32, lanes| unsafe { row.add(top as usize).cast::<[f32; 8]>().write(lanes) };
        let (mut children, mut bits) = (node.child_lanes::<F>(), met.bits());
        if let Order::Octant(heading) = order {
            // The sign carries the mask through the permute. Negative entries become zero, which
            // `cull` allows for.
            let (order, ahead) = (node.order(heading), entries.by_sign(F::splat(0.0), entries));
            entries = F::select(met, ahead, F::splat(-1.0)).reorder(order);
            (children, bits) = (children.reorder(order), !entries.sign_bits() & 0xff);
        }
        let (children, entries) = (children.compress(bits), entries.compress(bits));
        write(self.children, children.to_array());
        if !matches!(order, Order::Any) {
            write(self.entries, entries.to_array());
        }
        top + bits.count_ones()
    }
}

/// The order in which children are pushed.
#[derive(Clone, Copy)]
pub(super) enum Order<'a> {
    /// That of their slots, and without their entries.
    Any,
    /// That of their slots.
    Slots,
    /// From far to near for a ray with this heading.
    Octant(&'a Heading),
}

impl Order<'_> {
    #[inline(always)]
    pub fn only_if(self, ordered: bool) -> Self {
        if ordered { self } else { Self::Any }
    }
}
