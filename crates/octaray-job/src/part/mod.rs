//! The file format of parts and checkpoints: a tiled EXR with one layer for each frame.
//!
//! Tiles pass through in batches, so no claim in a header decides how much memory reading takes.

mod read;
mod record;
mod write;

pub(crate) use read::PartFile;
pub(crate) use record::Record;
pub(crate) use write::{Sink, write};

/// Tiles that are compressed or decompressed together, and so are in memory twice.
pub(crate) const BATCH: usize = 256;
