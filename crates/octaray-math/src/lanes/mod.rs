//! The operations that kernels may use, and their three back ends.
//!
//! `+`, `-`, `*`, `/` and `sqrt` round as IEEE 754 says on every back end, so a formula made of
//! them gives the same bits at every width.

#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
pub(crate) mod control;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod scalar;

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use crate::sealed::Sealed;

/// One truth value for each lane.
///
/// Traversals index nodes and stacks by what masks and [`Lanes`] return, so both traits are sealed:
///
/// ```compile_fail,E0277
/// use std::ops::{BitAnd, BitOr, Not};
///
/// #[derive(Clone, Copy)]
/// struct Foreign;
/// # impl BitAnd for Foreign { type Output = Self; fn bitand(self, _: Self) -> Self { self } }
/// # impl BitOr for Foreign { type Output = Self; fn bitor(self, _: Self) -> Self { self } }
/// # impl Not for Foreign { type Output = Self; fn not(self) -> Self { self } }
///
/// impl octaray_math::Mask for Foreign {
///     fn bits(self) -> u32 {
///         u32::MAX
///     }
///     fn from_bits(_: u32) -> Self {
///         Self
///     }
/// }
/// ```
pub trait Mask:
    Sealed + Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    /// Lane `i` as bit `i`.
    fn bits(self) -> u32;

    /// Bit `i` as lane `i`. Bits beyond the width are ignored.
    fn from_bits(bits: u32) -> Self;

    /// Whether any lane is true.
    #[inline(always)]
    fn any(self) -> bool {
        self.bits() != 0
    }
}

