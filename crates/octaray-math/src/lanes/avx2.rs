//! Eight lanes on AVX2 and FMA.
//!
//! The type is its own proof of processor support: it has no name outside this crate, and code
//! meets it only as the type parameter that [`Isa::run`](crate::Isa::run) supplies after detection.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::{COMPRESSING_INDICES, Lanes, Mask, Octet, Sealed};

/// Eight `f32` values, or eight truth values of all ones or all zeros.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct F32x8(__m256);

impl Sealed for F32x8 {}

/// Defines inlined methods whose bodies are intrinsics on registers.
macro_rules! intrinsics {
    ($(fn $name:ident $(<$constant:ident>)? ($($parameters:tt)*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name $(<const $constant: i32>)? ($($parameters)*) -> $result {
            // SAFETY: this type is only ever instantiated where AVX2 and FMA were detected.
            unsafe { $body }
        }
    )*};
}

macro_rules! operators {
    ($($operator:ident $name:ident $intrinsic:ident;)*) => {$(
        impl $operator for F32x8 {
            type Output = Self;
            intrinsics! { fn $name(self, other: Self) -> Self { Self($intrinsic(self.0, other.0)) } }
        }
    )*};
}

operators! {
    Add add _mm256_add_ps;
    Sub sub _mm256_sub_ps;
    Mul mul _mm256_mul_ps;
    Div div _mm256_div_ps;
    BitAnd bitand _mm256_and_ps;
    BitOr bitor _mm256_or_ps;
}

impl Neg for F32x8 {
    type Output = Self;
    intrinsics! { fn neg(self) -> Self { Self(_mm256_xor_ps(self.0, Self::splat(-0.0).0)) } }
}

impl Not for F32x8 {
    type Output = Self;
    intrinsics! { fn not(self) -> Self { Self(_mm256_xor_ps(self.0, Self::splat_bits(!0).0)) } }
}

impl F32x8 {
    intrinsics! {
        fn integers(self) -> __m256i { _mm256_castps_si256(self.0) }
        fn from_integers(integers: __m256i) -> Self { Self(_mm256_castsi256_ps(integers)) }

        fn transpose_halves(a: __m256, b: __m256, c: __m256, d: __m256) -> [Self; 4] {
            let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
            let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
            [
                Self(_mm256_shuffle_ps::<0x44>(ab_low, cd_low)),
                Self(_mm256_shuffle_ps::<0xee>(ab_low, cd_low)),
                Self(_mm256_shuffle_ps::<0x44>(ab_high, cd_high)),
                Self(_mm256_shuffle_ps::<0xee>(ab_high, cd_high)),
            ]
        }

        fn four_columns<HALVES>(rows: &[Self; 8]) -> [Self; 4] {
            Self::transpose_halves(
                _mm256_permute2f128_ps::<HALVES>(rows[0].0, rows[4].0),
                _mm256_permute2f128_ps::<HALVES>(rows[1].0, rows[5].0),
                _mm256_permute2f128_ps::<HALVES>(rows[2].0, rows[6].0),
                _mm256_permute2f128_ps::<HALVES>(rows[3].0, rows[7].0),
            )
        }
    }
}

impl Mask for F32x8 {
    intrinsics! {
        fn bits(self) -> u32 { _mm256_movemask_ps(self.0) as u32 }
        fn from_bits(bits: u32) -> Self {
            let own = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
            let set = _mm256_and_si256(_mm256_set1_epi32(bits as i32), own);
            Self::from_integers(_mm256_cmpeq_epi32(set, own))
        }
    }
}

impl Lanes for F32x8 {
    const WIDTH: usize = 8;
    type Mask = Self;

    intrinsics! {
        fn splat(value: f32) -> Self { Self(_mm256_set1_ps(value)) }
        fn load(values: &[f32]) -> Self { Self(_mm256_loadu_ps(values[..8].as_ptr())) }
        fn abs(self) -> Self { Self(_mm256_andnot_ps(Self::splat(-0.0).0, self.0)) }
        fn sqrt(self) -> Self { Self(_mm256_sqrt_ps(self.0)) }
        fn min(self, other: Self) -> Self { Self(_mm256_min_ps(self.0, other.0)) }
        fn max(self, other: Self) -> Self { Self(_mm256_max_ps(self.0, other.0)) }
        fn loose_mul_add(self, factor: Self, addend: Self) -> Self {
            Self(_mm256_fmadd_ps(self.0, factor.0, addend.0))
        }
        fn lt(self, other: Self) -> Self { Self(_mm256_cmp_ps::<_CMP_LT_OQ>(self.0, other.0)) }
        fn le(self, other: Self) -> Self { Self(_mm256_cmp_ps::<_CMP_LE_OQ>(self.0, other.0)) }
        fn eq(self, other: Self) -> Self { Self(_mm256_cmp_ps::<_CMP_EQ_OQ>(self.0, other.0)) }
        fn by_sign(self, if_negative: Self, otherwise: Self) -> Self {
            Self(_mm256_blendv_ps(otherwise.0, if_negative.0, self.0))
        }
        fn xor_bits(self, other: Self) -> Self { Self(_mm256_xor_ps(self.0, other.0)) }
        fn swap_neighbours(self) -> Self { Self(_mm256_permute_ps::<0xb1>(self.0)) }
        // As integers they take one cycle, on any port.
        fn loose_min(self, other: Self) -> Self {
            Self::from_integers(_mm256_min_epi32(self.integers(), other.integers()))
        }
        fn loose_max(self, other: Self) -> Self {
            Self::from_integers(_mm256_max_epi32(self.integers(), other.integers()))
        }
        fn bits_lt(self, other: Self) -> Self {
            Self::from_integers(_mm256_cmpgt_epi32(other.integers(), self.integers()))
        }
        fn bits_eq(self, other: Self) -> Self {
            Self::from_integers(_mm256_cmpeq_epi32(self.integers(), other.integers()))
        }
    }

    #[inline(always)]
    fn load_columns(rows: &[[f32; 8]]) -> [Self; 8] {
        let mut loaded = [Self::splat(0.0); 8];
        for (lanes, row) in loaded.iter_mut().zip(&rows[..8]) {
            *lanes = Self::load(row);
        }
        Self::transpose(loaded)
    }
    #[inline(always)]
    fn apart<R>(body: impl FnOnce() -> R) -> R {
        <crate::isa::avx2::Avx2 as crate::Backend>::enter(body)
    }
    #[inline(always)]
    fn lanes(&self) -> &[f32] {
        bytemuck::cast_ref::<_, [f32; 8]>(&self.0)
    }
    #[inline(always)]
    fn lanes_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_mut::<_, [f32; 8]>(&mut self.0)
    }
    #[inline(always)]
    fn select(mask: Self, if_true: Self, if_false: Self) -> Self {
        mask.by_sign(if_true, if_false)
    }
    #[inline(always)]
    fn and_bits(self, other: Self) -> Self {
        self & other
    }
    #[inline(always)]
    fn or_bits(self, other: Self) -> Self {
        self | other
    }
}

