//! The operations of `Vec3A` that glam rounds differently from one processor to another.

use glam::{Vec3, Vec3A};

#[inline]
pub(crate) fn normalized(vector: Vec3A) -> Vec3A {
    vector / vector.length()
}

#[inline]
pub(crate) fn cross(a: Vec3A, b: Vec3A) -> Vec3A {
    Vec3::from(a).cross(b.into()).into()
}
