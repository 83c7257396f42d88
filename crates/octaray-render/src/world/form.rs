//! The shape of a part in its own coordinates, and how textures lie on it.

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use octaray::Geometry;

use super::mesh::MeshShading;
use crate::description::Shape;

pub(crate) enum Form {
    Mesh(Box<MeshShading>),
    Spheres(Arc<[[f32; 4]]>),
    Plane {
        point: Vec3,
        axes: [Vec3; 2],
    },
    Quad {
        corner: Vec3,
        u: Vec3,
        v: Vec3,
    },
    Disk {
        center: Vec3,
        axes: [Vec3; 2],
        radius: f32,
    },
    Box {
        min: Vec3,
        max: Vec3,
    },
    Implicit,
    /// A mesh that will only be traced.
    Unshaded,
}

impl Form {
    /// Builds any shape but a mesh, with its positions measured from `near` where they can be.
    /// Also returns the point that they are measured from.
    pub(super) fn of_shape(
        shape: &Shape,
        near: DVec3,
    ) -> Result<(Form, Geometry, DVec3), octaray::Error> {
        let local = |point: DVec3| (point - near).as_vec3();
        let (form, geometry) = match *shape {
            Shape::Sphere { center, radius } => {
                let (center, radius) = (local(center), radius as f32);
                let form = Form::Spheres(Arc::new([center.extend(radius).to_array()]));
                (form, Geometry::sphere(center, radius)?)
            }
            Shape::Plane { point, normal } => {
                let (point, normal) = (local(point), normal.as_vec3());
                (Form::Plane { point, axes: axes(normal) }, Geometry::plane(point, normal)?)
            }
            Shape::Quad { corner, u, v } => {
                let (corner, u, v) = (local(corner), u.as_vec3(), v.as_vec3());
                (Form::Quad { corner, u, v }, Geometry::quad(corner, u, v)?)
            }
            Shape::Disk { center, normal, radius } => {
                let (center, normal, radius) = (local(center), normal.as_vec3(), radius as f32);
                let form = Form::Disk { center, axes: axes(normal), radius };
                (form, Geometry::disk(center, normal, radius)?)
            }
            Shape::Box { min, max } => {
                let (min, max) = (local(min), local(max));
                (Form::Box { min, max }, Geometry::cuboid(min, max)?)
            }
            Shape::Spheres(ref spheres) => {
                let geometry = Geometry::spheres(spheres)?;
                return Ok((Form::Spheres(spheres.clone()), geometry, DVec3::ZERO));
            }
            Shape::Implicit { ref f, min, max } => {
                let geometry = Geometry::implicit(f, min.as_vec3(), max.as_vec3())?;
                return Ok((Form::Implicit, geometry, DVec3::ZERO));
            }
            Shape::Mesh { .. } | Shape::Generated { .. } => unreachable!("meshes are models"),
        };
        Ok((form, geometry, near))
    }

    /// The texture coordinates at a point with this normal, with (0, 0) at the image's top left.
    /// A shape that has none of its own is projected along the axis nearest to the normal.
    pub(super) fn texcoords(&self, primitive: u32, point: Vec3, normal: Vec3) -> Vec2 {
        let along = |offset: Vec3, axes: [Vec3; 2]| Vec2::from(axes.map(|axis| axis.dot(offset)));
        let project = |point: Vec3| match normal.abs().max_position() {
            0 => point.zy(),
            1 => Vec2::new(point.x, 1.0 - point.z),
            _ => point.xy(),
        };
        let upright = match *self {
            Form::Spheres(ref spheres) => {
                let [x, y, z, _] = spheres[primitive as usize];
                let offset = point - Vec3::new(x, y, z);
                let latitude = libm::atan2f(offset.y, offset.xz().length());
                Vec2::new(libm::atan2f(offset.x, offset.z) / TAU, latitude / PI) + 0.5
            }
            Form::Plane { point: origin, axes } => along(point - origin, axes),
            Form::Quad { corner, u, v } => {
                let n = u.cross(v).normalize();
                let (across, up) = (v.cross(n), n.cross(u));
                along(point - corner, [across / across.dot(u), up / up.dot(v)])
            }
            Form::Disk { center, axes, radius } => {
                along(point - center, axes) / (2.0 * radius) + 0.5
            }
            Form::Box { min, max } => project((point - min) / (max - min)),
            Form::Mesh(_) | Form::Implicit | Form::Unshaded => project(point),
        };
        Vec2::new(upright.x, 1.0 - upright.y)
    }
}

/// Right and up on a flat surface: up is towards +Y on a wall, and towards -Z on a floor.
fn axes(normal: Vec3) -> [Vec3; 2] {
    let normal = normal.as_dvec3().normalize_or_zero().as_vec3();
    let right = Vec3::Y.cross(normal).normalize_or(Vec3::X);
    [right, normal.cross(right)]
}
