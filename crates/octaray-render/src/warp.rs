//! From uniform numbers to directions and choices.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3A};

/// The point `turns` of the way round the unit circle from -X, for `turns` in [0, 1].
///
/// Taylor series of the half angle: branch-free, and the same on every platform.
#[inline]
pub(crate) fn circle(turns: f32) -> Vec2 {
    let half = (turns - 0.5) * PI;
    let square = half * half;
    let terms = [
        Vec2::new(1.0 / 479_001_600.0, 1.0 / 6_227_020_800.0),
        Vec2::new(-1.0 / 3_628_800.0, -1.0 / 39_916_800.0),
        Vec2::new(1.0 / 40_320.0, 1.0 / 362_880.0),
        Vec2::new(-1.0 / 720.0, -1.0 / 5040.0),
        Vec2::new(1.0 / 24.0, 1.0 / 120.0),
        Vec2::new(-1.0 / 2.0, -1.0 / 6.0),
        Vec2::ONE,
    ];
    let series = terms[1..].iter().fold(terms[0], |sum, &term| sum * square + term);
    let (cos, sin) = (series.x, series.y * half);
    Vec2::new(cos * cos - sin * sin, 2.0 * sin * cos)
}

/// A uniform point of the unit disk.
#[inline]
pub(crate) fn disk(u: f32, v: f32) -> Vec2 {
    circle(v) * u.sqrt()
}

/// A direction around the unit `normal` with density `cos / pi`.
#[inline]
pub(crate) fn cosine(normal: Vec3A, u: f32, v: f32) -> Vec3A {
    around(normal, disk(u, v), (1.0 - u).sqrt())
}

/// A uniform direction in the cone around the unit `axis` whose `1 - cos` is `opening`.
#[inline]
pub(crate) fn cone(axis: Vec3A, opening: f32, u: f32, v: f32) -> Vec3A {
    let drop = u * opening;
    around(axis, circle(v) * (drop * (2.0 - drop)).sqrt(), 1.0 - drop)
}

/// The density of [`cone`].
#[inline]
pub(crate) fn cone_density(opening: f32) -> f32 {
    1.0 / (TAU * opening)
}

/// `1 - cos` from `sin^2`, without cancellation.
#[inline]
pub(crate) fn opening(sin_squared: f32) -> f32 {
    sin_squared / (1.0 + (1.0 - sin_squared).sqrt())
}

#[inline]
fn around(axis: Vec3A, across: Vec2, along: f32) -> Vec3A {
    let (x, y) = axis.any_orthonormal_pair();
    x * across.x + y * across.y + axis * along
}

/// The weight of a sample of density `own` that a strategy of density `other` could also have
/// drawn: Veach's power heuristic. An infinite `own` stands for a Dirac delta.
#[inline]
pub(crate) fn mis(own: f32, other: f32) -> f32 {
    let ratio = other / own;
    1.0 / (1.0 + ratio * ratio)
}

/// Rec. 709 luminance.
#[inline]
pub(crate) fn luminance(color: Vec3A) -> f32 {
    color.dot(Vec3A::new(0.2126, 0.7152, 0.0722))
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
