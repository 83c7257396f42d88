//! One form for the materials of scene files and of models.

use std::collections::HashMap;
use std::path::Path;
use std::time::Instant;

use glam::{Affine2, Vec3, Vec3A, Vec4};
use octaray_io::{AlphaMode, Pixels, Wrap};

use super::assembly::Builder;
use super::texture::Map;
use crate::Error;
use crate::description::{self, Texture};

/// The index of the material of a surface that has none.
pub(super) const CLAY: usize = 0;
/// The same, where the mesh has vertex colours.
pub(super) const PAINTED: usize = 1;
/// Where the description's materials start.
pub(super) const FIRST_DESCRIBED: usize = 2;

/// The fields mean what those of [`octaray_io::Material`] do.
#[derive(Clone)]
pub(crate) struct Material {
    pub(super) color: Vec4,
    pub(super) color_map: Option<Map>,
    pub(super) metallic: f32,
    pub(super) roughness: f32,
    pub(super) metallic_roughness_map: Option<Map>,
    pub(super) normal_map: Option<octaray_io::Texture>,
    pub(super) normal_scale: f32,
    pub(super) alpha_mode: AlphaMode,
    pub(super) emission_map: Option<Map>,
    pub(crate) emission: Vec3A,
    /// Whether the back emits too. Both sides always reflect.
    pub(crate) double_sided: bool,
    pub(crate) specular: f32,
    pub(crate) transmission: f32,
    pub(crate) ior: f32,
    pub(crate) solid: bool,
    /// Reflects its colour perfectly, without Fresnel's dependence on the angle.
    pub(crate) mirror: bool,
}

impl Material {
    const MATT: Material = Material {
        color: Vec4::ONE,
        color_map: None,
        metallic: 0.0,
        roughness: 1.0,
        metallic_roughness_map: None,
        normal_map: None,
        normal_scale: 1.0,
        alpha_mode: AlphaMode::Opaque,
        emission_map: None,
        emission: Vec3A::ZERO,
        double_sided: false,
        specular: 0.0,
        transmission: 0.0,
        ior: 1.5,
        solid: true,
        mirror: false,
    };

    /// Converts a material of a model whose images start at `first_image` among the world's.
    pub(super) fn of_model(material: &octaray_io::Material, first_image: usize) -> Material {
        let moved =
            |t: octaray_io::Texture| octaray_io::Texture { image: first_image + t.image, ..t };
        let map = |texture: Option<_>| texture.map(moved).map(Map::Image);
        let lit = f32::from(!material.unlit);
        Material {
            color: material.base_color.extend(material.alpha),
            color_map: map(material.base_color_texture),
            metallic: material.metallic * lit,
            roughness: material.roughness,
            metallic_roughness_map: map(material.metallic_roughness_texture),
            normal_map: material.normal_texture.map(moved),
            normal_scale: material.normal_scale,
            alpha_mode: material.alpha_mode,
            emission_map: map(material.emission_texture),
            emission: material.emission.into(),
            double_sided: material.double_sided,
            specular: material.specular * lit,
            transmission: material.transmission,
            ior: material.ior.clamp(0.1, 10.0),
            solid: material.solid,
            mirror: false,
        }
    }

    pub(crate) fn emits(&self) -> bool {
        self.emission.max_element() > 0.0
    }

    pub(super) fn is_see_through(&self) -> bool {
        self.transmission > 0.0 || self.alpha_mode != AlphaMode::Opaque
    }
}

impl<'a> Builder<'a> {
    /// Adds the default materials and the description's, and reads each of their images once.
    pub(super) fn add_materials(&mut self) -> Result<(), Error> {
        let start = Instant::now();
        let satin = |color: Vec3, roughness| Material {
            color: color.extend(1.0),
            roughness,
            specular: 1.0,
            ..Material::MATT
        };
        self.contents.materials =
            vec![satin(Vec3::new(0.52, 0.385, 0.23), 0.38), satin(Vec3::ONE, 0.8)];
        let mut images = HashMap::new();
        for material in &self.description.materials {
            let material = self.convert(material, &mut images)?;
            self.contents.materials.push(material);
        }
        self.assembly.load_seconds += start.elapsed().as_secs_f64();
        Ok(())
    }

    fn convert(
        &mut self,
        material: &'a description::Material,
        images: &mut HashMap<&'a Path, usize>,
    ) -> Result<Material, Error> {
        use description::Material::{Diffuse, Emissive, Glass, Mirror, Pbr};
        let (Diffuse { color: texture }
        | Mirror { color: texture }
        | Glass { color: texture, .. }
        | Pbr { color: texture, .. }
        | Emissive { radiance: texture }) = material;
        let (factor, map) = self.texture(texture, images)?;
        let has_holes = matches!(map, Some(Map::Image(texture)) if matches!(
            &self.contents.images[texture.image].pixels,
            Pixels::Bytes(pixels) if pixels.iter().any(|pixel| pixel[3] < u8::MAX)
        ));
        let alpha_mode = if has_holes { AlphaMode::Blend } else { AlphaMode::Opaque };
        let base =
            Material { color: factor.extend(1.0), color_map: map, alpha_mode, ..Material::MATT };
        Ok(match *material {
            Diffuse { .. } => base,
            Mirror { .. } => Material { mirror: true, ..base },
            Glass { ior, .. } => Material { transmission: 1.0, ior, ..base },
            Pbr { metallic, roughness, .. } => {
                Material { metallic, roughness, specular: 1.0, ..base }
            }
            Emissive { .. } => {
                Material { color: Vec4::W, emission: factor.into(), emission_map: map, ..base }
            }
        })
    }

    fn texture(
        &mut self,
        texture: &'a Texture,
        images: &mut HashMap<&'a Path, usize>,
    ) -> Result<(Vec3, Option<Map>), Error> {
        let map = match *texture {
            Texture::Constant(color) => return Ok((color, None)),
            Texture::Checker { colors, scale } => Map::Checker { colors, scale },
            Texture::Image { ref file, scale } => {
                let image = *images.entry(file).or_insert(self.contents.images.len());
                if image == self.contents.images.len() {
                    self.contents.images.push(octaray_io::read_image(file)?);
                    self.assembly.files.push(file.clone());
                }
                let (transform, wrap) = (Affine2::from_scale(scale), [Wrap::Repeat; 2]);
                Map::Image(octaray_io::Texture { image, set: 0, transform, wrap, nearest: false })
            }
        };
        Ok((Vec3::ONE, Some(map)))
    }
}
