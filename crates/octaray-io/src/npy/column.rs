//! The values of an array, collected before its turn in an archive has come.

use std::io::{self, Seek, Write};
use std::marker::PhantomData;
use std::path::PathBuf;

use atomic_write_file::AtomicWriteFile;

use super::Element;
use crate::{Error, ErrorKind, output};

/// A column holds about so many bytes in memory.
const HELD: usize = 4 << 20;

/// Values for [`Npz::add`](super::Npz::add). Beyond a few megabytes they wait in a temporary file beside
/// the archive.
pub struct Column<T> {
    archive: PathBuf,
    file: Option<AtomicWriteFile>,
    /// Those that come after the file's.
    bytes: Vec<u8>,
    pub(super) count: u64,
    kind: PhantomData<T>,
}

impl<T: Element> Column<T> {
    pub(super) fn new(archive: PathBuf) -> Self {
        Column { archive, file: None, bytes: Vec::new(), count: 0, kind: PhantomData }
    }

    /// Adds some at the end.
    pub fn extend(&mut self, values: impl IntoIterator<Item = T>) -> Result<(), Error> {
        for value in values {
            value.append_to(&mut self.bytes);
            self.count += 1;
        }
        self.spill().map_err(|error| ErrorKind::Write(error).in_file(&self.archive))
    }

    fn spill(&mut self) -> io::Result<()> {
        if self.bytes.len() >= HELD {
            let file =
                self.file.take().map_or_else(|| output::scratch_beside(&self.archive), Ok)?;
            self.file.insert(file).write_all(&self.bytes)?;
            self.bytes.clear();
        }
        Ok(())
    }

    pub(super) fn copy_to(self, out: &mut impl Write) -> io::Result<()> {
        if let Some(mut file) = self.file {
            file.rewind()?;
            io::copy(&mut io::BufReader::with_capacity(1 << 18, file), out)?;
        }
        out.write_all(&self.bytes)
    }
}
