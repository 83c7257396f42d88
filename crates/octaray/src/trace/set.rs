//! The traversals of a mesh or a set of spheres.

use std::marker::PhantomData;

use octaray_bvh::stream::Stream;
use octaray_bvh::{Leaf, packet, single};
use octaray_math::{Backend, Counter, Job, Lanes, NoCounter, Octet, Rays};

use super::auto::Run;
use super::leaf::{Best, one_ray};
use super::stream::StreamLeaves;
use super::{Options, Rules, Target};
use crate::hit::{Answer, Collector};
use crate::set::{Blocks, Primitive, Set};
use crate::{Kernel, Ray};

/// The rays that a stream keeps in flight, at most.
const SLOTS: usize = 64;

/// A set, and the answers of the rays that go through it.
pub(super) struct Primitives<'a, P, A> {
    pub set: &'a Set<P>,
    pub rules: Rules<'a>,
    pub answers: &'a mut [A],
    /// Whether the answers have yet to be cleared.
    pub stale: bool,
}

impl<P: Primitive, A: Answer, C: Counter> Target<C> for Primitives<'_, P, A> {
    #[inline(always)]
    fn prepare(&mut self, rays: std::ops::Range<usize>) {
        if self.stale {
            self.answers[rays].fill(A::MISS);
        }
    }

    #[inline(always)]
    fn single<B: Backend, F: Lanes>(&mut self, rays: &[Ray], index: usize, counter: &mut C) {
        let (ray, collector) = ((index, &rays[index]), &mut self.answers[index]);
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
        visitor.best.deliver(&visitor.rays.tmax, self.rules.object, &mut self.answers[start..]);
    }

    #[inline(always)]
    fn bundle<F: Octet>(&mut self, run: Run<'_, F>, counter: &mut C) -> Option<u32> {
        super::bundle::trace(self.set, &self.rules, run, self.answers, counter)
    }

    #[inline(always)]
    fn stream<F: Octet>(&mut self, rays: &[Ray], starts: &[u32], counter: &mut C) -> usize {
        let (blocks, rules, answers) =
            (self.set.blocks(), self.rules, &mut self.answers[..rays.len()]);
        let mut visitor = StreamLeaves::<F, P, A>::new(blocks, rules, rays, answers);
        let mut stream = Stream::<F, SLOTS>::new(&self.set.tree, blocks.data(), rays, starts);
        stream.run(&mut visitor, counter)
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
    struct One<'a, P, A>(&'a Set<P>, Kernel, &'a Rules<'a>, &'a Ray, &'a mut A);

    impl<P: Primitive, A: Collector> Job for One<'_, P, A> {
        type Output = ();

        #[inline(always)]
        fn run<B: Backend>(self) {
            let Self(set, kernel, rules, ray, collector) = self;
            let trace = match kernel {
                Kernel::Scalar => trace_single::<B, B::F1, P, A, NoCounter>,
                Kernel::Simd4 | Kernel::Packet4 => trace_single::<B, B::F4, P, A, NoCounter>,
                _ => trace_single::<B, B::F8, P, A, NoCounter>,
            };
            trace(set, rules, (0, ray), collector, &mut NoCounter);
        }
    }
    options.isa.run(One(set, options.kernel, &rules, ray, collector));
}

#[inline(always)]
fn trace_single<B: Backend, F: Lanes, P: Primitive, A: Collector, C: Counter>(
    set: &Set<P>,
    rules: &Rules<'_>,
    ray: (usize, &Ray),
    collector: &mut A,
    counter: &mut C,
) {
    B::enter(
        #[inline(always)]
        move || {
            let blocks = set.blocks();
            let mut visitor =
                SingleLeaves::<F, P, A> { blocks, rules, ray, collector, lanes: PhantomData };
            single::traverse::<F, C, _>(&set.tree, blocks.data(), ray.1, &mut visitor, counter);
        },
    );
}

struct SingleLeaves<'a, F, P, A> {
    blocks: Blocks<'a, P>,
    rules: &'a Rules<'a>,
    ray: (usize, &'a Ray),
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
        hit.then(|| self.collector.tmax(self.ray.1))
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
        let rays = (self.start, &mut self.rays, active);
        self.best.test_each::<P, A>(rays, self.blocks.get(leaf), self.cull_back_faces, counter);
        self.rays.tmax
    }
}
