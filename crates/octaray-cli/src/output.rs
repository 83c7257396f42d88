//! What commands need to check their outputs, and to name them afterwards.
//!
//! Nothing can be written without an [`octaray_io::Outputs`]. A command asks for one before it
//! loads the scene, so that a mistake shows at once, and again when it knows all that was read.

use std::path::{Path, PathBuf};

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

/// Makes wrong usage of the errors that flags alone cause.
pub(crate) fn blame_flags(error: Error) -> anyhow::Error {
    match error {
        Error::PictureName { .. }
        | Error::PartName { .. }
        | Error::AnimatedLayers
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
