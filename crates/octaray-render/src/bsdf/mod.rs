//! How surfaces scatter light.
//!
//! A [`Finish`] alone gives a Lambertian base under a highlight. [`Layers`] add further lobes, for which
//! other points pay nothing. Each layer gets only the light that those above it leave, so no
//! surface gains energy. A [`Bsdf`] is made for one point, and [`Bsdfs`] evaluates eight at a time.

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

use glam::{Vec2, Vec3A};

pub(crate) use extra::Extra;
pub(crate) use fresnel::dielectric;
pub(crate) use layers::{Clear, Glass, Grooves, Layers, ThinFilm, Varnish, Velvet};
pub(crate) use member::{Rays, Sharpness};
pub(crate) use mixture::{Bounces, Bsdfs};

use crate::warp::luminance;

/// Highlights up to this roughness are [polished](Sharpness::Polished), and those of metal at any.
const POLISHED: f32 = 0.3;

/// What every material is like at a point. All values are from 0 to 1.
#[derive(Clone, Copy)]
pub(crate) struct Finish {
    pub(crate) color: Vec3A,
    /// What a dielectric reflects head-on, before `specular` scales that.
    pub(crate) reflectance: Vec3A,
    pub(crate) specular: f32,
    pub(crate) metallic: f32,
    pub(crate) roughness: f32,
}

/// The scattering at one point towards one viewer, but for any [`Extra`] lobes.
#[derive(Clone, Copy)]
pub(crate) struct Bsdf {
    pub(crate) normal: Vec3A,
    to_viewer: Vec3A,
    /// The albedo of the base, less what the layers above it take.
    diffuse: Vec3A,
    highlight: Reflectance,
    /// The highlight's GGX width.
    width: f32,
    /// The luminance of its albedo.
    gloss: f32,
    sharpness: Sharpness,
}

/// Of facets, head-on and at grazing angles.
#[derive(Clone, Copy, Default)]
struct Reflectance {
    facing: Vec3A,
    grazing: Vec3A,
}

impl Reflectance {
    /// Puts back the light that bounces between facets, given their [split albedo](highlight::albedo)
    /// (Turquin, "Practical multiple scattering compensation for microfacet models", 2019).
    #[inline]
    fn compensated(self, split: Vec2) -> Reflectance {
        self.times(1.0 + self.facing * (1.0 / (split.x + split.y) - 1.0))
    }

    #[inline]
    fn times(self, factor: Vec3A) -> Reflectance {
        Reflectance { facing: self.facing * factor, grazing: self.grazing * factor }
    }

    #[inline]
    fn albedo(self, split: Vec2) -> Vec3A {
        self.facing * split.x + self.grazing * split.y
    }
}

impl Finish {
    /// That of its dielectric, and that of its metal.
    #[inline]
    fn reflectances(&self) -> [Reflectance; 2] {
        let dielectric = Reflectance { facing: self.reflectance, grazing: Vec3A::ONE };
        let metal = Reflectance { facing: self.color, grazing: Vec3A::ONE };
        [dielectric.times(Vec3A::splat(self.specular)), metal]
    }
}

/// A highlight that is part dielectric and part metal.
struct Gloss {
    reflectance: Reflectance,
    /// The share of light that the dielectric lets through.
    passed: f32,
}

impl Gloss {
    #[inline]
    fn new(reflectances: [Reflectance; 2], shares: [f32; 2], split: Vec2) -> Gloss {
        let [dielectric, metal] = reflectances.map(|own| own.compensated(split));
        let facing = dielectric.facing * shares[0] + metal.facing * shares[1];
        let grazing = dielectric.grazing * shares[0] + metal.grazing * shares[1];
        let passed = shares[0] * (1.0 - dielectric.albedo(split).max_element()).max(0.0);
        Gloss { reflectance: Reflectance { facing, grazing }, passed }
    }
}

impl Bsdf {
    #[inline]
    pub(crate) fn lambertian(normal: Vec3A, albedo: Vec3A) -> Bsdf {
        Bsdf {
            normal,
            to_viewer: normal,
            diffuse: albedo,
            highlight: Reflectance::default(),
            width: 1.0,
            gloss: 0.0,
            sharpness: Sharpness::Matt,
        }
    }

    /// The normal faces the viewer.
    #[inline]
    pub(crate) fn new(normal: Vec3A, to_viewer: Vec3A, finish: &Finish) -> Bsdf {
        if finish.specular == 0.0 && finish.metallic == 0.0 {
            return Bsdf::lambertian(normal, finish.color);
        }
        let split = highlight::albedo(normal.dot(to_viewer), finish.roughness);
        let gloss =
            Gloss::new(finish.reflectances(), [1.0 - finish.metallic, finish.metallic], split);
        Bsdf::glossy(normal, to_viewer, finish, gloss, split)
    }

    #[inline]
    fn glossy(normal: Vec3A, to_viewer: Vec3A, finish: &Finish, gloss: Gloss, split: Vec2) -> Bsdf {
        let is_metal =
            finish.metallic > 0.5 || finish.reflectance.max_element() * finish.specular > 0.5;
        Bsdf {
            normal,
            to_viewer,
            diffuse: finish.color * gloss.passed,
            highlight: gloss.reflectance,
            width: ggx::width(finish.roughness),
            gloss: luminance(gloss.reflectance.albedo(split)),
            sharpness: Sharpness::of(is_metal || finish.roughness <= POLISHED),
        }
    }

    /// Whether it scatters nothing.
    #[inline]
    pub(crate) fn is_black(&self) -> bool {
        !(self.gloss > 0.0 || self.diffuse.max_element() > 0.0)
    }
}
