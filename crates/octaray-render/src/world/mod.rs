//! A description made ready for rays: trees, materials, textures and lights.

mod assembly;
mod form;
mod material;
mod mesh;
mod models;
mod outline;
mod point;
mod smooth;
mod texture;

use glam::{Affine3A, Mat3A, Vec3};
use octaray::Geometry;
use octaray_io::{Format, Image};

pub use assembly::{Assembly, BuildOptions, Stage, Survey};
pub(crate) use form::Form;
pub(crate) use material::Material;
pub(crate) use point::{Point, Spot};
pub(crate) use texture::lookup;

use crate::light::{Emitters, Lights};
use crate::{Description, Error};

/// The mask of objects that stop every ray.
pub(crate) const OPAQUE: u32 = 1;
/// The mask of objects with glass or cut-outs, which shadow rays have to look at more closely.
pub(crate) const SEE_THROUGH: u32 = 2;

/// A scene with all that shading needs. One world serves any number of cameras and frames.
pub struct World {
    assembly: Assembly,
    pub(crate) contents: Contents,
    pub(crate) lights: Lights,
    pub(crate) emitters: Option<Emitters>,
    /// Points of the surfaces that reach about as far as they do in every direction.
    pub(crate) outline: Vec<Vec3>,
    pub(crate) has_see_through: bool,
    pub(crate) has_plane: bool,
}

impl World {
    /// Reads the files and builds the trees, on the current rayon pool.
    pub fn build(description: &Description, options: &BuildOptions) -> Result<World, Error> {
        let (mut assembly, contents) = assembly::assemble(description, options, true)?;
        let lights = Lights::new(description, &contents.lights, &mut assembly)?;
        Ok(World {
            emitters: Emitters::new(&contents),
            outline: outline::of_scene(&contents, assembly.scene.bounds()),
            has_see_through: contents.placed.iter().any(|placed| placed.see_through),
            has_plane: contents.parts.iter().any(|part| matches!(part.form, Form::Plane { .. })),
            assembly,
            contents,
            lights,
        })
    }

    /// The geometry, and what building it took.
    pub fn assembly(&self) -> &Assembly {
        &self.assembly
    }

    /// The up axis that the input's format implies.
    pub(crate) fn default_up(&self) -> Vec3 {
        if self.assembly.format == Some(Format::Stl) { Vec3::Z } else { Vec3::Y }
    }
}

/// What stands behind the objects of the traced scene.
#[derive(Default)]
pub(crate) struct Contents {
    pub(crate) parts: Vec<Part>,
    /// One for each object of the traced scene.
    pub(crate) placed: Vec<Placed>,
    pub(crate) materials: Vec<Material>,
    pub(crate) images: Vec<Image>,
    /// The cameras and lights of a bare model.
    pub(crate) cameras: Vec<octaray_io::Camera>,
    pub(crate) lights: Vec<octaray_io::Light>,
}

/// Geometry that any number of objects share.
pub(crate) struct Part {
    pub(crate) geometry: Geometry,
    pub(crate) form: Form,
    outline: Vec<Vec3>,
}

/// One placement of a [`Part`].
pub(crate) struct Placed {
    pub(crate) part: usize,
    pub(crate) to_world: Affine3A,
    pub(crate) to_local: Affine3A,
    /// Takes normals to the world, but for their length.
    normal_to_world: Mat3A,
    /// Replaces the materials and vertex colours of the part.
    pub(crate) material: Option<usize>,
    /// Which of a mesh's sets of smoothed normals replaces its own.
    smoothed: Option<usize>,
    pub(crate) see_through: bool,
}

impl Contents {
    /// Every material that the object may show.
    pub(crate) fn materials_of(
        &self,
        part: usize,
        material: Option<usize>,
    ) -> impl Iterator<Item = &Material> {
        let own = match (&self.parts[part].form, material) {
            (Form::Mesh(mesh), None) => &mesh.used_materials[..],
            _ => &[],
        };
        own.iter().copied().chain(material).map(|index| &self.materials[index])
    }

    #[inline]
    pub(crate) fn material(&self, placed: &Placed, primitive: u32) -> &Material {
        &self.materials[match (placed.material, &self.parts[placed.part].form) {
            (Some(material), _) => material,
            (None, Form::Mesh(mesh)) => mesh.material(primitive as usize),
            (None, _) => material::CLAY,
        }]
    }
}
