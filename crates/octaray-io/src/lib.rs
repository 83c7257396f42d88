//! Mesh, model and array files for Octaray.
//!
//! [`load`] reads OBJ, PLY, STL, OFF, 3MF, glTF and GLB, plain or gzipped, into one [`Model`]. The
//! crate also reads rays and points and writes results as NumPy arrays, and knows nothing of tracing
//! or rendering. `docs/formats.md` says what is read and states the limits.
//!
//! ```
//! use octaray_io::{Options, load_bytes};
//!
//! let square = b"v 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\nf 1 2 3 4\n";
//! let measures = load_bytes("square.obj", square, &Options::default())?.measure();
//! assert_eq!((measures.triangles, measures.area), (2, 4.0));
//! # Ok::<(), octaray_io::Error>(())
//! ```
#![forbid(unsafe_code)]

mod color;
mod cursor;
mod draft;
mod error;
mod foreign;
mod gltf;
mod gzip;
mod image;
mod input;
mod limits;
mod load;
mod loader;
mod material;
mod measure;
mod mesh;
mod model;
mod npy;
mod obj;
mod off;
mod output;
mod ply;
mod polygon;
mod reference;
mod region;
mod scalar;
mod source;
mod stl;
mod textures;
mod threemf;
mod transform;

pub use self::image::{Image, Pixels, read_image};
#[doc(hidden)]
pub use color::srgb_to_linear;
pub use error::{Error, ErrorKind, Place};
pub use input::read_text;
pub use load::{Budget, Options, load, load_bytes};
pub use material::{AlphaMode, Anisotropy, ClearCoat, Iridescence, Material, Sheen, Texture, Wrap};
pub use measure::{Measures, Placed, open_edges};
pub use mesh::{Attribute, Indexing, Mesh};
pub use model::{Camera, Format, Instance, Light, LightKind, Model, Projection};
pub use npy::{
    Column, Element, Npz, PointArray, RayArray, Rows, read_points, read_rays, write_rays,
};
pub use output::{Output, Outputs};
#[doc(hidden)]
pub use region::Region;
