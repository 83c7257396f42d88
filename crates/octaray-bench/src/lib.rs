//! Ray sets, timing and reports for benchmarking Octaray.
//!
//! A [`Workload`] is a list of rays, such as one of the seeded [`RaySet`]s seen from a
//! [`View`]. Contenders take turns at it through [`interleave`], their [`Answers`] are compared,
//! and their times are summed up as an [`Interval`]. The `suite` module puts these together into
//! the benchmark that `octaray bench` runs.
#![forbid(unsafe_code)]

mod answers;
mod error;
#[cfg(feature = "machine")]
mod machine;
mod meshes;
mod pairs;
mod rays;
#[cfg(feature = "suite")]
pub mod suite;
mod timing;
mod view;

pub use answers::Answers;
pub use error::Error;
#[cfg(feature = "machine")]
pub use machine::Machine;
pub use meshes::Mesh;
pub use pairs::{Pairs, Test};
pub use rays::{Question, RaySet, Workload};
pub use timing::{Interval, interleave};
pub use view::View;
