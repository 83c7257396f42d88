//! Dividing references in place.

use octaray_math::{Backend, Isa, Octet, WithBackend};

use super::reference::{CHUNK, PARALLEL, Reference, Spread};
use crate::parallel_map;

/// Some references that have been put on two sides.
#[derive(Clone, Copy)]
pub(super) struct Division {
    /// How many are on the first.
    pub below: usize,
    pub spreads: [Spread; 2],
}

impl Division {
    pub fn at(references: &[Reference], below: usize) -> Self {
        let (first, second) = references.split_at(below);
        Self { below, spreads: [Spread::of(first), Spread::of(second)] }
    }

    /// The same on this thread, for a caller that has its backend.
    #[inline(always)]
    pub fn in_lanes<F: Octet>(references: &[Reference], below: usize) -> Self {
        let (first, second) = references.split_at(below);
        Self { below, spreads: [Spread::in_lanes::<F>(first), Spread::in_lanes::<F>(second)] }
    }
}

/// Moves the references that pass the test to the front.
#[inline(always)]
pub(super) fn partition(
    references: &mut [Reference],
    test: impl Fn(&Reference) -> bool + Copy + Sync,
) -> Division {
    let divide = |references: &mut _| Isa::best().run(Partition { references, test });
    if references.len() <= PARALLEL { divide(references) } else { in_chunks(references, &divide) }
}

struct Partition<'a, T> {
    references: &'a mut [Reference],
    test: T,
}

impl<T: Fn(&Reference) -> bool> WithBackend for Partition<'_, T> {
    type Output = Division;

    /// Lomuto's scheme, without a branch. The sides are measured while they are in the cache.
    #[inline(always)]
    fn run<B: Backend>(self) -> Division {
        let (Self { references, test }, mut below) = (self, 0);
        for index in 0..references.len() {
            let passes = test(&references[index]);
            Reference::swap::<B::F8>(references, below, index);
            below += usize::from(passes);
        }
        Division::in_lanes::<B::F8>(references, below)
    }
}

/// Divides each chunk, and swaps the runs that then lie on the wrong side of the whole.
fn in_chunks(
    references: &mut [Reference],
    divide: &(dyn Fn(&mut [Reference]) -> Division + Sync),
) -> Division {
    let parts = parallel_map(references.chunks_mut(CHUNK), divide);
    let total = parts.iter().map(|part| part.below).sum::<usize>();
    let (mut early, mut late, mut spreads) = (Vec::new(), Vec::new(), [Spread::EMPTY; 2]);
    for (index, (chunk, part)) in references.chunks_mut(CHUNK).zip(&parts).enumerate() {
        let boundary = total.saturating_sub(index * CHUNK).min(chunk.len());
        if part.below < boundary {
            early.push(&mut chunk[part.below..boundary]);
        } else if boundary < part.below {
            late.push(&mut chunk[boundary..part.below]);
        }
        spreads = [0, 1].map(|side| spreads[side].union(part.spreads[side]));
    }
    let mut pairs = Vec::new();
    while let (Some(a), Some(b)) = (early.pop(), late.pop()) {
        let length = a.len().min(b.len());
        let ((a, a_rest), (b, b_rest)) = (a.split_at_mut(length), b.split_at_mut(length));
        pairs.push((a, b));
        early.extend((!a_rest.is_empty()).then_some(a_rest));
        late.extend((!b_rest.is_empty()).then_some(b_rest));
    }
    parallel_map(pairs, |(a, b)| a.swap_with_slice(b));
    Division { below: total, spreads }
}
