//! Triangles in twos that have an edge in common, and so take four corners and one box.
//!
//! Partners are looked for within runs of the file's order, and then, if many are left, within runs of
//! a space-filling curve. The runs depend on the mesh alone, so threads do not change the pairs.

use std::hint::select_unpredictable;

use glam::{BVec3A, Vec3, Vec3A};
use octaray_bvh::{Buffer, Clip, Reference, along_curve, parallel_map};
use octaray_kernel::Label;
use octaray_math::ROUNDOFF;

use super::indexed::View;
use super::matching::{RUN, Run};
use super::set::Builder;
use super::{LeftOut, Triangle};
use crate::{Aabb, Error};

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
    /// Its bits, as the id of a [`Reference`].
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
    pub fn corners(self, mesh: View<'_>) -> [Vec3; 4] {
        let IndexedPair { apexes: [a, d], ends: [b, c], .. } = self.indexed(mesh);
        [mesh.position(a), mesh.position(b), mesh.position(c), mesh.position(d)]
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

/// Pairs as references for a builder.
pub(super) struct Boxed {
    /// The builder's [room](Builder::room), which starts with `count` of them.
    pub references: Buffer<Reference>,
    pub count: usize,
    pub bounds: Aabb,
    /// The most that one of them measures along any axis.
    pub longest: f32,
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

    /// `bounds` gives the box for the [corners](Pair::corners) of a pair.
    pub fn boxed(
        self,
        mesh: View<'_>,
        builder: Builder<'_>,
        bounds: impl Fn([Vec3; 4]) -> Aabb + Sync,
    ) -> Result<Boxed, Error> {
        let count = self.0.iter().map(Vec::len).sum();
        let mut references = builder.room::<Triangle>(count)?;
        let mut rest = &mut references[..];
        let shares =
            self.0.into_iter().filter_map(|run| Some((rest.split_off_mut(..run.len())?, run)));
        let runs = parallel_map(shares, |(references, pairs)| {
            let (mut min, mut max, mut sizes) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY, Vec3A::ZERO);
            for (reference, pair) in references.iter_mut().zip(pairs) {
                let own = bounds(pair.corners(mesh));
                *reference = Reference::new(own, pair.id());
                let (low, high) = (Vec3A::from(own.min), Vec3A::from(own.max));
                (min, max, sizes) = (min.min(low), max.max(high), sizes.max(high - low));
            }
            (Aabb { min: min.into(), max: max.into() }, sizes.max_element())
        });
        let (bounds, longest) =
            runs.into_iter().fold((Aabb::EMPTY, 0.0f32), |a, b| (a.0.union(b.0), a.1.max(b.1)));
        Ok(Boxed { references, count, bounds, longest })
    }
}

impl Clip for View<'_> {
    fn clip(&self, id: u64, axis: usize, position: f32) -> [Aabb; 2] {
        let [a, b, c, d] = Pair::of_id(id).corners(*self).map(Vec3A::from);
        let (low, high) = (a.min(b).min(c.min(d)), a.max(b).max(c.max(d)));
        let (mut parts, mut cut) = ([NOTHING; 2], NOTHING);
        let along = |corner: Vec3A| Vec3A::splat(corner.to_array()[axis]);
        let ([a, b, c, d], plane) =
            ([a, b, c, d].map(|at| (at, along(at))), Vec3A::splat(position));
        for (corner, place) in [a, b, c, d] {
            include(&mut parts[0], corner, place.cmple(plane));
            include(&mut parts[1], corner, place.cmpge(plane));
        }
        for ((start, from), (end, to)) in [(a, b), (b, c), (c, a), (b, d), (d, c)] {
            let point = start + (plane - from) / (to - from) * (end - start);
            include(&mut cut, point, from.min(to).cmplt(plane) & plane.cmplt(from.max(to)));
        }
        // The parts must not shrink. A point has five roundings of its edge, and then two of itself.
        let error =
            (8.0 * (high - low) + 3.0 * low.abs().max(high.abs())) * ROUNDOFF + f32::MIN_POSITIVE;
        cut = if error.is_finite() { [cut[0] - error, cut[1] + error] } else { [low, high] };
        let on_axis = Vec3A::AXES[axis].cmpgt(Vec3A::ZERO) & cut[0].cmple(cut[1]);
        let [min, max] = cut.map(|corner| Vec3A::select(on_axis, plane, corner));
        parts.map(|part| Aabb { min: part[0].min(min).into(), max: part[1].max(max).into() })
    }
}

/// The corners of an empty box.
const NOTHING: [Vec3A; 2] = [Vec3A::INFINITY, Vec3A::NEG_INFINITY];

/// Grows a box by a point, if that counts. There is no branch, as half of them do.
#[inline(always)]
fn include([min, max]: &mut [Vec3A; 2], point: Vec3A, counts: BVec3A) {
    *min = Vec3A::select(counts, min.min(point), *min);
    *max = Vec3A::select(counts, max.max(point), *max);
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    #[test]
    fn the_parts_of_a_cut_pair_hold_where_its_edges_cross_the_plane() {
        let (mut random, mut crossings) = (fastrand::Rng::with_seed(1), 0);
        let pair = Pair([Label::new(0, 0), Label::new(1, 0)]).id();
        for scale in [1e-42, 1e-3, 1.0, 3e38].repeat(3000) {
            let shift = [0.0, 0.999][random.usize(..2)];
            let mut number =
                || (scale * (shift + (1.0 - shift) * (2.0 * random.f64() - 1.0))) as f32;
            let positions = [(); 4].map(|()| [number(), number(), number()]);
            let (position, axis) = (number(), random.usize(..3));
            let parts =
                View::checked(&positions, &[[0, 1, 2], [3, 2, 1]]).clip(pair, axis, position);
            for edge in [[0, 1], [1, 2], [2, 0], [1, 3], [3, 2]] {
                let [start, end] = edge.map(|vertex| Vec3::from(positions[vertex]).as_dvec3());
                let share = (f64::from(position) - start[axis]) / (end[axis] - start[axis]);
                if 0.0 < share && share < 1.0 {
                    let mut point: DVec3 = start + share * (end - start);
                    point[axis] = position.into();
                    let holds =
                        |part: &Aabb| point.clamp(part.min.into(), part.max.into()) == point;
                    assert!(parts.iter().all(holds), "{positions:?} {axis} {position}");
                    crossings += 1;
                }
            }
        }
        assert!(crossings > 10_000);
    }
}
