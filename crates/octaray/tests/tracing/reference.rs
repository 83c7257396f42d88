//! The analytic shapes in `f64`, by other formulas than the library's.

use std::f64::consts::{PI, TAU};

use octaray::Geometry;
use octaray::glam::{DMat3, DVec3, Vec3};

use crate::random::Random;

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Sphere { center: Vec3, radius: f32 },
    Plane { point: Vec3, normal: Vec3 },
    Quad { corner: Vec3, u: Vec3, v: Vec3 },
    Disk { center: Vec3, normal: Vec3, radius: f32 },
    Cuboid { min: Vec3, max: Vec3 },
}

#[derive(Clone, Copy, Debug)]
pub struct Crossing {
    pub t: f64,
    pub normal: DVec3,
    pub uv: [f64; 2],
}

impl Shape {
    /// One of each kind, within about `size` of the origin.
    pub fn random(random: &mut Random, size: f32) -> [Shape; 5] {
        let center = 0.3 * size * random.point();
        let radius = size * random.between(0.4, 1.0);
        let normal = random.point() * random.pick(&[1.0, 1e-20, 1e20]);
        let u = size * random.direction();
        let v = u.any_orthogonal_vector() + random.between(-1.0, 1.0) * u;
        let half = size * (0.1 + 0.8 * random.point().abs());
        [
            Shape::Sphere { center, radius },
            Shape::Plane { point: center, normal },
            Shape::Quad { corner: center - 0.5 * (u + v), u, v },
            Shape::Disk { center, normal, radius },
            Shape::Cuboid { min: center - half, max: center + half },
        ]
    }

    pub fn geometry(self) -> Geometry {
        match self {
            Shape::Sphere { center, radius } => Geometry::sphere(center, radius),
            Shape::Plane { point, normal } => Geometry::plane(point, normal),
            Shape::Quad { corner, u, v } => Geometry::quad(corner, u, v),
            Shape::Disk { center, normal, radius } => Geometry::disk(center, normal, radius),
            Shape::Cuboid { min, max } => Geometry::cuboid(min, max),
        }
        .unwrap()
    }

    /// Where a whole line crosses the shape, in order.
    pub fn crossings(self, origin: DVec3, direction: DVec3) -> Vec<Crossing> {
        // Solves `origin + t * direction = corner + a * u + b * v` as a linear system.
        let flat = |corner: DVec3, u: DVec3, v: DVec3| {
            let system = DMat3::from_cols(u, v, -direction);
            (system.determinant() != 0.0).then(|| {
                let [a, b, t] = (system.inverse() * (origin - corner)).to_array();
                Crossing { t, normal: u.cross(v).normalize(), uv: [a, b] }
            })
        };
        let in_square = |c: &Crossing| c.uv.iter().all(|share| (0.0..=1.0).contains(share));
        let mut crossings: Vec<Crossing> = match self {
            Shape::Sphere { center, radius } => {
                let (from, radius) = (origin - center.as_dvec3(), f64::from(radius));
                let (a, b) = (direction.length_squared(), from.dot(direction));
                let root = (b * b - a * (from.length_squared() - radius * radius)).sqrt();
                let at = |t: f64| {
                    let normal = (from + t * direction) / radius;
                    let longitude = (-normal.z).atan2(normal.x) + PI;
                    Crossing { t, normal, uv: [longitude / TAU, (-normal.y).acos() / PI] }
                };
                if root >= 0.0 { vec![at((-b - root) / a), at((-b + root) / a)] } else { vec![] }
            }
            Shape::Plane { point, normal } => {
                let (u, v) = frame(normal);
                flat(point.into(), u, v).into_iter().collect()
            }
            Shape::Quad { corner, u, v } => {
                flat(corner.into(), u.into(), v.into()).into_iter().filter(in_square).collect()
            }
            Shape::Disk { center, normal, radius } => {
                let (u, v) = frame(normal);
                let polar = flat(center.into(), u, v).map(|crossing| {
                    let [x, y] = crossing.uv;
                    let uv = [(y.atan2(x) / TAU).rem_euclid(1.0), x.hypot(y) / f64::from(radius)];
                    Crossing { uv, ..crossing }
                });
                polar.into_iter().filter(in_square).collect()
            }
            Shape::Cuboid { min, max } => {
                let sides = DVec3::AXES.map(|axis| axis * (max.as_dvec3() - min.as_dvec3()));
                let faces =
                    [(0, 2, 1), (1, 0, 2), (2, 0, 1)].into_iter().flat_map(|(axis, u, v)| {
                        [0.0, 1.0].map(|high| {
                            let crossing =
                                flat(min.as_dvec3() + high * sides[axis], sides[u], sides[v])?;
                            Some(Crossing {
                                normal: (2.0 * high - 1.0) * DVec3::AXES[axis],
                                ..crossing
                            })
                        })
                    });
                faces.flatten().filter(in_square).collect()
            }
        };
        crossings.sort_by(|a, b| a.t.total_cmp(&b.t));
        crossings
    }
}

/// The directions of `u` and `v` on a plane, as the documentation gives them.
fn frame(normal: Vec3) -> (DVec3, DVec3) {
    let normal = normal.as_dvec3().normalize();
    let guide = if normal.x.abs() > 0.75 { -DVec3::Z * normal.x.signum() } else { DVec3::X };
    let v = normal.cross(guide).normalize();
    (v.cross(normal), v)
}
