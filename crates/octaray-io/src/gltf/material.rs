//! Materials and textures. A fault in them is a warning.

use std::collections::HashMap;

use glam::{Affine2, Mat2, Vec2, Vec3, Vec4};
use serde::Deserialize;

use super::schema::{self, SpecularGlossiness, TextureInfo, Whole};
use super::store::{Resource, Store};
use crate::error::{Parsed, invalid, quote};
use crate::loader::Loader;
use crate::textures::{Recipe, Source};
use crate::{AlphaMode, Material, Texture, Wrap};

const NEAREST: f64 = 9728.0;
const CLAMP_TO_EDGE: f64 = 33071.0;
const MIRRORED_REPEAT: f64 = 33648.0;

/// The materials in use, in the order of their first use.
#[derive(Default)]
pub(super) struct Materials {
    pub(super) list: Vec<Material>,
    indices: HashMap<Whole, Option<u32>>,
    images: HashMap<Whole, Option<usize>>,
}

fn unit(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}

impl Materials {
    pub(super) fn index_of(
        &mut self,
        index: Whole,
        store: &Store,
        loader: &mut Loader,
    ) -> Option<u32> {
        if let Some(&known) = self.indices.get(&index) {
            return known;
        }
        let about = index.of(&store.document.materials, "material").and_then(|json| {
            let not_valid = |error: serde_json::Error| {
                invalid(format!("material {} is not valid: {}", index.0, quote(error.to_string())))
            };
            schema::Material::deserialize(json).map_err(not_valid)
        });
        let added = about.map_err(|fault| loader.warn(fault.to_string())).ok().map(|about| {
            let material = convert(&about, |info| {
                self.texture(info.as_ref()?, store, loader)
                    .map_err(|fault| loader.warn(fault.to_string()))
                    .ok()?
            });
            self.list.push(material);
            self.list.len() as u32 - 1
        });
        self.indices.insert(index, added);
        added
    }

    fn texture(
        &mut self,
        info: &TextureInfo,
        store: &Store,
        loader: &mut Loader,
    ) -> Parsed<Option<Texture>> {
        let Ok(index) = Whole::try_from(info.index) else { return Ok(None) };
        let about = index.of(&store.document.textures, "texture")?;
        let source = about.source.or(about.extensions.webp.source);
        let source = source.ok_or_else(|| {
            invalid(format!("texture {} has no image in a format that is read", index.0))
        })?;
        let image = *self.images.entry(source).or_insert_with(|| {
            let found =
                locate(source, store, loader).map_err(|fault| loader.warn(fault.to_string()));
            found.ok().map(|source| loader.textures.add(Recipe::plain(source)))
        });

        let sampler = about
            .sampler
            .and_then(|index| store.document.samplers.get(Whole::try_from(index).ok()?.0));
        let wrap = |mode| match mode {
            Some(CLAMP_TO_EDGE) => Wrap::Clamp,
            Some(MIRRORED_REPEAT) => Wrap::Mirror,
            _ => Wrap::Repeat,
        };
        let placing = &info.extensions.transform;
        // The rotation is anticlockwise with v pointing down.
        let (sin, cos) = libm::sincosf(placing.rotation);
        let matrix = Mat2::from_cols_array(&[cos, -sin, sin, cos])
            * Mat2::from_diagonal(placing.scale.map_or(Vec2::ONE, Vec2::from));
        let transform = Affine2::from_mat2_translation(matrix, placing.offset.into());
        Ok(image.filter(|_| transform.is_finite()).map(|image| Texture {
            image,
            set: placing.tex_coord.unwrap_or(info.tex_coord).0,
            transform,
            wrap: sampler.map_or([None; 2], |sampler| [sampler.wrap_s, sampler.wrap_t]).map(wrap),
            nearest: sampler.is_some_and(|sampler| sampler.mag_filter == Some(NEAREST)),
        }))
    }
}

