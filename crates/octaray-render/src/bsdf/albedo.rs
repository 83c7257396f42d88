//! Tables of how much light a lobe reflects, whose rows are integrated when they are first needed.

use std::sync::OnceLock;

use glam::{Vec2, Vec3A};
use octaray_math::Vector;

use super::lobe::{Axes, Lobe};
use crate::lanes::splat;

/// The steps of a row, over the square root of the viewer's cosine.
const STEPS: usize = 32;

/// A table over the viewer's cosine and `N` parameters from 0 to 1, each with `SIDE` values. It
/// has `SIDE` to the power of `N` rows.
pub(super) struct Albedos<const N: usize, const SIDE: usize, const ROWS: usize> {
    rows: [OnceLock<Box<[Vec2; STEPS + 1]>>; ROWS],
    entry: fn(f32, [f32; N]) -> Vec2,
}

impl<const N: usize, const SIDE: usize, const ROWS: usize> Albedos<N, SIDE, ROWS> {
    pub(super) const fn new(entry: fn(f32, [f32; N]) -> Vec2) -> Self {
        assert!(ROWS == SIDE.pow(N as u32));
        Albedos { rows: [const { OnceLock::new() }; ROWS], entry }
    }

    #[inline]
    pub(super) fn at(&self, cos: f32, parameters: [f32; N]) -> Vec2 {
        let split = |value: f32, steps: usize| {
            let step = ((value * steps as f32) as i32).clamp(0, steps as i32 - 1);
            (step as usize, value * steps as f32 - step as f32)
        };
        let (column, across) = split(cos.max(0.0).sqrt(), STEPS);
        let cells = parameters.map(|value| split(value, SIDE - 1));
        let corners = (0..1 << N).map(|corner: usize| {
            let (mut row, mut weight) = (0, 1.0);
            for (axis, &(step, share)) in cells.iter().enumerate().rev() {
                row = row * SIDE + step + (corner >> axis & 1);
                weight *= if corner >> axis & 1 == 1 { share } else { 1.0 - share };
            }
            let row = self.rows[row].get_or_init(|| self.row(row));
            row[column].lerp(row[column + 1], across) * weight
        });
        corners.sum()
    }

    #[cold]
    fn row(&self, row: usize) -> Box<[Vec2; STEPS + 1]> {
        let value = |axis: usize| (row / SIDE.pow(axis as u32) % SIDE) as f32 / (SIDE - 1) as f32;
        let cos = |column: usize| ((column * column) as f32 / (STEPS * STEPS) as f32).max(1e-3);
        Box::new(std::array::from_fn(|column| {
            (self.entry)(cos(column), std::array::from_fn(value))
        }))
    }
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
