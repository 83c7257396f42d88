//! A quick rejection without a branch, for rays that mostly miss.

use octaray_math::{Lanes, Mask, Rays};

use super::filter::{ERROR, edge_error};
use super::{NORM_FLOOR, Triangles};

/// One bit for each lane in which the ray may hit the triangle. It only ever errs towards a hit.
///
/// The determinants are those of [`filter`](super::filter), which fused operations leave within the
/// same bounds. `tmax` has to allow for the error in a reported `t`.
#[inline(always)]
pub fn screen<F: Lanes>(rays: &Rays<F>, triangles: &Triangles<F>) -> u32 {
    let (back, forth) = (triangles.a - triangles.b, triangles.c - triangles.a);
    let to_a = triangles.a - rays.origin;
    let floor = F::splat(NORM_FLOOR);
    let (reach, speed) = (to_a.sum_norm() + floor, rays.direction.max_norm() + floor);
    let (first, second) = (back.sum_norm() + floor, forth.sum_norm() + floor);
    let error = edge_error(speed, reach, first, second, ERROR);
    let t_error = reach * (first * second) * F::splat(ERROR);

    let moment = rays.direction.loose_cross(to_a);
    let (u, v) = (forth.loose_dot(moment), back.loose_dot(moment));
    let normal = back.loose_cross(forth);
    let (det, scaled_t) = (rays.direction.loose_dot(normal), to_a.loose_dot(normal));
    let w = det - u - v;
    let outside = u.min(v).min(w).lt(-error) & u.max(v).max(w).gt(error);

    // With `det` made positive, `t` is negative where `scaled_t` is.
    let (scaled_t, det, zero) = (det.by_sign(-scaled_t, scaled_t), det.abs(), F::splat(0.0));
    let behind = scaled_t.lt(-t_error) & rays.tmin.ge(zero);
    let beyond = scaled_t.gt(rays.tmax.max(zero).loose_mul_add(det + error, t_error));
    !(outside | (det.gt(error) & (behind | beyond))).bits()
}
