//! What `auto` has learnt about the rays of a tree, kept from one call to the next.
//!
//! Each thread has its own, so there is nothing to share. They change only the speed.

use std::cell::Cell;

use octaray_bvh::Tree;
use octaray_math::Counter;

use super::judge::Judge;
use super::occluders::Patience;

/// So many are kept, each in the place that its key hashes to.
const PLACES: usize = 32;

thread_local! {
    static KEPT: [Cell<Habits>; PLACES] = const { [const { Cell::new(Habits::new(0)) }; PLACES] };
}

#[derive(Clone, Copy)]
pub(super) struct Habits {
    /// The address of the tree, plus one for closest hits.
    pub key: usize,
    /// As in [`Runs`](octaray_bvh::wave::Runs).
    pub near_first: bool,
    pub bundles: Judge,
    /// For the walls and for the tree of occluders.
    pub stages: [Patience; 2],
    pub useful_walls: u64,
}

impl Habits {
    const fn new(key: usize) -> Self {
        Self {
            key,
            near_first: true,
            bundles: Judge::new(),
            stages: [Patience::NEW; 2],
            useful_walls: 0,
        }
    }

    fn place(key: usize) -> usize {
        ((key as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % PLACES
    }

    /// Those for a tree and a kind of query. Counts do not depend on earlier calls, so they get new ones.
    #[inline]
    pub fn recall<C: Counter>(tree: &Tree, is_ordered: bool) -> Self {
        let key = std::ptr::from_ref(tree).addr() + usize::from(is_ordered);
        let kept = KEPT.with(|kept| kept[Self::place(key)].get());
        if kept.key == key && !C::ENABLED { kept } else { Self::new(key) }
    }

    #[inline]
    pub fn remember<C: Counter>(self) {
        if !C::ENABLED {
            KEPT.with(|kept| kept[Self::place(self.key)].set(self));
        }
    }
}
