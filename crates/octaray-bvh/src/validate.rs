//! The check of all that traversals take for granted.

use octaray_math::Aabb;

use crate::Tree;
use crate::node::{Child, MAX_DEPTH, WIDTH};
use crate::slab::PADDING;

impl Tree {
    /// Checks the structure, and that the leaves cover each of `places` places once and in order.
    /// `fits` says whether what is at a place belongs in its leaf's box.
    ///
    /// # Errors
    /// A description of the first fault.
    pub fn validate(
        &self,
        places: usize,
        fits: impl Fn(usize, &Aabb) -> bool,
    ) -> Result<(), String> {
        require(
            PADDING <= self.padding && self.padding.is_finite(),
            "the padding is out of range",
        )?;
        require(self.depth <= MAX_DEPTH, "the depth is out of range")?;
        let end = self
            .leaves()
            .try_fold(0, |next, leaf| (leaf.first() == next).then_some(next + leaf.count()));
        require(end == Some(places), "a place is missing, repeated or out of order")?;

        let mut reached = vec![false; self.nodes.len()];
        let mut pending = vec![Path { node: 0, bounds: self.padded_bounds(), depth: 1 }];
        while let Some(path) = pending.pop() {
            let first =
                reached.get_mut(path.node).is_some_and(|flag| !std::mem::replace(flag, true));
            require(first, "missing, or reached twice")
                .and_then(|()| self.validate_node(&path, &fits, &mut pending))
                .map_err(|fault| format!("node {}: {fault}", path.node))?;
        }
        Ok(require(!reached.contains(&false), "a node cannot be reached")?)
    }

    /// Checks the node at the end of a path, and adds the paths to the nodes under it.
    fn validate_node(
        &self,
        path: &Path,
        fits: impl Fn(usize, &Aabb) -> bool,
        pending: &mut Vec<Path>,
    ) -> Result<(), &'static str> {
        let node = &self.nodes[path.node];
        let used = node.children.iter().take_while(|&&child| child != Child::NONE).count();
        require(path.depth <= self.depth, "too deep")?;
        for order in node.orders {
            let slots = (0..WIDTH).fold(0, |set, digit| set | 1 << (order >> (4 * digit) & 15));
            require(slots == 0xff, "an order is not a permutation")?;
        }
        for (slot, &child) in node.children.iter().enumerate() {
            let bounds = node.bounds(slot);
            // Each comparison fails for NaN.
            let inside = path.bounds.min.cmple(bounds.min) & bounds.max.cmple(path.bounds.max);
            require(inside.all(), "a box sticks out of its parent")?;
            if slot >= used {
                require(child == Child::NONE, "a gap in the slots")?;
                require(bounds == Aabb::EMPTY, "an unused slot has a box")?;
            } else if child.is_leaf() {
                let mut places = (child.leaf().first()..).take(child.leaf().count());
                require(
                    places.all(|place| fits(place, &bounds)),
                    "a primitive is outside its leaf's box",
                )?;
            } else {
                // Traversals use every bit as an address, also those that the index drops.
                require(
                    child == Child::of_node(child.index()),
                    "a child is not the start of a node",
                )?;
                pending.push(Path { node: child.index(), bounds, depth: path.depth + 1 });
            }
        }
        Ok(())
    }
}

/// The way from the root to a node.
struct Path {
    node: usize,
    /// The node's box in its parent.
    bounds: Aabb,
    depth: usize,
}