impl Octet for F32x8 {
    const PERMUTES: bool = true;

    // The permute instruction reads only the low three bits of each index.
    intrinsics! {
        fn reorder(self, order: u32) -> Self {
            let shifts = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
            let indices = _mm256_srlv_epi32(_mm256_set1_epi32(order as i32), shifts);
            Self(_mm256_permutevar8x32_ps(self.0, indices))
        }
        fn compress(self, bits: u32) -> Self {
            let indices = COMPRESSING_INDICES.0[bits as usize & 0xff];
            Self(_mm256_permutevar8x32_ps(self.0, bytemuck::cast(indices)))
        }
        fn with_low_bytes(self, other: Self) -> Self {
            let low = _mm256_set1_epi32(0xff);
            Self::from_integers(_mm256_blendv_epi8(self.integers(), other.integers(), low))
        }
        fn pick(self, weights: Self) -> Self {
            Self(_mm256_permutevar8x32_ps(self.0, _mm256_srli_epi32::<23>(weights.integers())))
        }
    }

    #[inline(always)]
    fn sign_bits(self) -> u32 {
        self.bits()
    }
    #[inline(always)]
    fn transpose(rows: [Self; 8]) -> [Self; 8] {
        let [a, b, c, d] = Self::four_columns::<0x20>(&rows);
        let [e, f, g, h] = Self::four_columns::<0x31>(&rows);
        [a, b, c, d, e, f, g, h]
    }
}
