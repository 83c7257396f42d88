//! The traversals of the top-level tree.
//!
//! Rays that reach objects are moved into those objects' coordinates and gathered by geometry, so
//! that they go on as a batch even where each has reached a different instance.

use std::ops::Range;
use std::sync::Arc;

use octaray_bvh::stream::Candidate;
use octaray_bvh::{Leaf, LeafData, Tree, bundle, packet, single, stream};
use octaray_math::{Backend, Counter, Lanes, Rays, set_bits};

use super::batch::{Batch, Options, skipped};
use super::geometry::geometry;
use super::target::{Run, Target};
use crate::hit::Answer;
use crate::object::Instance;
use crate::{Hit, Kernel, Ray, Scene};

/// The rays that wait in the top-level tree, at most.
const SLOTS: usize = 256;

/// A ray that has reached an object.
#[derive(Clone, Copy)]
struct Visit {
    ray: u32,
    object: u32,
}

/// A scene's objects, and the rays that go through them.
pub(super) struct Instances<'a, A> {
    objects: &'a [Instance],
    tree: &'a Tree,
    ids: &'a [u32],
    options: &'a Options,
    batch: Batch<'a, A>,
    /// The first ray of the packet or bundle being traced, or the single ray.
    start: usize,
    visits: Vec<Visit>,
    local_rays: Vec<Ray>,
    local_skip: Vec<Option<Hit>>,
    local_answers: Vec<A>,
}

impl<'a, A: Answer> Instances<'a, A> {
    pub fn new(
        scene: &'a Scene,
        tree: &'a Tree,
        ids: &'a [u32],
        options: &'a Options,
        batch: Batch<'a, A>,
    ) -> Self {
        Self {
            objects: &scene.objects,
            tree,
            ids,
            options,
            batch,
            start: 0,
            visits: Vec::new(),
            local_rays: Vec::new(),
            local_skip: Vec::new(),
            local_answers: Vec::new(),
        }
    }

    /// The object in a leaf, if the query sees it.
    #[inline(always)]
    fn object(&self, leaf: Leaf) -> Option<u32> {
        let object = self.ids[leaf.first()];
        (self.objects[object as usize].mask & self.options.mask != 0).then_some(object)
    }

    #[inline(always)]
    fn tmax(&self, ray: usize) -> f32 {
        self.batch.answers[ray].tmax(&self.batch.rays[ray])
    }

    /// Whether the rays are so far apart, where they reach an object, that each is likely to meet
    /// leaves of its own. They then do better in a stream with the rays of other bundles.
    fn too_fine(&self, leaf: Leaf) -> bool {
        let instance = &self.objects[self.ids[leaf.first()] as usize];
        let (bounds, leaves) = (instance.geometry.bounds(), instance.geometry.stats().leaves);
        let run = self.start..self.batch.rays.len().min(self.start + bundle::RAYS);
        let nearest = |ray: usize| {
            let ray = instance.localise(&self.batch.rays[ray]);
            ray.origin + (bounds.center() - ray.origin).project_onto(ray.direction)
        };
        let share = nearest(run.start).distance_squared(nearest(run.end - 1))
            / bounds.size().length_squared();
        share * leaves as f32 > run.len() as f32
    }

    /// Traces the rays whose bits are set through the object in a leaf.
    #[inline(always)]
    fn visit_together(&mut self, leaf: Leaf, active: u64, counter: &mut impl Counter) {
        if let Some(object) = self.object(leaf) {
            self.visits.extend(
                set_bits(active).map(|lane| Visit { ray: (self.start + lane) as u32, object }),
            );
            self.flush(self.options, counter);
        }
    }

    /// Traces all visits, as one batch for each run with the same geometry.
    #[inline(never)]
    fn flush(&mut self, options: &Options, counter: &mut impl Counter) {
        let Batch { rays, skip, answers, .. } = &mut self.batch;
        let reached = |visit: &Visit| &self.objects[visit.object as usize].geometry;
        for visits in self.visits.chunk_by(|a, b| Arc::ptr_eq(&reached(a).0, &reached(b).0)) {
            self.local_rays.clear();
            self.local_rays.extend(visits.iter().map(|&Visit { ray: index, object }| {
                let (ray, answer) = (&rays[index as usize], &answers[index as usize]);
                Ray { tmax: answer.tmax(ray), ..self.objects[object as usize].localise(ray) }
            }));
            // Within the batch, every instance is object 0.
            self.local_skip.clear();
            if !skip.is_empty() {
                self.local_skip.extend(visits.iter().map(|&Visit { ray: index, object }| {
                    let primitive = skipped(skip, index as usize, object);
                    Some(Hit { t: 0.0, u: 0.0, v: 0.0, object: 0, primitive })
                }));
            }
            self.local_answers.clear();
            self.local_answers.resize(visits.len(), A::MISS);
            let (rays, skip) = (&self.local_rays, &self.local_skip);
            let batch = Batch::new(rays, skip, &mut self.local_answers);
            geometry(reached(&visits[0]), 0, options, batch, counter);
            for (&Visit { ray: index, object }, answer) in visits.iter().zip(&self.local_answers) {
                if let Some(hit) = answer.hit() {
                    answers[index as usize].offer(Hit { object, ..hit }, false);
                }
            }
        }
        self.visits.clear();
    }
}

