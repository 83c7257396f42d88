//! Listing the surfaces that rays pass in part, during the traversal that finds what stops them.

use std::ops::Range;
use std::sync::Mutex;

use octaray::{Candidate, Hit};

use super::ties::TIE;
use crate::frame::Frame;

/// The veils that are listed at a time, which bounds their memory.
const MOST: usize = 1 << 16;

const UNPOISONED: &str = "a panic would have ended the render";

#[derive(Default)]
pub(super) struct Veils(Mutex<Vec<Candidate>>);

impl Veils {
    /// Lists a veil of one of so many rays. Returns whether to give up, which a filter does by
    /// accepting the hit.
    pub(super) fn note(&self, veil: &Candidate, rays: usize) -> bool {
        let mut veils = self.0.lock().expect(UNPOISONED);
        veils.push(*veil);
        are_too_many(&veils, rays)
    }

    /// Takes those that are `kept`, by ray and along each ray. `None` if the traversal gave up.
    pub(super) fn take(
        &mut self,
        frame: &Frame,
        rays: usize,
        is_kept: impl Fn(&Candidate) -> bool,
    ) -> Option<Vec<Candidate>> {
        let mut veils = std::mem::take(self.0.get_mut().expect(UNPOISONED));
        if are_too_many(&veils, rays) {
            return None;
        }
        veils.retain(is_kept);
        // Kernels find them in any order, some twice, and on both sides of a shared edge.
        let name = |veil: &Candidate| (veil.ray, place(&veil.hit), veil.front_face);
        veils.sort_unstable_by_key(name);
        veils.dedup_by(|next, last| {
            let is_one_edge = next.on_boundary
                && last.on_boundary
                && (next.ray, next.front_face) == (last.ray, last.front_face)
                && next.hit.t - last.hit.t <= 1e-6 * last.hit.t.abs();
            is_one_edge || name(next) == name(last)
        });
        // Of two faces back to back, the front counts.
        veils.dedup_by(|next, last| {
            let are_twins = next.ray == last.ray
                && next.front_face != last.front_face
                && next.hit.t - last.hit.t <= TIE * last.hit.t.abs()
                && [&next, &last]
                    .iter()
                    .all(|own| !frame.world.shading.material_of_hit(&own.hit).solid);
            if are_twins && next.front_face {
                *last = *next;
            }
            are_twins
        });
        Some(veils)
    }
}

/// A single ray has no shorter run to fall back on, so it lists all its veils.
fn are_too_many(veils: &[Candidate], rays: usize) -> bool {
    veils.len() > MOST && rays > 1
}

/// Orders the hits of a ray as the kernels do.
pub(super) fn place(hit: &Hit) -> (i32, u32, u32) {
    let size = hit.t.abs().to_bits().cast_signed();
    (if hit.t < 0.0 { -size } else { size }, hit.object, hit.primitive)
}

/// Traces rays in ever shorter runs for as long as `trace` gives up.
#[inline]
pub(super) fn in_runs(rays: Range<usize>, mut trace: impl FnMut(Range<usize>) -> Option<()>) {
    let (mut start, mut size) = (rays.start, rays.len());
    while start < rays.end {
        let end = rays.end.min(start + size);
        match trace(start..end) {
            Some(()) => start = end,
            None => size = size.div_ceil(16),
        }
    }
}
