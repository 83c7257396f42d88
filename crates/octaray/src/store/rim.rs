//! Where a mesh is open: the edges that its triangles do not take equally often in both directions.

use std::collections::hash_map::Entry;
use std::hint::select_unpredictable;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use glam::Vec3;
use octaray_bvh::{LeafRun, parallel_map};
use octaray_kernel::Label;

use super::{Lid, Rows, Single, Triangle, TriangleSet, label};
use crate::Error;

/// The bits of a position, with one sign for zero.
pub(super) type Corner = [u32; 3];

/// An edge from its lower corner, and how often it is taken that way less the other.
type Tally = ([Corner; 2], i32);

pub(crate) struct Rim {
    /// What closes it, unless it is closed.
    pub lid: Option<Lid>,
    /// Whether the mesh is open only in that some triangles face the wrong way.
    pub is_even: bool,
}

impl TriangleSet {
    /// The rim of all triangles. No lock is held while rayon works, so two threads can both find it.
    pub fn rim(&self) -> Result<&Arc<Rim>, Error> {
        if let Some(rim) = self.rim.get() {
            return Ok(rim);
        }
        let rim = Arc::new(Rim::new(self, &|_| true)?);
        Ok(self.rim.get_or_init(|| rim))
    }

    /// That, if it has been found.
    #[inline(always)]
    pub fn known_rim(&self) -> Option<&Rim> {
        self.rim.get().map(Arc::as_ref)
    }
}

impl Rim {
    /// That of the triangles whose numbers are `wanted`. It does not depend on their tree.
    pub fn new(set: &TriangleSet, wanted: &(dyn Fn(u32) -> bool + Sync)) -> Result<Self, Error> {
        let words = if set.has_repeats() { set.primitives.div_ceil(64) } else { 0 };
        let seen: Vec<AtomicU64> = bytemuck::zeroed_vec(words);
        let is_first = |number: u32| {
            let (word, bit) = (seen.get(number as usize / 64), 1 << (number % 64));
            word.is_none_or(|word| word.fetch_or(bit, Relaxed) & bit == 0)
        };
        let counts = |number| wanted(number) && is_first(number);
        let runs = parallel_map(set.tree.leaf_runs(), |run| unmatched(set, run, counts));
        let runs = runs.into_iter().collect::<Result<Vec<_>, _>>()?;
        Error::check_memory(2 * size_of::<Tally>() * runs.iter().map(Vec::len).sum::<usize>())?;
        let mut tallies = runs.concat();
        drop(runs);
        tallies.sort_unstable_by_key(|&(edge, _)| edge);

        let (mut reversed, mut is_even) = (Vec::new(), true);
        for same in tallies.chunk_by(|a, b| a.0 == b.0) {
            let ([low, high], surplus) = (same[0].0, same.iter().map(|own| own.1).sum::<i32>());
            let edge = if surplus > 0 { [high, low] } else { [low, high] };
            reversed.extend(std::iter::repeat_n(edge, surplus.unsigned_abs() as usize));
            is_even &= surplus % 2 == 0;
        }
        drop(tallies);
        let lid = Lid::within(reversed)?;
        Ok(Self { is_even: is_even && lid.is_some(), lid })
    }
}

/// The edges of some leaves that do not cancel there. Leaves are in spatial order, so few are open at a time.
fn unmatched(
    set: &TriangleSet,
    run: LeafRun<'_>,
    counts: impl Fn(u32) -> bool,
) -> Result<Vec<Tally>, Error> {
    let mut open = HashMap::<(u64, u64, u64), i32>::default();
    let mut add = |from: Corner, to: Corner| {
        let rank = |[x, y, z]: Corner| u128::from(x) << 64 | u128::from(y) << 32 | u128::from(z);
        let (edge, step) =
            select_unpredictable(rank(from) < rank(to), ([from, to], 1), ([to, from], -1));
        match open.entry(bytemuck::cast::<_, [u64; 3]>(edge).into()) {
            Entry::Occupied(own) if *own.get() == -step => _ = own.remove(),
            own => *own.or_default() += step,
        }
    };
    for block in run.leaves().map(|leaf| set.blocks().get(leaf)) {
        for first in (0..block.lanes).step_by(2) {
            let pair = [first, first + 1].map(|lane| {
                let words = Single(block, lane).words::<Triangle>();
                (Label::present(words.labels()) && counts(label(&words).primitive()))
                    .then(|| Triangle::corners(&words).map(|at| bytemuck::cast(at + Vec3::ZERO)))
            });
            for [apex, start, end] in pair.into_iter().flatten() {
                add(end, apex);
                add(apex, start);
                if pair.contains(&None) {
                    add(start, end);
                }
            }
        }
    }
    Error::check_memory(4 * size_of::<Tally>() * open.len())?;
    Ok(open
        .into_iter()
        .map(|(edge, surplus)| (bytemuck::cast(<[u64; 3]>::from(edge)), surplus))
        .collect())
}
