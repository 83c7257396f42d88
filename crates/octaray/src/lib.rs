//! Exact, reproducible SIMD ray tracing on the CPU.
//!
//! ```
//! use octaray::{Ray, Scene};
//!
//! let positions = [[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 3.0, 0.0]];
//! let scene = Scene::from_mesh(&positions, &[[0, 1, 2]])?;
//! let hit = scene.closest_hit(&Ray::new([1.0, 1.0, 5.0], [0.0, 0.0, -1.0]));
//! assert_eq!(hit.map(|hit| hit.t), Some(5.0));
//! # Ok::<(), octaray::Error>(())
//! ```
//!
//! - **Exact.** Whether a ray's line meets a triangle is decided exactly for the `f32` values given.
//! - **Identical.** Every [`Kernel`], [`Isa`] and thread count returns the same bits.
//! - **Fast in batches.** [`Scene::closest_hits`] and [`Scene::any_hits`] trace many rays together,
//!   on the current rayon pool. They are much faster than a loop over single rays.
//!
//! A [`Scene`] holds [`Object`]s, each of which places a shared [`Geometry`]. [`Scene::merged`] makes one
//! of many parts, and [`Scene::update`] moves them. [`Scene::query`] gives further options, such as a
//! filter, and [`Scene::surface`] the position and normal of a hit. [`Scene::point_query`] finds how far
//! points are from the surfaces, and whether they are inside.

#![forbid(unsafe_code)]

mod error;
mod options;
mod points;
mod query;
mod scene;
mod store;
mod surface;

pub use error::Error;
pub use glam;
pub use octaray_math::{Aabb, Isa, IsaError, Ray};
pub use options::{Choices, Kernel, Quality};
pub use points::{Nearest, PointQuery};
#[cfg(feature = "counters")]
pub use query::Counts;
pub use query::{Candidate, Hit, Query};
pub use scene::{Change, Object, Placed, Scene};
pub use store::{Geometry, Kind, LeftOut, TreeStats};
pub use surface::Surface;
