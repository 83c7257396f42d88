//! The ways through a tree: four for rays, each right for any of them, and those for points.

pub mod bundle;
mod cone;
mod list;
mod memory;
pub mod packet;
pub mod points;
pub mod single;
mod stack;
pub mod wave;

pub use memory::LeafData;
