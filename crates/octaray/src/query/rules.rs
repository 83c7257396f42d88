//! Which hits count.

use std::fmt;

use glam::Vec3;
use octaray_math::ROUNDOFF;

use crate::scene::{Instance, Transform};
use crate::{Candidate, Hit};

/// The options of a query that change its results. Rays are named by their place in the whole batch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules<'a> {
    pub mask: u32,
    pub masks: &'a [u32],
    pub skip: Skip<'a>,
    pub from_vertices: bool,
    pub cull_back_faces: bool,
    pub filter: Option<Filter<'a>>,
}

/// The primitive that each ray ignores.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Skip<'a> {
    Nothing,
    Hits(&'a [Option<Hit>]),
    Records(&'a [Hit]),
    Primitives(&'a [[u32; 2]]),
}

#[derive(Clone, Copy)]
pub(crate) struct Filter<'a>(pub &'a (dyn Fn(&Candidate) -> bool + Sync));

impl fmt::Debug for Filter<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Filter")
    }
}

impl Rules<'_> {
    pub const NONE: Self = Self {
        mask: u32::MAX,
        masks: &[],
        skip: Skip::Nothing,
        from_vertices: false,
        cull_back_faces: false,
        filter: None,
    };

    /// Whether hits have to be judged one by one.
    #[inline(always)]
    pub fn are_selective(&self) -> bool {
        let skips = !matches!(self.skip, Skip::Nothing);
        skips || !self.masks.is_empty() || self.from_vertices || self.filter.is_some()
    }

    /// Whether a ray sees an object with this mask.
    #[inline(always)]
    pub fn sees(&self, ray: usize, mask: u32) -> bool {
        self.mask & self.masks.get(ray).unwrap_or(&u32::MAX) & mask != 0
    }

    #[inline(always)]
    pub fn skips(&self, ray: usize, id: [u32; 2]) -> bool {
        match self.skip {
            Skip::Nothing => false,
            Skip::Hits(hits) => {
                hits.get(ray).is_some_and(|hit| hit.is_some_and(|h| [h.object, h.primitive] == id))
            }
            Skip::Records(hits) => hits.get(ray).is_some_and(|h| [h.object, h.primitive] == id),
            Skip::Primitives(ids) => ids.get(ray) == Some(&id),
        }
    }
}

/// Whether one of an object's stored corners is at `origin`. Under a transform that is so to within
/// what applying it in `f32` rounds, as far as that is small against the triangle.
pub(super) fn has_corner_at(instance: &Instance, corners: [Vec3; 3], origin: Vec3) -> bool {
    let Some(Transform { forward, .. }) = &instance.transform else {
        return corners.contains(&origin);
    };
    let corners @ [a, b, c] = corners.map(|at| Transform::place(instance.unapplied(), at.into()));
    let (origin, size) = (origin.as_dvec3(), (a.max(b).max(c) - a.min(b).min(c)).max_element());
    let [own, shift] =
        [origin, forward.translation].map(|at| f64::from(ROUNDOFF) * at.abs().max_element());
    let tolerance = 2.0 * own + (8.0 * (own + shift)).min(size / 1024.0);
    corners.into_iter().any(|corner| corner.abs_diff_eq(origin, tolerance))
}
