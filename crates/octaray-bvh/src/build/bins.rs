//! The binned surface area heuristic (Wald, "On fast Construction of SAH-based Bounding Volume
//! Hierarchies", 2007).

use glam::Vec3A;
use octaray_math::{Backend, Isa, Lanes, Octet, WithBackend};

use super::reference::{Cell, Extent, Plain, Reference, Spread, gather};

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

/// What falls into each bin of each axis, for a multiple of eight bins.
///
/// The free lanes of a cell count the references that start there, and those that end there.
pub(super) struct Bins<const N: usize>(pub [[Cell; N]; 3]);

/// The bits of those lanes.
const COUNTS: Cell = Cell::of(0.0, f32::from_bits(u32::MAX));

/// A plane between two bins.
#[derive(Clone, Copy)]
pub(super) struct Split {
    pub axis: usize,
    /// The first bin above the plane.
    pub bin: usize,
    pub cost: f32,
}

/// The terms of the heuristic within one node.
#[derive(Clone, Copy)]
pub(super) struct Prices {
    /// The [scale](Spread::scale) for areas.
    pub scale: f32,
    pub leaf_size: usize,
    /// The part of the cost of tests that goes by whole leaves.
    pub block_share: f32,
}

impl Prices {
    /// The cost of testing some primitives. Where a leaf's are tested together, whole leaves count
    /// for part of it, which fills leaves at little cost to the boxes.
    #[inline(always)]
    pub fn tests<F: Lanes>(self, count: F) -> F {
        // Adding a large power of two and taking it away rounds to a multiple of a small one.
        let size = self.leaf_size.next_power_of_two() as f32;
        let large = F::splat(size * 8_388_608.0);
        let blocks = (count + F::splat(0.5 * (size - 1.0)) + large) - large;
        count + F::splat(self.block_share) * (blocks - count)
    }

    /// The cost of each of eight cells, by the count in one of their lanes. An empty one's is infinite.
    #[inline(always)]
    pub fn of<F: Octet>(self, cells: [F; 8], count_lane: usize) -> F {
        let (rows, scale) = (F::transpose(cells), F::splat(self.scale));
        let (x, y) = ((rows[0] + rows[4]) * scale, (rows[1] + rows[5]) * scale);
        let (z, count) = ((rows[2] + rows[6]) * scale, rows[count_lane]);
        let cost = (x * (y + z) + y * z) * self.tests(count);
        // The comparison fails for NaN, on which back ends would differ.
        let is_sound = count.gt(F::splat(0.0)) & cost.ge(F::splat(0.0));
        F::select(is_sound, cost, F::splat(f32::INFINITY))
    }
}

/// The union of two cells' boxes, with the sums of their counts.
#[inline(always)]
pub(super) fn joined<F: Octet>(all: F, cell: F) -> F {
    all.max(cell + all.and_bits(COUNTS.lanes()))
}

/// Costs with a name in their lowest seven bits, which then comes along with the least.
#[inline(always)]
pub(super) fn named<F: Octet>(costs: F, first: u32) -> F {
    let finite = costs.min(F::splat(f32::MAX)).and_bits(F::splat_bits(!127));
    finite.or_bits(F::numbered()).or_bits(F::splat_bits(first))
}

/// The least of [`named`] costs and its name, if it is finite.
#[inline(always)]
pub(super) fn least<F: Octet>(costs: F) -> Option<(f32, usize)> {
    let least = costs.lanes().iter().fold(u32::MAX, |least, cost| least.min(cost.to_bits()));
    let cost = f32::from_bits(least & !127);
    (cost < f32::MAX / 2.0).then_some((cost, least as usize & 127))
}

impl<const N: usize> Bins<N> {
    pub const EMPTY: Self = Self([[Cell::EMPTY; N]; 3]);

    #[inline(always)]
    pub fn add<F: Octet>(&mut self, axis: usize, bin: usize, cell: F) {
        let own = &mut self.0[axis][bin % N];
        *own = joined(own.lanes(), cell).into();
    }

    pub fn merge(&mut self, other: &Self) {
        for (index, cell) in other.0.as_flattened().iter().enumerate() {
            self.add::<Plain>(index / N, index % N, cell.lanes());
        }
    }

    /// The cheapest plane with references on both sides.
    #[inline(always)]
    pub fn sweep<F: Octet>(&self, prices: Prices) -> Option<Split> {
        let (empty, mut best) = (Cell::EMPTY.lanes::<F>(), F::splat(f32::INFINITY));
        for (axis, bins) in self.0.iter().enumerate() {
            // Lane `i` of group `g` is for the plane under bin `8 g + i`.
            let (mut side, mut sides, mut above) = (empty, [empty; 8], [empty; MOST_BINS / 8]);
            for group in (0..N / 8).rev() {
                for lane in (0..8).rev() {
                    side = joined(side, bins[8 * group + lane].lanes());
                    sides[lane] = side;
                }
                above[group] = prices.of(sides, 7);
            }
            side = empty;
            for group in 0..N / 8 {
                for lane in 0..8 {
                    sides[lane] = side;
                    side = joined(side, bins[8 * group + lane].lanes());
                }
                let costs = above[group] + prices.of(sides, 3);
                best = best.min(named(costs, (MOST_BINS * axis + 8 * group) as u32));
            }
        }
        least(best).map(|(cost, name)| Split {
            axis: name / MOST_BINS,
            bin: name % MOST_BINS,
            cost,
        })
    }

