//! Triangles in twos that have an edge in common, and so take four corners and one box.
//!
//! Partners are looked for within runs of the file's order, and then, if many are left, within runs of
//! a space-filling curve. The runs depend on the mesh alone, so threads do not change the pairs.

use std::hint::select_unpredictable;

use glam::Vec3A;
use octaray_bvh::{Buffer, along_curve, parallel_map};
use octaray_kernel::Label;

use super::LeftOut;
use super::indexed::View;
use super::matching::{RUN, Run};
use crate::Error;

/// The second search is made if more than one triangle in so many is alone.
const MANY_ALONE: usize = 10;

/// The most that both searches take for each triangle.
const SEARCH_BYTES: usize = 24;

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
    /// Its bits, as the id of a [`Reference`](octaray_bvh::Reference).
    #[inline(always)]
    pub fn id(self) -> u64 {
        bytemuck::cast(self.0.map(|label| label.0))
    }

    #[inline(always)]
    pub fn of_id(id: u64) -> Self {
        Self(bytemuck::cast::<_, [u32; 2]>(id).map(Label))
    }

    /// An apex, the ends of the common edge, and the other apex.
    #[inline(always)]
    pub fn corners(self, mesh: View<'_>) -> [Vec3A; 4] {
        let IndexedPair { apexes: [a, d], ends: [b, c], .. } = self.indexed(mesh);
        let at = |vertex| Vec3A::from(mesh.position(vertex));
        [at(a), at(b), at(c), at(d)]
    }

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

/// The pairs of a mesh, in runs.
pub(super) struct Pairs(pub Vec<Vec<Pair>>);

/// The triangles that are in no pair.
#[derive(Default)]
pub(super) struct Flawed {
    pub left_out: LeftOut,
    /// Those without an area whose three corners lie apart, in order.
    pub collinear: Vec<u32>,
}

impl Pairs {
    /// Also tells of the triangles that are left out.
    pub fn find(mesh: View<'_>, rule: Rule) -> Result<(Self, Flawed), Error> {
        Error::check_memory(SEARCH_BYTES * mesh.count)?;
        let count = mesh.count as u32;
        let mut runs = parallel_map((0..count).step_by(RUN), |start| {
            Run::new(mesh, rule, start..count.min(start + RUN as u32))
        });
        let mut flawed = Flawed::default();
        for run in &runs {
            flawed.left_out = flawed.left_out.and(run.flawed.left_out);
            flawed.collinear.extend(&run.flawed.collinear);
        }
        let alone: usize = runs.iter().map(|run| run.alone).sum();
        if runs.len() > 1 && rule != Rule::Hasty && MANY_ALONE * alone > mesh.count {
            let mut numbers = Buffer::<u64>::zeroed(alone);
            let mut rest = &mut numbers[..];
            let shares =
                runs.iter_mut().filter_map(|run| Some((rest.split_off_mut(..run.alone)?, run)));
            parallel_map(shares, |(numbers, run)| {
                let alone = run.pairs.drain(run.pairs.len() - run.alone..);
                numbers
                    .iter_mut()
                    .zip(alone)
                    .for_each(|(n, pair)| *n = pair.0[0].primitive().into());
                run.pairs.shrink_to_fit();
            });
            along_curve(&mut numbers, &|number| mesh.corners(number as usize)[0].into());
            runs.extend(parallel_map(numbers.chunks(RUN), |run| {
                Run::new(mesh, rule, run.iter().map(|&number| number as u32))
            }));
        }
        Ok((Self(runs.into_iter().map(|run| run.pairs).collect()), flawed))
    }
}
