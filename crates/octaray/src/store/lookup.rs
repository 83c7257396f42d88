//! Finding the words of a primitive by its number.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::sync::{Once, OnceLock};

use octaray_bvh::LeafRun;
use octaray_kernel::Label;
use octaray_math::{Backend, Mask, Octet, Portable, prefetch};

use super::{Block, Blocks, Primitive, Set, Single};

/// For each primitive of a set, a leaf that holds it. It is made on first use.
#[derive(Default)]
pub(super) struct Index {
    table: OnceLock<Table>,
    is_complete: AtomicBool,
}

/// A copy makes its own.
impl Clone for Index {
    fn clone(&self) -> Self {
        Self::default()
    }
}

struct Table {
    /// One more than the bits of each leaf, or zero.
    leaves: Vec<AtomicU32>,
    /// Whether each run of leaves has been entered, and the next that no thread has taken.
    runs: Vec<Once>,
    next: AtomicUsize,
}

impl<P: Primitive> Set<P> {
    /// All primitives by their numbers.
    #[inline(always)]
    pub fn lookup(&self) -> Lookup<'_, P> {
        let table = self.index.table.get().filter(|_| self.index.is_complete.load(Acquire));
        let leaves = &table.unwrap_or_else(|| self.complete_index()).leaves;
        Lookup { leaves, first: 0, blocks: self.blocks() }
    }

    /// All threads that ask at the same time share the work. Rayon has no part in it, as a thread
    /// that waits there takes up other tasks, which may ask too.
    #[cold]
    fn complete_index(&self) -> &Table {
        let runs = Vec::from_iter(self.tree.leaf_runs());
        let table = self.index.table.get_or_init(|| Table {
            leaves: bytemuck::zeroed_vec(self.primitives),
            runs: runs.iter().map(|_| Once::new()).collect(),
            next: AtomicUsize::new(0),
        });
        let enter = |run: LeafRun| {
            for leaf in run.leaves() {
                for single in self.leaf(leaf) {
                    // A vacant lane's number is beyond all.
                    if let Some(entry) = table.leaves.get(single.label::<P>().primitive() as usize)
                    {
                        entry.store(bytemuck::cast::<_, u32>(leaf) + 1, Relaxed);
                    }
                }
            }
        };
        let free = std::iter::repeat_with(|| table.next.fetch_add(1, Relaxed));
        for run in free.take_while(|&run| run < runs.len()).chain(0..runs.len()) {
            table.runs[run].call_once(|| enter(runs[run]));
        }
        self.index.is_complete.store(true, Release);
        table
    }
}

/// Some primitives of a set, counted from the first of them.
pub(crate) struct Lookup<'a, P> {
    leaves: &'a [AtomicU32],
    first: u32,
    blocks: Blocks<'a, P>,
}

impl<'a, P: Primitive> Lookup<'a, P> {
    /// Only those in a range of them.
    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> Self {
        Self { first: self.first + range.start as u32, leaves: &self.leaves[range], ..self }
    }

    /// The leaf of a primitive, unless it is not in the tree.
    #[inline(always)]
    pub fn get(&self, primitive: u32) -> Option<Found<'a>> {
        let leaf = self.leaves.get(primitive as usize)?.load(Relaxed).checked_sub(1)?;
        Some(Found { block: self.blocks.get(bytemuck::cast(leaf)), number: self.first + primitive })
    }

    /// Asks for what it takes to find a primitive.
    #[inline(always)]
    pub fn prefetch(&self, primitive: u32) {
        prefetch(self.leaves.as_ptr().wrapping_add(primitive as usize).cast());
    }
}

/// A primitive whose leaf is known, but has not been read.
#[derive(Clone, Copy)]
pub(crate) struct Found<'a> {
    pub block: Block<'a>,
    number: u32,
}

impl<'a> Found<'a> {
    /// Finds its lane by the labels.
    #[inline(always)]
    pub fn in_lanes<F: Octet, P: Primitive>(self) -> Single<'a> {
        let block = self.block.bounded();
        let numbers = block.row::<F>(P::ROWS - 1, 0).and_bits(F::splat_bits(Label::NUMBER));
        Single(block, numbers.bits_eq(F::splat_bits(self.number)).bits().trailing_zeros() as usize)
    }

    /// The same, for code that is not compiled for each back end.
    #[inline(always)]
    pub fn single<P: Primitive>(self) -> Single<'a> {
        self.in_lanes::<<Portable as Backend>::F8, P>()
    }
}
