//! One form for the materials of scene files and of models.

use glam::{Affine2, Vec3, Vec3A, Vec4};
use octaray_io::{AlphaMode, Pixels, Wrap};
use octaray_scene::contents::Appearance;
use octaray_scene::description::{self, Texture};

use super::texture::Map;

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
    /// Whether the back emits too.
    pub(crate) double_sided: bool,
    /// Whether the back is not there for the camera and for lights.
    pub(crate) one_sided: bool,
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
        one_sided: false,
        specular: 0.0,
        transmission: 0.0,
        ior: 1.5,
        solid: true,
        mirror: false,
    };

    fn of_model(material: &octaray_io::Material) -> Material {
        let map = |texture: Option<_>| texture.map(Map::Image);
        let lit = f32::from(!material.unlit);
        Material {
            color: material.base_color.extend(material.alpha),
            color_map: map(material.base_color_texture),
            metallic: material.metallic * lit,
            roughness: material.roughness,
            metallic_roughness_map: map(material.metallic_roughness_texture),
            normal_map: material.normal_texture,
            normal_scale: material.normal_scale,
            alpha_mode: material.alpha_mode,
            emission_map: map(material.emission_texture),
            emission: material.emission.into(),
            double_sided: material.double_sided,
            // Rays have to leave a solid that they have entered.
            one_sided: !(material.double_sided || material.solid && material.transmission > 0.0),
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

    #[inline]
    pub(crate) fn has_alpha(&self) -> bool {
        self.alpha_mode != AlphaMode::Opaque
    }

    /// Whether any ray may go straight through it.
    #[inline]
    pub(crate) fn has_gaps(&self) -> bool {
        self.one_sided || self.has_alpha()
    }

    /// The same for shadow rays, which also pass glass.
    #[inline]
    pub(crate) fn lets_light_pass(&self) -> bool {
        self.has_gaps() || self.transmission > 0.0
    }
}

/// The default materials, then the description's, then the models'.
pub(crate) fn materials(
    described: &[description::Material],
    appearance: &Appearance,
) -> Vec<Material> {
    let satin = |color: Vec3, roughness| Material {
        color: color.extend(1.0),
        roughness,
        specular: 1.0,
        ..Material::MATT
    };
    let defaults = [satin(Vec3::new(0.52, 0.385, 0.23), 0.38), satin(Vec3::ONE, 0.8)];
    let described = described.iter().map(|material| convert(material, appearance));
    defaults
        .into_iter()
        .chain(described)
        .chain(appearance.materials.iter().map(Material::of_model))
        .collect()
}

fn convert(material: &description::Material, appearance: &Appearance) -> Material {
    use description::Material::{Diffuse, Emissive, Glass, Mirror, Pbr};
    let (factor, map) = match *material.texture() {
        Texture::Constant(color) => (color, None),
        Texture::Checker { colors, scale } => (Vec3::ONE, Some(Map::Checker { colors, scale })),
        Texture::Image { ref file, scale } => {
            let image = appearance.image_files[file];
            let (transform, wrap) = (Affine2::from_scale(scale), [Wrap::Repeat; 2]);
            let texture = octaray_io::Texture { image, set: 0, transform, wrap, nearest: false };
            (Vec3::ONE, Some(Map::Image(texture)))
        }
    };
    let has_holes = matches!(map, Some(Map::Image(texture)) if matches!(
        &appearance.images[texture.image].pixels,
        Pixels::Bytes(pixels) if pixels.iter().any(|pixel| pixel[3] < u8::MAX)
    ));
    let alpha_mode = if has_holes { AlphaMode::Blend } else { AlphaMode::Opaque };
    let base = Material { color: factor.extend(1.0), color_map: map, alpha_mode, ..Material::MATT };
    match *material {
        Diffuse { .. } => base,
        Mirror { .. } => Material { mirror: true, ..base },
        Glass { ior, .. } => Material { transmission: 1.0, ior, ..base },
        Pbr { metallic, roughness, .. } => Material { metallic, roughness, specular: 1.0, ..base },
        Emissive { .. } => {
            Material { color: Vec4::W, emission: factor.into(), emission_map: map, ..base }
        }
    }
}
