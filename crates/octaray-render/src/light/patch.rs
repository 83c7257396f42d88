//! The pieces of emissive objects: triangles, quads, disks, spheres and the faces of boxes.
//!
//! Planes and implicit surfaces have none. Only rays that hit them find their light.

use std::f32::consts::PI;

use glam::{Mat3, Vec3, Vec3A, Vec4, Vec4Swizzles};
use octaray::{Aabb, Hit};
use octaray_math::{Lanes, Mask};
use octaray_scene::contents::Form;

use super::CLEARANCE;
use crate::shading::{Instance, Prototype};
use crate::vector::{cross, normalized};
use crate::warp::{self, disks};

const QUAD: f32 = 0.0;
const TRIANGLE: f32 = 1.0;
const DISK: f32 = 2.0;

/// A flat piece in the world. For a sphere it is the one point that stands for all that is seen of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Patch {
    /// A corner or the centre, and which shape it is.
    pub(super) corner: Vec4,
    pub(super) sides: [Vec3A; 2],
    /// The normal times the area, and how far short of it a shadow ray ends.
    pub(super) area: Vec4,
}

pub(super) fn count(prototype: &Prototype) -> u32 {
    match &prototype.form {
        Form::Mesh(_) | Form::Sphere(_) | Form::Spheres(_) => {
            prototype.geometry.primitives() as u32
        }
        Form::Quad { .. } | Form::Disk { .. } => 1,
        Form::Box { .. } => 6,
        Form::Plane { .. } | Form::Implicit { .. } => 0,
    }
}

/// The piece that was hit, given the normal there.
pub(super) fn piece_of(prototype: &Prototype, instance: &Instance, hit: &Hit, normal: Vec3) -> u32 {
    let Form::Box { .. } = prototype.form else { return hit.primitive };
    let normal = instance.to_world.matrix3.transpose() * normal;
    let axis = normal.abs().max_position();
    2 * axis as u32 + u32::from(normal[axis] > 0.0)
}

/// The bounds and the area of a sphere, if the piece is one.
pub(super) fn sphere(prototype: &Prototype, piece: u32) -> Option<(Aabb, f32)> {
    let [x, y, z, radius] = *prototype.form.spheres().get(piece as usize)?;
    let center = Vec3::new(x, y, z);
    Some((Aabb { min: center - radius, max: center + radius }, 4.0 * PI * radius * radius))
}

/// The weights of the two sides for uniform points of patches.
#[inline(always)]
pub(super) fn weights<F: Lanes>(shape: F, u: F, v: F) -> [F; 2] {
    let (root, is_triangle) = (u.sqrt(), shape.eq(F::splat(TRIANGLE)));
    let flat = [F::select(is_triangle, root - root * v, u), F::select(is_triangle, root * v, v)];
    let is_disk = shape.eq(F::splat(DISK));
    if !is_disk.any() {
        return flat;
    }
    let [x, y] = disks(u, v);
    [F::select(is_disk, x, flat[0]), F::select(is_disk, y, flat[1])]
}

impl Patch {
    /// In its prototype's coordinates, unless it is a sphere or left out. Faces go -X, +X, -Y and so on.
    pub(super) fn flat(prototype: &Prototype, piece: u32) -> Option<Patch> {
        let ([corner, u, v], shape, share) = match prototype.form {
            Form::Quad { corner, u, v } => ([corner, u, v], QUAD, 1.0),
            Form::Disk { center, radius, .. } => {
                ([center, prototype.axes[0] * radius, prototype.axes[1] * radius], DISK, PI)
            }
            Form::Box { min, max } => {
                let axis = |i: usize| Vec3::AXES[(piece as usize / 2 + i) % 3] * (max - min);
                let [along, u, v] = [0, 1, 2].map(axis);
                (if piece % 2 == 1 { [min + along, u, v] } else { [min, v, u] }, QUAD, 1.0)
            }
            _ => {
                let [a, b, c] = prototype.geometry.triangle(piece)?;
                ([a, b - a, c - a], TRIANGLE, 0.5)
            }
        };
        let (sides, area) = ([u.into(), v.into()], cross(u.into(), v.into()) * share);
        Some(Patch { corner: corner.extend(shape), sides, area: area.extend(0.0) })
    }

