//! The traversals of a mesh or a set of spheres.

use std::marker::PhantomData;
use std::ops::Range;

use octaray_bvh::{Leaf, packet, single, stream};
use octaray_math::{Backend, Counter, Lanes, NoCounter, Rays, WithBackend};

use super::batch::{Batch, Options, Rules};
use super::leaf::{ActiveRays, Best, IndexedRay, one_ray};
use super::stream::StreamLeaves;
use super::target::{Run, Target};
use crate::hit::{Answer, Collector};
use crate::set::{Blocks, Primitive, Set};
use crate::{Kernel, Ray};

/// The rays that a stream keeps in flight, at most.
const SLOTS: usize = 64;

/// A set, and the rays that go through it.
pub(super) struct Primitives<'a, P, A> {
    pub set: &'a Set<P>,
    pub rules: Rules<'a>,
    pub batch: Batch<'a, A>,
}

impl<P: Primitive, A: Answer, C: Counter> Target<C> for Primitives<'_, P, A> {
    const EVERY_WIDTH: bool = P::TRIANGLE;

    #[inline(always)]
    fn prepare(&mut self, rays: Range<usize>) {
        self.batch.clear(rays);
    }

    #[inline(always)]
    fn single<B: Backend, F: Lanes>(&mut self, rays: &[Ray], index: usize, counter: &mut C) {
        let (ray, collector) =
            (IndexedRay { index, ray: &rays[index] }, &mut self.batch.answers[index]);
        trace_single::<B, F, P, A, C>(self.set, &self.rules, ray, collector, counter);
    }

    #[inline(always)]
    fn packet<F: Lanes>(&mut self, rays: &[Ray], start: usize, counter: &mut C) {
        let rays = Rays::<F>::load(&rays[start..]);
        let mut visitor = PacketLeaves::<F, P, A> {
            blocks: self.set.blocks(),
            cull_back_faces: self.rules.cull_back_faces,
            start,
            rays,
            best: Best::new(&self.rules, start),
            answer: PhantomData,
        };
        packet::traverse(&self.set.tree, &rays, &mut visitor, counter);
        visitor.best.deliver(
            &visitor.rays.tmax,
            self.rules.object,
            &mut self.batch.answers[start..],
        );
    }

    #[inline(always)]
    fn bundle<B: Backend>(&mut self, run: Run<'_, B>, counter: &mut C) -> Option<u32> {
        super::bundle::trace(self.set, &self.rules, run, self.batch.answers, counter)
    }

    #[inline(always)]
    fn stream<B: Backend>(&mut self, rays: &[Ray], packets: &[u32], counter: &mut C) -> usize {
        let (blocks, rules, answers) =
            (self.set.blocks(), self.rules, &mut self.batch.answers[..rays.len()]);
        let mut visitor = StreamLeaves::<B::F8, P, A>::new(blocks, rules, rays, answers);
        let (tree, leaves) = (&self.set.tree, blocks.data());
        stream::traverse::<B, C, _, SLOTS>(tree, leaves, rays, packets, &mut visitor, counter)
    }
}

/// Traces one ray, as wide as the kernel's lanes are.
#[inline(always)]
pub(crate) fn one_in_set<P: Primitive, A: Collector>(
    set: &Set<P>,
    options: &Options,
    rules: Rules<'_>,
    ray: &Ray,
    collector: &mut A,
) {
    struct One<'a, P, A> {
        set: &'a Set<P>,
        kernel: Kernel,
        rules: &'a Rules<'a>,
        ray: &'a Ray,
        collector: &'a mut A,
    }

    impl<P: Primitive, A: Collector> WithBackend for One<'_, P, A> {
        type Output = ();

        #[inline(always)]
        fn run<B: Backend>(self) {
            let Self { set, kernel, rules, ray, collector } = self;
            let trace = match kernel {
                Kernel::Scalar if P::TRIANGLE => trace_single::<B, B::F1, P, A, NoCounter>,
                Kernel::Simd4 | Kernel::Packet4 if P::TRIANGLE => {
                    trace_single::<B, B::F4, P, A, NoCounter>
                }
                _ => trace_single::<B, B::F8, P, A, NoCounter>,
            };
            trace(set, rules, IndexedRay { index: 0, ray }, collector, &mut NoCounter);
        }
    }
    options.isa.run(One { set, kernel: options.kernel, rules: &rules, ray, collector });
}

#[inline(always)]
fn trace_single<B: Backend, F: Lanes, P: Primitive, A: Collector, C: Counter>(
    set: &Set<P>,
    rules: &Rules<'_>,
    ray: IndexedRay<'_>,
    collector: &mut A,
    counter: &mut C,
) {
    B::enter(
        #[inline(always)]
        move || {
            let blocks = set.blocks();
            let mut visitor =
                SingleLeaves::<F, P, A> { blocks, rules, ray, collector, lanes: PhantomData };
            single::traverse::<F, C, _>(&set.tree, blocks.data(), ray.ray, &mut visitor, counter);
        },
    );
}

struct SingleLeaves<'a, F, P, A> {
    blocks: Blocks<'a, P>,
    rules: &'a Rules<'a>,
    ray: IndexedRay<'a>,
    collector: &'a mut A,
    lanes: PhantomData<F>,
}

impl<F: Lanes, P: Primitive, A: Collector, C: Counter> single::Visitor<C>
    for SingleLeaves<'_, F, P, A>
{
    const ORDERED: bool = A::ORDERED;

    #[inline(always)]
    fn visit(&mut self, leaf: Leaf, counter: &mut C) -> Option<f32> {
        let hit =
            one_ray::<F, P>(self.blocks.get(leaf), self.ray, self.rules, self.collector, counter);
        hit.then(|| self.collector.tmax(self.ray.ray))
    }
}

struct PacketLeaves<'a, F, P, A> {
    blocks: Blocks<'a, P>,
    cull_back_faces: bool,
    start: usize,
    rays: Rays<F>,
    best: Best<F>,
    answer: PhantomData<A>,
}

impl<F: Lanes, P: Primitive, A: Answer, C: Counter> packet::Visitor<F, C>
    for PacketLeaves<'_, F, P, A>
{
    #[inline(always)]
    fn visit(&mut self, leaf: Leaf, active: u32, counter: &mut C) -> F {
        let rays = ActiveRays { start: self.start, rays: &mut self.rays, active };
        self.best.test_each::<P, A>(rays, self.blocks.get(leaf), self.cull_back_faces, counter);
        self.rays.tmax
    }
}
