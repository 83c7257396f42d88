//! The binned surface area heuristic (Wald, "On fast Construction of SAH-based Bounding Volume
//! Hierarchies", 2007).

use glam::Vec3A;

use super::reference::{Extent, Reference, Spread, gather};

/// Equal steps along each axis.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    origin: Vec3A,
    scale: Vec3A,
    last: Vec3A,
}

impl Grid {
    #[inline(always)]
    pub fn new(extent: Extent, bins: usize) -> Self {
        let scale = bins as f32 / (extent.max - extent.min);
        let scale = Vec3A::select(scale.cmplt(Vec3A::INFINITY), scale, Vec3A::ZERO);
        Self { origin: extent.min, scale, last: Vec3A::splat(bins as f32 - 0.75) }
    }

    /// The bin of a point on each axis.
    #[inline(always)]
    pub fn bins(&self, point: Vec3A) -> [usize; 3] {
        // Adding 2^23 leaves the nearest whole number in the low bits.
        let place = ((point - self.origin) * self.scale - 0.5).max(Vec3A::ZERO).min(self.last);
        let bits: [u32; 4] = bytemuck::cast(place + 8_388_608.0);
        [bits[0], bits[1], bits[2]].map(|bits| bits as u8 as usize)
    }

    /// The plane under a bin.
    pub fn plane(&self, axis: usize, bin: usize) -> f32 {
        self.origin[axis] + bin as f32 / self.scale[axis]
    }
}

/// What falls into each bin of each axis.
pub(super) struct Bins<const N: usize> {
    pub extents: [[Extent; N]; 3],
    /// How many references have this as their first bin.
    pub starts: [[u32; N]; 3],
}

/// A plane between two bins, and what is on either side of it.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub axis: usize,
    /// The first bin above the plane.
    pub bin: usize,
    pub cost: f32,
    pub sides: [Extent; 2],
    pub counts: [u32; 2],
}

/// The cost of testing some primitives, where a block of up to `leaf_size` takes one test.
#[inline(always)]
pub(super) fn price(count: u32, leaf_size: usize) -> f32 {
    let blocks = if leaf_size > 1 { count.div_ceil(8) * 8 } else { count };
    let share = super::TUNE[3];
    share * blocks as f32 + (1.0 - share) * count as f32
}

impl<const N: usize> Bins<N> {
    pub const EMPTY: Self = Self { extents: [[Extent::EMPTY; N]; 3], starts: [[0; N]; 3] };

    pub fn merge(mut self, other: Self) -> Self {
        for axis in 0..3 {
            for bin in 0..N {
                self.extents[axis][bin] = self.extents[axis][bin].union(other.extents[axis][bin]);
                self.starts[axis][bin] += other.starts[axis][bin];
            }
        }
        self
    }

    /// The cheapest plane with references on both sides. `ends` counts them by their last bin.
    #[inline(always)]
    pub fn sweep(&self, ends: &[[u32; N]; 3], scale: f32, leaf_size: usize) -> Option<Split> {
        let (mut least, mut best) = (f32::INFINITY, None);
        for (axis, ends) in ends.iter().enumerate() {
            let mut above = [f32::INFINITY; N];
            let (mut extent, mut count) = (Extent::EMPTY, 0);
            for bin in (1..N).rev() {
                extent = extent.union(self.extents[axis][bin]);
                count += ends[bin];
                if count > 0 {
                    above[bin] = extent.area(scale) * price(count, leaf_size);
                }
            }
            (extent, count) = (Extent::EMPTY, 0);
            for (bin, above) in above.iter().enumerate().skip(1) {
                extent = extent.union(self.extents[axis][bin - 1]);
                count += self.starts[axis][bin - 1];
                let cost = above + extent.area(scale) * price(count, leaf_size);
                let better = (cost < least) & (count > 0);
                least = std::hint::select_unpredictable(better, cost, least);
                best = std::hint::select_unpredictable(better, Some((axis as u8, bin as u8)), best);
            }
        }
        let (axis, bin) = best.map(|(axis, bin)| (axis as usize, bin as usize))?;
        let union = |extents: &[Extent]| extents.iter().copied().fold(Extent::EMPTY, Extent::union);
        let sides = [union(&self.extents[axis][..bin]), union(&self.extents[axis][bin..])];
        let counts = [self.starts[axis][..bin].iter().sum(), ends[axis][bin..].iter().sum()];
        Some(Split { axis, bin, cost: least, sides, counts })
    }
}

/// The best way to divide references by their centroids, and the grid that it refers to.
pub(super) fn object_split(
    references: &[Reference],
    spread: &Spread,
    leaf_size: usize,
) -> Option<(Split, Grid)> {
    match references.len() {
        0..=8 => with_bins::<4>(references, spread, leaf_size),
        9..=32 => with_bins::<8>(references, spread, leaf_size),
        33..=256 => with_bins::<16>(references, spread, leaf_size),
        _ => with_bins::<32>(references, spread, leaf_size),
    }
}

fn with_bins<const N: usize>(
    references: &[Reference],
    spread: &Spread,
    leaf_size: usize,
) -> Option<(Split, Grid)> {
    let grid = Grid::new(spread.centroids, N);
    let fill = |chunk: &[Reference]| {
        let mut bins = Bins::<N>::EMPTY;
        for extent in chunk.iter().map(Reference::extent) {
            for (axis, bin) in grid.bins(extent.centroid()).into_iter().enumerate() {
                bins.extents[axis][bin % N] = bins.extents[axis][bin % N].union(extent);
                bins.starts[axis][bin % N] += 1;
            }
        }
        bins
    };
    let bins = gather(references, fill, Bins::merge);
    Some((bins.sweep(&bins.starts, spread.scale(), leaf_size)?, grid))
}
