//! How a leaf stores its primitives, and the three ways to put them in lanes.
//!
//! A leaf of `n` primitives is a row of `n` values for each word. The rows have no padding: a load
//! of eight lanes runs on into the next row, and the lanes beyond `n` are ignored.

use std::marker::PhantomData;

use octaray_bvh::{Leaf, LeafData};
use octaray_math::{Lanes, Octet, Vector, prefetch};

use super::{CHUNK, MAX_WORDS, Primitive};

/// What the loads from one leaf can reach.
const WINDOW: usize = MAX_WORDS * Leaf::CAPACITY;

/// The leaves of a set.
pub(crate) struct Blocks<'a, P> {
    words: &'a [f32],
    kind: PhantomData<P>,
}

impl<P> Clone for Blocks<'_, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for Blocks<'_, P> {}

impl<'a, P: Primitive> Blocks<'a, P> {
    #[inline(always)]
    pub(super) fn new(words: &'a [f32]) -> Self {
        Self { words, kind: PhantomData }
    }

    #[inline(always)]
    pub fn data(self) -> LeafData {
        LeafData::new(self.words, P::WORDS)
    }

    #[inline(always)]
    pub fn get(self, leaf: Leaf) -> Block<'a> {
        let start = leaf.first() * P::WORDS;
        let window = self.words[start..start + WINDOW].try_into();
        Block { window: window.expect("the length is that of the array"), count: leaf.count() }
    }
}

/// The primitives of one leaf.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    window: &'a [f32; WINDOW],
    pub count: usize,
}

impl Block<'_> {
    /// Three rows from `word` on, which is at most 6, in the order of `axes`.
    #[inline(always)]
    pub fn turned<F: Lanes>(self, word: usize, [x, y, z]: [usize; 3]) -> Vector<F> {
        // No axis is above 2, but the mask spares the loads their bounds checks.
        let (rows, count) = (&self.window[word * self.count..], self.count);
        let (x, y, z) = ((x & 3) * count, (y & 3) * count, (z & 3) * count);
        Vector::new(F::load(&rows[x..]), F::load(&rows[y..]), F::load(&rows[z..]))
    }
}

/// A primitive in each lane.
pub(crate) trait Rows<F: Lanes> {
    /// One word of each.
    fn row(&self, word: usize) -> F;

    /// Three words of each.
    #[inline(always)]
    fn vector(&self, word: usize) -> Vector<F> {
        Vector::new(self.row(word), self.row(word + 1), self.row(word + 2))
    }
}

/// Primitives of one leaf in lanes.
pub(crate) trait LeafRows<F: Lanes>: Rows<F> {
    /// The primitive in one lane.
    fn lane(&self, lane: usize) -> Splat<'_>;
}

/// A leaf's primitives side by side, from the given one on.
pub(crate) struct Across<'a>(pub Block<'a>, pub usize);

impl<F: Lanes> Rows<F> for Across<'_> {
    #[inline(always)]
    fn row(&self, word: usize) -> F {
        F::load(&self.0.window[word * self.0.count + self.1..])
    }
}

/// One primitive in every lane.
#[derive(Clone, Copy)]
pub(crate) struct Splat<'a>(pub Block<'a>, pub usize);

impl Splat<'_> {
    /// The same, in a form that spares its loads their bounds checks after it has been in memory.
    #[inline(always)]
    pub fn bounded(self) -> Self {
        Self(Block { count: self.0.count.min(Leaf::CAPACITY), ..self.0 }, self.1)
    }

    /// Asks for the cache lines of its leaf.
    #[inline(always)]
    pub fn prefetch(&self) {
        // No two rows are more than half a line apart.
        for word in [0, 2, 4, 6, 8, 9] {
            prefetch(self.0.window.as_ptr().wrapping_add(word * self.0.count + self.1).cast());
        }
    }
}

impl<F: Lanes> Rows<F> for Splat<'_> {
    #[inline(always)]
    fn row(&self, word: usize) -> F {
        F::splat(self.0.window[word * self.0.count + self.1 % Leaf::CAPACITY])
    }
}

impl<F: Lanes> LeafRows<F> for Splat<'_> {
    #[inline(always)]
    fn lane(&self, _: usize) -> Splat<'_> {
        Splat(self.0, self.1)
    }
}

/// For each lane, the primitive that its weight [picks](Octet::pick).
pub(crate) struct Picked<'a, F>(pub Block<'a>, pub F);

impl<F: Octet> Rows<F> for Picked<'_, F> {
    #[inline(always)]
    fn row(&self, word: usize) -> F {
        Rows::<F>::row(&Across(self.0, 0), word).pick(self.1)
    }
}

impl<F: Octet> LeafRows<F> for Picked<'_, F> {
    #[inline(always)]
    fn lane(&self, lane: usize) -> Splat<'_> {
        // A copy, so that the weights stay in a register.
        let weights = self.1;
        Splat(self.0, (weights.lane(lane).to_bits() >> 23) as usize)
    }
}

/// The words that hold this many places.
pub(super) fn words<P: Primitive>(places: usize) -> usize {
    places * P::WORDS + WINDOW
}

/// All leaves of a tree in runs that are worth a thread, each with the words of its blocks.
pub(super) fn runs<'a, P: Primitive>(
    leaves: &'a [Leaf],
    mut words: &'a mut [f32],
) -> impl Iterator<Item = (&'a [Leaf], &'a mut [f32])> {
    leaves.chunks(CHUNK / Leaf::CAPACITY).map(move |leaves| {
        let length = leaves.iter().map(|leaf| leaf.count() * P::WORDS).sum();
        (leaves, words.split_off_mut(..length).expect("each place is in one leaf"))
    })
}
