//! The GGX microfacet lobe with height-correlated masking, as in the glTF 2 specification.

use std::f32::consts::PI;
use std::sync::OnceLock;

use glam::{Vec2, Vec3A};
use octaray_math::{Lanes, Vector};

use super::MIN_WIDTH;
use crate::lanes::{normalize, positive, splat};
use crate::warp::{basis, circles};

/// Reflection off the facets that turn one direction into another.
pub(super) struct Facet<F> {
    /// The lobe times the cosine, for facets that reflect everything.
    pub(super) value: F,
    /// The density with which [`sample`] draws the direction.
    pub(super) density: F,
    /// Schlick's share of the grazing reflectance.
    pub(super) fresnel: F,
}

impl<F: Lanes> Facet<F> {
    /// All directions are of unit length, and on the side of the normal.
    #[inline(always)]
    pub(super) fn new(
        normal: Vector<F>,
        to_viewer: Vector<F>,
        to_light: Vector<F>,
        width: F,
    ) -> Self {
        let (half, width2, one) = (normalize(to_viewer + to_light), width * width, F::splat(1.0));
        // The sine from the cross product keeps its digits inside a narrow highlight.
        let (cos, sin) = (normal.dot(half), normal.cross(half));
        let spread = cos * cos * width2 + sin.dot(sin);
        let half_facets = width2 / (F::splat(2.0 * PI) * spread * spread);
        let (cos_viewer, cos_light) = (normal.dot(to_viewer), normal.dot(to_light));
        let slant_viewer = (width2 + (one - width2) * cos_viewer * cos_viewer).sqrt();
        let slant_light = (width2 + (one - width2) * cos_light * cos_light).sqrt();
        let away = positive(one - half.dot(to_viewer));
        Facet {
            value: half_facets * cos_light / (cos_light * slant_viewer + cos_viewer * slant_light),
            density: half_facets / (cos_viewer + slant_viewer),
            fresnel: (away * away) * (away * away) * away,
        }
    }
}

/// Reflects off a facet that the viewer sees (Dupuy and Benyoub, "Sampling Visible GGX Normals
/// with Spherical Caps", 2023).
#[inline(always)]
pub(super) fn sample<F: Lanes>(
    normal: Vector<F>,
    to_viewer: Vector<F>,
    width: F,
    u: F,
    v: F,
) -> Vector<F> {
    let ([x, y], [across, up], one) = (basis(normal), circles(v), F::splat(1.0));
    let view =
        Vector::new(x.dot(to_viewer) * width, y.dot(to_viewer) * width, normal.dot(to_viewer));
    let view = normalize(view);
    let height = (one - u) * (one + view.z) - view.z;
    let radius = positive(one - height * height).sqrt();
    let sideways = x * (across * radius + view.x) + y * (up * radius + view.y);
    let half = sideways * width + normal * (height + view.z);
    half * (F::splat(2.0) * half.dot(to_viewer) / half.dot(half)) - to_viewer
}

/// The steps of the table over each of the cosine's square root and the roughness.
const STEPS: usize = 32;

/// The lobe's albedo, split into the factors of the facing and the grazing reflectance.
#[inline]
pub(super) fn albedo(cos: f32, roughness: f32) -> Vec2 {
    static ROWS: [OnceLock<[Vec2; STEPS + 1]>; STEPS + 1] = [const { OnceLock::new() }; STEPS + 1];
    let split = |value: f32| {
        let step = ((value * STEPS as f32) as usize).min(STEPS - 1);
        (step, value * STEPS as f32 - step as f32)
    };
    let ((column, across), (row, down)) = (split(cos.max(0.0).sqrt()), split(roughness));
    let at = |row: usize| {
        let row = ROWS[row].get_or_init(|| std::array::from_fn(|column| integrate(column, row)));
        row[column].lerp(row[column + 1], across)
    };
    at(row).lerp(at(row + 1), down)
}

#[cold]
fn integrate(column: usize, row: usize) -> Vec2 {
    // A Fibonacci lattice.
    const SAMPLES: u32 = 610;
    const STRIDE: u32 = 377;
    let [cos, width] = [column, row].map(|step| (step * step) as f32 / (STEPS * STEPS) as f32);
    let (cos, width) = (cos.max(1e-3), width.max(MIN_WIDTH));
    let to_viewer = Vector::new((1.0 - cos * cos).sqrt(), 0.0, cos);
    let weights = (0..SAMPLES).map(|i| {
        let [u, v] = [i, i * STRIDE % SAMPLES].map(|i| (i as f32 + 0.5) / SAMPLES as f32);
        let to_light = sample(splat(Vec3A::Z), to_viewer, width, u, v);
        if to_light.z <= 0.0 {
            return Vec2::ZERO;
        }
        let facet = Facet::new(splat(Vec3A::Z), to_viewer, to_light, width);
        Vec2::new(1.0 - facet.fresnel, facet.fresnel) * (facet.value / facet.density)
    });
    weights.sum::<Vec2>() / SAMPLES as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::warp::cones;

    #[test]
    fn sampling_agrees_with_quadrature_over_the_hemisphere() {
        for (cos, roughness) in [(1.0_f32, 0.5), (0.6, 0.45), (0.2, 0.7), (0.8, 1.0)] {
            let to_viewer = Vector::new((1.0 - cos * cos).sqrt(), 0.0, cos);
            let values = (0..400 * 200).map(|i| {
                let (u, v) = ((i / 200) as f32 + 0.5, (i % 200) as f32 + 0.5);
                let to_light = cones(splat(Vec3A::Z), 1.0, u / 400.0, v / 200.0);
                f64::from(
                    Facet::new(splat(Vec3A::Z), to_viewer, to_light, roughness * roughness).value,
                )
            });
            let expected = values.sum::<f64>() * std::f64::consts::TAU / 80_000.0;
            let found = f64::from(albedo(cos, roughness).element_sum());
            assert!((found / expected - 1.0).abs() < 0.005, "{found} against {expected}");
        }
    }
}
