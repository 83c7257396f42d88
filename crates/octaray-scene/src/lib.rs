//! From files to scenes that Octaray can trace.
//!
//! [`load`] reads a mesh, a glTF model or a scene file, and builds its trees:
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("part.obj");
//! # std::fs::write(&path, "v 0 0 0\nv 4 0 0\nv 0 3 0\nf 1 2 3")?;
//! use octaray::Ray;
//!
//! let part = octaray_scene::load(&path)?;
//! let hit = part.scene.closest_hit(&Ray::new(part.narrow([1.0, 1.0, 5.0]), [0.0, 0.0, -1.0]));
//! assert_eq!(hit.map(|hit| hit.t), Some(5.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Description`] is a scene as plain data, which a program can also make itself, and
//! [`Assembly::build`] takes it from there. Its coordinates are f64. They are narrowed to f32
//! once, around an [origin](Assembly::origin) near most of the geometry.

#![forbid(unsafe_code)]

mod assembly;
#[doc(hidden)]
pub mod contents;
pub mod description;
mod digest;
mod error;
mod generate;
mod names;
mod options;
mod rays;
mod report;
pub mod scene_file;

pub use assembly::{Assembly, load};
pub use description::Description;
#[doc(hidden)]
pub use digest::Digest;
pub use error::Error;
#[doc(hidden)]
pub use error::require_memory;
pub use octaray_io::{Mesh, PointArray, RayArray};
pub use options::{BuildOptions, Stage};
pub use rays::Rays;
pub use report::{Report, Survey};
