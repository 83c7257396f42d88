//! The materials that the triangles turn out to need.

use std::sync::LazyLock;

use foldhash::HashMap;
use glam::Vec3;

use super::package::Package;
use crate::error::quote;
use crate::loader::Loader;
use crate::textures::{Recipe, Source};
use crate::{AlphaMode, Material, Texture, srgb_to_linear};

pub(super) const WHITE: [u8; 4] = [255; 4];
/// Further plain colours go to the vertices, as a scan may have one for each triangle.
const MOST_COLORS: usize = 4096;

/// `#RRGGBB` or `#RRGGBBAA`.
pub(super) fn parse_color(text: &str) -> Option<[u8; 4]> {
    let digits = text.trim_ascii().strip_prefix('#')?;
    let value = u32::from_str_radix(digits, 16).ok()?;
    match digits.len() {
        6 => Some((value << 8 | 0xff).to_be_bytes()),
        8 => Some(value.to_be_bytes()),
        _ => None,
    }
}

/// Linear and opaque: the alpha of a colour only blends layers.
pub(super) fn linear([r, g, b, _]: [u8; 4]) -> [f32; 4] {
    static TABLE: LazyLock<[f32; 256]> =
        LazyLock::new(|| std::array::from_fn(|byte| srgb_to_linear(byte as f64 / 255.0)));
    [r, g, b, 255].map(|byte| TABLE[usize::from(byte)])
}

/// What tells one material from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Look {
    /// sRGB.
    pub(super) color: [u8; 4],
    /// From [`Materials::add_name`], for a base material.
    pub(super) name: Option<u32>,
    /// From [`Materials::add_texture`].
    pub(super) texture: Option<u32>,
}

impl Look {
    pub(super) fn of(color: [u8; 4]) -> Look {
        Look { color, name: None, texture: None }
    }
}

#[derive(Default)]
pub(super) struct Materials<'a> {
    filaments: &'a [Option<[u8; 4]>],
    names: Vec<String>,
    /// Each with the part that holds its image.
    textures: Vec<(String, Texture)>,
    looks: Vec<Look>,
    indices: HashMap<Look, u32>,
}

impl<'a> Materials<'a> {
    pub(super) fn new(filaments: &'a [Option<[u8; 4]>]) -> Self {
        Materials { filaments, ..Materials::default() }
    }

    pub(super) fn add_name(&mut self, name: String) -> u32 {
        self.names.push(name);
        self.names.len() as u32 - 1
    }

    pub(super) fn add_texture(&mut self, part: String, texture: Texture) -> u32 {
        self.textures.push((part, texture));
        self.textures.len() as u32 - 1
    }

    pub(super) fn index(&mut self, look: Look) -> u32 {
        *self.indices.entry(look).or_insert_with(|| {
            self.looks.push(look);
            self.looks.len() as u32 - 1
        })
    }

    pub(super) fn has_room_for(&self, look: Look) -> bool {
        self.looks.len() < MOST_COLORS || self.indices.contains_key(&look)
    }

    /// The look of an extruder, counted from 1. Slicers take the first for one that they lack.
    pub(super) fn filament(&self, extruder: u32) -> Option<Look> {
        let own = self.filaments.get((extruder as usize).wrapping_sub(1));
        own.or(self.filaments.first())?.map(Look::of)
    }

    pub(super) fn finish(mut self, package: &mut Package, loader: &mut Loader) -> Vec<Material> {
        let mut images = HashMap::default();
        let mut image = |part: String| {
            *images.entry(part).or_insert_with_key(|part: &String| {
                let bytes = package.read(part);
                let bytes = bytes.map_err(|fault| loader.warn(format!("texture {fault}"))).ok()?;
                let source = Source::Embedded { name: quote(part), bytes };
                Some(loader.textures.add(Recipe::plain(source)))
            })
        };
        let textures: Vec<_> = (self.textures.into_iter())
            .map(|(part, texture)| Some(Texture { image: image(part)?, ..texture }))
            .collect();
        let material = |&Look { color, name, texture }: &Look| {
            // Exporters write an alpha of zero for none.
            let is_clear = name.is_some() && (1..255).contains(&color[3]);
            // A base material's name goes to its first use, as layers could multiply a long one.
            let name = name.map(|name| std::mem::take(&mut self.names[name as usize]));
            Material {
                name: name.unwrap_or_default(),
                base_color: Vec3::from_slice(&linear(color)),
                base_color_texture: texture.and_then(|texture| textures[texture as usize]),
                alpha: if is_clear { f32::from(color[3]) / 255.0 } else { 1.0 },
                alpha_mode: if is_clear { AlphaMode::Blend } else { AlphaMode::Opaque },
                roughness: 0.5,
                ..Material::default()
            }
        };
        self.looks.iter().map(material).collect()
    }
}
