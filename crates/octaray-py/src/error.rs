//! The libraries' errors as exceptions.

use octaray_io::ErrorKind;
use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyValueError};

/// An error with an exception of the right class.
pub(crate) trait Raised {
    fn raised(self) -> PyErr;
}

/// Messages about memory pass through several crates as text.
fn by_message(error: impl ToString) -> PyErr {
    match error.to_string() {
        text if text.contains("not enough memory: ") => PyMemoryError::new_err(text),
        text => PyValueError::new_err(text),
    }
}

impl Raised for octaray::Error {
    fn raised(self) -> PyErr {
        by_message(self)
    }
}

impl Raised for octaray_io::Error {
    fn raised(self) -> PyErr {
        match &self.kind {
            // Python picks the subclass by the number.
            ErrorKind::Read(cause) => match cause.raw_os_error() {
                Some(number) if cfg!(unix) => PyOSError::new_err((number, self.to_string())),
                _ => std::io::Error::new(cause.kind(), self.to_string()).into(),
            },
            _ => by_message(self),
        }
    }
}

impl Raised for octaray_scene::Error {
    fn raised(self) -> PyErr {
        match self {
            Self::Io(error) => error.raised(),
            _ => by_message(self),
        }
    }
}

impl Raised for octaray_render::Error {
    fn raised(self) -> PyErr {
        match self {
            Self::Scene(error) => error.raised(),
            _ => by_message(self),
        }
    }
}

impl Raised for octaray_job::Error {
    fn raised(self) -> PyErr {
        match self {
            Self::Denoiser(_) => PyOSError::new_err(self.to_string()),
            _ => by_message(self),
        }
    }
}

/// Raises `MemoryError` if the system would refuse so many bytes, which would otherwise end the process.
pub(crate) fn require_memory(bytes: usize, what: &str) -> Result<(), PyErr> {
    octaray_scene::require_memory(bytes as u64, what, "raise the limit on memory, or ask for less")
        .map_err(by_message)
}
