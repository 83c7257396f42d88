//! Evaluating and sampling the BSDFs of several points at once.
//!
//! Whether a lobe is there at all only saves work: no lane's result depends on the other lanes.

use glam::Vec3A;
use octaray_math::{Backend, Lanes, Mask, Vector};

use super::Bsdf;
use super::diffuse::Diffuse;
use super::extra::{Extra, Extras};
use super::highlight::Highlight;
use super::lobe::{Axes, Lobe, Scattered};
use super::member::{Both, Draw, Member, Rays, Sharpness, Weighted, inverses};
use crate::lanes::splat;
use crate::warp::luminances;

/// Sampled directions.
pub(crate) struct Bounces<F: Lanes> {
    pub(crate) direction: Vector<F>,
    /// The BSDF times the cosine, over the density.
    pub(crate) weight: Vector<F>,
    /// Zero in the lanes that have no direction.
    pub(crate) density: F,
    pub(crate) is_glossy: F::Mask,
    pub(crate) is_glass: F::Mask,
}

/// A [`Bsdf`] in each lane.
pub(crate) struct Bsdfs<B: Backend> {
    axes: Axes<B::F8>,
    diffuse: Member<Diffuse<B::F8>, B::F8>,
    highlight: Option<Member<Highlight<B::F8>, B::F8>>,
    extras: Option<Box<Extras<B>>>,
    has_rays: Both<bool>,
}

impl<F: Lanes, B: Backend<F8 = F>> Bsdfs<B> {
    /// The lobes that are at `least` so [sharp](Sharpness::rank) are followed.
    #[inline(always)]
    pub(crate) fn new(bsdf: &Bsdf<F>, extra: Option<&Extra<F>>, least: F) -> Self {
        let (axes, zero, mut totals) = (bsdf.axes, F::splat(0.0), [F::splat(0.0); 2]);
        let (weight, sharpness) = (luminances(bsdf.diffuse), Sharpness::Matt.rank());
        let base = Weighted { lobe: Diffuse(bsdf.diffuse), weight, sharpness };
        let mut diffuse = Member::new(base, least, &mut totals);
        let (mut highlight, mut extras) = (None, None);
        if let Some(own) = bsdf.highlight {
            highlight = Some(Member::new(own, least, &mut totals));
        }
        if let Some(extra) = extra {
            // Copies, so that those of other materials can stay in registers.
            let mut all = totals;
            (extras, totals) = (Some(Extras::new(extra, &{ least }, &mut all)), all);
        }
        let scales = inverses(totals);
        diffuse.normalize(scales);
        if let Some(highlight) = &mut highlight {
            highlight.normalize(scales);
        }
        let has_rays = [totals[0].gt(zero).any(), totals[1].gt(zero).any()];
        Bsdfs { axes, diffuse, highlight, extras, has_rays }
    }

    /// Whether any lane has a lobe for such rays.
    #[inline(always)]
    pub(crate) fn has(&self, rays: Rays) -> bool {
        self.has_rays[rays as usize]
    }

    /// Whether there may be lobes that take light from below the [normal](Self::normal).
    #[inline(always)]
    pub(crate) fn has_extras(&self) -> bool {
        self.extras.is_some()
    }

    /// The lanes in which most bounces come from the diffuse lobe.
    #[inline(always)]
    pub(crate) fn is_matt(&self) -> F::Mask {
        self.diffuse.chances[Rays::Followed as usize].gt(F::splat(0.6))
    }

    /// The shading normals, which face the viewer.
    #[inline(always)]
    pub(crate) fn normal(&self) -> Vector<F> {
        self.axes.normal
    }

    /// The response to light from unit directions, for each kind of [`Rays`].
    #[inline(always)]
    pub(crate) fn eval(&self, to_light: Vector<F>) -> Both<Scattered<F>> {
        let diffuse = self.diffuse.lobe.eval(&self.axes, to_light);
        let mut sums =
            [diffuse.share(self.diffuse.chances[0]), diffuse.share(self.diffuse.chances[1])];
        if let Some(highlight) = &self.highlight {
            highlight.add_to(&mut sums, &self.axes, to_light);
        }
        if let Some(extras) = &self.extras {
            // A copy, so that the sums of other materials can stay in registers.
            let mut all = sums;
            extras.add_to(&mut all, &self.axes, &{ to_light });
            return all;
        }
        sums
    }

    /// Draws directions with three uniform numbers.
    #[inline(always)]
    pub(crate) fn sample(&self, rays: Rays, [u, v, w, _]: [F; 4]) -> Bounces<F> {
        let none = F::Mask::from_bits(0);
        let mut draw = Draw { u: [u, v, w], direction: splat(Vec3A::Z), is_valid: none };
        let (mut is_glossy, mut is_glass) = (none, none);
        if let Some(highlight) = &self.highlight {
            is_glossy = highlight.sample(&mut draw, &self.axes, rays);
        }
        self.diffuse.sample(&mut draw, &self.axes, rays);
        if let Some(extras) = &self.extras {
            let [glossy, glass] = extras.sample(&mut draw, &self.axes, rays);
            (is_glossy, is_glass) =
                (is_glossy | F::Mask::from_bits(glossy), F::Mask::from_bits(glass));
        }
        let Draw { direction, is_valid, .. } = draw;
        let Scattered { value, density } = self.eval(direction)[rays as usize].only(is_valid);
        let weight = Vector::new(value.x / density, value.y / density, value.z / density);
        Bounces { direction, weight, density, is_glossy, is_glass }
    }
}