    /// The piece as it is seen from a point. `normal` says where on a sphere.
    pub(super) fn seen(
        prototype: &Prototype,
        instance: &Instance,
        piece: u32,
        from: Vec3A,
        normal: impl FnOnce(&Ball) -> Vec3A,
    ) -> Option<Patch> {
        let Some(&sphere) = prototype.form.spheres().get(piece as usize) else {
            return Some(Patch::flat(prototype, piece)?.placed(instance, 0.0));
        };
        let ball = Ball::new(sphere, instance.to_local.transform_point3a(from))?;
        let normal = normal(&ball);
        let point = ball.center + normal * ball.radius;
        let area = (normal / ball.density(point, normal)).extend(0.0);
        Some(
            Patch { corner: point.extend(QUAD), area, ..Patch::default() }
                .placed(instance, ball.radius),
        )
    }

    /// In the world. Its corner came from terms that were up to `slack` larger.
    pub(super) fn placed(self, instance: &Instance, slack: f32) -> Patch {
        let (to_world, corner) = (&instance.to_world, Vec3A::from_vec4(self.corner));
        let volume = Mat3::from(to_world.matrix3).determinant().abs();
        let area = instance.to_local.matrix3.transpose() * Vec3A::from_vec4(self.area) * volume;
        let magnitude = corner.abs() + self.sides[0].abs() + self.sides[1].abs() + 2.0 * slack;
        let size = (to_world.matrix3.abs() * magnitude + to_world.translation.abs()).max_element();
        Patch {
            corner: to_world.transform_point3a(corner).extend(self.corner.w),
            sides: self.sides.map(|side| to_world.matrix3 * side),
            area: area.extend(CLEARANCE * size),
        }
    }

    /// The point that two uniform numbers choose, with the weights of the sides.
    pub(super) fn point(&self, u: f32, v: f32) -> (Vec3, [f32; 2]) {
        let [u, v] = weights(self.corner.w, u, v);
        (self.corner.xyz() + Vec3::from(self.sides[0] * u + self.sides[1] * v), [u, v])
    }

    pub(super) fn bounds(&self) -> Aabb {
        let ([u, v], corner) = (self.sides.map(Vec3::from), self.corner.xyz());
        let reaches = match self.corner.w {
            DISK => [u + v, u - v, v - u, -u - v],
            QUAD => [Vec3::ZERO, u, v, u + v],
            _ => [Vec3::ZERO, u, v, v],
        };
        reaches.into_iter().fold(Aabb::EMPTY, |bounds, reach| bounds.include(corner + reach))
    }
}

/// A sphere seen from outside, sampled evenly over the cone that it fills.
pub(super) struct Ball {
    center: Vec3A,
    radius: f32,
    viewer: Vec3A,
    /// Of the cone's half angle.
    sin2: f32,
}

impl Ball {
    fn new([x, y, z, radius]: [f32; 4], viewer: Vec3A) -> Option<Ball> {
        let center = Vec3A::new(x, y, z);
        let sin2 = radius * radius / center.distance_squared(viewer);
        (sin2 < 1.0).then_some(Ball { center, radius, viewer, sin2 })
    }

    /// A normal. It goes by the angle at the centre, which stays accurate for a distant sphere.
    pub(super) fn sample(&self, u: f32, v: f32) -> Vec3A {
        let drop = u * warp::opening(self.sin2);
        let sin2 = drop * (2.0 - drop);
        let cos = sin2 / self.sin2.sqrt() + (1.0 - drop) * (1.0 - sin2 / self.sin2).max(0.0).sqrt();
        warp::cone(normalized(self.viewer - self.center), (1.0 - cos).max(0.0), 1.0, v)
    }

    fn density(&self, point: Vec3A, normal: Vec3A) -> f32 {
        let offset = self.viewer - point;
        let by_angle = warp::cone_density(warp::opening(self.sin2));
        by_angle * normal.dot(normalized(offset)).abs() / offset.length_squared()
    }
}
