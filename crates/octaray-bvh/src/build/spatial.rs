//! Spatial splits (Stich, Friedrich and Dietrich, "Spatial Splits in Bounding Volume Hierarchies",
//! 2009): a primitive that crosses the plane goes to both sides, each with a smaller box.

use super::Clip;
use super::bins::{Bins, Grid, Prices, Split};
use super::partition::partition;
use super::reference::{Cell, Extent, Plain, Reference, Spread, gather};

const BINS: usize = 16;

/// The best plane to cut references at, and what would be on either side of it.
#[derive(Clone, Copy)]
pub(super) struct SpatialSplit {
    pub cost: f32,
    axis: usize,
    position: f32,
    sides: [Extent; 2],
    counts: [f32; 2],
}

/// Of the long references and of the others, about so many `samples` stand for all.
pub(super) fn spatial_split(
    references: &[Reference],
    spread: &Spread,
    prices: Prices,
    (clip, samples): (&dyn Clip, usize),
) -> Option<SpatialSplit> {
    let grid = Grid::new(spread.bounds, BINS);
    // The few long references decide much, so they are sampled apart from the others.
    let length = 0.25 * spread.bounds.size().max_element();
    let is_long =
        |reference: &Reference| usize::from(reference.extent().size().max_element() > length);
    let long = if references.len() > samples { references.iter().map(is_long).sum() } else { 0 };
    let steps = [references.len() - long, long].map(|count| count.div_ceil(samples).max(1));
    let fill = |bins: &mut Bins<BINS>, chunk: &[Reference]| {
        let mut waits = [1; 2];
        for reference in chunk {
            let kind = if long > 0 { is_long(reference) } else { 0 };
            waits[kind] -= 1;
            if waits[kind] > 0 {
                continue;
            }
            waits[kind] = steps[kind];
            let (extent, weight) = (reference.extent(), steps[kind] as f32);
            let (first, last) = (grid.bins(extent.min), grid.bins(extent.max));
            for axis in 0..3 {
                let (first, last) = (first[axis] % BINS, last[axis] % BINS);
                let (mut rest, mut starts) = (extent, weight);
                // Between two bins alone, the box is nearly as good as the clipped primitive.
                let clip = (last > first + 1).then_some(clip);
                for bin in first..last {
                    let below;
                    let plane = grid.plane(axis, bin + 1);
                    [below, rest] = match clip {
                        Some(clip) => cut(clip, reference.id(), rest, axis, plane),
                        None => rest.halves(axis, plane),
                    };
                    bins.add::<Plain>(axis, bin, Cell::new(below.into(), [starts, 0.0]).lanes());
                    starts = 0.0;
                }
                bins.add::<Plain>(axis, last, Cell::new(rest.into(), [starts, weight]).lanes());
            }
        }
    };
    let mut bins = Bins::EMPTY;
    gather(references, &mut bins, || Bins::EMPTY, fill, Bins::merge);
    let split @ Split { axis, bin, cost } = bins.sweep::<Plain>(prices)?;
    let [below, above] = bins.sides(split);
    let (sides, counts) = ([below.extent(), above.extent()], [below.0[3], above.0[7]]);
    Some(SpatialSplit { cost, axis, position: grid.plane(axis, bin), sides, counts })
}

/// Divides the first `count` references at a plane, cutting them while there is room behind them.
/// Returns how many are below the plane, and how many there now are in all.
pub(super) fn divide(
    storage: &mut [Reference],
    count: usize,
    split: SpatialSplit,
    scale: f32,
    clip: &dyn Clip,
) -> (usize, usize) {
    let SpatialSplit { axis, position, .. } = split;
    let mut below = partition(&mut storage[..count], |r| r.extent().max[axis] <= position).below;
    let crossing = partition(&mut storage[below..count], |r| r.extent().min[axis] < position).below;
    let mut total = count;
    let areas = split.sides.map(|side| side.area(scale));
    let crossing = below..below + crossing;
    for index in crossing {
        let (id, extent) = (storage[index].id(), storage[index].extent());
        // What it costs to keep the reference whole on one side, over cutting it.
        let whole = |side: usize| {
            let growth = split.sides[side].union(extent).area(scale) - areas[side];
            growth * split.counts[side] - areas[1 - side]
        };
        let mut goes_below = whole(0) <= whole(1);
        if whole(0).min(whole(1)) > 0.0 && total < storage.len() {
            let [low, high] = cut(clip, id, extent, axis, position);
            goes_below = !low.is_empty();
            if !low.is_empty() && !high.is_empty() {
                storage[index] = Reference::new(low.into(), id);
                storage[total] = Reference::new(high.into(), id);
                total += 1;
            }
        }
        if goes_below {
            storage.swap(below, index);
            below += 1;
        }
    }
    (below, total)
}

/// The parts on either side of a plane of what a primitive has within `extent`.
pub(super) fn cut(
    clip: &dyn Clip,
    id: u64,
    extent: Extent,
    axis: usize,
    position: f32,
) -> [Extent; 2] {
    clip.clip(id, axis, position).map(|part| {
        let part = Extent::from(part).intersection(extent);
        if part.is_empty() { Extent::EMPTY } else { part }
    })
}
