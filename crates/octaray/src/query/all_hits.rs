//! Every hit along a ray.
//!
//! A traversal finds every triangle that the ray meets, edges and corners included. Of those that
//! it meets on their boundary, the ones count that a perturbed ray still meets. That ray crosses
//! the interiors of triangles alone, so it enters a closed mesh as often as it leaves it.

use std::cell::LazyCell;
use std::ops::Range;

use glam::Vec3;
use octaray_bvh::{Leaf, LeafData, Tree, single};
use octaray_kernel::triangle::{self, Perturbation};
use octaray_math::{NoCounter, Portable, power_of_two};

use super::answers::{Answers, Found};
use super::sink::Sink;
use super::trace;
use crate::scene::Transform;
use crate::store::{Triangle, TriangleSet};
use crate::{Hit, Query, Ray};

/// A hit on a boundary has its `t` from the exact path, which is right to a few roundings. So those
/// at one point differ by less than this share.
const SAME_POINT: f32 = power_of_two(-20);

/// The hits of some rays, one list after another.
pub(super) struct Lists {
    pub hits: Vec<Hit>,
    pub ends: Vec<usize>,
}

impl Lists {
    pub fn iter(&self) -> impl Iterator<Item = &[Hit]> {
        let mut start = 0;
        self.ends.iter().map(move |&end| &self.hits[std::mem::replace(&mut start, end)..end])
    }
}

/// About so many hits are gathered at a time.
const HITS_AT_ONCE: usize = 1 << 16;

/// [`find`] for a range of a batch, in pieces that take little memory however many hits a ray has.
pub(super) fn in_pieces(
    query: &Query<'_>,
    rays: &[Ray],
    mut range: Range<usize>,
) -> impl Iterator<Item = Lists> {
    let mut size = 64;
    std::iter::from_fn(move || {
        let piece = rays
            .get(range.start..range.end.min(range.start + size))
            .filter(|rays| !rays.is_empty())?;
        let lists = find(query, range.start, piece);
        range.start += piece.len();
        size = (HITS_AT_ONCE * size / (lists.hits.len() + 1)).next_multiple_of(64).clamp(64, 4096);
        Some(lists)
    })
}

/// All hits of the rays of a batch from `first_ray` on.
pub(super) fn find(query: &Query<'_>, first_ray: usize, rays: &[Ray]) -> Lists {
    let mut found = Vec::new();
    match (first_ray, rays) {
        (0, [ray]) => trace::one::<false>(query, ray, Answers::All(&mut found)),
        _ => {
            let sink = Sink::new(query, first_ray, rays, Answers::All(&mut found));
            trace::scene(query.scene, &query.options, sink, &mut NoCounter);
        }
    }

    let (mut found, mut ends) = by_ray(found, rays.len());
    let (mut hits, mut start) = (Vec::with_capacity(found.len()), 0);
    for (index, (end, ray)) in ends.iter_mut().zip(rays).enumerate() {
        Search { query, index: first_ray + index, ray }.sift(&mut found[start..*end], &mut hits);
        start = std::mem::replace(end, hits.len());
    }
    Lists { hits, ends }
}

/// A counting sort, which also gives the end of each ray's hits.
fn by_ray(found: Vec<Found>, rays: usize) -> (Vec<Found>, Vec<usize>) {
    if rays == 1 {
        let ends = vec![found.len()];
        return (found, ends);
    }
    let mut next = vec![0; rays];
    found.iter().for_each(|found| next[found.ray as usize] += 1);
    next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let mut sorted = found.clone();
    for found in found {
        sorted[next[found.ray as usize]] = found;
        next[found.ray as usize] += 1;
    }
    (sorted, next)
}

#[derive(Clone, Copy)]
struct Search<'a> {
    query: &'a Query<'a>,
    /// The ray's place in the batch.
    index: usize,
    ray: &'a Ray,
}

impl<'a> Search<'a> {
    /// Adds those of the ray's hits that count, in order.
    fn sift(self, found: &mut [Found], hits: &mut Vec<Hit>) {
        found.sort_unstable_by(|a, b| a.hit.order(&b.hit).then(a.rank.cmp(&b.rank)));
        let (start, mut boundary) = (hits.len(), Vec::new());
        // A triangle that was split is in several leaves, and a kernel may start a ray again.
        for same in found.chunk_by(|a, b| (a.hit, a.rank) == (b.hit, b.rank)) {
            match same[0] {
                Found { hit, on_boundary: false, .. } => hits.push(hit),
                Found { hit, .. } => boundary.extend(self.boundary_hit(hit)),
            }
        }
        if !boundary.is_empty() {
            hits.extend(self.crossings(&boundary));
            // The sort is stable, which keeps the crossings of one shape in their order.
            hits[start..].sort_by(Hit::order);
        }
    }

