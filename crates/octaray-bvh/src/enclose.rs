//! The box around a tree that has been moved.

use glam::{Affine3A, Vec3};
use octaray_math::{Aabb, Backend, Isa, Lanes, ROUNDOFF, Vector, WithBackend};

use crate::Tree;
use crate::node::Heading;

/// One rounding of the transform, four of a coordinate and one of the margin, with two to spare.
const ERROR: f32 = 8.0 * ROUNDOFF;

impl Tree {
    /// A box around all primitives under a transform, which may have been rounded once. It goes by the
    /// top two levels, so for a turned tree it is tighter than the box around the moved bounds.
    ///
    /// There is none for an empty tree, or near the limits of `f32`. Every back end finds the same.
    pub fn enclose(&self, transform: &Affine3A) -> Option<Aabb> {
        let (matrix, least) = (transform.matrix3.abs(), Vec3::splat(f32::MIN_POSITIVE));
        let magnitude = self.frame[7];
        let terms = (matrix * Vec3::ONE + least / ROUNDOFF) * magnitude
            + Vec3::from(transform.translation.abs());
        (2.0 * terms).is_finite().then(|| {
            let Aabb { min, max } = Isa::best().run(Enclose { tree: self, transform });
            let margin = ERROR * terms + least;
            Aabb { min: min - margin, max: max + margin }
        })
    }
}

struct Enclose<'a> {
    tree: &'a Tree,
    transform: &'a Affine3A,
}

impl WithBackend for Enclose<'_> {
    type Output = Aabb;

    #[inline(always)]
    fn run<B: Backend>(self) -> Aabb {
        let (nodes, mut all) = (&self.tree.nodes, Aabb::EMPTY);
        let (root, none) = (&nodes[0], B::F8::splat(f32::INFINITY));
        let leaves = B::F8::load(&root.children.map(|child| f32::from(child.is_leaf())));
        for axis in 0..3 {
            let row = Vec3::from(self.transform.matrix3.row(axis));
            let (heading, row, mut ends) = (Heading::of(row), Vector::splat(row), [none; 2]);
            for child in
                root.children.iter().filter(|child| child.is_node()).map(Some).chain([None])
            {
                let node = child.map_or(root, |child| &nodes[child.index()]);
                let boxes = node.boxes::<B::F8>(&heading, 0);
                let (low, high) = (boxes.near.dot(row), boxes.far.dot(row));
                // An empty box gives NaN, or its ends the wrong way round.
                let wanted = if child.is_some() { none } else { leaves };
                let counts = low.le(high) & wanted.gt(B::F8::splat(0.0));
                ends[0] = ends[0].min(B::F8::select(counts, low, none));
                ends[1] = ends[1].min(B::F8::select(counts, -high, none));
            }
            let [low, high] =
                ends.map(|end| end.lanes().iter().fold(f32::INFINITY, |a, &b| a.min(b)));
            let shift = self.transform.translation[axis];
            (all.min[axis], all.max[axis]) = (shift + low, shift - high);
        }
        all
    }
}
