//! The leaf test of a stream.
//!
//! A screen leaves about one pair of a ray and a primitive for every second leaf. The full test then
//! takes eight such pairs at a time, each of another ray and another leaf.

use std::marker::PhantomData;

use octaray_bvh::Leaf;
use octaray_bvh::stream::{Candidate, Visitor};
use octaray_kernel::triangle::Filtered;
use octaray_math::{Counter, Lanes, Mask, Octet, Rays, set_bits};

use super::leaf::{IndexedRay, record};
use crate::Ray;
use crate::query::sink::Sink;
use crate::store::{Blocks, MAX_WORDS, Primitive, Rows, Splat};

/// The pairs that are gathered before any is tested.
const PAIRS: usize = 64;

pub(super) struct StreamLeaves<'a, 'b, F, P, const ORDERED: bool> {
    blocks: Blocks<'a, P>,
    rays: &'a [Ray],
    sink: &'a mut Sink<'b>,
    pairs: Pairs,
    lanes: PhantomData<F>,
}

#[repr(align(32))]
struct Pairs {
    words: [[f32; PAIRS]; MAX_WORDS],
    rays: [Ray; PAIRS],
    tmax: [f32; PAIRS],
    /// The candidate that each pair comes from.
    sources: [u8; PAIRS],
}

/// The primitives of the pairs from the given one on.
struct Gathered<'a>(&'a Pairs, usize);

impl<F: Lanes> Rows<F> for Gathered<'_> {
    #[inline(always)]
    fn row(&self, word: usize) -> F {
        F::load(&self.0.words[word][self.1..])
    }
}

impl<'a, 'b, F, P, const ORDERED: bool> StreamLeaves<'a, 'b, F, P, ORDERED> {
    #[inline(always)]
    pub fn new(blocks: Blocks<'a, P>, rays: &'a [Ray], sink: &'a mut Sink<'b>) -> Self {
        let pairs = Pairs {
            words: [[0.0; PAIRS]; MAX_WORDS],
            rays: [Ray::new([0.0; 3], [1.0; 3]); PAIRS],
            tmax: [0.0; PAIRS],
            sources: [0; PAIRS],
        };
        Self { blocks, rays, sink, pairs, lanes: PhantomData }
    }
}

impl<F: Octet, P: Primitive, C: Counter, const ORDERED: bool> Visitor<F, C>
    for StreamLeaves<'_, '_, F, P, ORDERED>
{
    const ORDERED: bool = ORDERED;
    const PATIENCE: usize = 3;

    #[inline(always)]
    fn precompute(rays: &Rays<F>) -> [F; 8] {
        P::precompute(rays)
    }

    #[inline(always)]
    fn screen(&self, precomputed: &[f32; 8], leaf: Leaf, counter: &mut C) -> u8 {
        let block = self.blocks.get(leaf);
        counter.primitives(block.count as u32, 8);
        (P::screen::<F>(precomputed, block) & ((1 << block.count) - 1)) as u8
    }

    #[inline(always)]
    fn visit(&mut self, candidates: &[Candidate], shortened: &mut [f32], counter: &mut C) {
        let mut next = 0;
        while next < candidates.len() {
            let (pairs, mut count) = (&mut self.pairs, 0);
            while count <= PAIRS - Leaf::CAPACITY
                && let Some(candidate) = candidates.get(next)
            {
                let block = self.blocks.get(candidate.leaf);
                for index in set_bits(candidate.places) {
                    for word in 0..P::WORDS {
                        pairs.words[word][count % PAIRS] = Splat(block, index).row(word);
                    }
                    pairs.rays[count % PAIRS] = self.rays[candidate.ray as usize];
                    pairs.tmax[count % PAIRS] = candidate.tmax;
                    pairs.sources[count % PAIRS] = next as u8;
                    count += 1;
                }
                next += 1;
            }

            for first in (0..count).step_by(8) {
                let (pairs, first) = (&self.pairs, first & (PAIRS - 8));
                let mut rays = Rays::<F>::load(&pairs.rays[first..]);
                rays.tmax = rays.tmax.min(F::load(&pairs.tmax[first..]));
                let active = (count - first).min(8);
                counter.primitives(active as u32, 8);
                let (rows, cull) = (Gathered(pairs, first), self.sink.rules.cull_back_faces);
                let Some(tested @ Filtered { hits, unsure, .. }) =
                    P::test(&rays, &rows, (1 << active) - 1, cull)
                else {
                    continue;
                };
                for lane in set_bits(hits.found.bits() | unsure) {
                    let pair = first + lane % 8;
                    let source = pairs.sources[pair] as usize;
                    let (index, rows) = (candidates[source].ray as usize, Gathered(pairs, pair));
                    let ray = IndexedRay { index, ray: &pairs.rays[pair] };
                    if let Some(tmax) =
                        record::<F, P, ORDERED>(&tested, lane, &rows, ray, self.sink, counter)
                    {
                        shortened[source] = tmax;
                    }
                }
            }
        }
    }
}
