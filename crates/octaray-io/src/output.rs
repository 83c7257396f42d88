//! Output files that spare the inputs, and are never seen half written.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::{Error, ErrorKind};

/// As in Linux.
const MOST_LINKS: usize = 40;

/// All that a command will write, checked against all that it reads. It is the only source of an
/// [`Output`].
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let [mesh, hits] = ["mesh.ply", "hits.npz"].map(|name| folder.path().join(name));
/// # std::fs::write(&mesh, "")?;
/// use octaray_io::Outputs;
///
/// let inputs = [mesh.clone()];
/// assert!(Outputs::check(&inputs, &[mesh], &[]).is_err());
/// let outputs = Outputs::check(&inputs, &[hits.clone()], &[])?;
/// outputs.create(&hits)?.commit()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Outputs {
    files: HashSet<PathBuf>,
    folders: Vec<PathBuf>,
}

impl Outputs {
    /// Checks that each of `files` can be written, and is neither one of `inputs` nor another
    /// output, under whatever name. It changes nothing.
    ///
    /// `folders` are those in which the command may create, replace and delete anything. They need
    /// not exist, and must hold no input and none of `files`.
    pub fn check(
        inputs: &[PathBuf],
        files: &[PathBuf],
        folders: &[PathBuf],
    ) -> Result<Outputs, Error> {
        let mut claims = Claims {
            // Its reader reports an input that is missing.
            inputs: inputs
                .iter()
                .filter_map(|path| Some((identity(path).ok()?, &**path)))
                .collect(),
            ..Claims::default()
        };
        for folder in folders {
            claims.add_folder(folder).map_err(|cause| cannot_write(folder, cause))?;
        }
        for file in files {
            claims.add_file(file).map_err(|cause| cannot_write(file, cause))?;
        }
        Ok(Outputs { files: files.iter().cloned().collect(), folders: folders.to_vec() })
    }

    /// Opens one of the files, or a file in one of the folders, which has to exist by then.
    pub fn create(&self, path: &Path) -> Result<Output, Error> {
        let is_checked = self.files.contains(path)
            || self.folders.iter().any(|folder| path.parent() == Some(folder));
        let target = if is_checked { target(path) } else { refuse("it is not a checked output") };
        let file = target.and_then(AtomicWriteFile::open).map_err(|e| cannot_write(path, e))?;
        Ok(Output { path: path.to_owned(), file: BufWriter::with_capacity(1 << 16, file) })
    }
}

/// The files met so far, each with the name under which the user gave it.
#[derive(Default)]
struct Claims<'a> {
    inputs: HashMap<Identity, &'a Path>,
    /// By folder and name, because a rename replaces a name: outputs that are hard links part.
    outputs: HashMap<(Identity, PathBuf), &'a Path>,
    /// The command's own folders, and those within them.
    owned: HashMap<Identity, &'a Path>,
    /// The folders that were found to take new files.
    writable: HashSet<Identity>,
}

impl<'a> Claims<'a> {
    fn add_file(&mut self, path: &'a Path) -> io::Result<()> {
        if let Some(input) = self.input_at(path) {
            let alias =
                if input == path { String::new() } else { format!(" ({})", input.display()) };
            return refuse(format!("it is one of the inputs{alias}; give the output another name"));
        }
        let target = target(path)?;
        let folder = identity(folder_of(&target))?;
        if let Some(owner) = self.owned.get(&folder) {
            let owner = owner.display();
            return refuse(format!("it leads into {owner}; give the output another name"));
        }
        self.claim(&target, path)?;
        if self.writable.insert(folder) {
            AtomicWriteFile::open(target)?.discard()?;
        }
        Ok(())
    }

    fn add_folder(&mut self, path: &'a Path) -> io::Result<()> {
        if folder_of(path).is_dir() {
            self.claim(path, path)?;
        }
        let mut unlisted = vec![path.to_owned()];
        while let Some(folder) = unlisted.pop() {
            self.owned.extend(identity(&folder).map(|identity| (identity, path)));
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                if let Some(input) = self.input_at(&entry.path()) {
                    let input = input.display();
                    return refuse(format!("it holds one of the inputs ({input}); move that out"));
                }
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    unlisted.push(entry.path());
                }
            }
        }
        Ok(())
    }

    fn input_at(&self, path: &Path) -> Option<&'a Path> {
        self.inputs.get(&identity(path).ok()?).copied()
    }

    fn claim(&mut self, target: &Path, path: &'a Path) -> io::Result<()> {
        let name = target.file_name().unwrap_or_default().into();
        match self.outputs.insert((identity(folder_of(target))?, name), path) {
            Some(other) => refuse(format!(
                "the output {} goes to the same place; rename one of them",
                other.display()
            )),
            None => Ok(()),
        }
    }
}

/// What all the names of a file have in common.
#[cfg(unix)]
type Identity = (u64, u64);
#[cfg(not(unix))]
type Identity = PathBuf;

#[cfg(unix)]
fn identity(path: &Path) -> io::Result<Identity> {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).map(|about| (about.dev(), about.ino()))
}

/// This misses hard links, but replacing one of them leaves the others as they were.
#[cfg(not(unix))]
fn identity(path: &Path) -> io::Result<Identity> {
    fs::canonicalize(path)
}

/// The file to replace or create. A symbolic link stays, and what it leads to is written.
fn target(path: &Path) -> io::Result<PathBuf> {
    // A rename replaces anything, so what must stay is refused here.
    match fs::metadata(path) {
        Ok(about) if about.is_dir() => return refuse("it is a folder"),
        Ok(about) if !about.is_file() => return refuse("it is a device, pipe or socket"),
        Ok(about) if about.permissions().readonly() => return refuse("it is read-only"),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let follow = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    let target = chain.take(MOST_LINKS + 1).last().unwrap_or_default();
    if target.to_string_lossy().trim_end_matches('.').ends_with(std::path::is_separator) {
        return refuse("it names a folder");
    }
    match folder_of(&target) {
        folder if folder.exists() => Ok(target),
        folder => refuse(format!("the folder {} does not exist", folder.display())),
    }
}

/// A file to write and read back, on the same disk as an output. It is gone once it is dropped.
pub(crate) fn scratch_beside(output: &Path) -> io::Result<AtomicWriteFile> {
    AtomicWriteFile::options().read(true).open(target(output)?)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn refuse<T>(why: impl Into<String>) -> io::Result<T> {
    Err(io::Error::other(why.into()))
}

fn cannot_write(path: &Path, cause: io::Error) -> Error {
    ErrorKind::Write(cause).in_file(path)
}

/// A buffered file that appears whole on [`Output::commit`], or not at all.
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    file: BufWriter<AtomicWriteFile>,
}

impl Output {
    /// Where the file will appear.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Puts the file in place of any older one.
    pub fn commit(self) -> Result<(), Error> {
        let file = self.file.into_inner().map_err(io::IntoInnerError::into_error);
        file.and_then(AtomicWriteFile::commit).map_err(|cause| cannot_write(&self.path, cause))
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
