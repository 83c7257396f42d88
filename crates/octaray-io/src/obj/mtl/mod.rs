//! MTL files (Ramey, Rose and Tyerman 1995, with the usual PBR keys), as written.

mod meaning;

use std::path::{Path, PathBuf};

use glam::{Affine2, Vec2, Vec3};

use crate::cursor::Cursor;
use crate::error::quote;
use crate::loader::Loader;
use crate::{Texture, Wrap, input};

/// Who wrote a file, by its first line. Blender gives some keys a meaning of its own.
#[derive(Clone, Copy, Default, PartialEq)]
enum Writer {
    #[default]
    Other,
    /// Up to version 3.1, which names no version. Before 2.8 it used every illumination model.
    OldBlender,
    Blender,
}

/// A material as written.
#[derive(Default)]
pub(super) struct Definition {
    pub(super) name: Vec<u8>,
    library: PathBuf,
    writer: Writer,
    ambient: Option<Vec3>,
    diffuse: Option<Vec3>,
    specular: Option<Vec3>,
    emission: Option<Vec3>,
    filter: Option<Vec3>,
    shininess: Option<f32>,
    ior: Option<f32>,
    dissolve: Option<f32>,
    transparency: Option<f32>,
    roughness: Option<f32>,
    metallic: Option<f32>,
    illumination: Option<f32>,
    sheen: f32,
    coat: f32,
    coat_roughness: f32,
    anisotropy: f32,
    /// In turns.
    anisotropy_rotation: f32,
    diffuse_map: Option<Map>,
    specular_map: Option<Map>,
    alpha_map: Option<Map>,
    emission_map: Option<Map>,
    normal_map: Option<Map>,
    /// Heights by the specification, and normals from most of today's programs.
    bump_map: Option<Map>,
    roughness_map: Option<Map>,
    metallic_map: Option<Map>,
    sheen_map: Option<Map>,
}

struct Map {
    file: String,
    scale: Vec2,
    offset: Vec2,
    clamp: bool,
    strength: f32,
}

/// A value that cannot be read is left at its default, with a warning.
pub(super) fn parse(bytes: &[u8], library: &Path, loader: &mut Loader) -> Vec<Definition> {
    let text = input::ascii_compatible(bytes);
    let mut cursor = Cursor::new(&text);
    let writer = match text.trim_ascii_start().strip_prefix(b"# Blender ") {
        Some([b'0'..=b'9', ..]) => Writer::Blender,
        Some(_) => Writer::OldBlender,
        None => Writer::Other,
    };
    let mut definitions: Vec<Definition> = Vec::new();
    while cursor.seek_word() {
        let key = cursor.word().to_ascii_lowercase();
        let value = cursor.name();
        if key == b"newmtl" {
            definitions.push(Definition {
                name: value.to_vec(),
                library: library.to_owned(),
                writer,
                ..Definition::default()
            });
        } else if let Some(definition) = definitions.last_mut()
            && definition.set(&key, Cursor::new(value)).is_none()
        {
            loader.warn(format!(
                "material {}: {} is no value for {}",
                quote(&definition.name),
                quote(value),
                quote(key)
            ));
        }
    }
    definitions
}

fn number(cursor: &mut Cursor) -> Option<f32> {
    // On its own, so that a failure neither moves the cursor nor counts its lines.
    let mut ahead = *cursor;
    let value = Cursor::new(ahead.word()).real().ok()? as f32;
    value.is_finite().then(|| {
        *cursor = ahead;
        value
    })
}

/// One number stands for grey.
fn color(cursor: &mut Cursor) -> Option<Vec3> {
    let red = number(cursor)?;
    Some(
        Vec3::new(red, number(cursor).unwrap_or(red), number(cursor).unwrap_or(red))
            .max(Vec3::ZERO),
    )
}

