//! A tree from the order of centroids along a space-filling curve: Lauterbach et al., "Fast BVH
//! Construction on GPUs" (2009).

use glam::Vec3A;
use octaray_math::morton;

use super::layout::Layout;
use super::reference::{CHUNK, Extent, PARALLEL, Reference, Spread};
use crate::node::{MAX_DEPTH, WIDTH};
use crate::{Tree, parallel_map};

const CELLS: f32 = morton::CELLS as f32;

/// A reference's Morton code, above its index.
type Key = u64;

/// The ids of some references, in an order that keeps neighbours together.
pub fn along_curve(references: &[Reference]) -> Vec<u32> {
    sorted_keys(references).into_iter().map(|key| reference(references, key).id()).collect()
}

fn sorted_keys(references: &[Reference]) -> Vec<Key> {
    let mut keys = Vec::from_iter(0..references.len() as Key);
    encode(&mut keys, references, Spread::of(references).centroids);
    keys
}

pub(super) fn build(references: &[Reference], leaf_size: usize, padding: f32) -> (Tree, Vec<u32>) {
    let mut keys = sorted_keys(references);
    let root = (!keys.is_empty()).then_some(&mut keys[..]);
    let layout = Layout::new(root, references.len(), |layout, keys, depth| {
        // Halving ends within this many levels, so it takes over before the depth limit.
        let by_code = depth + (keys.len().next_power_of_two().ilog2() as usize) < MAX_DEPTH;
        let mut runs: [&mut [Key]; WIDTH] = Default::default();
        runs[0] = keys;
        for next in 1..WIDTH {
            let longest = (0..next).max_by_key(|&slot| runs[slot].len()).unwrap_or(0);
            if runs[longest].len() <= leaf_size {
                break;
            }
            let run = std::mem::take(&mut runs[longest]);
            let below = by_code.then(|| split(run, references)).flatten();
            (runs[longest], runs[next]) = run.split_at_mut(below.unwrap_or(run.len() / 2));
        }
        for run in runs.into_iter().take_while(|run| !run.is_empty()) {
            if run.len() > leaf_size {
                layout.add_node(run);
            } else {
                let members = run.iter().map(|&key| reference(references, key));
                let extents = members.clone().map(Reference::extent);
                layout.add_leaf(extents.fold(Extent::EMPTY, Extent::union).into(), members);
            }
        }
    });
    layout.finish(padding)
}

#[inline(always)]
fn reference(references: &[Reference], key: Key) -> &Reference {
    &references[key as u32 as usize]
}

/// How many sorted keys lie before the coarsest plane between them, if their centroids differ.
#[inline(always)]
fn split(keys: &mut [Key], references: &[Reference]) -> Option<usize> {
    let differences = |keys: &[Key]| (keys[0] ^ keys[keys.len() - 1]) >> 32;
    if differences(keys) == 0 {
        // All are in one cell, as they are when something lies far off. They get a finer grid.
        let centroids = keys.iter().map(|&key| reference(references, key).extent().centroid());
        let points = centroids.map(|centroid| Extent { min: centroid, max: centroid });
        let bounds = points.fold(Extent::EMPTY, Extent::union);
        encode(keys, references, bounds);
    }
    let bit = 32 + differences(keys).checked_ilog2()?;
    Some(keys.partition_point(|key| key >> bit & 1 == 0))
}

/// Gives the keys their codes in a grid of cubes over `centroids`, and sorts them.
#[inline(never)]
fn encode(keys: &mut [Key], references: &[Reference], centroids: Extent) {
    let scale = (CELLS - 1.0) / (centroids.max - centroids.min).max_element();
    let encode = |keys: &mut [Key]| {
        for key in keys {
            let place = (reference(references, *key).extent().centroid() - centroids.min) * scale;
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
