//! Evaluating and sampling the BSDFs of several points at once.

use std::f32::consts::FRAC_1_PI;

use glam::Vec3A;
use octaray_math::{Lanes, Mask, Vector};

use super::{Bsdf, ggx};
use crate::lanes::{positive, quads, splat, vectors};
use crate::warp;

/// A part of a BSDF, as the chance of sampling the highlight rather than the base.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Lobes<F = f32>(pub(crate) F);

impl Lobes {
    pub(crate) const NONE: Lobes = Lobes(-1.0);
    pub(super) const DIFFUSE: Lobes = Lobes(0.0);
    pub(super) const GLOSSY: Lobes = Lobes(1.0);
}

impl<F: Lanes> Lobes<F> {
    /// The lanes that have any lobe.
    #[inline(always)]
    pub(crate) fn present(self) -> F::Mask {
        self.0.ge(F::splat(0.0))
    }
}

/// A [`Bsdf`] in each lane.
pub(crate) struct Bsdfs<F> {
    normal: Vector<F>,
    to_viewer: Vector<F>,
    diffuse: Vector<F>,
    facing: Vector<F>,
    grazing: Vector<F>,
    width: F,
    /// Whether any lane has a highlight. This only saves work: no lane's result depends on it.
    glossy: bool,
}

/// The BSDF times the cosine in one direction, and the density of sampling it, lobe by lobe.
pub(crate) struct Response<F> {
    diffuse: (Vector<F>, F),
    glossy: (Vector<F>, F),
}

/// A sampled direction in each lane.
pub(crate) struct Bounces<F: Lanes> {
    pub(crate) direction: Vector<F>,
    /// The BSDF times the cosine, over the density.
    pub(crate) weight: Vector<F>,
    /// Zero in the lanes that have no direction.
    pub(crate) density: F,
    pub(crate) is_glossy: F::Mask,
}

impl<F: Lanes> Bsdfs<F> {
    #[inline(always)]
    pub(crate) fn new<T>(group: &[T], bsdf: impl Fn(&T) -> &Bsdf) -> Self {
        let [x, y, z, width] = quads(group, |item| bsdf(item).normal.extend(bsdf(item).width));
        let (normal, zero) = (Vector::new(x, y, z), splat(Vec3A::ZERO));
        let diffuse = vectors(group, |item| bsdf(item).diffuse);
        let glossy = group.iter().any(|item| bsdf(item).glossy_chance > 0.0);
        let mut all = Bsdfs {
            normal,
            to_viewer: normal,
            diffuse,
            facing: zero,
            grazing: zero,
            width,
            glossy,
        };
        if glossy {
            all.to_viewer = vectors(group, |item| bsdf(item).to_viewer);
            all.facing = vectors(group, |item| bsdf(item).facing);
            all.grazing = vectors(group, |item| bsdf(item).grazing);
        }
        all
    }

    /// The response to light from unit directions.
    #[inline(always)]
    pub(crate) fn eval(&self, direction: Vector<F>) -> Response<F> {
        let density = positive(self.normal.dot(direction)) * F::splat(FRAC_1_PI);
        let mut glossy = (splat(Vec3A::ZERO), F::splat(0.0));
        if self.glossy {
            let facet = ggx::Facet::new(self.normal, self.to_viewer, direction, self.width);
            let reflectance = self.facing + (self.grazing - self.facing) * facet.fresnel;
            let above = density.gt(F::splat(0.0));
            glossy.0 = Vector::select(above, reflectance * facet.value, glossy.0);
            glossy.1 = F::select(above, facet.density, glossy.1);
        }
        Response { diffuse: (self.diffuse * density, density), glossy }
    }

    /// Draws directions with `u` and `v`, from the lobe that `which` chooses.
    #[inline(always)]
    pub(crate) fn sample(&self, lobes: Lobes<F>, [u, v, which, _]: [F; 4]) -> Bounces<F> {
        let is_glossy = which.lt(lobes.0);
        let mut direction = warp::cosines(self.normal, u, v);
        if is_glossy.any() {
            let reflected = ggx::sample(self.normal, self.to_viewer, self.width, u, v);
            direction = Vector::select(is_glossy, reflected, direction);
        }
        let (value, density) = self.eval(direction).of(lobes);
        let weight = Vector::new(value.x / density, value.y / density, value.z / density);
        Bounces { direction, weight, density, is_glossy }
    }
}

impl<F: Lanes> Response<F> {
    /// The value and the density of these lobes together.
    #[inline(always)]
    pub(crate) fn of(&self, lobes: Lobes<F>) -> (Vector<F>, F) {
        let (zero, black) = (F::splat(0.0), splat(Vec3A::ZERO));
        let (diffuse, glossy) = (lobes.present() & lobes.0.lt(F::splat(1.0)), lobes.0.gt(zero));
        let value = Vector::select(diffuse, self.diffuse.0, black)
            + Vector::select(glossy, self.glossy.0, black);
        let density = F::select(diffuse, self.diffuse.1 * (F::splat(1.0) - lobes.0), zero)
            + F::select(glossy, self.glossy.1 * lobes.0, zero);
        (value, density)
    }
}
