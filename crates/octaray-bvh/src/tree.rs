//! A finished tree and its structural check.

use octaray_math::Aabb;

use crate::node::{Child, MAX_DEPTH, Node, WIDTH};
use crate::slab::padded;
use crate::{Buffer, Leaf};

/// An 8-wide bounding volume hierarchy. The root is a node even if there is one leaf or none.
pub struct Tree {
    pub(crate) nodes: Buffer<Node>,
    pub(crate) bounds: Aabb,
    pub(crate) padding: f32,
    pub(crate) depth: usize,
    /// The most children that can wait on a stack at once.
    pub(crate) stack: usize,
}

impl Tree {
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
        let children = self.nodes.iter().flat_map(|node| node.children);
        children.filter(|child| child.is_leaf()).map(Child::leaf)
    }

    pub(crate) fn padded_bounds(&self) -> Aabb {
        padded(self.bounds, self.padding)
    }

    /// Checks the structure, and that the leaves cover each of `places` places once. `fits` says
    /// whether what is at a place belongs in its leaf's box.
    ///
    /// # Errors
    /// A description of the first fault.
    pub fn validate(
        &self,
        places: usize,
        fits: impl Fn(usize, &Aabb) -> bool,
    ) -> Result<(), String> {
        let (mut reached, mut covered) = (vec![false; self.nodes.len()], vec![false; places]);
        let claim = |flags: &mut [bool], index: usize| {
            flags.get_mut(index).is_some_and(|flag| !std::mem::replace(flag, true))
        };
        let mut pending = vec![(0, self.padded_bounds(), 1, 1)];
        while let Some((index, outer, depth, waiting)) = pending.pop() {
            let require = |holds: bool, fault: &str| {
                if holds { Ok(()) } else { Err(format!("node {index}: {fault}")) }
            };
            require(claim(&mut reached, index), "missing, or reached twice")?;
            let node = &self.nodes[index];
            let used = node.children.iter().take_while(|&&child| child != Child::NONE).count();
            let waiting = waiting - 1 + used;
            require(depth <= self.depth.min(MAX_DEPTH), "too deep")?;
            require(waiting <= self.stack, "overflows the stack")?;
            for order in node.orders {
                let slots = (0..WIDTH).fold(0, |set, digit| set | 1 << (order >> (4 * digit) & 15));
                require(slots == 0xff, "an order is not a permutation")?;
            }
            for (slot, &child) in node.children.iter().enumerate() {
                let bounds = node.bounds(slot);
                require(outer.union(bounds) == outer, "a box sticks out of its parent")?;
                if slot >= used {
                    require(child == Child::NONE && bounds == Aabb::EMPTY, "a gap in the slots")?;
                } else if child.is_leaf() {
                    for place in (child.leaf().first()..).take(child.leaf().count()) {
                        require(claim(&mut covered, place), "a place is missing or repeated")?;
                        require(fits(place, &bounds), "a primitive is outside its leaf's box")?;
                    }
                } else {
                    pending.push((child.index(), bounds, depth + 1, waiting));
                }
            }
        }
        match reached.iter().chain(&covered).all(|&flag| flag) {
            true => Ok(()),
            false => Err("a node or a place cannot be reached".to_owned()),
        }
    }
}
