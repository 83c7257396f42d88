//! Loading an `INPUT`, with progress and warnings.

use std::path::Path;

use anyhow::Result;
use octaray::{Quality, Scene};
use octaray_render::World;
use octaray_scene::{Assembly, BuildOptions, Description, Stage};

use crate::console::Console;
use crate::units;

/// The geometry alone, for queries. `path` is where the description came from.
pub(crate) fn assemble(
    path: &Path,
    description: &Description,
    options: BuildOptions,
    console: &Console,
) -> Result<Assembly> {
    let assembly =
        with_progress(options, console, |options| Assembly::build(description, options))?;
    assembly.report.warnings.iter().for_each(|warning| console.warn(warning));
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
    let options = BuildOptions { quality, ..BuildOptions::default() };
    let world = with_progress(options, console, |options| World::build(description, options))?;
    world.assembly().report.warnings.iter().for_each(|warning| console.warn(warning));
    Ok(world)
}

/// Says, once the rays are traced, whether any gave up on an implicit surface.
pub(crate) fn warn_of_incomplete_searches(scene: &Scene, console: &Console) {
    if let count @ 1.. = scene.incomplete_searches() {
        console.warn(format_args!(
            "{} reached the limit of work on an implicit surface, so hits may be missing; narrow its \
             bounds or simplify its expression",
            units::count(count, "ray")
        ));
    }
}

fn with_progress<T>(
    options: BuildOptions,
    console: &Console,
    work: impl FnOnce(&BuildOptions) -> T,
) -> T {
    let spinner = console.spinner("Loading");
    let progress = |stage| {
        spinner.set_message(match stage {
            Stage::Loading(share) => format!("Loading {:.0}%", share * 100.0),
            Stage::Building => "Building the tree".into(),
        });
    };
    work(&BuildOptions { progress: Some(&progress), ..options })
}
