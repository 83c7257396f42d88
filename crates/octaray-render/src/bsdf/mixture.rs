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
use super::member::{Both, Draw, Member, Rays, Sharpness, inverses};
use crate::lanes::{each, quads, splat, vectors};
use crate::warp::LUMINANCE;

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
    /// Each item has a BSDF, any `extra` lobes, and the least sharpness of the lobes that are followed.
    #[inline(always)]
    pub(crate) fn new<'a, T>(
        group: &'a [T],
        point: impl Fn(&T) -> (&Bsdf, Sharpness),
        extra: impl Fn(&'a T) -> Option<&'a Extra>,
    ) -> Self {
        let [x, y, z, least] =
            quads::<F, _>(group, |item| point(item).0.normal.extend(point(item).1.rank()));
        let (normal, zero) = (Vector::new(x, y, z), F::splat(0.0));
        let (mut axes, mut totals) = (Axes { normal, to_viewer: normal }, [zero; 2]);
        let albedo = vectors(group, |item| point(item).0.diffuse);
        let weight = albedo.dot(splat(LUMINANCE));
        let mut diffuse = Member::new(Diffuse(albedo), weight, least.le(zero), &mut totals);
        let (mut highlight, mut extras) = (None, None);
        let has_extras = group.iter().any(|item| extra(item).is_some());
        if has_extras || group.iter().any(|item| point(item).0.gloss > 0.0) {
            let [x, y, z, width] =
                quads(group, |item| point(item).0.to_viewer.extend(point(item).0.width));
            axes.to_viewer = Vector::new(x, y, z);
            let [x, y, z, weight] =
                quads(group, |item| point(item).0.highlight.facing.extend(point(item).0.gloss));
            let [r, g, b, rank] = quads::<F, _>(group, |item| {
                point(item).0.highlight.grazing.extend(point(item).0.sharpness.rank())
            });
            let lobe =
                Highlight { facing: Vector::new(x, y, z), grazing: Vector::new(r, g, b), width };
            highlight = Some(Member::new(lobe, weight, rank.ge(least), &mut totals));
        }
        if has_extras {
            extras = Some(Extras::new(each(group, extra), &least, &mut totals));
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

    /// The lanes in which a direction is on the far side of a surface that may have a lobe there.
    #[inline(always)]
    pub(crate) fn beyond(&self, direction: Vector<F>) -> u32 {
        match self.extras {
            Some(_) => self.axes.normal.dot(direction).lt(F::splat(0.0)).bits(),
            None => 0,
        }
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

    /// Draws directions with `u` and `v`, from the lobe that `which` chooses.
    #[inline(always)]
    pub(crate) fn sample(&self, rays: Rays, [u, v, which, _]: [F; 4]) -> Bounces<F> {
        let none = F::Mask::from_bits(0);
        let mut draw = Draw { u: [u, v, which], direction: splat(Vec3A::Z), is_valid: none };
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
