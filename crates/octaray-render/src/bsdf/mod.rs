//! How surfaces scatter light.
//!
//! A [`Finish`] alone gives a Lambertian base under a highlight. [`Layers`] add further lobes, for which
//! other points pay nothing. Each layer gets only the light that those above it leave, so no
//! surface gains energy. A [`Bsdf`] has the lobes of a point in each lane, and [`Bsdfs`] mixes them.

mod albedo;
mod anisotropy;
mod coat;
mod diffuse;
mod extra;
mod fresnel;
mod ggx;
mod highlight;
mod iridescence;
mod layers;
mod lobe;
mod member;
mod mixture;
mod refraction;
mod sheen;
mod sheet;
#[cfg(test)]
mod tests;

use octaray_math::{Lanes, Mask, Vector};

pub(crate) use extra::Extra;
pub(crate) use fresnel::dielectric;
pub(crate) use layers::{Clear, Glass, Grooves, Layers, ThinFilm, Varnish, Velvet};
pub(crate) use member::{Rays, Sharpness};
pub(crate) use mixture::{Bounces, Bsdfs};

use self::highlight::Highlight;
use self::lobe::Axes;
use self::member::Weighted;
use crate::lanes::{largest, positive};
use crate::warp::luminances;

/// Highlights up to this roughness are [polished](Sharpness::Polished), and those of metal at any.
const POLISHED: f32 = 0.3;

/// What every material is like at a point. All values are from 0 to 1.
#[derive(Clone, Copy)]
pub(crate) struct Finish<F> {
    pub(crate) color: Vector<F>,
    /// What a dielectric reflects head-on, before `specular` scales that.
    pub(crate) reflectance: Vector<F>,
    pub(crate) specular: F,
    pub(crate) metallic: F,
    pub(crate) roughness: F,
}

/// The scattering at a point towards a viewer, but for any [`Extra`] lobes.
#[derive(Clone, Copy)]
pub(crate) struct Bsdf<F> {
    axes: Axes<F>,
    /// The albedo of the base, less what the layers above it take.
    diffuse: Vector<F>,
    highlight: Option<Weighted<Highlight<F>, F>>,
}

/// Of facets, head-on and at grazing angles.
#[derive(Clone, Copy)]
struct Reflectance<F> {
    facing: Vector<F>,
    grazing: Vector<F>,
}

impl<F: Lanes> Reflectance<F> {
    /// Puts back the light that bounces between facets, given their [split albedo](highlight::albedo)
    /// (Turquin, "Practical multiple scattering compensation for microfacet models", 2019).
    #[inline(always)]
    fn compensated(self, [facing, grazing]: [F; 2]) -> Self {
        let one = F::splat(1.0);
        self.times(Vector::all(one) + self.facing * (one / (facing + grazing) - one))
    }

    #[inline(always)]
    fn times(self, factor: Vector<F>) -> Self {
        Reflectance { facing: self.facing * factor, grazing: self.grazing * factor }
    }

    #[inline(always)]
    fn albedo(self, [facing, grazing]: [F; 2]) -> Vector<F> {
        self.facing * facing + self.grazing * grazing
    }

    #[inline(always)]
    fn with_roughness(self, roughness: F) -> Highlight<F> {
        Highlight { facing: self.facing, grazing: self.grazing, width: ggx::width(roughness) }
    }
}

impl<F: Lanes> Finish<F> {
    /// That of its dielectric, and that of its metal.
    #[inline(always)]
    fn reflectances(&self) -> [Reflectance<F>; 2] {
        let grazing = Vector::all(F::splat(1.0));
        let dielectric = Reflectance { facing: self.reflectance, grazing };
        [dielectric.times(Vector::all(self.specular)), Reflectance { facing: self.color, grazing }]
    }
}

/// A highlight that is part dielectric and part metal.
struct Gloss<F> {
    reflectance: Reflectance<F>,
    /// The share of light that the dielectric lets through.
    passed: F,
}

impl<F: Lanes> Gloss<F> {
    #[inline(always)]
    fn new([dielectric, metal]: [Reflectance<F>; 2], shares: [F; 2], split: [F; 2]) -> Self {
        let (dielectric, metal) = (dielectric.compensated(split), metal.compensated(split));
        let facing = dielectric.facing * shares[0] + metal.facing * shares[1];
        let grazing = dielectric.grazing * shares[0] + metal.grazing * shares[1];
        let passed = shares[0] * positive(F::splat(1.0) - largest(dielectric.albedo(split)));
        Gloss { reflectance: Reflectance { facing, grazing }, passed }
    }
}

impl<F: Lanes> Bsdf<F> {
    #[inline(always)]
    pub(crate) fn lambertian(normal: Vector<F>, albedo: Vector<F>) -> Self {
        Bsdf { axes: Axes { normal, to_viewer: normal }, diffuse: albedo, highlight: None }
    }

    /// The normal faces the viewer.
    #[inline(always)]
    pub(crate) fn new(normal: Vector<F>, to_viewer: Vector<F>, finish: &Finish<F>) -> Self {
        if !(finish.specular + finish.metallic).gt(F::splat(0.0)).any() {
            return Bsdf::lambertian(normal, finish.color);
        }
        let split = highlight::albedo(normal.dot(to_viewer), finish.roughness);
        let shares = [F::splat(1.0) - finish.metallic, finish.metallic];
        let gloss = Gloss::new(finish.reflectances(), shares, split);
        Bsdf::glossy(Axes { normal, to_viewer }, finish, gloss, split)
    }

    #[inline(always)]
    fn glossy(axes: Axes<F>, finish: &Finish<F>, gloss: Gloss<F>, split: [F; 2]) -> Self {
        let half = F::splat(0.5);
        let is_metal =
            finish.metallic.gt(half) | (largest(finish.reflectance) * finish.specular).gt(half);
        let highlight = Some(Weighted {
            lobe: gloss.reflectance.with_roughness(finish.roughness),
            weight: luminances(gloss.reflectance.albedo(split)),
            sharpness: Sharpness::of(is_metal | finish.roughness.le(F::splat(POLISHED))),
        });
        Bsdf { axes, diffuse: finish.color * gloss.passed, highlight }
    }
}
