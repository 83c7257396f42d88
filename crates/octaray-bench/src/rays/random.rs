//! Seeded points and directions.

use std::f64::consts::TAU;

use fastrand::Rng;
use glam::{DVec3, Vec3};

/// A uniform point in the unit cube.
pub(crate) fn point(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32())
}

/// A uniform unit vector.
pub(crate) fn direction(rng: &mut Rng) -> DVec3 {
    let z = 2.0 * rng.f64() - 1.0;
    let (sin, cos) = libm::sincos(TAU * rng.f64());
    let radius = (1.0 - z * z).sqrt();
    DVec3::new(radius * cos, radius * sin, z)
}

/// A unit vector that is cosine distributed about a unit normal.
pub(super) fn cosine(normal: DVec3, rng: &mut Rng) -> DVec3 {
    // A uniform point on the unit sphere that rests on the surface has that distribution.
    (normal + direction(rng)).normalize_or(normal)
}
