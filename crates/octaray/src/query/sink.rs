//! Where the kernels hand in their hits, and the one function that accepts a hit.

use std::ops::Range;

use glam::Vec3;
use octaray_kernel::Intersection;
use octaray_math::{Lanes, set_bits};

use super::answers::{Answers, Found};
use super::rules::{Filter, Rules, has_corner_at};
use crate::scene::{Instance, Owner, Owners};
use crate::{Candidate, Hit, Isa, Query, Ray};

/// A ray that may meet a primitive.
pub(crate) trait Contact {
    /// The stored corners, if it is a triangle.
    fn corners(&self) -> Option<[Vec3; 3]> {
        None
    }

    /// The crossing within the ray's limits that has `rank` others before it, and whether it is on
    /// the boundary of a triangle. Ranks are asked for in order.
    fn crossing(&mut self, rank: u32) -> Option<(Intersection, bool)>;

    /// Whether the ray comes from the front there.
    fn is_front(&self, crossing: Intersection) -> bool;
}

/// A ray of the chunk, and the instance that it has reached if the sink's owners do not say.
#[derive(Clone, Copy)]
pub(crate) struct Visit {
    pub ray: u32,
    pub object: u32,
}

/// The object of a visit that leaves that to the owners.
const AS_OWNED: u32 = u32::MAX;

/// The answers of a chunk of rays, with all that takes a kernel's hit to them. A kernel knows a ray
/// by its `index` among those that it was given, and a primitive by its stored `number`.
pub(crate) struct Sink<'a> {
    objects: &'a [Instance],
    pub rules: &'a Rules<'a>,
    pub isa: Isa,
    /// The chunk, in the scene's coordinates.
    pub rays: &'a [Ray],
    /// The place of its first ray in the batch.
    first_ray: usize,
    /// The place that each of its rays had in the chunk as given, if they have been reordered.
    order: &'a [u32],
    answers: Answers<'a>,
    /// Whether the answers mean nothing yet, and have to be [cleared](Self::clear) before use.
    pub is_stale: bool,
    /// Whether any object has been traced.
    pub has_hits: bool,
    /// Whether this is the sink for the first, and the kernel's rays are those of the chunk.
    is_first: bool,
    /// Whether every hit has to go through [`accept`](Self::accept), which otherwise takes them all.
    pub is_selective: bool,
    /// The owner of each number, which is shifted right first.
    owners: &'a [Owner],
    shift: u32,
    /// The ray and the object of each index, if the kernel's rays have been gathered.
    visits: &'a [Visit],
}

impl<'a> Sink<'a> {
    /// For the rays of a batch from `first_ray` on, whose answers are stale.
    #[inline(always)]
    pub fn new(
        query: &'a Query<'_>,
        first_ray: usize,
        rays: &'a [Ray],
        answers: Answers<'a>,
    ) -> Self {
        Self {
            objects: &query.scene.objects,
            rules: &query.rules,
            isa: query.options.isa,
            rays,
            first_ray,
            order: &[],
            is_stale: true,
            has_hits: false,
            is_first: false,
            is_selective: query.rules.are_selective() || matches!(answers, Answers::All(_)),
            answers,
            owners: &[],
            shift: Owners::ONE,
            visits: &[],
        }
    }

