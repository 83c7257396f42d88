//! Materials and textures. A fault in them is a warning.

use std::collections::HashMap;

use glam::{Affine2, Mat2, Vec2};
use serde::Deserialize;

use super::pbr;
use super::schema::{Document, Primitive, TextureInfo, Whole};
use super::store::{Resource, Store};
use crate::error::{Parsed, invalid, quote};
use crate::loader::Loader;
use crate::textures::{Recipe, Source};
use crate::{Material, Texture, Wrap};

const NEAREST: f64 = 9728.0;
const CLAMP_TO_EDGE: f64 = 33071.0;
const MIRRORED_REPEAT: f64 = 33648.0;

/// The materials in use, in the order of their first use.
#[derive(Default)]
pub(super) struct Materials {
    pub(super) list: Vec<Material>,
    /// The chosen one of the file's variants.
    variant: Option<Whole>,
    indices: HashMap<Whole, Option<u32>>,
    images: HashMap<Whole, Option<usize>>,
}

impl Materials {
    pub(super) fn new(document: &Document, variant: Option<&str>) -> Materials {
        let names = || document.extensions.variants.variants.iter().map(|variant| &variant.name);
        let find = |wanted: &str| {
            let in_any_case = || names().position(|name| name.eq_ignore_ascii_case(wanted));
            names().position(|name| name == wanted).or_else(in_any_case)
        };
        Materials { variant: variant.and_then(find).map(Whole), ..Materials::default() }
    }

    pub(super) fn index_of(
        &mut self,
        primitive: &Primitive,
        store: &Store,
        loader: &mut Loader,
    ) -> Option<u32> {
        let mut mappings = primitive.extensions.variants.mappings.iter();
        let mapping =
            self.variant.and_then(|variant| mappings.find(|each| each.variants.contains(&variant)));
        let index = mapping.map(|mapping| mapping.material).or(primitive.material)?;
        if let Some(&known) = self.indices.get(&index) {
            return known;
        }
        let about = index.of(&store.document.materials, "material").and_then(|json| {
            let not_valid = |error: serde_json::Error| {
                invalid(format!("material {} is not valid: {}", index.0, quote(error.to_string())))
            };
            pbr::Definition::deserialize(json).map_err(not_valid)
        });
        let added = about.map_err(|fault| loader.warn(fault.to_string())).ok().map(|about| {
            let material = about.convert(&mut |info| {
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
        let others = &about.extensions;
        let others = [&others.webp, &others.basis, &others.avif, &others.dds];
        let source = about.source.or(others.iter().find_map(|other| other.source));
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