    /// What lies below and above a plane.
    pub fn sides(&self, Split { axis, bin, .. }: Split) -> [Cell; 2] {
        let join = |all: Plain, cell: &Cell| joined(all, cell.lanes());
        let (below, above) = self.0[axis].split_at(bin);
        [below, above].map(|cells| cells.iter().fold(Cell::EMPTY.lanes(), join).into())
    }
}

/// The best way to divide references by their centroids.
#[derive(Clone, Copy)]
pub(super) struct ObjectSplit {
    pub axis: usize,
    /// Where the [centroids](Reference::centroid) part.
    pub plane: f32,
    pub cost: f32,
    /// What the boxes of the two sides have in common, if that was asked for.
    pub overlap: Extent,
}

pub(super) fn object_split(
    references: &[Reference],
    spread: &Spread,
    prices: Prices,
    overlap: bool,
) -> Option<ObjectSplit> {
    // Every back end finds the same split.
    Isa::best().run(Binning { references, spread, prices, overlap })
}

const MOST_BINS: usize = 32;

#[derive(Clone, Copy)]
struct Binning<'a> {
    references: &'a [Reference],
    spread: &'a Spread,
    prices: Prices,
    overlap: bool,
}

impl WithBackend for Binning<'_> {
    type Output = Option<ObjectSplit>;

    #[inline(always)]
    fn run<B: Backend>(self) -> Self::Output {
        match self.references.len() {
            0..=40 => self.with_all::<B, 8>(),
            41..=512 => self.with_all::<B, 16>(),
            _ => self.with_many::<B>(),
        }
    }
}

impl Binning<'_> {
    #[inline(always)]
    fn with_all<B: Backend, const N: usize>(self) -> Option<ObjectSplit> {
        let (grid, mut bins) = (Grid::new(self.spread.centroids, N), Bins::<N>::EMPTY);
        for reference in self.references {
            bins.put::<B::F8>(&grid, reference, 1.0);
        }
        self.choose::<B::F8, N>(&bins, &grid)
    }

    /// Among `n` small references, about `12 sqrt(n)` stand for all.
    #[inline(always)]
    fn with_many<B: Backend>(self) -> Option<ObjectSplit> {
        let Self { references, spread, .. } = self;
        let grid = Grid::new(spread.centroids, MOST_BINS);
        let fill = |bins: &mut Bins<MOST_BINS>, references: &[Reference], step: usize| {
            B::enter(
                #[inline(always)]
                || {
                    for reference in references.iter().step_by(step) {
                        bins.put::<B::F8>(&grid, reference, step as f32);
                    }
                },
            );
        };
        let small = 0.125 * spread.bounds.size().max_element();
        let (step, mut bins) = ((references.len().isqrt() / 12) | 1, Bins::EMPTY);
        if step > 1 && spread.longest.max_element() < small {
            fill(&mut bins, references, step);
            let seen = bins.sides(Split { axis: 0, bin: 0, cost: 0.0 })[1].extent();
            // Otherwise the samples have missed some outlying part.
            if (spread.bounds.size() - seen.size()).max_element() < 0.5 * small {
                return self.choose::<B::F8, MOST_BINS>(&bins, &grid);
            }
            bins = Bins::EMPTY;
        }
        gather(
            references,
            &mut bins,
            || Bins::EMPTY,
            |bins, chunk| fill(bins, chunk, 1),
            Bins::merge,
        );
        self.choose::<B::F8, MOST_BINS>(&bins, &grid)
    }

    #[inline(always)]
    fn choose<F: Octet, const N: usize>(self, bins: &Bins<N>, grid: &Grid) -> Option<ObjectSplit> {
        let split @ Split { axis, bin, cost } = bins.sweep::<F>(self.prices)?;
        let [below, above] = if self.overlap { bins.sides(split) } else { [Cell::EMPTY; 2] };
        let overlap = below.extent().intersection(above.extent());
        Some(ObjectSplit { axis, plane: grid.plane(axis, bin), cost, overlap })
    }
}

impl<const N: usize> Bins<N> {
    /// Adds a reference by its centroid, where it counts for `weight`.
    #[inline(always)]
    fn put<F: Octet>(&mut self, grid: &Grid, reference: &Reference, weight: f32) {
        let (cell, weight) = (reference.lanes::<F>(), Cell::of(0.0, weight).lanes::<F>());
        for (axis, bin) in grid.bins(Cell::from(cell).extent().centroid()).into_iter().enumerate() {
            // A count is never below the zero that the reference has there.
            let own = &mut self.0[axis][bin % N];
            *own = (own.lanes::<F>().max(cell) + weight).into();
        }
    }
}
