//! The triangle test of Möller and Trumbore (1997), made exact.
//!
//! [`filter`] decides nearly every pair of a ray and a triangle in `f32` lanes, and names the lanes
//! in which rounding could have changed the answer. [`settle`] decides those. Together they are one
//! function of the ray and the triangle, whatever the width. `docs/exactness.md` derives the bounds.

mod edge_planes;
pub(crate) mod exact;
mod fallback;
mod filter;
mod screen;
mod stored;
mod triple;
mod zeros;

pub use edge_planes::EdgePlanes;
pub use exact::{Perturbation, faces, has_area, rounded_det, runs_within};
pub use fallback::{Crossing, Crossings, settle, settle_lanes};
pub use filter::{Filtered, behind, filter};
pub use screen::{Shear, Sheared, screen};
pub use stored::Triangles;

/// Hits farther than this are not reported: a box test could overflow on the way to them.
const MAX_T: f32 = octaray_math::power_of_two(126);

/// Added to each norm in an error bound, so that the bound also covers underflow.
const NORM_FLOOR: f32 = octaray_math::power_of_two(-30);
