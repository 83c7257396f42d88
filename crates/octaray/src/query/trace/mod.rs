//! The kernels: traversals joined to leaf tests, and the choice among them.
//!
//! A traversal improves the answers that it is given, so objects can be traced in turn. A batch goes
//! from `scene` through `instances` to `geometry`. At each tree, `kernel` divides it among the
//! traversals of a `target`.

mod bundle;
mod geometry;
mod instances;
mod judge;
mod kernel;
mod leaf;
mod scene;
mod set;
mod shape;
mod stream;
mod target;
mod tiles;

pub(crate) use kernel::Options;
pub(super) use scene::{one, scene};
