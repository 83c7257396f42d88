//! NumPy arrays, as `numpy.lib.format` defines them: rays and points in, results out.

mod column;
mod header;
mod rows;
mod write;

pub use column::Column;
pub use rows::{PointArray, RayArray, Rows, read_points, read_rays};
pub use write::{Element, Npz, write_rays};
