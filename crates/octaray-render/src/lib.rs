//! The tile renderer and scene files of Octaray.

#![forbid(unsafe_code)]

pub mod description;
mod film;

pub use description::Description;
pub use film::{Channel, Film, Rect};
