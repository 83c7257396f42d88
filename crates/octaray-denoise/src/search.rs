//! Where the library may be.

use std::env;
use std::path::{Path, PathBuf};

use crate::oidn::Library;
use crate::{Denoiser, Error};

pub(crate) const VARIABLE: &str = "OCTARAY_OIDN";

pub(crate) const NAMES: &[&str] = if cfg!(windows) {
    &["OpenImageDenoise.dll"]
} else if cfg!(target_os = "macos") {
    &["libOpenImageDenoise.2.dylib", "libOpenImageDenoise.dylib"]
} else {
    &["libOpenImageDenoise.so.2", "libOpenImageDenoise.so"]
};

/// Homebrew's folders, in which the loader does not look.
const FOLDERS: &[&str] =
    if cfg!(target_os = "macos") { &["/opt/homebrew/lib", "/usr/local/lib"] } else { &[] };

impl Denoiser {
    /// Loads the file that `OCTARAY_OIDN` names. If that is not set, it looks on the loader's path and
    /// in `CONDA_PREFIX`.
    pub fn load() -> Result<Denoiser, Error> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let library = if let Some(file) = variable(VARIABLE) {
            let failure = |cause| format!("the file in {VARIABLE} cannot be loaded ({cause})");
            Library::open(file.as_ref()).map_err(failure)
        } else {
            let inner = if cfg!(windows) { "Library/bin" } else { "lib" };
            let conda = variable("CONDA_PREFIX").map(|prefix| Path::new(&prefix).join(inner));
            let folders = conda.into_iter().chain(FOLDERS.iter().map(PathBuf::from));
            let files = folders.map(|folder| folder.join(NAMES[0])).filter(|file| file.exists());
            first_of(NAMES.iter().map(PathBuf::from).chain(files))
        };
        let library = library.map_err(Error::Missing)?;
        library.try_processor().map_err(Error::Processor)?;
        Ok(Denoiser(library))
    }
}

fn first_of(files: impl Iterator<Item = PathBuf>) -> Result<Library, String> {
    let mut failure = String::new();
    for file in files {
        match Library::open(&file) {
            Ok(library) => return Ok(library),
            // A file that is there tells more than a name that is not.
            Err(cause) if failure.is_empty() || file.exists() => failure = cause,
            Err(_) => {}
        }
    }
    Err(format!("it cannot be loaded ({failure})"))
}
