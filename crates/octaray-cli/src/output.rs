//! What commands need to check their outputs, and to name them afterwards.
//!
//! Nothing can be written without an [`octaray_io::Outputs`]. A command asks for one before it
//! loads the scene, so that a mistake shows at once, and again when it knows all that was read.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use octaray_io::Outputs;
use octaray_job::Error;
use octaray_scene::{Description, Report};

use crate::flags;

/// The input itself and the files that its description names, whether or not they will be read.
pub(crate) fn named_inputs(input: Option<&Path>, description: &Description) -> Vec<PathBuf> {
    input.into_iter().map(PathBuf::from).chain(description.files()).collect()
}

/// The files that only loading finds: a model's material libraries, buffers and textures.
pub(crate) fn loaded_inputs(report: &Report) -> impl Iterator<Item = PathBuf> {
    report.files.iter().chain(&report.named_files).cloned()
}

/// Checks outputs whose folders will be [created](create_folder), and changes nothing.
pub(crate) fn check_early(
    inputs: &[PathBuf],
    files: &[PathBuf],
    folders: &[PathBuf],
) -> Result<()> {
    let check = || {
        // Where a file can be made, so can a folder.
        let new = BTreeSet::from_iter(files.iter().filter_map(|file| first_missing_folder(file)));
        let old = files.iter().filter(|file| first_missing_folder(file).is_none());
        let files = Vec::from_iter(new.into_iter().map(PathBuf::from).chain(old.cloned()));
        Outputs::check(inputs, &files, folders)
    };
    // A render that started together with this one may have made the folder in between.
    check().or_else(|_| check())?;
    Ok(())
}

/// Creates the folders on the way to a file.
pub(crate) fn create_folder(file: &Path) -> Result<()> {
    let Some(folder) = first_missing_folder(file).and(file.parent()) else { return Ok(()) };
    fs::create_dir_all(folder).with_context(|| format!("{}: cannot create it", folder.display()))
}

/// There is none if `..` follows it, as the file could then turn out to be an input.
fn first_missing_folder(file: &Path) -> Option<&Path> {
    let is_missing =
        |folder: &&Path| !folder.as_os_str().is_empty() && folder.symlink_metadata().is_err();
    let first = file.ancestors().skip(1).take_while(is_missing).last()?;
    let mut rest = file.strip_prefix(first).ok()?.components();
    rest.all(|part| part != Component::ParentDir).then_some(first)
}

/// Makes wrong usage of the errors that flags alone cause.
pub(crate) fn blame_flags(error: Error) -> anyhow::Error {
    match error {
        Error::PictureName { .. }
        | Error::PartName { .. }
        | Error::AnimatedLayers
        | Error::Depth { .. }
        | Error::NothingToDenoise(_)
        | Error::TimedShard
        | Error::Crop(_) => flags::usage(error),
        _ => error.into(),
    }
}

/// Whether the path ends in this extension, in any case.
pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Names the files for a closing line.
pub(crate) fn summary(files: &[PathBuf]) -> String {
    match files {
        [first, _, _, _, .., last] => {
            format!("{} files, {} to {}", files.len(), first.display(), last.display())
        }
        _ => files.iter().map(|file| file.to_string_lossy()).collect::<Vec<_>>().join(", "),
    }
}

/// The paths as JSON strings, which cannot hold every file name exactly.
pub(crate) fn names(files: &[PathBuf]) -> Vec<String> {
    files.iter().map(|file| file.display().to_string()).collect()
}
