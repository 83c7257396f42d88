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

use super::{Lid, Rows, Shells, Single, Triangle, TriangleSet, label};
use crate::Error;

/// The bits of a position, with one sign for zero.
pub(super) type Corner = [u32; 3];

#[inline(always)]
pub(super) fn corner(position: Vec3) -> Corner {
    bytemuck::cast(position + Vec3::ZERO)
}

/// An edge from its lower corner, and how often it is taken that way less the other.
pub(super) type Surplus = ([Corner; 2], i32);

/// The most that the edges of a run of leaves take while they are matched.
const RUN_BYTES: usize = 4 << 20;

pub(crate) struct Rim {
    /// What closes it, unless it is closed.
    pub lid: Option<Lid>,
    /// The parts that need no lid, as only some of their triangles face the wrong way.
    pub shells: Option<Shells>,
    /// Whether it is the same whether or not those are looked for.
    is_plain: bool,
}

impl TriangleSet {
    /// The rim of all triangles. No lock is held while rayon works, so two threads can both find it.
    pub fn rim(&self, with_shells: bool) -> Result<&Arc<Rim>, Error> {
        let [own, other] = [with_shells, !with_shells].map(|kind| &self.rims[usize::from(kind)]);
        let rim = match own.get().or(other.get().filter(|rim| rim.is_plain)) {
            Some(known) => known.clone(),
            None => Arc::new(Rim::new(self, &|_| true, with_shells)?),
        };
        Ok(own.get_or_init(|| rim))
    }

    /// That, if it has been found.
    #[inline(always)]
    pub fn known_rim(&self, with_shells: bool) -> Option<&Rim> {
        self.rims[usize::from(with_shells)].get().map(Arc::as_ref)
    }
}

impl Rim {
    /// That of the triangles whose numbers are `wanted`. It does not depend on their tree.
    pub fn new(
        set: &TriangleSet,
        wanted: &(dyn Fn(u32) -> bool + Sync),
        with_shells: bool,
    ) -> Result<Self, Error> {
        let mut edges = Self::edges(set, wanted)?;
        let is_plain = edges.iter().all(|(_, surplus)| surplus % 2 != 0);
        let shells =
            if is_plain || !with_shells { None } else { Shells::find(set, wanted, &mut edges)? };
        let reversed = edges.iter().flat_map(|&([low, high], surplus)| {
            let edge = if surplus > 0 { [high, low] } else { [low, high] };
            std::iter::repeat_n(edge, surplus.unsigned_abs() as usize)
        });
        Ok(Self { lid: Lid::within(reversed)?, shells, is_plain })
    }

    /// Those with a surplus, in order.
    fn edges(
        set: &TriangleSet,
        wanted: &(dyn Fn(u32) -> bool + Sync),
    ) -> Result<Vec<Surplus>, Error> {
        let words = if set.has_repeats() { set.primitives.div_ceil(64) } else { 0 };
        let seen: Vec<AtomicU64> = bytemuck::zeroed_vec(words);
        let is_first = |number: u32| {
            let (word, bit) = (seen.get(number as usize / 64), 1 << (number % 64));
            word.is_none_or(|word| word.fetch_or(bit, Relaxed) & bit == 0)
        };
        let counts = |number| wanted(number) && is_first(number);
        let runs = parallel_map(set.tree.leaf_runs(), |run| unmatched(set, run, counts));
        let runs = runs.into_iter().collect::<Result<Vec<_>, _>>()?;
        Error::check_memory(size_of::<Surplus>() * runs.iter().map(Vec::len).sum::<usize>())?;
        let mut edges = runs.concat();
        drop(runs);
        edges.sort_unstable_by_key(|&(edge, _)| edge);
        edges.dedup_by(|later, first| {
            first.1 += if later.0 == first.0 { later.1 } else { 0 };
            later.0 == first.0
        });
        edges.retain(|&(_, surplus)| surplus != 0);
        Ok(edges)
    }
}

/// The edges of some leaves that do not cancel there. Leaves are in spatial order, so few are open at a time.
fn unmatched(
    set: &TriangleSet,
    run: LeafRun<'_>,
    counts: impl Fn(u32) -> bool,
) -> Result<Vec<Surplus>, Error> {
    Error::check_memory(RUN_BYTES.min(512 * run.places().len()))?;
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
                    .then(|| Triangle::corners(&words).map(corner))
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
    Ok(open
        .into_iter()
        .map(|(edge, surplus)| (bytemuck::cast(<[u64; 3]>::from(edge)), surplus))
        .collect())
}
