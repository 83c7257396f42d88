//! How textures lie on shapes.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec3Swizzles};
use octaray_scene::contents::Form;

use super::Prototype;

impl Prototype {
    /// The texture coordinates at a point with this normal, with (0, 0) at the image's top left.
    /// A shape that has none of its own is projected along the axis nearest to the normal.
    pub(super) fn texcoords(&self, primitive: u32, point: Vec3, normal: Vec3) -> Vec2 {
        let along = |offset: Vec3, axes: [Vec3; 2]| Vec2::from(axes.map(|axis| axis.dot(offset)));
        let project = |point: Vec3| match normal.abs().max_position() {
            0 => point.zy(),
            1 => Vec2::new(point.x, 1.0 - point.z),
            _ => point.xy(),
        };
        let upright = match self.form {
            Form::Sphere(_) | Form::Spheres(_) => {
                let [x, y, z, _] = self.form.spheres()[primitive as usize];
                let offset = point - Vec3::new(x, y, z);
                let latitude = libm::atan2f(offset.y, offset.xz().length());
                Vec2::new(libm::atan2f(offset.x, offset.z) / TAU, latitude / PI) + 0.5
            }
            Form::Plane { point: origin, .. } => along(point - origin, self.axes),
            Form::Quad { corner, u, v } => {
                let n = u.cross(v).normalize();
                let (across, up) = (v.cross(n), n.cross(u));
                along(point - corner, [across / across.dot(u), up / up.dot(v)])
            }
            Form::Disk { center, radius, .. } => {
                along(point - center, self.axes) / (2.0 * radius) + 0.5
            }
            Form::Box { min, max } => project((point - min) / (max - min)),
            Form::Mesh(_) | Form::Implicit { .. } => project(point),
        };
        Vec2::new(upright.x, 1.0 - upright.y)
    }
}

/// Right and up on a flat surface: up is towards +Y on a wall, and towards -Z on a floor.
pub(crate) fn flat_axes(form: &Form) -> [Vec3; 2] {
    let (Form::Plane { normal, .. } | Form::Disk { normal, .. }) = *form else {
        return [Vec3::ZERO; 2];
    };
    let normal = normal.as_dvec3().normalize_or_zero().as_vec3();
    let right = Vec3::Y.cross(normal).normalize_or(Vec3::X);
    [right, normal.cross(right)]
}
