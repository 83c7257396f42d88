//! Triangles in twos that have an edge in common, and so take four corners and one box.
//!
//! Partners are looked for within runs of the file's order, and then, if many are left, within runs of
//! a space-filling curve. The runs depend on the mesh alone, so threads do not change the pairs.

use std::hint::select_unpredictable;

use glam::{DVec3, Vec3};
use octaray_bvh::{Clip, Reference, along_curve, parallel_map};
use octaray_kernel::Label;

use super::LeftOut;
use super::indexed::View;
use super::matching::{RUN, Run};
use crate::Aabb;

/// The second search is made if more than one triangle in so many is alone.
const MANY_ALONE: usize = 10;

/// Which triangles make a pair.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rule {
    /// Those with two corners of the same bits and a compact box. Flawed ones are left out.
    Static,
    /// The same by indices, so that corners stay common when they move. None is left out.
    Deformable,
    /// The first with two of the same indices, from one search. Flawed ones are left out.
    Hasty,
}

/// The [new](Label::new) labels of two triangles. The second is vacant if the first is alone.
#[derive(Clone, Copy)]
pub(super) struct Pair(pub [Label; 2]);

/// A pair with the vertices of its lanes: the two apexes, and the two ends of the common edge.
#[derive(Clone, Copy)]
pub(super) struct IndexedPair {
    pub labels: [Label; 2],
    pub apexes: [u32; 2],
    pub ends: [u32; 2],
}

impl Pair {
    #[inline(always)]
    pub fn indexed(self, mesh: View<'_>) -> IndexedPair {
        let Self(labels @ [first, second]) = self;
        let [apex, start, end] = mesh.turned(first);
        // A vacant lane holds the edge alone. There is no branch, as the two kinds come in any order.
        let is_alone = second == Label::VACANT;
        let partner = select_unpredictable(is_alone, first, second);
        let other = select_unpredictable(is_alone, end, mesh.turned(partner)[0]);
        IndexedPair { labels, apexes: [apex, other], ends: [start, end] }
    }
}

/// A mesh with its triangles in pairs.
pub(super) struct Paired<'a> {
    pub mesh: View<'a>,
    pub pairs: Vec<Pair>,
}

impl<'a> Paired<'a> {
    /// Also counts the triangles that are left out.
    pub fn new(mesh: View<'a>, rule: Rule) -> (Self, LeftOut) {
        let count = mesh.triangles.len() as u32;
        let runs = parallel_map((0..count).step_by(RUN), |start| {
            Run::new(mesh, rule, start..count.min(start + RUN as u32))
        });
        let left_out = runs.iter().fold(LeftOut::default(), |all, run| all.and(run.left_out));
        let mut pairs =
            Vec::with_capacity(runs.iter().map(|run| run.pairs.len() + run.alone.len()).sum());
        let (is_whole, mut alone) = (runs.len() <= 1, gather(runs, &mut pairs));

        if !is_whole && rule != Rule::Hasty && MANY_ALONE * alone.len() > count as usize {
            let place = |numbers: &[u32]| {
                let corner = |number: u32| mesh.corners(number as usize)[0];
                let point = |&number| Reference::new(Aabb::EMPTY.include(corner(number)), number);
                Vec::from_iter(numbers.iter().map(point))
            };
            let order = along_curve(&parallel_map(alone.chunks(RUN), place).concat());
            let runs =
                parallel_map(order.chunks(RUN), |run| Run::new(mesh, rule, run.iter().copied()));
            alone = gather(runs, &mut pairs);
        }
        pairs.extend(alone.into_iter().map(|number| Pair([Label::new(number, 0), Label::VACANT])));
        (Self { mesh, pairs }, left_out)
    }

    /// An apex, the ends of the common edge, and the other apex.
    #[inline(always)]
    pub fn corners(&self, pair: usize) -> [Vec3; 4] {
        let IndexedPair { apexes: [a, d], ends: [b, c], .. } = self.pairs[pair].indexed(self.mesh);
        let at = |vertex| self.mesh.position(vertex);
        [at(a), at(b), at(c), at(d)]
    }
}

/// Adds the pairs of some runs, and returns the triangles that they left alone.
fn gather(runs: Vec<Run>, pairs: &mut Vec<Pair>) -> Vec<u32> {
    let mut alone = Vec::new();
    for run in runs {
        pairs.extend(run.pairs);
        alone.extend(run.alone);
    }
    alone
}

impl Clip for Paired<'_> {
    fn clip(&self, id: u32, axis: usize, position: f32) -> [Aabb; 2] {
        let corners @ [a, b, c, d] = self.corners(id as usize);
        let mut parts = [Aabb::EMPTY; 2];
        for corner in corners {
            if corner[axis] <= position {
                parts[0] = parts[0].include(corner);
            }
            if corner[axis] >= position {
                parts[1] = parts[1].include(corner);
            }
        }
        for (start, end) in [(a, b), (b, c), (c, a), (b, d), (d, c)] {
            if start[axis].min(end[axis]) < position && position < start[axis].max(end[axis]) {
                let (start, end) = (DVec3::from(start), DVec3::from(end));
                let share = (f64::from(position) - start[axis]) / (end[axis] - start[axis]);
                let point = start + share * (end - start);
                // Enough for the rounding above and for that to f32: the parts must not shrink.
                let error = 1e-15 * (start.abs() + end.abs()) + 1.2e-7 * point.abs() + 1e-44;
                let (mut min, mut max) = ((point - error).as_vec3(), (point + error).as_vec3());
                (min[axis], max[axis]) = (position, position);
                parts = parts.map(|part| part.union(Aabb { min, max }));
            }
        }
        parts
    }
}
