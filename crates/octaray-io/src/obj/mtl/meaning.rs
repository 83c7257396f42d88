//! From MTL's keys to a metallic-roughness material.

use std::f32::consts::TAU;

use glam::Vec3;

use super::{Definition, Map, Writer};
use crate::loader::Loader;
use crate::material::unit;
use crate::textures::{Recipe, Source};
use crate::{AlphaMode, Anisotropy, ClearCoat, Material, Sheen};

impl Definition {
    pub(crate) fn to_material(&self, loader: &mut Loader) -> Material {
        let model = self.illumination.map_or(2, |model| model as i32);
        let mut material = match (self.writer, model) {
            (Writer::Blender, _) | (Writer::OldBlender, ..=3 | 9) => self.principled(model),
            _ => self.classic(model),
        };
        self.add_layers(&mut material);
        self.add_textures(&mut material, loader);
        material
    }

    fn opacity(&self) -> f32 {
        unit(self.dissolve.or(self.transparency.map(|tr| 1.0 - tr)).unwrap_or(1.0))
    }

    /// What every writer means alike.
    fn plain(&self) -> Material {
        let alpha = self.opacity();
        // Exporters disagree on which end of `d` and `Tr` is opaque, so invisible is seldom meant.
        let is_veil = alpha < 1.0 && (alpha > 0.0 || self.writer == Writer::Blender);
        Material {
            name: String::from_utf8_lossy(&self.name).into_owned(),
            base_color: self.diffuse.unwrap_or(Vec3::splat(0.8)).min(Vec3::ONE),
            alpha: if is_veil { alpha } else { 1.0 },
            alpha_mode: if is_veil { AlphaMode::Blend } else { AlphaMode::Opaque },
            emission: self.emission.unwrap_or_default(),
            ior: self.ior.filter(|&ior| ior > 1.0).unwrap_or(1.5),
            ..Material::default()
        }
    }

    /// The inverse of how Blender exports its principled shader.
    fn principled(&self, model: i32) -> Material {
        let from_exponent = self.shininess.map(|n| 1.0 - (n.max(0.0) / 1000.0).sqrt());
        let as_ambient = self.ambient.filter(|_| matches!(model, 3 | 6)).map(|color| color.x);
        // It writes 0.5 for an ordinary highlight.
        let level = self.specular.map_or(1.0, |color| 2.0 * color.max_element());
        let filter = self.filter.filter(|_| self.writer == Writer::Blender);
        Material {
            metallic: unit(self.metallic.or(as_ambient).unwrap_or(0.0)),
            roughness: unit(self.roughness.or(from_exponent).unwrap_or(0.5)),
            specular: level.min(1.0),
            specular_color: Vec3::splat(level.clamp(1.0, 2.0)),
            transmission: unit(filter.unwrap_or_default().max_element()),
            solid: true,
            ..self.plain()
        }
    }

    fn classic(&self, model: i32) -> Material {
        let plain = self.plain();
        let given = self.specular.or(self.specular_map.as_ref().map(|_| Vec3::ONE));
        let specular = given.filter(|_| model >= 2).unwrap_or_default().min(Vec3::ONE);
        let (diffuse, smooth) = (plain.base_color, unit(self.roughness.unwrap_or(0.0)));
        let clear = 1.0 - self.opacity();
        let dark = diffuse.max_element() < 0.2 && self.diffuse_map.is_none();
        let refracts = matches!(model, 6 | 7) && self.ior > Some(1.0) && (clear > 0.0 || dark);
        let opaque = Material { alpha: 1.0, alpha_mode: AlphaMode::Opaque, ..plain.clone() };
        // Maya writes model 4 for every material, so there it takes a dissolve to make glass.
        if refracts || (model == 4 && clear > 0.0) {
            let filter = self.filter.filter(|filter| filter.max_element() > 0.2);
            let base_color =
                if dark { filter.unwrap_or(Vec3::ONE).min(Vec3::ONE) } else { diffuse };
            let transmission = if dark { 1.0 } else { clear };
            return Material {
                base_color,
                transmission,
                solid: refracts,
                roughness: smooth,
                ..opaque
            };
        }
        let is_mirror =
            dark && self.metallic.is_none() && specular.max_element() > diffuse.max_element();
        if matches!(model, 3 | 5 | 8) && is_mirror {
            return Material { base_color: specular, metallic: 1.0, roughness: smooth, ..opaque };
        }
        // A Phong exponent n matches a microfacet width of sqrt(2 / (n + 2)) (Walter et al. 2007).
        let from_exponent = self.shininess.map(|n| (2.0 / (n.max(0.0) + 2.0)).sqrt().sqrt());
        Material {
            metallic: unit(self.metallic.unwrap_or(0.0)),
            roughness: unit(self.roughness.or(from_exponent).unwrap_or(1.0)),
            specular: self.roughness.map_or(unit(2.0 * specular.max_element()), |_| 1.0),
            ..plain
        }
    }

