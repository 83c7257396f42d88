//! Shadow rays that wait to be traced.
//!
//! A hit's `t` is right to a share of itself, so a ray cannot tell what lies just before a distant
//! light from what the light lies on. It stops short, and a second ray covers the rest from the
//! light's end, where `t` is small.

use glam::{Vec3A, Vec4};
use octaray::Ray;

use crate::light::CLEARANCE;

/// The most by which a hit's `t` is off, as a share of it.
pub(super) const T_ERROR: f32 = 1e-4;
/// The share of the way to a light that the second ray covers.
const GAP: f32 = 2.0 * T_ERROR;

#[derive(Default)]
pub(super) struct Shadows {
    pub(super) rays: Vec<Ray>,
    /// What each ray adds to which sample if it gets through.
    pub(super) contributions: Vec<(Vec4, u32)>,
    /// Where the rays end. The rays of one batch all have an end, or else none has.
    sources: Vec<Vec3A>,
}

impl Shadows {
    /// Queues a ray that adds to the sample in `slot` unless it is blocked.
    #[inline]
    pub(super) fn push(&mut self, ray: Ray, contribution: Vec4, slot: u32) {
        self.rays.push(ray);
        self.contributions.push((contribution, slot));
    }

    /// The same for the way from a point to a light.
    #[inline]
    pub(super) fn between(&mut self, point: Vec3A, source: Vec3A, contribution: Vec4, slot: u32) {
        self.push(Ray::new(point, source - point).with_range(0.0, 1.0 - GAP), contribution, slot);
        self.sources.push(source);
    }

    /// Replaces the rays that are not `blocked` by their second rays, if they have any.
    pub(super) fn turn_back(&mut self, blocked: &[bool]) -> bool {
        if self.sources.is_empty() {
            return false;
        }
        let mut kept = 0;
        for (index, (source, &blocked)) in self.sources.drain(..).zip(blocked).enumerate() {
            let back = -Vec3A::from(self.rays[index].direction);
            let clearance = CLEARANCE * source.abs().max_element() / back.length();
            self.rays[kept] =
                Ray::new(source, back).with_range(clearance.max(f32::MIN_POSITIVE), GAP);
            self.contributions[kept] = self.contributions[index];
            kept += usize::from(!blocked);
        }
        self.rays.truncate(kept);
        self.contributions.truncate(kept);
        true
    }

    pub(super) fn clear(&mut self) {
        self.rays.clear();
        self.contributions.clear();
    }
}
