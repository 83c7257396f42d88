//! The kernels: traversals joined to leaf tests, and the choice among them.
//!
//! A traversal improves the answers that it is given, so objects can be traced in turn. A batch goes
//! from `scene` through `instances` to `geometry`. At each tree, `kernel` divides it among the
//! traversals of a `target`.

mod bundle;
mod curve;
mod doubts;
mod geometry;
mod habits;
mod instances;
mod judge;
mod kernel;
mod leaf;
mod occluders;
mod scene;
mod set;
mod shape;
mod stream;
mod target;
mod tiles;
mod walls;

pub(crate) use kernel::Options;
pub(super) use scene::{Chunks, chunks, one, scene};
