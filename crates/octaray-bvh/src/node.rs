//! The 8-wide node and the references to its children.
#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use octaray_math::{Aabb, Counter, Lanes, Vector};

use crate::Boxes;

/// Children of a node.
pub(crate) const WIDTH: usize = 8;

/// The builder puts no leaf deeper than this, so a traversal's stack has a fixed size.
pub(crate) const MAX_DEPTH: usize = 64;

/// One child is entered at each level, and the others wait.
pub(crate) const MAX_STACK: usize = (WIDTH - 1) * MAX_DEPTH + 1;

/// A run of one to eight places in the order that the builder returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Leaf(u32);

impl Leaf {
    /// The most primitives in a leaf.
    pub const CAPACITY: usize = 8;

    /// The most places in a tree.
    pub const MAX_PLACES: usize = (1 << 28) - Self::CAPACITY;

    pub(crate) fn new(first: usize, count: usize) -> Self {
        Self((first << 3 | (count - 1)) as u32)
    }

    /// The first place.
    #[inline(always)]
    pub fn first(self) -> usize {
        (self.0 >> 3) as usize
    }

    /// The number of places.
    #[inline(always)]
    pub fn count(self) -> usize {
        (self.0 & 7) as usize + 1
    }
}

/// A node, a leaf or nothing. The lowest bit is set for a leaf; for a node the value is its offset
/// in units of 8 bytes, which an address mode can scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Child(pub u32);

impl Child {
    pub const ROOT: Self = Self(0);
    pub const NONE: Self = Self(2);

    /// The bits that are all clear for a node.
    pub const KIND: u32 = 3;

    /// The most nodes in a tree.
    pub const MAX_NODES: usize = 1 << 27;

    pub fn of_node(index: usize) -> Self {
        Self((index * (size_of::<Node>() / 8)) as u32)
    }

    pub fn of_leaf(leaf: Leaf) -> Self {
        Self(leaf.0 << 1 | 1)
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.0 & 1 != 0
    }

    #[inline(always)]
    pub fn is_node(self) -> bool {
        self.0 & Self::KIND == 0
    }

    #[inline(always)]
    pub fn leaf(self) -> Leaf {
        Leaf(self.0 >> 1)
    }

    /// The node, without a check.
    ///
    /// # Safety
    /// This is a reference to a node of the tree with these nodes.
    #[inline(always)]
    pub unsafe fn node(self, nodes: &[Node]) -> &Node {
        debug_assert!(self.is_node() && self.index() < nodes.len());
        // SAFETY: the builder only refers to nodes that exist.
        unsafe { &*nodes.as_ptr().byte_add(self.offset()) }
    }

    /// Where the node is among all, in bytes.
    #[inline(always)]
    pub fn offset(self) -> usize {
        8 * self.0 as usize
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize / (size_of::<Node>() / 8)
    }
}

/// Eight children with their boxes in rows. Unused slots come last and hold [`Aabb::EMPTY`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Node {
    /// The lowest and the highest x, then y, then z.
    pub rows: [[f32; WIDTH]; 6],
    pub children: [Child; WIDTH],
    /// For each octant of directions, the slots from far to near as hexadecimal digits.
    pub orders: [u32; 8],
}

impl Node {
    #[inline(always)]
    pub fn bounds(&self, slot: usize) -> Aabb {
        let rows = &self.rows;
        Aabb {
            min: Vec3::new(rows[0][slot], rows[2][slot], rows[4][slot]),
            max: Vec3::new(rows[1][slot], rows[3][slot], rows[5][slot]),
        }
    }

    /// The lowest and the highest corners of all boxes.
    #[inline(always)]
    pub fn corners<F: Lanes>(&self) -> [Vector<F>; 2] {
        let rows = &self.rows;
        [
            Vector::new(F::load(&rows[0]), F::load(&rows[2]), F::load(&rows[4])),
            Vector::new(F::load(&rows[1]), F::load(&rows[3]), F::load(&rows[5])),
        ]
    }

    /// The boxes from slot `first` on, for a ray with the given heading.
    #[inline(always)]
    pub fn boxes<F: Lanes>(&self, heading: &Heading, first: usize) -> Boxes<F> {
        let [x, y, z] = [heading.0[0] as usize, heading.0[1] as usize, heading.0[2] as usize];
        let (near_x, far_x) = (self.row(0, x, first), self.row(0, x ^ ROW, first));
        let (near_y, far_y) = (self.row(1, y, first), self.row(1, y ^ ROW, first));
        let (near_z, far_z) = (self.row(2, z, first), self.row(2, z ^ ROW, first));
        Boxes { near: Vector::new(near_x, near_y, near_z), far: Vector::new(far_x, far_y, far_z) }
    }

    #[inline(always)]
    fn row<F: Lanes>(&self, axis: usize, side: usize, first: usize) -> F {
        let pair = self.rows[2 * axis..2 * axis + 2].as_ptr();
        // SAFETY: `side` comes from a heading, so it is the offset of one of the two rows.
        F::load(unsafe { &(&*pair.byte_add(side))[first..] })
    }

    #[inline(always)]
    pub fn order(&self, heading: &Heading) -> u32 {
        // SAFETY: a heading's octant is below 8.
        unsafe { *self.orders.get_unchecked(heading.0[3] as usize) }
    }

    /// Counts one ray's test of all children at once.
    #[inline(always)]
    pub fn count(&self, counter: &mut impl Counter) {
        let used = self.children.iter().filter(|&&child| child != Child::NONE).count();
        counter.node();
        counter.boxes(used as u32, WIDTH as u32);
    }

    /// The children as bit patterns.
    #[inline(always)]
    pub fn child_lanes<F: Lanes>(&self) -> F {
        F::load(bytemuck::cast_slice(&self.children))
    }
}

/// The bytes in a row of a node.
const ROW: usize = 4 * WIDTH;

/// The signs of a direction. For each axis it holds the offset of the row where rays enter, which is
/// 0 or [`ROW`], and then the octant.
///
/// Nodes are indexed by it unchecked, so its bits come only from [`lanes`](Self::lanes), or are zero.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Heading([u8; 4]);

impl Heading {
    #[inline(always)]
    pub fn of(direction: Vec3) -> Self {
        bytemuck::cast(Self::lanes(Vector::<f32>::splat(direction)))
    }

    /// The bits of the heading of each lane.
    #[inline(always)]
    pub fn lanes<F: Lanes>(direction: Vector<F>) -> F {
        let (row, zero) = (ROW as u8, F::splat(0.0));
        let x = direction.x.by_sign(F::splat(f32::from_ne_bytes([row, 0, 0, 1])), zero);
        let y = direction.y.by_sign(F::splat(f32::from_ne_bytes([0, row, 0, 2])), zero);
        let z = direction.z.by_sign(F::splat(f32::from_ne_bytes([0, 0, row, 4])), zero);
        x.or_bits(y).or_bits(z)
    }
}
