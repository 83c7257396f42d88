//! The traversals of the top-level tree.
//!
//! Rays that reach objects are moved into those objects' coordinates and gathered by geometry, so
//! that they go on as a batch even where each has reached a different instance.

use std::ops::Range;

use octaray_bvh::wave::{self, Candidate, Runs, Screen, Shortener, Slots, Trees};
use octaray_bvh::{Leaf, LeafData, Tree, bundle, packet, single};
use octaray_math::{
    Backend, Counter, Lanes, Rays, WithBackend, prefetch, prefetch_four_lines, set_bits,
};

use super::geometry::geometry;
use super::kernel::Options;
use super::stream;
use super::target::{Run, Target};
use crate::query::sink::{Sink, Visit};
use crate::scene::Instance;
use crate::store::TriangleSet;
use crate::{Kernel, Ray, Scene};

/// A bundle that has put off more visits than this does better as a stream, which ends each ray at
/// its first hit.
const MOST_PUT_OFF: u32 = 4 * bundle::RAYS as u32;

/// Rays of a bundle that have reached an object, and will go through it with those of other bundles.
#[derive(Clone, Copy)]
struct PutOff {
    /// Whether they have reached another before. If they hit that, they may be spared this one.
    is_behind: bool,
    start: usize,
    rays: u64,
    leaf: Leaf,
}

/// A scene's objects, and where their hits go.
pub(super) struct Instances<'a, 'b, const ORDERED: bool> {
    objects: &'a [Instance],
    tree: &'a Tree,
    ids: &'a [u32],
    options: &'a Options,
    sink: &'a mut Sink<'b>,
    /// The first ray of the packet or bundle being traced, or the single ray.
    start: usize,
    visits: Vec<Visit>,
    local_rays: Vec<Ray>,
    put_off: Vec<PutOff>,
    /// The rays of the current bundle that have put off a visit, and the number of those visits.
    waiting: (u64, u32),
}

impl<'a, 'b, const ORDERED: bool> Instances<'a, 'b, ORDERED> {
    pub fn new(
        scene: &'a Scene,
        tree: &'a Tree,
        ids: &'a [u32],
        options: &'a Options,
        sink: &'a mut Sink<'b>,
    ) -> Self {
        let (objects, visits, local_rays) = (&scene.objects, Vec::new(), Vec::new());
        Self {
            objects,
            tree,
            ids,
            options,
            sink,
            start: 0,
            visits,
            local_rays,
            put_off: Vec::new(),
            waiting: (0, 0),
        }
    }

    /// The visit of a ray to the object in a leaf, if it sees that.
    #[inline(always)]
    fn visit_of(&self, ray: usize, leaf: Leaf) -> Option<Visit> {
        let object = self.ids[leaf.first()];
        let visit = Visit { ray: ray as u32, object };
        self.sink.sees(ray, self.objects[object as usize].mask).then_some(visit)
    }

    #[inline(always)]
    fn tmax(&self, ray: usize) -> f32 {
        self.sink.shortened(ray).tmax
    }

    /// Whether the rays are so far apart, where they reach an object, that each is likely to meet
    /// leaves of its own. They then do better in a stream with the rays of other bundles.
    fn too_fine(&self, leaf: Leaf) -> bool {
        let instance = &self.objects[self.ids[leaf.first()] as usize];
        let (bounds, leaves) = (instance.geometry.bounds(), instance.geometry.stats().leaves);
        let run = self.start..self.sink.rays.len().min(self.start + bundle::RAYS);
        let nearest = |ray: usize| {
            let ray = instance.localise(&self.sink.rays[ray]);
            ray.origin + (bounds.center() - ray.origin).project_onto(ray.direction)
        };
        let share = nearest(run.start).distance_squared(nearest(run.end - 1))
            / bounds.size().length_squared();
        share * leaves as f32 > run.len() as f32
    }

    /// Traces the rays whose bits are set through the object in a leaf.
    #[inline(always)]
    fn visit_together(&mut self, leaf: Leaf, active: u64, counter: &mut impl Counter) {
        self.add_visits(leaf, self.start, active);
        self.flush(self.options, counter);
    }

    #[inline(always)]
    fn add_visits(&mut self, leaf: Leaf, start: usize, rays: u64) {
        for lane in set_bits(rays) {
            self.visits.extend(self.visit_of(start + lane, leaf));
        }
    }

