//! What the kernels need of a tree.

use std::ops::Range;

use octaray_bvh::Tree;
use octaray_bvh::bundle::{Bundle, Cone, PACKETS};
use octaray_bvh::wave::Runs;
use octaray_math::{Backend, Counter, Lanes};

use super::bundle::Findings;
use crate::Ray;

/// A tree with its leaf tests. Rays are named by their place in `rays`.
pub(super) trait Target<C: Counter> {
    /// Whether it is also compiled for one and four lanes. If not, those kernels take eight.
    const EVERY_WIDTH: bool;

    fn tree(&self) -> &Tree;

    /// Whether its hits are closest ones.
    fn is_ordered(&self) -> bool;

    /// Comes before all else for these rays.
    fn prepare(&mut self, rays: Range<usize>);

    /// Comes after all bundles and streams.
    #[inline(always)]
    fn finish(&mut self, _: &mut C) {}

    /// Traces one ray.
    fn single<B: Backend, F: Lanes>(&mut self, rays: &[Ray], index: usize, counter: &mut C);

    /// Traces as many rays as there are lanes, from `start` on.
    fn packet<F: Lanes>(&mut self, rays: &[Ray], start: usize, counter: &mut C);

    /// Traces a bundle. Returns the work that it took, or nothing if that would exceed the budget.
    fn bundle<B: Backend>(&mut self, run: Run<'_, B>, counter: &mut C) -> Option<u32>;

    /// Traces some runs of rays in waves. Returns the work that it took.
    fn stream<B: Backend>(&mut self, runs: Runs<'_>, counter: &mut C) -> usize;
}

/// The rays of one bundle.
pub(super) struct Run<'a, B: Backend> {
    pub bundle: &'a mut Bundle<B>,
    pub findings: &'a mut [Findings<B::F8>; PACKETS],
    pub rays: &'a [Ray],
    /// The place of the first ray in the batch.
    pub start: usize,
    pub cone: &'a Cone,
    pub budget: u32,
}
