//! A single ray.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// The points `origin + t * direction` for `tmin <= t <= tmax`.
///
/// The direction need not have unit length. A ray hits nothing if its direction is zero, if its
/// origin or direction is not finite, or if a limit is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Ray {
    /// The point at `t = 0`.
    pub origin: Vec3,
    /// The step from `t = 0` to `t = 1`.
    pub direction: Vec3,
    /// The smallest `t` that counts as a hit.
    pub tmin: f32,
    /// The largest `t` that counts as a hit.
    pub tmax: f32,
}

impl Ray {
    /// A ray for `t` from zero to infinity.
    #[inline]
    pub fn new(origin: impl Into<Vec3>, direction: impl Into<Vec3>) -> Self {
        Self { origin: origin.into(), direction: direction.into(), tmin: 0.0, tmax: f32::INFINITY }
    }

    /// The same line with other limits.
    #[inline]
    #[must_use]
    pub fn with_range(self, tmin: f32, tmax: f32) -> Self {
        Self { tmin, tmax, ..self }
    }

    /// The point at `t`.
    #[inline]
    pub fn at(&self, t: f32) -> Vec3 {
        self.origin + t * self.direction
    }
}
