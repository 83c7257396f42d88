//! Summing a tree up from its leaves, and going down it by those sums.

use octaray_math::set_bits;

use crate::node::{Child, WIDTH};
use crate::{Leaf, Tree};

impl Tree {
    /// What `node` makes of the root. It gets each node's number, and what its children came to.
    pub fn fold<T>(
        &self,
        leaf: &mut impl FnMut(Leaf) -> T,
        node: &mut impl FnMut(usize, &[T]) -> T,
    ) -> T {
        self.fold_from(Child::ROOT, leaf, node)
    }

    fn fold_from<T>(
        &self,
        child: Child,
        leaf: &mut impl FnMut(Leaf) -> T,
        node: &mut impl FnMut(usize, &[T]) -> T,
    ) -> T {
        if child.is_leaf() {
            return leaf(child.leaf());
        }
        let used = self.nodes[child.index()].children.iter().filter(|&&own| own != Child::NONE);
        let children = Vec::from_iter(used.map(|&own| self.fold_from(own, leaf, node)));
        node(child.index(), &children)
    }

    /// Gives each child of a node whose bit is set to `inner` or to `leaf`, in order.
    #[inline(always)]
    pub fn open(
        &self,
        node: usize,
        bits: u32,
        mut inner: impl FnMut(usize),
        mut leaf: impl FnMut(Leaf),
    ) {
        for child in set_bits(bits).map(|slot| self.nodes[node].children[slot % WIDTH]) {
            if child.is_leaf() {
                leaf(child.leaf());
            } else if child.is_node() {
                inner(child.index());
            }
        }
    }
}
