//! Sending more bounces where the light of a room comes from, such as a patch of sun or a doorway.
//!
//! Each cell of a grid, for each way that surfaces face, has a density over the two numbers that
//! choose a bounce. It only warps those numbers, and the path is weighed by its inverse. So a poor
//! guide costs noise, and adds no bias (Guo and others, "Primary Sample Space Path Guiding", 2018).

mod training;

use glam::Vec3A;
use octaray_math::{Lanes, Vector};

pub(crate) use self::training::Step;
use crate::lanes::{GROUP, columns, floor, index, indices, least, positive, splat};

/// The bins of each number.
const BINS: usize = 8;
/// By the axis that a normal is nearest to, its sign, and the sign of its Z, on which its
/// [basis](crate::warp::basis) depends.
const FACINGS: usize = 12;

/// Where each bin ends, from above 0 to 1.
type Shares = [f32; BINS];

#[derive(Clone, Copy)]
struct Table {
    /// For the second number.
    outer: Shares,
    /// For the first, in each of those bins.
    inner: [Shares; BINS],
}

struct Grid {
    corner: Vec3A,
    /// The cells in a unit of length.
    scale: f32,
    /// The cells along each axis.
    counts: Vec3A,
}

pub(crate) struct Guide {
    grid: Grid,
    /// For each cell, an index into the tables. The first of those is even.
    cells: Vec<u16>,
    tables: Vec<Table>,
}

impl Grid {
    /// The [`indices`] of the cells of points and their normals.
    #[inline(always)]
    fn cells<F: Lanes>(&self, point: Vector<F>, Vector { x, y, z }: Vector<F>) -> F {
        let (place, counts) =
            ((point - splat(self.corner)) * F::splat(self.scale), splat::<F>(self.counts));
        let (zero, mut cell) = (F::splat(0.0), F::splat(0.0));
        for [place, count] in [[place.x, counts.x], [place.y, counts.y], [place.z, counts.z]] {
            cell = cell * count + floor(least(positive(place), count - F::splat(1.0)));
        }
        let is_x = x.abs().gt(y.abs());
        let (along, axis) = (F::select(is_x, x, y), F::select(is_x, zero, F::splat(4.0)));
        let axis = F::select(
            z.abs().gt(along.abs()),
            F::splat(8.0),
            axis + along.by_sign(F::splat(2.0), zero),
        );
        indices(cell * F::splat(FACINGS as f32) + axis + z.by_sign(F::splat(1.0), zero))
    }
}

impl Guide {
    /// Warps two uniform numbers for points and their normals, and returns the inverse of their density.
    #[inline(always)]
    pub(crate) fn warp<F: Lanes>(
        &self,
        point: Vector<F>,
        normal: Vector<F>,
        [u, v]: [F; 2],
    ) -> ([F; 2], F) {
        let (cells, mut tables) = (self.grid.cells(point, normal), [&self.tables[0]; GROUP]);
        for (lane, table) in tables.iter_mut().enumerate() {
            *table = &self.tables[usize::from(self.cells[index(&cells, lane)])];
        }
        let (bin, v, outer) = invert(columns(|lane| tables[lane].outer), v);
        let bin = indices(bin);
        let (_, u, inner) = invert(columns(|lane| tables[lane].inner[index(&bin, lane) % BINS]), u);
        ([u, v], outer * inner)
    }
}

/// The bin that a uniform number falls in, the warped number, and the inverse of its density.
#[inline(always)]
fn invert<F: Lanes>(ends: [F; BINS], u: F) -> (F, F, F) {
    let (mut bin, mut start, mut end) = (F::splat(0.0), F::splat(0.0), ends[0]);
    for next in 1..BINS {
        let is_past = u.ge(ends[next - 1]);
        bin = F::select(is_past, F::splat(next as f32), bin);
        (start, end) =
            (F::select(is_past, ends[next - 1], start), F::select(is_past, ends[next], end));
    }
    let (step, inverse) = (F::splat(1.0 / BINS as f32), F::splat(1.0) / (end - start));
    let warped = least((bin + (u - start) * inverse) * step, F::splat(1.0_f32.next_down()));
    (bin, warped, step * inverse)
}