    fn add_layers(&self, material: &mut Material) {
        material.clear_coat = (self.coat > 0.0).then(|| ClearCoat {
            strength: unit(self.coat),
            roughness: unit(self.coat_roughness),
            ..ClearCoat::default()
        });
        let color = Vec3::splat(unit(self.sheen));
        material.sheen =
            (self.sheen > 0.0).then_some(Sheen { color, roughness: 0.5, ..Sheen::default() });
        if self.anisotropy > 0.0 && material.roughness < 1.0 {
            // The width is stretched one way and squeezed the other (Burley 2012).
            let aspect = (1.0 - 0.9 * unit(self.anisotropy)).sqrt();
            let width = material.roughness * material.roughness;
            let (narrow, wide) = (width * aspect, unit(width / aspect));
            material.roughness = narrow.sqrt();
            let (strength, rotation) =
                (((wide - narrow) / (1.0 - narrow)).sqrt(), TAU * self.anisotropy_rotation);
            material.anisotropy = Some(Anisotropy { strength, rotation, texture: None });
        }
    }

    fn add_textures(&self, material: &mut Material, loader: &mut Loader) {
        let maps = [
            self.diffuse_map.as_ref(),
            self.specular_map.as_ref().filter(|_| material.specular > 0.0),
            self.alpha_map.as_ref(),
            self.emission_map.as_ref(),
            self.normal_map.as_ref().or(self.bump_map.as_ref()),
            self.roughness_map.as_ref(),
            self.metallic_map.as_ref(),
            self.sheen_map.as_ref(),
        ];
        let [diffuse, specular, alpha, emission, normal, roughness, metallic, sheen] = maps
            .map(|map| Some((map?, Source::File(loader.find_texture(&self.library, &map?.file)?))));
        // Exporters write a black factor beside a map that is meant to replace it, and Blender the
        // factor that the map has replaced.
        let is_kept = |factor: &Vec3| *factor != Vec3::ZERO && self.writer == Writer::Other;
        if diffuse.is_some() {
            material.base_color = self.diffuse.filter(is_kept).unwrap_or(Vec3::ONE).min(Vec3::ONE);
        }
        if emission.is_some() && material.emission == Vec3::ZERO {
            material.emission = Vec3::ONE;
        }
        if specular.is_some() && self.writer != Writer::Other {
            (material.specular, material.specular_color) = (1.0, Vec3::splat(2.0));
        }
        if alpha.is_some() {
            material.alpha_mode = AlphaMode::Blend;
        }
        if roughness.is_some() {
            material.roughness = 1.0;
        }
        if metallic.is_some() {
            material.metallic = 1.0;
        }
        material.normal_scale = normal.as_ref().map_or(1.0, |(map, _)| map.strength);

        type Found<'a> = Option<(&'a Map, Source)>;
        let mut texture = |base: Found, channels: [Found; 4], needs_color: bool| {
            let map = base.iter().chain(channels.iter().flatten()).next()?.0;
            let source = |found: Found| found.map(|(_, source)| source);
            let recipe = Recipe { base: source(base), channels: channels.map(source), needs_color };
            Some(map.texture(loader.textures.add(recipe)))
        };
        material.base_color_texture = texture(diffuse, [None, None, None, alpha], false);
        material.metallic_roughness_texture =
            texture(None, [None, roughness, metallic, None], false);
        material.specular_texture = texture(None, [None, None, None, specular], false);
        material.emission_texture = texture(emission, Default::default(), false);
        material.normal_texture = texture(normal, Default::default(), true);
        if let color_texture @ Some(_) = texture(sheen, Default::default(), false) {
            let sheen =
                Sheen { color: Vec3::ONE, color_texture, roughness: 0.5, roughness_texture: None };
            material.sheen = Some(sheen);
        }
    }
}
