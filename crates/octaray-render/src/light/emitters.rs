//! Emissive surfaces, sampled by their power.
//!
//! A sample picks an object, then one of its pieces (a triangle, a sphere, the face of a box), then
//! a point in the piece's own coordinates. So instances share their tables, and any transform works.
//! Planes and implicit surfaces have no pieces: only rays that hit them find their light.

use std::collections::HashMap;
use std::f32::consts::PI;

use glam::{Mat3, Vec2, Vec3, Vec3A, Vec4};
use octaray::Hit;
use octaray_scene::contents::Form;

use super::{CLEARANCE, Incident};
use crate::shading::{Instance, Prototype, Shading};
use crate::vector::{cross, normalized};
use crate::warp::{self, Distribution, luminance};

pub(crate) struct Emitters {
    /// In the order of their objects.
    emitters: Vec<Emitter>,
    /// `None` if no emitter has pieces.
    by_power: Option<Distribution>,
    pieces: Vec<Option<Distribution>>,
}

struct Emitter {
    object: u32,
    /// An index into [`Emitters::pieces`].
    pieces: usize,
    /// How the object's transform scales volumes.
    volume: f32,
}

/// A point of a piece, in its prototype's coordinates.
struct Local {
    point: Vec3A,
    /// The normal, times the area that the point stands for: the inverse of its density.
    area: Vec3A,
    weights: Vec2,
    /// The sum of the magnitudes of the terms that make up the point.
    magnitude: Vec3A,
}

impl Emitters {
    /// `None` if nothing emits.
    pub(crate) fn new(shading: &Shading) -> Option<Emitters> {
        let (mut emitters, mut pieces, mut known) = (Vec::new(), Vec::new(), HashMap::new());
        for (object, instance) in shading.instances.iter().enumerate() {
            if !shading.materials_of(instance).any(|material| material.emits()) {
                continue;
            }
            let prototype = shading.prototype(instance);
            let power = |piece: usize| {
                let emission = shading.material(instance, piece as u32).emission;
                f64::from(area(prototype, piece)) * f64::from(luminance(emission.into()))
            };
            let table =
                *known.entry((instance.prototype, instance.material)).or_insert_with(|| {
                    pieces.push(Distribution::new((0..count(prototype)).map(power)));
                    pieces.len() - 1
                });
            let volume = Mat3::from(instance.to_world.matrix3).determinant().abs();
            emitters.push(Emitter { object: object as u32, pieces: table, volume });
        }
        let by_power = Distribution::new(emitters.iter().map(|emitter| {
            let side = libm::cbrt(f64::from(emitter.volume));
            pieces[emitter.pieces].as_ref().map_or(0.0, Distribution::total) * side * side
        }));
        (!emitters.is_empty()).then_some(Emitters { emitters, by_power, pieces })
    }

    /// Picks a point on an emitter to light `from`.
    #[inline]
    pub(crate) fn sample(&self, shading: &Shading, from: Vec3A, u: Vec4) -> Option<Incident> {
        let by_power = self.by_power.as_ref()?;
        let index = by_power.choose(u.z).0;
        let emitter = &self.emitters[index];
        let pieces = self.pieces[emitter.pieces].as_ref()?;
        let piece = pieces.choose(u.w).0;
        let instance = &shading.instances[emitter.object as usize];
        let viewer = instance.to_local.transform_point3a(from);
        let local = sample_piece(shading.prototype(instance), piece, viewer, u.x, u.y)?;

        let point = instance.to_world.transform_point3a(local.point);
        let area = instance.to_local.matrix3.transpose() * local.area * emitter.volume;
        let normal = normalized(area);
        let distance2 = point.distance_squared(from);
        let direction = (point - from) / distance2.sqrt();
        let facing = -area.dot(direction);
        let at = shading.point(emitter.object, piece as u32, local.weights, point, normal);
        let radiance = at.emission(facing > 0.0) * at.coverage();
        let spread = by_power.chance(index) * pieces.chance(piece) * distance2;
        let (density, weight) = (spread / facing.abs(), radiance * (facing.abs() / spread));
        let to_world = &instance.to_world;
        let size =
            (to_world.matrix3.abs() * local.magnitude + to_world.translation.abs()).max_element();
        let source = Some(point + normal * (CLEARANCE * size).copysign(facing));
        (density > 0.0).then_some(Incident { direction, source, weight, density })
    }

    /// The density by solid angle with which [`Emitters::sample`] picks this hit from `from`.
    pub(crate) fn density(
        &self,
        shading: &Shading,
        from: Vec3A,
        hit: &Hit,
        point: Vec3A,
        normal: Vec3A,
    ) -> Option<f32> {
        let index =
            self.emitters.binary_search_by_key(&hit.object, |emitter| emitter.object).ok()?;
        let emitter = &self.emitters[index];
        let pieces = self.pieces[emitter.pieces].as_ref()?;
        let instance = &shading.instances[hit.object as usize];
        let local_normal = instance.to_world.matrix3.transpose() * normal;
        let prototype = shading.prototype(instance);
        let (piece, local) = piece_density(prototype, instance, hit, from, point, local_normal)?;
        let by_area = self.by_power.as_ref()?.chance(index) * pieces.chance(piece) * local;
        let cos = normal.dot(normalized(point - from)).abs();
        let stretch = emitter.volume / local_normal.length();
        Some(by_area * point.distance_squared(from) / (stretch * cos)).filter(|d| !d.is_nan())
    }
}

