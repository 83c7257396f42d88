//! Determinants that are zero for a plain reason, as for rays aimed at the posts and edges of a grid.
//!
//! These spare the expansions. Each test is exact, and may fail to notice a zero.

use octaray_math::{Doubles, Truths};

use super::triple::{Triple, cross, difference};

/// Takes from the lanes in which each corner's weight is `open` those in which it is zero.
#[inline(always)]
pub(super) fn strike_weights<const N: usize>(
    open: [Truths<N>; 3],
    [origin, direction]: [Triple<N>; 2],
    [a, b, c]: [Triple<N>; 3],
) -> [Truths<N>; 3] {
    let any = |[a, b, c]: [Truths<N>; 3]| (a | b | c).any();
    if !any(open) {
        return open;
    }
    // The ray starts at an end of the opposite edge, or runs through one along an axis.
    let [x, y, z] = is_zero(direction);
    let free = [y & z, z & x, x & y];
    let open =
        strike(open, [agree(a, origin, free), agree(b, origin, free), agree(c, origin, free)]);
    if !any(open) {
        return open;
    }

    // Products of two `f32` are exact, so these cross products are zero only where they should be.
    let [a, b, c] = [exact_way(origin, a), exact_way(origin, b), exact_way(origin, c)];
    let open = [
        open[0] & !vanishes(b, c, [x, y, z]),
        open[1] & !vanishes(c, a, [x, y, z]),
        open[2] & !vanishes(a, b, [x, y, z]),
    ];
    if !any(open) {
        return open;
    }
    let never = [Truths::from_bits(0); 3];
    strike(
        open,
        [
            vanishes(a, direction, never),
            vanishes(b, direction, never),
            vanishes(c, direction, never),
        ],
    )
}

/// Whether the origin is a corner, or shares a coordinate with all three.
#[inline(always)]
pub(super) fn starts_in_plane<const N: usize>(
    origin: Triple<N>,
    [a, b, c]: [Triple<N>; 3],
) -> Truths<N> {
    let never = [Truths::from_bits(0); 3];
    let mut plain = agree(a, origin, never) | agree(b, origin, never) | agree(c, origin, never);
    for axis in 0..3 {
        plain =
            plain | a[axis].eq(origin[axis]) & b[axis].eq(origin[axis]) & c[axis].eq(origin[axis]);
    }
    plain
}

/// Where the ray runs through a corner, the weights of the other two are zero.
#[inline(always)]
fn strike<const N: usize>([u, v, w]: [Truths<N>; 3], [a, b, c]: [Truths<N>; 3]) -> [Truths<N>; 3] {
    [u & !(b | c), v & !(c | a), w & !(a | b)]
}

#[inline(always)]
fn is_zero<const N: usize>([x, y, z]: Triple<N>) -> [Truths<N>; 3] {
    let zero = Doubles::splat(0.0);
    [x.eq(zero), y.eq(zero), z.eq(zero)]
}

/// Whether two points agree on each axis that is not `free`.
#[inline(always)]
fn agree<const N: usize>(p: Triple<N>, q: Triple<N>, free: [Truths<N>; 3]) -> Truths<N> {
    (p[0].eq(q[0]) | free[0]) & (p[1].eq(q[1]) | free[1]) & (p[2].eq(q[2]) | free[2])
}

/// Whether a cross product is zero on each axis that is not `free`.
#[inline(always)]
fn vanishes<const N: usize>(p: Triple<N>, q: Triple<N>, free: [Truths<N>; 3]) -> Truths<N> {
    agree(cross(p, q), [Doubles::splat(0.0); 3], free)
}

/// The way between two points, with NaN for each component that is not an `f32`.
#[inline(always)]
fn exact_way<const N: usize>(from: Triple<N>, mut to: Triple<N>) -> Triple<N> {
    for (to, from) in to.iter_mut().zip(from) {
        let [way, rest] = difference(*to, from);
        let is_exact = Doubles::widen(way.narrow()).eq(way) & rest.eq(Doubles::splat(0.0));
        *to = is_exact.select(way, Doubles::splat(f64::NAN));
    }
    to
}
