//! NumPy arrays, as `numpy.lib.format` defines them: rays in, hits out.

mod column;
mod header;
mod rays;
mod write;

pub use column::Column;
pub use rays::{RayArray, read_rays};
pub use write::{Element, Npz, write_rays};
