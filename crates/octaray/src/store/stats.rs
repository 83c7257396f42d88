//! What a tree holds, and what it leaves out.

use std::ops::Add;

use octaray_bvh::Tree;

/// Why a primitive is left out.
#[derive(Clone, Copy)]
pub(super) enum Flaw {
    NotFinite,
    NoArea,
}

/// How many primitives can never be hit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeftOut {
    /// Those with a number that is NaN or infinite.
    pub non_finite: usize,
    /// The others, which have no area.
    pub without_area: usize,
}

impl LeftOut {
    pub(super) fn count(&mut self, flaw: Flaw) {
        match flaw {
            Flaw::NotFinite => self.non_finite += 1,
            Flaw::NoArea => self.without_area += 1,
        }
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self {
            non_finite: self.non_finite + other.non_finite,
            without_area: self.without_area + other.without_area,
        }
    }
}

/// The size of a tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TreeStats {
    /// Triangles and spheres under the tree, each counted once, and again for each merged copy.
    pub primitives: usize,
    /// Nodes, of up to eight children each.
    pub nodes: usize,
    /// Leaves, of up to eight primitives each.
    pub leaves: usize,
    /// Primitives in leaves. One that was split counts once for each part.
    pub references: usize,
    /// The most nodes on a path from the root.
    pub depth: usize,
    /// The memory of nodes and leaves, and of the vertices and indices that merged meshes keep.
    pub bytes: usize,
    /// Primitives that were left out because a number is NaN or infinite.
    pub non_finite: usize,
    /// Primitives that were left out because they have no area.
    pub without_area: usize,
}

impl TreeStats {
    /// The figures of the nodes alone.
    pub(crate) fn of(tree: &Tree) -> Self {
        let (nodes, depth, bytes) = (tree.node_count(), tree.depth(), tree.bytes());
        Self { nodes, depth, bytes, ..Self::default() }
    }

    /// These figures for a tree over `given` primitives, of which some are left out.
    pub(super) fn over(self, given: usize, LeftOut { non_finite, without_area }: LeftOut) -> Self {
        Self { primitives: given - non_finite - without_area, non_finite, without_area, ..self }
    }

    pub(super) fn left_out(self) -> LeftOut {
        LeftOut { non_finite: self.non_finite, without_area: self.without_area }
    }
}

/// The sums of two trees' figures, with the larger depth.
impl Add for TreeStats {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            primitives: self.primitives + other.primitives,
            nodes: self.nodes + other.nodes,
            leaves: self.leaves + other.leaves,
            references: self.references + other.references,
            depth: self.depth.max(other.depth),
            bytes: self.bytes + other.bytes,
            non_finite: self.non_finite + other.non_finite,
            without_area: self.without_area + other.without_area,
        }
    }
}
