//! Meshes. The primitives of one become a single [`Mesh`], so that one tree covers them.

use super::accessor::Accessor;
use super::draco::Draco;
use super::material::Materials;
use super::schema::{self, Attributes, Primitive};
use super::skin::Skin;
use super::store::Store;
use crate::draft::wrong_index;
use crate::error::{Parsed, invalid};
use crate::loader::Loader;
use crate::{Attribute, Material, Mesh, limits, polygon};

/// Sets of texture coordinates that are read.
const TEXCOORD_SETS: usize = 4;

const TRIANGLES: usize = 4;
const STRIP: usize = 5;
const FAN: usize = 6;

/// How a node deforms its mesh.
pub(super) struct Deformation<'a> {
    /// Of the morph targets.
    pub(super) weights: &'a [f64],
    pub(super) skin: Option<Skin>,
}

pub(super) fn read(
    store: &Store,
    about: &schema::Mesh,
    deformation: &Deformation,
    materials: &mut Materials,
    loader: &mut Loader,
) -> Parsed<Mesh> {
    let mut mesh = Mesh::default();
    for (index, primitive) in about.primitives.iter().enumerate() {
        append(&mut mesh, store, primitive, deformation, materials, loader)
            .map_err(|fault| fault.within(format!("primitive {index}")))?;
    }
    // Later primitives may lack what earlier ones have.
    let vertices = mesh.positions.len();
    mesh.normals.iter_mut().for_each(|normals| normals.values.resize(vertices, [0.0; 3]));
    mesh.tangents.iter_mut().for_each(|tangents| tangents.values.resize(vertices, [0.0; 4]));
    mesh.texcoords.iter_mut().for_each(|set| set.values.resize(vertices, [0.0; 2]));
    mesh.colors.iter_mut().for_each(|colors| colors.values.resize(vertices, [1.0; 4]));
    if !mesh.materials.is_empty() {
        mesh.materials.resize(mesh.triangles.len(), Mesh::NO_MATERIAL);
    }
    if deformation.skin.is_some() {
        mesh.positions = Vec::new();
    }
    Ok(mesh)
}

fn append(
    mesh: &mut Mesh,
    store: &Store,
    primitive: &Primitive,
    deformation: &Deformation,
    materials: &mut Materials,
    loader: &mut Loader,
) -> Parsed<()> {
    // Each node that deforms a mesh reads it anew, which has to end even if it is empty.
    store.spend(1 + primitive.targets.len(), 64)?;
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
    let material =
        if triangles.is_empty() { None } else { materials.index_of(primitive, store, loader) };
    if let Some(material) = material {
        mesh.materials.resize(mesh.triangles.len(), Mesh::NO_MATERIAL);
        mesh.materials.resize(mesh.triangles.len() + triangles.len(), material);
    }
    mesh.triangles
        .extend(triangles.iter().map(|triangle| triangle.map(|index| first as u32 + index)));

    let targets = primitive.targets.iter().zip(deformation.weights.iter().map(|&own| own as f32));
    let targets = targets.filter(|&(_, weight)| weight != 0.0).collect();
    let vertices = Vertices { store, first, used, count: positions.count, targets };
    vertices.copy("POSITION", &positions, &mut mesh.positions, 0.0)?;
    if let Some(normals) = attribute("NORMAL", 3)? {
        vertices.copy("NORMAL", &normals, values(&mut mesh.normals), 0.0)?;
        if material.is_some_and(|index| uses_tangents(&materials.list[index as usize]))
            && let Some(tangents) = attribute("TANGENT", 3)?
        {
            vertices.copy("TANGENT", &tangents, values(&mut mesh.tangents), 0.0)?;
        }
    }
    if let Some(colors) = attribute("COLOR_0", 3)? {
        vertices.copy("COLOR_0", &colors.normalized(), values(&mut mesh.colors), 1.0)?;
    }
    for set in 0..TEXCOORD_SETS {
        let name = format!("TEXCOORD_{set}");
        if let Some(texcoords) = attribute(&name, 2)? {
            mesh.texcoords
                .resize(mesh.texcoords.len().max(set + 1), Attribute::per_vertex(Vec::new()));
            vertices.copy(&name, &texcoords, &mut mesh.texcoords[set].values, 0.0)?;
        }
    }
    let Some(skin) = &deformation.skin else { return Ok(()) };
    let mut sets = Vec::new();
    while let Some(joints) = attribute(&format!("JOINTS_{}", sets.len()), 4)?
        && let Some(weights) = attribute(&format!("WEIGHTS_{}", sets.len()), 4)?
    {
        vertices.admit(&joints, 4)?;
        vertices.admit(&weights, 4)?;
        sets.push([joints, weights]);
    }
    skin.pose(mesh, &vertices.used, &sets)
}

fn values<T: Copy>(attribute: &mut Option<Attribute<T>>) -> &mut Vec<T> {
    &mut attribute.get_or_insert(Attribute::per_vertex(Vec::new())).values
}

fn uses_tangents(material: &Material) -> bool {
    let of_coat = material.clear_coat.and_then(|coat| coat.normal_texture);
    material.normal_texture.or(of_coat).is_some() || material.anisotropy.is_some()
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
    /// The morph targets that have a weight.
    targets: Vec<(&'a Attributes, f32)>,
}

impl Vertices<'_> {
    /// Checks and accounts for an accessor of which so many `components` will be read.
    fn admit(&self, accessor: &Accessor, components: usize) -> Parsed<()> {
        if accessor.count < self.count {
            return Err(invalid(format!(
                "an attribute has {} values for {} positions",
                accessor.count, self.count
            )));
        }
        self.store.spend(self.used.len(), 4 * components)
    }

    /// Appends the attribute of this name, as the targets displace it.
    fn copy<const N: usize>(
        &self,
        name: &str,
        from: &Accessor,
        to: &mut Vec<[f32; N]>,
        filler: f32,
    ) -> Parsed<()> {
        self.admit(from, N)?;
        to.resize(self.first, [filler; N]);
        to.extend(self.used.iter().map(|&vertex| from.floats(vertex as usize)));
        for &(target, weight) in &self.targets {
            let Some(&index) = target.get(name) else { continue };
            let shifts = Accessor::open(self.store, index, N.min(3))?;
            self.admit(&shifts, N)?;
            for (value, &vertex) in to[self.first..].iter_mut().zip(&self.used) {
                let shift = shifts.floats::<N>(vertex as usize).into_iter().take(shifts.components);
                value.iter_mut().zip(shift).for_each(|(value, shift)| *value += weight * shift);
            }
        }
        Ok(())
    }
}
