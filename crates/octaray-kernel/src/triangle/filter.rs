//! Möller–Trumbore in `f32` lanes, with a bound on its rounding error.

use octaray_math::{Hits, Lanes, Mask, ROUNDOFF, Rays, Vector, power_of_two};

use super::{MAX_T, NORM_FLOOR, Triangles};
use crate::Label;

/// No term of a triple product meets more than eight roundings. The rest covers the rounding of the
/// bound itself.
const ERROR: f32 = 8.25 * ROUNDOFF;

/// The most that cancellation may magnify [`ERROR`] in each of the two parts of `t`, which is then
/// right to within 9e-5.
const MAX_CANCELLATION: f32 = 90.0;

/// What [`filter`] could decide.
#[derive(Clone, Copy)]
pub struct Filtered<F: Lanes> {
    /// The certain hits.
    pub hits: Hits<F>,
    /// Those of them that are on a triangle's front.
    pub front: F::Mask,
    /// One bit for each lane that is left to [`settle`](super::settle).
    pub unsure: u32,
    /// Those of them that certainly hit, though their `t` is not good enough to report.
    pub rough: u32,
}

/// Tests the ray in each `active` lane against the triangle in that lane, whose corners are in their
/// order of testing. Either side may be a splat. `None` means that all of them certainly miss.
#[inline(always)]
pub fn filter<F: Lanes>(
    rays: &Rays<F>,
    triangles: &Triangles<F>,
    active: u32,
    cull_back_faces: bool,
) -> Option<Filtered<F>> {
    // Cramer's rule, with signs chosen so that two cross products serve all four determinants.
    let (back, forth) = (triangles.a - triangles.b, triangles.c - triangles.a);
    let to_a = triangles.a - rays.origin;
    let normal = back.cross(forth);
    let moment = rays.direction.cross(to_a);
    let (det, u, v) = (rays.direction.dot(normal), forth.dot(moment), back.dot(moment));
    let w = det - u - v;

    let floor = F::splat(NORM_FLOOR);
    let (reach, speed) = (to_a.sum_norm() + floor, rays.direction.max_norm() + floor);
    let error = edge_error(speed, reach, back.sum_norm() + floor, forth.sum_norm() + floor, ERROR);

    // The line meets the triangle unless two of the three weights have opposite signs.
    let (lowest, highest) = (u.min(v).min(w), u.max(v).max(w));
    let possible = active & !(lowest.lt(-error) & highest.gt(error)).bits();
    if possible == 0 {
        return None;
    }
    let front = lowest.gt(error);
    let inside = front | highest.lt(-error);

    let scaled_t = to_a.dot(normal);
    let (t, inverse) = (scaled_t / det, F::splat(1.0) / det);
    let products = cross_magnitudes(back.abs(), forth.abs());
    let underflow = F::splat(power_of_two(-64));
    let t_terms = to_a.abs().dot(products) + reach * underflow;
    let det_terms = rays.direction.abs().dot(products) + speed * underflow;
    let most = F::splat(MAX_CANCELLATION);
    let sound_det = inside & det_terms.lt(det.abs() * most) & t.abs().lt(F::splat(MAX_T));
    let sound = sound_det & t_terms.lt(scaled_t.abs() * most) & t.abs().gt(F::splat(0.0));

    // A ray that starts near the triangle's plane has an unsound `t`, but mostly out of its range.
    let t_error = t.abs() * F::splat(power_of_two(-12))
        + t_terms * inverse.abs() * F::splat(9.0 * ROUNDOFF)
        + F::splat(f32::MIN_POSITIVE);
    let beyond = sound_det & ((t + t_error).lt(rays.tmin) | (t - t_error).gt(rays.tmax));

    let facing = if cull_back_faces { front } else { inside };
    let found = F::Mask::from_bits(active) & sound & facing & rays.spans(t);
    let [once, twice] = Label::given_turns(triangles.label);
    let second = F::select(once, w, F::select(twice, v, u));
    let third = F::select(once, u, F::select(twice, w, v));
    let unsure = possible & !(sound | beyond).bits();
    let within = sound_det & facing & (t - t_error).gt(rays.tmin) & (t + t_error).lt(rays.tmax);
    Some(Filtered {
        hits: Hits { found, t, u: second * inverse, v: third * inverse },
        front,
        unsure,
        rough: if unsure == 0 { 0 } else { unsure & within.bits() },
    })
}

/// The lanes in which a ray certainly meets the plane of its triangle behind its origin, as it does if it
/// has just left that. The corners may be in any order.
#[inline(always)]
pub fn behind<F: Lanes>(rays: &Rays<F>, triangles: &Triangles<F>) -> F::Mask {
    let (back, forth) = (triangles.a - triangles.b, triangles.c - triangles.a);
    let (to_a, normal) = (triangles.a - rays.origin, back.cross(forth));
    let floor = F::splat(power_of_two(-96));
    let products = cross_magnitudes(back.abs(), forth.abs()) + Vector::all(floor);
    let (scaled_t, det) = (to_a.dot(normal), rays.direction.dot(normal));
    let t_error = to_a.abs().loose_dot_add(products, floor) * F::splat(ERROR);
    let det_error = rays.direction.abs().loose_dot_add(products, floor) * F::splat(ERROR);
    scaled_t.xor_bits(det.and_bits(F::splat(-0.0))).lt(-t_error) & det.abs().gt(det_error)
}

/// A bound on the error of all three unscaled weights, from the norms of the direction, of the way
/// to the first corner and of the two edges, if each of their terms is off by at most `relative`.
///
/// The detour through 2^32 makes the bound infinite wherever a weight could have overflowed.
#[inline(always)]
pub(super) fn edge_error<F: Lanes>(speed: F, reach: F, back: F, forth: F, relative: f32) -> F {
    let terms = speed * F::splat(power_of_two(32)) * (reach * (back + forth) + back * forth);
    terms * F::splat(relative * power_of_two(-32))
}

/// The cross product with its differences turned into sums.
#[inline(always)]
fn cross_magnitudes<F: Lanes>(a: Vector<F>, b: Vector<F>) -> Vector<F> {
    Vector::new(a.y * b.z + a.z * b.y, a.z * b.x + a.x * b.z, a.x * b.y + a.y * b.x)
}
