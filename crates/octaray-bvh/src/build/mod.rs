//! Building: a binary tree by the surface area heuristic, collapsed to eight children a node; or a
//! quicker and rougher one by Morton codes.
//!
//! Work is divided by sizes alone, so the tree is the same at any thread count.

mod binary;
mod bins;
mod collapse;
mod few;
mod layout;
mod morton;
mod outline;
mod partition;
mod reference;
mod spatial;

pub use morton::along_curve;
use octaray_math::Aabb;
pub use reference::Reference;

use self::binary::Cutter;
use self::layout::{Ordered, lay_out};
use self::reference::Spread;
use crate::slab::PADDING;
use crate::{Buffer, Leaf, Tree};

/// Cuts primitives in two, so that long ones can go to several leaves.
pub trait Clip: Sync {
    /// Boxes around the parts of a primitive below and above a plane. Either may be empty.
    fn clip(&self, id: u64, axis: usize, position: f32) -> [Aabb; 2];
}

/// Which primitives are cut, so that they can go to several leaves with smaller boxes.
#[derive(Clone, Copy)]
pub enum Splits<'a> {
    /// None.
    Never,
    /// Those that are large against the whole, where the surface area heuristic expects a gain.
    Large(&'a dyn Clip),
    /// All for which the surface area heuristic expects a gain.
    Spatial(&'a dyn Clip),
}

/// How to build a tree.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// The most primitives in a leaf, up to [`Leaf::CAPACITY`]. They are priced as tested together.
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
            Splits::Large(_) => count / 6 + 16,
            Splits::Spatial(_) => count + 64,
        };
        (count + spare).min(Leaf::MAX_PLACES)
    }
}

/// Builds a tree over the first `count` references, on the current rayon pool. Splits use the rest,
/// for which [`Settings::capacity`] gives a length.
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
    count: usize,
    settings: Settings<'_>,
) -> (Tree, Buffer<u64>) {
    assert!(count <= references.len() && references.len() <= Leaf::MAX_PLACES);
    assert!(settings.slack >= 0.0 && settings.slack.is_finite());
    assert!((1..=Leaf::CAPACITY).contains(&settings.leaf_size));
    let root = Spread::of(&references[..count]);
    let cutter = Cutter::new(settings.splits, &root);
    let outlines = collapse::outlines(&binary::build(references, (count, &root), settings, cutter));
    lay_out(&outlines, Ordered { references, keys: &[] }, PADDING + settings.slack)
}

/// [`build`] in a fraction of the time, for primitives without slack. The tree cuts nothing, and is
/// slower to trace.
///
/// # Panics
/// If there are more than [`Leaf::MAX_PLACES`] references, or the leaves' size is out of range.
pub fn build_fast(references: &[Reference], leaf_size: usize) -> (Tree, Buffer<u64>) {
    assert!(references.len() <= Leaf::MAX_PLACES);
    assert!((1..=Leaf::CAPACITY).contains(&leaf_size));
    morton::build(references, leaf_size, PADDING)
}
