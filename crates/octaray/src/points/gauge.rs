//! How distances in a tree's own coordinates stand to those in the scene. They only cull.

use glam::{DMat3, DVec3, Vec3};
use octaray_bvh::points::Centre;
use octaray_math::ROUNDOFF;

use super::nearest::Best;
use crate::Aabb;
use crate::scene::Transform;

/// A point from beyond so many radii of a tree is culled for as from there, where `f32` can still tell
/// the tree's parts apart.
const FAR: f64 = 512.0;

/// Far above the rounding of `f64`, and the difference between distances that tie.
const ROUNDING: f64 = 1.0 / (1u64 << 36) as f64;

/// A tree's place, with its transform as a stretch along the axes and limits on what the rest does to
/// any length.
pub(super) struct Metric<'a> {
    transform: Option<&'a Transform>,
    bounds: Aabb,
    weights: Vec3,
    least: f64,
    most: f64,
}

/// Takes a limit on a distance from a search's centre to the radius within which anything better lies.
#[derive(Clone, Copy)]
pub(super) struct Gauge {
    ratio: f32,
    extra: f32,
    /// That radius at the start.
    pub radius: f32,
    /// Sixteen roundings of the farthest distance to anything in the tree.
    pub margin: f32,
}

impl Gauge {
    /// The limit's own margin covers the rounding here.
    #[inline(always)]
    pub fn after_limit(&self, upper: f32) -> f32 {
        upper * self.ratio + self.extra
    }
}

/// An `f32` that is a little above a length.
#[inline(always)]
pub(super) fn above(length: f64) -> f32 {
    length as f32 * (1.0 + 4.0 * ROUNDOFF) + f32::MIN_POSITIVE
}

impl<'a> Metric<'a> {
    /// There is none for an empty tree. Without `is_weighted`, the stretch is part of the rest.
    #[inline(always)]
    pub fn new(transform: Option<&'a Transform>, bounds: Aabb, is_weighted: bool) -> Option<Self> {
        let mut metric = Self { transform, bounds, weights: Vec3::ONE, least: 1.0, most: 1.0 };
        if let Some(Transform { forward, inverse }) = transform {
            let lengths = (forward.matrix3.transpose() * forward.matrix3).diagonal().map(f64::sqrt);
            if is_weighted {
                metric.weights =
                    (lengths / lengths.max_element()).as_vec3().max(Vec3::splat(1e-12));
            }
            // By Gershgorin's circles, which are points for a rotation.
            let largest =
                |own: DMat3| ((own.transpose() * own).abs() * DVec3::ONE).max_element().sqrt();
            let weights = metric.weights.as_dvec3();
            metric.most = largest(forward.matrix3 * DMat3::from_diagonal(weights.recip()));
            metric.least = largest(DMat3::from_diagonal(weights) * *inverse).recip();
        }
        (!bounds.is_empty()).then_some(metric)
    }

    /// At least the distance from a point to any of the tree.
    #[inline(always)]
    fn farthest(&self, point: Vec3) -> f32 {
        (point - self.bounds.min).max(self.bounds.max - point).element_sum()
    }

    /// Where a search for a point of the scene starts, if that needs no `f64`.
    #[inline(always)]
    pub fn plain_view(&self, best: &Best) -> Option<(Centre, Gauge)> {
        let (farthest, size) = (self.farthest(best.point), self.bounds.size().max_element());
        let (radius, margin) = (above(best.distance()), 16.0 * ROUNDOFF * farthest);
        let centre = Centre { point: best.point, weights: Vec3::ONE };
        (self.transform.is_none() && farthest <= FAR as f32 * size)
            .then_some((centre, Gauge { ratio: 1.0, extra: 0.0, radius, margin }))
    }

    /// The same in any case.
    pub fn view(&self, best: &Best) -> (Centre, Gauge) {
        let Self { transform, weights, bounds, .. } = *self;
        let local = Transform::unplace(transform, best.point.into());
        let length = |way: DVec3| (way * weights.as_dvec3()).length();
        let middle = bounds.min.as_dvec3().midpoint(bounds.max.into());
        let (distance, radius) = (length(local - middle), length(middle - bounds.min.as_dvec3()));
        let (near, skipped, spread) = if distance > FAR * radius {
            let near = middle + (local - middle) * (FAR * radius / distance);
            (near, distance - FAR * radius, radius / (2.0 * (FAR - 1.0)))
        } else {
            (local, 0.0, 0.0)
        };
        let (point, ratio) = (near.as_vec3().clamp(Vec3::MIN, Vec3::MAX), self.most / self.least);
        let shift = self.transform.map_or(0.0, |own| own.forward.translation.length()) / self.least;
        let noise = ratio * (distance + (length(local) + shift) / 1024.0) * ROUNDING;
        // A distance from the true point is one from the rounded one, plus `skipped`, to within this.
        let slack = length(point.as_dvec3() - near) + spread + noise;
        let gauge = Gauge {
            ratio: above(ratio),
            extra: above((ratio - 1.0).max(0.0) * skipped + (ratio + 1.0) * slack),
            radius: above((best.distance() / self.least + slack - skipped).max(0.0)),
            margin: 16.0 * ROUNDOFF * self.farthest(point),
        };
        (Centre { point, weights }, gauge)
    }
}
