//! The exact bounds of many instances of a mesh, without visiting every vertex of each.

use glam::{DAffine3, DVec3};

use super::bounds::Bounds;
use super::finite_corners;
use crate::Mesh;

const LEAF: usize = 32;

/// A k-d tree of points.
struct Node<'a> {
    bounds: Bounds,
    points: &'a [DVec3],
    children: Vec<Node<'a>>,
}

impl<'a> Node<'a> {
    fn new(points: &'a mut [DVec3]) -> Node<'a> {
        let bounds = Bounds::of(points.iter().copied());
        if points.len() <= LEAF || bounds.min == bounds.max {
            let distinct = if bounds.min == bounds.max { 1 } else { points.len() };
            return Node { bounds, points: &points[..distinct], children: Vec::new() };
        }
        let (axis, half) = ((bounds.max - bounds.min).max_position(), points.len() / 2);
        points.select_nth_unstable_by(half, |a, b| a[axis].total_cmp(&b[axis]));
        let (low, high) = points.split_at_mut(half);
        Node { bounds, points: &[], children: vec![Node::new(low), Node::new(high)] }
    }

    fn grow(&self, bounds: Bounds, transform: &DAffine3) -> Bounds {
        if bounds.contains(self.bounds.transformed(transform)) {
            return bounds;
        }
        let own = Bounds::of(self.points.iter().map(|&point| transform.transform_point3(point)));
        self.children.iter().fold(bounds.union(own), |bounds, child| child.grow(bounds, transform))
    }
}

/// Grows `bounds` around the finite triangles of `mesh` under each transform.
pub(super) fn grow(bounds: Bounds, mesh: &Mesh, transforms: &[DAffine3]) -> Bounds {
    let mut used = vec![false; mesh.vertices()];
    for triangle in
        mesh.triangles.iter().filter(|triangle| finite_corners(mesh, triangle).is_some())
    {
        triangle.iter().for_each(|&vertex| used[vertex as usize] = true);
    }
    let mut points: Vec<_> = (0..)
        .zip(used)
        .filter(|&(_, used)| used)
        .map(|(vertex, _)| mesh.position(vertex))
        .collect();
    let root = Node::new(&mut points);
    // One point of each instance first, so that only those at the rim are searched.
    let mut leaf = &root;
    while let Some(child) = leaf.children.first() {
        leaf = child;
    }
    let seeds = transforms
        .iter()
        .filter_map(|transform| Some(transform.transform_point3(*leaf.points.first()?)));
    transforms
        .iter()
        .fold(bounds.union(Bounds::of(seeds)), |bounds, transform| root.grow(bounds, transform))
}
