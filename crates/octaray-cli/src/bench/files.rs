//! The files that `octaray bench` reads and writes.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use octaray_bench::Mesh;
use octaray_io::Outputs;
use octaray_scene::{Assembly, BuildOptions, Description};

use super::Args;
use crate::{flags, output};

/// The table that may hold an input's camera.
pub(super) fn views(input: &Path) -> PathBuf {
    input.with_file_name("views.tsv")
}

/// Where a ray set of an input is exported.
pub(super) fn export(folder: &Path, input: &Path, set: &str) -> PathBuf {
    folder.join(format!("{}.{set}.npy", input.file_stem().unwrap_or_default().display()))
}

/// Finds a missing input or a bad output now, not after the inputs before it are timed.
pub(super) fn check(args: &Args) -> Result<Outputs> {
    let named = args.inputs.iter().chain(&args.baseline).chain(args.rays.files());
    let mut inputs: Vec<PathBuf> = named.cloned().collect();
    for path in &inputs {
        fs::metadata(path).with_context(|| format!("{}: cannot read it", path.display()))?;
    }
    inputs.extend(args.inputs.iter().map(|input| views(input)));

    let is_page = |path: &Path| ["html", "htm"].iter().any(|end| output::has_extension(path, end));
    if args.report.as_ref().is_some_and(|path| !is_page(path)) {
        return Err(flags::usage("the report is a web page: end its name with .html"));
    }
    let (mut files, mut new_folder) = (Vec::from_iter(args.report.clone()), None);
    if let Some(folder) = &args.rays.export_rays {
        let exports = exports(args, folder)?;
        if folder.is_dir() { files.extend(exports) } else { new_folder = Some(folder.clone()) }
    }
    let mut outputs = Outputs::check(&inputs, &files, new_folder.as_slice())?;

    // Inputs are timed one by one, so what they refer to has to be found beforehand. That takes a
    // load, and matters only if something would be replaced.
    if files.iter().any(|file| file.exists()) {
        for path in &args.inputs {
            let description = Description::read(path)?;
            let assembly = Assembly::build(&description, &BuildOptions::default())?;
            inputs.extend(output::named_inputs(None, &description));
            inputs.extend(output::loaded_inputs(&assembly.report));
        }
        outputs = Outputs::check(&inputs, &files, new_folder.as_slice())?;
    }
    if let Some(folder) = new_folder {
        fs::create_dir_all(&folder)
            .with_context(|| format!("{}: cannot create the folder", folder.display()))?;
    }
    Ok(outputs)
}

fn exports(args: &Args, folder: &Path) -> Result<Vec<PathBuf>> {
    let sets = args.rays.sets();
    if sets.is_empty() {
        return Err(flags::usage("--export-rays saves ray sets, and --rays names none"));
    }
    let mut stems = HashSet::new();
    if let Some(path) = args.inputs.iter().find(|path| !stems.insert(path.file_stem())) {
        let name = path.file_stem().unwrap_or_default().display();
        return Err(flags::usage(format!("two inputs would export as {name}: run them apart")));
    }
    let inputs = match args.inputs[..] {
        [] => Mesh::samples().map(|(name, ..)| name.into()).into(),
        _ => args.inputs.clone(),
    };
    let of_input = |input| sets.iter().map(move |set| export(folder, input, set.name()));
    Ok(inputs.iter().map(PathBuf::as_path).flat_map(of_input).collect())
}
