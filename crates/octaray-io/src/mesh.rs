//! Triangle meshes and the values attached to their corners.

use glam::DVec3;
use rayon::prelude::*;

use crate::Region;

/// An indexed triangle mesh. In a loaded mesh every index is in range.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// Vertex positions. A file may hold some that are not finite.
    pub positions: Vec<[f32; 3]>,
    /// Takes the place of `positions`, which is then empty, until the mesh is [narrowed](Self::narrow).
    pub wide_positions: Vec<[f64; 3]>,
    /// Triangles in the order of the file. A polygon of n corners gives n - 2 in a row.
    pub triangles: Vec<[u32; 3]>,
    /// Shading normals as written: not always of unit length, and zero where a corner has none.
    pub normals: Option<Attribute<[f32; 3]>>,
    /// Tangents, and a sign by which `normal.cross(tangent)` is the bitangent. They are zero where a
    /// corner has none, and are kept only for materials that use them.
    pub tangents: Option<Attribute<[f32; 4]>>,
    /// Sets of texture coordinates, which [`Texture::set`](crate::Texture::set) chooses from.
    /// In every format (0, 0) is the top left of the image, as in glTF.
    pub texcoords: Vec<Attribute<[f32; 2]>>,
    /// Linear RGBA that multiplies the base colour.
    pub colors: Option<Attribute<[f32; 4]>>,
    /// For each triangle an index into [`Model::materials`](crate::Model::materials), or
    /// [`Mesh::NO_MATERIAL`]. Empty if no triangle has a material.
    pub materials: Vec<u32>,
}

impl Mesh {
    /// Marks a triangle without a material in [`Mesh::materials`].
    pub const NO_MATERIAL: u32 = u32::MAX;

    /// The number of vertices.
    pub fn vertices(&self) -> usize {
        self.positions.len().max(self.wide_positions.len())
    }

    /// The position of a vertex, wide or not.
    ///
    /// # Panics
    /// If the mesh has no such vertex.
    #[inline]
    pub fn position(&self, vertex: u32) -> DVec3 {
        match self.wide_positions.get(vertex as usize) {
            Some(&wide) => wide.into(),
            None => self.positions[vertex as usize].map(f64::from).into(),
        }
    }

    /// The regions of up to `count` triangles with an area, from all over the list.
    #[doc(hidden)]
    pub fn samples(&self, count: usize) -> impl Iterator<Item = Region> {
        let region = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| self.position(vertex));
            let has_area = (b - a).cross(c - a).length_squared() > 0.0;
            has_area.then(|| Region::between(a.min(b).min(c), a.max(b).max(c)))
        };
        let runs = self.triangles.chunks(self.triangles.len() / count.max(1) + 1);
        runs.filter_map(move |run| run.iter().find_map(region))
    }

    /// Subtracts `origin` from the positions in f64, and rounds them to f32.
    #[doc(hidden)]
    pub fn narrow(&mut self, origin: DVec3) {
        const BLOCK: usize = 1 << 21;
        if origin == DVec3::ZERO && self.wide_positions.is_empty() {
            return;
        }
        if self.positions.is_empty() {
            self.positions = vec![[0.0; 3]; self.wide_positions.len()];
        }
        // From the back, so that the wide ones can be freed as their successors' pages are touched.
        let wide = &mut self.wide_positions;
        for (block, positions) in self.positions.chunks_mut(BLOCK).enumerate().rev() {
            positions.par_iter_mut().enumerate().with_min_len(1 << 14).for_each(|(index, own)| {
                let position =
                    wide.get(block * BLOCK + index).copied().unwrap_or(own.map(f64::from));
                *own = (DVec3::from(position) - origin).as_vec3().to_array();
            });
            wide.truncate(block * BLOCK);
            wide.shrink_to_fit();
        }
    }

    /// The index of a triangle's material.
    pub fn material(&self, triangle: usize) -> Option<usize> {
        self.materials.get(triangle).filter(|&&m| m != Self::NO_MATERIAL).map(|&m| m as usize)
    }
}

/// Values at the corners of a mesh's triangles.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute<T> {
    /// The values.
    pub values: Vec<T>,
    /// Which corner has which value.
    pub indexing: Indexing,
}

/// How the values of an [`Attribute`] map to corners.
#[derive(Clone, Debug, PartialEq)]
pub enum Indexing {
    /// One value for each position.
    PerVertex,
    /// One value for each triangle.
    PerTriangle,
    /// Three indices into the values for each triangle.
    PerCorner(Vec<[u32; 3]>),
}

impl<T: Copy> Attribute<T> {
    pub(crate) fn per_vertex(values: Vec<T>) -> Self {
        Attribute { values, indexing: Indexing::PerVertex }
    }

    /// The values at the corners of `mesh.triangles[triangle]`.
    ///
    /// `triangles` is read only for [`Indexing::PerVertex`].
    ///
    /// # Panics
    /// If the mesh has no such triangle.
    pub fn corners(&self, triangles: &[[u32; 3]], triangle: usize) -> [T; 3] {
        let indices = match &self.indexing {
            Indexing::PerVertex => triangles[triangle],
            Indexing::PerTriangle => return [self.values[triangle]; 3],
            Indexing::PerCorner(indices) => indices[triangle],
        };
        indices.map(|index| self.values[index as usize])
    }
}
