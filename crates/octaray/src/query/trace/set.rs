//! The traversals of triangles or spheres under a tree.

use std::marker::PhantomData;
use std::ops::Range;

use octaray_bvh::wave::Runs;
use octaray_bvh::{Leaf, Tree, packet, single};
use octaray_math::{Backend, Counter, Lanes, NoCounter, Rays, WithBackend};

use super::kernel::Options;
use super::leaf::{ActiveRays, Best, IndexedRay, OneRay};
use super::stream;
use super::target::{Run, Target};
use crate::query::sink::Sink;
use crate::store::{Blocks, Primitive, Set, TriangleSet, Unpacked};
use crate::{Kernel, Ray};

/// A set, and where its hits go.
pub(super) struct Primitives<'a, 'b, P, const ORDERED: bool> {
    pub set: &'a Set<P>,
    pub sink: &'a mut Sink<'b>,
}

impl<P: Primitive, C: Counter, const ORDERED: bool> Target<C> for Primitives<'_, '_, P, ORDERED> {
    const EVERY_WIDTH: bool = P::TRIANGLE;

    #[inline(always)]
    fn tree(&self) -> &Tree {
        &self.set.tree
    }

    #[inline(always)]
    fn is_ordered(&self) -> bool {
        ORDERED
    }

    #[inline(always)]
    fn prepare(&mut self, rays: Range<usize>) {
        self.sink.clear(rays);
    }

    #[inline(always)]
    fn single<B: Backend, F: Lanes>(&mut self, rays: &[Ray], index: usize, counter: &mut C) {
        let ray = IndexedRay { index, ray: &rays[index] };
        trace_single::<B, F, P, C, ORDERED>(self.set, ray, self.sink, counter);
    }

    #[inline(always)]
    fn packet<F: Lanes>(&mut self, rays: &[Ray], start: usize, counter: &mut C) {
        let (blocks, rays) = (self.set.blocks(), Rays::<F>::load(&rays[start..]));
        let mut visitor = PacketLeaves::<F, P, ORDERED> {
            blocks,
            sink: self.sink,
            start,
            rays,
            best: Best::new(),
        };
        packet::traverse(&self.set.tree, &rays, &mut visitor, counter);
        visitor.best.deliver::<ORDERED>(&visitor.rays.tmax, start, visitor.sink);
    }

    #[inline(always)]
    fn bundle<B: Backend>(&mut self, run: Run<'_, B>, counter: &mut C) -> Option<u32> {
        super::bundle::trace::<B, P, ORDERED>(self.set, run, self.sink, counter)
    }

    #[inline(always)]
    fn stream<B: Backend>(&mut self, runs: Runs<'_>, counter: &mut C) -> usize {
        stream::through_one::<B, P, C>(self.set, runs, self.sink, counter)
    }
}

/// Traces one ray, as wide as the kernel's lanes are.
#[inline(always)]
pub(super) fn one_in_set<const ORDERED: bool>(
    set: &TriangleSet,
    options: &Options,
    ray: &Ray,
    sink: &mut Sink<'_>,
) {
    struct One<'a, 'b, const ORDERED: bool> {
        set: &'a TriangleSet,
        kernel: Kernel,
        ray: &'a Ray,
        sink: &'a mut Sink<'b>,
    }

    impl<const ORDERED: bool> WithBackend for One<'_, '_, ORDERED> {
        type Output = ();

        #[inline(always)]
        fn run<B: Backend>(self) {
            let Self { set, kernel, ray, sink } = self;
            let trace = match kernel {
                Kernel::Scalar => trace_single::<B, B::F1, _, NoCounter, ORDERED>,
                Kernel::Simd4 => trace_single::<B, B::F4, _, NoCounter, ORDERED>,
                _ => trace_single::<B, B::F8, _, NoCounter, ORDERED>,
            };
            trace(set, IndexedRay { index: 0, ray }, sink, &mut NoCounter);
        }
    }
    options.isa.dispatch(One::<ORDERED> { set, kernel: options.kernel, ray, sink });
}

#[inline(always)]
fn trace_single<B: Backend, F: Lanes, P: Primitive, C: Counter, const ORDERED: bool>(
    set: &Set<P>,
    indexed @ IndexedRay { ray, .. }: IndexedRay<'_>,
    sink: &mut Sink<'_>,
    counter: &mut C,
) {
    B::enter(
        #[inline(always)]
        move || {
            let blocks = set.blocks();
            let mut visitor = SingleLeaves::<F, P, ORDERED> {
                blocks,
                sink,
                ray: OneRay::new(indexed),
                lanes: PhantomData,
            };
            single::traverse::<B, F, C, _>(&set.tree, blocks.data(), ray, &mut visitor, counter);
        },
    );
}

struct SingleLeaves<'a, 'b, F, P, const ORDERED: bool> {
    blocks: Blocks<'a, P>,
    sink: &'a mut Sink<'b>,
    ray: OneRay<'a>,
    lanes: PhantomData<F>,
}

impl<F: Lanes, P: Primitive, C: Counter, const ORDERED: bool> single::Visitor<C>
    for SingleLeaves<'_, '_, F, P, ORDERED>
{
    const ORDERED: bool = ORDERED;

    #[inline(always)]
    fn visit(&mut self, leaf: Leaf, counter: &mut C) -> Option<f32> {
        let block = self.blocks.get(leaf);
        self.ray.test::<F, P, ORDERED>(block, self.sink, counter).then_some(self.ray.tmax)
    }
}

struct PacketLeaves<'a, 'b, F, P, const ORDERED: bool> {
    blocks: Blocks<'a, P>,
    sink: &'a mut Sink<'b>,
    start: usize,
    rays: Rays<F>,
    best: Best<F>,
}

impl<F: Lanes, P: Primitive, C: Counter, const ORDERED: bool> packet::Visitor<F, C>
    for PacketLeaves<'_, '_, F, P, ORDERED>
{
    #[inline(always)]
    fn visit(&mut self, leaf: Leaf, active: u32, counter: &mut C) -> F {
        let rays = ActiveRays { start: self.start, rays: &mut self.rays, active };
        let leaf = Unpacked::new::<F, P>(self.blocks.get(leaf));
        self.best.test_each::<P, ORDERED>(rays, &leaf, self.sink, counter);
        self.rays.tmax
    }
}
