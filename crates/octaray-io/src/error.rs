//! What can go wrong with a file, and where.

use std::fmt;
use std::path::{Path, PathBuf};

/// A file could not be read or written. The message is complete: it has the file, the place and
/// the cause.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {kind}", path.display(), place.map(|place| format!(", {place}")).unwrap_or_default())]
pub struct Error {
    /// The file at fault.
    pub path: PathBuf,
    /// Where in the file, if one place is to blame.
    pub place: Option<Place>,
    /// The cause.
    pub kind: ErrorKind,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused to read the file.
    #[error("cannot read it: {0}")]
    Read(std::io::Error),
    /// The operating system refused to write the file.
    #[error("cannot write it: {0}")]
    Write(std::io::Error),
    /// The file breaks the rules of its format.
    #[error("{0}")]
    Invalid(String),
    /// The file ends early. The text says in what.
    #[error("the file is truncated: {0}; copy or export it again")]
    Truncated(String),
    /// The file needs a feature that Octaray lacks.
    #[error("{0}")]
    Unsupported(String),
    /// The file is past one of the limits in `docs/formats.md`.
    #[error("{0}")]
    TooLarge(String),
    /// The file is valid but has no surface. The text says what it holds instead.
    #[error("no triangles: {0}")]
    NoTriangles(String),
    /// The file stands in for one that Git LFS has not fetched.
    #[error("this is a Git LFS pointer, not the file itself; fetch it with `git lfs pull`")]
    LfsPointer,
}

/// A position in a file, after any decompression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A line of text, counted from 1.
    Line(u64),
    /// A byte, counted from 0.
    Offset(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Line(line) => write!(f, "line {line}"),
            Place::Offset(offset) => write!(f, "byte {offset}"),
        }
    }
}

impl ErrorKind {
    pub(crate) fn in_file(self, path: &Path) -> Error {
        Fault::from(self).in_file(path)
    }

    pub(crate) fn at(self, place: Place) -> Fault {
        Fault(Box::new((Some(place), self)))
    }
}

/// An [`Error`] still without its file. It is boxed to keep the results of inner loops small.
#[derive(Debug)]
pub(crate) struct Fault(Box<(Option<Place>, ErrorKind)>);

pub(crate) type Parsed<T> = Result<T, Fault>;

impl Fault {
    pub(crate) fn in_file(self, path: &Path) -> Error {
        let (place, kind) = *self.0;
        Error { path: path.to_owned(), place, kind }
    }

    pub(crate) fn at(self, place: Place) -> Fault {
        self.0.1.at(place)
    }

    pub(crate) fn moved(mut self, to: impl FnOnce(Place) -> Place) -> Fault {
        self.0.0 = self.0.0.map(to);
        self
    }

    /// Says which part of the file was being read.
    pub(crate) fn within(mut self, part: impl fmt::Display) -> Fault {
        use ErrorKind::{Invalid, TooLarge, Truncated, Unsupported};
        match &mut self.0.1 {
            Invalid(text) | TooLarge(text) | Unsupported(text) => *text = format!("{part}: {text}"),
            Truncated(text) => *text = format!("{text}, in {part}"),
            _ => {}
        }
        self
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.1.fmt(f)
    }
}

impl From<ErrorKind> for Fault {
    fn from(kind: ErrorKind) -> Fault {
        Fault(Box::new((None, kind)))
    }
}

pub(crate) fn invalid(text: impl Into<String>) -> Fault {
    ErrorKind::Invalid(text.into()).into()
}

/// Quotes a file's own words for a message: short, and unable to control a terminal.
pub(crate) fn quote(bytes: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 120;
    let bytes = bytes.as_ref();
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST)]);
    let cut = if bytes.len() > LONGEST { "..." } else { "" };
    format!("`{}{cut}`", text.replace(char::is_control, "\u{fffd}"))
}
