//! One material's JSON, with the `KHR_materials_*` extensions, and what it means.

use glam::{Vec3, Vec4};

use super::schema::{TextureInfo, objects};
use crate::material::unit;
use crate::{AlphaMode, Anisotropy, ClearCoat, Iridescence, Material, Sheen, Texture};

type Slot = Option<TextureInfo>;

/// Finds the texture in a slot.
type Find<'a> = dyn FnMut(&Slot) -> Option<Texture> + 'a;

objects! {
    Definition {
        name: Option<String>,
        pbr_metallic_roughness: MetallicRoughness,
        normal_texture: Slot,
        emissive_texture: Slot,
        emissive_factor: [f32; 3],
        alpha_mode: Option<String>,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: Extensions,
    }
    MetallicRoughness {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Slot,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Slot,
    }
    Extensions {
        #[serde(rename = "KHR_materials_emissive_strength")]
        emission: Emission,
        #[serde(rename = "KHR_materials_ior")]
        refraction: Refraction,
        #[serde(rename = "KHR_materials_specular")]
        specular: Specular,
        #[serde(rename = "KHR_materials_transmission")]
        transmission: Transmission,
        #[serde(rename = "KHR_materials_volume")]
        volume: Volume,
        #[serde(rename = "KHR_materials_clearcoat")]
        coat: Coat,
        #[serde(rename = "KHR_materials_sheen")]
        fibres: Fibres,
        #[serde(rename = "KHR_materials_anisotropy")]
        grooves: Grooves,
        #[serde(rename = "KHR_materials_iridescence")]
        film: Film,
        #[serde(rename = "KHR_materials_unlit")]
        unlit: Option<serde::de::IgnoredAny>,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        specular_glossiness: Option<SpecularGlossiness>,
    }
    Emission {
        emissive_strength: Option<f32>,
    }
    Refraction {
        ior: Option<f32>,
    }
    Specular {
        specular_factor: Option<f32>,
        specular_texture: Slot,
        specular_color_factor: Option<[f32; 3]>,
        specular_color_texture: Slot,
    }
    Transmission {
        transmission_factor: f32,
        transmission_texture: Slot,
    }
    // The thickness and its texture are for rasterisers. Rays measure their own way.
    Volume {
        thickness_factor: f32,
        attenuation_distance: Option<f32>,
        attenuation_color: Option<[f32; 3]>,
    }
    Coat {
        clearcoat_factor: f32,
        clearcoat_texture: Slot,
        clearcoat_roughness_factor: f32,
        clearcoat_roughness_texture: Slot,
        clearcoat_normal_texture: Slot,
    }
    Fibres {
        sheen_color_factor: [f32; 3],
        sheen_color_texture: Slot,
        sheen_roughness_factor: f32,
        sheen_roughness_texture: Slot,
    }
    Grooves {
        anisotropy_strength: f32,
        anisotropy_rotation: f32,
        anisotropy_texture: Slot,
    }
    Film {
        iridescence_factor: f32,
        iridescence_texture: Slot,
        iridescence_ior: Option<f32>,
        iridescence_thickness_minimum: Option<f32>,
        iridescence_thickness_maximum: Option<f32>,
        iridescence_thickness_texture: Slot,
    }
    SpecularGlossiness {
        diffuse_factor: Option<[f32; 4]>,
        diffuse_texture: Slot,
        specular_factor: Option<[f32; 3]>,
        glossiness_factor: Option<f32>,
        specular_glossiness_texture: Slot,
    }
}

fn size(value: f32) -> f32 {
    if value.is_finite() { value.max(0.0) } else { 0.0 }
}

fn tint(factor: Option<[f32; 3]>) -> Vec3 {
    factor.map_or(Vec3::ONE, Vec3::from).map(size)
}

fn normal_scale(slot: &Slot) -> f32 {
    slot.as_ref().and_then(|info| info.scale).unwrap_or(1.0)
}

