//! Four or eight rays in lanes against one box at a time (Wald and others, 2001).

use octaray_math::{Counter, Lanes, Mask, Rays};

use super::stack::Storage;
use crate::node::{Child, Heading, WIDTH};
use crate::{Leaf, Slabs, Tree};

/// The leaf test of a packet.
pub trait Visitor<F, C> {
    /// Tests a leaf for the rays whose bits are set, and returns each ray's `tmax` from now on.
    /// Negative infinity ends a ray.
    fn visit(&mut self, leaf: Leaf, active: u32, counter: &mut C) -> F;
}

/// Shows the visitor every leaf that may hold a hit of one of the rays.
#[inline(always)]
pub fn traverse<F: Lanes, C: Counter>(
    tree: &Tree,
    rays: &Rays<F>,
    visitor: &mut impl Visitor<F, C>,
    counter: &mut C,
) {
    let valid = rays.valid();
    let mut slabs = Slabs::new(rays, tree.padding);
    let heading = Heading::of(rays.direction.lane(valid.bits().trailing_zeros() as usize));
    let nodes = &*tree.nodes;

    // Beside each child is where each ray enters it, which is infinity for those that do not.
    let never = F::splat(f32::INFINITY);
    let mut storage = Storage::new();
    let mut stack = storage.stack();
    stack.push((Child::ROOT, F::select(valid, slabs.tmin, never)));
    while let Some((child, entry)) = stack.pop() {
        let active = entry.le(slabs.tmax);
        if !active.any() {
            continue;
        }
        if child.is_leaf() {
            slabs.shorten(visitor.visit(child.leaf(), active.bits(), counter));
            continue;
        }
        counter.node();
        let node = &nodes[child.index()];
        let order = node.order(&heading);
        for digit in 0..WIDTH {
            let slot = (order >> (4 * digit)) as usize % WIDTH;
            if node.children[slot] == Child::NONE {
                continue;
            }
            counter.boxes(active.bits().count_ones(), F::WIDTH as u32);
            let (entry, met) = slabs.test_box(&node.bounds(slot));
            if (met & active).any() {
                stack.push((node.children[slot], F::select(met & active, entry, never)));
            }
        }
    }
}
