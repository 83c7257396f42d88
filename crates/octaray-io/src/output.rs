//! Output files that are never seen half written.

use std::fs;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::{Error, ErrorKind};

/// A buffered file that appears whole on [`Output::commit`], or not at all.
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    file: BufWriter<AtomicWriteFile>,
}

impl Output {
    /// Opens the output, so that a path that cannot be written is reported before the work starts.
    pub fn create(path: impl AsRef<Path>) -> Result<Output, Error> {
        let path = path.as_ref();
        let file = target(path)
            .and_then(AtomicWriteFile::open)
            .map_err(|error| ErrorKind::Write(error).in_file(path))?;
        Ok(Output { path: path.to_owned(), file: BufWriter::with_capacity(1 << 16, file) })
    }

    /// Where the file will appear.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Puts the file in place of any older one.
    pub fn commit(self) -> Result<(), Error> {
        let file = self.file.into_inner().map_err(io::IntoInnerError::into_error);
        file.and_then(AtomicWriteFile::commit)
            .map_err(|error| ErrorKind::Write(error).in_file(&self.path))
    }
}

/// The file to replace. A rename replaces anything, so what must stay is refused here.
fn target(path: &Path) -> io::Result<PathBuf> {
    let refuse = |why: &str| Err(io::Error::other(why));
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    match fs::metadata(path) {
        Ok(about) if about.is_dir() => refuse("it is a folder"),
        Ok(about) if !about.is_file() => refuse("it is a device, pipe or socket"),
        Ok(about) if about.permissions().readonly() => refuse("it is read-only"),
        // A symbolic link stays, and what it leads to is replaced.
        Ok(_) => fs::canonicalize(path),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        Err(_) if path.to_string_lossy().ends_with(std::path::is_separator) => {
            refuse("it names a folder")
        }
        Err(_) => match folder.filter(|folder| !folder.exists()) {
            Some(folder) => refuse(&format!("the folder {} does not exist", folder.display())),
            None => Ok(path.to_owned()),
        },
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for Output {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
