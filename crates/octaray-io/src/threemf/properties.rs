//! The groups of colours and texture coordinates that triangles index.

use foldhash::HashMap;
use glam::Vec4;

use super::materials::{Look, Materials, WHITE, parse_color};
use super::package::part_name;
use super::xml::{Tag, real};
use crate::error::Parsed;
use crate::limits::PROPERTY_LAYERS;
use crate::{Texture, Wrap};

/// What a corner can have.
#[derive(Clone, Copy)]
pub(super) struct Property {
    pub(super) look: Look,
    pub(super) texcoord: [f32; 2],
}

impl Property {
    fn of(color: [u8; 4]) -> Property {
        Property { look: Look::of(color), texcoord: [0.0; 2] }
    }

    fn color(self) -> Vec4 {
        self.look.color.map(f32::from).into()
    }

    /// With a layer over it. Only one texture is kept, and it counts as opaque.
    fn under(self, layer: Property, multiplies: bool) -> Property {
        let alpha = layer.color().w / 255.0;
        let color = match multiplies {
            true => self.color() * layer.color() / 255.0,
            false => self.color() * (1.0 - alpha) + layer.color() * alpha,
        };
        let hides = layer.look.texture.is_some() || (alpha == 1.0 && !multiplies);
        let top = if hides { layer } else { self };
        Property { look: Look { color: opaque(color), ..top.look }, ..top }
    }
}

fn opaque(color: Vec4) -> [u8; 4] {
    color.with_w(255.0).to_array().map(|channel| (channel + 0.5) as u8)
}

/// The groups of one part, by their ids. An entry that makes no sense is `None`.
#[derive(Default)]
pub(super) struct Groups {
    groups: HashMap<u32, Vec<Option<Property>>>,
    textures: HashMap<u32, u32>,
    open: Open,
}

/// What the start tag of the group being read says.
#[derive(Default)]
struct Open {
    id: u32,
    texture: Option<u32>,
    /// What a composite mixes.
    bases: Vec<Option<Property>>,
    /// The group of each layer, and whether it multiplies those below.
    layers: Vec<(Option<u32>, bool)>,
}

fn wholes(list: &str) -> impl Iterator<Item = Option<u32>> {
    list.split_ascii_whitespace().map(|word| word.parse().ok())
}

impl Groups {
    #[inline]
    pub(super) fn get(&self, group: Option<u32>, index: Option<u32>) -> Option<Property> {
        *self.groups.get(&group?)?.get(index? as usize)?
    }

    /// Takes in an element, if it is one of a group.
    pub(super) fn visit(&mut self, tag: &Tag, materials: &mut Materials) -> Parsed<()> {
        let entry = match tag.name {
            "basematerials" | "colorgroup" | "texture2dgroup" | "compositematerials"
            | "multiproperties" => return self.open(tag),
            "texture2d" => {
                let texture = materials.add_texture(part_name(&tag.text("path")?), sampling(tag)?);
                self.textures.extend(tag.whole("id").ok().map(|id| (id, texture)));
                return Ok(());
            }
            "base" => {
                let name = Some(materials.add_name(tag.text("name")?));
                parse_color(&tag.text("displaycolor")?).map(|color| Property {
                    look: Look { name, ..Look::of(color) },
                    ..Property::of(color)
                })
            }
            "color" => parse_color(&tag.text("color")?).map(Property::of),
            "tex2coord" => {
                let (u, v) = (real("u", &tag.text("u")?).ok(), real("v", &tag.text("v")?).ok());
                self.open.texture.and(u.zip(v)).map(|(u, v)| Property {
                    look: Look { texture: self.open.texture, ..Look::of(WHITE) },
                    texcoord: [u as f32, (1.0 - v) as f32],
                })
            }
            "composite" => self.mix(&tag.text("values")?),
            "multi" => self.stack(&tag.text("pindices")?),
            _ => return Ok(()),
        };
        self.groups.entry(self.open.id).or_default().push(entry);
        Ok(())
    }

    fn open(&mut self, tag: &Tag) -> Parsed<()> {
        let (group, methods) = (tag.whole("matid").ok(), tag.text("blendmethods")?);
        let multiplies = methods.split_ascii_whitespace().map(|method| method == "multiply");
        let multiplies = [false].into_iter().chain(multiplies).chain(std::iter::repeat(false));
        self.open = Open {
            id: tag.whole("id").unwrap_or(u32::MAX),
            texture: tag.whole("texid").ok().and_then(|id| self.textures.get(&id).copied()),
            bases: wholes(&tag.text("matindices")?).map(|index| self.get(group, index)).collect(),
            layers: wholes(&tag.text("pids")?).zip(multiplies).take(PROPERTY_LAYERS).collect(),
        };
        Ok(())
    }

    /// The mean of the base materials' colours, by their shares.
    fn mix(&self, shares: &str) -> Option<Property> {
        let (mut sum, mut total) = (Vec4::ZERO, 0.0);
        for (share, base) in shares.split_ascii_whitespace().zip(&self.open.bases) {
            // Shares that are all zero count as equal.
            let share = (real("values", share).ok()? as f32).max(1e-20);
            (sum, total) = (sum + (*base)?.color() * share, total + share);
        }
        (total > 0.0).then(|| Property::of(opaque(sum / total)))
    }

    fn stack(&self, indices: &str) -> Option<Property> {
        let indices = wholes(indices).chain(std::iter::repeat(Some(0)));
        let mut layers = self.open.layers.iter().zip(indices);
        let (&(group, _), index) = layers.next()?;
        layers.try_fold(self.get(group, index)?, |below, (&(group, multiplies), index)| {
            Some(below.under(self.get(group, index)?, multiplies))
        })
    }
}

/// A texture that still lacks its image.
fn sampling(tag: &Tag) -> Parsed<Texture> {
    let wrap = |style: String| match &*style {
        "mirror" => Wrap::Mirror,
        "clamp" | "none" => Wrap::Clamp,
        _ => Wrap::Repeat,
    };
    let wrap = [tag.text("tilestyleu")?, tag.text("tilestylev")?].map(wrap);
    Ok(Texture { wrap, nearest: tag.text("filter")? == "nearest", ..Texture::new(0) })
}
