//! Intersection and distance tests of Octaray, written once for every SIMD width.
//!
//! This crate is internal: any release may change its API. Depend on `octaray` instead.

#![forbid(unsafe_code)]
#![cfg_attr(test, allow(clippy::disallowed_methods, reason = "the tests pin no bits"))]

mod cuboid;
mod disk;
mod implicit;
mod label;
mod plane;
pub mod point;
mod quad;
mod shape;
mod sphere;
pub mod triangle;

pub use cuboid::Cuboid;
pub use disk::Disk;
pub use implicit::{ExpressionError, Implicit};
pub use label::Label;
pub use plane::Plane;
pub use quad::Quad;
pub use shape::{Intersection, Shape, SurfacePoint};
pub use sphere::{Sphere, intersect_spheres, screen_spheres};
