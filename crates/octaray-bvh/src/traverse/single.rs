//! One ray against one, four or eight boxes at a time.
#![allow(unsafe_code)]

use octaray_math::{Backend, Counter, Lanes, Mask, Ray, prefetch, set_bits};

use super::stack::Storage;
use crate::node::{Child, Heading, WIDTH};
use crate::{Leaf, LeafData, Slabs, Tree};

/// The leaf test of a single ray.
pub trait Visitor<C> {
    /// Whether leaves should come nearest first.
    const ORDERED: bool;

    /// Tests a leaf and returns the ray's new `tmax`, if it has one. Negative infinity ends the ray.
    fn visit(&mut self, leaf: Leaf, counter: &mut C) -> Option<f32>;
}

#[derive(Clone, Copy)]
struct Waiting {
    child: Child,
    entry: f32,
}

/// Shows the visitor every leaf that may hold a hit of the ray.
#[inline(always)]
pub fn traverse<B: Backend, F: Lanes, C: Counter, V: Visitor<C>>(
    tree: &Tree,
    leaves: LeafData,
    ray: &Ray,
    visitor: &mut V,
    counter: &mut C,
) {
    let Some(mut slabs) = Slabs::<F>::of_ray::<B::F4>(ray, tree.padding) else { return };
    let (nodes, heading) = (&*tree.nodes, Heading::of(ray.direction));
    let mut storage = Storage::new();
    let mut stack = storage.stack();
    let mut current = Child::ROOT;
    loop {
        if current.is_leaf() {
            match visitor.visit(current.leaf(), counter) {
                Some(f32::NEG_INFINITY) => return,
                Some(tmax) if V::ORDERED => slabs.shorten(F::splat(tmax)),
                _ => {}
            }
        } else {
            counter.node();
            // SAFETY: the child is the root or comes from a node of this tree, and is no leaf.
            // A valid ray never meets an unused slot: see `Slabs::new`.
            let node = unsafe { current.node(nodes) };
            prefetch(node.children.as_ptr().cast());
            let (mut met, mut entries) = (0, [0.0; WIDTH]);
            for first in (0..WIDTH).step_by(F::WIDTH) {
                if first > 0 && node.children[first] == Child::NONE {
                    break;
                }
                let slots = &node.children[first..first + F::WIDTH];
                let used = slots.iter().filter(|&&child| child != Child::NONE).count();
                counter.boxes(used as u32, F::WIDTH as u32);
                let (entry, mask) = slabs.test(&node.boxes(&heading, first));
                entries[first..first + F::WIDTH].copy_from_slice(entry.lanes());
                met |= mask.bits() << first;
            }

            // Branches, unlike a permute, let the processor run ahead into the next node.
            let mut slots = set_bits(met);
            if let Some(slot) = slots.next() {
                let waiting = |slot: usize| Waiting {
                    child: node.children[slot % WIDTH],
                    entry: entries[slot % WIDTH],
                };
                let mut nearest = waiting(slot);
                for (pushed, slot) in slots.enumerate() {
                    let mut other = waiting(slot);
                    // Where any hit will do, the builder has put the best bet last.
                    if !V::ORDERED || other.entry < nearest.entry {
                        std::mem::swap(&mut other, &mut nearest);
                    }
                    stack.push(other);
                    leaves.prefetch(nodes, other.child);
                    if V::ORDERED && pushed > 0 {
                        sink(stack.top(pushed + 1));
                    }
                }
                current = nearest.child;
                continue;
            }
        }
        current = loop {
            let Some(next) = stack.pop() else { return };
            if !V::ORDERED || next.entry <= slabs.tmax.lane(0) {
                break next.child;
            }
        };
    }
}

/// Moves the last entry to its place among the others, which run from far to near.
#[inline(always)]
fn sink(entries: &mut [Waiting]) {
    let mut place = entries.len() - 1;
    let last = entries[place];
    while place > 0 && entries[place - 1].entry < last.entry {
        entries[place] = entries[place - 1];
        place -= 1;
    }
    entries[place] = last;
}
