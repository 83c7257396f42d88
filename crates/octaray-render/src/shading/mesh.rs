//! What shading keeps of a mesh once its tree holds the positions.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3A, Vec4};
use octaray_io::{Attribute, Indexing, Mesh};
use octaray_scene::contents::Built;
use rayon::prelude::*;

use super::material::{CLAY, FIRST_DESCRIBED, PAINTED};
use super::smooth::smooth_normals;

/// A unit vector, or zero, in steps of 1/32767.
type Normal = [i16; 3];

/// Linear RGBA, in steps of 1/65535.
type Color = [u16; 4];

pub(crate) struct MeshShading {
    /// Empty unless an attribute is indexed by them.
    triangles: Arc<Vec<[u32; 3]>>,
    normals: Option<Attribute<Normal>>,
    /// Normals for each crease angle that an instance asks for.
    smoothed: Vec<(f32, Attribute<Normal>)>,
    /// With their signs.
    tangents: Option<Attribute<(Normal, i8)>>,
    texcoords: Vec<Attribute<[f32; 2]>>,
    colors: Option<Attribute<Color>>,
    /// An index into the world's materials for each triangle. The last serves all that follow.
    materials: Vec<u32>,
    pub(super) used_materials: Vec<usize>,
}

impl MeshShading {
    /// Also smooths the normals once for each of the `creases`, in degrees. The description has
    /// `described` materials.
    pub(crate) fn new(mesh: Mesh, built: &Built, described: usize, creases: &[f32]) -> MeshShading {
        let Mesh { normals, tangents, texcoords, colors, mut materials, .. } = mesh;
        let pack = |normals| packed(normals, pack_direction);
        let tangents = tangents.map(|tangents| {
            packed(tangents, |[x, y, z, w]| {
                (pack_direction([x, y, z]), if w < 0.0 { -1 } else { 1 })
            })
        });
        let smooth =
            |&crease| (crease, pack(smooth_normals(&built.positions, &built.triangles, crease)));
        let (normals, smoothed) = (normals.map(pack), creases.iter().map(smooth).collect());
        let colors = colors.map(|colors| {
            packed(colors, |color| color.map(|x| (x * f32::from(u16::MAX) + 0.5) as u16))
        });
        let mut indexings = (normals.iter().map(|normals| &normals.indexing))
            .chain(tangents.iter().map(|tangents| &tangents.indexing))
            .chain(colors.iter().map(|colors| &colors.indexing))
            .chain(texcoords.iter().map(|texcoords| &texcoords.indexing));
        let is_indexed = indexings.any(|indexing| *indexing == Indexing::PerVertex);
        let triangles = if is_indexed { built.triangles.clone() } else { Arc::default() };

        let last = materials.last().copied().unwrap_or(Mesh::NO_MATERIAL);
        materials
            .resize(materials.iter().rposition(|&own| own != last).map_or(1, |at| at + 2), last);
        materials.shrink_to_fit();
        for material in &mut materials {
            *material = match *material {
                Mesh::NO_MATERIAL if colors.is_some() => PAINTED as u32,
                Mesh::NO_MATERIAL => CLAY as u32,
                index => (FIRST_DESCRIBED + described) as u32 + index,
            };
        }
        let mut used = BTreeSet::new();
        used.extend(materials.chunk_by(PartialEq::eq).map(|run| run[0] as usize));
        let used_materials = used.into_iter().collect();
        MeshShading {
            triangles,
            normals,
            smoothed,
            tangents,
            texcoords,
            colors,
            materials,
            used_materials,
        }
    }

    /// Which set of normals is smoothed by this crease angle.
    pub(super) fn smoothed(&self, crease: f32) -> Option<u32> {
        self.smoothed.iter().position(|&(own, _)| own == crease).map(|set| set as u32)
    }

    /// An index into the world's materials.
    #[inline]
    pub(super) fn material(&self, triangle: usize) -> usize {
        self.materials[triangle.min(self.materials.len() - 1)] as usize
    }

    pub(crate) fn has_normals(&self) -> bool {
        self.normals.is_some() || !self.smoothed.is_empty()
    }

    /// They all have about one length, or are zero.
    #[inline(always)]
    pub(super) fn normals(&self, smoothed: Option<u32>, triangle: usize) -> Option<[Vec3A; 3]> {
        let normals =
            smoothed.map(|set| &self.smoothed[set as usize].1).or(self.normals.as_ref())?;
        Some(normals.corners(&self.triangles, triangle).map(unpack_direction))
    }

    /// The same, and the sign of the bitangent.
    #[inline]
    pub(super) fn tangents(&self, triangle: usize) -> Option<([Vec3A; 3], f32)> {
        let corners = self.tangents.as_ref()?.corners(&self.triangles, triangle);
        Some((corners.map(|(tangent, _)| unpack_direction(tangent)), corners[0].1.into()))
    }

    #[inline]
    pub(super) fn texcoord_sets(&self) -> usize {
        self.texcoords.len()
    }

    #[inline]
    pub(super) fn texcoords(&self, set: usize, triangle: usize) -> Option<[Vec2; 3]> {
        Some(self.texcoords.get(set)?.corners(&self.triangles, triangle).map(Vec2::from))
    }

    #[inline(always)]
    pub(super) fn colors(&self, triangle: usize) -> Option<[Vec4; 3]> {
        let unpack = |color: Color| Vec4::from(color.map(f32::from)) / f32::from(u16::MAX);
        Some(self.colors.as_ref()?.corners(&self.triangles, triangle).map(unpack))
    }
}

fn pack_direction(direction: [f32; 3]) -> Normal {
    let unit = Vec3::from(direction).as_dvec3().normalize_or_zero();
    (unit * f64::from(i16::MAX)).to_array().map(|x| (x + 0.5_f64.copysign(x)) as i16)
}

#[inline]
fn unpack_direction(direction: Normal) -> Vec3A {
    Vec3A::from(direction.map(f32::from)) * (1.0 / 32768.0)
}

fn packed<T: Copy + Sync, U: Send>(wide: Attribute<T>, pack: fn(T) -> U) -> Attribute<U> {
    let values = wide.values.par_iter().with_min_len(1 << 14).map(|&value| pack(value)).collect();
    Attribute { values, indexing: wide.indexing }
}
