//! Objects as the user gives them.

use std::path::PathBuf;
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use octaray_io::Mesh;

/// A shape placed in the scene, any number of times.
///
/// Objects share their geometry if they name the same file or generated mesh, or hold clones of one
/// mesh or set of spheres.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// Its form.
    pub shape: Shape,
    /// For each copy, the map from the shape's coordinates to the scene's.
    pub copies: Vec<DAffine3>,
    /// Indices into [`Description::materials`](super::Description::materials), dealt out to the
    /// copies in turn. Without any, a model keeps its own materials and other shapes are clay.
    pub materials: Vec<usize>,
    /// Replaces a mesh's normals by smooth ones that keep edges sharper than this, in degrees.
    pub smooth: Option<f32>,
    /// The name of a glTF model's set of materials, in any letter case. Of the files that are asked
    /// for one, those that lack it keep their default materials, and it is an error if all do.
    pub variant: Option<String>,
}

impl Object {
    /// The shape as it stands, with its own or the default material.
    pub fn new(shape: Shape) -> Object {
        let copies = vec![DAffine3::IDENTITY];
        Object { shape, copies, materials: Vec::new(), smooth: None, variant: None }
    }
}

/// The form of an [`Object`].
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Shape {
    /// A mesh or model file.
    File(PathBuf),
    /// A mesh in memory, with any normals, texture coordinates and colours, but no materials.
    Mesh(Arc<Mesh>),
    /// A mesh of about so many `triangles`, at most [`Generator::MAX_TRIANGLES`].
    Generated { generator: Generator, triangles: u32 },
    /// A sphere.
    Sphere { center: DVec3, radius: f64 },
    /// Many spheres in one tree, each as x, y, z and radius.
    Spheres(Arc<[[f64; 4]]>),
    /// The unbounded plane through `point`.
    Plane { point: DVec3, normal: DVec3 },
    /// The parallelogram with sides `u` and `v`. Its normal is `u x v`.
    Quad { corner: DVec3, u: DVec3, v: DVec3 },
    /// A flat disk.
    Disk { center: DVec3, normal: DVec3, radius: f64 },
    /// A box along the axes.
    Box { min: DVec3, max: DVec3 },
    /// Where the expression `f` in x, y and z is zero, between `min` and `max`.
    Implicit { f: String, min: DVec3, max: DVec3 },
}

octaray::named_choices! {
    /// A mesh that needs no file. Each is centred on the origin and reaches out about one unit.
    Generator {
        /// A closed rope tied in a trefoil knot, which faces +Z.
        Knot "knot",
        /// A closed unit sphere.
        Sphere "sphere",
        /// A square of mountains over the XZ plane.
        Terrain "terrain",
    }
}

impl Generator {
    /// The most triangles that a generated mesh may have.
    pub const MAX_TRIANGLES: u32 = 100_000_000;
}
