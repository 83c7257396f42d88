//! A tree from the order of centroids along a space-filling curve: Lauterbach et al., "Fast BVH
//! Construction on GPUs" (2009).

use glam::Vec3A;
use octaray_math::morton;

use super::layout::{Ordered, lay_out};
use super::outline::Outline;
use super::reference::{CHUNK, Extent, PARALLEL, Reference, Spread};
use crate::node::{MAX_DEPTH, WIDTH};
use crate::{Buffer, Leaf, Tree, parallel_map};

const CELLS: f32 = morton::CELLS as f32;

/// A Morton code, above the number of what it is for.
type Key = u64;

/// Sorts some numbers so that those with neighbouring points come together. Each becomes the low half
/// of its word.
pub fn along_curve(numbers: &mut [u64], point: &(dyn Fn(u32) -> Vec3A + Sync)) {
    let bounds = parallel_map(numbers.chunks(CHUNK), |keys| around(keys, point));
    encode(numbers, point, bounds.into_iter().fold(Extent::EMPTY, Extent::union));
}

pub(super) fn build(
    references: &[Reference],
    leaf_size: usize,
    padding: f32,
) -> (Tree, Buffer<u64>) {
    let centroid = &|index: u32| references[index as usize].extent().centroid();
    let mut keys = Vec::from_iter(0..references.len() as Key);
    encode(&mut keys, centroid, Spread::of(references).centroids);
    // A node is made from its keys, and where they start among all.
    let root = (!keys.is_empty()).then_some(((&mut keys[..], 0), references.len()));
    let outlines = Outline::all(root, |children, all, depth| {
        // Halving ends within this many levels, so it takes over before the depth limit.
        let by_code = depth + (all.0.len().next_power_of_two().ilog2() as usize) < MAX_DEPTH;
        let mut runs: [(&mut [Key], usize); WIDTH] = Default::default();
        runs[0] = all;
        for next in 1..WIDTH {
            let longest = (0..next).max_by_key(|&slot| runs[slot].0.len()).unwrap_or(0);
            if runs[longest].0.len() <= leaf_size {
                break;
            }
            let (run, first) = std::mem::take(&mut runs[longest]);
            let below = by_code.then(|| split(run, centroid)).flatten().unwrap_or(run.len() / 2);
            let (low, high) = run.split_at_mut(below);
            (runs[longest], runs[next]) = ((low, first), (high, first + below));
        }
        for (run, first) in runs {
            match run.len() {
                0 => break,
                count if count > leaf_size => children.add_node((run, first), count),
                count => children.add_leaf(Leaf::new(first, count)),
            }
        }
    });
    lay_out(&outlines, Ordered { references, keys: &keys }, padding)
}

fn around(keys: &[Key], point: impl Fn(u32) -> Vec3A) -> Extent {
    let points = keys.iter().map(|&key| point(key as u32));
    points.map(|point| Extent { min: point, max: point }).fold(Extent::EMPTY, Extent::union)
}

/// How many sorted keys lie before the coarsest plane between them, if their centroids differ.
#[inline(always)]
fn split(keys: &mut [Key], centroid: &(impl Fn(u32) -> Vec3A + Sync)) -> Option<usize> {
    let differences = |keys: &[Key]| (keys[0] ^ keys[keys.len() - 1]) >> 32;
    if differences(keys) == 0 {
        // All are in one cell, as they are when something lies far off. They get a finer grid.
        encode(keys, centroid, around(keys, centroid));
    }
    let bit = 32 + differences(keys).checked_ilog2()?;
    Some(keys.partition_point(|key| key >> bit & 1 == 0))
}

/// Gives the keys their codes in a grid of cubes over `centroids`, and sorts them.
#[inline(never)]
fn encode(keys: &mut [Key], centroid: &(dyn Fn(u32) -> Vec3A + Sync), centroids: Extent) {
    let scale = (CELLS - 1.0) / (centroids.max - centroids.min).max_element();
    let encode = |keys: &mut [Key]| {
        for key in keys {
            let place = (centroid(*key as u32) - centroids.min) * scale;
            // The comparison fails for NaN.
            let place = Vec3A::select(place.cmplt(Vec3A::splat(CELLS - 0.5)), place, Vec3A::ZERO);
            *key = Key::from(morton::code(place)) << 32 | Key::from(*key as u32);
        }
    };
    if keys.len() <= PARALLEL {
        encode(keys);
    } else {
        parallel_map(keys.chunks_mut(CHUNK), encode);
    }
    sort(keys, rayon::current_num_threads());
}

/// Keys are distinct, so the number of threads does not change their order.
fn sort(keys: &mut [Key], threads: usize) {
    if threads < 2 || keys.len() <= PARALLEL {
        return keys.sort_unstable();
    }
    let (low, _, high) = keys.select_nth_unstable(keys.len() / 2);
    rayon::join(|| sort(low, threads.div_ceil(2)), || sort(high, threads.div_ceil(2)));
}
