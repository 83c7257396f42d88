//! The four ways through a tree. Each is right for any rays; only its speed depends on them.

pub mod bundle;
mod cone;
pub mod packet;
pub mod single;
mod slot;
mod stack;
pub mod stream;
mod trunk;