    /// The sink for the same rays in another order.
    pub fn reordered<'b>(&'b mut self, rays: &'b [Ray], order: &'b [u32]) -> Sink<'b> {
        self.clear_all();
        Sink { answers: self.answers.reborrow(), rays, order, ..*self }
    }

    /// The sink for one object, which has to clear it. This one is not stale afterwards.
    #[inline(always)]
    pub fn of_object<'b>(&'b mut self, owner: &'b Owner) -> Sink<'b> {
        let is_stale = std::mem::take(&mut self.is_stale);
        let is_first = !std::mem::replace(&mut self.has_hits, true);
        let owners = std::slice::from_ref(owner);
        Sink { answers: self.answers.reborrow(), is_stale, is_first, owners, ..*self }
    }

    /// The same for all objects of a tree.
    #[inline(always)]
    pub fn of_tree<'b>(&'b mut self, owners: &'b Owners) -> Sink<'b> {
        self.of_object(&owners.table[0]).with_owners(owners)
    }

    /// Makes it the sink for those.
    #[inline(always)]
    pub fn with_owners(self, owners: &'a Owners) -> Self {
        let is_selective = self.is_selective || owners.common_mask & self.rules.mask == 0;
        Self { is_selective, owners: &owners.table, shift: owners.shift, ..self }
    }

    /// The same for rays that have reached instances of one geometry, which they see.
    #[inline(always)]
    pub fn of_visits<'b>(&'b mut self, visits: &'b [Visit]) -> Sink<'b> {
        const SEEN: Owner = Owner { object: 0, first: 0, mask: u32::MAX, is_mirrored: false };
        Sink { visits, is_first: false, ..self.of_object(&SEEN) }
    }

    /// The visit that an index stands for.
    #[inline(always)]
    pub fn visit(&self, index: usize) -> Visit {
        *self.visits.get(index).unwrap_or(&Visit { ray: index as u32, object: AS_OWNED })
    }

    /// The sink for some of those. This one has been cleared.
    #[inline(always)]
    pub fn of_some<'b>(&'b mut self, visits: &'b [Visit]) -> Sink<'b> {
        Sink { answers: self.answers.reborrow(), visits, is_first: false, ..*self }
    }

    /// Whether a ray that wants any hit has one.
    #[inline(always)]
    pub fn is_blocked(&self, visit: &Visit) -> bool {
        matches!(&self.answers, Answers::Flags(flags) if flags[self.given(visit.ray as usize)])
    }

    /// Makes the answers of these rays misses, if they are stale. Doing so just before they are
    /// traced hides the wait for their memory.
    #[inline(always)]
    pub fn clear(&mut self, rays: Range<usize>) {
        if self.is_stale {
            self.answers.clear(rays);
        }
    }

    /// Clears what is stale, for good.
    #[inline(always)]
    pub fn clear_all(&mut self) {
        self.clear(0..self.rays.len());
        self.is_stale = false;
    }

    #[inline(always)]
    pub fn is_ordered(&self) -> bool {
        self.answers.is_ordered()
    }

    #[inline(always)]
    pub fn takes_any_hit(&self) -> bool {
        matches!(self.answers, Answers::Flags(_))
    }

    pub fn takes_all_hits(&self) -> bool {
        matches!(self.answers, Answers::All(_))
    }

    /// Whether a ray of the chunk sees an object with this mask.
    #[inline(always)]
    pub fn sees(&self, ray: usize, mask: u32) -> bool {
        self.rules.sees(self.first_ray + self.given(ray), mask)
    }

    /// A ray of the chunk, cut short at what it has hit so far.
    #[inline(always)]
    pub fn shortened(&self, ray: usize) -> Ray {
        Ray { tmax: self.answers.tmax(self.given(ray), &self.rays[ray]), ..self.rays[ray] }
    }

    /// The same for a copy of all its rays.
    pub fn shorten(&self, rays: &mut [Ray]) {
        match self.order {
            _ if !self.has_hits => {}
            [] => self.answers.shorten(rays, 0..),
            order => self.answers.shorten(rays, order.iter().map(|&place| place as usize)),
        }
    }

    /// The place of a ray in the chunk as given, which is that of its answer.
    #[inline(always)]
    fn given(&self, ray: usize) -> usize {
        self.order.get(ray).map_or(ray, |&place| place as usize)
    }

    /// The ray of the chunk that has this index, and the owner of the number.
    #[inline(always)]
    fn resolve(&self, index: usize, number: u32) -> (usize, Owner) {
        let owner = self.owners[(number >> self.shift) as usize];
        let Visit { ray, object } = self.visit(index);
        (ray as usize, if object == AS_OWNED { owner } else { Owner { object, ..owner } })
    }

    /// Whether a ray can have a hit that counts on a primitive, wherever that is.
    #[inline(always)]
    pub fn admits(
        &self,
        index: usize,
        number: u32,
        corners: impl Fn() -> Option<[Vec3; 3]>,
    ) -> bool {
        let ((ray, owner), rules) = (self.resolve(index, number), self.rules);
        let in_batch = self.first_ray + self.given(ray);
        let starts_at = |corners| {
            has_corner_at(&self.objects[owner.object as usize], corners, self.rays[ray].origin)
        };
        rules.sees(in_batch, owner.mask)
            && !rules.skips(in_batch, [owner.object, number - owner.first])
            && !(rules.from_vertices && corners().is_some_and(starts_at))
    }

    /// The first crossing of a contact that counts. Culling is left to the tests of the primitives.
    ///
    /// A query for all hits takes its crossings here, and accepts none so that the ray goes on.
    #[inline(always)]
    pub fn accept(
        &mut self,
        index: usize,
        number: u32,
        mut contact: impl Contact,
    ) -> Option<Intersection> {
        if !self.admits(index, number, || contact.corners()) {
            return None;
        }
        let ((ray, owner), rules) = (self.resolve(index, number), self.rules);
        let (given, in_batch) = (self.given(ray), self.first_ray + self.given(ray));
        let mut rank = 0;
        loop {
            let (crossing, on_boundary) = contact.crossing(rank)?;
            let hit = name(owner, number, crossing);
            let passes = |Filter(filter): Filter| {
                filter(&Candidate {
                    ray: in_batch,
                    hit,
                    front_face: contact.is_front(crossing),
                    on_boundary,
                })
            };
            if rules.filter.is_none_or(passes) {
                let Answers::All(found) = &mut self.answers else { return Some(crossing) };
                found.push(Found { ray: given as u32, hit, rank, on_boundary });
            }
            rank += 1;
        }
    }

    /// Offers an accepted crossing to the answer. Returns the ray's new `tmax`, if it is kept.
    #[inline(always)]
    pub fn keep(
        &mut self,
        is_ordered: bool,
        index: usize,
        number: u32,
        crossing: Intersection,
    ) -> Option<f32> {
        let (ray, owner) = self.resolve(index, number);
        self.answers.offer(is_ordered, self.given(ray), name(owner, number, crossing))
    }

    /// [`keep`](Self::keep) for the rays from index `start` on whose bits are set, given rows of `t`, `u`,
    /// `v` and the bits of numbers. It is the first that this sink hears of them.
    #[inline(always)]
    pub fn keep_packet<F: Lanes>(
        &mut self,
        is_ordered: bool,
        start: usize,
        bits: u32,
        rows: [&F; 4],
    ) {
        let ([t, u, v, numbers], Self { owners, shift, order, is_first, .. }) = (rows, &*self);
        let (owners, shift, order, is_first) = (*owners, *shift, *order, *is_first);
        let get = |lane: usize| {
            let crossing = Intersection { t: t.lane(lane), u: u.lane(lane), v: v.lane(lane) };
            (numbers.lane(lane).to_bits(), crossing)
        };
        let named = |lane: usize| {
            let (ray, (number, crossing)) = (start + lane, get(lane));
            let given = order.get(ray).map_or(ray, |&place| place as usize);
            (given, name(owners[(number >> shift) as usize], number, crossing))
        };
        // There is nothing to compare the hits on the first object with.
        match &mut self.answers {
            Answers::Records(hits) if is_ordered && is_first => {
                for (ray, hit) in set_bits(bits).map(named) {
                    hits[ray] = hit;
                }
            }
            Answers::Options(hits) if is_ordered && is_first => {
                for (ray, hit) in set_bits(bits).map(named) {
                    hits[ray] = Some(hit);
                }
            }
            _ => {
                for lane in set_bits(bits) {
                    self.keep(is_ordered, start + lane, get(lane).0, get(lane).1);
                }
            }
        }
    }
}

#[inline(always)]
fn name(owner: Owner, number: u32, Intersection { t, u, v }: Intersection) -> Hit {
    let (u, v) = if owner.is_mirrored { (v, u) } else { (u, v) };
    Hit { t, u, v, object: owner.object, primitive: number - owner.first }
}