    fn boundary_hit(self, hit: Hit) -> Option<BoundaryHit<'a>> {
        let faces = self.query.scene.faces(hit.object)?;
        let (transform, corners) =
            (faces.instance.unapplied(), faces.triangles.corners(hit.primitive)?);
        Some(BoundaryHit { hit, transform, ray: Transform::localise(transform, self.ray), corners })
    }

    /// The hits that count, among sorted ones on boundaries.
    ///
    /// The ray is moved into the first triangle, so that the closest hit stays. At a later point,
    /// the moved ray may pass by a rim or a ridge. It is then moved into the first triangle there.
    /// That leaves the balance alone unless the ray runs within a face, at whose two ends it must
    /// be on the same side.
    fn crossings(self, boundary: &[BoundaryHit]) -> Vec<Hit> {
        let within_a_face = LazyCell::new(|| self.runs_within_a_face());
        let together = |a: &BoundaryHit, b: &BoundaryHit| {
            b.hit.t - a.hit.t <= SAME_POINT * a.hit.t.abs() + f32::MIN_POSITIVE
        };
        let mut crossings = Vec::new();
        for point in boundary.chunk_by(together) {
            let before = crossings.len();
            crossings.extend(boundary[0].kept_with(point));
            if crossings.len() == before && !*within_a_face {
                crossings.extend(point[0].kept_with(point));
            }
        }
        crossings
    }

    /// Whether any part of the ray's line lies in a triangle that it sees and is parallel to.
    fn runs_within_a_face(self) -> bool {
        let (scene, line) =
            (self.query.scene, &self.ray.with_range(f32::NEG_INFINITY, f32::INFINITY));
        let sees = |mask| self.query.rules.sees(self.index, mask);
        let mut within = (scene.groups.iter()).any(|group| {
            runs_within(&group.merged.set, line, &|number| sees(group.owners.of(number).mask))
        });
        let mut visit = |object: u32| {
            let instance = &scene.objects[object as usize];
            if let Some(set) =
                instance.geometry.triangles().filter(|_| !within && sees(instance.mask))
            {
                within = runs_within(set, &instance.localise(line), &|_| true);
            }
        };
        for top in scene.tops() {
            top.loose.iter().copied().for_each(&mut visit);
            for (tree, ids) in &top.trees {
                each_leaf(tree, LeafData::new(ids, 1), line, &mut |leaf| visit(ids[leaf.first()]));
            }
        }
        within
    }
}

/// Whether a line runs within one of the triangles whose numbers it sees.
fn runs_within(set: &TriangleSet, line: &Ray, sees: &dyn Fn(u32) -> bool) -> bool {
    let mut within = false;
    each_leaf(&set.tree, set.blocks().data(), line, &mut |leaf| {
        within |= set.leaf(leaf).any(|single| {
            let is_seen = |_: &_| sees(single.label::<Triangle>().primitive());
            Triangle::given(single)
                .filter(is_seen)
                .is_some_and(|own| triangle::runs_within(line, own))
        });
    });
    within
}

/// A hit on an edge or a corner of a triangle, with the ray in the coordinates that it is stored in.
struct BoundaryHit<'a> {
    hit: Hit,
    transform: Option<&'a Transform>,
    ray: Ray,
    corners: [Vec3; 3],
}

impl BoundaryHit<'_> {
    /// The hits that remain when the ray is moved into this triangle.
    fn kept_with(&self, hits: &[BoundaryHit]) -> impl Iterator<Item = Hit> {
        let inwards = Perturbation::into_triangle(self.ray.origin, self.corners);
        let kept = move |other: &&BoundaryHit| {
            let there = inwards.transformed(Transform::directions(self.transform, other.transform));
            there.keeps(&other.ray, other.corners)
        };
        hits.iter().filter(kept).map(|other| other.hit)
    }
}

/// Visits each leaf that may hold a hit of the ray.
fn each_leaf(tree: &Tree, leaves: LeafData, ray: &Ray, visit: &mut dyn FnMut(Leaf)) {
    struct Each<'a>(&'a mut dyn FnMut(Leaf));

    impl single::Visitor<NoCounter> for Each<'_> {
        const ORDERED: bool = false;

        fn visit(&mut self, leaf: Leaf, _: &mut NoCounter) -> Option<f32> {
            self.0(leaf);
            None
        }
    }
    single::traverse::<Portable, f32, _, _>(tree, leaves, ray, &mut Each(visit), &mut NoCounter);
}
