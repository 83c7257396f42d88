//! A lobe as one of several, which share out the sampled rays by their weights.

use octaray_math::{Lanes, Mask, Vector};

use super::lobe::{Axes, Lobe, Scattered};

/// How much the picture needs the rays of a lobe to bounce on.
#[derive(Clone, Copy)]
pub(crate) enum Sharpness {
    Matt,
    Polished,
    Glass,
}

impl Sharpness {
    #[inline(always)]
    pub(crate) fn rank<F: Lanes>(self) -> F {
        F::splat(f32::from(self as u8))
    }

    #[inline(always)]
    pub(super) fn of<F: Lanes>(is_polished: F::Mask) -> F {
        F::select(is_polished, Sharpness::Polished.rank(), Sharpness::Matt.rank())
    }
}

/// The lobes of a point are in two sets, each with a ray of its own.
#[derive(Clone, Copy)]
pub(crate) enum Rays {
    /// Of the lobes that are sharp enough. It bounces on.
    Followed,
    /// Of the others. It only looks for light.
    Gathering,
}

/// A value for each kind of [`Rays`].
pub(super) type Both<T> = [T; 2];

/// A lobe in each lane.
#[derive(Clone, Copy)]
pub(super) struct Weighted<L, F> {
    pub(super) lobe: L,
    /// About its albedo. Lobes are sampled in proportion to this, and are not there where it is zero.
    pub(super) weight: F,
    /// The rank of its [`Sharpness`].
    pub(super) sharpness: F,
}

/// A lobe in each lane, and the chance of sampling it.
pub(super) struct Member<L, F> {
    pub(super) lobe: L,
    pub(super) chances: Both<F>,
}

/// Deals out lanes to lobes, each of which takes its chance's stretch of the first uniform number.
/// That keeps the samples of each lobe stratified.
pub(super) struct Draw<F: Lanes> {
    pub(super) u: [F; 3],
    pub(super) direction: Vector<F>,
    pub(super) is_valid: F::Mask,
}

impl<L, F: Lanes> Member<L, F> {
    /// Its chances are still weights, which are added to the `totals`. It is followed where it is
    /// at `least` so sharp.
    #[inline(always)]
    pub(super) fn new(own: Weighted<L, F>, least: F, totals: &mut Both<F>) -> Self {
        let Weighted { lobe, weight, sharpness } = own;
        let (zero, is_followed) = (F::splat(0.0), sharpness.ge(least));
        let chances = [F::select(is_followed, weight, zero), F::select(is_followed, zero, weight)];
        *totals = [totals[0] + chances[0], totals[1] + chances[1]];
        Member { lobe, chances }
    }

    #[inline(always)]
    pub(super) fn normalize(&mut self, scales: Both<F>) {
        self.chances = [self.chances[0] * scales[0], self.chances[1] * scales[1]];
    }
}

impl<L: Lobe<F>, F: Lanes> Member<L, F> {
    #[inline(always)]
    pub(super) fn add_to(
        &self,
        sums: &mut Both<Scattered<F>>,
        axes: &Axes<F>,
        to_light: Vector<F>,
    ) {
        let own = self.lobe.eval(axes, to_light);
        *sums = [sums[0].and(own.share(self.chances[0])), sums[1].and(own.share(self.chances[1]))];
    }

    /// Returns the lanes that it took.
    #[inline(always)]
    pub(super) fn sample(&self, draw: &mut Draw<F>, axes: &Axes<F>, rays: Rays) -> F::Mask {
        let ([which, v, w], chance) = (draw.u, self.chances[rays as usize]);
        let is_own = which.ge(F::splat(0.0)) & which.lt(chance);
        if is_own.any() {
            let (direction, is_valid) = self.lobe.sample(axes, [which / chance, v, w]);
            draw.direction = Vector::select(is_own, direction, draw.direction);
            draw.is_valid = draw.is_valid | (is_own & is_valid);
        }
        draw.u[0] = which - chance;
        is_own
    }
}

#[inline(always)]
pub(super) fn inverses<F: Lanes>([first, second]: Both<F>) -> Both<F> {
    let (one, tiny) = (F::splat(1.0), F::splat(1e-30));
    [one / (first + tiny), one / (second + tiny)]
}
