//! Tables of how much light a lobe reflects, whose rows are integrated when they are first needed.

use std::sync::OnceLock;

use glam::{Vec2, Vec3A, Vec4};
use octaray_math::{Lanes, Vector};

use super::lobe::{Axes, Lobe};
use crate::lanes::{by_lane, floor, index, indices, least, positive, saturate, splat};

/// The steps of a row, over the square root of the viewer's cosine.
const STEPS: usize = 32;

type Row = [[f32; 2]; STEPS + 1];

/// A table over the viewer's cosine and `N` parameters from 0 to 1, each with `SIDE` values. It
/// has `SIDE` to the power of `N` rows.
pub(super) struct Albedos<const N: usize, const SIDE: usize, const ROWS: usize> {
    rows: [OnceLock<Box<Row>>; ROWS],
    entry: fn(f32, [f32; N]) -> Vec2,
}

impl<const N: usize, const SIDE: usize, const ROWS: usize> Albedos<N, SIDE, ROWS> {
    pub(super) const fn new(entry: fn(f32, [f32; N]) -> Vec2) -> Self {
        assert!(ROWS == SIDE.pow(N as u32));
        Albedos { rows: [const { OnceLock::new() }; ROWS], entry }
    }

    #[inline(always)]
    pub(super) fn at<F: Lanes>(&self, cos: F, parameters: [F; N]) -> [F; 2] {
        let (one, zero) = (F::splat(1.0), F::splat(0.0));
        let ((column, across), mut cells) = (split(positive(cos).sqrt(), STEPS), [(zero, zero); N]);
        for (cell, value) in cells.iter_mut().zip(parameters) {
            *cell = split(value, SIDE - 1);
        }
        let (column, mut sums) = (indices(column), [zero; 2]);
        for corner in 0..1 << N {
            let (mut row, mut weight) = (zero, one);
            for (axis, &(step, share)) in cells.iter().enumerate().rev() {
                row = row * F::splat(SIDE as f32) + step + F::splat((corner >> axis & 1) as f32);
                weight = weight * if corner >> axis & 1 == 1 { share } else { one - share };
            }
            let row = indices(row);
            let [x, y, next_x, next_y] = by_lane::<F>(
                #[inline(always)]
                |lane| {
                    let row = index(&row, lane);
                    let row = self.rows[row].get_or_init(|| self.row(row));
                    Vec4::from_slice(&row.as_flattened()[2 * index(&column, lane)..])
                },
            );
            sums[0] = sums[0] + (x + (next_x - x) * across) * weight;
            sums[1] = sums[1] + (y + (next_y - y) * across) * weight;
        }
        sums
    }

    #[cold]
    fn row(&self, row: usize) -> Box<Row> {
        let value = |axis: usize| (row / SIDE.pow(axis as u32) % SIDE) as f32 / (SIDE - 1) as f32;
        let cos = |column: usize| ((column * column) as f32 / (STEPS * STEPS) as f32).max(1e-3);
        Box::new(std::array::from_fn(|column| {
            (self.entry)(cos(column), std::array::from_fn(value)).into()
        }))
    }
}

/// Which of so many steps from 0 to 1 a value is in, and where in it.
#[inline(always)]
fn split<F: Lanes>(value: F, steps: usize) -> (F, F) {
    let place = saturate(value) * F::splat(steps as f32);
    let step = least(floor(place), F::splat((steps - 1) as f32));
    (step, place - step)
}

/// The red and green albedo of a lobe that faces +Z, to a viewer in the XZ plane.
pub(super) fn integrate(lobe: &impl Lobe<f32>, cos: f32) -> Vec2 {
    // A Fibonacci lattice.
    const SAMPLES: u32 = 610;
    const STRIDE: u32 = 377;
    let to_viewer = Vector::new((1.0 - cos * cos).sqrt(), 0.0, cos);
    let axes = Axes { normal: splat(Vec3A::Z), to_viewer };
    let weights = (0..SAMPLES).filter_map(|i| {
        let [u, v] = [i, i * STRIDE % SAMPLES].map(|i| (i as f32 + 0.5) / SAMPLES as f32);
        let light = lobe.eval(&axes, lobe.sample(&axes, [u, v, 0.0]).0);
        (light.density > 0.0).then(|| Vec2::new(light.value.x, light.value.y) / light.density)
    });
    weights.sum::<Vec2>() / SAMPLES as f32
}
