//! Meshes. The primitives of one become a single [`Mesh`], so that one tree covers them.

use super::accessor::Accessor;
use super::draco::Draco;
use super::material::Materials;
use super::schema::{self, Primitive};
use super::store::Store;
use crate::draft::wrong_index;
use crate::error::{Parsed, invalid};
use crate::loader::Loader;
use crate::{Attribute, Mesh, limits, polygon};

/// Sets of texture coordinates that are read.
const TEXCOORD_SETS: usize = 4;

const TRIANGLES: usize = 4;
const STRIP: usize = 5;
const FAN: usize = 6;

pub(super) fn read(
    store: &Store,
    about: &schema::Mesh,
    materials: &mut Materials,
    loader: &mut Loader,
) -> Parsed<Mesh> {
    let mut mesh = Mesh::default();
    for (index, primitive) in about.primitives.iter().enumerate() {
        let first = mesh.triangles.len();
        append(&mut mesh, store, primitive, loader)
            .map_err(|fault| fault.within(format!("primitive {index}")))?;
        let material = primitive.material.filter(|_| mesh.triangles.len() > first);
        if let Some(material) =
            material.and_then(|material| materials.index_of(material, store, loader))
        {
            mesh.materials.resize(first, Mesh::NO_MATERIAL);
            mesh.materials.resize(mesh.triangles.len(), material);
        }
    }
    // Later primitives may lack what earlier ones have.
    let vertices = mesh.positions.len();
    mesh.normals.iter_mut().for_each(|normals| normals.values.resize(vertices, [0.0; 3]));
    mesh.texcoords.iter_mut().for_each(|set| set.values.resize(vertices, [0.0; 2]));
    mesh.colors.iter_mut().for_each(|colors| colors.values.resize(vertices, [1.0; 4]));
    if !mesh.materials.is_empty() {
        mesh.materials.resize(mesh.triangles.len(), Mesh::NO_MATERIAL);
    }
    Ok(mesh)
}

fn append(
    mesh: &mut Mesh,
    store: &Store,
    primitive: &Primitive,
    loader: &mut Loader,
) -> Parsed<()> {
    let mode = primitive.mode.map_or(TRIANGLES, |mode| mode.0);
    if mode > FAN {
        return Err(invalid(format!("{mode} is not a primitive mode")));
    }
    if mode < TRIANGLES {
        loader.warn("points and lines are left out");
        return Ok(());
    }
    let draco =
        primitive.extensions.draco.as_ref().map(|about| Draco::decode(store, about)).transpose()?;
    let attribute = |name: &str, components: usize| {
        let Some(&index) = primitive.attributes.get(name) else { return Ok(None) };
        match draco.as_ref().map(|draco| draco.attribute(store, name, index)).transpose()?.flatten()
        {
            None => Accessor::open(store, index, components).map(Some),
            decoded => Ok(decoded),
        }
    };
    let Some(positions) = attribute("POSITION", 3)? else {
        loader.warn("a primitive without positions is left out");
        return Ok(());
    };
    limits::check_elements(positions.count, "vertices")?;
    let mut triangles = match &draco {
        Some(draco) => draco.triangles(),
        None => assemble(store, primitive, mode, positions.count, loader)?,
    };
    store.spend(triangles.len(), 16)?;
    if let Some(index) =
        triangles.as_flattened().iter().find(|&&index| index as usize >= positions.count)
    {
        return Err(invalid(wrong_index(index, positions.count)));
    }

    let used = keep_used(&mut triangles, positions.count);
    let first = mesh.positions.len();
    limits::check_elements(first + used.len(), "vertices")?;
    limits::check_elements(mesh.triangles.len() + triangles.len(), "triangles")?;
    mesh.triangles
        .extend(triangles.iter().map(|triangle| triangle.map(|index| first as u32 + index)));

    let vertices = Vertices { store, first, used, count: positions.count };
    vertices.copy(&positions, &mut mesh.positions, 0.0)?;
    if let Some(normals) = attribute("NORMAL", 3)? {
        vertices.copy(
            &normals,
            &mut mesh.normals.get_or_insert(Attribute::per_vertex(Vec::new())).values,
            0.0,
        )?;
    }
    if let Some(colors) = attribute("COLOR_0", 3)? {
        let values = &mut mesh.colors.get_or_insert(Attribute::per_vertex(Vec::new())).values;
        vertices.copy(&colors.normalized(), values, 1.0)?;
    }
    for set in 0..TEXCOORD_SETS {
        if let Some(texcoords) = attribute(&format!("TEXCOORD_{set}"), 2)? {
            mesh.texcoords
                .resize(mesh.texcoords.len().max(set + 1), Attribute::per_vertex(Vec::new()));
            vertices.copy(&texcoords, &mut mesh.texcoords[set].values, 0.0)?;
        }
    }
    Ok(())
}

/// The triangles of a list, strip or fan, with corners in the order of the specification.
fn assemble(
    store: &Store,
    primitive: &Primitive,
    mode: usize,
    vertices: usize,
    loader: &mut Loader,
) -> Parsed<Vec<[u32; 3]>> {
    let indices = primitive.indices.map(|index| Accessor::open(store, index, 1)).transpose()?;
    let count = indices.as_ref().map_or(vertices, |indices| indices.count);
    let corner =
        |place: usize| indices.as_ref().map_or(place as u32, |indices| indices.index(place));
    if mode == TRIANGLES && count % 3 != 0 {
        loader.warn("a primitive ends in an incomplete triangle, which is left out");
    }
    let places = |i: usize| match mode {
        TRIANGLES => [3 * i, 3 * i + 1, 3 * i + 2],
        STRIP => polygon::strip_triangle(i),
        _ => [i + 1, i + 2, 0],
    };
    let triangles = if mode == TRIANGLES { count / 3 } else { count.saturating_sub(2) };
    Ok((0..triangles).map(|i| places(i).map(corner)).collect())
}

/// The vertices to copy. Where the triangles cannot use them all, as when primitives share one
/// array, that is only the used ones, and the triangles are numbered again.
fn keep_used(triangles: &mut [[u32; 3]], vertices: usize) -> Vec<u32> {
    let indices = triangles.as_flattened_mut();
    if indices.len() >= vertices {
        return (0..vertices as u32).collect();
    }
    let mut used = indices.to_vec();
    used.sort_unstable();
    used.dedup();
    indices
        .iter_mut()
        .for_each(|index| *index = used.partition_point(|other| other < index) as u32);
    used
}

/// The vertices of one primitive.
struct Vertices<'a> {
    store: &'a Store<'a>,
    /// Where they start in the mesh.
    first: usize,
    used: Vec<u32>,
    /// How many its accessors must have.
    count: usize,
}

impl Vertices<'_> {
    fn copy<const N: usize>(
        &self,
        from: &Accessor,
        to: &mut Vec<[f32; N]>,
        filler: f32,
    ) -> Parsed<()> {
        if from.count < self.count {
            return Err(invalid(format!(
                "an attribute has {} values for {} positions",
                from.count, self.count
            )));
        }
        self.store.spend(self.used.len(), 4 * N)?;
        to.resize(self.first, [filler; N]);
        to.extend(self.used.iter().map(|&vertex| from.floats(vertex as usize)));
        Ok(())
    }
}
