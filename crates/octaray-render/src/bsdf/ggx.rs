//! The GGX microfacet lobe with height-correlated masking, as in the glTF 2 specification.

use std::f32::consts::PI;
use std::sync::OnceLock;

use glam::{Vec2, Vec3A};

use super::MIN_WIDTH;
use crate::warp::circle;

/// Reflection off the facets that turn one direction into another.
pub(super) struct Facet {
    /// The lobe times the cosine, for facets that reflect everything.
    pub(super) value: f32,
    /// The density with which [`sample`] draws the direction.
    pub(super) density: f32,
    /// Schlick's share of the grazing reflectance.
    pub(super) fresnel: f32,
}

impl Facet {
    /// All directions are of unit length, and on the side of the normal.
    #[inline]
    pub(super) fn new(normal: Vec3A, to_viewer: Vec3A, to_light: Vec3A, width: f32) -> Facet {
        let half = (to_viewer + to_light).normalize();
        let width2 = width * width;
        // The sine from the cross product keeps its digits inside a narrow highlight.
        let spread =
            normal.dot(half) * normal.dot(half) * width2 + normal.cross(half).length_squared();
        let facets = width2 / (PI * spread * spread);
        let (cos_viewer, cos_light) = (normal.dot(to_viewer), normal.dot(to_light));
        let [slant_viewer, slant_light] =
            [cos_viewer, cos_light].map(|cos| (width2 + (1.0 - width2) * cos * cos).sqrt());
        let away = (1.0 - half.dot(to_viewer)).max(0.0);
        Facet {
            value: facets * 0.5 * cos_light / (cos_light * slant_viewer + cos_viewer * slant_light),
            density: facets * 0.5 / (cos_viewer + slant_viewer),
            fresnel: (away * away) * (away * away) * away,
        }
    }
}

/// Reflects off a facet that the viewer sees (Dupuy and Benyoub, "Sampling Visible GGX Normals
/// with Spherical Caps", 2023).
#[inline]
pub(super) fn sample(normal: Vec3A, to_viewer: Vec3A, width: f32, u: f32, v: f32) -> Vec3A {
    let (x, y) = normal.any_orthonormal_pair();
    let view =
        Vec3A::new(x.dot(to_viewer) * width, y.dot(to_viewer) * width, normal.dot(to_viewer));
    let view = view.normalize();
    let height = (1.0 - u) * (1.0 + view.z) - view.z;
    let across = circle(v) * (1.0 - height * height).max(0.0).sqrt();
    let half =
        (x * (across.x + view.x) + y * (across.y + view.y)) * width + normal * (height + view.z);
    (-to_viewer).reflect(half.normalize())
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
    let to_viewer = Vec3A::new((1.0 - cos * cos).sqrt(), 0.0, cos);
    let weights = (0..SAMPLES).map(|i| {
        let [u, v] = [i, i * STRIDE % SAMPLES].map(|i| (i as f32 + 0.5) / SAMPLES as f32);
        let to_light = sample(Vec3A::Z, to_viewer, width, u, v);
        if to_light.z <= 0.0 {
            return Vec2::ZERO;
        }
        let facet = Facet::new(Vec3A::Z, to_viewer, to_light, width);
        Vec2::new(1.0 - facet.fresnel, facet.fresnel) * (facet.value / facet.density)
    });
    weights.sum::<Vec2>() / SAMPLES as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::warp::cone;

    #[test]
    fn sampling_agrees_with_quadrature_over_the_hemisphere() {
        for (cos, roughness) in [(1.0_f32, 0.5), (0.6, 0.45), (0.2, 0.7), (0.8, 1.0)] {
            let to_viewer = Vec3A::new((1.0 - cos * cos).sqrt(), 0.0, cos);
            let values = (0..400 * 200).map(|i| {
                let (u, v) = ((i / 200) as f32 + 0.5, (i % 200) as f32 + 0.5);
                let to_light = cone(Vec3A::Z, 1.0, u / 400.0, v / 200.0);
                f64::from(Facet::new(Vec3A::Z, to_viewer, to_light, roughness * roughness).value)
            });
            let expected = values.sum::<f64>() * std::f64::consts::TAU / 80_000.0;
            let found = f64::from(albedo(cos, roughness).element_sum());
            assert!((found / expected - 1.0).abs() < 0.005, "{found} against {expected}");
        }
    }
}
