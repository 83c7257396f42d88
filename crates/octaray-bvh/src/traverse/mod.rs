//! The four ways through a tree. Each is right for any rays; only its speed depends on them.

pub mod bundle;
mod cone;
mod memory;
pub mod packet;
mod queue;
pub mod single;
mod slot;
mod stack;
mod stacks;
pub mod stream;
mod trunk;

pub use memory::LeafData;
