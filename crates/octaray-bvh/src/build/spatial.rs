//! Spatial splits (Stich, Friedrich and Dietrich, "Spatial Splits in Bounding Volume Hierarchies",
//! 2009): a primitive that crosses the plane goes to both sides, each with a smaller box.

use super::Clip;
use super::bins::{Bins, Grid, Split};
use super::partition::partition;
use super::reference::{Extent, Reference, Spread, gather};

const BINS: usize = 16;

/// The best plane to cut references at, and its position.
pub(super) fn spatial_split(
    references: &[Reference],
    spread: &Spread,
    leaf_size: usize,
    clip: &dyn Clip,
) -> Option<(Split, f32)> {
    let grid = Grid::new(spread.bounds, BINS);
    let fill = |chunk: &[Reference]| {
        // The second set only counts where references end.
        let (mut bins, mut ends) = (Bins::<BINS>::EMPTY, Bins::<BINS>::EMPTY);
        for reference in chunk {
            let extent = reference.extent();
            let (first, last) = (grid.bins(extent.min), grid.bins(extent.max));
            for axis in 0..3 {
                let (first, last) = (first[axis] % BINS, last[axis] % BINS);
                let extents = &mut bins.extents[axis];
                let mut rest = extent;
                for (bin, extent) in extents.iter_mut().enumerate().take(last).skip(first) {
                    let below;
                    [below, rest] =
                        cut(clip, reference.id(), rest, axis, grid.plane(axis, bin + 1));
                    *extent = extent.union(below);
                }
                extents[last] = extents[last].union(rest);
                bins.starts[axis][first] += 1;
                ends.starts[axis][last] += 1;
            }
        }
        (bins, ends)
    };
    let (bins, ends) = gather(references, fill, |a, b| (a.0.merge(b.0), a.1.merge(b.1)));
    let split = bins.sweep(&ends.starts, spread.scale(), leaf_size)?;
    Some((split, grid.plane(split.axis, split.bin)))
}

/// Divides the first `count` references at a plane, cutting them while there is room behind them.
/// Returns how many are below the plane, and how many there now are in all.
pub(super) fn divide(
    room: &mut [Reference],
    count: usize,
    (split, position): (Split, f32),
    scale: f32,
    clip: &dyn Clip,
) -> (usize, usize) {
    let axis = split.axis;
    let mut below = partition(&mut room[..count], |r| r.extent().max[axis] <= position);
    let crossing = partition(&mut room[below..count], |r| r.extent().min[axis] < position);
    let mut total = count;
    let areas = split.sides.map(|side| side.area(scale));
    let crossing = below..below + crossing;
    for index in crossing {
        let (id, extent) = (room[index].id(), room[index].extent());
        // What it costs to keep the reference whole on one side, over cutting it.
        let whole = |side: usize| {
            let growth = split.sides[side].union(extent).area(scale) - areas[side];
            growth * split.counts[side] as f32 - areas[1 - side]
        };
        let mut goes_below = whole(0) <= whole(1);
        if whole(0).min(whole(1)) > 0.0 && total < room.len() {
            let [low, high] = cut(clip, id, extent, axis, position);
            goes_below = !low.is_empty();
            if !low.is_empty() && !high.is_empty() {
                room[index] = Reference::new(low.into(), id);
                room[total] = Reference::new(high.into(), id);
                total += 1;
            }
        }
        if goes_below {
            room.swap(below, index);
            below += 1;
        }
    }
    (below, total)
}

/// The parts on either side of a plane of what a primitive has within `extent`.
fn cut(clip: &dyn Clip, id: u32, extent: Extent, axis: usize, position: f32) -> [Extent; 2] {
    clip.clip(id, axis, position).map(|part| {
        let part = Extent::from(part).intersection(extent);
        if part.is_empty() { Extent::EMPTY } else { part }
    })
}
