//! The textbook triangle test in rational arithmetic.

use std::array::from_fn;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{FromPrimitive, ToPrimitive, Zero};
use octaray::Ray;
use octaray::glam::Vec3;

use crate::meshes::Triangle;

/// In units of 2^-149, of which every `f32` is a whole number.
type Vector = [BigInt; 3];

fn exact(vector: Vec3) -> Vector {
    vector.to_array().map(|value| BigInt::from_f64(f64::from(value) * 2f64.powi(149)).unwrap())
}

fn sub(a: &Vector, b: &Vector) -> Vector {
    from_fn(|i| &a[i] - &b[i])
}

fn cross(a: &Vector, b: &Vector) -> Vector {
    from_fn(|i| &a[(i + 1) % 3] * &b[(i + 2) % 3] - &a[(i + 2) % 3] * &b[(i + 1) % 3])
}

fn dot(a: &Vector, b: &Vector) -> BigInt {
    (0..3).map(|i| &a[i] * &b[i]).sum()
}

/// Where a ray's line meets a triangle, rounded only at the end.
#[derive(Debug)]
pub struct Crossing {
    pub primitive: u32,
    pub t: f64,
    pub u: f64,
    pub v: f64,
    /// Positive for a front face.
    pub det: f64,
    pub on_boundary: bool,
}

/// Triangles as a corner and two edges.
pub struct Oracle(Vec<[Vector; 3]>);

impl Oracle {
    pub fn new(triangles: &[Triangle]) -> Self {
        let edges = |[a, b, c]: [Vector; 3]| [sub(&b, &a), sub(&c, &a), a];
        Self(triangles.iter().map(|corners| edges(corners.map(exact))).collect())
    }

    /// Whether the line lies in the plane of a triangle with an area.
    pub fn in_a_plane(&self, ray: &Ray) -> bool {
        let (origin, direction) = (exact(ray.origin), exact(ray.direction));
        self.0.iter().any(|[e1, e2, a]| {
            let normal = cross(e1, e2);
            let across = [&direction, &sub(&origin, a)].map(|vector| dot(vector, &normal));
            across.iter().all(Zero::is_zero) && !normal.iter().all(Zero::is_zero)
        })
    }

    /// Every triangle that the line meets, by brute force.
    pub fn crossings(&self, ray: &Ray) -> Vec<Crossing> {
        let (origin, direction) = (exact(ray.origin), exact(ray.direction));
        let test = |(primitive, [e1, e2, a]): (u32, &[Vector; 3])| {
            let (s, h) = (sub(&origin, a), cross(&direction, e2));
            let (det, u) = (dot(e1, &h), dot(&s, &h));
            let outside = |weight: &BigInt| !weight.is_zero() && weight.sign() != det.sign();
            if det.is_zero() || outside(&u) {
                return None;
            }
            let q = cross(&s, e1);
            let v = dot(&direction, &q);
            let w = &det - &u - &v;
            if outside(&v) || outside(&w) {
                return None;
            }
            let on_boundary = u.is_zero() || v.is_zero() || w.is_zero();
            let [t, u, v] = [dot(e2, &q), u, v]
                .map(|scaled| BigRational::new_raw(scaled, det.clone()).to_f64().unwrap());
            let det = det.to_f64().unwrap() * 2f64.powi(-3 * 149);
            Some(Crossing { primitive, t, u, v, det, on_boundary })
        };
        (0..).zip(&self.0).filter_map(test).collect()
    }
}
