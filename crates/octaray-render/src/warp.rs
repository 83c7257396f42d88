//! From uniform numbers to directions and choices.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3A};
use octaray_math::{Lanes, Vector};

use crate::lanes::{GROUP, index, splat};

/// The cosine and sine `turns` of the way round from -X, for `turns` in [0, 1].
///
/// Taylor series of the half angle: branch-free, and the same on every platform.
#[inline(always)]
pub(crate) fn circles<F: Lanes>(turns: F) -> [F; 2] {
    const TERMS: [[f32; 2]; 6] = [
        [-1.0 / 3_628_800.0, -1.0 / 39_916_800.0],
        [1.0 / 40_320.0, 1.0 / 362_880.0],
        [-1.0 / 720.0, -1.0 / 5040.0],
        [1.0 / 24.0, 1.0 / 120.0],
        [-1.0 / 2.0, -1.0 / 6.0],
        [1.0, 1.0],
    ];
    let half = (turns - F::splat(0.5)) * F::splat(PI);
    let (square, mut cos, mut sin) = (half * half, F::splat(1.0 / 479_001_600.0), F::splat(0.0));
    for [even, odd] in TERMS {
        (cos, sin) = (cos * square + F::splat(even), sin * square + F::splat(odd));
    }
    let sin = sin * half;
    [cos * cos - sin * sin, (sin + sin) * cos]
}

/// [`circles`] for one point.
#[inline]
pub(crate) fn circle(turns: f32) -> Vec2 {
    circles(turns).into()
}

/// Uniform points of the unit disk.
#[inline(always)]
pub(crate) fn disks<F: Lanes>(u: F, v: F) -> [F; 2] {
    let ([x, y], radius) = (circles(v), u.sqrt());
    [x * radius, y * radius]
}

/// Directions around the unit `normal` with density `cos / pi`.
#[inline(always)]
pub(crate) fn cosines<F: Lanes>(normal: Vector<F>, u: F, v: F) -> Vector<F> {
    around(normal, (F::splat(1.0) - u).sqrt(), u.sqrt(), v)
}

/// Uniform directions in the cone around the unit `axis` whose `1 - cos` is `opening`.
#[inline(always)]
pub(crate) fn cones<F: Lanes>(axis: Vector<F>, opening: F, u: F, v: F) -> Vector<F> {
    let drop = u * opening;
    around(axis, F::splat(1.0) - drop, (drop * (F::splat(2.0) - drop)).sqrt(), v)
}

/// [`cones`] for one direction.
#[inline]
pub(crate) fn cone(axis: Vec3A, opening: f32, u: f32, v: f32) -> Vec3A {
    cones(splat(axis), opening, u, v).lane(0).into()
}

/// The density of [`cone`].
#[inline]
pub(crate) fn cone_density(opening: f32) -> f32 {
    1.0 / (TAU * opening)
}

/// `1 - cos` from `sin^2`, without cancellation.
#[inline(always)]
pub(crate) fn opening<F: Lanes>(sin_squared: F) -> F {
    sin_squared / (F::splat(1.0) + (F::splat(1.0) - sin_squared).sqrt())
}

/// Two unit vectors at right angles to a third and to each other (Duff and others, "Building an
/// Orthonormal Basis, Revisited", 2017).
#[inline(always)]
pub(crate) fn basis<F: Lanes>(Vector { x, y, z }: Vector<F>) -> [Vector<F>; 2] {
    let one = F::splat(1.0);
    let sign = z.by_sign(-one, one);
    let a = -one / (sign + z);
    let b = x * y * a;
    [Vector::new(one + sign * x * x * a, sign * b, -sign * x), Vector::new(b, sign + y * y * a, -y)]
}

#[inline(always)]
fn around<F: Lanes>(axis: Vector<F>, cos: F, sin: F, turns: F) -> Vector<F> {
    let ([x, y], [across, up]) = (basis(axis), circles(turns));
    x * (across * sin) + y * (up * sin) + axis * cos
}

/// The weight of a sample of density `own` that a strategy of density `other` could also have
/// drawn: Veach's power heuristic. An infinite `own` stands for a Dirac delta.
#[inline(always)]
pub(crate) fn mis<F: Lanes>(own: F, other: F) -> F {
    let ratio = other / own;
    F::splat(1.0) / (F::splat(1.0) + ratio * ratio)
}

/// The weights of Rec. 709.
const LUMINANCE: Vec3A = Vec3A::new(0.2126, 0.7152, 0.0722);

#[inline(always)]
pub(crate) fn luminances<F: Lanes>(color: Vector<F>) -> F {
    color.dot(splat(LUMINANCE))
}

#[inline]
pub(crate) fn luminance(color: Vec3A) -> f32 {
    color.dot(LUMINANCE)
}

/// An index for each lane, in proportion to its weights, and their sum.
#[inline(always)]
pub(crate) fn pick<F: Lanes>(weights: &[F], u: F) -> ([usize; GROUP], F) {
    let zero = F::splat(0.0);
    let (mut total, mut sum, mut picked) = (zero, zero, zero);
    for &weight in weights {
        total = total + weight;
    }
    for (number, &weight) in (0..).zip(weights) {
        let is_reached = sum.le(u * total) & weight.gt(zero);
        picked = F::select(is_reached, F::splat_bits(number), picked);
        sum = sum + weight;
    }
    (std::array::from_fn(|lane| index(&picked, lane)), total)
}

/// Chooses indices in proportion to weights.
pub(crate) struct Distribution {
    /// Rises from 0 to 1, with one entry more than there are weights.
    cumulative: Vec<f32>,
    total: f64,
}

impl Distribution {
    /// `None` if no weight is positive. Weights that are not finite count as zero.
    pub(crate) fn new(weights: impl Iterator<Item = f64>) -> Option<Distribution> {
        let mut total = 0.0;
        let sums = weights.map(|weight| {
            total += if weight.is_finite() { weight.max(0.0) } else { 0.0 };
            total
        });
        let sums: Vec<f64> = std::iter::once(0.0).chain(sums).collect();
        let cumulative = sums.iter().map(|sum| (sum / total) as f32).collect();
        (total > 0.0).then_some(Distribution { cumulative, total })
    }

    pub(crate) fn total(&self) -> f64 {
        self.total
    }

    /// The index chosen by `u` in [0, 1), and where in that index's share `u` lay.
    #[inline]
    pub(crate) fn choose(&self, u: f32) -> (usize, f32) {
        if self.cumulative.len() == 2 {
            return (0, u);
        }
        let index = self.cumulative.partition_point(|&sum| sum <= u) - 1;
        (index, (u - self.cumulative[index]) / self.chance(index))
    }

    #[inline]
    pub(crate) fn chance(&self, index: usize) -> f32 {
        self.cumulative[index + 1] - self.cumulative[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_circle_agrees_with_libm() {
        for step in 0..=1000 {
            let turns = step as f32 / 1000.0;
            let (sin, cos) = libm::sincos((f64::from(turns) - 0.5) * std::f64::consts::TAU);
            assert!(circle(turns).abs_diff_eq(Vec2::new(cos as f32, sin as f32), 1e-6));
        }
    }

    #[test]
    fn an_index_without_weight_is_never_chosen() {
        let distribution = Distribution::new([0.0, 1.0, f64::NAN, 3.0, 0.0].into_iter()).unwrap();
        let chosen = [0.0, 0.2, 0.25, 1.0_f32.next_down()].map(|u| distribution.choose(u).0);
        assert_eq!(chosen, [1, 1, 3, 3]);
        assert!(Distribution::new([0.0].into_iter()).is_none());
    }
}
