//! The section plane. Every ray is shortened to the side of it that is kept.

use glam::DVec3;
use octaray::Ray;
use octaray_math::{Lanes, Vector};
use octaray_scene::description::SectionPlane;

use crate::lanes::splat;

/// A ray reaches this share of its length past the plane, as a hit's `t` is rounded too.
const SLACK: f64 = 1e-5;

/// In the traced scene's coordinates. Without a plane it cuts nothing.
#[derive(Clone, Copy)]
pub(crate) struct Section(Option<Plane>);

#[derive(Clone, Copy)]
struct Plane {
    normal: DVec3,
    level: f64,
}

impl Section {
    pub(super) fn new(plane: Option<SectionPlane>, origin: DVec3) -> Section {
        Section(plane.map(|plane| {
            let (point, normal) = (plane.point - origin, plane.normal.normalize());
            // A face in the plane is kept, to whichever side narrowing has moved it.
            let rounding = f64::from(f32::EPSILON) * point.abs().dot(normal.abs());
            Plane { normal, level: point.dot(normal) + rounding }
        }))
    }

    pub(crate) fn cuts(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    pub(crate) fn clip(&self, rays: &mut [Ray]) {
        let Some(Plane { normal, level }) = self.0 else { return };
        for ray in rays {
            let height = ray.origin.as_dvec3().dot(normal) - level;
            let rise = ray.direction.as_dvec3().dot(normal);
            let crossing = -height / rise;
            if rise > 0.0 {
                ray.tmax = ray.tmax.min((crossing + SLACK * crossing.abs()) as f32);
            } else if rise < 0.0 {
                ray.tmin = ray.tmin.max((crossing - SLACK * crossing.abs()) as f32);
            } else if height > 0.0 {
                ray.tmax = f32::MIN;
            }
        }
    }

    pub(crate) fn clipped(&self, mut ray: Ray) -> Ray {
        self.clip(std::slice::from_mut(&mut ray));
        ray
    }

    /// Which of these points are cut away, unless there is no plane.
    #[inline(always)]
    pub(crate) fn hides<F: Lanes>(&self, point: Vector<F>) -> Option<F::Mask> {
        let Plane { normal, level } = self.0?;
        Some(point.dot(splat(normal.as_vec3a())).gt(F::splat(level as f32)))
    }
}
