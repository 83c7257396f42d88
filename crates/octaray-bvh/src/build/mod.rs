//! Building: a binary tree by the surface area heuristic, collapsed to eight children a node; or a
//! quicker and rougher one by Morton codes.
//!
//! Work is divided by sizes alone, so the tree is the same at any thread count.

mod binary;
mod bins;
mod collapse;
mod layout;
mod morton;
mod partition;
mod presplit;
mod reference;
mod spatial;

use octaray_math::Aabb;
pub use reference::Reference;

use crate::slab::PADDING;
use crate::{Leaf, Tree};

/// Cuts primitives in two, so that long ones can go to several leaves.
pub trait Clip: Sync {
    /// Boxes around the parts of a primitive below and above a plane. Either may be empty.
    fn clip(&self, id: u32, axis: usize, position: f32) -> [Aabb; 2];
}

/// Which primitives are cut, so that they can go to several leaves with smaller boxes.
#[derive(Clone, Copy)]
pub enum Splits<'a> {
    /// None.
    Never,
    /// The few that are large against the whole, which costs little.
    Large(&'a dyn Clip),
    /// All for which the surface area heuristic expects a gain.
    Spatial(&'a dyn Clip),
}

/// How to build a tree.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// The most primitives in a leaf: 1, or [`Leaf::CAPACITY`].
    pub leaf_size: usize,
    /// How far outside its box a primitive's test may place a hit, relative to the largest
    /// coordinate of the box plus that of the ray's origin. It is finite and not negative.
    pub slack: f32,
    /// Which primitives are cut.
    pub splits: Splits<'a>,
}

impl Settings<'_> {
    /// How many references to provide, given the number of primitives.
    pub fn capacity(&self, count: usize) -> usize {
        let spare = match self.splits {
            Splits::Never => 0,
            Splits::Large(_) => count / 16,
            Splits::Spatial(_) => count + 64,
        };
        (count + spare).min(Leaf::MAX_PLACES)
    }
}

/// Builds a tree over the first `count` references, on the current rayon pool. Splits use the rest of
/// the [capacity](Settings::capacity).
///
/// A primitive whose box is empty or has a NaN may never be found, and nor may those near it.
///
/// Returns the tree and the id at each place that its leaves refer to.
///
/// # Panics
/// If there are more than [`Leaf::MAX_PLACES`] references, or fewer than `count`, or a setting is
/// out of range.
pub fn build(
    references: &mut [Reference],
    mut count: usize,
    settings: Settings<'_>,
) -> (Tree, Vec<u32>) {
    assert!(count <= references.len() && references.len() <= Leaf::MAX_PLACES);
    assert!(settings.slack >= 0.0 && settings.slack.is_finite());
    assert!((1..=Leaf::CAPACITY).contains(&settings.leaf_size));
    if let Splits::Large(clip) = settings.splits {
        count = presplit::presplit(references, count, clip);
    }
    let (capacity, clip) = match settings.splits {
        Splits::Spatial(clip) => (references.len(), Some(clip)),
        _ => (count, None),
    };
    let binary = binary::build(&mut references[..capacity], count, settings.leaf_size, clip);
    collapse::lay_out(binary, references, count).finish(PADDING + settings.slack)
}

/// [`build`] in a fraction of the time, for primitives without slack. The tree has full-sized leaves,
/// cuts nothing, and is slower to trace.
///
/// # Panics
/// If there are more than [`Leaf::MAX_PLACES`] references.
pub fn build_fast(references: &[Reference]) -> (Tree, Vec<u32>) {
    assert!(references.len() <= Leaf::MAX_PLACES);
    morton::build(references, PADDING)
}
