//! Triangle meshes and the values attached to their corners.

/// An indexed triangle mesh. In a loaded mesh every index is in range.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// Vertex positions. A file may hold some that are not finite.
    pub positions: Vec<[f32; 3]>,
    /// Triangles in the order of the file. A polygon of n corners gives n - 2 in a row.
    pub triangles: Vec<[u32; 3]>,
    /// Shading normals as written: not always of unit length, and zero where a corner has none.
    pub normals: Option<Attribute<[f32; 3]>>,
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
