//! The tile renderer and scene files of Octaray.

#![forbid(unsafe_code)]

pub mod description;
mod film;
pub mod scene_file;

pub use description::Description;
pub use film::{Channel, Film, Rect};
