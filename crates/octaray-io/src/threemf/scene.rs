//! From the build and its components to a model's instances.

use std::sync::Arc;

use foldhash::HashMap;
use glam::DAffine3;

use super::materials::{Look, Materials};
use super::objects::{Key, Objects, Placement};
use crate::error::{Parsed, invalid, quote};
use crate::limits::{COMPONENT_DEPTH, EXPANSION, FREE_GLTF_BYTES, INSTANCES};
use crate::loader::Loader;
use crate::{ErrorKind, Format, Instance, Mesh, Model, transform};

pub(super) fn build(
    objects: Objects,
    materials: &mut Materials,
    file_bytes: usize,
    loader: &mut Loader,
) -> Parsed<Model> {
    let mut survey = Survey { objects: &objects, sizes: HashMap::default(), loader };
    let placed = survey.measure(&objects.build, 0)?.placed;
    loader.afford(0, placed * size_of::<Instance>())?;

    let mut walk = Walk {
        objects: &objects,
        materials,
        instances: Vec::new(),
        versions: Vec::new(),
        shared: HashMap::default(),
        last_versions: vec![None; objects.meshes.len()],
        allowance: FREE_GLTF_BYTES + EXPANSION * file_bytes as u64,
    };
    walk.place(&objects.build, DAffine3::IDENTITY, 0)?;
    let Walk { instances, versions, last_versions, .. } = walk;

    let mut originals = objects.meshes;
    let make = |(index, version): (usize, Version)| {
        let original = &mut originals[version.mesh];
        let mut mesh = match version.flattened_by {
            Some(transform) => transform::flattened(original, &transform),
            None if last_versions[version.mesh] == Some(index) => std::mem::take(original),
            None => original.clone(),
        };
        if let Some(filament) = version.filament {
            mesh.materials.resize(mesh.triangles.len(), Mesh::NO_MATERIAL);
            let bare = mesh.materials.iter_mut().filter(|own| **own == Mesh::NO_MATERIAL);
            bare.for_each(|own| *own = materials.index(filament));
        }
        mesh
    };
    let meshes = versions.into_iter().enumerate().map(make).collect();
    Ok(Model { meshes, instances, ..Model::empty(Format::ThreeMf) })
}

/// How much a list of placements expands to.
#[derive(Clone, Copy, Default)]
struct Size {
    /// Objects that only hold components count too, as they take as long to walk.
    placed: usize,
    levels: usize,
}

/// Checks each object once, before any is expanded.
struct Survey<'a, 'b> {
    objects: &'a Objects,
    /// `None` while an object's components are being measured.
    sizes: HashMap<Key, Option<Size>>,
    loader: &'a mut Loader<'b>,
}

impl Survey<'_, '_> {
    fn measure(&mut self, placements: &[Placement], depth: usize) -> Parsed<Size> {
        let mut sum = Size::default();
        for placement in placements {
            let size = match depth < COMPONENT_DEPTH {
                true => self.measure_object(placement.object, depth)?,
                false => Size::default(),
            };
            sum.placed += size.placed + 1;
            sum.levels = sum.levels.max(size.levels + 1);
            let excess = if depth + sum.levels > COMPONENT_DEPTH {
                format!("components nest deeper than the limit of {COMPONENT_DEPTH}")
            } else if sum.placed > INSTANCES {
                format!("the build places more than the limit of {INSTANCES} objects")
            } else {
                continue;
            };
            return Err(ErrorKind::TooLarge(format!("{excess}; merge some of them")).into());
        }
        Ok(sum)
    }

    fn measure_object(&mut self, key: Key, depth: usize) -> Parsed<Size> {
        let objects = self.objects;
        let name = || format!("object {} of part {}", key.id, quote(&objects.parts[key.part]));
        if let Some(known) = self.sizes.get(&key) {
            return known.ok_or_else(|| invalid(format!("{} is a component of itself", name())));
        }
        let object = objects.by_key.get(&key);
        let object = object.ok_or_else(|| invalid(format!("{} is placed, but missing", name())))?;
        if let Some(what) = object.unread {
            let text = format!("{} has {what}, which is not read; export it as a mesh", name());
            match object.mesh {
                Some(_) => self.loader.warn(text),
                None => return Err(ErrorKind::Unsupported(text).into()),
            }
        }
        self.sizes.insert(key, None);
        let size = self.measure(&object.components, depth + 1)?;
        self.sizes.insert(key, Some(size));
        Ok(size)
    }
}

/// A mesh of the model, as one of the file's is changed for it.
struct Version {
    mesh: usize,
    /// For its triangles without a material.
    filament: Option<Look>,
    flattened_by: Option<DAffine3>,
}

struct Walk<'a> {
    objects: &'a Objects,
    materials: &'a Materials<'a>,
    /// They index the versions.
    instances: Vec<Instance>,
    versions: Vec<Version>,
    /// The versions that are not flattened.
    shared: HashMap<(usize, Option<Look>), usize>,
    /// For each mesh of the file.
    last_versions: Vec<Option<usize>>,
    /// The bytes that copies of meshes may still take.
    allowance: u64,
}

impl Walk<'_> {
    fn place(&mut self, placements: &[Placement], outer: DAffine3, extruder: u32) -> Parsed<()> {
        for placement in placements {
            let (object, world) =
                (&self.objects.by_key[&placement.object], outer * placement.transform);
            let own = [placement.extruder, object.extruder].into_iter().find(|&own| own > 0);
            let extruder = own.unwrap_or(extruder);
            if let Some(mesh) = object.mesh {
                self.place_mesh(
                    mesh,
                    world,
                    self.materials.filament(extruder),
                    object.name.clone(),
                )
                .map_err(|fault| fault.within(format!("object {}", placement.object.id)))?;
            }
            self.place(&object.components, world, extruder)?;
        }
        Ok(())
    }

    fn place_mesh(
        &mut self,
        mesh: usize,
        world: DAffine3,
        filament: Option<Look>,
        name: Option<Arc<str>>,
    ) -> Parsed<()> {
        if !world.as_affine3a().is_finite() {
            return Err(invalid("it is placed by a transform that is not finite"));
        }
        let next = self.versions.len();
        let (version, transform, flattened_by) = match transform::is_invertible(&world) {
            true => (*self.shared.entry((mesh, filament)).or_insert(next), world, None),
            false => (next, DAffine3::IDENTITY, Some(world)),
        };
        self.instances.push(Instance { mesh: version, transform, name });
        if version < next {
            return Ok(());
        }
        self.versions.push(Version { mesh, filament, flattened_by });
        if self.last_versions[mesh].replace(next).is_some() {
            let mesh = &self.objects.meshes[mesh];
            let bytes = 48 * (mesh.vertices() + mesh.triangles.len() + 8) as u64;
            self.allowance = self.allowance.checked_sub(bytes).ok_or_else(|| {
                ErrorKind::TooLarge(format!(
                    "its flattened or recoloured copies pass the limit of {EXPANSION} times the file's size"
                ))
            })?;
        }
        Ok(())
    }
}