impl Map {
    /// Options, then a file name that may hold spaces.
    fn parse(mut cursor: Cursor) -> Option<Map> {
        let mut map = Map {
            file: String::new(),
            scale: Vec2::ONE,
            offset: Vec2::ZERO,
            clamp: false,
            strength: 1.0,
        };
        loop {
            let mut ahead = cursor;
            let option = ahead.word().to_ascii_lowercase();
            let mut numbers =
                |most: usize| (0..most).map_while(|_| number(&mut ahead)).collect::<Vec<_>>();
            let pair = |numbers: Vec<f32>, default: f32| {
                Vec2::from_array([0, 1].map(|i| *numbers.get(i).unwrap_or(&default)))
            };
            match &option[..] {
                b"-s" => map.scale = pair(numbers(3), 1.0),
                b"-o" => map.offset = pair(numbers(3), 0.0),
                b"-bm" => map.strength = pair(numbers(1), 1.0).x,
                b"-t" | b"-mm" | b"-boost" | b"-texres" => drop(numbers(3)),
                b"-clamp" => map.clamp = ahead.word().eq_ignore_ascii_case(b"on"),
                b"-blendu" | b"-blendv" | b"-cc" | b"-imfchan" | b"-type" | b"-colorspace" => {
                    _ = ahead.word()
                }
                _ => break,
            }
            cursor = ahead;
        }
        map.file =
            String::from_utf8_lossy(cursor.rest_of_line()).trim_matches('"').replace("\\ ", " ");
        // Blender writes a dot for an image that has no file.
        (!matches!(&map.file[..], "" | ".")).then_some(map)
    }

    fn texture(&self, image: usize) -> Texture {
        // The options apply to OBJ's coordinates, in which v runs the other way.
        let offset = Vec2::new(self.offset.x, 1.0 - self.scale.y - self.offset.y);
        let transform = Affine2::from_translation(offset) * Affine2::from_scale(self.scale);
        let wrap = [if self.clamp { Wrap::Clamp } else { Wrap::Repeat }; 2];
        Texture { transform, wrap, ..Texture::new(image) }
    }
}

impl Definition {
    pub(super) fn has_color_map(&self) -> bool {
        self.diffuse_map.is_some()
    }

    fn set(&mut self, key: &[u8], mut value: Cursor) -> Option<()> {
        if { value }.word() == b"-halo" {
            value.word();
        }
        let is_blender = self.writer != Writer::Other;
        match key {
            b"ka" if is_blender => self.ambient = color(&mut value),
            b"kd" => self.diffuse = Some(color(&mut value)?),
            b"ks" => self.specular = Some(color(&mut value)?),
            b"ke" => self.emission = Some(color(&mut value)?),
            b"tf" | b"kt" => self.filter = Some(color(&mut value)?),
            b"ns" => self.shininess = Some(number(&mut value)?),
            b"ni" => self.ior = Some(number(&mut value)?),
            b"d" => self.dissolve = Some(number(&mut value)?),
            b"tr" => self.transparency = Some(number(&mut value)?),
            b"pr" => self.roughness = Some(number(&mut value)?),
            b"pm" => self.metallic = Some(number(&mut value)?),
            b"ps" => self.sheen = number(&mut value)?,
            b"pc" => self.coat = number(&mut value)?,
            b"pcr" => self.coat_roughness = number(&mut value)?,
            b"aniso" => self.anisotropy = number(&mut value)?,
            b"anisor" => self.anisotropy_rotation = number(&mut value)?,
            b"illum" => self.illumination = Some(number(&mut value)?),
            b"map_kd" => self.diffuse_map = Map::parse(value),
            b"map_ks" => self.specular_map = Map::parse(value),
            b"map_d" => self.alpha_map = Map::parse(value),
            b"map_ke" => self.emission_map = Map::parse(value),
            b"norm" | b"map_kn" => self.normal_map = Map::parse(value),
            b"bump" | b"map_bump" => self.bump_map = Map::parse(value),
            b"map_ps" => self.sheen_map = Map::parse(value),
            b"map_ns" if is_blender => self.roughness_map = Map::parse(value),
            b"refl" | b"map_refl" if is_blender => self.metallic_map = Map::parse(value),
            b"map_pr" => self.roughness_map = Map::parse(value),
            b"map_pm" => self.metallic_map = Map::parse(value),
            _ => {}
        }
        Some(())
    }
}
