//! Getting the bytes of a file.

use std::borrow::Cow;
use std::fs;
use std::path::Path;

use encoding_rs::UTF_8;

use crate::error::{Parsed, invalid};
use crate::source::Source;
use crate::{Error, ErrorKind};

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
    let bytes = Source::open(path).and_then(|source| Ok(source.whole()?.into_owned()));
    bytes.map_err(|fault| fault.in_file(path))
}

pub(crate) fn require_regular(path: &Path) -> Parsed<()> {
    match fs::metadata(path).map_err(ErrorKind::Read)? {
        about if about.is_file() => Ok(()),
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
