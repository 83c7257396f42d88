//! A hash of everything that decides the pixels, and of nothing else.
//!
//! Paths, the kernel, the instruction set and the thread count are left out, so that shards can
//! come from different machines.

use std::collections::HashMap;
use std::fmt::Debug;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use octaray_io::{Error, ErrorKind};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::description::{Integrator, Material, Shape, Sky, Texture};
use crate::{Assembly, Description};

pub(super) fn of(
    description: &Description,
    assembly: &Assembly,
    framing: &dyn Debug,
) -> Result<String, Error> {
    let mut contents = Contents::default();
    let description = without_paths(description.clone(), &mut contents)?;
    let files: Vec<_> = assembly.files.iter().map(|file| contents.of(file)).collect();
    let files = files.into_iter().collect::<Result<Vec<_>, _>>()?;
    // A heat map alone shows the tree, which depends on the quality of the build.
    let is_heat = description.settings.integrator == Integrator::Heat;
    let tree = is_heat.then(|| assembly.scene.stats()).map(|tree| (tree.nodes, tree.references));
    // The debug form has every field, present and future, and gives each float exactly.
    let text = format!("{:?}", (env!("CARGO_PKG_VERSION"), description, files, tree, framing));
    Ok(format!("{:032x}", xxh3_128(text.as_bytes())))
}

/// Puts the hash of each file in place of its path, and likewise for the bulky sets of spheres.
fn without_paths(
    mut description: Description,
    contents: &mut Contents,
) -> Result<Description, Error> {
    let mut sets = HashMap::new();
    for object in &mut description.objects {
        match &mut object.shape {
            Shape::Mesh { file } => *file = contents.of(file)?,
            Shape::Spheres(spheres) => {
                let hash = sets.entry(spheres.as_ptr()).or_insert_with(|| {
                    let values = spheres.as_flattened().iter();
                    xxh3_128(&values.flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
                });
                object.shape = Shape::Mesh { file: format!("spheres {hash:x}").into() };
            }
            _ => {}
        }
    }
    for material in &mut description.materials {
        let (Material::Diffuse { color: texture }
        | Material::Mirror { color: texture }
        | Material::Glass { color: texture, .. }
        | Material::Emissive { radiance: texture }
        | Material::Pbr { color: texture, .. }) = material;
        if let Texture::Image { file, .. } = texture {
            *file = contents.of(file)?;
        }
    }
    if let Some(Sky::Map { file, .. }) = &mut description.sky {
        *file = contents.of(file)?;
    }
    description.settings.aovs.sort_unstable();
    description.settings.aovs.dedup();
    Ok(description)
}

/// The hashes of files, each read once.
#[derive(Default)]
struct Contents(HashMap<PathBuf, u128>);

impl Contents {
    fn of(&mut self, path: &Path) -> Result<PathBuf, Error> {
        if !self.0.contains_key(path) {
            let failure = |e| Error { path: path.into(), place: None, kind: ErrorKind::Read(e) };
            self.0.insert(path.into(), hash_file(path).map_err(failure)?);
        }
        Ok(format!("{:x}", self.0[path]).into())
    }
}

fn hash_file(path: &Path) -> io::Result<u128> {
    let mut hasher = Xxh3::new();
    io::copy(&mut BufReader::with_capacity(1 << 18, File::open(path)?), &mut hasher)?;
    Ok(hasher.digest128())
}
