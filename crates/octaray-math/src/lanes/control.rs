//! One lane that stays one lane: the control that the SIMD back ends are compared with.
//!
//! With plain `f32` the compiler packs the x and y of a vector into one SIMD instruction.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Lanes, Sealed};

/// An `f32` whose arithmetic is never vectorised. `FUSED` is for back ends that have FMA.
#[derive(Clone, Copy)]
pub struct Control<const FUSED: bool>(f32);

impl<const FUSED: bool> Sealed for Control<FUSED> {}

/// Passes a result through an empty assembly block, which costs nothing and takes only a scalar.
#[inline(always)]
#[allow(unsafe_code, unused_mut)]
fn alone<const FUSED: bool>(mut value: f32) -> Control<FUSED> {
    // SAFETY: the block holds no instruction.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!("/* {} */", inout(xmm_reg) value, options(pure, nomem, nostack, preserves_flags));
    }
    // SAFETY: the block holds no instruction.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("/* {:s} */", inout(vreg) value, options(pure, nomem, nostack, preserves_flags));
    }
    Control(value)
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<const FUSED: bool> $operator for Control<FUSED> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                alone(self.0.$method(other.0))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl<const FUSED: bool> Neg for Control<FUSED> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

/// Methods that are those of `f32`.
macro_rules! forward {
    ($($method:ident($($other:ident),*) -> $output:ty = $wrap:path;)*) => {$(
        #[inline(always)]
        fn $method(self, $($other: Self),*) -> $output {
            $wrap(Lanes::$method(self.0, $($other.0),*))
        }
    )*};
}

impl<const FUSED: bool> Lanes for Control<FUSED> {
    const WIDTH: usize = 1;
    type Mask = bool;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(value)
    }
    #[inline(always)]
    fn load(values: &[f32]) -> Self {
        Self(values[0])
    }
    #[inline(always)]
    fn load_columns(rows: &[[f32; 8]]) -> [Self; 8] {
        rows[0].map(Self)
    }
    #[inline(always)]
    fn lanes(&self) -> &[f32] {
        self.0.lanes()
    }
    #[inline(always)]
    fn lanes_mut(&mut self) -> &mut [f32] {
        self.0.lanes_mut()
    }
    #[inline(always)]
    fn loose_mul_add(self, factor: Self, addend: Self) -> Self {
        if FUSED { alone(self.0.mul_add(factor.0, addend.0)) } else { self * factor + addend }
    }
    #[inline(always)]
    fn select(mask: bool, if_true: Self, if_false: Self) -> Self {
        if mask { if_true } else { if_false }
    }
    forward! {
        abs() -> Self = Self;
        sqrt() -> Self = alone;
        min(other) -> Self = alone;
        max(other) -> Self = alone;
        by_sign(if_negative, otherwise) -> Self = Self;
        and_bits(other) -> Self = Self;
        or_bits(other) -> Self = Self;
        xor_bits(other) -> Self = Self;
        lt(other) -> bool = bool::from;
        le(other) -> bool = bool::from;
        eq(other) -> bool = bool::from;
        bits_lt(other) -> bool = bool::from;
        bits_eq(other) -> bool = bool::from;
    }
}
