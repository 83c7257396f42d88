//! How opaque surfaces scatter light: a Lambertian base under a GGX highlight.

mod ggx;
mod glass;

use std::f32::consts::FRAC_1_PI;

use glam::{Vec3A, Vec4};

pub(crate) use glass::{Interface, straight_through};

use crate::warp::{self, luminance};
use crate::world::Point;

/// Narrower highlights than this are lost to f32.
const MIN_WIDTH: f32 = 1e-3;

/// The scattering at one point towards one viewer.
#[derive(Clone, Copy)]
pub(crate) struct Bsdf {
    pub(crate) normal: Vec3A,
    to_viewer: Vec3A,
    /// The albedo of the base, less what the highlight takes.
    diffuse: Vec3A,
    /// The highlight's reflectance head-on and at grazing angles.
    facing: Vec3A,
    grazing: Vec3A,
    /// The GGX width, alpha.
    width: f32,
    /// How often to sample the highlight.
    glossy_chance: f32,
}

/// Which part of a [`Bsdf`] is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lobes {
    Diffuse,
    Glossy,
    Both,
}

/// The BSDF times the cosine in one direction, and the density with which it is sampled.
#[derive(Clone, Copy)]
pub(crate) struct Response {
    pub(crate) value: Vec3A,
    pub(crate) density: f32,
}

/// A sampled direction.
pub(crate) struct Bounce {
    pub(crate) direction: Vec3A,
    /// The BSDF times the cosine, over the density.
    pub(crate) weight: Vec3A,
    pub(crate) density: f32,
    pub(crate) is_diffuse: bool,
}

impl Bsdf {
    #[inline]
    pub(crate) fn lambertian(normal: Vec3A, albedo: Vec3A) -> Bsdf {
        Bsdf {
            normal,
            to_viewer: normal,
            diffuse: albedo,
            facing: Vec3A::ZERO,
            grazing: Vec3A::ZERO,
            width: 1.0,
            glossy_chance: 0.0,
        }
    }

    #[inline]
    pub(crate) fn new(point: &Point, to_viewer: Vec3A) -> Bsdf {
        let (material, metallic) = (point.spot.material, point.metallic);
        let base = Bsdf::lambertian(point.normal, point.color);
        if material.specular == 0.0 && metallic == 0.0 {
            return base;
        }
        let specular = material.specular.clamp(0.0, 1.0);
        let contrast = (material.ior - 1.0) / (material.ior + 1.0);
        let dielectric = contrast * contrast * specular;
        let facing = Vec3A::splat(dielectric).lerp(point.color, metallic);
        let grazing = specular + (1.0 - specular) * metallic;
        let albedo = ggx::albedo(point.normal.dot(to_viewer), point.roughness);
        // Light that bounces between facets is put back (Turquin, "Practical multiple scattering
        // compensation for microfacet models", 2019), and the base gets only what is left.
        let lost = 1.0 / (albedo.x + albedo.y) - 1.0;
        let coat = (dielectric * albedo.x + specular * albedo.y) * (1.0 + dielectric * lost);
        let diffuse = point.color * ((1.0 - metallic) * (1.0 - coat).max(0.0));
        let (facing, grazing) = (facing * (1.0 + facing * lost), grazing * (1.0 + facing * lost));
        let glossy = luminance(facing * albedo.x + grazing * albedo.y);
        Bsdf {
            to_viewer,
            diffuse,
            facing,
            grazing,
            width: (point.roughness * point.roughness).max(MIN_WIDTH),
            glossy_chance: glossy / (glossy + luminance(diffuse)).max(f32::MIN_POSITIVE),
            ..base
        }
    }

    #[inline]
    pub(crate) fn has(&self, lobes: Lobes) -> bool {
        match lobes {
            Lobes::Diffuse => self.diffuse.max_element() > 0.0,
            Lobes::Glossy => self.glossy_chance > 0.0,
            Lobes::Both => self.has(Lobes::Diffuse) || self.has(Lobes::Glossy),
        }
    }

    /// The response to light from a unit `direction`.
    #[inline]
    pub(crate) fn eval(&self, lobes: Lobes, direction: Vec3A) -> Response {
        let cos = self.normal.dot(direction).max(0.0);
        let diffuse =
            Response { value: self.diffuse * (cos * FRAC_1_PI), density: cos * FRAC_1_PI };
        if lobes == Lobes::Diffuse || self.glossy_chance == 0.0 || cos == 0.0 {
            return diffuse;
        }
        let facet = ggx::Facet::new(self.normal, self.to_viewer, direction, self.width);
        let reflectance = self.facing + (self.grazing - self.facing) * facet.fresnel;
        let glossy = Response { value: reflectance * facet.value, density: facet.density };
        if lobes == Lobes::Glossy {
            return glossy;
        }
        let density = diffuse.density + (glossy.density - diffuse.density) * self.glossy_chance;
        Response { value: diffuse.value + glossy.value, density }
    }

    /// Draws a direction with `u.x` and `u.y`, from the lobe that `u.z` chooses.
    #[inline]
    pub(crate) fn sample(&self, lobes: Lobes, u: Vec4) -> Option<Bounce> {
        if lobes == Lobes::Diffuse || self.glossy_chance == 0.0 {
            let direction = warp::cosine(self.normal, u.x, u.y);
            let density = (1.0 - u.x).sqrt() * FRAC_1_PI;
            return Some(Bounce { direction, weight: self.diffuse, density, is_diffuse: true });
        }
        let is_diffuse = lobes == Lobes::Both && u.z >= self.glossy_chance;
        let direction = if is_diffuse {
            warp::cosine(self.normal, u.x, u.y)
        } else {
            ggx::sample(self.normal, self.to_viewer, self.width, u.x, u.y)
        };
        let Response { value, density } = self.eval(lobes, direction);
        (density > 0.0).then(|| Bounce { direction, weight: value / density, density, is_diffuse })
    }
}