fn locate(index: Whole, store: &Store, loader: &mut Loader) -> Parsed<Source> {
    let about = index.of(&store.document.images, "image")?;
    let name = format!("image {}", index.0);
    let resource = match (about.buffer_view, &about.uri) {
        (Some(view), _) => {
            let bytes = store.view(view).map_err(|fault| fault.within(&name))?;
            store.spend(bytes.len(), 1)?;
            Resource::Data(bytes.to_vec())
        }
        (None, Some(uri)) => {
            Resource::locate(uri, loader).map_err(|why| invalid(format!("texture {name} {why}")))?
        }
        (None, None) => return Err(invalid(format!("texture {name} has no data"))),
    };
    Ok(match resource {
        Resource::Data(bytes) => Source::Embedded { name, bytes },
        Resource::File(path) => Source::File(path),
    })
}

fn convert(
    about: &schema::Material,
    mut texture: impl FnMut(&Option<TextureInfo>) -> Option<Texture>,
) -> Material {
    let (pbr, extensions) = (&about.pbr_metallic_roughness, &about.extensions);
    let strength = extensions.emission.emissive_strength.unwrap_or(1.0);
    let mut material = Material {
        name: about.name.clone().unwrap_or_default(),
        specular: unit(extensions.specular.specular_factor.unwrap_or(1.0)),
        emission: (Vec3::from(about.emissive_factor) * strength)
            .map(|e| if e.is_finite() { e.max(0.0) } else { 0.0 }),
        emission_texture: texture(&about.emissive_texture),
        normal_texture: texture(&about.normal_texture),
        normal_scale: about.normal_texture.as_ref().and_then(|info| info.scale).unwrap_or(1.0),
        transmission: unit(extensions.transmission.transmission_factor),
        ior: extensions.refraction.ior.filter(|ior| (1.0..f32::MAX).contains(ior)).unwrap_or(1.5),
        solid: extensions.volume.thickness_factor > 0.0,
        alpha_mode: match about.alpha_mode.as_deref() {
            Some("MASK") => AlphaMode::Mask(about.alpha_cutoff.unwrap_or(0.5)),
            Some("BLEND") => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        double_sided: about.double_sided,
        unlit: extensions.unlit.is_some(),
        ..Material::default()
    };
    // Without its mask, a lamp's window would turn the whole object into a light.
    if about.emissive_texture.is_some() && material.emission_texture.is_none() {
        material.emission = Vec3::ZERO;
    }
    if let Some(older) = &extensions.specular_glossiness {
        material.base_color_texture = texture(&older.diffuse_texture);
        approximate(older, &mut material);
    } else {
        set_color(&mut material, pbr.base_color_factor);
        material.base_color_texture = texture(&pbr.base_color_texture);
        material.metallic = unit(pbr.metallic_factor.unwrap_or(1.0));
        material.roughness = unit(pbr.roughness_factor.unwrap_or(1.0));
        material.metallic_roughness_texture = texture(&pbr.metallic_roughness_texture);
    }
    material
}

fn set_color(material: &mut Material, factor: Option<[f32; 4]>) {
    let color = factor.map_or(Vec4::ONE, Vec4::from).map(unit);
    (material.base_color, material.alpha) = (color.truncate(), color.w);
}

/// A black diffuse colour under a bright specular one is a metal, and all else a dielectric.
fn approximate(older: &SpecularGlossiness, material: &mut Material) {
    set_color(material, older.diffuse_factor);
    let specular = older.specular_factor.map_or(Vec3::ONE, Vec3::from).map(unit);
    if older.specular_glossiness_texture.is_some() {
        // The factors are then 1 and say nothing.
        material.roughness = 0.6;
        return;
    }
    material.roughness = unit(1.0 - older.glossiness_factor.unwrap_or(1.0));
    material.specular = unit(specular.max_element() / 0.04);
    if material.base_color.max_element() < 0.05 && specular.max_element() > 0.3 {
        (material.base_color, material.metallic, material.base_color_texture) =
            (specular, 1.0, None);
    }
}
