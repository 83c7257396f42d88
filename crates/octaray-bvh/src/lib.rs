//! The 8-wide bounding volume hierarchy of Octaray and its traversals.
//!
//! The builder sees only boxes, and each traversal takes the leaf test as a parameter. Every box
//! test errs only towards visiting, so all traversals reach every leaf that holds a hit.
//!
//! This crate is internal: any release may change its API. Depend on `octaray` instead.

mod buffer;
mod build;
mod enclose;
mod fold;
mod node;
mod parallel;
mod refit;
mod slab;
pub mod spare;
mod traverse;
mod tree;
mod validate;

pub use buffer::Buffer;
pub use build::{Clip, Reference, Settings, Splits, along_curve, build, build_fast};
pub use node::Leaf;
pub use parallel::parallel_map;
pub use slab::{Boxes, Slabs, widened};
pub use traverse::{LeafData, bundle, packet, points, single, wave};
pub use tree::{LeafRun, Tree};
