//! The binned surface area heuristic (Wald, "On fast Construction of SAH-based Bounding Volume
//! Hierarchies", 2007).

use glam::{Mat3A, Vec3A};
use octaray_math::{Backend, Isa, Lanes, WithBackend};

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
        [bits[0] as u8 as usize, bits[1] as u8 as usize, bits[2] as u8 as usize]
    }

    /// The plane under a bin.
    pub fn plane(&self, axis: usize, bin: usize) -> f32 {
        self.origin[axis] + bin as f32 / self.scale[axis]
    }
}

/// For each bin, a count on each axis. The fourth only fills the vector.
pub(super) type Counts<const N: usize> = [[u32; 4]; N];

type Cell = [Vec3A; 2];

#[inline(always)]
fn extent([low, high]: Cell) -> Extent {
    Extent { min: -low, max: high }
}

/// What falls into each bin of each axis.
#[repr(C, align(32))]
pub(super) struct Bins<const N: usize> {
    /// Each is a box with its lower corner negated, so that one `max` grows it.
    cells: [[Cell; 3]; N],
    /// How many references have this as their first bin.
    pub starts: Counts<N>,
}

/// A plane between two bins.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub axis: usize,
    /// The first bin above the plane.
    pub bin: usize,
    pub cost: f32,
}

/// The cost of testing some primitives. Where a leaf's are tested together, whole leaves
/// count for part of it, which fills leaves at little cost to the boxes.
#[inline(always)]
pub(super) fn test_cost(count: Vec3A, leaf_size: usize) -> Vec3A {
    let share = if leaf_size > 1 { BLOCK_SHARE } else { 0.0 };
    // Adding a large power of two and taking it away rounds to a multiple of a small one.
    let size = leaf_size.next_power_of_two() as f32;
    let blocks = (count + 0.5 * (size - 1.0) + size * 8_388_608.0) - size * 8_388_608.0;
    count + share * (blocks - count)
}

const BLOCK_SHARE: f32 = 0.5;

/// Bins joined from one end, on all three axes at once.
struct Side {
    cells: [Cell; 3],
    counts: Vec3A,
}

impl Side {
    const EMPTY: Self = Self { cells: [[Vec3A::NEG_INFINITY; 2]; 3], counts: Vec3A::ZERO };

    /// Takes in another bin and returns the side's cost, which is infinite while it is empty.
    #[inline(always)]
    fn grow(&mut self, bin: &[Cell; 3], counts: [u32; 4], scale: f32, leaf_size: usize) -> Vec3A {
        self.counts += bytemuck::cast::<_, Vec3A>(counts.map(|count| count as i32 as f32));
        let mut sizes = [Vec3A::ZERO; 3];
        for ((size, [low, high]), other) in sizes.iter_mut().zip(&mut self.cells).zip(bin) {
            (*low, *high) = (low.max(other[0]), high.max(other[1]));
            *size = (*low + *high) * scale;
        }
        let Mat3A { x_axis: x, y_axis: y, z_axis: z } =
            Mat3A::from_cols(sizes[0], sizes[1], sizes[2]).transpose();
        let cost = (x * (y + z) + y * z) * test_cost(self.counts, leaf_size);
        Vec3A::select(self.counts.cmpgt(Vec3A::ZERO), cost, Vec3A::INFINITY)
    }
}

impl<const N: usize> Bins<N> {
    pub const EMPTY: Self = Self { cells: [Side::EMPTY.cells; N], starts: [[0; 4]; N] };

    #[inline(always)]
    pub fn include(&mut self, bin: usize, axis: usize, extent: Extent) {
        let [low, high] = &mut self.cells[bin][axis];
        (*low, *high) = (low.max(-extent.min), high.max(extent.max));
    }

    pub fn merge(&mut self, other: &Self) {
        for bin in 0..N {
            for axis in 0..3 {
                self.include(bin, axis, extent(other.cells[bin][axis]));
                self.starts[bin][axis] += other.starts[bin][axis];
            }
        }
    }