    /// Notes that the rays whose bits are set have yet to go through the object in a leaf. Returns
    /// whether the bundle should go on.
    fn put_off(&mut self, leaf: Leaf, active: u64) -> bool {
        let (waiting, count) = self.waiting;
        for (is_behind, rays) in [(false, active & !waiting), (true, active & waiting)] {
            self.put_off.extend((rays != 0).then_some(PutOff {
                is_behind,
                start: self.start,
                rays,
                leaf,
            }));
        }
        self.waiting = (waiting | active, count + active.count_ones());
        self.waiting.1 <= MOST_PUT_OFF
    }

    /// Traces the visits that were put off.
    #[inline(never)]
    fn catch_up(&mut self, counter: &mut impl Counter) {
        let mut put_off = std::mem::take(&mut self.put_off);
        put_off.sort_by_key(|each| each.is_behind);
        for round in put_off.chunk_by(|a, b| a.is_behind == b.is_behind) {
            round.iter().for_each(|each| self.add_visits(each.leaf, each.start, each.rays));
            self.flush_mixed(counter);
        }
    }

    /// Traces all visits, as one batch for each run with the same geometry.
    #[inline(never)]
    fn flush(&mut self, options: &Options, counter: &mut impl Counter) {
        let reached = |visit: &Visit| &self.objects[visit.object as usize];
        let address = |visit: &Visit| reached(visit).geometry.address();
        for visits in self.visits.chunk_by(|a, b| address(a) == address(b)) {
            let local =
                |visit: &Visit| reached(visit).localise(&self.sink.shortened(visit.ray as usize));
            self.local_rays.clear();
            self.local_rays.extend(visits.iter().map(local));
            let sink = &mut self.sink.of_visits(visits);
            geometry(&reached(&visits[0]).geometry, options, &self.local_rays, sink, counter);
        }
        self.visits.clear();
    }

    /// Traces visits of rays that have parted company. Those to meshes go on together, whichever each
    /// has reached.
    #[inline(never)]
    fn flush_mixed<C: Counter>(&mut self, counter: &mut C) {
        let (objects, mut sets) = (self.objects, Vec::with_capacity(self.visits.len()));
        self.local_rays.clear();
        let others = self.visits.extract_if(.., |visit| {
            let instance = &objects[visit.object as usize];
            let Some(set) = instance.geometry.triangles() else { return true };
            self.local_rays.push(instance.localise(&self.sink.shortened(visit.ray as usize)));
            sets.push(set);
            false
        });
        let mut others = Vec::from_iter(others);
        if !sets.is_empty() {
            let sink = &mut self.sink.of_visits(&self.visits);
            let work =
                InMeshes { sets: &sets, rays: &self.local_rays, sink, counter: &mut *counter };
            self.options.run::<C>(work);
            counter.end_batch();
        }
        self.visits.clear();
        others.sort_by_key(|visit| objects[visit.object as usize].geometry.address());
        self.visits.extend(others);
        self.flush(&Options { bundles: false, ..*self.options }, counter);
    }
}

/// Rays that are each in the coordinates of a mesh of their own.
struct InMeshes<'a, 'b, C> {
    sets: &'a [&'a TriangleSet],
    rays: &'a [Ray],
    sink: &'a mut Sink<'b>,
    counter: &'a mut C,
}

impl<C: Counter> WithBackend for InMeshes<'_, '_, C> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        stream::through_each::<B, _, C>(self.sets, self.rays, self.sink, self.counter);
    }
}

impl<C: Counter, const ORDERED: bool> Target<C> for Instances<'_, '_, ORDERED> {
    const EVERY_WIDTH: bool = false;

    #[inline(always)]
    fn tree(&self) -> &Tree {
        self.tree
    }

    #[inline(always)]
    fn is_ordered(&self) -> bool {
        ORDERED
    }

    #[inline(always)]
    fn prepare(&mut self, _: Range<usize>) {}

    #[inline(always)]
    fn finish(&mut self, counter: &mut C) {
        self.catch_up(counter);
    }

    #[inline(always)]
    fn single<B: Backend, F: Lanes>(&mut self, rays: &[Ray], index: usize, counter: &mut C) {
        self.start = index;
        B::enter(
            #[inline(always)]
            || {
                single::traverse::<B, F, C, _>(
                    self.tree,
                    LeafData::new(self.ids, 1),
                    &rays[index],
                    self,
                    counter,
                )
            },
        );
    }

    #[inline(always)]
    fn packet<F: Lanes>(&mut self, rays: &[Ray], start: usize, counter: &mut C) {
        self.start = start;
        packet::traverse(self.tree, &Rays::<F>::load(&rays[start..]), self, counter);
    }

