//! Geometry placed in a scene.

use glam::{Affine3A, DMat3, DVec3};
use octaray_math::ROUNDOFF;

use crate::geometry::{Kind, SHAPE_SLACK};
use crate::set::Mesh;
use crate::{Aabb, Geometry, Ray};

/// A [`Geometry`] with a transform, a mask and an id.
#[derive(Clone, Debug)]
#[must_use]
pub struct Object {
    geometry: Geometry,
    transform: Affine3A,
    mask: u32,
    id: u64,
}

impl Object {
    /// The geometry as it is, with every bit of its mask set and an id of zero.
    pub fn new(geometry: Geometry) -> Self {
        Self { geometry, transform: Affine3A::IDENTITY, mask: u32::MAX, id: 0 }
    }

    /// Sets the map from the geometry's coordinates to the scene's. It must have an inverse.
    pub fn transform(self, transform: Affine3A) -> Self {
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
}

impl From<Geometry> for Object {
    fn from(geometry: Geometry) -> Self {
        Self::new(geometry)
    }
}

/// An object whose transform has been checked and inverted.
pub(crate) struct Instance {
    pub geometry: Geometry,
    /// None for the identity.
    pub transform: Option<Transform>,
    pub mask: u32,
    pub id: u64,
}

/// An affine map, in `f64` so that a transformed ray is rounded only once.
pub(crate) struct Transform {
    pub inverse: DMat3,
    pub translation: DVec3,
    pub forward: Affine3A,
}

impl Instance {
    /// None if the transform is singular or takes the object out of range.
    pub fn new(Object { geometry, transform: forward, mask, id }: Object) -> Option<Self> {
        let mut transform = None;
        if forward != Affine3A::IDENTITY {
            let matrix = forward.matrix3.as_dmat3();
            let volume = matrix.x_axis.length() * matrix.y_axis.length() * matrix.z_axis.length();
            let bounds = geometry.bounds().transformed(&forward);
            let in_range = forward.is_finite() && (bounds.is_empty() || bounds.size().is_finite());
            // A determinant this small is what rounding leaves of zero.
            if !in_range || matrix.determinant().abs() <= 1e-14 * volume {
                return None;
            }
            let translation = forward.translation.as_dvec3();
            transform = Some(Transform { inverse: matrix.inverse(), translation, forward });
        }
        Some(Self { geometry, transform, mask, id })
    }

    /// The mesh, if this is one without a transform and a query with this mask sees it.
    #[inline(always)]
    pub fn plain_mesh(&self, mask: u32) -> Option<&Mesh> {
        match (&*self.geometry.0, &self.transform) {
            (Kind::Mesh(mesh), None) if self.mask & mask != 0 => Some(mesh),
            _ => None,
        }
    }

    /// The ray in the geometry's coordinates, with the same `t`.
    #[inline(always)]
    pub fn localise(&self, ray: &Ray) -> Ray {
        let Some(Transform { inverse, translation, .. }) = &self.transform else { return *ray };
        Ray {
            origin: (*inverse * (ray.origin.as_dvec3() - *translation)).as_vec3(),
            direction: (*inverse * ray.direction.as_dvec3()).as_vec3(),
            ..*ray
        }
    }

    /// The map of directions from this geometry's coordinates to another's. It is exactly the
    /// identity for instances that differ by a translation.
    pub fn directions_to(&self, other: &Self) -> DMat3 {
        let forward = |instance: &Self| {
            instance.transform.as_ref().map_or(DMat3::IDENTITY, |t| t.forward.matrix3.as_dmat3())
        };
        if forward(self) == forward(other) {
            return DMat3::IDENTITY;
        }
        other.transform.as_ref().map_or(DMat3::IDENTITY, |t| t.inverse) * forward(self)
    }

    /// The box in the scene's coordinates, unless the object has no end.
    pub fn bounds(&self) -> Option<Aabb> {
        let bounds = self.geometry.extent()?;
        Some(self.transform.as_ref().map_or(bounds, |placed| bounds.transformed(&placed.forward)))
    }

    /// How far from the scene's ray a hit of the local ray may be, relative to the largest
    /// coordinates of the ray's origin, of the object's box and of its translation, added up.
    pub fn slack(&self) -> f32 {
        let own = if matches!(*self.geometry.0, Kind::Mesh(_)) { 0.0 } else { SHAPE_SLACK };
        let Some(Transform { inverse, forward, .. }) = &self.transform else { return own };
        let (forward, inverse) = (forward.matrix3.as_dmat3().abs(), inverse.abs());
        let norm = |matrix: DMat3| (matrix * DVec3::ONE).max_element();
        // Rounding the local ray is relative to each coordinate; a shape's slack, to the largest.
        let rounding = 3.0 * f64::from(ROUNDOFF) * norm(forward * inverse);
        (rounding + 2.0 * f64::from(own) * norm(forward) * norm(inverse)) as f32
    }
}
