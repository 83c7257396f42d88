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

impl<F: Lanes> Default for Bounds<F> {
    #[inline(always)]
    fn default() -> Self {
        Self { lower: F::splat(0.0), upper: F::splat(f32::INFINITY) }
    }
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

/// The lanes whose triangles are certainly beyond a radius, as the plane across the way to the middle of
/// their second and third corner shows. Each lane has its third corner from its neighbour.
///
/// It is tight where they are small for their distance. The radius has to allow for 16 roundings of their
/// largest distance.
#[inline(always)]
pub fn pairs_beyond<F: Lanes>(a: Vector<F>, b: Vector<F>, radius: F) -> F::Mask {
    let (way, floor) = (b + b.swap_neighbours(), F::splat(FLOOR * FLOOR));
    let (of_b, square) = (dot(b, way), way.loose_dot_add(way, floor));
    let least = dot(a, way).min(of_b).min(of_b.swap_neighbours());
    (least * least.abs()).gt(radius.loose_mul_add(radius, floor).loose_mul_add(square, floor))
}

/// Triangles on the way to their limits. That takes three steps, each with a long chain of operations, so
/// callers take several leaves through one step before the next.
///
/// Any point of a triangle gives an upper limit, and the plane across the way to it that touches the
/// triangle gives a lower one. So the point may be as rough as it comes out on a sliver.
#[derive(Clone, Copy)]
pub struct Sides<F> {
    a: Vector<F>,
    first: Vector<F>,
    second: Vector<F>,
    /// The squares of the sides from `a` and of the third, and their products with their starts.
    squares: [F; 3],
    starts: [F; 3],
    /// The product of the first two.
    mixed: F,
}

impl<F: Lanes> Default for Sides<F> {
    #[inline(always)]
    fn default() -> Self {
        Self::new([Vector::all(F::splat(0.0)); 3])
    }
}

impl<F: Lanes> Sides<F> {
    /// Each corner may have been rounded three times.
    #[inline(always)]
    pub fn new([a, b, c]: [Vector<F>; 3]) -> Self {
        let (first, second, third) = (b - a, c - a, c - b);
        let squares = [dot(first, first), dot(second, second), dot(third, third)];
        let starts = [dot(a, first), dot(a, second), dot(b, third)];
        Self { a, first, second, squares, starts, mixed: dot(first, second) }
    }

    /// The weights of the second and third corner at about the nearest point.
    #[inline(always)]
    pub fn weights(&self) -> [F; 2] {
        let (zero, one) = (F::splat(0.0), F::splat(1.0));
        let Self { squares: [d11, d22, d33], starts: [a1, a2, b3], mixed: d12, .. } = *self;
        let ((s, on_first), (t, on_second), (r, from_b)) =
            (along(d11, a1), along(d22, a2), along(d33, b3));
        let on_third = from_b + d11.loose_mul_add(F::splat(0.5), a1);
        let (by_first, by_third) = (on_first.lt(on_second), on_third.lt(on_first.min(on_second)));
        let s = F::select(by_third, one - r, F::select(by_first, s, zero));
        let t = F::select(by_third, r, F::select(by_first, zero, t));

        let scale = one / d11.loose_mul_add(d22, -(d12 * d12));
        let u = d12.loose_mul_add(a2, -(d22 * a1)) * scale;
        let v = d12.loose_mul_add(a1, -(d11 * a2)) * scale;
        let is_over_face = u.ge(zero) & v.ge(zero) & (u + v).le(one);
        [F::select(is_over_face, u, s), F::select(is_over_face, v, t)]
    }

    /// The limits from the point with those weights.
    #[inline(always)]
    pub fn bounds(&self, [u, v]: [F; 2]) -> Bounds<F> {
        let Self { a, first, second, squares: [d11, d22, _], .. } = *self;
        let way = second.loose_mul_add(Vector::all(v), first.loose_mul_add(Vector::all(u), a));
        let square = dot(way, way);
        let least = dot(way, a) + dot(way, first).min(dot(way, second)).min(F::splat(0.0));
        let length = square.sqrt();
        let lower = least / length;
        Bounds::widened(F::select(lower.lt(length), lower, length), length, square + d11 + d22)
    }
}

/// The limits for the surfaces of spheres.
#[inline(always)]
pub fn sphere_bounds<F: Lanes>(centers: Vector<F>, radii: F) -> Bounds<F> {
    let square = dot(centers, centers);
    let distance = (square.sqrt() - radii).abs();
    Bounds::widened(distance, distance, square + radii * radii)
}
