//! A finished tree.

use std::ops::Range;

use glam::{Vec3, Vec3A};
use octaray_math::{Aabb, Vector};

use crate::node::Node;
use crate::slab::pad;
use crate::{Buffer, Leaf};

/// An 8-wide bounding volume hierarchy. The root is a node even if there is one leaf or none.
///
/// Traversals follow its nodes unchecked, so every tree has to pass [`validate`](Self::validate).
#[derive(Clone)]
pub struct Tree {
    pub(crate) nodes: Buffer<Node>,
    pub(crate) bounds: Aabb,
    pub(crate) padding: f32,
    pub(crate) depth: usize,
    /// The corners of the padded bounds, the padding, and the largest coordinate.
    pub(crate) frame: [f32; 8],
}

impl Tree {
    /// An origin is far away beyond so many times the largest coordinate.
    pub(crate) const FAR: f32 = 256.0;

    /// Whether rays from here are so far away that only a [wave](crate::wave) culls well for them.
    #[inline(always)]
    pub fn is_far(&self, origin: Vec3) -> bool {
        Vec3A::from(origin).abs().cmpgt(Vec3A::splat(Self::FAR * self.frame[7])).any()
    }

    pub(crate) fn set_bounds(&mut self, bounds: Aabb) {
        self.bounds = bounds;
        let Aabb { min, max } = self.padded_bounds();
        let magnitude = min.abs().max(max.abs()).max_element();
        self.frame = [min.x, min.y, min.z, max.x, max.y, max.z, self.padding, magnitude];
    }

    /// The box around all primitives.
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    /// How far boxes and rays' origins are grown, relative to their largest coordinate.
    #[inline]
    pub fn padding(&self) -> f32 {
        self.padding
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The most nodes on a path from the root.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The memory that the nodes take.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.nodes)
    }

    /// Every leaf, in the order of their places.
    pub fn leaves(&self) -> impl Iterator<Item = Leaf> {
        LeafRun(&self.nodes).leaves()
    }

    /// The same leaves, in runs that are each worth a thread.
    pub fn leaf_runs(&self) -> impl Iterator<Item = LeafRun<'_>> {
        self.nodes.chunks(256).map(LeafRun)
    }

    pub(crate) fn padded_bounds(&self) -> Aabb {
        let Aabb { min, max } = self.bounds;
        let (min, max) = pad::<f32>(Vector::splat(min), Vector::splat(max), self.padding);
        Aabb { min: min.lane(0), max: max.lane(0) }
    }
}

/// Consecutive leaves of a tree.
#[derive(Clone, Copy)]
pub struct LeafRun<'a>(&'a [Node]);

impl LeafRun<'_> {
    /// Each in turn.
    pub fn leaves(self) -> impl DoubleEndedIterator<Item = Leaf> {
        let children = self.0.iter().flat_map(|node| &node.children);
        children.filter(|child| child.is_leaf()).map(|child| child.leaf())
    }

    /// Their places.
    pub fn places(self) -> Range<usize> {
        let ends = self.leaves().next().zip(self.leaves().next_back());
        ends.map_or(0..0, |(first, last)| first.first()..last.first() + last.count())
    }
}
