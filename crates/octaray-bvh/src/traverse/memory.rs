//! Fetching nodes and leaves ahead of their use.

use octaray_math::prefetch_four_lines;

use crate::Leaf;
use crate::node::{Child, Node};

/// Where the data of a tree's leaves lie. Traversals only ever prefetch them.
#[derive(Clone, Copy)]
pub struct LeafData {
    start: *const u8,
    place_bytes: usize,
}

impl LeafData {
    /// For leaves that are not worth fetching.
    pub const NONE: Self = Self { start: std::ptr::from_ref(&0), place_bytes: 0 };

    /// Data with `stride` items for each place.
    #[inline(always)]
    pub fn new<T>(items: &[T], stride: usize) -> Self {
        Self { start: items.as_ptr().cast(), place_bytes: stride * size_of::<T>() }
    }

    /// Asks for the first four cache lines of a leaf.
    #[inline(always)]
    pub fn prefetch_leaf(self, leaf: Leaf) {
        prefetch_four_lines(self.start.wrapping_add(self.place_bytes * leaf.first()));
    }

    /// The same for a node or a leaf, without a branch.
    #[inline(always)]
    pub(super) fn prefetch(self, nodes: &[Node], child: Child) {
        let node = nodes.as_ptr().cast::<u8>().wrapping_add(child.offset());
        let leaf = self.start.wrapping_add(self.place_bytes * child.leaf().first());
        prefetch_four_lines(std::hint::select_unpredictable(child.is_leaf(), leaf, node));
    }
}
