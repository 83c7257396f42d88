//! Which wide node has which children, before any has a box.

use crate::node::{Child, WIDTH};
use crate::{Leaf, parallel_map};

/// A subtree over at most so many references is one thread's work.
const TASK: usize = 4096;

/// The top of a tree, or one of the subtrees under that.
///
/// Its nodes are numbered from zero, depth first. In the top, the numbers after those stand for the
/// subtrees. A leaf is a run of the builder's references.
#[derive(Default)]
pub(super) struct Outline {
    pub nodes: Vec<[Child; WIDTH]>,
    /// The references in its leaves.
    pub places: usize,
    /// The most nodes from the tree's root to one of its own.
    pub depth: usize,
}

/// Takes the children of a node. `T` is what a builder makes a node from.
pub(super) struct Children<T> {
    outline: Outline,
    /// The slots of the last node that are filled, and its depth.
    used: usize,
    depth: usize,
    pending: Vec<Pending<T>>,
}

/// A node that has a slot in its parent, but no number yet.
struct Pending<T> {
    source: T,
    references: usize,
    parent: Option<(usize, usize)>,
    depth: usize,
}

impl Outline {
    /// The top, and then its subtrees, given the root and the references under it. `expand` adds the
    /// children of a node at a given depth.
    pub fn all<T: Send>(
        root: Option<(T, usize)>,
        expand: impl Fn(&mut Children<T>, T, usize) + Sync,
    ) -> Vec<Self> {
        let Some((source, references)) = root else {
            return vec![Self { nodes: vec![[Child::NONE; WIDTH]], places: 0, depth: 1 }];
        };
        let root = Pending { source, references, parent: None, depth: 1 };
        let (mut top, subtrees) =
            Self::walk(root, if references > TASK { TASK } else { 0 }, &expand);
        let parents = subtrees.iter().filter_map(|subtree| subtree.parent);
        for ((parent, slot), number) in parents.zip(top.nodes.len()..) {
            top.nodes[parent][slot] = Child::of_node(number);
        }
        let mut all = parallel_map(subtrees, |subtree| {
            Self::walk(Pending { parent: None, ..subtree }, 0, &expand).0
        });
        all.insert(0, top);
        all
    }

    /// Also returns the nodes that it leaves out, which are those over at most `small` references.
    #[inline(never)]
    fn walk<T>(
        root: Pending<T>,
        small: usize,
        expand: &impl Fn(&mut Children<T>, T, usize),
    ) -> (Self, Vec<Pending<T>>) {
        let (outline, mut left_out) = (Self::default(), Vec::new());
        let mut children = Children { outline, used: 0, depth: 0, pending: vec![root] };
        while let Some(next) = children.pending.pop() {
            if next.references <= small {
                left_out.push(next);
                continue;
            }
            let Outline { nodes, depth, .. } = &mut children.outline;
            if let Some((parent, slot)) = next.parent {
                nodes[parent][slot] = Child::of_node(nodes.len());
            }
            nodes.push([Child::NONE; WIDTH]);
            *depth = next.depth.max(*depth);
            (children.used, children.depth) = (0, next.depth);
            expand(&mut children, next.source, next.depth);
        }
        (children.outline, left_out)
    }
}

impl<T> Children<T> {
    /// Puts a leaf in the next slot.
    #[inline(always)]
    pub fn add_leaf(&mut self, references: Leaf) {
        let node = self.outline.nodes.len() - 1;
        self.outline.nodes[node][self.used] = Child::of_leaf(references);
        self.outline.places += references.count();
        self.used += 1;
    }

    /// Puts a node over so many references in the next slot.
    #[inline(always)]
    pub fn add_node(&mut self, source: T, references: usize) {
        let parent = Some((self.outline.nodes.len() - 1, self.used));
        self.pending.push(Pending { source, references, parent, depth: self.depth + 1 });
        self.used += 1;
    }
}
