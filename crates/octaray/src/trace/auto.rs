//! Dividing a batch among the traversals.

use std::ops::Range;

use octaray_bvh::bundle::{self, Bundle, Cone};
use octaray_math::{Backend, Counter, Lanes, prefetch};

use super::{Options, Target};
use crate::{Kernel, Ray};

/// Fewer rays than this go one by one.
pub(super) const FEW_RAYS: usize = 12;

/// The widest cone that goes as a bundle, in radians.
const WIDEST: f32 = 0.25;

/// Beyond this many steps, packets do better than a bundle.
const LARGEST_BUDGET: u32 = 1024;

/// The rays of one bundle.
pub(super) struct Run<'a, F> {
    pub bundle: &'a mut Bundle<F>,
    pub rays: &'a [Ray],
    /// The place of the first ray in the batch.
    pub start: usize,
    pub cone: &'a Cone,
    pub budget: u32,
}

#[inline(always)]
pub(super) fn singles<B: Backend, F: Lanes, C: Counter>(
    target: &mut impl Target<C>,
    rays: &[Ray],
    range: Range<usize>,
    counter: &mut C,
) {
    for index in range {
        target.single::<B, F>(rays, index, counter);
    }
}

#[inline(always)]
pub(super) fn packets<B: Backend, F: Lanes, C: Counter>(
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
pub(super) fn runs<B: Backend, C: Counter>(
    target: &mut impl Target<C>,
    &Options { kernel, bundles, .. }: &Options,
    rays: &[Ray],
    counter: &mut C,
) {
    let (mut bundle, mut judge, mut waiting) = (None, Judge::new(), Vec::new());
    for (start, run) in (0..).step_by(bundle::RAYS).zip(rays.chunks(bundle::RAYS)) {
        let range = start..start + run.len();
        target.prepare(range.clone());
        let budget = match kernel {
            Kernel::Bundle => Some(LARGEST_BUDGET),
            Kernel::Auto if bundles && aligned(run) => judge.budget(),
            _ => None,
        };
        if let Some(budget) = budget {
            for ahead in (range.end..range.end + bundle::RAYS).step_by(2) {
                prefetch(rays.as_ptr().wrapping_add(ahead).cast());
            }
            let outcome = B::enter(
                #[inline(always)]
                || {
                    let cone = bundle::cone::<B::F8>(run).filter(|cone| cone.spread() < WIDEST)?;
                    if bundle.is_none() {
                        bundle = Some(Bundle::<B::F8>::default());
                    }
                    let run =
                        Run { bundle: bundle.as_mut()?, rays: run, start, cone: &cone, budget };
                    Some(target.bundle(run, counter))
                },
            );
            if let Some(steps) = outcome {
                judge.bundled(steps);
                if steps.is_some() {
                    continue;
                }
            }
        }
        if kernel == Kernel::Bundle {
            packets::<B, B::F8, C>(target, rays, range, counter);
        } else {
            waiting.extend(range.step_by(8).map(|start| start as u32));
            if judge.rest_ends() {
                judge.streamed(stream::<B, C>(target, rays, &waiting, counter), waiting.len());
                waiting.clear();
            }
        }
    }
    if !waiting.is_empty() {
        stream::<B, C>(target, rays, &waiting, counter);
    }
}

#[inline(always)]
fn stream<B: Backend, C: Counter>(
    target: &mut impl Target<C>,
    rays: &[Ray],
    starts: &[u32],
    counter: &mut C,
) -> usize {
    B::enter(
        #[inline(always)]
        || target.stream::<B::F8>(rays, starts, counter),
    )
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

/// Weighs bundles against the stream by the steps that each has taken so far.
struct Judge {
    /// The steps of a bundle that take as long as streaming its rays.
    par: u32,
    /// How far recent bundles have stayed under par.
    credit: u32,
    /// How often in a row that has run out. Each time, bundles rest for twice as many runs.
    failures: u32,
    rest: u32,
    /// Whether the run just judged ended a first rest, after which the stream's cost is wanted.
    rested: bool,
}

impl Judge {
    /// Par where the stream has little to do.
    const LEAST_PAR: u32 = 56;

    fn new() -> Self {
        Self { par: Self::LEAST_PAR, credit: Self::LEAST_PAR, failures: 0, rest: 0, rested: false }
    }

    /// The steps after which the next bundle gives up, unless bundles are resting.
    fn budget(&mut self) -> Option<u32> {
        self.rested = self.rest == 1 && self.failures <= 2;
        let resting = self.rest > 0;
        self.rest = self.rest.saturating_sub(1);
        (!resting).then_some(2 * self.par + self.credit)
    }

    /// Notes the steps of a bundle, or that it gave up.
    fn bundled(&mut self, steps: Option<u32>) {
        match steps.and_then(|steps| (self.credit + self.par).checked_sub(steps)) {
            Some(credit) => {
                self.credit = credit.min(3 * self.par);
                self.failures = if credit >= self.par { 0 } else { self.failures };
            }
            None => {
                self.failures = (self.failures + if steps.is_some() { 1 } else { 2 }).min(6);
                (self.credit, self.rest) = (0, 1 << self.failures);
            }
        }
    }

    fn rest_ends(&mut self) -> bool {
        std::mem::take(&mut self.rested)
    }

    /// Notes the steps that the stream took for some packets. A bundle's step costs about ten of its.
    fn streamed(&mut self, steps: usize, packets: usize) {
        let par = 24 + steps * bundle::PACKETS / packets / 10;
        self.par = par.clamp(Self::LEAST_PAR as usize, LARGEST_BUDGET as usize) as u32;
    }
}
