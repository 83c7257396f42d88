//! Keeping a folder to one process.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

const NAME: &str = "lock";
const ATTEMPTS: usize = 100;

/// The system's lock on a file in a folder. It ends with the process, however that ends.
pub(crate) struct Lock {
    folder: PathBuf,
    file: Option<File>,
}

impl Lock {
    /// Creates the folder if need be. Returns nothing if another process has it.
    pub(crate) fn take(folder: &Path) -> io::Result<Option<Lock>> {
        let path = folder.join(NAME);
        // A holder that is leaving can take the file or the folder away between any two steps.
        for attempt in 1..=ATTEMPTS {
            // NFS locks only a file that is open for writing.
            let open = |()| File::options().append(true).create(true).open(&path);
            let file = match fs::create_dir_all(folder).and_then(open) {
                Err(_) if attempt < ATTEMPTS => continue,
                opened => opened?,
            };
            // Any other error means a file system without locks, where a render goes on unguarded.
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                break;
            }
            if is_at(&file, &path) {
                return Ok(Some(Lock { folder: folder.into(), file: Some(file) }));
            }
        }
        Ok(None)
    }

    /// Deletes all else in the folder, so that the folder goes with the lock.
    pub(crate) fn clear(self) -> io::Result<()> {
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                fs::remove_dir_all(entry.path())?;
            } else if entry.file_name() != NAME {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.folder.join(NAME));
        // NFS keeps a deleted file in its folder for as long as it is open.
        self.file = None;
        // This removes only an empty folder.
        let _ = fs::remove_dir(&self.folder);
    }
}

#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    matches!((file.metadata(), path.metadata()), (Ok(a), Ok(b)) if a.ino() == b.ino())
}

#[cfg(not(unix))]
fn is_at(_: &File, path: &Path) -> bool {
    path.exists()
}
