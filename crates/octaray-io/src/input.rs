//! Getting the bytes of a file.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use encoding_rs::UTF_8;
use rayon::prelude::*;

use crate::error::{Parsed, invalid};
use crate::{Error, ErrorKind, limits};

/// Bytes between two reports of progress.
pub(crate) const STEP: u64 = 4 << 20;

/// Turns a text file's bytes into text: UTF-8, or UTF-16 after a byte-order mark.
pub(crate) fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// Reads a regular file as text: UTF-8, or UTF-16 after a byte-order mark.
pub fn read_text(path: impl AsRef<Path>) -> Result<String, Error> {
    Ok(decode_text(&read(path.as_ref())?).into_owned())
}

/// The bytes of a text mesh, in which ASCII is ASCII. Without a byte-order mark they stay as they
/// are, so that names in any legacy encoding remain distinct.
pub(crate) fn ascii_compatible(bytes: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, mark)) if encoding == UTF_8 => bytes[mark..].into(),
        Some(_) => decode_text(bytes).into_owned().into_bytes().into(),
        None => bytes.into(),
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    read_with_progress(path, |_| {}).map_err(|fault| fault.in_file(path))
}

pub(crate) fn read_with_progress(path: &Path, progress: impl Fn(f32)) -> Parsed<Vec<u8>> {
    // Asked before opening, because opening a pipe can block for ever.
    let length = regular_length(path)?;
    if length > limits::FILE_BYTES {
        let text = format!("the file is larger than the limit of {} GiB", limits::FILE_BYTES >> 30);
        return Err(ErrorKind::TooLarge(text).into());
    }
    // Files under /proc claim to be regular and empty, and some never end, so the length decides.
    let bytes = read_exactly(path, length, progress).map_err(ErrorKind::Read)?;
    refuse_lfs_pointer(&bytes)?;
    Ok(bytes)
}

/// Reads on all threads, because touching fresh memory takes as long as parsing it.
fn read_exactly(path: &Path, length: u64, progress: impl Fn(f32)) -> io::Result<Vec<u8>> {
    const PART: usize = STEP as usize;
    let length = usize::try_from(length).unwrap_or(usize::MAX);
    // `vec!` would abort where this returns an error.
    Vec::<u8>::new().try_reserve_exact(length)?;
    let mut bytes = vec![0; length];
    let wave = 4 * PART * rayon::current_num_threads();
    for (start, bytes) in (0..).step_by(wave).zip(bytes.chunks_mut(wave)) {
        bytes.par_chunks_mut(PART).enumerate().try_for_each(|(index, part)| {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start((start + index * PART) as u64))?;
            file.read_exact(part)
        })?;
        progress((start + bytes.len()) as f32 / length as f32);
    }
    Ok(bytes)
}

pub(crate) fn regular_length(path: &Path) -> Parsed<u64> {
    match fs::metadata(path).map_err(ErrorKind::Read)? {
        about if about.is_file() => Ok(about.len()),
        about if about.is_dir() => Err(invalid("this is a directory, not a file")),
        _ => Err(invalid("this is a device, pipe or socket; only regular files are read")),
    }
}

pub(crate) fn refuse_lfs_pointer(bytes: &[u8]) -> Parsed<()> {
    if bytes.starts_with(b"version https://git-lfs.github.com/spec/") {
        return Err(ErrorKind::LfsPointer.into());
    }
    Ok(())
}
