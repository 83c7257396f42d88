//! Lane types, rays, boxes and exact arithmetic for Octaray.
//!
//! Kernels are written once over [`Lanes`] and reach a back end through [`Isa::run`].
//!
//! This crate is internal: any release may change its API. Depend on `octaray` instead.

mod aabb;
mod counter;
mod doubles;
mod expansion;
pub mod hash;
mod isa;
mod lanes;
pub mod morton;
mod packet;
mod ray;
mod vector;

mod sealed {
    /// Keeps other crates from implementing a trait whose results unsafe code relies on.
    pub trait Sealed {}
}

pub use aabb::Aabb;
pub use counter::{Counter, NoCounter};
pub use doubles::{Doubles, Truths};
pub use expansion::Expansion;
pub use isa::{Backend, Isa, IsaError, Portable, WithBackend};
pub use lanes::{Lanes, Mask, Octet, prefetch, prefetch_four_lines, set_bits};
pub use packet::{Hits, Rays};
pub use ray::Ray;
pub use vector::Vector;

/// The unit roundoff of `f32`, 2^-24: no rounding of a normal number has a larger relative error.
pub const ROUNDOFF: f32 = f32::EPSILON / 2.0;

/// Two to the given power, for constants. The exponent is from -126 to 127.
pub const fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}
