//! The four ways through a tree. Each is right for any rays; only its speed depends on them.

pub mod bundle;
mod cone;
mod memory;
pub mod packet;
pub mod single;
mod stack;
pub mod wave;

pub use memory::LeafData;
