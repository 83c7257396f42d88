//! The file format of parts and checkpoints: a tiled EXR with one layer for each frame.
//!
//! Tiles pass through one at a time and stay compressed. So frames move from a checkpoint into a
//! part as they are, and no claim in a header decides how much memory reading takes.

mod read;
mod record;
mod write;

pub(crate) use read::PartFile;
pub(crate) use record::Record;
pub(crate) use write::{Sink, write};
