//! How opaque surfaces scatter light: a Lambertian base under a GGX highlight.

mod ggx;
mod glass;
mod lobes;

use glam::Vec3A;

pub(crate) use glass::{Interface, straight_through};
pub(crate) use lobes::{Bsdfs, Lobes};

use crate::shading::Interaction;
use crate::warp::luminance;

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
    pub(crate) fn new(at: &Interaction, to_viewer: Vec3A) -> Bsdf {
        let (material, metallic) = (at.point.material, at.metallic);
        let base = Bsdf::lambertian(at.normal, at.color);
        if material.specular == 0.0 && metallic == 0.0 {
            return base;
        }
        let specular = material.specular.clamp(0.0, 1.0);
        let contrast = (material.ior - 1.0) / (material.ior + 1.0);
        let dielectric = contrast * contrast * specular;

        let albedo = ggx::albedo(at.normal.dot(to_viewer), at.roughness);
        // Light that bounces between facets is put back (Turquin, "Practical multiple scattering
        // compensation for microfacet models", 2019), and the base gets only what is left.
        let lost = 1.0 / (albedo.x + albedo.y) - 1.0;
        let (boost, metal) = (1.0 + dielectric * lost, (1.0 + at.color * lost) * metallic);
        let coat = (dielectric * albedo.x + specular * albedo.y) * boost;
        let diffuse = at.color * ((1.0 - metallic) * (1.0 - coat).max(0.0));
        let facing = dielectric * boost * (1.0 - metallic) + at.color * metal;
        let grazing = specular * boost * (1.0 - metallic) + metal;
        let glossy = luminance(facing * albedo.x + grazing * albedo.y);
        Bsdf {
            to_viewer,
            diffuse,
            facing,
            grazing,
            width: (at.roughness * at.roughness).max(MIN_WIDTH),
            glossy_chance: glossy / (glossy + luminance(diffuse)).max(f32::MIN_POSITIVE),
            ..base
        }
    }

    /// The Lambertian base alone.
    #[inline]
    pub(crate) fn base(&self) -> Lobes {
        if self.diffuse.max_element() > 0.0 { Lobes::DIFFUSE } else { Lobes::NONE }
    }

    /// The highlight alone.
    #[inline]
    pub(crate) fn highlight(&self) -> Lobes {
        if self.glossy_chance > 0.0 { Lobes::GLOSSY } else { Lobes::NONE }
    }

    #[inline]
    pub(crate) fn whole(&self) -> Lobes {
        if self.glossy_chance > 0.0 { Lobes(self.glossy_chance) } else { self.base() }
    }
}
