//! Exact predicates: determinants as sums of triple products.

use std::iter;

use glam::{DMat3, DVec3, Vec3};
use octaray_math::{Expansion, Ray};

/// As in the filter, eight roundings and some to spare. Nothing can underflow or overflow here.
pub(crate) const ERROR: f64 = 9.0 * f64::EPSILON / 2.0;

/// A sum of triple products, with the right sign and a relative error of a few roundings.
fn exact_sum(triples: &[[Vec3; 3]]) -> f64 {
    Expansion::of_triple_products(triples).estimate()
}

/// The unscaled weight of the corner opposite the edge from `p` to `q`: `d . ((q - o) x (p - o))`.
pub(crate) fn exact_weight(ray: &Ray, p: Vec3, q: Vec3) -> f64 {
    let (o, d) = (ray.origin, ray.direction);
    exact_sum(&[[d, q, p], [d, p, o], [d, o, q]])
}

/// `(o - a) . ((b - a) x (c - a))`, multiplied out so that no difference is rounded.
pub(crate) fn exact_scaled_t(o: Vec3, [a, b, c]: [Vec3; 3]) -> f64 {
    exact_sum(&[[o, a, b], [o, b, c], [o, c, a], [a, c, b]])
}

/// `-d . ((b - a) x (c - a))`
fn exact_det(d: Vec3, [a, b, c]: [Vec3; 3]) -> f64 {
    exact_sum(&[[d, b, a], [d, c, b], [d, a, c]])
}

/// Whether three finite points are not on one line.
#[inline]
pub fn has_area(corners: [Vec3; 3]) -> bool {
    let [a, b, c] = corners.map(DVec3::from);
    let (first, second) = (b - a, c - a);
    let error = ERROR * first.abs().element_sum() * second.abs().element_sum();
    if first.cross(second).abs().max_element() > error {
        return true;
    }
    let distinct = a != b && b != c && c != a;
    distinct && Vec3::AXES.iter().any(|&axis| exact_det(axis, corners) != 0.0)
}

/// A value that is positive if a direction meets the front of a triangle, and whether rounding has
/// certainly left its sign alone.
#[inline(always)]
pub fn rounded_det(d: DVec3, [a, b, c]: [DVec3; 3]) -> (f64, bool) {
    let (first, second) = (b - a, c - a);
    let det = -d.dot(first.cross(second));
    let error =
        ERROR * d.abs().max_element() * first.abs().element_sum() * second.abs().element_sum();
    (det, det.abs() > error)
}

/// [`exact_det`], or a rounded value that has its sign.
#[inline]
fn signed_det(direction: Vec3, corners: [Vec3; 3]) -> f64 {
    match rounded_det(direction.into(), corners.map(DVec3::from)) {
        (det, true) => det,
        _ => exact_det(direction, corners),
    }
}

/// Decides exactly whether a finite direction meets the front of a triangle.
#[inline]
pub fn faces(direction: Vec3, corners: [Vec3; 3]) -> bool {
    signed_det(direction, corners) > 0.0
}

/// Decides exactly whether a valid ray's line lies in the plane of a triangle with an area, and meets
/// the triangle.
pub fn runs_within(ray: &Ray, corners: [Vec3; 3]) -> bool {
    let (o, d) = (ray.origin, ray.direction);
    // Seen along an axis that is not in the plane, each corner is on the line or on one side of it.
    let passes_by = |axis: &Vec3| {
        let sides = corners.map(|corner| exact_sum(&[[*axis, d, corner], [*axis, o, d]]));
        sides.iter().all(|&side| side > 0.0) || sides.iter().all(|&side| side < 0.0)
    };
    signed_det(d, corners) == 0.0
        && exact_scaled_t(o, corners) == 0.0
        && !Vec3::AXES.iter().any(passes_by)
}

/// An infinitely small move of a ray's origin that takes the ray off every edge and corner:
/// Edelsbrunner and Mücke (1990), "Simulation of simplicity".
///
/// The origin moves by `e` towards the centroid of a triangle, by `e^2` and `e^3` towards two of its
/// corners, and by higher powers along the axes. The axes count only where the triangle was rounded
/// on its way from other coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Perturbation {
    origin: Vec3,
    corners: [Vec3; 3],
}

impl Perturbation {
    /// The move that takes a ray from `origin` on a triangle's boundary into its interior.
    pub fn into_triangle(origin: Vec3, corners: [Vec3; 3]) -> Self {
        Self { origin, corners }
    }

    /// The same move in other coordinates, given the linear part of the map to them.
    #[must_use]
    pub fn transformed(&self, matrix: DMat3) -> Self {
        let map = |point: Vec3| {
            let mapped = (matrix * point.as_dvec3()).as_vec3();
            if mapped.is_finite() { mapped } else { Vec3::ZERO }
        };
        Self { origin: map(self.origin), corners: self.corners.map(map) }
    }

    /// Whether a ray that [hits](super::settle) a triangle still does so once it is moved.
    pub fn keeps(&self, ray: &Ray, corners: [Vec3; 3]) -> bool {
        let (d, front) = (ray.direction, faces(ray.direction, corners));
        let [a, b, c] = corners;
        [(b, c), (c, a), (a, b)].into_iter().all(|(p, q)| {
            // A weight is affine in the origin, so each move adds a term of its own order.
            let change = |from: Vec3, targets: &[Vec3]| {
                let terms = |&to: &Vec3| [[d, p, to], [d, to, q], [d, from, p], [d, q, from]];
                exact_sum(&targets.iter().flat_map(terms).collect::<Vec<_>>())
            };
            let inwards = [&self.corners[..], &self.corners[..1], &self.corners[1..2]];
            let mut terms = iter::once(exact_weight(ray, p, q))
                .chain(inwards.into_iter().map(|targets| change(self.origin, targets)))
                .chain(Vec3::AXES.into_iter().map(|axis| change(Vec3::ZERO, &[axis])));
            terms.find(|&term| term != 0.0).is_some_and(|weight| (weight > 0.0) == front)
        })
    }
}
