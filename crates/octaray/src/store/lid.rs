//! Triangles that close a mesh's holes.
//!
//! A mesh with its lid has a whole winding number, which crossings give exactly. So only the lid's own
//! solid angle has to be summed: Jacobson et al., "Robust Inside-Outside Segmentation using Generalized
//! Winding Numbers" (2013).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec3;
use octaray_kernel::Label;
use octaray_kernel::point::{Moments, settle_solid_angle, solid_angles};
use octaray_math::{Mask, Octet, Vector, set_bits};

use super::rim::Corner;
use super::{Clusters, Opened, Primitive, Single, Triangle, TriangleSet};
use crate::Error;

/// The most that finding the loops and filling them takes for an edge.
const EDGE_BYTES: usize = 128;

pub(crate) struct Lid {
    pub set: TriangleSet,
    pub clusters: Clusters,
}

impl Lid {
    /// The lid whose own rim is these edges, unless it has no area. As many start at a corner as end there.
    pub(super) fn within(
        edges: impl Iterator<Item = [Corner; 2]> + Clone,
    ) -> Result<Option<Self>, Error> {
        Error::check_memory(EDGE_BYTES * edges.clone().count())?;
        let mut edges = Vec::from_iter(edges);
        edges.sort_unstable();
        let mut filler = Filler::default();
        each_loop(&edges, |corners| filler.fill(corners));
        drop(edges);
        let set = TriangleSet::of_corners(&filler.triangles)?;
        if set.stats.primitives == 0 {
            return Ok(None);
        }
        let clusters = Clusters::new(&set.tree, |leaf| {
            let triangles = set.leaf(leaf).filter_map(Triangle::given);
            Moments::sum(&Vec::from_iter(triangles.map(Moments::of)))
        })?;
        Ok(Some(Self { set, clusters }))
    }

    /// Its solid angle, as a share of the sphere. `caution` is as for [`Clusters::far_sums`].
    #[inline(always)]
    pub fn solid_angle<F: Octet>(&self, point: Vec3, caution: f32, opened: &mut Opened) -> f64 {
        let mut sums = self.clusters.far_sums::<F>(&self.set.tree, point, caution, opened);
        let (mut settled, from) = (0.0, Vector::splat(point));
        for block in opened.leaves.iter().map(|&(leaf, _)| self.set.blocks().get(leaf)) {
            let own = Triangle::lanes(&Triangle::stored::<F>(block, 0));
            let (angles, unsure) = solid_angles([own.a - from, own.b - from, own.c - from]);
            let present = Label::present(own.label).bits() & block.used(0);
            sums = sums + F::select(F::Mask::from_bits(present & !unsure), angles, F::splat(0.0));
            for lane in set_bits(present & unsure) {
                let corners = Triangle::corners(&Single(block, lane).words::<Triangle>());
                settled += settle_solid_angle(point, corners);
            }
        }
        settled + Clusters::total(sums)
    }
}

/// Divides sorted edges into loops that pass no corner twice.
fn each_loop(edges: &[[Corner; 2]], mut take: impl FnMut(&mut dyn Iterator<Item = Vec3>)) {
    // A corner goes by the place of its first edge.
    let number = |corner: Corner| edges.partition_point(|edge| edge[0] < corner);
    let (mut taken, mut is_on_path) = (vec![0u32; edges.len()], vec![false; edges.len()]);
    let mut path = Vec::new();
    for start in (0..edges.len()).filter(|&at| at == 0 || edges[at - 1][0] != edges[at][0]) {
        let mut at = start;
        while let Some(&[_, to]) =
            edges.get(at + taken[at] as usize).filter(|edge| edge[0] == edges[at][0])
        {
            (taken[at], is_on_path[at]) = (taken[at] + 1, true);
            path.push(at);
            at = number(to);
            if is_on_path[at] {
                let first = path.iter().rposition(|&passed| passed == at).unwrap_or(0);
                path[first..].iter().for_each(|&passed| is_on_path[passed] = false);
                take(&mut path.drain(first..).map(|passed| bytemuck::cast(edges[passed][0])));
            }
        }
    }
}

/// Fills loops with triangles, by cutting off the corner with the shortest chord each time. That zips up
/// a ribbon, and keeps the triangles of a round hole in proportion to their distance from its rim.
#[derive(Default)]
struct Filler {
    triangles: Vec<[Vec3; 3]>,
    /// The corners of the present loop, each with those before and after it.
    ring: Vec<(Vec3, [usize; 2])>,
    /// The bits of the square of a chord, the corner that it cuts off, and its ends.
    chords: BinaryHeap<Reverse<(u64, usize, [usize; 2])>>,
}

impl Filler {
    fn fill(&mut self, corners: &mut dyn Iterator<Item = Vec3>) {
        let Self { triangles, ring, chords } = self;
        ring.clear();
        ring.extend(corners.map(|corner| (corner, [0; 2])));
        let count = ring.len();
        for (at, (_, ends)) in ring.iter_mut().enumerate() {
            *ends = [(at + count - 1) % count, (at + 1) % count];
        }
        let chord = |ring: &[(Vec3, [usize; 2])], at: usize| {
            let [from, to] = ring[at].1.map(|end| ring[end].0.as_dvec3());
            Reverse((from.distance_squared(to).to_bits(), at, ring[at].1))
        };
        chords.clear();
        chords.extend((0..count).map(|at| chord(ring, at)));
        let mut left = count;
        while left > 2
            && let Some(Reverse((_, at, ends @ [before, after]))) = chords.pop()
        {
            // A chord is stale once a neighbour has been cut off.
            if ring[at].1 == ends {
                triangles.push([before, at, after].map(|corner| ring[corner].0));
                (ring[before].1[1], ring[after].1[0], left) = (after, before, left - 1);
                chords.extend(ends.map(|end| chord(ring, end)));
            }
        }
    }
}
