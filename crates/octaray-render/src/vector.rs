//! Directions and turns that round alike on every processor, as glam's own do not.

use glam::{DQuat, DVec3, Vec3, Vec3A};
use octaray::Aabb;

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

/// A box around nearly all of the points, with a margin for the thickness of walls.
pub(crate) fn bulk(mut points: Vec<Vec3>) -> Option<Aabb> {
    let (mut bounds, few) = (Aabb::EMPTY, points.len() / 100);
    for axis in 0..3 {
        points.sort_unstable_by(|a, b| a[axis].total_cmp(&b[axis]));
        (bounds.min[axis], bounds.max[axis]) =
            (points.get(few)?[axis], points[points.len() - 1 - few][axis]);
    }
    let margin = 0.06 * bounds.size().max_element();
    Some(Aabb { min: bounds.min - margin, max: bounds.max + margin })
}
