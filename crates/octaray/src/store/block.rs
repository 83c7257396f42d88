//! How a leaf stores its primitives, and the ways to put them in lanes.
//!
//! A leaf of `n` lanes is some rows of `n` values. The rows have no padding: a load of eight lanes runs
//! on into the next row, and the lanes beyond `n` are ignored.

use std::marker::PhantomData;

use octaray_bvh::{Leaf, LeafData};
use octaray_kernel::Label;
use octaray_math::{Lanes, Mask, Octet, Vector, prefetch, prefetch_four_lines};

use super::{CHUNK, Primitive};

/// The most lanes in a leaf.
pub(crate) const LANES: usize = 8;

/// The most words that the test of a primitive takes.
pub(crate) const WORDS: usize = 10;

/// What loads can reach from the start of a leaf, at an offset that fits a byte.
const WINDOW: usize = 256 + 3 * LANES;

/// The words of a primitive in each lane. The last is its [`Label`].
pub(crate) type Words<F> = [F; WORDS];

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
        LeafData::new(self.words, P::ROWS * P::SHARERS)
    }

    #[inline(always)]
    pub fn get(self, leaf: Leaf) -> Block<'a> {
        let start = leaf.first() * P::ROWS * P::SHARERS;
        let window = self.words[start..start + WINDOW].try_into();
        // No leaf has more lanes, but saying so spares the loads their bounds checks.
        let lanes = ((leaf.count() - 1) % P::LEAF_SIZE + 1) * P::SHARERS;
        Block { window: window.expect("the length is that of the array"), lanes }
    }
}

/// The primitives of one leaf.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    window: &'a [f32; WINDOW],
    pub lanes: usize,
}

impl Block<'_> {
    /// One of up to eight rows, from a lane on.
    #[inline(always)]
    pub fn row<F: Lanes>(self, row: usize, first: usize) -> F {
        F::load(&self.window[row % 8 * self.lanes + first % LANES..])
    }

    /// Rows `2 * k + second` from a lane on, for each `k` of up to three in the first bytes.
    #[inline(always)]
    pub fn rows<F: Lanes>(self, pairs: [u8; 4], second: bool, first: usize) -> Vector<F> {
        // One product serves all bytes.
        let [x, y, z, _] =
            u32::from_le_bytes(pairs).wrapping_mul(2 * self.lanes as u32).to_le_bytes();
        let rows = &self.window[usize::from(second) * self.lanes + first % LANES..];
        Vector::new(
            F::load(&rows[x.into()..]),
            F::load(&rows[y.into()..]),
            F::load(&rows[z.into()..]),
        )
    }

    /// One bit for each lane of the leaf, from a lane on.
    #[inline(always)]
    pub fn used(self, first: usize) -> u32 {
        ((1 << self.lanes) - 1) >> first
    }

    /// One bit for each primitive that can be hit.
    #[inline(always)]
    pub fn present<F: Octet, P: Primitive>(self) -> u32 {
        Label::present(self.row::<F>(P::ROWS - 1, 0)).bits() & self.used(0)
    }

    /// Asks for its cache lines.
    #[inline(always)]
    pub fn prefetch(self) {
        prefetch_four_lines(self.window.as_ptr());
        // A load of the labels of triangles can end in a fifth.
        prefetch(self.window.as_ptr().wrapping_add(6 * self.lanes + LANES - 1).cast());
    }

    /// The same block, in a form that spares its loads their bounds checks after it has been in memory.
    #[inline(always)]
    pub fn bounded(self) -> Self {
        Self { lanes: self.lanes.min(LANES), ..self }
    }
}

/// One primitive of a leaf.
#[derive(Clone, Copy)]
pub(crate) struct Single<'a>(pub Block<'a>, pub usize);

impl Single<'_> {
    /// Its words, as they are stored.
    #[inline(always)]
    pub fn words<P: Primitive>(self) -> Words<f32> {
        P::stored(self.0, self.1)
    }

    #[inline(always)]
    pub fn label<P: Primitive>(self) -> Label {
        label(&self.words::<P>())
    }
}

#[inline(always)]
pub(crate) fn label(words: &Words<f32>) -> Label {
    Label(words[WORDS - 1].to_bits())
}

/// Primitives in lanes, ready for their test.
pub(crate) trait Rows<F: Lanes> {
    /// One word of each.
    fn row(&self, word: usize) -> F;

    /// Three words of each.
    #[inline(always)]
    fn vector(&self, word: usize) -> Vector<F> {
        Vector::new(self.row(word), self.row(word + 1), self.row(word + 2))
    }

    #[inline(always)]
    fn labels(&self) -> F {
        self.row(WORDS - 1)
    }
}

impl<F: Lanes> Rows<F> for Words<F> {
    #[inline(always)]
    fn row(&self, word: usize) -> F {
        self[word]
    }
}

/// The primitives of a leaf, ready for their test.
#[repr(align(32))]
pub(crate) struct Unpacked {
    rows: Words<[f32; LANES]>,
    /// One bit for each that can be hit.
    pub present: u32,
}

impl Unpacked {
    #[inline(always)]
    pub fn new<F: Lanes, P: Primitive>(block: Block<'_>) -> Self {
        let (mut rows, mut present) = ([[0.0; LANES]; WORDS], 0);
        for first in (0..LANES).step_by(F::WIDTH) {
            let words = P::arranged(P::stored::<F>(block, first));
            for (row, lanes) in rows.iter_mut().zip(&words) {
                row[first..first + F::WIDTH].copy_from_slice(lanes.lanes());
            }
            present |= Label::present(words.labels()).bits() << first;
        }
        Self { rows, present: present & block.used(0) }
    }
}

/// One of them in every lane.
pub(crate) struct Splat<'a>(pub &'a Unpacked, pub usize);

impl<F: Lanes> Rows<F> for Splat<'_> {
    #[inline(always)]
    fn row(&self, word: usize) -> F {
        F::splat(self.0.rows[word][self.1 % LANES])
    }
}

/// The words that hold this many places.
pub(super) fn words<P: Primitive>(places: usize) -> usize {
    places * P::ROWS * P::SHARERS + WINDOW
}

/// All leaves of a tree in runs that are worth a thread, each with the words of its blocks.
pub(super) fn runs<'a, P: Primitive>(
    leaves: &'a [Leaf],
    mut words: &'a mut [f32],
) -> impl Iterator<Item = (&'a [Leaf], &'a mut [f32])> {
    leaves.chunks(CHUNK / LANES).map(move |leaves| {
        let length = leaves.iter().map(|leaf| leaf.count() * P::ROWS * P::SHARERS).sum();
        (leaves, words.split_off_mut(..length).expect("each place is in one leaf"))
    })
}
