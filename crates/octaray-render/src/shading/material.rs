//! One form for the materials of scene files and of models.

use std::ops::Deref;

use glam::{Affine2, Vec3, Vec3A};
use octaray_io::{AlphaMode, Pixels, Wrap};
use octaray_scene::contents::Appearance;
use octaray_scene::description::{self, Texture};

use super::texture::Checker;

/// The index of the material of a surface that has none.
pub(super) const CLAY: usize = 0;
/// The same, where the mesh has vertex colours.
pub(super) const PAINTED: usize = 1;
/// Where the description's materials start.
pub(super) const FIRST_DESCRIBED: usize = 2;

/// The highlight of smoother glass is too narrow to show a lamp, and is not worth its shadow rays.
const POLISHED_GLASS: f32 = 0.04;

/// How a material is shaded.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// A base under a highlight.
    Plain,
    /// With any of the other layers, or transmission.
    Layered,
    /// Reflects its colour perfectly, without Fresnel's dependence on the angle.
    Mirror,
    /// A smooth solid and nothing else, with Fresnel's own equations.
    Glass,
    /// Shows its colour, whatever the light.
    Unlit,
}

/// A model's material, with what is derived from it, and what only a scene file can ask for.
#[derive(Clone)]
pub(crate) struct Material {
    given: octaray_io::Material,
    pub(crate) kind: Kind,
    /// Its place in the world's materials.
    pub(crate) index: u32,
    /// The index of one that is shaded together with it. Plain materials without textures or emission
    /// are all of one class, and each other is its own.
    pub(crate) class: u32,
    /// Takes the place of the textures of the colour and the emission.
    pub(super) checker: Option<Checker>,
    /// What a dielectric reflects head-on, but for textures and `specular`.
    pub(super) reflectance: Vec3A,
    /// Whether the finish is the same everywhere, but for its colour.
    pub(super) is_even: bool,
    /// Whether the back is not there for the camera and for lights.
    pub(crate) one_sided: bool,
}

impl Deref for Material {
    type Target = octaray_io::Material;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.given
    }
}

impl Material {
    fn new(mut given: octaray_io::Material) -> Material {
        let contrast = (given.ior - 1.0) / (given.ior + 1.0);
        given.ior = if given.ior == 0.0 { 10.0 } else { given.ior.clamp(0.1, 10.0) };
        given.solid &= given.transmission > 0.0;
        let has_layers = given.clear_coat.is_some()
            || given.sheen.is_some()
            || given.anisotropy.is_some()
            || given.iridescence.is_some();
        let varying = [
            given.metallic_roughness_texture,
            given.specular_texture,
            given.specular_color_texture,
            given.glossiness_texture,
        ];
        let is_even = varying.iter().all(Option::is_none);
        let is_glass = given.solid
            && is_even
            && given.transmission_texture.is_none()
            && (given.transmission, given.metallic, given.specular) == (1.0, 0.0, 1.0)
            && given.specular_color == Vec3::ONE
            && given.roughness <= POLISHED_GLASS;
        Material {
            kind: match (given.unlit, has_layers) {
                (true, _) => Kind::Unlit,
                (_, false) if is_glass => Kind::Glass,
                (_, false) if given.transmission == 0.0 => Kind::Plain,
                _ => Kind::Layered,
            },
            index: 0,
            class: 0,
            checker: None,
            reflectance: Vec3A::from(given.specular_color) * (contrast * contrast),
            is_even,
            // Rays have to leave a solid that they have entered.
            one_sided: !(given.double_sided || given.solid),
            given,
        }
    }

    pub(crate) fn is_clay(&self) -> bool {
        self.index as usize == CLAY
    }

    pub(crate) fn emits(&self) -> bool {
        self.emission.max_element() > 0.0
    }

    pub(crate) fn emits_evenly(&self) -> bool {
        self.emission_texture.is_none() && self.checker.is_none() && !self.has_alpha()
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
    let satin = |base_color, roughness| {
        Material::new(octaray_io::Material { base_color, roughness, ..Default::default() })
    };
    let defaults = [satin(Vec3::new(0.52, 0.385, 0.23), 0.38), satin(Vec3::ONE, 0.8)];
    let described = described.iter().map(|material| convert(material, appearance));
    let all = defaults.into_iter().chain(described);
    let all = all.chain(appearance.materials.iter().cloned().map(Material::new));
    let numbered = |(own, index): (Material, u32)| {
        let has_textures = own.base_color_texture.or(own.normal_texture).is_some();
        let is_simple = own.kind == Kind::Plain && own.is_even && !has_textures;
        let is_simple = is_simple && own.checker.is_none() && !own.emits();
        Material { index, class: if is_simple { CLAY as u32 } else { index }, ..own }
    };
    all.zip(0..).map(numbered).collect()
}

fn convert(material: &description::Material, appearance: &Appearance) -> Material {
    use description::Material::{Diffuse, Emissive, Glass, Mirror, Pbr};
    let (base_color, base_color_texture, checker) = match *material.texture() {
        Texture::Constant(color) => (color, None, None),
        Texture::Checker { colors, scale } => (Vec3::ONE, None, Some(Checker { colors, scale })),
        Texture::Image { ref file, scale } => {
            let image = appearance.image_files[file];
            let (transform, wrap) = (Affine2::from_scale(scale), [Wrap::Repeat; 2]);
            let texture = octaray_io::Texture { image, set: 0, transform, wrap, nearest: false };
            (Vec3::ONE, Some(texture), None)
        }
    };
    let has_holes = base_color_texture.is_some_and(|texture| {
        matches!(
            &appearance.images[texture.image].pixels,
            Pixels::Bytes(pixels) if pixels.iter().any(|pixel| pixel[3] < u8::MAX)
        )
    });
    let alpha_mode = if has_holes { AlphaMode::Blend } else { AlphaMode::Opaque };
    let mut given =
        octaray_io::Material { base_color, base_color_texture, alpha_mode, ..Default::default() };
    match *material {
        Diffuse { .. } | Mirror { .. } => given.specular = 0.0,
        Glass { ior, .. } => {
            (given.transmission, given.solid, given.roughness, given.ior) = (1.0, true, 0.0, ior)
        }
        Pbr { metallic, roughness, .. } => {
            (given.metallic, given.roughness) = (metallic, roughness)
        }
        Emissive { .. } => {
            (given.emission, given.emission_texture) = (base_color, base_color_texture);
            (given.base_color, given.specular, given.double_sided) = (Vec3::ZERO, 0.0, false);
        }
    }
    let own = Material::new(given);
    let kind = if matches!(material, Mirror { .. }) { Kind::Mirror } else { own.kind };
    Material { kind, checker, one_sided: false, ..own }
}
