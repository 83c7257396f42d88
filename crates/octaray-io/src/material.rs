//! Materials, in glTF's metallic-roughness terms whatever the format.

use glam::{Affine2, Vec3};

/// How a surface looks. Colours are linear, and a texture multiplies its factor.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// The name in the file, or empty.
    pub name: String,
    /// Diffuse colour of a dielectric, or reflectance of a metal.
    pub base_color: Vec3,
    /// Coverage, used as [`Material::alpha_mode`] says.
    pub alpha: f32,
    /// sRGB colour, and alpha.
    pub base_color_texture: Option<Texture>,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: f32,
    /// Perceptual roughness: the square root of the GGX width.
    pub roughness: f32,
    /// Linear: roughness in green, metalness in blue.
    pub metallic_roughness_texture: Option<Texture>,
    /// Strength of a dielectric's highlight: 1 as its index of refraction gives, 0 for none.
    pub specular: f32,
    /// Its alpha multiplies `specular`.
    pub specular_texture: Option<Texture>,
    /// Multiplies a dielectric's reflectance head-on. It may exceed 1.
    pub specular_color: Vec3,
    /// sRGB.
    pub specular_color_texture: Option<Texture>,
    /// Its alpha multiplies `1 - roughness`.
    pub glossiness_texture: Option<Texture>,
    /// Emitted radiance, with any strength factor applied.
    pub emission: Vec3,
    /// sRGB.
    pub emission_texture: Option<Texture>,
    /// Linear tangent-space normals, with +Y towards the top of the image.
    pub normal_texture: Option<Texture>,
    /// Scales X and Y of the normal texture.
    pub normal_scale: f32,
    /// The share of the light that passes through instead of scattering, from 0 to 1.
    pub transmission: f32,
    /// Linear, in red.
    pub transmission_texture: Option<Texture>,
    /// Inside a solid, a length `d` of the model's world leaves `exp(-absorption * d)` of the light.
    pub absorption: Vec3,
    /// Index of refraction. Zero stands for infinity: the reflectance is then `specular_color`.
    pub ior: f32,
    /// Whether a transmissive surface bounds a volume and refracts. Otherwise it is a thin sheet.
    pub solid: bool,
    /// What alpha means.
    pub alpha_mode: AlphaMode,
    /// Whether the file asks for the back of the surface to show.
    pub double_sided: bool,
    /// Whether the base colour has its lighting baked in, as in scans.
    pub unlit: bool,
    /// A varnish over all the rest.
    pub clear_coat: Option<ClearCoat>,
    /// Fibres, as on velvet.
    pub sheen: Option<Sheen>,
    /// Grooves that stretch the highlight, as on brushed metal.
    pub anisotropy: Option<Anisotropy>,
    /// A thin film that colours the highlight, as on a soap bubble.
    pub iridescence: Option<Iridescence>,
}

/// A clear layer with an index of refraction of 1.5.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ClearCoat {
    /// From 0 to 1.
    pub strength: f32,
    /// Linear, in red.
    pub texture: Option<Texture>,
    /// As [`Material::roughness`].
    pub roughness: f32,
    /// Linear, in green.
    pub roughness_texture: Option<Texture>,
    /// The coat does not follow the material's normal texture, only this.
    pub normal_texture: Option<Texture>,
    /// Scales X and Y of the normal texture.
    pub normal_scale: f32,
}

/// A layer of fibres that catch grazing light.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sheen {
    /// Of the fibres.
    pub color: Vec3,
    /// sRGB.
    pub color_texture: Option<Texture>,
    /// How far they lean from the normal, from 0 to 1.
    pub roughness: f32,
    /// In alpha.
    pub roughness_texture: Option<Texture>,
}

/// More roughness in one direction along the surface.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Anisotropy {
    /// From 0 to 1.
    pub strength: f32,
    /// That direction, in radians from the tangent towards the bitangent.
    pub rotation: f32,
    /// Linear: a direction to rotate in red and green, and the strength in blue.
    pub texture: Option<Texture>,
}

/// A film in which light interferes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Iridescence {
    /// From 0 to 1.
    pub strength: f32,
    /// Linear, in red.
    pub texture: Option<Texture>,
    /// The film's index of refraction.
    pub ior: f32,
    /// In nanometres, where the thickness texture is 0 and where it is 1 or absent.
    pub thickness: [f32; 2],
    /// Linear, in green.
    pub thickness_texture: Option<Texture>,
}

impl Default for Material {
    /// An opaque, rough, white dielectric.
    fn default() -> Self {
        Material {
            name: String::new(),
            base_color: Vec3::ONE,
            alpha: 1.0,
            base_color_texture: None,
            metallic: 0.0,
            roughness: 1.0,
            metallic_roughness_texture: None,
            specular: 1.0,
            specular_texture: None,
            specular_color: Vec3::ONE,
            specular_color_texture: None,
            glossiness_texture: None,
            emission: Vec3::ZERO,
            emission_texture: None,
            normal_texture: None,
            normal_scale: 1.0,
            transmission: 0.0,
            transmission_texture: None,
            absorption: Vec3::ZERO,
            ior: 1.5,
            solid: false,
            alpha_mode: AlphaMode::Opaque,
            double_sided: true,
            unlit: false,
            clear_coat: None,
            sheen: None,
            anisotropy: None,
            iridescence: None,
        }
    }
}

impl Material {
    /// The slot of each texture.
    pub fn textures_mut(&mut self) -> Vec<&mut Option<Texture>> {
        let mut slots = vec![
            &mut self.base_color_texture,
            &mut self.metallic_roughness_texture,
            &mut self.specular_texture,
            &mut self.specular_color_texture,
            &mut self.glossiness_texture,
            &mut self.emission_texture,
            &mut self.normal_texture,
            &mut self.transmission_texture,
        ];
        if let Some(ClearCoat { texture, roughness_texture, normal_texture, .. }) =
            &mut self.clear_coat
        {
            slots.extend([texture, roughness_texture, normal_texture]);
        }
        if let Some(sheen) = &mut self.sheen {
            slots.extend([&mut sheen.color_texture, &mut sheen.roughness_texture]);
        }
        if let Some(film) = &mut self.iridescence {
            slots.extend([&mut film.texture, &mut film.thickness_texture]);
        }
        slots.extend(self.anisotropy.as_mut().map(|anisotropy| &mut anisotropy.texture));
        slots
    }
}

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    /// Nothing.
    Opaque,
    /// The surface is absent where alpha is below this cutoff.
    Mask(f32),
    /// The surface covers that share of what is behind it.
    Blend,
}

/// An image and how to look it up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Texture {
    /// An index into [`Model::images`](crate::Model::images).
    pub image: usize,
    /// An index into [`Mesh::texcoords`](crate::Mesh::texcoords). A mesh may lack that set.
    pub set: usize,
    /// Applied to the texture coordinates first.
    pub transform: Affine2,
    /// What lies outside the unit square, across and down.
    pub wrap: [Wrap; 2],
    /// Whether to take the nearest pixel instead of interpolating.
    pub nearest: bool,
}

impl Texture {
    pub(crate) fn new(image: usize) -> Texture {
        Texture {
            image,
            set: 0,
            transform: Affine2::IDENTITY,
            wrap: [Wrap::Repeat; 2],
            nearest: false,
        }
    }
}

/// How a texture goes on past its edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    /// It tiles.
    Repeat,
    /// It tiles, with every other tile mirrored.
    Mirror,
    /// Its edge stretches.
    Clamp,
}

/// A file's factor, brought into the range of 0 to 1.
pub(crate) fn unit(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}
