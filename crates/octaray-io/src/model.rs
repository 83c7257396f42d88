//! Everything that a file holds.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use crate::{Image, Material, Mesh, Region};

/// A loaded file. It places at least one triangle.
///
/// Instances, cameras and lights are in the file's coordinates less [`Model::origin`].
#[derive(Clone, Debug)]
pub struct Model {
    /// The format that the file turned out to have.
    pub format: Format,
    /// What was subtracted from the file's coordinates so that f32 keeps their detail. It is zero
    /// unless the model lies far from the origin. For glTF and 3MF, whose transforms hold the shift
    /// in f64, it always is.
    pub origin: DVec3,
    /// The meshes, each with at least one triangle and one instance.
    pub meshes: Vec<Mesh>,
    /// Where the meshes stand. Only glTF and 3MF have more than one mesh, placed once by the identity.
    pub instances: Vec<Instance>,
    /// The materials.
    pub materials: Vec<Material>,
    /// The names that [`Options::variant`](crate::Options::variant) chooses from.
    pub variants: Vec<String>,
    /// The images of the materials' textures.
    pub images: Vec<Image>,
    /// The cameras.
    pub cameras: Vec<Camera>,
    /// The punctual lights.
    pub lights: Vec<Light>,
    /// What was missing or ignored, in words for the user.
    pub warnings: Vec<String>,
    /// The file itself, then every other file that was read for it.
    pub files: Vec<PathBuf>,
    /// The files that it refers to and that were found, even if they were not read.
    pub named_files: Vec<PathBuf>,
}

impl Model {
    pub(crate) fn empty(format: Format) -> Model {
        Model {
            format,
            origin: DVec3::ZERO,
            meshes: Vec::new(),
            instances: Vec::new(),
            materials: Vec::new(),
            variants: Vec::new(),
            images: Vec::new(),
            cameras: Vec::new(),
            lights: Vec::new(),
            warnings: Vec::new(),
            files: Vec::new(),
            named_files: Vec::new(),
        }
    }

    /// Narrows each mesh around an origin of its own.
    pub(crate) fn narrow(&mut self) {
        let samples = Region::samples_for_each(self.meshes.len());
        let narrow = |mesh: &mut Mesh| {
            let core = Region::core(mesh.samples(samples).map(|region| (region, 1.0)));
            let origin = core.unwrap_or_default().origin();
            mesh.narrow(origin);
            origin
        };
        let origins: Vec<DVec3> = self.meshes.iter_mut().map(narrow).collect();
        if matches!(self.format, Format::Gltf | Format::ThreeMf) {
            for instance in &mut self.instances {
                instance.transform *= DAffine3::from_translation(origins[instance.mesh]);
            }
        } else {
            self.origin = origins[0];
        }
    }
}

/// A mesh or model format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Wavefront OBJ.
    Obj,
    /// Stanford PLY.
    Ply,
    /// STL.
    Stl,
    /// Geomview OFF.
    Off,
    /// glTF 2, as JSON or GLB.
    Gltf,
    /// The 3D Manufacturing Format.
    ThreeMf,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Format::Obj => "OBJ",
            Format::Ply => "PLY",
            Format::Stl => "STL",
            Format::Off => "OFF",
            Format::Gltf => "glTF",
            Format::ThreeMf => "3MF",
        })
    }
}

/// One placement of a mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    /// An index into [`Model::meshes`].
    pub mesh: usize,
    /// From the mesh to the model. It is finite and invertible, and may mirror.
    pub transform: DAffine3,
    /// That of its glTF node or 3MF object.
    pub name: Option<Arc<str>>,
}

/// A viewpoint stored in the file.
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    /// The name in the file, or empty.
    pub name: String,
    /// Where it stands.
    pub eye: DVec3,
    /// The unit direction of view.
    pub forward: Vec3,
    /// The unit direction of the picture's top.
    pub up: Vec3,
    /// Its lens.
    pub projection: Projection,
    /// How far ahead of it the view starts.
    pub near: f32,
}

/// The lens of a [`Camera`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// Rays leave one point.
    Perspective {
        /// The vertical field of view, in degrees.
        fov: f32,
        /// Width over height, if the file fixes it.
        aspect: Option<f32>,
    },
    /// Rays are parallel.
    Orthographic {
        /// The full width of the view.
        width: f32,
        /// The full height of the view.
        height: f32,
    },
}

/// A light without area, from `KHR_lights_punctual`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// How it spreads.
    pub kind: LightKind,
    /// Where it stands.
    pub position: DVec3,
    /// The unit direction in which it shines.
    pub direction: Vec3,
    /// Colour times strength, as written: in candela, or in lux if it is directional.
    pub intensity: Vec3,
    /// The distance at which it fades to nothing, if any.
    pub range: Option<f32>,
}

/// How a [`Light`] spreads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    /// Equally in all directions.
    Point,
    /// In parallel, from infinitely far.
    Directional,
    /// In a cone.
    Spot {
        /// The angle from the axis at which it starts to fade, in radians.
        inner: f32,
        /// The angle from the axis at which it ends, in radians.
        outer: f32,
    },
}
