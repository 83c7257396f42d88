//! How distances in a tree's own coordinates stand to those in the scene. They only cull.

use glam::{DMat3, DVec3, Vec3};
use octaray_bvh::points::Centre;

use crate::Aabb;
use crate::scene::Transform;

/// A point from beyond so many radii of a tree is culled for as from there, where `f32` can still tell
/// the tree's parts apart.
const FAR: f64 = 512.0;

/// Far above the rounding of `f64`, and the difference between distances that tie.
const ROUNDING: f64 = 1.0 / (1u64 << 36) as f64;

/// A transform as a stretch along the axes, and limits on what the rest does to any length.
#[derive(Clone, Copy)]
pub(super) struct Metric<'a> {
    pub transform: Option<&'a Transform>,
    weights: Vec3,
    least: f64,
    most: f64,
}

impl<'a> Metric<'a> {
    /// Without `is_weighted`, the stretch is part of the rest.
    #[inline(always)]
    pub fn new(transform: Option<&'a Transform>, is_weighted: bool) -> Self {
        let Some(Transform { forward, inverse }) = transform else {
            return Self { transform, weights: Vec3::ONE, least: 1.0, most: 1.0 };
        };
        let lengths = (forward.matrix3.transpose() * forward.matrix3).diagonal().map(f64::sqrt);
        let weights = if is_weighted { lengths / lengths.max_element() } else { DVec3::ONE };
        let weights = weights.as_vec3().max(Vec3::splat(f32::MIN_POSITIVE));
        // By Gershgorin's circles, which are points for a rotation.
        let largest =
            |matrix: DMat3| ((matrix.transpose() * matrix).abs() * DVec3::ONE).max_element().sqrt();
        let most = largest(forward.matrix3 * DMat3::from_diagonal(weights.as_dvec3().recip()));
        let least = largest(DMat3::from_diagonal(weights.into()) * *inverse).recip();
        Self { transform, weights, least, most }
    }

    /// The centre for a search from a point of the scene in a tree with these bounds.
    #[inline(always)]
    pub fn view(&self, point: Vec3, bounds: Aabb) -> (Centre, Gauge) {
        let (middle, weights) = (bounds.center(), self.weights);
        let is_near = (point - middle).abs().max_element() < bounds.size().max_element() * 128.0;
        if self.transform.is_none() && is_near {
            return (Centre { point, weights }, Gauge::PLAIN);
        }
        self.view_in_f64(point, bounds)
    }

    fn view_in_f64(&self, point: Vec3, bounds: Aabb) -> (Centre, Gauge) {
        let (local, weights) = (Transform::unplace(self.transform, point.into()), self.weights);
        let length = |way: DVec3| (way * weights.as_dvec3()).length();
        let middle = bounds.min.as_dvec3().midpoint(bounds.max.into());
        let (distance, radius) = (length(local - middle), length(middle - bounds.min.as_dvec3()));
        let (near, skipped, spread) = if distance > FAR * radius {
            let near = middle + (local - middle) * (FAR * radius / distance);
            (near, distance - FAR * radius, radius / (2.0 * (FAR - 1.0)))
        } else {
            (local, 0.0, 0.0)
        };
        let rounded = near.as_vec3().clamp(Vec3::MIN, Vec3::MAX);
        let ratio = self.most / self.least * (1.0 + ROUNDING);
        let shift = self.transform.map_or(0.0, |own| own.forward.translation.length()) / self.least;
        let noise = (distance + ratio * (length(local) + shift) / 1024.0) * ROUNDING;
        // A distance from the true point is one from the rounded one, plus `skipped`, to within this.
        let slack = length(rounded.as_dvec3() - near) + spread + noise;
        let gauge = Gauge {
            ratio: (ratio as f32).next_up(),
            extra: (((ratio - 1.0) * skipped + (ratio + 1.0) * slack) as f32).next_up(),
            scale: self.least.recip(),
            shift: slack - skipped,
        };
        (Centre { point: rounded, weights }, gauge)
    }
}

/// Takes a distance at which something has been found to the radius within which anything better lies.
#[derive(Clone, Copy)]
pub(super) struct Gauge {
    ratio: f32,
    extra: f32,
    scale: f64,
    shift: f64,
}

impl Gauge {
    pub const PLAIN: Self = Self { ratio: 1.0, extra: 0.0, scale: 1.0, shift: 0.0 };

    /// For an upper limit from the centre, whose margin covers the rounding here.
    #[inline(always)]
    pub fn after_limit(&self, upper: f32) -> f32 {
        upper * self.ratio + self.extra
    }

    /// For a distance in the scene.
    #[inline(always)]
    pub fn after_distance(&self, distance: f64) -> f32 {
        ((distance * (1.0 + ROUNDING) * self.scale + self.shift).max(0.0) as f32).next_up()
    }
}
