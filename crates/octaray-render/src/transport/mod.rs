//! Following rays from the camera to the light, a wave at a time.
//!
//! A wave is traced as one batch. Its rays are then sorted by what they met, and shaded in groups of
//! eight. Camera rays take the place of the paths that have ended, so the next wave is full again.
//!
//! What one sample adds up to, and in which order, never depends on the other samples of its wave:
//! each stage goes through the whole wave, and does one thing for each path. So any tiling gives the
//! same pixels.

mod arrivals;
mod batch;
mod bounces;
mod catchers;
mod direct;
mod features;
mod glass;
mod mapping;
mod misses;
mod occlusion;
mod path;
mod pilot;
mod plain;
mod shadows;
mod sketch;
mod sources;
mod stages;
mod strategy;
mod surfaces;
mod ties;
mod tracer;
mod veils;
mod vertices;
mod wave;

pub(crate) use batch::{Batch, Pixel};
pub(crate) use features::Features;
pub(crate) use mapping::map_occlusion;
pub(crate) use pilot::learn_guide;
pub(crate) use plain::partition;
pub(crate) use strategy::Strategy;
pub(crate) use wave::Stream;
