//! The cold path: the same determinants in `f64`, and exactly where even that leaves doubt.

use std::cmp::Ordering;

use glam::{DVec3, Vec3};
use octaray_math::{Expansion, Ray};

use super::MAX_T;

/// As in the filter, eight roundings and some to spare. Nothing can underflow or overflow here.
const ERROR: f64 = 9.0 * f64::EPSILON / 2.0;

/// A value this many times its error bound is as good as exact once it is rounded to `f32`.
const ACCURATE: f64 = (1 << 26) as f64;

/// Where a ray meets a triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crossing {
    /// The ray's parameter.
    pub t: f32,
    /// The weight of the second corner.
    pub u: f32,
    /// The weight of the third corner.
    pub v: f32,
    /// Whether the point is exactly on an edge or a corner.
    pub on_boundary: bool,
}

/// Decides exactly whether a valid ray meets a triangle with finite corners.
#[cold]
#[inline(never)]
pub fn settle(ray: &Ray, corners: [Vec3; 3], cull_back_faces: bool) -> Option<Crossing> {
    let (origin, direction) = (ray.origin.as_dvec3(), ray.direction.as_dvec3());
    let [a, b, c] = corners.map(DVec3::from);
    let (back, forth, to_a) = (a - b, c - a, a - origin);
    let (normal, moment) = (back.cross(forth), direction.cross(to_a));
    let (u, v) = (forth.dot(moment), back.dot(moment));
    let mut weights = [direction.dot(normal) - u - v, u, v];

    let [reach, first, second] = [to_a, back, forth].map(|edge| edge.abs().element_sum());
    let error = ERROR * direction.abs().max_element() * (reach * (first + second) + first * second);
    let straddle = |weights: &[f64; 3], margin: f64| {
        weights.iter().any(|&w| w > margin) && weights.iter().any(|&w| w < -margin)
    };
    if straddle(&weights, error) {
        return None;
    }
    let rough = weights.iter().sum::<f64>().abs() <= ACCURATE * error;
    for (corner, weight) in weights.iter_mut().enumerate() {
        if rough || weight.abs() <= error {
            *weight = exact_weight(ray, corners[(corner + 1) % 3], corners[(corner + 2) % 3]);
        }
    }
    // Weights of one sign cannot cancel, so their sum is zero only for a ray in the plane.
    let det: f64 = weights.iter().sum();
    if straddle(&weights, 0.0) || det == 0.0 || (cull_back_faces && det < 0.0) {
        return None;
    }

    let mut scaled_t = to_a.dot(normal);
    let t_error = ERROR * reach * first * second;
    if scaled_t.abs() <= ACCURATE * t_error {
        let (t, doubt) = (scaled_t / det, (2.0 * t_error + 1e-6 * scaled_t.abs()) / det.abs());
        if ((t + doubt) as f32) < ray.tmin || ((t - doubt) as f32) > ray.tmax {
            return None;
        }
        scaled_t = exact_scaled_t(ray.origin, corners).estimate();
    }
    // Adding zero clears the sign of a zero, but a hit behind the origin has to stay there.
    let [mut t, u, v] = [scaled_t, weights[1], weights[2]].map(|value| (value / det) as f32 + 0.0);
    if scaled_t / det < 0.0 {
        t = t.min(0f32.next_down());
    }
    let in_range = ray.tmin <= t && t <= ray.tmax && t.abs() < MAX_T;
    in_range.then(|| Crossing { t, u, v, on_boundary: weights.contains(&0.0) })
}

/// The unscaled weight of the corner opposite the edge from `p` to `q`: `d . ((q - o) x (p - o))`.
fn exact_weight(ray: &Ray, p: Vec3, q: Vec3) -> f64 {
    let (o, d) = (ray.origin, ray.direction);
    Expansion::of_triple_products(&[[d, q, p], [d, p, o], [d, o, q]]).estimate()
}

/// `(o - a) . ((b - a) x (c - a))`, multiplied out so that no difference is rounded.
fn exact_scaled_t(o: Vec3, [a, b, c]: [Vec3; 3]) -> Expansion {
    Expansion::of_triple_products(&[[o, a, b], [o, b, c], [o, c, a], [a, c, b]])
}

/// `-d . ((b - a) x (c - a))`
fn exact_det(d: Vec3, [a, b, c]: [Vec3; 3]) -> Expansion {
    Expansion::of_triple_products(&[[d, b, a], [d, c, b], [d, a, c]])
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
    distinct && Vec3::AXES.iter().any(|&axis| exact_det(axis, corners).estimate() != 0.0)
}

/// The exact `t` at which a ray crosses a triangle's plane.
#[derive(Clone, Debug)]
pub struct Distance {
    numerator: Expansion,
    denominator: Expansion,
}

impl Distance {
    /// The distance for a ray that is not parallel to the plane.
    pub fn new(ray: &Ray, corners: [Vec3; 3]) -> Self {
        Self {
            numerator: exact_scaled_t(ray.origin, corners),
            denominator: exact_det(ray.direction, corners),
        }
    }
}

impl Ord for Distance {
    fn cmp(&self, other: &Self) -> Ordering {
        let (left, right) =
            ([&self.numerator, &other.denominator], [&other.numerator, &self.denominator]);
        let order = Expansion::compare_products(left, right);
        let negative = |distance: &Self| distance.denominator.estimate() < 0.0;
        if negative(self) == negative(other) { order } else { order.reverse() }
    }
}

impl PartialOrd for Distance {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Distance {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Distance {}
