//! An object within a scene, and the way into its coordinates.

use glam::{BVec3, DAffine3, DMat3, DVec3, Vec3};
use octaray_math::ROUNDOFF;

use crate::store::SHAPE_SLACK;
use crate::{Aabb, Geometry, Kind, Object, Ray};

/// An object whose transform has been checked and inverted.
pub(crate) struct Instance {
    pub geometry: Geometry,
    /// None for the identity.
    pub transform: Option<Transform>,
    pub mask: u32,
    pub id: u64,
    pub moving: bool,
    /// Where its triangles are, if it has been merged with others.
    pub home: Option<Home>,
}

/// An object's place in a group of the scene.
#[derive(Clone, Copy)]
pub(crate) struct Home {
    pub group: u8,
    /// The number of its first triangle there.
    pub first: u32,
    /// Of its triangles. This and the next are copies, which save two looks into memory for each hit.
    pub count: u32,
    pub is_mirrored: bool,
}

/// An affine map, in `f64` so that a transformed ray is rounded only once.
#[derive(Clone, Copy)]
pub(crate) struct Transform {
    pub inverse: DMat3,
    pub forward: DAffine3,
}

impl Transform {
    /// The inner value is none for the identity, and the outer one for a map without an inverse.
    pub fn new(forward: DAffine3) -> Option<Option<Self>> {
        if forward == DAffine3::IDENTITY {
            return Some(None);
        }
        let matrix = forward.matrix3;
        let volume = matrix.x_axis.length() * matrix.y_axis.length() * matrix.z_axis.length();
        // A determinant this small is what rounding leaves of zero.
        let is_regular = matrix.determinant().abs() > 1e-14 * volume;
        (forward.as_affine3a().is_finite() && is_regular)
            .then(|| Some(Self { inverse: matrix.inverse(), forward }))
    }

    /// A ray in the coordinates that a transform starts from, with the same `t`.
    #[inline(always)]
    pub fn localise(transform: Option<&Self>, ray: &Ray) -> Ray {
        let Some(Self { inverse, .. }) = transform else { return *ray };
        Ray {
            origin: Self::unplace(transform, ray.origin.into()).as_vec3(),
            direction: (*inverse * ray.direction.as_dvec3()).as_vec3(),
            ..*ray
        }
    }

    /// The map to the scene's coordinates.
    #[inline(always)]
    pub fn map(transform: Option<&Self>) -> &DAffine3 {
        transform.map_or(&DAffine3::IDENTITY, |transform| &transform.forward)
    }

    /// A point in the coordinates that a transform starts from.
    #[inline(always)]
    pub fn unplace(transform: Option<&Self>, point: DVec3) -> DVec3 {
        let Some(Self { inverse, forward }) = transform else { return point };
        *inverse * (point - forward.translation)
    }

    /// A point in the scene's coordinates.
    #[inline(always)]
    pub fn place(transform: Option<&Self>, point: DVec3) -> DVec3 {
        let Some(Self { forward, .. }) = transform else { return point };
        forward.transform_point3(point)
    }

    /// The map of directions from one object's coordinates to another's. It is exactly the identity
    /// if they differ by a translation.
    pub fn directions(from: Option<&Self>, to: Option<&Self>) -> DMat3 {
        let forward = |own: Option<&Self>| own.map_or(DMat3::IDENTITY, |t| t.forward.matrix3);
        if forward(from) == forward(to) {
            return DMat3::IDENTITY;
        }
        to.map_or(DMat3::IDENTITY, |t| t.inverse) * forward(from)
    }

    /// The box around a box's image, to within the rounding of its corners.
    fn enclose(&self, bounds: Aabb) -> Aabb {
        if bounds.is_empty() {
            return Aabb::EMPTY;
        }
        (0..8).fold(Aabb::EMPTY, |all, corner| {
            let high = BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
            let corner = Vec3::select(high, bounds.max, bounds.min);
            all.include(self.forward.transform_point3(corner.into()).as_vec3())
        })
    }
}

impl Instance {
    /// None if the transform is singular or takes the object out of range.
    pub fn new(Object { geometry, transform, mask, id, moving }: Object) -> Option<Self> {
        let moving = moving || geometry.kind() == Kind::DeformableMesh;
        let transform = Transform::new(transform)?;
        let in_range = transform.as_ref().is_none_or(|transform| {
            let bounds = transform.enclose(geometry.bounds());
            bounds.is_empty() || bounds.size().is_finite()
        });
        in_range.then_some(Self { geometry, transform, mask, id, moving, home: None })
    }

    /// The transform of its triangles or its shape as they are stored.
    #[inline(always)]
    pub fn unapplied(&self) -> Option<&Transform> {
        self.transform.as_ref().filter(|_| self.home.is_none())
    }

    /// The ray in the geometry's coordinates, with the same `t`.
    #[inline(always)]
    pub fn localise(&self, ray: &Ray) -> Ray {
        Transform::localise(self.transform.as_ref(), ray)
    }

    /// The box in the scene's coordinates, unless the object has no end or has moved out of range.
    pub fn bounds(&self) -> Option<Aabb> {
        let bounds = self.geometry.extent()?;
        let Some(transform) = &self.transform else { return Some(bounds) };
        Some(transform.enclose(bounds)).filter(|own| own.is_empty() || own.size().is_finite())
    }

    /// Its `bounds`, cut down to what a turned mesh fills of them.
    pub fn tightened(&self, bounds: Aabb) -> Aabb {
        let placed = self.geometry.triangles().zip(self.transform.as_ref());
        let own = placed.and_then(|(set, at)| set.tree.enclose(&at.forward.as_affine3a()));
        own.map_or(bounds, |own| Aabb {
            min: own.min.max(bounds.min),
            max: own.max.min(bounds.max),
        })
    }

    /// How far from the scene's ray a hit of the local ray may be, relative to the largest
    /// coordinates of the ray's origin, of the object's box and of its translation, added up.
    pub fn slack(&self) -> f32 {
        let is_mesh = matches!(self.geometry.kind(), Kind::Mesh | Kind::DeformableMesh);
        let own = if is_mesh { 0.0 } else { SHAPE_SLACK };
        let Some(Transform { inverse, forward }) = &self.transform else { return own };
        let (forward, inverse) = (forward.matrix3.abs(), inverse.abs());
        let norm = |matrix: DMat3| (matrix * DVec3::ONE).max_element();
        // Rounding the local ray is relative to each coordinate; a shape's slack, to the largest.
        let rounding = 3.0 * f64::from(ROUNDOFF) * norm(forward * inverse);
        (rounding + 2.0 * f64::from(own) * norm(forward) * norm(inverse)) as f32
    }
}
