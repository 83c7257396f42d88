//! Cutting the few primitives that are large against the whole, before the build starts, after
//! Karras and Aila, "Fast Parallel Construction of High-Quality Bounding Volume Hierarchies" (2013).
//!
//! It costs little, and keeps walls and beams from swelling the boxes near the root.

use super::Clip;
use super::reference::{CHUNK, Extent, Reference, Spread};
use super::spatial::cut;
use crate::parallel_map;

/// The finest grid has two to this power cells along the longest side. Finer ones save steps, but
/// lose more than that to rays that find the same triangle in several leaves.
const LEVELS: u32 = 2;

/// Cuts references until they are short or the room behind the first `count` is used up. Returns how
/// many there are then.
pub(super) fn presplit(storage: &mut [Reference], mut count: usize, clip: &dyn Clip) -> usize {
    if storage.len() == count {
        return count;
    }
    let whole = Spread::of(&storage[..count]).bounds;
    let size = (whole.max - whole.min).max_element();
    let length = |extent: Extent| (extent.max - extent.min).max_element();
    let least = size / (1 << LEVELS) as f32;
    let is_long = |index: &usize| length(storage[*index].extent()) > least;
    let find = |start: usize| Vec::from_iter((start..count.min(start + CHUNK)).filter(is_long));
    let mut long = parallel_map((0..count).step_by(CHUNK), find).concat();

    // Each level halves the cells of a grid, and cuts what is longer than a cell at its planes.
    for level in 1..=LEVELS {
        let cell = size / (1 << level) as f32;
        for axis in 0..3 {
            let too_long = |reference: &Reference| {
                (reference.extent().max - reference.extent().min)[axis] > cell
            };
            if count + long.iter().filter(|&&index| too_long(&storage[index])).count()
                > storage.len()
            {
                return count;
            }
            for position in 0..long.len() {
                let reference = storage[long[position]];
                if !too_long(&reference) {
                    continue;
                }
                let extent = reference.extent();
                let middle = 0.5 * extent.centroid()[axis] - whole.min[axis];
                let plane = whole.min[axis] + (middle / cell).round() * cell;
                let [low, high] = cut(clip, reference.id(), extent, axis, plane);
                if !low.is_empty() && !high.is_empty() {
                    storage[long[position]] = Reference::new(low.into(), reference.id());
                    storage[count] = Reference::new(high.into(), reference.id());
                    long.push(count);
                    count += 1;
                }
            }
        }
    }
    count
}
