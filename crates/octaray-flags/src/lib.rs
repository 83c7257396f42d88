//! The flags of the `octaray` command that several commands share. The Python package takes the same
//! ones as keywords.
//!
//! This crate is internal: any release may change its API.

#![forbid(unsafe_code)]

mod picture;
mod time;
mod values;

pub use picture::{Image, Picture, Shot};
pub use time::{Timed, duration};
pub use values::{
    Building, Tracing, finite, isa, kernel, numbers, quality, real, start_threads, thread_count,
    usage,
};
