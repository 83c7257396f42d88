//! Many primitives of one kind under a tree.

use std::marker::PhantomData;
use std::sync::OnceLock;

use octaray_bvh::{Buffer, Leaf, Reference, Settings, Splits, Tree, parallel_map, wave};
use octaray_kernel::triangle::Filtered;
use octaray_math::{Aabb, Lanes, Rays};

use super::block::{self, Block, Blocks, LANES, Rows, Single, Words};
use super::lookup::{Lookup, Place};
use super::stats::Flaw;
use super::{CHUNK, LeftOut, Occluders, TreeStats};

/// A kind of primitive.
pub(crate) trait Primitive: Send + Sync {
    /// The rows of a leaf.
    const ROWS: usize;

    /// How many share a place in the tree, each in a lane of its own.
    const SHARERS: usize;

    /// The most places in a leaf.
    const LEAF_SIZE: usize = LANES / Self::SHARERS;

    /// As in [`Settings`].
    const SLACK: f32;

    /// Whether it is a triangle.
    const TRIANGLE: bool;

    /// A leaf's primitives from a lane on, as they are stored.
    fn stored<F: Lanes>(block: Block<'_>, first: usize) -> Words<F>;

    /// Makes those ready for `test`.
    fn arranged<F: Lanes>(stored: Words<F>) -> Words<F>;

    /// What `screen` needs of each ray.
    fn precompute<F: Lanes>(rays: &Rays<F>) -> [F; wave::WORDS];

    /// One bit for each of a leaf's primitives from a lane on that a ray may hit between two
    /// [depths](wave::Slots::depths), found without a branch.
    fn screen<F: Lanes>(
        precomputed: [f32; wave::WORDS],
        depths: [F; 2],
        block: Block<'_>,
        first: usize,
    ) -> u32;

    /// Tests the ray in each `active` lane against the primitive in that lane.
    fn test<F: Lanes>(
        rays: &Rays<F>,
        rows: &impl Rows<F>,
        active: u32,
        cull_back_faces: bool,
    ) -> Option<Filtered<F>>;
}

/// Which builder makes a tree.
#[derive(Clone, Copy)]
pub(super) enum Builder<'a> {
    SurfaceArea(Splits<'a>),
    Morton,
}

/// Primitives under a tree.
#[derive(Clone)]
pub(crate) struct Set<P> {
    pub tree: Tree,
    /// The [`Block`] of each leaf, with no gaps.
    pub(super) words: Buffer<f32>,
    /// How many were given, which is above every number.
    pub primitives: usize,
    pub stats: TreeStats,
    /// Some of the same primitives, which block most rays that anything does.
    pub occluders: Option<Box<Occluders>>,
    /// For each primitive, a place that holds it and the leaf there. Made on first use.
    places: OnceLock<Vec<Option<Place>>>,
    kind: PhantomData<P>,
}

impl<P: Primitive> Set<P> {
    /// Builds a set of `primitives` that come in `items`, given the box of each item. `write` fills the
    /// blocks of some leaves, given the item at each place of the tree, and counts their primitives.
    /// Those items are returned too.
    pub(super) fn build(
        [primitives, items]: [usize; 2],
        builder: Builder<'_>,
        bounds: impl Fn(usize) -> Result<Aabb, Flaw> + Sync,
        write: impl Fn(&[Leaf], &[u32], &mut [f32]) -> usize + Sync,
    ) -> (Self, Vec<u32>) {
        let settings = |splits| Settings { leaf_size: P::LEAF_SIZE, slack: P::SLACK, splits };
        let capacity = match builder {
            Builder::SurfaceArea(splits) => settings(splits).capacity(items),
            Builder::Morton => items,
        };
        let mut references =
            Buffer::<Reference>::with_reserve(capacity, 4 * block::words::<P>(capacity));
        let fill = |(index, chunk): (usize, &mut [Reference])| {
            let (mut kept, mut left_out) = (0, LeftOut::default());
            for item in (index * CHUNK..).take(chunk.len()) {
                match bounds(item) {
                    Ok(bounds) => {
                        chunk[kept] = Reference::new(bounds, item as u32);
                        kept += 1;
                    }
                    Err(flaw) => left_out.count(flaw),
                }
            }
            (kept, left_out)
        };
        let chunks = parallel_map(references[..items].chunks_mut(CHUNK).enumerate(), fill);
        let (mut count, mut left_out) = (0, LeftOut::default());
        for (start, (kept, flawed)) in (0..).step_by(CHUNK).zip(chunks) {
            if start > count {
                references.copy_within(start..start + kept, count);
            }
            (count, left_out) = (count + kept, left_out.and(flawed));
        }

        let (tree, numbers) = match builder {
            Builder::SurfaceArea(splits) => {
                octaray_bvh::build(&mut references, count, settings(splits))
            }
            Builder::Morton => octaray_bvh::build_fast(&references[..count], P::LEAF_SIZE),
        };
        let mut words = references.recycle(block::words::<P>(numbers.len()));
        let leaves: Vec<Leaf> = tree.leaves().collect();
        let written = parallel_map(block::runs::<P>(&leaves, &mut words), |(leaves, blocks)| {
            write(leaves, &numbers, blocks)
        });
        let stats = TreeStats::of(&tree, written.into_iter().sum(), size_of_val(&*words));
        let stats = stats.over(primitives, left_out);
        let (occluders, places) = (None, OnceLock::new());
        (Self { tree, words, primitives, stats, occluders, places, kind: PhantomData }, numbers)
    }

    #[inline(always)]
    pub fn blocks(&self) -> Blocks<'_, P> {
        Blocks::new(&self.words)
    }

    /// What is in each lane of a leaf.
    pub fn leaf(&self, leaf: Leaf) -> impl Iterator<Item = Single<'_>> {
        let block = self.blocks().get(leaf);
        (0..block.lanes).map(move |lane| Single(block, lane))
    }

    /// All primitives by their numbers.
    #[inline(always)]
    pub fn lookup(&self) -> Lookup<'_, P> {
        let places = self.places.get_or_init(|| {
            let mut places = vec![None; self.primitives];
            for leaf in self.tree.leaves() {
                for single in self.leaf(leaf) {
                    // A vacant lane's number is beyond all.
                    if let Some(place) = places.get_mut(single.label::<P>().primitive() as usize) {
                        *place = Some(Place::new(leaf, single.1));
                    }
                }
            }
            places
        });
        Lookup { places, blocks: self.blocks() }
    }
}