impl Definition {
    pub(super) fn convert(&self, texture: &mut Find) -> Material {
        let (pbr, extensions) = (&self.pbr_metallic_roughness, &self.extensions);
        let older = extensions.specular_glossiness.as_ref();
        let (color, color_texture) = match older {
            Some(older) => (older.diffuse_factor, &older.diffuse_texture),
            None => (pbr.base_color_factor, &pbr.base_color_texture),
        };
        let color = color.map_or(Vec4::ONE, Vec4::from).map(unit);
        let mut material = Material {
            name: self.name.clone().unwrap_or_default(),
            base_color: color.truncate(),
            alpha: color.w,
            base_color_texture: texture(color_texture),
            alpha_mode: match self.alpha_mode.as_deref() {
                Some("MASK") => AlphaMode::Mask(self.alpha_cutoff.unwrap_or(0.5)),
                Some("BLEND") => AlphaMode::Blend,
                _ => AlphaMode::Opaque,
            },
            double_sided: self.double_sided,
            unlit: extensions.unlit.is_some(),
            ..Material::default()
        };
        // Its other properties are for viewers that lack the extension.
        if material.unlit {
            return material;
        }
        material.normal_texture = texture(&self.normal_texture);
        material.normal_scale = normal_scale(&self.normal_texture);
        material.emission_texture = texture(&self.emissive_texture);
        // Without its mask, a lamp's window would turn the whole object into a light.
        if self.emissive_texture.is_some() == material.emission_texture.is_some() {
            let strength = extensions.emission.emissive_strength.unwrap_or(1.0);
            material.emission = (Vec3::from(self.emissive_factor) * strength).map(size);
        }
        match older {
            Some(older) => older.finish(material, texture),
            None => Material {
                metallic: unit(pbr.metallic_factor.unwrap_or(1.0)),
                roughness: unit(pbr.roughness_factor.unwrap_or(1.0)),
                metallic_roughness_texture: texture(&pbr.metallic_roughness_texture),
                ..extensions.finish(material, texture)
            },
        }
    }
}

impl SpecularGlossiness {
    /// It is a dielectric of infinite index, as `KHR_materials_ior` explains.
    fn finish(&self, material: Material, texture: &mut Find) -> Material {
        let both = texture(&self.specular_glossiness_texture);
        // The factors beside a texture are 1, which alone would make a mirror.
        if both.is_none() && self.specular_glossiness_texture.is_some() {
            return Material { roughness: 0.6, ..material };
        }
        Material {
            ior: 0.0,
            specular_color: tint(self.specular_factor),
            specular_color_texture: both,
            roughness: unit(1.0 - self.glossiness_factor.unwrap_or(1.0)),
            glossiness_texture: both,
            ..material
        }
    }
}

impl Extensions {
    fn finish(&self, material: Material, texture: &mut Find) -> Material {
        let Extensions { specular, transmission, volume, coat, fibres, grooves, film, .. } = self;
        let is_ior = |ior: &f32| (1.0..f32::MAX).contains(ior);
        let distance = volume.attenuation_distance.filter(|&distance| distance > 0.0);
        let absorption = |left: f32| -libm::logf(left.clamp(1e-9, 1.0));
        let sheen = Vec3::from(fibres.sheen_color_factor).map(unit);
        Material {
            ior: self.refraction.ior.filter(|ior| *ior == 0.0 || is_ior(ior)).unwrap_or(1.5),
            specular: unit(specular.specular_factor.unwrap_or(1.0)),
            specular_texture: texture(&specular.specular_texture),
            specular_color: tint(specular.specular_color_factor),
            specular_color_texture: texture(&specular.specular_color_texture),
            transmission: unit(transmission.transmission_factor),
            transmission_texture: texture(&transmission.transmission_texture),
            solid: volume.thickness_factor > 0.0,
            absorption: distance.map_or(Vec3::ZERO, |distance| {
                tint(volume.attenuation_color).map(|left| size(absorption(left) / distance))
            }),
            clear_coat: (coat.clearcoat_factor > 0.0).then(|| ClearCoat {
                strength: unit(coat.clearcoat_factor),
                texture: texture(&coat.clearcoat_texture),
                roughness: unit(coat.clearcoat_roughness_factor),
                roughness_texture: texture(&coat.clearcoat_roughness_texture),
                normal_texture: texture(&coat.clearcoat_normal_texture),
                normal_scale: normal_scale(&coat.clearcoat_normal_texture),
            }),
            sheen: (sheen != Vec3::ZERO).then(|| Sheen {
                color: sheen,
                color_texture: texture(&fibres.sheen_color_texture),
                roughness: unit(fibres.sheen_roughness_factor),
                roughness_texture: texture(&fibres.sheen_roughness_texture),
            }),
            anisotropy: (grooves.anisotropy_strength > 0.0).then(|| Anisotropy {
                strength: unit(grooves.anisotropy_strength),
                rotation: grooves.anisotropy_rotation,
                texture: texture(&grooves.anisotropy_texture),
            }),
            iridescence: (film.iridescence_factor > 0.0).then(|| Iridescence {
                strength: unit(film.iridescence_factor),
                texture: texture(&film.iridescence_texture),
                ior: film.iridescence_ior.filter(is_ior).unwrap_or(1.3),
                thickness: [
                    size(film.iridescence_thickness_minimum.unwrap_or(100.0)),
                    size(film.iridescence_thickness_maximum.unwrap_or(400.0)),
                ],
                thickness_texture: texture(&film.iridescence_thickness_texture),
            }),
            ..material
        }
    }
}
