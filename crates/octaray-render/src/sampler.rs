//! Low-discrepancy samples that depend only on the pixel, the sample's index and the seed.
//!
//! Every draw of every pixel has a Sobol sequence of its own, shuffled and scrambled (Burley,
//! "Practical Hash-based Owen Scrambling", 2020). So the first 2^k samples of a pixel are stratified
//! for every k. It takes no tables, and so runs in lanes.

use octaray_math::Lanes;
use octaray_math::hash::{hash, unit};

const GOLDEN: u32 = 0x9e37_79b9;

/// The dimensions that one step of a path may draw from.
const STEP: u32 = 8;

/// One sample of one pixel in each lane, as bit patterns.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Sample<F> {
    /// The index with its bits reversed, which is the form that the shuffle needs.
    pub(crate) reversed: F,
    pub(crate) seed: F,
}

pub(crate) fn pixel_seed([x, y]: [u32; 2], seed: u64) -> u32 {
    hash(hash(hash(seed as u32) ^ (seed >> 32) as u32) ^ (x | y << 16))
}

impl Sample<f32> {
    /// The sample with other numbers, for a second ray that goes on beside the first.
    #[inline]
    pub(crate) fn branched(self) -> Self {
        Sample { seed: f32::from_bits(hash(self.seed.to_bits())), ..self }
    }
}

impl<F: Lanes> Sample<F> {
    /// The sample with fresh dimensions, for the next step of its path.
    #[inline(always)]
    pub(crate) fn advanced(mut self) -> Self {
        for lane in self.seed.lanes_mut() {
            *lane = f32::from_bits(lane.to_bits().wrapping_add(STEP.wrapping_mul(GOLDEN)));
        }
        self
    }

    /// From the bits of indices and of [pixels' seeds](pixel_seed).
    #[inline(always)]
    pub(crate) fn new(mut index: F, seed: F) -> Self {
        for lane in index.lanes_mut() {
            *lane = f32::from_bits(lane.to_bits().reverse_bits());
        }
        Sample { reversed: index, seed }
    }

    /// Four numbers in [0, 1). The first two are the best stratified pair.
    #[inline(always)]
    pub(crate) fn draw(self, dimension: u32) -> [F; 4] {
        let mut numbers = [[0.0; 8]; 4];
        for (lane, seed) in self.seed.lanes().iter().enumerate() {
            let seed = seed.to_bits().wrapping_add(dimension.wrapping_mul(GOLDEN));
            let [x, y, z, w] = point(self.reversed.lane(lane).to_bits(), hash(seed));
            (numbers[0][lane], numbers[1][lane]) = (unit(x), unit(y));
            (numbers[2][lane], numbers[3][lane]) = (unit(z), unit(w));
        }
        [F::load(&numbers[0]), F::load(&numbers[1]), F::load(&numbers[2]), F::load(&numbers[3])]
    }

    /// In the chosen lanes, one of two samples that stand for this one, as if the pixel had twice as
    /// many.
    #[inline(always)]
    pub(crate) fn half(self, lanes: F::Mask, which: u32) -> Self {
        let mut halved = self.reversed;
        for lane in halved.lanes_mut() {
            *lane = f32::from_bits(lane.to_bits() >> 1 | which << 31);
        }
        Sample { reversed: F::select(lanes, halved, self.reversed), ..self }
    }
}

/// Sobol's first two dimensions, and two more of a rank-1 lattice (Cools, Kuo and Nuyens, 2006).
#[inline(always)]
fn point(reversed: u32, seed: u32) -> [u32; 4] {
    let x = shuffle(reversed, seed);
    // The second dimension's matrix is Pascal's triangle.
    let mut y = x ^ (x & 0x5555_5555) << 1;
    y ^= (y & 0x3333_3333) << 2;
    y ^= (y & 0x0f0f_0f0f) << 4;
    y ^= (y & 0x00ff_00ff) << 8;
    y ^= y << 16;
    let [a, b] = [seed.wrapping_mul(0x2c1b_3c6d), seed.wrapping_mul(0x297a_2d39)];
    let [z, w] = [x.wrapping_mul(182_667), x.wrapping_mul(469_891)];
    [
        scramble(x, a, b << 9),
        scramble(y, b, a << 9),
        z.wrapping_add(a << 16),
        w.wrapping_add(b << 16),
    ]
}

/// A permutation in which each bit depends only on those below it, so that aligned runs of the
/// sequence stay aligned runs. The constants are Vegdahl's ("Building a Better LK Hash", 2021).
#[inline(always)]
fn shuffle(mut x: u32, seed: u32) -> u32 {
    x ^= x.wrapping_mul(0x3d20_adea);
    x = x.wrapping_add(seed).wrapping_mul(seed >> 16 | 1);
    x ^= x.wrapping_mul(0x0552_6c56);
    x ^ x.wrapping_mul(0x53a2_2864)
}

/// Flips each digit at random, and by some before it. That keeps the strata, and breaks up the
/// lattice inside them.
#[inline(always)]
fn scramble(value: u32, shift: u32, choice: u32) -> u32 {
    value ^ shift ^ (value >> 1 & choice) ^ (value >> 2 & !choice) ^ value >> 4
}

#[cfg(test)]
mod tests {
    use glam::Vec4;

    use super::*;

    fn draw(pixel: [u32; 2], index: u32, dimension: u32) -> Vec4 {
        let [index, seed] = [index, pixel_seed(pixel, 7)].map(f32::from_bits);
        Sample::new(index, seed).draw(dimension).into()
    }

    #[test]
    fn a_pixel_has_one_sample_in_every_stratum() {
        for (pixel, dimension) in [([0, 0], 0), ([17, 900], 1), ([32_767, 32_767], 40)] {
            let points: Vec<Vec4> = (0..64).map(|i| draw(pixel, i, dimension)).collect();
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
    fn the_first_sample_of_a_pixel_is_uniform_in_all_four_numbers() {
        let mut cells = [0_u32; 4096];
        for pixel in (0..1 << 20).map(|i| [i % 1024, i / 1024]) {
            let digits = draw(pixel, 0, 1).to_array().map(|u| (u * 8.0) as usize);
            cells[digits.into_iter().fold(0, |cell, digit| 8 * cell + digit)] += 1;
        }
        // Pearson's statistic has a mean of 4095 and a deviation of 90.
        let excess: f32 =
            cells.iter().map(|&n| (n as f32 - 256.0) * (n as f32 - 256.0) / 256.0).sum();
        assert!(excess < 4500.0, "{excess}");
    }

    #[test]
    fn draws_are_uncorrelated() {
        for dimension in 1..20 {
            let products = (0..1 << 16)
                .map(|i| (draw([3, 5], i, dimension - 1) * draw([3, 5], i, dimension)).as_dvec4());
            let mean = products.sum::<glam::DVec4>() / 65_536.0;
            assert!((mean - 0.25).abs().max_element() < 0.003, "{mean}");
        }
    }
}
