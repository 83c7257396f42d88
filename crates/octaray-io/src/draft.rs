//! A mesh as the OBJ, PLY, STL and OFF readers leave it, and the steps that they share.

use glam::DAffine3;

use crate::error::Parsed;
use crate::loader::Loader;
use crate::polygon::{self, Polygon};
use crate::{ErrorKind, Format, Instance, Material, Mesh, Model, limits};

#[derive(Default)]
pub(crate) struct Draft {
    /// Its polygons are still fans.
    pub(crate) mesh: Mesh,
    pub(crate) polygons: Vec<Polygon>,
    pub(crate) materials: Vec<Material>,
    /// Points, lines, curves and faces of under three corners.
    pub(crate) skipped: usize,
}

impl Draft {
    /// Adds a face, whose corners are in range.
    #[inline]
    pub(crate) fn push_face(&mut self, corners: &[u32]) {
        match corners.len() {
            0..3 => self.skipped += 1,
            3 => {}
            _ => self
                .polygons
                .push(Polygon { first: self.mesh.triangles.len(), corners: corners.len() }),
        }
        polygon::push_fan(&mut self.mesh.triangles, corners);
    }

    pub(crate) fn finish(self, format: Format, loader: &mut Loader) -> Parsed<Model> {
        let Draft { mut mesh, polygons, materials, skipped } = self;
        let vertices = mesh.vertices();
        if mesh.triangles.is_empty() {
            let holds = match (vertices, skipped) {
                (0, _) => format!("the file holds no {format} vertices or faces"),
                (_, 0) => format!(
                    "the file is a point cloud, with {vertices} vertices and no faces; reconstruct a surface from it first"
                ),
                _ => "the file holds only points, lines or curves; export it as a polygon mesh"
                    .into(),
            };
            return Err(ErrorKind::NoTriangles(holds).into());
        }
        limits::check_elements(vertices, "vertices")?;
        limits::check_elements(mesh.triangles.len(), "triangles")?;
        if skipped > 0 {
            loader.warn(format!("points, lines and curves are left out: the file has {skipped}"));
        }

        polygon::recut_concave(&mut mesh, &polygons)?;
        mesh.positions.shrink_to_fit();
        mesh.wide_positions.shrink_to_fit();
        mesh.triangles.shrink_to_fit();

        let instances = vec![Instance { mesh: 0, transform: DAffine3::IDENTITY, name: None }];
        Ok(Model { meshes: vec![mesh], instances, materials, ..Model::empty(format) })
    }
}

/// The message for a face that names a vertex that does not exist, in formats that count from 0.
pub(crate) fn wrong_index(index: impl std::fmt::Display, vertices: usize) -> String {
    format!("vertex index {index} is out of range: there are {vertices} vertices, counted from 0")
}
