//! Gzip, with a limit on how far it may expand.

use std::io::{self, Read};

use flate2::bufread::MultiGzDecoder;

use crate::error::Parsed;
use crate::limits::{EXPANSION, FILE_BYTES, FREE_BYTES};
use crate::source::Source;
use crate::{ErrorKind, Place};

/// Bytes between two reports of progress.
const STEP: u64 = 4 << 20;

/// The source, or what it unpacks to if it is gzip.
pub(crate) fn unpacked(source: Source<'_>, progress: impl Fn(f32)) -> Parsed<Source<'_>> {
    if *source.read(0..3)? != [0x1f, 0x8b, 0x08] {
        return Ok(source);
    }
    Ok(Source::Bytes(inflate(&source.whole()?, progress)?.into()))
}

fn inflate(packed: &[u8], progress: impl Fn(f32)) -> Parsed<Vec<u8>> {
    let mut decoder = MultiGzDecoder::new(packed);
    let mut bytes = Vec::new();
    loop {
        let step = decoder.by_ref().take(STEP).read_to_end(&mut bytes);
        let used = (packed.len() - decoder.get_ref().len()) as u64;
        let kind = match step {
            Ok(0) => return Ok(bytes),
            // Judged against the input used so far, so that a bomb is refused at its start.
            Ok(_) if bytes.len() as u64 > FILE_BYTES.min(FREE_BYTES + EXPANSION * used) => {
                ErrorKind::TooLarge(format!(
                    "the gzip data expands past the limit of {EXPANSION} times its size or {} GiB; \
                     if you trust the file, unpack it first",
                    FILE_BYTES >> 30
                ))
            }
            Ok(_) => {
                progress(used as f32 / packed.len() as f32);
                continue;
            }
            Err(error) => match error.kind() {
                io::ErrorKind::UnexpectedEof => {
                    ErrorKind::Truncated("its gzip data ends early".into())
                }
                io::ErrorKind::OutOfMemory => ErrorKind::Read(error),
                _ => ErrorKind::Invalid(format!("the gzip data is damaged: {error}")),
            },
        };
        return Err(kind.at(Place::Offset(used)));
    }
}
