//! Building: a binary tree by the surface area heuristic, collapsed to eight children a node.
//!
//! Work is divided by sizes alone, so the tree is the same at any thread count.

mod binary;
mod bins;
mod collapse;
mod pack;
mod partition;
mod reference;
mod spatial;

use octaray_math::Aabb;
pub use reference::Reference;

use crate::slab::PADDING;
use crate::{Buffer, Leaf, Tree};

/// Cuts primitives in two, so that long ones can go to several leaves.
pub trait Clip: Sync {
    /// Boxes around the parts of a primitive below and above a plane. Either may be empty.
    fn clip(&self, id: u32, axis: usize, position: f32) -> [Aabb; 2];
}

/// How to build a tree.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// The most primitives in a leaf, from 1 to [`Leaf::CAPACITY`].
    pub leaf_size: usize,
    /// How far outside its box a primitive's test may place a hit, relative to the largest
    /// coordinate of the box plus that of the ray's origin.
    pub slack: f32,
    /// Turns spatial splits on.
    pub clip: Option<&'a dyn Clip>,
}

/// Builds a tree over the first `count` references, on the current rayon pool. The others are room
/// for spatial splits.
///
/// Returns the tree and the id at each place that its leaves refer to.
///
/// # Panics
/// If there are more than [`Leaf::MAX_PLACES`] references, or the leaf size is out of range.
pub fn build(
    mut references: Buffer<Reference>,
    count: usize,
    settings: Settings<'_>,
) -> (Tree, Vec<u32>) {
    assert!(references.len() <= Leaf::MAX_PLACES);
    assert!((1..=Leaf::CAPACITY).contains(&settings.leaf_size));
    let binary = binary::build(&mut references, count, settings);
    let (layout, ids) = pack::lay_out(&binary, &references, count);
    drop(references);
    (layout.fill(&binary, PADDING + settings.slack), ids)
}

pub(crate) fn tune(name: &str, default: f32) -> f32 {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
}
pub(crate) static TUNE: std::sync::LazyLock<[f32; 8]> = std::sync::LazyLock::new(|| {
    [
        tune("T_LEAF", 1.0),
        tune("T_TRI", 0.05),
        tune("T_ALPHA", 1e-5),
        tune("T_BLOCK", 0.8),
        tune("T_ORDER", 0.5),
        tune("T_BINS", 0.25),
        tune("T_GAIN", 1.0),
        0.0,
    ]
});
