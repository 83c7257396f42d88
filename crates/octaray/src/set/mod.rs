//! Many primitives of one kind under a tree: the triangles of a mesh, or a set of spheres.

mod block;
mod spheres;
mod triangles;

use std::marker::PhantomData;
use std::ops::Add;
use std::sync::OnceLock;

pub(crate) use block::{Across, Block, Blocks, LeafRows, Picked, Rows, Splat};
use octaray_bvh::{Buffer, Reference, Settings, Tree, parallel_map};
use octaray_kernel::Label;
use octaray_kernel::triangle::{Crossing, Filtered};
use octaray_math::{Aabb, Lanes, Ray, Rays};
pub(crate) use spheres::Spheres;
pub(crate) use triangles::Mesh;

/// The most words in a primitive.
pub(crate) const MAX_WORDS: usize = 10;

/// Building is shared out among threads in chunks of this many primitives.
const CHUNK: usize = 1 << 14;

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

    /// Decides a pair that `test` was unsure of.
    fn settle(ray: &Ray, rows: &impl Rows<f32>, cull_back_faces: bool) -> Option<Crossing>;
}

/// Why a primitive is left out of the tree.
#[derive(Clone, Copy)]
enum Flaw {
    NotFinite,
    NoArea,
}

/// The size of a tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TreeStats {
    /// Triangles and spheres under the tree, each counted once.
    pub primitives: usize,
    /// Nodes, of up to eight children each.
    pub nodes: usize,
    /// Leaves, of up to eight primitives each.
    pub leaves: usize,
    /// Primitives in leaves. One that was split counts once for each part.
    pub references: usize,
    /// The most nodes on a path from the root.
    pub depth: usize,
    /// The memory of nodes and leaves.
    pub bytes: usize,
    /// Primitives that were left out because a number is NaN or infinite.
    pub non_finite: usize,
    /// Primitives that were left out because they have no area.
    pub without_area: usize,
}

impl TreeStats {
    pub(crate) fn of(tree: &Tree, references: usize, leaf_bytes: usize) -> Self {
        Self {
            nodes: tree.node_count(),
            leaves: tree.leaves().count(),
            references,
            depth: tree.depth(),
            bytes: tree.bytes() + leaf_bytes,
            ..Self::default()
        }
    }
}

/// The sums of two trees' figures, with the larger depth.
impl Add for TreeStats {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            primitives: self.primitives + other.primitives,
            nodes: self.nodes + other.nodes,
            leaves: self.leaves + other.leaves,
            references: self.references + other.references,
            depth: self.depth.max(other.depth),
            bytes: self.bytes + other.bytes,
            non_finite: self.non_finite + other.non_finite,
            without_area: self.without_area + other.without_area,
        }
    }
}

/// Primitives under a tree.
pub(crate) struct Set<P> {
    pub tree: Tree,
    /// The [`Block`] of each leaf, with no gaps.
    words: Buffer<f32>,
    pub primitives: usize,
    pub stats: TreeStats,
    /// For each primitive, a place that holds it and the leaf there. Made on first use.
    places: OnceLock<Vec<Option<block::Place>>>,
    kind: PhantomData<P>,
}

impl<P: Primitive> Set<P> {
    /// Builds the set of `primitives` that `bounds` and `store` describe.
    fn build(
        primitives: usize,
        settings: Settings<'_>,
        bounds: impl Fn(usize) -> Result<Aabb, Flaw> + Sync,
        store: impl Fn(u32) -> [f32; MAX_WORDS] + Sync,
    ) -> Self {
        let capacity = settings.capacity(primitives);
        let mut references =
            Buffer::<Reference>::with_reserve(capacity, 4 * block::words::<P>(capacity));
        let fill = |(index, chunk): (usize, &mut [Reference])| {
            let (mut kept, mut non_finite) = (0, 0);
            for primitive in (index * CHUNK..).take(chunk.len()) {
                match bounds(primitive) {
                    Ok(bounds) => {
                        chunk[kept] = Reference::new(bounds, primitive as u32);
                        kept += 1;
                    }
                    Err(Flaw::NotFinite) => non_finite += 1,
                    Err(Flaw::NoArea) => {}
                }
            }
            (kept, non_finite)
        };
        let chunks = parallel_map(references[..primitives].chunks_mut(CHUNK).enumerate(), fill);
        let (mut count, mut non_finite) = (0, 0);
        for (start, (kept, flawed)) in (0..).step_by(CHUNK).zip(chunks) {
            if start > count {
                references.copy_within(start..start + kept, count);
            }
            (count, non_finite) = (count + kept, non_finite + flawed);
        }

        let (tree, ids) = octaray_bvh::build(&mut references, count, settings);
        let mut words = references.recycle(block::words::<P>(ids.len()));
        block::pack::<P>(&tree, &ids, store, &mut words);
        let stats = TreeStats {
            primitives: count,
            non_finite,
            without_area: primitives - count - non_finite,
            ..TreeStats::of(&tree, ids.len(), size_of_val(&*words))
        };
        Self { tree, words, primitives, stats, places: OnceLock::new(), kind: PhantomData }
    }

    #[inline(always)]
    pub fn blocks(&self) -> Blocks<'_, P> {
        Blocks::new(&self.words)
    }

    /// The words of a primitive, unless it was left out.
    fn stored(&self, primitive: u32) -> Option<Splat<'_>> {
        let places = self.places.get_or_init(|| {
            let mut places = vec![None; self.primitives];
            for leaf in self.tree.leaves() {
                let block = self.blocks().get(leaf);
                for index in 0..leaf.count() {
                    let primitive = label::<P>(&Splat(block, index)).primitive();
                    places[primitive as usize] = Some(block::Place::new(leaf, index));
                }
            }
            places
        });
        let (leaf, index) = (*places.get(primitive as usize)?)?.get();
        Some(Splat(self.blocks().get(leaf), index))
    }
}

/// The label of one stored primitive.
#[inline(always)]
pub(crate) fn label<P: Primitive>(rows: &impl Rows<f32>) -> Label {
    Label(rows.row(P::WORDS - 1).to_bits())
}