    #[inline(always)]
    fn bundle<B: Backend>(&mut self, run: Run<'_, B>, counter: &mut C) -> Option<u32> {
        (self.start, self.waiting) = (run.start, (0, 0));
        let earlier = self.put_off.len();
        let steps = run.bundle.traverse(self.tree, run.rays, run.cone, run.budget, self, counter);
        if steps.is_none() {
            self.put_off.truncate(earlier);
        }
        steps
    }

    #[inline(always)]
    fn stream<B: Backend>(&mut self, runs: Runs<'_>, counter: &mut C) -> usize {
        B::enter(
            #[inline(always)]
            || wave::traverse::<B, C, _>(Trees::One(self.tree), runs, self, counter),
        )
    }
}

impl<C: Counter, const ORDERED: bool> single::Visitor<C> for Instances<'_, '_, ORDERED> {
    const ORDERED: bool = ORDERED;

    #[inline(always)]
    fn visit(&mut self, leaf: Leaf, counter: &mut C) -> Option<f32> {
        // As `flush` does, without its buffers.
        let visits = [self.visit_of(self.start, leaf)?];
        let instance = &self.objects[visits[0].object as usize];
        let rays = [instance.localise(&self.sink.shortened(self.start))];
        geometry(
            &instance.geometry,
            self.options,
            &rays,
            &mut self.sink.of_visits(&visits),
            counter,
        );
        Some(self.tmax(self.start))
    }
}

impl<F: Lanes, C: Counter, const ORDERED: bool> packet::Visitor<F, C>
    for Instances<'_, '_, ORDERED>
{
    #[inline(always)]
    fn visit(&mut self, leaf: Leaf, active: u32, counter: &mut C) -> F {
        self.visit_together(leaf, active.into(), counter);
        let mut tmax = F::splat(f32::NEG_INFINITY);
        for (lane, ray) in (self.start..self.sink.rays.len()).take(F::WIDTH).enumerate() {
            tmax.set_lane(lane, self.tmax(ray));
        }
        tmax
    }
}

impl<F: Lanes, C: Counter, const ORDERED: bool> bundle::Visitor<F, C>
    for Instances<'_, '_, ORDERED>
{
    #[inline(always)]
    fn visit(
        &mut self,
        leaf: Leaf,
        active: u64,
        packets: &mut [Rays<F>; bundle::PACKETS],
        counter: &mut C,
    ) -> Option<u32> {
        if self.options.kernel == Kernel::Auto && self.too_fine(leaf) {
            return self.put_off(leaf, active).then_some(0);
        }
        self.visit_together(leaf, active, counter);
        for lane in set_bits(active) {
            packets[lane / 8].tmax.set_lane(lane, self.tmax(self.start + lane));
        }
        Some(0xff)
    }
}

impl<F: Lanes, C: Counter, const ORDERED: bool> wave::Visitor<F, C> for Instances<'_, '_, ORDERED> {
    // Each visit starts a wave of its own, which needs many rays.
    const LEAVES: usize = 192;
    const NODES: usize = 16;

    #[inline(always)]
    fn precompute(_: &Rays<F>) -> [F; wave::WORDS] {
        [F::splat(0.0); wave::WORDS]
    }

    #[inline(always)]
    fn screen(&self) -> impl Screen {
        Fetcher { objects: self.objects, ids: self.ids }
    }

    #[inline(always)]
    fn visit(&mut self, candidates: &mut [Candidate], mut slots: Shortener<'_>, counter: &mut C) {
        for candidate in &*candidates {
            self.visits.extend(self.visit_of(slots.ray(candidate.slot), candidate.leaf));
        }
        self.flush_mixed(counter);
        for &Candidate { slot, .. } in &*candidates {
            slots.shorten(slot, self.tmax(slots.ray(slot)));
        }
    }
}

/// Passes every ray that has not ended, and asks for the object that it has reached.
struct Fetcher<'a> {
    objects: &'a [Instance],
    ids: &'a [u32],
}

impl Screen for Fetcher<'_> {
    #[inline(always)]
    fn prefetch(&self, _: &Slots, _: u8, leaf: Leaf) {
        prefetch(self.ids.as_ptr().wrapping_add(leaf.first()).cast());
    }

    #[inline(always)]
    fn lanes(&self, slots: &Slots, slot: u8, leaf: Leaf, _: &mut impl Counter) -> u8 {
        let instance = self.objects.as_ptr().wrapping_add(self.ids[leaf.first()] as usize);
        prefetch_four_lines(instance);
        u8::from(slots.tmax(slot) != f32::NEG_INFINITY)
    }
}
