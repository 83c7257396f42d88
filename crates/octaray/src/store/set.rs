//! Many primitives of one kind under a tree.

use std::marker::PhantomData;
use std::ops::Add;
use std::sync::{Arc, OnceLock};

use octaray_bvh::{Buffer, Leaf, LeafRun, Reference, Settings, Splits, Tree, parallel_map, wave};
use octaray_kernel::triangle::Filtered;
use octaray_math::{Lanes, Rays};

use super::block::{self, Block, Blocks, LANES, Rows, Single, Words};
use super::lookup::Index;
use super::{Occluders, Rim, TreeStats};
use crate::Error;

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

impl<'a> Builder<'a> {
    fn settings<P: Primitive>(self) -> Settings<'a> {
        let splits = if let Self::SurfaceArea(splits) = self { splits } else { Splits::Never };
        Settings { leaf_size: P::LEAF_SIZE, slack: P::SLACK, splits }
    }

    /// Room for the references to so many items and `spare` more, in memory that can then hold their leaves.
    ///
    /// # Errors
    /// If the system would refuse the memory for that and the rest of the build.
    pub fn room<P: Primitive>(
        self,
        items: usize,
        spare: usize,
    ) -> Result<Buffer<Reference>, Error> {
        let capacity = (self.settings::<P>().capacity(items) + spare).min(Leaf::MAX_PLACES);
        let reserve = (4 * block::words::<P>(capacity)).max(capacity * size_of::<Reference>());
        Error::check_memory(reserve + OTHER_BYTES * capacity)?;
        Ok(Buffer::with_reserve(capacity, reserve))
    }
}

/// What a build takes for each reference besides that room: its id, and its share of the nodes.
const OTHER_BYTES: usize = 32;

/// Fills the blocks of consecutive leaves, given the id at each of their places, and counts their
/// primitives.
type Write<'a> = dyn Fn(&[Leaf], &[u64], &mut [f32]) -> usize + Sync + 'a;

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
    pub(super) index: Index,
    /// That of triangles without shells and with, from when each is first asked for.
    pub(super) rims: [OnceLock<Arc<Rim>>; 2],
    kind: PhantomData<P>,
}

impl<P: Primitive> Set<P> {
    /// Builds a set of `primitives` from the first `count` references in the builder's
    /// [room](Builder::room).
    pub(super) fn build(
        primitives: usize,
        (mut references, count): (Buffer<Reference>, usize),
        builder: Builder<'_>,
        write: &Write<'_>,
    ) -> Self {
        let (tree, ids) = match builder {
            Builder::Morton => octaray_bvh::build_fast(&references[..count], P::LEAF_SIZE),
            _ => octaray_bvh::build(&mut references, count, builder.settings::<P>()),
        };
        let mut words = references.recycle(block::words::<P>(ids.len()));
        let (mut stats, mut blocks) = (TreeStats::default(), &mut words[..]);
        let mut write_runs = |runs: &[(LeafRun, usize)], mut ids: &[u64]| {
            let tasks = runs.iter().map(|&(run, places)| {
                let own = blocks.split_off_mut(..places * P::ROWS * P::SHARERS);
                (run, own.zip(ids.split_off(..places)).expect("each place is in one leaf"))
            });
            let written = parallel_map(tasks, |(run, (blocks, ids))| {
                let leaves = Vec::from_iter(run.leaves());
                let references = write(&leaves, ids, blocks);
                TreeStats { leaves: leaves.len(), references, ..TreeStats::default() }
            });
            stats = written.into_iter().fold(stats, Add::add);
        };
        // The last leaves go to new pages. Most ids are freed before that, which lowers the peak.
        let runs = Vec::from_iter(tree.leaf_runs().map(|run| (run, run.places().len())));
        let (early, late) = runs.split_at(runs.len() - runs.len() / 256 * 48);
        write_runs(early, &ids);
        let late_ids = ids[early.iter().map(|(_, places)| places).sum()..].to_vec();
        drop(ids);
        write_runs(late, &late_ids);

        let stats =
            TreeStats { primitives, bytes: size_of_val(&*words), ..stats } + TreeStats::of(&tree);
        let (occluders, index, rims) = (None, Index::default(), Default::default());
        Self { tree, words, primitives, stats, occluders, index, rims, kind: PhantomData }
    }

    #[inline(always)]
    pub fn blocks(&self) -> Blocks<'_, P> {
        Blocks::new(&self.words)
    }

    /// Whether a primitive can be in several leaves.
    #[inline(always)]
    pub fn has_repeats(&self) -> bool {
        self.stats.references > self.stats.primitives
    }

    /// What is in each lane of a leaf.
    pub fn leaf(&self, leaf: Leaf) -> impl Iterator<Item = Single<'_>> {
        let block = self.blocks().get(leaf);
        (0..block.lanes).map(move |lane| Single(block, lane))
    }
}