    /// The cheapest plane with references on both sides. `ends` counts them by their last bin.
    #[inline(always)]
    pub fn sweep(&self, ends: &Counts<N>, scale: f32, leaf_size: usize) -> Option<Split> {
        let (mut side, mut above) = (Side::EMPTY, [Vec3A::ZERO; N]);
        for bin in (1..N).rev() {
            above[bin] = side.grow(&self.cells[bin], ends[bin], scale, leaf_size);
        }
        let (mut side, mut least, mut best) = (Side::EMPTY, Vec3A::INFINITY, Vec3A::ZERO);
        for (bin, &above) in above.iter().enumerate().skip(1) {
            let cost =
                above + side.grow(&self.cells[bin - 1], self.starts[bin - 1], scale, leaf_size);
            let better = cost.cmplt(least);
            least = Vec3A::select(better, cost, least);
            best = Vec3A::select(better, Vec3A::splat(bin as i32 as f32), best);
        }
        let axis = least.min_position();
        (best[axis] > 0.0).then(|| Split { axis, bin: best[axis] as usize, cost: least[axis] })
    }

    /// The boxes below and above a plane.
    pub fn sides(&self, Split { axis, bin, .. }: Split) -> [Extent; 2] {
        let union = |bins: &[[Cell; 3]]| {
            bins.iter().fold(Extent::EMPTY, |all, bin| all.union(extent(bin[axis])))
        };
        [union(&self.cells[..bin]), union(&self.cells[bin..])]
    }
}

/// The best way to divide references by their centroids.
#[derive(Clone, Copy)]
pub(super) struct ObjectSplit {
    pub split: Split,
    pub grid: Grid,
    /// What the boxes of the two sides have in common, if that was asked for.
    pub overlap: Extent,
}

pub(super) fn object_split(
    references: &[Reference],
    spread: &Spread,
    leaf_size: usize,
    overlap: bool,
) -> Option<ObjectSplit> {
    // Every back end finds the same split.
    Isa::best().run(Binning { references, spread, leaf_size, overlap })
}

const MOST_BINS: usize = 32;

struct Binning<'a> {
    references: &'a [Reference],
    spread: &'a Spread,
    leaf_size: usize,
    overlap: bool,
}

impl WithBackend for Binning<'_> {
    type Output = Option<ObjectSplit>;

    #[inline(always)]
    fn run<B: Backend>(self) -> Self::Output {
        match self.references.len() {
            0..=8 => self.with_bins::<B, 4>(),
            9..=40 => self.with_bins::<B, 8>(),
            41..=512 => self.with_bins::<B, 16>(),
            _ => self.with_bins::<B, MOST_BINS>(),
        }
    }
}

impl Binning<'_> {
    #[inline(always)]
    fn with_bins<B: Backend, const N: usize>(self) -> Option<ObjectSplit> {
        let grid = Grid::new(self.spread.centroids, N);
        let add = |bins: &mut Bins<N>, chunk: &[Reference]| {
            B::enter(
                #[inline(always)]
                || fill::<B::F8, N>(bins, grid, chunk),
            );
        };
        let mut bins = Bins::EMPTY;
        // Fewer bins mean few references, so only one size needs the parallel code compiled.
        if const { N == MOST_BINS } {
            gather(self.references, &mut bins, || Bins::EMPTY, add, Bins::merge);
        } else {
            add(&mut bins, self.references);
        }
        let split = bins.sweep(&bins.starts, self.spread.scale(), self.leaf_size)?;
        let sides = if self.overlap { bins.sides(split) } else { [Extent::EMPTY; 2] };
        Some(ObjectSplit { split, grid, overlap: sides[0].intersection(sides[1]) })
    }
}

#[inline(always)]
fn fill<F: Lanes, const N: usize>(bins: &mut Bins<N>, grid: Grid, references: &[Reference]) {
    let signs = F::load(&[-1.0, -1.0, -1.0, 1.0, 1.0, 1.0, 1.0, 1.0]);
    for reference in references {
        let cell = F::load(bytemuck::cast_ref::<_, [f32; 8]>(reference)) * signs;
        for (axis, bin) in grid.bins(reference.extent().centroid()).into_iter().enumerate() {
            let grown: &mut [f32; 8] = bytemuck::cast_mut(&mut bins.cells[bin % N][axis]);
            let union = F::load(grown).max(cell);
            grown.copy_from_slice(union.lanes());
            bins.starts[bin % N][axis] += 1;
        }
    }
}
