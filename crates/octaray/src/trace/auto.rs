//! Dividing a batch among the traversals.

use std::ops::Range;

use octaray_bvh::bundle::{self, Bundle, Cone};
use octaray_math::{Backend, Counter, Lanes, Octet};

use super::Target;
use crate::{Kernel, Ray};

/// Fewer rays than this go one by one.
pub(super) const FEW_RAYS: usize = 12;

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

static TUNE: std::sync::LazyLock<[f32; 2]> = std::sync::LazyLock::new(|| {
    [("A_BUDGET", 300.0), ("A_SPREAD", 0.2)]
        .map(|(name, default)| std::env::var(name).map_or(default, |v| v.parse().unwrap()))
});

/// Traces each run of 64 rays as a bundle or as part of a stream.
#[inline(always)]
pub(super) fn runs<B: Backend, C: Counter>(
    target: &mut impl Target<C>,
    kernel: Kernel,
    rays: &[Ray],
    counter: &mut C,
) {
    let mut streamed = Vec::new();
    B::enter(
        #[inline(always)]
        || {
            let mut bundle = Bundle::<B::F8>::default();
            let (mut rest, mut failures) = (0, 0);
            for (start, run) in (0..).step_by(bundle::RAYS).zip(rays.chunks(bundle::RAYS)) {
                let range = start..start + run.len();
                let tried = match kernel {
                    Kernel::Bundle => true,
                    Kernel::Auto if rest > 0 => {
                        rest -= 1;
                        false
                    }
                    Kernel::Auto => aligned(run),
                    _ => false,
                };
                let cone = if tried { bundle::cone::<B::F8>(run) } else { None };
                if let Some(cone) = cone.filter(|cone| cone.spread() < TUNE[1]) {
                    let budget = if kernel == Kernel::Bundle { 2048 } else { TUNE[0] as u32 };
                    let run = Run { bundle: &mut bundle, rays: run, start, cone: &cone, budget };
                    if target.bundle(run, counter).is_some() {
                        failures = 0;
                        continue;
                    }
                    failures += 1;
                    rest = (1 << failures.min(5)) - 1;
                }
                if kernel == Kernel::Bundle {
                    packets::<B, B::F8, C>(target, rays, range, counter);
                } else if kernel == Kernel::Auto && !B::F8::PERMUTES {
                    singles::<B, B::F8, C>(target, rays, range, counter);
                } else {
                    streamed.extend(range.step_by(8).map(|start| start as u32));
                }
            }
        },
    );
    if !streamed.is_empty() {
        B::enter(
            #[inline(always)]
            || target.stream::<B::F8>(rays, &streamed, counter),
        );
    }
}

/// Whether a few of the rays point the same way: a quick sign that all may.
#[inline(always)]
fn aligned(rays: &[Ray]) -> bool {
    let first = rays[0].direction;
    [rays.len() / 2, rays.len() - 1].into_iter().all(|index| {
        let other = rays[index].direction;
        (other - first).abs().max_element() < 0.5 * first.abs().max_element()
    })
}
