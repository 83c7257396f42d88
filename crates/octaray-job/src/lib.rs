//! From a renderer to files: pictures and animations, and renders that are cut up, stopped and put
//! together again without changing a bit.
//!
//! A [`Job`] is a picture or a turntable with its tiles and its fingerprint. A [`Task`] renders
//! all of it, or one [`Shard`] into a part file, and keeps a checkpoint on the way. [`merge`] joins
//! parts. Parts and checkpoints share one format, which `docs/cluster.md` describes.

#![forbid(unsafe_code)]

mod canvas;
mod checkpoint;
mod deliver;
mod error;
mod file;
mod job;
mod merge;
mod picture;
mod shard;
mod task;

pub use deliver::output_paths;
pub use error::{Error, Fault};
pub use job::Job;
pub use merge::merge;
pub use picture::{Animation, ImageFormat, frame_path, picture_paths, write_picture};
pub use shard::{InvalidShard, Shard};
pub use task::{Ending, Event, Outcome, Task};
