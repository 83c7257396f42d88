//! Triangles that were painted in PrusaSlicer, or in Bambu Studio or OrcaSlicer, which descend from it.
//!
//! The hexadecimal digits, read from the last, list a tree of pieces in pre-order. The low two bits of
//! a digit count the sides that are halved. If none are, the high two are the extruder, where 3 means
//! that further digits add to it. See `TriangleSelector::serialize` in those programs.

use crate::loader::Loader;

/// The extruder that has the most of a triangle, or 0 for that of its volume. Cutting the triangle into
/// its pieces would leave cracks along its neighbours.
pub(super) fn extruder(code: &str, loader: &mut Loader) -> u32 {
    let mut digits = code.chars().rev().map_while(|digit| digit.to_digit(16));
    let (mut waiting, mut areas) = (vec![1.0f32], [0.0; 64]);
    while let Some((area, digit)) = waiting.pop().zip(digits.next()) {
        match digit & 3 {
            0 => {
                let (mut extruder, mut goes_on) = (digit as usize >> 2, digit == 0xc);
                while goes_on && let Some(more) = digits.next() {
                    (extruder, goes_on) = (extruder + more as usize, more == 0xf);
                }
                areas[if extruder < areas.len() { extruder } else { 0 }] += area;
            }
            1 => waiting.extend([area / 2.0; 2]),
            2 => waiting.extend([area / 4.0, area / 4.0, area / 2.0]),
            _ => waiting.extend([area / 4.0; 4]),
        }
    }
    if areas.iter().filter(|&&area| area > 0.0).count() > 1 {
        loader.warn("a triangle that is painted in several colours takes the one that covers most");
    }
    (0..areas.len()).rev().max_by(|&a, &b| areas[a].total_cmp(&areas[b])).unwrap_or(0) as u32
}
