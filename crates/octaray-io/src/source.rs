//! The bytes of a file, read a piece at a time, so that a large one is never in memory whole.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use rayon::prelude::*;

use crate::cursor::Cursor;
use crate::error::{Fault, Parsed, invalid};
use crate::{ErrorKind, Place, input, limits};

/// About the length of a piece.
pub(crate) const PIECE: usize = 1 << 18;

/// A file, or bytes in its place.
#[derive(Clone)]
pub(crate) enum Source<'a> {
    /// The bytes of a file from an offset on.
    File(Arc<Opened>, usize),
    Bytes(Cow<'a, [u8]>),
}

/// A file, and what it was like when it was opened.
pub(crate) struct Opened {
    file: File,
    length: usize,
    modified: Option<SystemTime>,
}

impl Opened {
    /// Fills a slice with the bytes from an offset on, unless the file has been written to.
    fn fill(&self, bytes: &mut [u8], offset: usize) -> Parsed<()> {
        let read = read_at(&self.file, bytes, offset as u64);
        let now = self.file.metadata().map_err(ErrorKind::Read)?;
        if now.len() != self.length as u64 || now.modified().ok() != self.modified {
            return Err(invalid(
                "the file changed while it was being read; try again once it is complete",
            ));
        }
        Ok(read.map_err(ErrorKind::Read)?)
    }
}

#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(not(unix))]
fn read_at(mut file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = TURN.lock();
    io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
    io::Read::read_exact(&mut file, bytes)
}

impl<'a> Source<'a> {
    pub(crate) fn open(path: &Path) -> Parsed<Self> {
        // Asked before opening, because opening a pipe can block for ever. Files under /proc claim to
        // be regular and empty, and some never end, so the length decides.
        input::require_regular(path)?;
        let file = File::open(path).map_err(ErrorKind::Read)?;
        let about = file.metadata().map_err(ErrorKind::Read)?;
        let (length, modified) = (about.len(), about.modified().ok());
        let length = usize::try_from(length).ok().filter(|_| length <= limits::FILE_BYTES);
        let too_large =
            || format!("the file is larger than the limit of {} GiB", limits::FILE_BYTES >> 30);
        let length = length.ok_or_else(|| ErrorKind::TooLarge(too_large()))?;
        let source = Source::File(Arc::new(Opened { file, length, modified }), 0);
        input::refuse_lfs_pointer(&source.read(0..64)?)?;
        Ok(source)
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Source::File(file, start) => file.length - start,
            Source::Bytes(bytes) => bytes.len(),
        }
    }

    /// As much of a range as there is.
    pub(crate) fn read(&self, range: Range<usize>) -> Parsed<Cow<'_, [u8]>> {
        const PART: usize = 16 * PIECE;
        let range = range.start.min(self.len())..range.end.min(self.len());
        let (file, start) = match self {
            Source::File(file, start) => (file, start + range.start),
            Source::Bytes(bytes) => return Ok(bytes[range].into()),
        };
        // `vec!` would abort where this returns an error.
        Vec::<u8>::new()
            .try_reserve_exact(range.len())
            .map_err(|error| ErrorKind::Read(error.into()))?;
        let mut bytes = vec![0; range.len()];
        // On all threads, because touching fresh memory takes as long as parsing it.
        let parts = bytes.par_chunks_mut(PART).enumerate();
        parts.try_for_each(|(index, part)| file.fill(part, start + index * PART))?;
        Ok(bytes.into())
    }

    /// All of it, for the formats that need that.
    pub(crate) fn whole(&self) -> Parsed<Cow<'_, [u8]>> {
        self.read(0..self.len())
    }

    /// The same as [`input::ascii_compatible`] text.
    pub(crate) fn ascii_compatible(&self) -> Parsed<Source<'_>> {
        Ok(match (self, encoding_rs::Encoding::for_bom(&self.read(0..3)?)) {
            (Source::Bytes(bytes), _) => Source::Bytes(input::ascii_compatible(bytes)),
            (_, None) => self.clone(),
            (Source::File(file, start), Some((_, mark @ 3))) => {
                Source::File(file.clone(), start + mark)
            }
            _ => Source::Bytes(input::decode_text(&self.whole()?).into_owned().into_bytes().into()),
        })
    }

    /// A text from `start` on, in pieces of whole statements.
    pub(crate) fn pieces(&self, mut start: usize) -> Parsed<Vec<Range<usize>>> {
        let (mut pieces, mut reach) = (Vec::new(), 1 << 10);
        while start < self.len() {
            let from = self.len().min(start + PIECE);
            let text = self.read(from..from + reach)?;
            let mut cursor = Cursor::new(&text);
            // The first line is seen only in part, so whether it continues is unknown.
            cursor.next_line();
            while cursor.rest_of_line().iter().rfind(|&&byte| byte > b' ') == Some(&b'\\') {
                cursor.next_line();
            }
            cursor.next_line();
            if cursor.is_done() && from + text.len() < self.len() {
                reach *= 4;
                continue;
            }
            pieces.push(start..from + cursor.offset());
            (start, reach) = (from + cursor.offset(), 1 << 10);
        }
        Ok(pieces)
    }

    /// A line of the piece that starts at `start`, as a line of the whole text.
    #[cold]
    pub(crate) fn place(&self, start: usize, place: Place) -> Place {
        let Place::Line(mut line) = place else { return place };
        for from in (0..start).step_by(PIECE) {
            // The byte after it tells whether a last CR ends a line.
            let length = PIECE.min(start - from);
            let Ok(text) = self.read(from..from + length + 1) else {
                return Place::Offset(start as u64);
            };
            line += Cursor::starting_at(&text, length).line_ends();
        }
        Place::Line(line)
    }

    /// The same for the place of a fault.
    #[cold]
    pub(crate) fn locate(&self, start: usize, fault: Fault) -> Fault {
        fault.moved(|place| self.place(start, place))
    }
}
