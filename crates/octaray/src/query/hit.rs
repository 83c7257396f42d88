//! Hits.

use std::cmp::Ordering;

use bytemuck::{Pod, Zeroable};
use octaray_kernel::Intersection;

/// Where a ray meets a surface. [`Scene::surface`](crate::Scene::surface) tells more.
///
/// It is a plain record of 20 bytes, which C and NumPy can read in place.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Hit {
    /// The hit is at `origin + t * direction`.
    pub t: f32,
    /// The weight of a triangle's second vertex, or another shape's first surface coordinate.
    pub u: f32,
    /// The weight of a triangle's third vertex, or another shape's second surface coordinate.
    pub v: f32,
    /// The object's place in the scene.
    pub object: u32,
    /// The triangle's place in its mesh, or the sphere's in its set. Zero for other shapes.
    pub primitive: u32,
}

impl Hit {
    /// The record of a ray that hits nothing.
    pub const MISS: Self =
        Self { t: f32::INFINITY, u: 0.0, v: 0.0, object: u32::MAX, primitive: u32::MAX };

    /// The hit, unless this is the record of a [miss](Self::MISS).
    #[inline(always)]
    pub fn found(self) -> Option<Self> {
        (self.object != Self::MISS.object).then_some(self)
    }

    /// The hit without its object and primitive.
    pub(crate) fn intersection(&self) -> Intersection {
        Intersection { t: self.t, u: self.u, v: self.v }
    }

    /// By `t`, then object, then primitive.
    #[inline(always)]
    pub(crate) fn order(&self, other: &Self) -> Ordering {
        let ids = |hit: &Self| (hit.object, hit.primitive);
        self.t.partial_cmp(&other.t).unwrap_or(Ordering::Equal).then(ids(self).cmp(&ids(other)))
    }
}

/// A hit that a [filter](crate::Query::filter) has to judge.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The ray's place in the batch. A single ray is ray 0.
    pub ray: usize,
    /// The hit as the query would report it.
    pub hit: Hit,
    /// As in its [`Surface`](crate::Surface::front_face).
    pub front_face: bool,
    /// Whether it is exactly on an edge or a corner of a triangle. The filter may then be asked about
    /// the neighbours there too.
    pub on_boundary: bool,
}
