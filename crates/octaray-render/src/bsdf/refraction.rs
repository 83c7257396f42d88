//! The rough boundary of a solid (Walter and others, "Microfacet Models for Refraction through Rough
//! Surfaces", 2007).
//!
//! What leaves a facet is not masked by the others, and goes on to whichever side it points to. So
//! frosted glass keeps all its light, however often that meets the boundary.

use octaray_math::{Lanes, Vector};

use super::lobe::{Axes, Lobe, Scattered};
use super::{fresnel, ggx};
use crate::lanes::normalize;

#[derive(Clone, Copy)]
pub(super) struct Refraction<F> {
    /// The weight of light from the far side.
    pub(super) through: Vector<F>,
    /// That of light from the viewer's.
    pub(super) back: F,
    pub(super) width: F,
    /// The index of refraction on the viewer's side over that on the far side.
    pub(super) ratio: F,
    /// Scales the reflectance, unless that is total.
    pub(super) specular: F,
}

impl<F: Lanes> Refraction<F> {
    /// The share of the viewer's rays that meet facets with this unit normal, per solid angle and
    /// over their cosine, and the share of those that is reflected.
    #[inline(always)]
    fn facets(&self, &Axes { normal, to_viewer }: &Axes<F>, half: Vector<F>) -> [F; 2] {
        let (cos, on_facet, zero) = (normal.dot(to_viewer), half.dot(to_viewer), F::splat(0.0));
        let seen = ggx::half_density(normal, half, self.width) * F::splat(4.0)
            / (cos + ggx::slant(cos, self.width));
        let seen = F::select(on_facet.gt(zero) & half.dot(normal).gt(zero), seen, zero);
        [seen, fresnel::dielectric(on_facet.abs(), self.ratio, self.specular)[0]]
    }
}

impl<F: Lanes> Lobe<F> for Refraction<F> {
    #[inline(always)]
    fn eval(&self, axes: &Axes<F>, to_light: Vector<F>) -> Scattered<F> {
        let (&Axes { normal, to_viewer }, zero) = (axes, F::splat(0.0));
        let [seen, reflectance] = self.facets(axes, normalize(to_viewer + to_light));
        let reflected = F::select(seen.gt(zero), seen * reflectance * F::splat(0.25), zero);

        let sum = to_viewer * self.ratio + to_light;
        let half = normalize(sum) * sum.dot(normal).by_sign(F::splat(-1.0), F::splat(1.0));
        let [seen, reflectance] = self.facets(axes, half);
        let spread = half.dot(to_viewer) * -half.dot(to_light) / sum.dot(sum);
        let refracted = seen * (F::splat(1.0) - reflectance) * spread;

        let density = reflected + F::select(refracted.gt(zero), refracted, zero);
        let weight =
            Vector::select(normal.dot(to_light).lt(zero), self.through, Vector::all(self.back));
        Scattered { value: weight * density, density }
    }

    #[inline(always)]
    fn sample(&self, axes: &Axes<F>, [u, v, which]: [F; 3]) -> (Vector<F>, F::Mask) {
        let half = normalize(ggx::visible(axes, self.width, u, v));
        let cos = half.dot(axes.to_viewer);
        let [reflectance, beyond] = fresnel::dielectric(cos, self.ratio, self.specular);
        let refracted = half * (self.ratio * cos - beyond) - axes.to_viewer * self.ratio;
        let reflected = half * (cos + cos) - axes.to_viewer;
        let is_refracted = which.ge(reflectance) & beyond.gt(F::splat(0.0));
        (Vector::select(is_refracted, refracted, reflected), cos.gt(F::splat(0.0)))
    }
}