fn count(prototype: &Prototype) -> usize {
    match &prototype.form {
        Form::Mesh(_) | Form::Sphere(_) | Form::Spheres(_) => prototype.geometry.primitives(),
        Form::Quad { .. } | Form::Disk { .. } => 1,
        Form::Box { .. } => 6,
        Form::Plane { .. } | Form::Implicit { .. } => 0,
    }
}

/// A corner and two sides of a triangle, a quad or the face of a box. Faces go -X, +X, -Y and so on.
#[inline]
fn sides(prototype: &Prototype, piece: usize) -> Option<[Vec3A; 3]> {
    let sides = match prototype.form {
        Form::Quad { corner, u, v } => [corner, u, v],
        Form::Box { min, max } => {
            let [along, u, v] = [0, 1, 2].map(|i| Vec3::AXES[(piece / 2 + i) % 3] * (max - min));
            if piece % 2 == 1 { [min + along, u, v] } else { [min, v, u] }
        }
        _ => prototype.geometry.triangle(piece as u32).map(|[a, b, c]| [a, b - a, c - a])?,
    };
    Some(sides.map(Vec3A::from))
}

fn area(prototype: &Prototype, piece: usize) -> f32 {
    let spanned = || sides(prototype, piece).map_or(0.0, |[_, u, v]| cross(u, v).length());
    match prototype.form {
        Form::Sphere(_) | Form::Spheres(_) => {
            let [.., radius] = prototype.form.spheres()[piece];
            4.0 * PI * radius * radius
        }
        Form::Disk { radius, .. } => PI * radius * radius,
        Form::Mesh(_) => spanned() / 2.0,
        _ => spanned(),
    }
}

#[inline]
fn sample_piece(
    prototype: &Prototype,
    piece: usize,
    viewer: Vec3A,
    u: f32,
    v: f32,
) -> Option<Local> {
    let (weights, share) = match prototype.form {
        Form::Sphere(_) | Form::Spheres(_) => {
            return Ball::new(prototype.form.spheres()[piece], viewer).map(|b| b.sample(u, v));
        }
        Form::Disk { center, radius, .. } => {
            let (axes, weights) = (prototype.axes, warp::disk(u, v) * radius);
            let point = (center + axes[0] * weights.x + axes[1] * weights.y).into();
            let area = (axes[0].cross(axes[1]) * area(prototype, piece)).into();
            return Some(Local { point, area, weights, magnitude: (center.abs() + radius).into() });
        }
        Form::Mesh(_) => (Vec2::new(1.0 - v, v) * u.sqrt(), 0.5),
        _ => (Vec2::new(u, v), 1.0),
    };
    let [corner, side1, side2] = sides(prototype, piece)?;
    let point = corner + side1 * weights.x + side2 * weights.y;
    let magnitude = corner.abs() + side1.abs() + side2.abs();
    Some(Local { point, area: cross(side1, side2) * share, weights, magnitude })
}

/// The piece that was hit, and the density by its own area with which the point is picked.
fn piece_density(
    prototype: &Prototype,
    instance: &Instance,
    hit: &Hit,
    from: Vec3A,
    point: Vec3A,
    local_normal: Vec3A,
) -> Option<(usize, f32)> {
    let piece = match prototype.form {
        Form::Sphere(_) | Form::Spheres(_) => {
            let piece = hit.primitive as usize;
            let ball = Ball::new(
                prototype.form.spheres()[piece],
                instance.to_local.transform_point3a(from),
            )?;
            let point = instance.to_local.transform_point3a(point);
            return Some((piece, ball.density(point, normalized(local_normal))));
        }
        Form::Mesh(_) => hit.primitive as usize,
        Form::Box { .. } => {
            let axis = local_normal.abs().max_position();
            2 * axis + usize::from(local_normal[axis] > 0.0)
        }
        _ => 0,
    };
    Some((piece, 1.0 / area(prototype, piece)))
}

/// A sphere seen from outside, sampled evenly over the cone that it fills.
struct Ball {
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

    /// Goes by the angle at the centre, which stays accurate for a distant sphere.
    fn sample(&self, u: f32, v: f32) -> Local {
        let drop = u * warp::opening(self.sin2);
        let sin2 = drop * (2.0 - drop);
        let cos = sin2 / self.sin2.sqrt() + (1.0 - drop) * (1.0 - sin2 / self.sin2).max(0.0).sqrt();
        let normal =
            warp::cone(normalized(self.viewer - self.center), (1.0 - cos).max(0.0), 1.0, v);
        let point = self.center + normal * self.radius;
        let (area, magnitude) =
            (normal / self.density(point, normal), self.center.abs() + self.radius);
        Local { point, area, weights: Vec2::ZERO, magnitude }
    }

    fn density(&self, point: Vec3A, normal: Vec3A) -> f32 {
        let offset = self.viewer - point;
        let by_angle = warp::cone_density(warp::opening(self.sin2));
        by_angle * normal.dot(normalized(offset)).abs() / offset.length_squared()
    }
}
