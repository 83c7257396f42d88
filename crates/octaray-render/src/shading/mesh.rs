//! What shading keeps of a mesh once its tree holds the positions.

use std::collections::BTreeSet;

use glam::{Vec2, Vec3A, Vec4};
use octaray_io::{Attribute, Indexing, Mesh};

use super::material::{CLAY, FIRST_DESCRIBED, PAINTED};
use super::smooth::smooth_normals;

pub(crate) struct MeshShading {
    /// Without positions, and without triangles unless an attribute is indexed by them.
    mesh: Mesh,
    /// Normals for each crease angle that an instance asks for.
    smoothed: Vec<(f32, Attribute<[f32; 3]>)>,
    /// Where the models' materials start among the world's.
    first_material: usize,
    pub(super) used_materials: Vec<usize>,
}

impl MeshShading {
    /// Also smooths the normals once for each of the `creases`, in degrees. The description has
    /// `described` materials.
    pub(crate) fn new(mut mesh: Mesh, described: usize, creases: &[f32]) -> MeshShading {
        let first_material = FIRST_DESCRIBED + described;
        let smoothed =
            creases.iter().map(|&crease| (crease, smooth_normals(&mesh, crease))).collect();
        let mut indexings = (mesh.normals.iter().map(|normals| &normals.indexing))
            .chain(mesh.colors.iter().map(|colors| &colors.indexing))
            .chain(mesh.texcoords.iter().map(|texcoords| &texcoords.indexing));
        if !indexings.any(|indexing| *indexing == Indexing::PerVertex) {
            mesh.triangles = Vec::new();
        }
        mesh.positions = Vec::new();
        let mut shading =
            MeshShading { mesh, smoothed, first_material, used_materials: Vec::new() };
        let mut used = BTreeSet::new();
        used.extend((0..shading.mesh.materials.len().max(1)).map(|index| shading.material(index)));
        shading.used_materials = used.into_iter().collect();
        shading
    }

    /// Which set of normals is smoothed by this crease angle.
    pub(super) fn smoothed(&self, crease: f32) -> Option<u32> {
        self.smoothed.iter().position(|&(own, _)| own == crease).map(|set| set as u32)
    }

    /// An index into the world's materials.
    #[inline]
    pub(super) fn material(&self, triangle: usize) -> usize {
        match self.mesh.material(triangle) {
            Some(index) => self.first_material + index,
            None if self.mesh.colors.is_some() => PAINTED,
            None => CLAY,
        }
    }

    #[inline]
    pub(super) fn normals(&self, smoothed: Option<u32>, triangle: usize) -> Option<[Vec3A; 3]> {
        let normals =
            smoothed.map(|set| &self.smoothed[set as usize].1).or(self.mesh.normals.as_ref())?;
        Some(normals.corners(&self.mesh.triangles, triangle).map(Vec3A::from))
    }

    #[inline]
    pub(super) fn texcoord_sets(&self) -> usize {
        self.mesh.texcoords.len()
    }

    #[inline]
    pub(super) fn texcoords(&self, set: usize, triangle: usize) -> Option<[Vec2; 3]> {
        Some(self.mesh.texcoords.get(set)?.corners(&self.mesh.triangles, triangle).map(Vec2::from))
    }

    #[inline]
    pub(super) fn colors(&self, triangle: usize) -> Option<[Vec4; 3]> {
        Some(self.mesh.colors.as_ref()?.corners(&self.mesh.triangles, triangle).map(Vec4::from))
    }
}
