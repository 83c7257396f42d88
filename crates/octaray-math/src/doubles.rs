//! A few `f64` values that are operated on together.
//!
//! Each operation is a loop over a short array, which the compiler makes one instruction of.

use std::array::from_fn;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// `N` values.
#[derive(Clone, Copy)]
pub struct Doubles<const N: usize>(pub [f64; N]);

/// A truth value for each: all ones or all zeros.
#[derive(Clone, Copy)]
pub struct Truths<const N: usize>([u64; N]);

macro_rules! operators {
    ($type:ident: $($operator:ident $name:ident),*) => {$(
        impl<const N: usize> $operator for $type<N> {
            type Output = Self;

            #[inline(always)]
            fn $name(self, other: Self) -> Self {
                Self(from_fn(|lane| self.0[lane].$name(other.0[lane])))
            }
        }
    )*};
}

operators!(Doubles: Add add, Sub sub, Mul mul, Div div);
operators!(Truths: BitAnd bitand, BitOr bitor);

impl<const N: usize> Neg for Doubles<N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(from_fn(|lane| -self.0[lane]))
    }
}

impl<const N: usize> Not for Truths<N> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(from_fn(|lane| !self.0[lane]))
    }
}

macro_rules! comparisons {
    ($($name:ident $operator:tt),*) => {$(
        #[doc = concat!("`self ", stringify!($operator), " other`")]
        #[inline(always)]
        pub fn $name(self, other: Self) -> Truths<N> {
            Truths(from_fn(|lane| if self.0[lane] $operator other.0[lane] { u64::MAX } else { 0 }))
        }
    )*};
}

impl<const N: usize> Doubles<N> {
    /// The same value in every lane.
    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; N])
    }

    /// The same numbers.
    #[inline(always)]
    pub fn widen(values: [f32; N]) -> Self {
        Self(from_fn(|lane| values[lane].into()))
    }

    /// The nearest `f32` numbers.
    #[inline(always)]
    pub fn narrow(self) -> [f32; N] {
        from_fn(|lane| self.0[lane] as f32)
    }

    /// The magnitudes.
    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(from_fn(|lane| self.0[lane].abs()))
    }

    /// The larger values, or `other` where one is NaN.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(from_fn(
            |lane| if self.0[lane] > other.0[lane] { self.0[lane] } else { other.0[lane] },
        ))
    }

    comparisons!(lt <, le <=, eq ==, gt >);
}

impl<const N: usize> Truths<N> {
    /// Bit `i` as lane `i`.
    #[inline(always)]
    pub fn from_bits(bits: u32) -> Self {
        Self(from_fn(|lane| if bits >> lane & 1 != 0 { u64::MAX } else { 0 }))
    }

    /// Lane `i` as bit `i`.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        (0..N).fold(0, |bits, lane| bits | self.0[lane] & 1 << lane) as u32
    }

    /// Whether any is true.
    #[inline(always)]
    pub fn any(self) -> bool {
        self.0.into_iter().fold(0, BitOr::bitor) != 0
    }

    /// `if_true` in the lanes that are true, and `if_false` elsewhere.
    #[inline(always)]
    pub fn select(self, if_true: Doubles<N>, if_false: Doubles<N>) -> Doubles<N> {
        let [yes, no] = [if_true, if_false].map(|values| values.0.map(f64::to_bits));
        Doubles(from_fn(|lane| f64::from_bits(yes[lane] & self.0[lane] | no[lane] & !self.0[lane])))
    }
}
