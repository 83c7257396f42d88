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
//! A [`Scene`] holds [`Object`]s, each of which places a shared [`Geometry`]. [`Scene::query`] gives
//! further options, and [`Scene::surface`] the position and normal of a hit.

#![forbid(unsafe_code)]

mod all_hits;
#[cfg(feature = "counters")]
mod counts;
mod error;
mod geometry;
mod hit;
mod object;
mod options;
mod query;
mod scene;
mod set;
mod surface;
mod trace;

#[cfg(feature = "counters")]
pub use counts::Counts;
pub use error::Error;
pub use geometry::Geometry;
pub use glam;
pub use hit::Hit;
pub use object::Object;
pub use octaray_math::{Aabb, Isa, IsaError, Ray};
pub use options::{Choices, Kernel, Quality};
pub use query::Query;
pub use scene::Scene;
pub use set::TreeStats;
pub use surface::Surface;
