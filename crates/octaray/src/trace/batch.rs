//! What a kernel is given.

use std::ops::Range;

use crate::hit::Answer;
use crate::{Hit, Isa, Kernel, Ray};

/// The options of a query that are the same for all its rays.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub kernel: Kernel,
    pub isa: Isa,
    /// Whether `auto` looks for bundles.
    pub bundles: bool,
    pub mask: u32,
    pub cull_back_faces: bool,
}

/// Rays and their answers so far.
pub(crate) struct Batch<'a, A> {
    pub rays: &'a [Ray],
    /// The primitive that each ray ignores. It may be shorter than the rays.
    pub skip: &'a [Option<Hit>],
    pub answers: &'a mut [A],
    /// Whether the answers mean nothing yet, and have to be [cleared](Self::clear) before use.
    stale: bool,
}

impl<'a, A: Answer> Batch<'a, A> {
    /// A batch whose answers are to be improved.
    #[inline(always)]
    pub fn new(rays: &'a [Ray], skip: &'a [Option<Hit>], answers: &'a mut [A]) -> Self {
        Self { rays, skip, answers, stale: false }
    }

    /// A batch whose answers are to be replaced.
    #[inline(always)]
    pub fn stale(rays: &'a [Ray], skip: &'a [Option<Hit>], answers: &'a mut [A]) -> Self {
        Self { rays, skip, answers, stale: true }
    }

    /// Makes the answers of these rays misses, if they are stale. Doing so just before they are
    /// traced hides the wait for their memory.
    #[inline(always)]
    pub fn clear(&mut self, rays: Range<usize>) {
        if self.stale {
            misses(&mut self.answers[rays]);
        }
    }

    /// The batch for one object, which has to clear it. It is not stale afterwards.
    #[inline(always)]
    pub fn lend(&mut self) -> Batch<'_, A> {
        let stale = std::mem::take(&mut self.stale);
        Batch { rays: self.rays, skip: self.skip, answers: self.answers, stale }
    }
}

#[inline(never)]
fn misses<A: Answer>(answers: &mut [A]) {
    answers.fill(A::MISS);
}

/// What a leaf test has to know beyond the ray.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    /// The number that hits are given.
    pub object: u32,
    pub cull_back_faces: bool,
    pub skip: &'a [Option<Hit>],
}

/// The primitive of an object that a ray ignores, or a number that no primitive has.
#[inline(always)]
pub(crate) fn skipped(skip: &[Option<Hit>], ray: usize, object: u32) -> u32 {
    match skip.get(ray) {
        Some(Some(hit)) if hit.object == object => hit.primitive,
        _ => u32::MAX,
    }
}
