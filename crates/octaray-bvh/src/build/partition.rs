//! Dividing references in place.

use super::reference::{CHUNK, PARALLEL, Reference};
use crate::parallel_map;

/// Moves the references that pass the test to the front, and returns how many they are.
#[inline(always)]
pub(super) fn partition(
    references: &mut [Reference],
    test: impl Fn(&Reference) -> bool + Sync,
) -> usize {
    if references.len() <= PARALLEL {
        return sequential(references, &test);
    }
    let passed = parallel_map(references.chunks_mut(CHUNK), |chunk| sequential(chunk, &test));
    join_chunks(references, &passed)
}

/// Lomuto's scheme, without a branch.
#[inline(always)]
fn sequential(references: &mut [Reference], test: impl Fn(&Reference) -> bool) -> usize {
    let mut passed = 0;
    for index in 0..references.len() {
        let passes = test(&references[index]);
        references.swap(passed, index);
        passed += usize::from(passes);
    }
    passed
}

/// Given chunks that are each divided, swaps the runs that lie on the wrong side of the whole.
fn join_chunks(references: &mut [Reference], passed: &[usize]) -> usize {
    let total = passed.iter().sum::<usize>();
    let (mut early, mut late) = (Vec::new(), Vec::new());
    for (index, (chunk, &passed)) in references.chunks_mut(CHUNK).zip(passed).enumerate() {
        let boundary = total.saturating_sub(index * CHUNK).min(chunk.len());
        if passed < boundary {
            early.push(&mut chunk[passed..boundary]);
        } else if boundary < passed {
            late.push(&mut chunk[boundary..passed]);
        }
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
    total
}
