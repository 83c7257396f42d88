//! Four and eight lanes from `wide`, on the instruction set of the build: SSE2, NEON or WASM.

use std::array::from_fn;

use bytemuck::cast;
use wide::{f32x4, f32x8, i32x4, i32x8};

#[cfg(target_arch = "aarch64")]
use super::neon::permute;
use super::{COMPRESSING_INDICES, Lanes, Mask, Octet, Sealed};

macro_rules! wide_lanes {
    ($float:ident, $integer:ident, $width:literal, $columns:ident) => {
        impl Sealed for $float {}

        impl Mask for $float {
            #[inline(always)]
            fn bits(self) -> u32 {
                self.to_bitmask() as u32
            }
            #[inline(always)]
            fn from_bits(bits: u32) -> Self {
                let own = $integer::from_array(from_fn(|lane| 1 << lane));
                cast(($integer::splat(bits as i32) & own).simd_eq(own))
            }
        }

        impl Lanes for $float {
            const WIDTH: usize = $width;
            type Mask = Self;

            #[inline(always)]
            fn splat(value: f32) -> Self {
                $float::splat(value)
            }
            #[inline(always)]
            fn load(values: &[f32]) -> Self {
                bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[..$width]))
            }
            #[inline(always)]
            fn load_columns(rows: &[[f32; 8]]) -> [Self; 8] {
                $columns(&rows[..$width])
            }
            #[inline(always)]
            fn lanes(&self) -> &[f32] {
                self.as_array()
            }
            #[inline(always)]
            fn lanes_mut(&mut self) -> &mut [f32] {
                self.as_mut_array()
            }
            #[inline(always)]
            fn abs(self) -> Self {
                $float::abs(self)
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                $float::sqrt(self)
            }
            #[inline(always)]
            fn min(self, other: Self) -> Self {
                self.fast_min(other)
            }
            #[inline(always)]
            fn max(self, other: Self) -> Self {
                self.fast_max(other)
            }
            #[inline(always)]
            fn loose_mul_add(self, factor: Self, addend: Self) -> Self {
                self.mul_add(factor, addend)
            }
            #[inline(always)]
            fn lt(self, other: Self) -> Self {
                self.simd_lt(other)
            }
            #[inline(always)]
            fn le(self, other: Self) -> Self {
                self.simd_le(other)
            }
            #[inline(always)]
            fn eq(self, other: Self) -> Self {
                self.simd_eq(other)
            }
            #[inline(always)]
            fn select(mask: Self, if_true: Self, if_false: Self) -> Self {
                $float::select(mask, if_true, if_false)
            }
            #[inline(always)]
            fn by_sign(self, if_negative: Self, otherwise: Self) -> Self {
                $float::select(self.is_sign_negative(), if_negative, otherwise)
            }
            #[inline(always)]
            fn and_bits(self, other: Self) -> Self {
                self & other
            }
            #[inline(always)]
            fn or_bits(self, other: Self) -> Self {
                self | other
            }
            #[inline(always)]
            fn xor_bits(self, other: Self) -> Self {
                self ^ other
            }
            #[inline(always)]
            fn swap_neighbours(self) -> Self {
                $float::from_array(from_fn(|lane| self.as_array()[lane ^ 1]))
            }
            #[inline(always)]
            fn bits_lt(self, other: Self) -> Self {
                cast(cast::<_, $integer>(self).simd_lt(cast::<_, $integer>(other)))
            }
            #[inline(always)]
            fn bits_eq(self, other: Self) -> Self {
                cast(cast::<_, $integer>(self).simd_eq(cast::<_, $integer>(other)))
            }
        }
    };
}

wide_lanes!(f32x4, i32x4, 4, columns_of_four);
wide_lanes!(f32x8, i32x8, 8, columns_of_eight);

#[inline(always)]
fn columns_of_four(rows: &[[f32; 8]]) -> [f32x4; 8] {
    let [a, b, c, d]: [[f32x4; 2]; 4] = cast([rows[0], rows[1], rows[2], rows[3]]);
    cast([f32x4::transpose([a[0], b[0], c[0], d[0]]), f32x4::transpose([a[1], b[1], c[1], d[1]])])
}

#[inline(always)]
fn columns_of_eight(rows: &[[f32; 8]]) -> [f32x8; 8] {
    let (low, high) = (columns_of_four(&rows[..4]), columns_of_four(&rows[4..]));
    from_fn(|column| cast([low[column], high[column]]))
}

/// Lane `i` of the result is the lane that the low three bits of index `i` name.
#[cfg(not(target_arch = "aarch64"))]
#[inline(always)]
fn permute(lanes: f32x8, indices: [u32; 8]) -> f32x8 {
    f32x8::from_array(from_fn(|lane| lanes.lane(indices[lane] as usize)))
}

impl Octet for f32x8 {
    const PERMUTES: bool = cfg!(target_arch = "aarch64");

    #[inline(always)]
    fn reorder(self, order: u32) -> Self {
        permute(self, from_fn(|lane| order >> (4 * lane)))
    }
    #[inline(always)]
    fn compress(self, bits: u32) -> Self {
        permute(self, COMPRESSING_INDICES.0[bits as usize & 0xff])
    }
    #[inline(always)]
    fn pick(self, weights: Self) -> Self {
        permute(self, from_fn(|lane| weights.lane(lane).to_bits() >> 23))
    }
    #[inline(always)]
    fn sign_bits(self) -> u32 {
        self.is_sign_negative().bits()
    }
    #[inline(always)]
    fn transpose(rows: [Self; 8]) -> [Self; 8] {
        columns_of_eight(&cast::<_, [[f32; 8]; 8]>(rows))
    }
}