impl<A: Answer, C: Counter> Target<C> for Instances<'_, A> {
    const EVERY_WIDTH: bool = false;

    #[inline(always)]
    fn prepare(&mut self, rays: Range<usize>) {
        self.batch.clear(rays);
    }

    #[inline(always)]
    fn single<B: Backend, F: Lanes>(&mut self, rays: &[Ray], index: usize, counter: &mut C) {
        self.start = index;
        B::enter(
            #[inline(always)]
            || {
                single::traverse::<F, C, _>(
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
        self.start = run.start;
        run.bundle.traverse(self.tree, run.rays, run.cone, run.budget, self, counter)
    }

    #[inline(always)]
    fn stream<B: Backend>(&mut self, rays: &[Ray], packets: &[u32], counter: &mut C) -> usize {
        let leaves = LeafData::new(self.ids, 1);
        stream::traverse::<B, C, _, SLOTS>(self.tree, leaves, rays, packets, self, counter)
    }
}

impl<A: Answer, C: Counter> single::Visitor<C> for Instances<'_, A> {
    const ORDERED: bool = A::ORDERED;

    #[inline(always)]
    fn visit(&mut self, leaf: Leaf, counter: &mut C) -> Option<f32> {
        // As `flush` does, without its buffers.
        let (object, index) = (self.object(leaf)?, self.start);
        let instance = &self.objects[object as usize];
        let rays = &[Ray { tmax: self.tmax(index), ..instance.localise(&self.batch.rays[index]) }];
        let skip = self.batch.skip.get(index..).unwrap_or(&[]);
        let batch = Batch::new(rays, skip, &mut self.batch.answers[index..=index]);
        geometry(&instance.geometry, object, self.options, batch, counter);
        Some(self.tmax(index))
    }
}

impl<F: Lanes, A: Answer, C: Counter> packet::Visitor<F, C> for Instances<'_, A> {
    #[inline(always)]
    fn visit(&mut self, leaf: Leaf, active: u32, counter: &mut C) -> F {
        self.visit_together(leaf, active.into(), counter);
        let mut tmax = F::splat(f32::NEG_INFINITY);
        for (lane, ray) in (self.start..self.batch.rays.len()).take(F::WIDTH).enumerate() {
            tmax.set_lane(lane, self.tmax(ray));
        }
        tmax
    }
}

impl<F: Lanes, A: Answer, C: Counter> bundle::Visitor<F, C> for Instances<'_, A> {
    #[inline(always)]
    fn visit(
        &mut self,
        leaf: Leaf,
        active: u64,
        packets: &mut [Rays<F>; bundle::PACKETS],
        counter: &mut C,
    ) -> Option<u32> {
        if self.options.kernel == Kernel::Auto && self.too_fine(leaf) {
            return None;
        }
        self.visit_together(leaf, active, counter);
        for lane in set_bits(active) {
            packets[lane / 8].tmax.set_lane(lane, self.tmax(self.start + lane));
        }
        Some(0xff)
    }
}

impl<F: Lanes, A: Answer, C: Counter> stream::Visitor<F, C> for Instances<'_, A> {
    const ORDERED: bool = A::ORDERED;
    // Each visit starts a stream of its own, which needs many rays.
    const PATIENCE: usize = 16;

    #[inline(always)]
    fn precompute(_: &Rays<F>) -> [F; 8] {
        [F::splat(0.0); 8]
    }

    #[inline(always)]
    fn screen(&self, _: &[f32; 8], leaf: Leaf, _: &mut C) -> u8 {
        self.object(leaf).is_some().into()
    }

    #[inline(always)]
    fn visit(&mut self, candidates: &[Candidate], shortened: &mut [f32], counter: &mut C) {
        gather(&mut self.visits, candidates, self.objects, self.ids);
        // These rays have parted company, so looking for bundles among them would be wasted.
        self.flush(&Options { bundles: false, ..*self.options }, counter);
        for (waiting, tmax) in candidates.iter().zip(shortened) {
            if self.batch.answers[waiting.ray as usize].hit().is_some() {
                *tmax = self.tmax(waiting.ray as usize);
            }
        }
    }
}

/// Lists the candidates as visits, those to one geometry together.
#[inline(never)]
fn gather(visits: &mut Vec<Visit>, candidates: &[Candidate], objects: &[Instance], ids: &[u32]) {
    visits.extend(
        candidates
            .iter()
            .map(|&Candidate { ray, leaf, .. }| Visit { ray, object: ids[leaf.first()] }),
    );
    visits.sort_by_key(|visit| Arc::as_ptr(&objects[visit.object as usize].geometry.0));
}