fn require(holds: bool, fault: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(fault) }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::node::Node;
    use crate::{Buffer, Leaf, Reference, Settings, Splits, build};

    const PLACES: u64 = 100;

    fn cube(id: u64) -> Aabb {
        let min = Vec3::new((id % 10) as f32, (id / 10) as f32, 0.0);
        Aabb { min, max: min + 0.5 }
    }

    fn after(corrupt: impl FnOnce(&mut Tree)) -> Result<(), String> {
        let mut references = Vec::from_iter((0..PLACES).map(|id| Reference::new(cube(id), id)));
        let settings = Settings { leaf_size: 1, slack: 0.0, splits: Splits::Never };
        let (mut tree, ids) = build(&mut references, PLACES as usize, settings);
        corrupt(&mut tree);
        tree.validate(ids.len(), |place, leaf| leaf.union(cube(ids[place])) == *leaf)
    }

    #[track_caller]
    fn refused(fault: &str, corrupt: impl FnOnce(&mut Tree)) {
        let message = after(corrupt).unwrap_err();
        assert!(message.ends_with(fault), "{message}");
    }

    fn clear(node: &mut Node, slot: usize) {
        for (row, bound) in node.rows.iter_mut().zip([f32::INFINITY, f32::NEG_INFINITY].repeat(3)) {
            row[slot] = bound;
        }
        node.children[slot] = Child::NONE;
    }

    /// A node with two leaves first, and its last slot unused.
    fn twig(tree: &mut Tree) -> &mut Node {
        let fits = |node: &&mut Node| {
            node.children[..2].iter().all(|child| child.is_leaf())
                && node.children[7] == Child::NONE
        };
        tree.nodes.iter_mut().find(fits).unwrap()
    }

    #[test]
    fn a_change_to_any_bit_of_a_child_or_an_order_is_refused() {
        let mut nodes = 0;
        after(|tree| nodes = tree.node_count()).unwrap();
        for node in [0, 1, nodes - 1] {
            for (slot, bit) in (0..WIDTH).flat_map(|slot| (0..32).map(move |bit| (slot, 1 << bit)))
            {
                assert!(after(|tree| tree.nodes[node].children[slot].0 ^= bit).is_err());
                refused("not a permutation", |tree| tree.nodes[node].orders[slot] ^= bit);
            }
        }
    }

    #[test]
    fn wrong_links_are_refused() {
        refused("not the start of a node", |tree| tree.nodes[0].children[0].0 |= 4);
        refused("reached twice", |tree| tree.nodes[0].children[0] = Child::ROOT);
        refused("reached twice", |tree| tree.nodes[0].children[0] = Child::of_node(1000));
        refused("a gap in the slots", |tree| clear(&mut tree.nodes[0], 0));
        refused("cannot be reached", |tree| clear(&mut tree.nodes[0], 7));
        refused("out of order", |tree| twig(tree).children.swap(0, 1));
        refused("out of order", |tree| twig(tree).children[0] = Child::of_leaf(Leaf::new(100, 1)));
        let mut empty =
            build(&mut [], 0, Settings { leaf_size: 1, slack: 0.0, splits: Splits::Never }).0;
        empty.validate(0, |_, _| true).unwrap();
        empty.nodes = Buffer::zeroed(0);
        assert!(empty.validate(0, |_, _| true).is_err());
    }

    #[test]
    fn wrong_boxes_are_refused() {
        for row in 0..6 {
            refused("out of its parent", |tree| twig(tree).rows[row][0] = f32::NAN);
            refused("out of its parent", |tree| twig(tree).rows[row][7] = f32::NAN);
            refused("out of its parent", |tree| twig(tree).rows[row][0] = [-99.0, 99.0][row % 2]);
            refused("unused slot has a box", |tree| {
                twig(tree).rows[row][7] = [99.0, -99.0][row % 2]
            });
            refused("its leaf's box", |tree| twig(tree).rows[row][0] += [0.1, -0.1][row % 2]);
        }
        refused("out of its parent", |tree| tree.bounds.max.x -= 1.0);
    }

    #[test]
    fn wrong_limits_are_refused() {
        refused("too deep", |tree| tree.depth -= 1);
        refused("depth is out of range", |tree| tree.depth = MAX_DEPTH + 1);
        for padding in [0.0, -1.0, f32::NAN, f32::INFINITY] {
            refused("padding is out of range", |tree| tree.padding = padding);
        }
    }
}
