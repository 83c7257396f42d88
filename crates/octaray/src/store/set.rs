//! Many primitives of one kind under a tree.

use std::marker::PhantomData;
use std::sync::OnceLock;

use octaray_bvh::{Buffer, Leaf, Reference, Settings, Tree, parallel_map};
use octaray_kernel::Label;
use octaray_kernel::triangle::Filtered;
use octaray_math::{Aabb, Lanes, Rays};

use super::block::{self, Block, Blocks, Rows, Splat};
use super::lookup::{Lookup, Place};
use super::stats::Flaw;
use super::{CHUNK, LeftOut, TreeStats};

/// The most words in a primitive.
pub(crate) const MAX_WORDS: usize = 10;

/// A kind of primitive.
pub(crate) trait Primitive: Send + Sync {
    /// The words that store one. The last is its [`Label`].
    const WORDS: usize;

    /// Whether the words are those of a triangle.
    const TRIANGLE: bool;

    /// What `screen` needs of each ray.
    fn precompute<F: Lanes>(rays: &Rays<F>) -> [F; 8];

    /// One bit for each of a leaf's primitives that a ray may hit, found without a branch.
    fn screen<F: Lanes>(precomputed: &[f32; 8], block: Block<'_>) -> u32;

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
    SurfaceArea(Settings<'a>),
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
    /// For each primitive, a place that holds it and the leaf there. Made on first use.
    places: OnceLock<Vec<Option<Place>>>,
    kind: PhantomData<P>,
}

impl<P: Primitive> Set<P> {
    /// Builds a set of `primitives`, given the box of each. `write` fills the blocks of some leaves,
    /// given the number at each place of the tree.
    pub(super) fn build(
        primitives: usize,
        builder: Builder<'_>,
        bounds: impl Fn(usize) -> Result<Aabb, Flaw> + Sync,
        write: impl Fn(&[Leaf], &[u32], &mut [f32]) + Sync,
    ) -> Self {
        let capacity = match builder {
            Builder::SurfaceArea(settings) => settings.capacity(primitives),
            Builder::Morton => primitives,
        };
        let mut references =
            Buffer::<Reference>::with_reserve(capacity, 4 * block::words::<P>(capacity));
        let fill = |(index, chunk): (usize, &mut [Reference])| {
            let (mut kept, mut left_out) = (0, LeftOut::default());
            for primitive in (index * CHUNK..).take(chunk.len()) {
                match bounds(primitive) {
                    Ok(bounds) => {
                        chunk[kept] = Reference::new(bounds, primitive as u32);
                        kept += 1;
                    }
                    Err(flaw) => left_out.count(flaw),
                }
            }
            (kept, left_out)
        };
        let chunks = parallel_map(references[..primitives].chunks_mut(CHUNK).enumerate(), fill);
        let (mut count, mut left_out) = (0, LeftOut::default());
        for (start, (kept, flawed)) in (0..).step_by(CHUNK).zip(chunks) {
            if start > count {
                references.copy_within(start..start + kept, count);
            }
            (count, left_out) = (count + kept, left_out.and(flawed));
        }

        let (tree, numbers) = match builder {
            Builder::SurfaceArea(settings) => octaray_bvh::build(&mut references, count, settings),
            Builder::Morton => octaray_bvh::build_fast(&references[..count]),
        };
        let mut words = references.recycle(block::words::<P>(numbers.len()));
        let leaves: Vec<Leaf> = tree.leaves().collect();
        parallel_map(block::runs::<P>(&leaves, &mut words), |(leaves, blocks)| {
            write(leaves, &numbers, blocks);
        });
        let stats = TreeStats::of(&tree, numbers.len(), size_of_val(&*words));
        let stats = stats.over(primitives, left_out);
        Self { tree, words, primitives, stats, places: OnceLock::new(), kind: PhantomData }
    }

    #[inline(always)]
    pub fn blocks(&self) -> Blocks<'_, P> {
        Blocks::new(&self.words)
    }

    #[inline(always)]
    pub fn label(rows: &impl Rows<f32>) -> Label {
        Label(rows.row(P::WORDS - 1).to_bits())
    }

    /// The number of a stored primitive.
    #[inline(always)]
    pub fn number(rows: &impl Rows<f32>) -> u32 {
        Self::label(rows).primitive()
    }

    /// The words at each place, in order.
    pub(super) fn contents(&self) -> impl Iterator<Item = (Leaf, Splat<'_>)> {
        self.tree.leaves().flat_map(|leaf| {
            let block = self.blocks().get(leaf);
            (0..leaf.count()).map(move |index| (leaf, Splat(block, index)))
        })
    }

    /// All primitives by their numbers.
    #[inline(always)]
    pub fn lookup(&self) -> Lookup<'_, P> {
        let places = self.places.get_or_init(|| {
            let mut places = vec![None; self.primitives];
            self.contents().for_each(|(leaf, rows)| {
                places[Self::number(&rows) as usize] = Some(Place::new(leaf, rows.1));
            });
            places
        });
        Lookup { places, blocks: self.blocks() }
    }
}
