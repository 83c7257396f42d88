//! Smooth boundaries between glass and air.

use glam::Vec3A;

use crate::shading::Material;

/// Where a ray goes at the boundary of a solid.
pub(crate) struct Interface {
    /// The share that is reflected: 1 in total internal reflection.
    pub(crate) reflectance: f32,
    pub(crate) reflected: Vec3A,
    pub(crate) refracted: Vec3A,
}

impl Interface {
    /// `ratio` is the index of refraction on the ray's side over that on the far side. The normal
    /// faces the ray.
    pub(crate) fn new(direction: Vec3A, normal: Vec3A, ratio: f32) -> Interface {
        let cos = -direction.dot(normal);
        let (reflectance, cos_beyond) = fresnel(cos, ratio);
        Interface {
            reflectance,
            reflected: direction + normal * (2.0 * cos),
            refracted: direction * ratio + normal * (ratio * cos - cos_beyond),
        }
    }
}

/// The reflectance for unpolarised light, and the cosine of the refracted ray by Snell's law.
fn fresnel(cos: f32, ratio: f32) -> (f32, f32) {
    let sin2_beyond = ratio * ratio * (1.0 - cos * cos);
    if sin2_beyond >= 1.0 {
        return (1.0, 0.0);
    }
    let beyond = (1.0 - sin2_beyond).sqrt();
    let across = (ratio * cos - beyond) / (ratio * cos + beyond);
    let along = (cos - ratio * beyond) / (cos + ratio * beyond);
    ((across * across + along * along) / 2.0, beyond)
}

/// The shares that glass reflects and that it lets through, for a ray that is not bent.
///
/// A thin sheet has two faces, with all the reflections between them. For a solid this is one face.
pub(crate) fn straight_through(material: &Material, color: Vec3A, cos: f32) -> (f32, Vec3A) {
    let face = fresnel(cos.abs(), 1.0 / material.ior).0;
    if material.solid {
        (face, color.map(f32::sqrt) * (1.0 - face))
    } else {
        let sheet = 2.0 * face / (1.0 + face);
        (sheet, color * (1.0 - sheet))
    }
}
