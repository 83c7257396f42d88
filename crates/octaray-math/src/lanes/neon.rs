//! What `wide` lacks on NEON.
#![allow(unsafe_code)]

use std::arch::aarch64::{uint8x16x2_t, vqtbl2q_u8};

use bytemuck::cast;
use wide::{f32x8, u32x4};

/// Lane `i` of the result is the lane that the low three bits of index `i` name.
#[inline(always)]
pub(super) fn permute(lanes: f32x8, indices: [u32; 8]) -> f32x8 {
    let ([low, high], [first, second]) = (cast::<_, [_; 2]>(lanes), cast::<_, [u32x4; 2]>(indices));
    let half = |indices: u32x4| {
        // The numbers of the lane's four bytes.
        let bytes = (indices & u32x4::splat(7)) * u32x4::splat(0x0404_0404);
        // SAFETY: NEON is part of AArch64.
        unsafe { vqtbl2q_u8(uint8x16x2_t(low, high), cast(bytes + u32x4::splat(0x0302_0100))) }
    };
    cast([half(first), half(second)])
}
