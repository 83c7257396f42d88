//! Loading an `INPUT`, with progress and warnings.

use std::path::Path;

use anyhow::Result;
use octaray::Quality;
use octaray_render::{Assembly, BuildOptions, Description, Stage, World, scene_file};

use crate::console::Console;
use crate::output::has_extension;

/// Reads a scene file, or describes a mesh or model on its own.
pub(crate) fn describe(path: &Path) -> Result<Description> {
    if has_extension(path, "toml") {
        Ok(scene_file::read(path)?)
    } else {
        Ok(Description::of_model(path))
    }
}

/// The geometry alone, for queries. `measure` also surveys the meshes.
pub(crate) fn assemble(
    path: &Path,
    quality: Quality,
    measure: bool,
    console: &Console,
) -> Result<Assembly> {
    let description = describe(path)?;
    let assembly = with_progress(console, |progress| {
        Assembly::build(&description, &BuildOptions { quality, measure, progress: Some(progress) })
    })?;
    assembly.warnings.iter().for_each(|warning| console.warn(warning));
    if description.objects.is_empty() {
        console.warn(format!("{} has no objects; add an [[objects]] table", path.display()));
    }
    Ok(assembly)
}

/// The geometry with its materials and lights, for pictures.
pub(crate) fn world(
    description: &Description,
    quality: Quality,
    console: &Console,
) -> Result<World> {
    let world = with_progress(console, |progress| {
        let options = BuildOptions { quality, measure: false, progress: Some(progress) };
        World::build(description, &options)
    })?;
    world.assembly().warnings.iter().for_each(|warning| console.warn(warning));
    Ok(world)
}

fn with_progress<T>(console: &Console, work: impl FnOnce(&(dyn Fn(Stage) + Sync)) -> T) -> T {
    let spinner = console.spinner("Loading");
    work(&|stage| {
        spinner.set_message(match stage {
            Stage::Loading(share) => format!("Loading {:.0}%", share * 100.0),
            Stage::Building => "Building the tree".into(),
        });
    })
}
