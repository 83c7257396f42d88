//! Quick limits on the distance from zero to a primitive. They only cull, so back ends may differ.

use octaray_math::{Lanes, ROUNDOFF, Vector, power_of_two};

/// Covers underflow in a square.
const FLOOR: f32 = power_of_two(-60);

/// Limits on the distance in each lane. Either can be NaN, which limits nothing.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Bounds<F> {
    pub lower: F,
    pub upper: F,
}

impl<F: Lanes> Bounds<F> {
    /// Widened by 32 roundings of the root of `squares`, and without limit if a product of two such
    /// lengths could overflow.
    #[inline(always)]
    fn widened(lower: F, upper: F, squares: F) -> Self {
        let size = (squares * F::splat(4.0)).sqrt();
        let margin = size.loose_mul_add(F::splat(16.0 * ROUNDOFF), F::splat(FLOOR));
        Self { lower: lower - margin, upper: upper + margin }
    }
}

#[inline(always)]
fn dot<F: Lanes>(a: Vector<F>, b: Vector<F>) -> F {
    a.z.loose_mul_add(b.z, a.y.loose_mul_add(b.y, a.x * b.x))
}

/// The share of an edge at which it is nearest, given its square and its product with its start. Then
/// half of what that takes off the start's square.
#[inline(always)]
fn along<F: Lanes>(square: F, product: F) -> (F, F) {
    let share = (-product / square).max(F::splat(0.0)).min(F::splat(1.0));
    (share, share * (share * F::splat(0.5)).loose_mul_add(square, product))
}

/// The limits for triangles, whose corners may each have been rounded three times.
///
/// Any point of a triangle gives an upper limit, and the plane across the way to it that touches the
/// triangle gives a lower one. So the point may be as rough as it comes out on a sliver.
#[inline(always)]
pub fn triangle_bounds<F: Lanes>([a, b, c]: [Vector<F>; 3]) -> Bounds<F> {
    let (zero, one) = (F::splat(0.0), F::splat(1.0));
    let (first, second, third) = (b - a, c - a, c - b);
    let (d11, d12, d22) = (dot(first, first), dot(first, second), dot(second, second));
    let (a1, a2) = (dot(a, first), dot(a, second));

    let ((s, on_first), (t, on_second)) = (along(d11, a1), along(d22, a2));
    let (r, from_b) = along(dot(third, third), dot(b, third));
    let on_third = from_b + d11.loose_mul_add(F::splat(0.5), a1);
    let by_first = on_first.lt(on_second);
    let by_third = on_third.lt(on_first.min(on_second));
    let s = F::select(by_third, one - r, F::select(by_first, s, zero));
    let t = F::select(by_third, r, F::select(by_first, zero, t));

    let scale = one / d11.loose_mul_add(d22, -(d12 * d12));
    let u = d12.loose_mul_add(a2, -(d22 * a1)) * scale;
    let v = d12.loose_mul_add(a1, -(d11 * a2)) * scale;
    let is_over_face = u.ge(zero) & v.ge(zero) & (u + v).le(one);
    let (u, v) = (F::select(is_over_face, u, s), F::select(is_over_face, v, t));

    let way = second.loose_mul_add(Vector::all(v), first.loose_mul_add(Vector::all(u), a));
    let square = dot(way, way);
    let length = square.sqrt();
    let least = dot(way, a) + dot(way, first).min(dot(way, second)).min(zero);
    let lower = least / length;
    Bounds::widened(F::select(lower.lt(length), lower, length), length, square + d11 + d22)
}

/// The limits for the surfaces of spheres.
#[inline(always)]
pub fn sphere_bounds<F: Lanes>(centers: Vector<F>, radii: F) -> Bounds<F> {
    let square = dot(centers, centers);
    let distance = (square.sqrt() - radii).abs();
    Bounds::widened(distance, distance, square + radii * radii)
}
