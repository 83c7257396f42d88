//! The bytes of a file, read a piece at a time, so that a large one is never in memory whole.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::cursor::Cursor;
use crate::error::{Fault, Parsed};
use crate::{ErrorKind, Place, input, limits};

/// About the length of a piece.
pub(crate) const PIECE: usize = 1 << 18;

/// A file, or bytes in its place.
#[derive(Clone)]
pub(crate) enum Source<'a> {
    /// The bytes of a file from `start` on.
    File {
        path: PathBuf,
        start: u64,
        length: usize,
    },
    Bytes(Cow<'a, [u8]>),
}

impl<'a> Source<'a> {
    pub(crate) fn open(path: &Path) -> Parsed<Self> {
        // Asked before opening, because opening a pipe can block for ever. Files under /proc claim to
        // be regular and empty, and some never end, so the length decides.
        let length = input::regular_length(path)?;
        let length = usize::try_from(length).ok().filter(|_| length <= limits::FILE_BYTES);
        let too_large =
            || format!("the file is larger than the limit of {} GiB", limits::FILE_BYTES >> 30);
        let length = length.ok_or_else(|| ErrorKind::TooLarge(too_large()))?;
        let source = Source::File { path: path.to_owned(), start: 0, length };
        input::refuse_lfs_pointer(&source.read(0..64)?)?;
        Ok(source)
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Source::File { length, .. } => *length,
            Source::Bytes(bytes) => bytes.len(),
        }
    }

    /// As much of a range as there is.
    pub(crate) fn read(&self, range: Range<usize>) -> Parsed<Cow<'_, [u8]>> {
        let range = range.start.min(self.len())..range.end.min(self.len());
        if let Source::Bytes(bytes) = self {
            return Ok(bytes[range].into());
        }
        let mut bytes = zeroed(range.len())?;
        self.reader()?(range.start, &mut bytes)?;
        Ok(bytes.into())
    }

    /// Something that fills slices with the bytes from given places on, which exist.
    pub(crate) fn reader(&self) -> Parsed<impl FnMut(usize, &mut [u8]) -> Parsed<()>> {
        let (mut file, start, bytes) = match self {
            Source::File { path, start, .. } => {
                (Some(File::open(path).map_err(ErrorKind::Read)?), *start, &[][..])
            }
            Source::Bytes(bytes) => (None, 0, &bytes[..]),
        };
        Ok(move |at: usize, into: &mut [u8]| {
            match &mut file {
                None => into.copy_from_slice(&bytes[at..][..into.len()]),
                Some(file) => (file.seek(SeekFrom::Start(start + at as u64)))
                    .and_then(|_| file.read_exact(into))
                    .map_err(ErrorKind::Read)?,
            }
            Ok(())
        })
    }

    /// All of it, for the formats that need that. It reads on all threads, because touching fresh
    /// memory takes as long as parsing it.
    pub(crate) fn whole(&self) -> Parsed<Cow<'_, [u8]>> {
        const PART: usize = 16 * PIECE;
        if let Source::Bytes(bytes) = self {
            return Ok(bytes[..].into());
        }
        let mut bytes = zeroed(self.len())?;
        let parts = bytes.par_chunks_mut(PART).enumerate();
        parts.try_for_each(|(index, part)| self.reader()?(index * PART, part))?;
        Ok(bytes.into())
    }

    /// The same as [`input::ascii_compatible`] text.
    pub(crate) fn ascii_compatible(&self) -> Parsed<Source<'_>> {
        Ok(match (self, encoding_rs::Encoding::for_bom(&self.read(0..3)?)) {
            (Source::Bytes(bytes), _) => Source::Bytes(input::ascii_compatible(bytes)),
            (_, None) => self.clone(),
            (&Source::File { ref path, start, length }, Some((_, mark @ 3))) => Source::File {
                path: path.clone(),
                start: start + mark as u64,
                length: length - mark,
            },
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

/// So many zeros, whose pages are untouched. `vec!` alone would abort where this returns an error.
fn zeroed(length: usize) -> Parsed<Vec<u8>> {
    Vec::<u8>::new().try_reserve_exact(length).map_err(|error| ErrorKind::Read(error.into()))?;
    Ok(vec![0; length])
}
