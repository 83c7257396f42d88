//! What can go wrong between a description and a picture.

use std::path::PathBuf;

/// A scene could not be built, rendered or saved. The message is complete.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] octaray_io::Error),
    /// An object has no valid geometry.
    #[error("object {}: {cause}", index + 1)]
    Object {
        /// Its place among the objects, from 0. The message counts from 1.
        index: usize,
        /// What is wrong with it.
        cause: octaray::Error,
    },
    /// A value is out of its range. The text names it and gives the range.
    #[error("{0}")]
    Invalid(String),
    /// A picture could not be encoded.
    #[error("{}: {cause}", path.display())]
    Picture {
        /// The output.
        path: PathBuf,
        /// Why not.
        cause: String,
    },
}

/// Fails with `message` unless `valid`.
pub(crate) fn require(valid: bool, message: impl Into<String>) -> Result<(), Error> {
    if valid { Ok(()) } else { Err(Error::Invalid(message.into())) }
}
