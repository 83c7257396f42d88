//! Mesh, model and array files for Octaray.
//!
//! [`load`] reads OBJ, PLY, STL, OFF, glTF and GLB, plain or gzipped, into one [`Model`]. The crate
//! also reads rays and writes hits as NumPy arrays, and knows nothing of tracing or rendering.
//!
//! ```no_run
//! let model = octaray_io::load("bunny.ply.gz", &octaray_io::Options::default())?;
//! println!("{} triangles", model.measure().triangles);
//! # Ok::<(), octaray_io::Error>(())
//! ```
#![forbid(unsafe_code)]

mod error;
mod material;
mod mesh;
mod model;
mod pending;

pub use error::{Error, ErrorKind, Place};
pub use material::{AlphaMode, Material, Texture, Wrap};
pub use mesh::{Attribute, Indexing, Mesh};
pub use model::{Camera, Format, Instance, Light, LightKind, Model, Projection};
pub use pending::*;
