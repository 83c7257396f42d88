//! Dividing a batch among the traversals.

use std::ops::Range;

use octaray_bvh::bundle::{self, Bundle, Cone};
use octaray_bvh::spare;
use octaray_bvh::wave::Runs;
use octaray_math::{Backend, Counter, Lanes, Portable, WithBackend, prefetch};

use super::bundle::Findings;
use super::habits::Habits;
use super::judge::{LARGEST_BUDGET, slowness};
use super::target::{Run, Target};
use crate::{Isa, Kernel, Ray};

/// Fewer rays than this go one by one.
const FEW_RAYS: usize = 12;

/// The widest cone that goes as a bundle, in radians.
const WIDEST: f32 = 0.25;

/// The options of a query that change only its speed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub kernel: Kernel,
    pub isa: Isa,
    /// Whether `auto` looks for bundles.
    pub bundles: bool,
}

impl Options {
    /// Counts hardly depend on the back end, so the kernels that count are compiled for only one.
    #[inline(always)]
    pub(super) fn run<C: Counter>(&self, work: impl WithBackend<Output = ()>) {
        if C::ENABLED { work.run::<Portable>() } else { self.isa.run(work) }
    }
}

/// Traces rays through a target with the kernel of the options.
#[inline(always)]
pub(super) fn traverse<C: Counter>(
    target: impl Target<C>,
    options: &Options,
    rays: &[Ray],
    counter: &mut C,
) {
    options.run::<C>(Traversal { target, options, rays, counter });
}

struct Traversal<'a, T, C> {
    target: T,
    options: &'a Options,
    rays: &'a [Ray],
    counter: &'a mut C,
}

impl<C: Counter, T: Target<C>> WithBackend for Traversal<'_, T, C> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        let Self { mut target, options, rays, counter } = self;
        let (target, all) = (&mut target, 0..rays.len());
        let is_far = |ray: &Ray| target.tree().is_far(ray.origin);
        let kernel = match options.kernel {
            Kernel::Auto if rays.len() >= FEW_RAYS => Kernel::Auto,
            // Heat maps show these counts, which have to be the same everywhere.
            Kernel::Scalar if C::ENABLED && rays.len() == 1 => Kernel::Scalar,
            // The others would try every primitive.
            _ if rays.iter().any(is_far) => Kernel::Stream,
            Kernel::Auto => Kernel::Simd8,
            kernel => kernel,
        };
        if !matches!(kernel, Kernel::Bundle | Kernel::Stream | Kernel::Auto) {
            target.prepare(all.clone());
        }
        match kernel {
            // Heat maps show these counts. One lane is never fused, so they are the same everywhere.
            Kernel::Scalar if T::EVERY_WIDTH || C::ENABLED => {
                singles::<B, B::F1, C>(target, rays, counter)
            }
            Kernel::Simd4 if T::EVERY_WIDTH => singles::<B, B::F4, C>(target, rays, counter),
            Kernel::Packet4 if T::EVERY_WIDTH => packets::<B, B::F4, C>(target, rays, all, counter),
            Kernel::Scalar | Kernel::Simd4 | Kernel::Simd8 => {
                singles::<B, B::F8, C>(target, rays, counter)
            }
            Kernel::Packet4 | Kernel::Packet8 => packets::<B, B::F8, C>(target, rays, all, counter),
            Kernel::Bundle | Kernel::Stream | Kernel::Auto => {
                runs::<B, C>(target, &Options { kernel, ..*options }, rays, counter)
            }
        }
    }
}

#[inline(always)]
fn singles<B: Backend, F: Lanes, C: Counter>(
    target: &mut impl Target<C>,
    rays: &[Ray],
    counter: &mut C,
) {
    for index in 0..rays.len() {
        target.single::<B, F>(rays, index, counter);
    }
}

#[inline(always)]
fn packets<B: Backend, F: Lanes, C: Counter>(
    target: &mut impl Target<C>,
    rays: &[Ray],
    range: Range<usize>,
    counter: &mut C,
) {
    B::enter(
        #[inline(always)]
        || {
            for start in range.step_by(F::WIDTH) {
                target.packet::<F>(rays, start, counter);
            }
        },
    );
}

/// Traces each run of 64 rays as a bundle or as part of a stream.
#[inline(always)]
fn runs<B: Backend, C: Counter>(
    target: &mut impl Target<C>,
    &Options { kernel, bundles, .. }: &Options,
    rays: &[Ray],
    counter: &mut C,
) {
    let mut habits = Habits::recall::<C>(target.tree(), target.is_ordered());
    let Habits { bundles: judge, near_first, .. } = &mut habits;
    let slowness = slowness(target.tree());
    let (mut memory, mut waiting) = (None, Vec::new());
    for (start, run) in (0..).step_by(bundle::RAYS).zip(rays.chunks(bundle::RAYS)) {
        let range = start..start + run.len();
        target.prepare(range.clone());
        let budget = match kernel {
            Kernel::Bundle => Some(LARGEST_BUDGET),
            Kernel::Auto if bundles && aligned(run) && !target.tree().is_far(run[0].origin) => {
                judge.budget().map(|budget| budget / slowness)
            }
            _ => None,
        };
        if let Some(budget) = budget {
            for ahead in (range.end..range.end + bundle::RAYS).step_by(2) {
                prefetch(rays.as_ptr().wrapping_add(ahead).cast());
            }
            if let Some(cone) = &Cone::around::<B>(run)
                && cone.spread() < WIDEST
            {
                let (bundle, findings) = &mut **memory.get_or_insert_with(bundle_memory::<B>);
                let run = Run { bundle, findings, rays: run, start, cone, budget };
                let steps = B::enter(
                    #[inline(always)]
                    || target.bundle(run, counter),
                );
                judge.bundled(steps.map(|steps| steps * slowness));
                if steps.is_some() {
                    continue;
                }
            }
        }
        if kernel == Kernel::Bundle {
            packets::<B, B::F8, C>(target, rays, range, counter);
        } else {
            waiting.push((start / bundle::RAYS) as u32);
            if judge.rest_ends() {
                judge.streamed(
                    target.stream::<B>(Runs { rays, numbers: &waiting, near_first }, counter),
                    waiting.len(),
                );
                waiting.clear();
            }
        }
    }
    if !waiting.is_empty() {
        target.stream::<B>(Runs { rays, numbers: &waiting, near_first }, counter);
    }
    if let Some(memory) = memory {
        spare::put_back(memory);
    }
    habits.remember::<C>();
    target.finish(counter);
}

type BundleMemory<B> = (Bundle<B>, [Findings<<B as Backend>::F8>; bundle::PACKETS]);

#[inline(always)]
fn bundle_memory<B: Backend>() -> Box<BundleMemory<B>> {
    spare::take(|| {
        B::enter(
            #[inline(always)]
            || Box::new((Bundle::default(), [Findings::new(); bundle::PACKETS])),
        )
    })
}

/// Whether a few of the rays point the same way: a quick sign that all may.
#[inline(always)]
fn aligned(rays: &[Ray]) -> bool {
    let first = rays[0].direction;
    [rays.len() / 2, rays.len() - 1].into_iter().all(|index| {
        let other = rays[index].direction;
        (other - first).abs().max_element() < WIDEST * first.abs().max_element()
    })
}