/// One, four or eight `f32` values that are operated on together.
///
/// Lanes also carry integer ids, as bit patterns that are only moved and compared.
pub trait Lanes:
    Sealed
    + Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + 'static
{
    /// The number of lanes.
    const WIDTH: usize;

    /// The result of a comparison. Comparisons with NaN are false.
    type Mask: Mask;

    /// The same value in every lane.
    fn splat(value: f32) -> Self;
    /// The first `WIDTH` values of a slice.
    fn load(values: &[f32]) -> Self;
    /// The columns of the first `WIDTH` rows.
    fn load_columns(rows: &[[f32; 8]]) -> [Self; 8];
    /// The lanes, in order.
    fn lanes(&self) -> &[f32];
    /// The lanes, in order.
    fn lanes_mut(&mut self) -> &mut [f32];

    /// The magnitude.
    fn abs(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// The smaller value. Back ends differ on NaN and on the sign of zero.
    fn min(self, other: Self) -> Self;
    /// The larger value. Back ends differ on NaN and on the sign of zero.
    fn max(self, other: Self) -> Self;
    /// `self * factor + addend`, rounded once or twice. For culling only, never for a result.
    fn loose_mul_add(self, factor: Self, addend: Self) -> Self;

    /// `self < other`
    fn lt(self, other: Self) -> Self::Mask;
    /// `self <= other`
    fn le(self, other: Self) -> Self::Mask;
    /// `self == other`
    fn eq(self, other: Self) -> Self::Mask;
    /// `if_true` where the mask is set, `if_false` elsewhere.
    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;
    /// `if_negative` where the sign bit of `self` is set, `otherwise` elsewhere.
    fn by_sign(self, if_negative: Self, otherwise: Self) -> Self;

    /// The bitwise and.
    fn and_bits(self, other: Self) -> Self;
    /// The bitwise or.
    fn or_bits(self, other: Self) -> Self;
    /// The bitwise exclusive or.
    fn xor_bits(self, other: Self) -> Self;
    /// Compares the bit patterns as `i32`.
    fn bits_lt(self, other: Self) -> Self::Mask;
    /// Compares the bit patterns.
    fn bits_eq(self, other: Self) -> Self::Mask;

    /// Runs code in a function of its own that has these lanes' instructions, as
    /// [`Backend::enter`](crate::Backend::enter) does.
    #[inline(never)]
    fn apart<R>(body: impl FnOnce() -> R) -> R {
        body()
    }

    /// Swaps lanes 0 and 1, 2 and 3, and so on. One lane stays as it is.
    #[inline(always)]
    fn swap_neighbours(self) -> Self {
        self
    }

    /// The smaller value, or either if both are negative or one is NaN. It can be quicker than `min`.
    #[inline(always)]
    fn loose_min(self, other: Self) -> Self {
        self.min(other)
    }

    /// The larger value, with the same freedom.
    #[inline(always)]
    fn loose_max(self, other: Self) -> Self {
        self.max(other)
    }

    /// `self > other`
    #[inline(always)]
    fn gt(self, other: Self) -> Self::Mask {
        other.lt(self)
    }

    /// `self >= other`
    #[inline(always)]
    fn ge(self, other: Self) -> Self::Mask {
        other.le(self)
    }

    /// The same bit pattern in every lane.
    #[inline(always)]
    fn splat_bits(bits: u32) -> Self {
        Self::splat(f32::from_bits(bits))
    }

    /// Each lane's index as its bit pattern.
    #[inline(always)]
    fn numbered() -> Self {
        Self::load(&[0, 1, 2, 3, 4, 5, 6, 7].map(f32::from_bits))
    }

    /// One lane. The index wraps around.
    #[inline(always)]
    fn lane(&self, index: usize) -> f32 {
        self.lanes()[index % Self::WIDTH]
    }

    /// Replaces one lane. The index wraps around.
    #[inline(always)]
    fn set_lane(&mut self, index: usize, value: f32) {
        self.lanes_mut()[index % Self::WIDTH] = value;
    }
}

/// Eight lanes, with the operations that move values between them.
pub trait Octet: Lanes {
    /// Whether those take an instruction or two. If not, they move one lane at a time.
    const PERMUTES: bool;

    /// Lane `i` of the result is the lane that hexadecimal digit `i` of `order` names.
    fn reorder(self, order: u32) -> Self;
    /// Lane `i` of the result is lane `j` of `self`, where lane `i` of `weights` is in
    /// `[2^(j + 1), 2^(j + 2))`.
    fn pick(self, weights: Self) -> Self;
    /// The sign bit of lane `i` as bit `i`.
    fn sign_bits(self) -> u32;
    /// Swaps rows and columns.
    fn transpose(rows: [Self; 8]) -> [Self; 8];

    /// Swaps the first four lanes with the last four.
    #[inline(always)]
    fn swap_halves(self) -> Self {
        self.reorder(0x3210_7654)
    }

    /// Moves the lanes named by the low eight `bits` to the front, in order.
    fn compress(self, bits: u32) -> Self;

    /// Each lane with its lowest byte from `other`, whose other bytes are zero.
    #[inline(always)]
    fn with_low_bytes(self, other: Self) -> Self {
        self.and_bits(Self::splat_bits(!0xff)).or_bits(other)
    }

    /// Writes [`compress`](Self::compress) of two rows, and returns how many lanes were named. What
    /// comes after those means nothing.
    #[inline(always)]
    fn write_compressed(rows: [Self; 2], bits: u32, [first, second]: [&mut [f32; 8]; 2]) -> usize {
        let count = COUNTS[bits as usize & 0xff] as usize;
        if Self::PERMUTES {
            (*first, *second) =
                (rows[0].compress(bits).to_array(), rows[1].compress(bits).to_array());
            return count;
        }
        let lanes = &COMPRESSING_INDICES.0[bits as usize & 0xff];
        let mut copy = |place: usize| {
            let lane = lanes[place] as usize;
            (first[place], second[place]) = (rows[0].lane(lane), rows[1].lane(lane));
        };
        // Few are set, as a rule, so this branch is predictable.
        (0..4).for_each(&mut copy);
        if count > 4 {
            (4..8).for_each(copy);
        }
        count
    }

    /// The lanes as an array.
    #[inline(always)]
    fn to_array(self) -> [f32; 8] {
        let mut values = [0.0; 8];
        values.copy_from_slice(self.lanes());
        values
    }
}

/// For each byte, the positions of its set bits.
static COMPRESSING_INDICES: Aligned<[[u32; 8]; 256]> = {
    let mut indices = [[0; 8]; 256];
    let mut bits: usize = 1;
    while bits < 256 {
        let mut place = 7;
        while place > 0 {
            indices[bits][place] = indices[bits & (bits - 1)][place - 1];
            place -= 1;
        }
        indices[bits][0] = bits.trailing_zeros();
        bits += 1;
    }
    Aligned(indices)
};

#[repr(align(32))]
struct Aligned<T>(T);

/// For each byte, how many bits are set. The baseline of x86-64 has no instruction for it.
static COUNTS: [u8; 256] = {
    let (mut counts, mut bits) = ([0; 256], 0);
    while bits < 256 {
        counts[bits] = bits.count_ones() as u8;
        bits += 1;
    }
    counts
};

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn set_bits(bits: impl Into<u64>) -> impl Iterator<Item = usize> {
    struct SetBits(u64);
    impl Iterator for SetBits {
        type Item = usize;

        #[inline(always)]
        fn next(&mut self) -> Option<usize> {
            if self.0 == 0 {
                return None;
            }
            let position = self.0.trailing_zeros() as usize;
            self.0 &= self.0 - 1;
            Some(position)
        }
    }
    SetBits(bits.into())
}

/// [`prefetch`] of the 256 bytes that a node takes.
#[inline(always)]
pub fn prefetch_four_lines<T>(start: *const T) {
    for line in 0..4 {
        prefetch(start.cast::<u8>().wrapping_add(64 * line));
    }
}

/// Asks for a cache line ahead of its use. The address need not be valid.
#[inline(always)]
#[allow(unsafe_code, clippy::not_unsafe_ptr_arg_deref)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes nothing that the program can see.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(readonly, nostack, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}
