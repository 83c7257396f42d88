//! Repeatable noise from integers.

/// Maps bits to [0, 1).
#[inline]
pub fn unit(bits: u32) -> f32 {
    (bits >> 8) as i32 as f32 / (1 << 24) as f32
}

/// Mixes the bits of a word, with the constants of Wellons's `lowbias32`.
#[inline]
pub const fn hash(mut x: u32) -> u32 {
    x = (x ^ x >> 16).wrapping_mul(0x7feb_352d);
    x = (x ^ x >> 15).wrapping_mul(0x846c_a68b);
    x ^ x >> 16
}
