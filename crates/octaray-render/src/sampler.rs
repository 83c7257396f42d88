//! Low-discrepancy samples that depend only on the pixel, the sample's index, their number and the seed.
//!
//! The whole picture shares one 4D Sobol sequence. Pixels take runs of it in Morton order, so that
//! neighbours have complementary errors and the noise is blue (Ahmed and Wonka, "Screen-Space
//! Blue-Noise Diffusion of Monte Carlo Sampling Error via Hierarchical Ordering of Pixels", 2020).
//! Each further draw shuffles the sequence anew (Burley, "Practical Hash-based Owen Scrambling",
//! 2020).

use glam::Vec4;
use octaray_math::hash::hash;
use wide::i32x4;

/// One sample of one pixel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    /// The place in the sequence with its bits reversed, which is the form that the shuffle needs.
    reversed: u32,
    seed: u32,
}

/// The samples of one pixel.
#[derive(Clone, Copy)]
pub(crate) struct PixelSamples {
    seed: u32,
}

impl PixelSamples {
    pub(crate) fn new([x, y]: [u32; 2], seed: u64) -> PixelSamples {
        let seed = hash(hash(hash(seed as u32) ^ (seed >> 32) as u32) ^ (x | y << 16));
        PixelSamples { seed }
    }

    #[inline]
    pub(crate) fn get(self, index: u32) -> Sample {
        Sample { reversed: index.reverse_bits(), seed: self.seed }
    }
}

impl Sample {
    /// Four numbers in [0, 1). `x` and `y` are the best stratified pair.
    #[inline(always)]
    pub(crate) fn draw(self, dimension: u32) -> Vec4 {
        let seed = hash(self.seed.wrapping_add(dimension.wrapping_mul(0x9e37_79b9)));
        let bytes = shuffle(self.reversed, seed).to_le_bytes();
        let row = |i: usize| i32x4::from(SOBOL[i][usize::from(bytes[i])].map(u32::cast_signed));
        let shift = [0x2c1b_3c6d_u32, 0x297a_2d39, 0x85eb_ca6b, 0xc2b2_ae35];
        let shift = i32x4::from(shift.map(|factor| factor.wrapping_mul(seed).cast_signed()));
        let bits = (row(0) ^ row(1) ^ row(2) ^ row(3) ^ shift) >> 8_i32 & i32x4::splat(0xff_ffff);
        Vec4::from(bits.round_float().to_array()) * (1.0 / (1 << 24) as f32)
    }

    /// One of two samples that stand for this one, as if the pixel had twice as many.
    #[inline]
    pub(crate) fn half(self, which: u32) -> Sample {
        Sample { reversed: self.reversed >> 1 | which << 31, ..self }
    }
}

/// A permutation in which each bit depends only on those below it, so that aligned runs of the
/// sequence stay aligned runs. The constants are Vegdahl's ("Building a Better LK Hash", 2021).
#[inline]
fn shuffle(mut x: u32, seed: u32) -> u32 {
    x ^= x.wrapping_mul(0x3d20_adea);
    x = x.wrapping_add(seed).wrapping_mul(seed >> 16 | 1);
    x ^= x.wrapping_mul(0x0552_6c56);
    x ^ x.wrapping_mul(0x53a2_2864)
}

/// What each byte of a reversed index adds to the point. The sequence is linear in those bits.
static SOBOL: [[[u32; 4]; 256]; 4] = {
    let mut table = [[[0; 4]; 256]; 4];
    let mut dimension = 0;
    while dimension < 4 {
        let directions = directions(dimension);
        let mut entry = 0;
        while entry < 4 * 256 {
            let (byte, value) = (entry / 256, entry % 256);
            if value > 0 {
                let lowest = 8 * byte + usize::trailing_zeros(value) as usize;
                let rest = table[byte][value & (value - 1)][dimension];
                table[byte][value][dimension] = rest ^ scramble(directions[31 - lowest], dimension);
            }
            entry += 1;
        }
        dimension += 1;
    }
    table
};

/// Direction numbers from the polynomials x + 1, x^2 + x + 1 and x^3 + x + 1.
const fn directions(dimension: usize) -> [u32; 32] {
    let mut v = [0; 32];
    let mut i = 0;
    while i < 32 {
        v[i] = match (dimension, i) {
            (0, _) | (_, 0) | (3, 2) => 1 << (31 - i),
            (1, _) => v[i - 1] ^ v[i - 1] >> 1,
            (_, 1) => 3 << 30,
            (2, _) => v[i - 1] ^ v[i - 2] ^ v[i - 2] >> 2,
            _ => v[i - 2] ^ v[i - 3] ^ v[i - 3] >> 3,
        };
        i += 1;
    }
    v
}

/// Matoušek's linear scrambling, which keeps the strata and breaks up the lattice inside them.
const fn scramble(value: u32, dimension: usize) -> u32 {
    let (mut result, mut bit) = (value, 0);
    while bit < 32 {
        if value >> bit & 1 == 1 {
            result ^= hash(0x51ed + 32 * dimension as u32 + bit) & ((1 << bit) - 1);
        }
        bit += 1;
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pixel_has_one_sample_in_every_stratum() {
        for (pixel, dimension) in [([0, 0], 0), ([17, 900], 1), ([32_767, 32_767], 40)] {
            let samples = PixelSamples::new(pixel, 7);
            let points: Vec<Vec4> = (0..64).map(|i| samples.get(i).draw(dimension)).collect();
            let filled = |cell: &dyn Fn(Vec4) -> u32| {
                points.iter().fold(0_u64, |cells, &point| cells | 1 << cell(point))
            };
            for columns in [1, 2, 4, 8, 16, 32, 64] {
                let rows = 64 / columns;
                let cell =
                    |p: Vec4| (p.x * columns as f32) as u32 * rows + (p.y * rows as f32) as u32;
                assert_eq!(filled(&cell), u64::MAX);
            }
            assert_eq!(filled(&|p| (p.z * 64.0) as u32), u64::MAX);
            assert_eq!(filled(&|p| (p.w * 64.0) as u32), u64::MAX);
        }
    }

    #[test]
    fn draws_are_uncorrelated() {
        let samples = PixelSamples::new([3, 5], 0);
        for dimension in 1..20 {
            let products = (0..1 << 16).map(|i| {
                let sample = samples.get(i);
                (sample.draw(dimension - 1) * sample.draw(dimension)).as_dvec4()
            });
            let mean = products.sum::<glam::DVec4>() / 65_536.0;
            assert!((mean - 0.25).abs().max_element() < 0.003, "{mean}");
        }
    }
}
