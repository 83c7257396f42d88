//! Numbering the wide nodes and the places of their leaves, depth first.

use bytemuck::Zeroable;
use octaray_math::Aabb;

use super::reference::Reference;
use crate::node::{Child, Node, WIDTH};
use crate::{Buffer, Leaf, Tree};

/// The shape of a tree, with boxes for its leaves alone. `T` is what a builder makes a node from.
pub(super) struct Layout<T> {
    nodes: Vec<[Child; WIDTH]>,
    leaf_boxes: Vec<Aabb>,
    ids: Vec<u32>,
    depth: usize,
    /// The slots of the last node that are filled.
    used: usize,
    pending: Vec<Pending<T>>,
}

/// A node that has a slot in its parent, but no number yet.
struct Pending<T> {
    source: T,
    parent: Option<(usize, usize)>,
    depth: usize,
}

impl<T> Layout<T> {
    /// `expand` adds the children of a node at a given depth. There are about `places` places.
    pub fn new(
        root: Option<T>,
        places: usize,
        mut expand: impl FnMut(&mut Self, T, usize),
    ) -> Self {
        let root = root.map(|source| Pending { source, parent: None, depth: 1 });
        let mut layout = Self {
            nodes: Vec::from_iter(root.is_none().then_some([Child::NONE; WIDTH])),
            leaf_boxes: Vec::new(),
            ids: Vec::with_capacity(places),
            depth: 1,
            used: 0,
            pending: Vec::from_iter(root),
        };
        while let Some(Pending { source, parent, depth }) = layout.pending.pop() {
            assert!(layout.nodes.len() < Child::MAX_NODES);
            if let Some((parent, slot)) = parent {
                layout.nodes[parent][slot] = Child::of_node(layout.nodes.len());
            }
            layout.nodes.push([Child::NONE; WIDTH]);
            layout.used = 0;
            let earlier = layout.pending.len();
            expand(&mut layout, source, depth);
            for child in &mut layout.pending[earlier..] {
                child.depth = depth + 1;
            }
            layout.depth = layout.depth.max(depth);
        }
        layout
    }

    /// Puts a leaf of one to eight references in the next slot.
    #[inline(always)]
    pub fn add_leaf<'a>(&mut self, bounds: Aabb, references: impl Iterator<Item = &'a Reference>) {
        let (node, first) = (self.nodes.len() - 1, self.ids.len());
        self.ids.extend(references.map(Reference::id));
        self.nodes[node][self.used] = Child::of_leaf(Leaf::new(first, self.ids.len() - first));
        self.leaf_boxes.push(bounds);
        self.used += 1;
    }

    /// Puts a node in the next slot.
    #[inline(always)]
    pub fn add_node(&mut self, source: T) {
        let parent = Some((self.nodes.len() - 1, self.used));
        self.pending.push(Pending { source, parent, depth: 0 });
        self.used += 1;
    }

    /// The tree, and the id at each place.
    pub fn finish(self, padding: f32) -> (Tree, Vec<u32>) {
        let mut nodes = Buffer::zeroed(self.nodes.len());
        for (node, children) in nodes.iter_mut().zip(self.nodes) {
            *node = Node { children, ..Node::zeroed() };
        }
        let (depth, frame) = (self.depth, [0.0; 8]);
        let mut tree = Tree { nodes, bounds: Aabb::EMPTY, padding, depth, frame };
        tree.refit(&self.leaf_boxes);
        (tree, self.ids)
    }
}
