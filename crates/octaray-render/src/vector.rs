//! Directions and turns that round alike on every processor, as glam's own do not.

use glam::{DQuat, DVec3, Vec3, Vec3A};

#[inline]
pub(crate) fn normalized(vector: Vec3A) -> Vec3A {
    vector / vector.length()
}

#[inline]
pub(crate) fn cross(a: Vec3A, b: Vec3A) -> Vec3A {
    Vec3::from(a).cross(b.into()).into()
}

/// The rotation about a unit axis.
pub(crate) fn rotation(axis: DVec3, degrees: f64) -> DQuat {
    let (sin, cos) = libm::sincos(degrees.to_radians() / 2.0);
    DQuat::from_vec4((axis * sin).extend(cos))
}

/// Right and front on the horizon of the unit axis `up`, turned about it by `azimuth` degrees.
///
/// The front is +Z, or -Y where Z is up, as CAD programs have it.
pub(crate) fn horizon(up: DVec3, azimuth: f64) -> (DVec3, DVec3) {
    let front = if up.z.abs() > 0.9 { DVec3::NEG_Y * up.z.signum() } else { DVec3::Z };
    let front = rotation(up, azimuth) * front.reject_from(up).normalize();
    (up.cross(front), front)
}
