//! How much of its light the scene takes from the ground, where that changes slowly.
//!
//! One grid covers the whole ground, with its cells growing outwards. It takes fewer rays than the
//! pixels of a large picture would, and leaves no grain. Where its values bend too sharply to be
//! interpolated, as they do near what touches the ground, the samples keep their own rays.

use glam::Vec3A;
use octaray_math::{Lanes, Vector};

use super::Ground;
use crate::lanes::{columns, floor, index, indices, least, one, positive, splat};
use crate::warp::basis;

/// The cells along each side.
const CELLS: usize = 64;
const NODES: usize = CELLS + 1;

/// The greatest second difference that is interpolated, for a share of the light that is left. The error is about an eighth of it.
const BEND: f32 = 0.03;

/// A shadow whose channels differ by more than this, as they do behind glass, is left to rays too.
const TINT: f32 = 0.004;

pub(crate) struct OcclusionMap {
    center: Vec3A,
    /// From offsets to coordinates in which the scene's radius is 1.
    axes: [Vec3A; 2],
    /// At the four corners: the occlusion over [`falloff`], and the share that is left to rays.
    cells: Vec<[f32; 8]>,
}

/// What takes a point's coordinates into the unit disk. Occlusion falls about as its cube.
#[inline(always)]
fn falloff<F: Lanes>(x: F, y: F) -> F {
    F::splat(1.0) / (F::splat(1.0) + x * x + y * y).sqrt()
}

#[inline(always)]
fn cube<F: Lanes>(x: F) -> F {
    x * x * x
}

impl OcclusionMap {
    /// `occlusion` finds the share of the light that is lost at points of the ground.
    pub(crate) fn new(
        ground: &Ground,
        occlusion: impl FnOnce(&[Vec3A]) -> Vec<Vec3A>,
    ) -> OcclusionMap {
        let center = one(&ground.onto::<f32>(splat(ground.center)), 0);
        let axes = basis::<f32>(splat(ground.up)).map(|axis| one(&axis, 0));
        let places = Vec::from_iter((0..NODES * NODES).map(|node| {
            let [x, y] =
                [node % NODES, node / NODES].map(|step| 2.0 * step as f32 / CELLS as f32 - 1.0);
            let scale = 1.0 / (1.0 - x * x - y * y).max(0.01).sqrt();
            [x * scale, y * scale]
        }));
        let point = |&[x, y]: &[f32; 2]| center + (axes[0] * x + axes[1] * y) * ground.radius;
        let colors = occlusion(&Vec::from_iter(places.iter().map(point)));
        let values = Vec::from_iter(colors.iter().map(|color| color.y.max(0.0)));

        let around = |step: usize| step.saturating_sub(1)..(step + 2).min(NODES);
        let bends = |node: usize| {
            let is_inner =
                [node % NODES, node / NODES].iter().all(|step| (1..CELLS).contains(step));
            let bend = |step: usize| {
                (values[node - step] + values[node + step] - 2.0 * values[node]).abs()
            };
            let is_tinted = colors[node].max_element() - colors[node].min_element() > TINT;
            is_tinted || is_inner && bend(1).max(bend(NODES)) > BEND * (1.1 - values[node])
        };
        let nodes = Vec::from_iter(places.iter().enumerate().map(|(node, &[x, y])| {
            let is_rough =
                around(node / NODES).any(|y| around(node % NODES).any(|x| bends(y * NODES + x)));
            [values[node] / cube(falloff(x, y)), f32::from(is_rough)]
        }));
        let cell = |cell: usize| {
            let first = cell / CELLS * NODES + cell % CELLS;
            bytemuck::cast([0, 1, NODES, NODES + 1].map(|step| nodes[first + step]))
        };
        let cells = (0..CELLS * CELLS).map(cell).collect();
        OcclusionMap { center, axes: axes.map(|axis| axis / ground.radius), cells }
    }

    /// At points of the ground: the occlusion that it stands for, and the share that is left to rays.
    #[inline(always)]
    pub(crate) fn at<F: Lanes>(&self, point: Vector<F>) -> [F; 2] {
        let (offset, half) = (point - splat(self.center), F::splat(CELLS as f32 / 2.0));
        let (x, y) = (offset.dot(splat(self.axes[0])), offset.dot(splat(self.axes[1])));
        let (falloff, last) = (positive(falloff(x, y)), F::splat(CELLS as f32 - 0.001));
        let x = least(positive(x * falloff * half + half), last);
        let y = least(positive(y * falloff * half + half), last);
        let (column, row) = (floor(x), floor(y));
        let cell = indices(row * F::splat(CELLS as f32) + column);
        let corners = columns::<F>(|lane| self.cells[index(&cell, lane)]);
        let mut mixed = [F::splat(0.0); 2];
        for (which, mixed) in mixed.iter_mut().enumerate() {
            let [a, b, c, d] =
                [corners[which], corners[which + 2], corners[which + 4], corners[which + 6]];
            let (low, high) = (a + (b - a) * (x - column), c + (d - c) * (x - column));
            *mixed = low + (high - low) * (y - row);
        }
        let [occlusion, left] = mixed;
        [least(occlusion * cube(falloff), F::splat(1.0)) * (F::splat(1.0) - left), left]
    }
}
