//! Finding the materials that an OBJ file uses.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::mtl::{self, Definition};
use crate::draft::Draft;
use crate::error::quote;
use crate::loader::Loader;
use crate::{Mesh, input};

/// Gives each triangle the material of the last `usemtl` before it.
pub(super) fn assign(
    libraries: &[Vec<u8>],
    uses: &[(usize, Vec<u8>)],
    draft: &mut Draft,
    loader: &mut Loader,
) {
    let triangles = draft.mesh.triangles.len();
    if triangles == 0 {
        return;
    }
    let (files, mut complete) = find_libraries(libraries, !uses.is_empty(), loader);
    let mut definitions: Vec<Definition> = Vec::new();
    for file in files {
        match input::read(&file) {
            Ok(bytes) => definitions.extend(mtl::parse(&bytes, &file, loader)),
            Err(error) => {
                complete = false;
                loader.warn(format!("material library {error}"));
            }
        }
        loader.note_read(file);
    }
    // Scanners often define one material and never say `usemtl`.
    let implied = match (uses, &definitions[..]) {
        ([], [only]) if only.has_color_map() => vec![(0, only.name.clone())],
        _ => Vec::new(),
    };
    let uses = if uses.is_empty() { &implied } else { uses };

    // The first definition of a name wins, and an exact name wins over one in another case.
    let mut by_name = HashMap::new();
    by_name.extend(definitions.iter().rev().map(|d| (d.name.to_ascii_lowercase(), d)));
    by_name.extend(definitions.iter().rev().map(|d| (d.name.clone(), d)));
    let mut indices = HashMap::new();
    let mut of_triangles = Vec::new();
    let ends = uses.iter().skip(1).map(|&(first, _)| first).chain([triangles]);
    let uses = uses.iter().map(|(first, name)| (*first, &name[..]));
    for ((first, name), end) in uses.zip(ends).filter(|&((first, _), end)| first < end) {
        let index = *indices.entry(name).or_insert_with(|| {
            if let Some(definition) =
                by_name.get(name).or_else(|| by_name.get(&name.to_ascii_lowercase()))
            {
                draft.materials.push(definition.to_material(loader));
                return draft.materials.len() as u32 - 1;
            }
            // Blender's words for no material.
            if complete && !matches!(name, b"" | b"(null)" | b"None") {
                loader.warn(format!("material {} is not defined", quote(name)));
            }
            Mesh::NO_MATERIAL
        });
        if index != Mesh::NO_MATERIAL {
            of_triangles.resize(first, Mesh::NO_MATERIAL);
            of_triangles.resize(end, index);
        }
    }
    if !of_triangles.is_empty() {
        of_triangles.resize(triangles, Mesh::NO_MATERIAL);
    }
    draft.mesh.materials = of_triangles;
}

/// The files that `mtllib` lines name, and whether all of them were found.
fn find_libraries(lines: &[Vec<u8>], wanted: bool, loader: &mut Loader) -> (Vec<PathBuf>, bool) {
    let (mut files, mut missing) = (Vec::new(), Vec::new());
    let mut seen = HashSet::new();
    for line in lines.iter().filter(|&line| !line.is_empty() && seen.insert(line)) {
        // The standard has several names on a line, and exporters write one name with spaces.
        let line = String::from_utf8_lossy(line);
        if let Ok(file) = loader.find(loader.path, &line) {
            files.push(file);
            continue;
        }
        for name in split_names(&line) {
            match loader.find(loader.path, &name) {
                Ok(file) => files.push(file),
                Err(why) => missing.push(format!("material library {why}")),
            }
        }
    }
    // A pair of files that was renamed still names the old library.
    if files.is_empty() && wanted {
        let name = loader.path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.strip_suffix(".gz").unwrap_or(&name);
        let name = format!("{}.mtl", name.rsplit_once('.').map_or(name, |(stem, _)| stem));
        if let Ok(file) = loader.find(loader.path, &name) {
            files.push(file);
            missing.iter_mut().for_each(|warning| *warning += &format!("; using {}", quote(&name)));
        }
    }
    let complete = missing.is_empty();
    missing.into_iter().for_each(|warning| loader.warn(warning));
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().ok()));
    (files, complete)
}

/// Splits after each word that ends in `.mtl`, and takes out quotes and the escapes of spaces.
fn split_names(line: &str) -> Vec<String> {
    let line = line.replace("\\ ", " ").replace('"', "");
    let mut names = vec![String::new()];
    for word in line.split_inclusive([' ', '\t']) {
        if let Some(name) = names.last_mut() {
            name.push_str(word);
        }
        if word.trim_end().to_ascii_lowercase().ends_with(".mtl") {
            names.push(String::new());
        }
    }
    names.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
}
