//! What the kernels need of a tree.

use std::ops::Range;

use octaray_bvh::bundle::{Bundle, Cone};
use octaray_math::{Backend, Counter, Lanes};

use crate::Ray;

/// A tree with its leaf tests. Rays are named by their place in `rays`.
pub(super) trait Target<C: Counter> {
    /// Whether it is also compiled for one and four lanes. If not, those kernels take eight.
    const EVERY_WIDTH: bool;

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

    /// Traces the packets of eight rays with these numbers as a stream. Returns the work that it took.
    fn stream<B: Backend>(&mut self, rays: &[Ray], packets: &[u32], counter: &mut C) -> usize;
}

/// The rays of one bundle.
pub(super) struct Run<'a, B: Backend> {
    pub bundle: &'a mut Bundle<B>,
    pub rays: &'a [Ray],
    /// The place of the first ray in the batch.
    pub start: usize,
    pub cone: &'a Cone,
    pub budget: u32,
}
