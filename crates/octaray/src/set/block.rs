//! How a leaf stores its primitives, and the three ways to put them in lanes.
//!
//! A leaf of `n` primitives is a row of `n` values for each word. The rows have no padding: a load
//! of eight lanes runs on into the next row, and the lanes beyond `n` are ignored.

use std::marker::PhantomData;
use std::num::NonZeroU8;

use octaray_bvh::{Leaf, LeafData, Tree, parallel_map};
use octaray_math::{Lanes, Octet, Vector};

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
pub(crate) struct Splat<'a>(pub Block<'a>, pub usize);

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

/// A leaf and one of its primitives, in five bytes.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub(super) struct Place(Leaf, NonZeroU8);

impl Place {
    pub fn new(leaf: Leaf, index: usize) -> Self {
        Self(leaf, NonZeroU8::MIN.saturating_add(index as u8))
    }

    pub fn get(self) -> (Leaf, usize) {
        (self.0, usize::from(self.1.get()) - 1)
    }
}

/// The words that hold this many places.
pub(super) fn words<P: Primitive>(places: usize) -> usize {
    places * P::WORDS + WINDOW
}

/// Writes the blocks of a tree's leaves, given the id at each place.
pub(super) fn pack<P: Primitive>(
    tree: &Tree,
    ids: &[u32],
    store: impl Fn(u32) -> [f32; MAX_WORDS] + Sync,
    mut rest: &mut [f32],
) {
    let leaves: Vec<Leaf> = tree.leaves().collect();
    let mut parts = Vec::new();
    for leaves in leaves.chunks(CHUNK / Leaf::CAPACITY) {
        let length = leaves.iter().map(|leaf| leaf.count() * P::WORDS).sum();
        parts.push((leaves, rest.split_off_mut(..length).expect("each place is in one leaf")));
    }
    parallel_map(parts, |(leaves, part)| {
        for leaf in leaves {
            let block = &mut part[(leaf.first() - leaves[0].first()) * P::WORDS..];
            for (index, &id) in ids[leaf.first()..][..leaf.count()].iter().enumerate() {
                for (word, value) in store(id).into_iter().take(P::WORDS).enumerate() {
                    block[word * leaf.count() + index] = value;
                }
            }
        }
    });
}
