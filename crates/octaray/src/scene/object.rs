//! Geometry placed in a scene.

use glam::{Affine3A, DAffine3};

use crate::Geometry;

/// A [`Geometry`] with a transform, a mask and an id.
#[derive(Clone, Debug)]
#[must_use]
pub struct Object {
    pub(super) geometry: Geometry,
    pub(super) transform: DAffine3,
    pub(super) mask: u32,
    pub(super) id: u64,
    pub(super) moving: bool,
}

impl Object {
    /// The geometry as it is, with every bit of its mask set and an id of zero.
    pub fn new(geometry: Geometry) -> Self {
        Self { geometry, transform: DAffine3::IDENTITY, mask: u32::MAX, id: 0, moving: false }
    }

    /// Sets the map from the geometry's coordinates to the scene's. It must have an inverse.
    pub fn transform(self, transform: Affine3A) -> Self {
        self.transform_f64(transform.as_daffine3())
    }

    /// The same in `f64`, which is what brings the corners of turned parts to the same points.
    pub fn transform_f64(self, transform: DAffine3) -> Self {
        Self { transform, ..self }
    }

    /// Sets the mask. A [query](crate::Query::mask) sees the object if their masks share a bit.
    pub fn mask(self, mask: u32) -> Self {
        Self { mask, ..self }
    }

    /// Sets a number of the caller's own, which comes back as [`Surface::id`](crate::Surface::id).
    pub fn id(self, id: u64) -> Self {
        Self { id, ..self }
    }

    /// Lets [`Scene::update`](crate::Scene::update) change it. It is never merged with others.
    pub fn moving(self) -> Self {
        Self { moving: true, ..self }
    }
}

impl From<Geometry> for Object {
    fn from(geometry: Geometry) -> Self {
        Self::new(geometry)
    }
}
