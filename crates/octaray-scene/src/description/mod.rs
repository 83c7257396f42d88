//! A scene as plain data, before any file is read or any tree is built.
//!
//! Positions are in the coordinates of the user's files, in f64. Colours are linear.

mod builtin;
mod camera;
mod material;
mod object;
mod settings;
mod validate;

use std::path::PathBuf;

use glam::{DVec3, Vec3};
use octaray_io::Mesh;

pub use camera::{Camera, Projection, SectionPlane};
#[doc(hidden)]
pub use material::named_color;
pub use material::{Material, Texture};
pub use object::{Generator, Object, Shape};
pub use settings::{Aov, Integrator, Settings, ToneMap};
pub use validate::{Invalid, Section};

/// Everything that decides a picture. The default is an empty scene.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    /// The viewpoint.
    pub camera: Camera,
    /// Size, sampling and look of the picture.
    pub settings: Settings,
    /// The light from far away. A scene without a sky, lights or emitters gets studio lighting.
    pub sky: Option<Sky>,
    /// Lights without a surface.
    pub lights: Vec<Light>,
    /// What [`Object::materials`] refers to.
    pub materials: Vec<Material>,
    /// The objects. Hits number their copies in this order.
    pub objects: Vec<Object>,
    /// Whether this is one model or mesh on its own. Its cameras, lights and up axis then apply, and
    /// hits number its instances.
    pub bare: bool,
}

impl Description {
    /// A mesh or model file on its own.
    pub fn of_model(file: impl Into<PathBuf>) -> Description {
        let objects = vec![Object::new(Shape::File(file.into()))];
        Description { objects, bare: true, ..Description::default() }
    }

    /// A mesh in memory on its own.
    pub fn of_mesh(mesh: Mesh) -> Description {
        let objects = vec![Object::new(Shape::Mesh(mesh.into()))];
        Description { objects, bare: true, ..Description::default() }
    }

    /// The files that it names, whether or not they will be read.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for object in &self.objects {
            if let Shape::File(file) = &object.shape {
                files.push(file.clone());
            }
        }
        for material in &self.materials {
            if let Texture::Image { file, .. } = material.texture() {
                files.push(file.clone());
            }
        }
        if let Some(Sky::Map { file, .. }) = &self.sky {
            files.push(file.clone());
        }
        files
    }
}

/// Radiance that arrives from infinitely far. It is seen behind the scene, and lights it.
#[derive(Clone, Debug, PartialEq)]
pub enum Sky {
    /// The same from every direction.
    Constant(Vec3),
    /// A latitude-longitude image whose top is up and whose centre lies along -Z.
    Map {
        /// An HDR, EXR, PNG or JPEG file.
        file: PathBuf,
        /// Multiplies the image.
        strength: f32,
        /// Turns the image about the up axis, in degrees.
        rotation: f32,
    },
}

/// A light without a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Light {
    /// Shines equally in all directions.
    Point {
        /// Where it stands.
        position: DVec3,
        /// The irradiance at distance r is `intensity * cos / r^2`.
        intensity: Vec3,
        /// The distance at which it has faded to nothing, as in glTF.
        range: Option<f32>,
    },
    /// A point light limited to a cone.
    Spot {
        /// Where it stands.
        position: DVec3,
        /// The axis of the cone, of any length but zero.
        direction: Vec3,
        /// As for a point light, inside the inner angle.
        intensity: Vec3,
        /// As for a point light.
        range: Option<f32>,
        /// The angle from the axis at which it starts to fade, in degrees.
        inner: f32,
        /// The angle from the axis at which it ends, in degrees.
        outer: f32,
    },
    /// A distant light such as the sun.
    Directional {
        /// The way its light travels, of any length but zero.
        direction: Vec3,
        /// The irradiance on a surface that faces it.
        irradiance: Vec3,
        /// Its angular diameter in degrees, below 180. Zero gives hard shadows.
        angle: f32,
    },
}
