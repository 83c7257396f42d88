//! Queries that count their work.

use std::ops::Add;

use octaray_math::Counter;

use super::answers::Answers;
use super::sink::Sink;
use super::trace;
use crate::{Hit, Query, Ray};

/// The work that some rays took. It needs the `counters` feature.
///
/// Work is counted on [`Isa::PORTABLE`](crate::Isa::PORTABLE), whatever the query's instruction
/// set. Others take the same steps, except where a ray grazes a box to within rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// The rays traced.
    pub rays: u64,
    /// Visits to nodes. Rays that visit one together count once.
    pub node_visits: u64,
    /// Pairs of a ray and a box that were tested.
    pub box_tests: u64,
    /// Pairs of a ray and a primitive that were tested.
    pub primitive_tests: u64,
    /// The lanes of those tests that held a pair.
    pub lanes_used: u64,
    /// All lanes of those tests.
    pub lanes_issued: u64,
    /// Rays that the `f32` triangle test could not decide, once for each tree where it could not.
    pub exact_rays: u64,
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            rays: self.rays + other.rays,
            node_visits: self.node_visits + other.node_visits,
            box_tests: self.box_tests + other.box_tests,
            primitive_tests: self.primitive_tests + other.primitive_tests,
            lanes_used: self.lanes_used + other.lanes_used,
            lanes_issued: self.lanes_issued + other.lanes_issued,
            exact_rays: self.exact_rays + other.exact_rays,
        }
    }
}

#[derive(Default)]
struct Tally {
    counts: Counts,
    /// The rays of the current batch that needed exact arithmetic, with repeats.
    exact: Vec<usize>,
}

impl Counter for Tally {
    fn node(&mut self) {
        self.counts.node_visits += 1;
    }

    fn boxes(&mut self, used: u32, issued: u32) {
        self.counts.box_tests += u64::from(used);
        self.counts.lanes_issued += u64::from(issued);
    }

    fn primitives(&mut self, used: u32, issued: u32) {
        self.counts.primitive_tests += u64::from(used);
        self.counts.lanes_issued += u64::from(issued);
    }

    fn exact(&mut self, ray: usize) {
        self.exact.push(ray);
    }

    fn end_batch(&mut self) {
        self.exact.sort_unstable();
        self.exact.dedup();
        self.counts.exact_rays += self.exact.drain(..).len() as u64;
    }
}

impl Query<'_> {
    /// The work of [`closest_hits`](Self::closest_hits).
    pub fn count_closest_hits(&self, rays: &[Ray]) -> Counts {
        let hits = &mut vec![Hit::MISS; rays.len()];
        total(rays, &self.answer(rays, hits, |hits| Answers::Records(hits), Tally::default))
    }

    /// The work of [`any_hits`](Self::any_hits).
    pub fn count_any_hits(&self, rays: &[Ray]) -> Counts {
        let flags = &mut vec![false; rays.len()];
        total(rays, &self.answer(rays, flags, |flags| Answers::Flags(flags), Tally::default))
    }

    /// The work of finding the closest hit of each ray on its own.
    pub fn count_each(&self, rays: &[Ray]) -> Vec<Counts> {
        let count = |(index, ray)| {
            let (hit, mut tally) = (&mut [Hit::MISS], Tally::default());
            let sink = Sink::new(self, index, ray, Answers::Records(hit));
            trace::scene(self.scene, &self.options, sink, &mut tally);
            total(ray, &[tally])
        };
        rays.chunks(1).enumerate().map(count).collect()
    }
}

fn total(rays: &[Ray], tallies: &[Tally]) -> Counts {
    let sum = tallies.iter().fold(Counts::default(), |sum, tally| sum + tally.counts);
    Counts { rays: rays.len() as u64, lanes_used: sum.box_tests + sum.primitive_tests, ..sum }
}
