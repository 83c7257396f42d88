//! The kinds of picture file.

use std::path::Path;

use crate::error::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Png,
    Jpeg,
    Exr,
    Gif,
    Apng,
}

impl Format {
    /// The format that a path's extension names, in any letter case.
    pub(crate) fn of(path: &Path) -> Result<Format, Error> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Ok(Format::Png),
            Some("jpg" | "jpeg") => Ok(Format::Jpeg),
            Some("exr") => Ok(Format::Exr),
            Some("gif") => Ok(Format::Gif),
            Some("apng") => Ok(Format::Apng),
            _ => Err(Error::PictureName { path: path.into() }),
        }
    }

    /// Whether one file holds all the frames of a turntable.
    pub(super) fn is_animated(self) -> bool {
        matches!(self, Format::Gif | Format::Apng)
    }
}
