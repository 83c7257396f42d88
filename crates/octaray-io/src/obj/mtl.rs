//! MTL files (Ramey, Rose and Tyerman 1995, with the usual PBR keys), and their conversion to
//! metallic-roughness materials.

use std::path::{Path, PathBuf};

use glam::{Affine2, Vec2, Vec3};

use crate::cursor::Cursor;
use crate::error::quote;
use crate::loader::Loader;
use crate::textures::{Recipe, Source};
use crate::{AlphaMode, Material, Texture, Wrap, input};

/// A material as written.
#[derive(Default)]
pub(super) struct Definition {
    pub(super) name: Vec<u8>,
    library: PathBuf,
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
    diffuse_map: Option<Map>,
    alpha_map: Option<Map>,
    emission_map: Option<Map>,
    normal_map: Option<Map>,
    roughness_map: Option<Map>,
    metallic_map: Option<Map>,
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
    let mut definitions: Vec<Definition> = Vec::new();
    while cursor.seek_word() {
        let key = cursor.word().to_ascii_lowercase();
        let value = cursor.name();
        if key == b"newmtl" {
            definitions.push(Definition {
                name: value.to_vec(),
                library: library.to_owned(),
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
        match key {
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
            b"illum" => self.illumination = Some(number(&mut value)?),
            b"map_kd" => self.diffuse_map = Map::parse(value),
            b"map_d" => self.alpha_map = Map::parse(value),
            b"map_ke" => self.emission_map = Map::parse(value),
            b"norm" | b"map_kn" => self.normal_map = Map::parse(value),
            b"map_pr" => self.roughness_map = Map::parse(value),
            b"map_pm" => self.metallic_map = Map::parse(value),
            _ => {}
        }
        Some(())
    }

    pub(super) fn to_material(&self, loader: &mut Loader) -> Material {
        let mut material = self.untextured();
        let maps = [
            &self.diffuse_map,
            &self.alpha_map,
            &self.emission_map,
            &self.normal_map,
            &self.roughness_map,
            &self.metallic_map,
        ];
        let [diffuse, alpha, emission, normal, roughness, metallic] = maps.map(|map| {
            let map = map.as_ref()?;
            Some((map, Source::File(loader.find_texture(&self.library, &map.file)?)))
        });
        // Exporters write a black factor beside a map that is meant to replace it.
        let white_if_black =
            |factor: &mut Vec3| *factor = if *factor == Vec3::ZERO { Vec3::ONE } else { *factor };
        if diffuse.is_some() {
            material.base_color = self.diffuse.unwrap_or(Vec3::ONE).min(Vec3::ONE);
            white_if_black(&mut material.base_color);
        }
        if emission.is_some() {
            white_if_black(&mut material.emission);
        }
        if alpha.is_some() && material.alpha_mode == AlphaMode::Opaque {
            material.alpha_mode = AlphaMode::Mask(0.5);
        }
        if roughness.is_some() {
            material.roughness = 1.0;
        }
        if metallic.is_some() {
            material.metallic = 1.0;
        }
        material.normal_scale = normal.as_ref().map_or(1.0, |(map, _)| map.strength);

        type Found<'a> = Option<(&'a Map, Source)>;
        let mut texture = |base: Found, channels: [Found; 4]| {
            let map = base.iter().chain(channels.iter().flatten()).next()?.0;
            let source = |found: Found| found.map(|(_, source)| source);
            Some(map.texture(
                loader.textures.add(Recipe { base: source(base), channels: channels.map(source) }),
            ))
        };
        material.base_color_texture = texture(diffuse, [None, None, None, alpha]);
        material.metallic_roughness_texture = texture(None, [None, roughness, metallic, None]);
        material.emission_texture = texture(emission, Default::default());
        material.normal_texture = texture(normal, Default::default());
        material
    }

    fn untextured(&self) -> Material {
        let unit = |value: f32| value.clamp(0.0, 1.0);
        let model = self.illumination.map_or(2, |model| model as i32);
        let diffuse = self.diffuse.unwrap_or(Vec3::splat(0.8)).min(Vec3::ONE);
        let specular = self.specular.filter(|_| model >= 2).unwrap_or_default().min(Vec3::ONE);
        let ior = self.ior.filter(|&ior| ior > 1.0);
        let alpha = unit(self.dissolve.or(self.transparency.map(|tr| 1.0 - tr)).unwrap_or(1.0));
        // A Phong exponent n matches a microfacet width of sqrt(2 / (n + 2)) (Walter et al. 2007).
        let from_exponent = self.shininess.map(|n| (2.0 / (n.max(0.0) + 2.0)).sqrt().sqrt());
        let mut material = Material {
            name: String::from_utf8_lossy(&self.name).into_owned(),
            base_color: diffuse,
            metallic: unit(self.metallic.unwrap_or(0.0)),
            roughness: unit(self.roughness.or(from_exponent).unwrap_or(1.0)),
            // Blender writes 0.5 for an ordinary highlight.
            specular: if self.roughness.is_some() {
                1.0
            } else {
                unit(2.0 * specular.max_element())
            },
            emission: self.emission.unwrap_or_default(),
            ior: ior.unwrap_or(1.5),
            ..Material::default()
        };
        // Maya writes model 4 for every material, so there it takes a dissolve to make glass.
        let dark = diffuse.max_element() < 0.2 && self.diffuse_map.is_none();
        let refracts = matches!(model, 6 | 7) && ior.is_some() && (alpha < 1.0 || dark);
        if refracts || (model == 4 && alpha < 1.0) {
            let filter = self.filter.filter(|filter| filter.max_element() > 0.2);
            material.base_color =
                if dark { filter.unwrap_or(Vec3::ONE).min(Vec3::ONE) } else { diffuse };
            material.transmission = if dark { 1.0 } else { 1.0 - alpha };
            (material.solid, material.specular) = (refracts, 1.0);
            material.roughness = unit(self.roughness.unwrap_or(0.0));
        } else if matches!(model, 3 | 5 | 8)
            && self.metallic.is_none()
            && dark
            && specular.max_element() > diffuse.max_element()
        {
            (material.base_color, material.metallic) = (specular, 1.0);
            material.roughness = unit(self.roughness.unwrap_or(0.0));
        } else if alpha > 0.0 && alpha < 1.0 {
            // Exporters disagree on which end of `d` and `Tr` is opaque, and none means invisible.
            (material.alpha, material.alpha_mode) = (alpha, AlphaMode::Blend);
        }
        material
    }
}
