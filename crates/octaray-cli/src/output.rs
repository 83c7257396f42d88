//! Checks on output paths, made before the work starts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// Fails if the path cannot be written. It leaves no file open, so a kill leaves no litter.
pub(crate) fn check(path: &Path) -> Result<()> {
    octaray_io::Output::create(path)?;
    Ok(())
}

/// Fails if an output would replace one of the files that the command reads.
pub(crate) fn spare(inputs: &[PathBuf], outputs: &[PathBuf]) -> Result<()> {
    let inputs: HashSet<_> = inputs.iter().flat_map(|input| input.canonicalize()).collect();
    for output in outputs {
        ensure!(
            !output.canonicalize().is_ok_and(|output| inputs.contains(&output)),
            "{}: it is one of the inputs; give the output another name",
            output.display()
        );
    }
    Ok(())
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
