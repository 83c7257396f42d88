//! The GLB container.

use std::fmt::Display;

use crate::error::{Fault, Parsed};
use crate::{ErrorKind, Place};

const HEADER: usize = 12;

pub(super) fn other_version(version: impl Display) -> Fault {
    ErrorKind::Unsupported(format!("this is glTF version {version}; convert it to glTF 2.0")).into()
}

/// The JSON of a file, and its binary chunk if it is a GLB with one.
pub(super) fn split(bytes: &[u8]) -> Parsed<(&[u8], Option<&[u8]>)> {
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes, None));
    }
    let truncated = || {
        ErrorKind::Truncated("it ends inside a GLB chunk".into())
            .at(Place::Offset(bytes.len() as u64))
    };
    let word = |at: usize| {
        bytes
            .get(at..)
            .and_then(<[u8]>::first_chunk)
            .map(|&word| u32::from_le_bytes(word))
            .ok_or_else(truncated)
    };
    let chunk = |at: usize| {
        let length = word(at)? as usize;
        bytes.get(at + 8..).and_then(|rest| rest.get(..length)).ok_or_else(truncated)
    };
    let is = |at: usize, kind: &[u8; 4]| word(at + 4).map(|found| found.to_le_bytes() == *kind);

    let version = word(4)?;
    if version != 2 {
        return Err(other_version(version));
    }
    if !is(HEADER, b"JSON")? {
        return Err(ErrorKind::Invalid("the first GLB chunk is not JSON".into())
            .at(Place::Offset(HEADER as u64)));
    }
    let json = chunk(HEADER)?;
    let end = HEADER + 8 + json.len();
    // Not every writer counts the padding, or pads.
    let binary =
        [end, end.next_multiple_of(4)].into_iter().find(|&at| is(at, b"BIN\0").unwrap_or(false));
    if binary.is_none() && word(8)? as usize >= bytes.len() + 4 {
        return Err(truncated());
    }
    Ok((json, binary.map(chunk).transpose()?))
}
