//! Axis-aligned boxes.

use glam::{Affine3A, BVec3, DVec3, Vec3};

/// An axis-aligned box that includes its faces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// The corner with the smallest coordinates.
    pub min: Vec3,
    /// The corner with the largest coordinates.
    pub max: Vec3,
}

impl Aabb {
    /// The box that holds no point. A union with it changes nothing.
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    /// Whether the box holds no point.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.min.cmple(self.max).all()
    }

    /// The smallest box around both boxes.
    #[inline]
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The smallest box around this one and a point.
    #[inline]
    #[must_use]
    pub fn include(self, point: Vec3) -> Self {
        self.union(Self { min: point, max: point })
    }

    /// Whether the boxes have a point in common.
    #[doc(hidden)]
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).bitmask() == 0b111
    }

    /// The midpoint.
    #[inline]
    pub fn center(&self) -> Vec3 {
        0.5 * self.min + 0.5 * self.max
    }

    /// The lengths of the sides.
    #[inline]
    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    /// The box around this one's image, to within the rounding of its corners.
    #[must_use]
    pub fn transformed(&self, transform: &Affine3A) -> Self {
        if self.is_empty() {
            return Self::EMPTY;
        }
        let transform = transform.as_daffine3();
        (0..8).fold(Self::EMPTY, |bounds, corner| {
            let high = BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
            let corner = DVec3::from(Vec3::select(high, self.max, self.min));
            bounds.include(transform.transform_point3(corner).as_vec3())
        })
    }
}
