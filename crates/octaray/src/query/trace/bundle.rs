//! The leaf test of a bundle.
//!
//! Planes through each triangle's edges find a ray's candidates. The rays of a packet mostly find theirs
//! in several leaves, so each holds on to one until the full test has something for every lane.

use std::hint::black_box;

use glam::Vec3;
use octaray_bvh::Leaf;
use octaray_bvh::bundle::{Cone, PACKETS, Visitor};
use octaray_kernel::Label;
use octaray_kernel::triangle::{self, EdgePlanes};
use octaray_math::{Backend, Counter, Mask, Octet, Rays, Vector, set_bits};

use super::leaf::{ActiveRays, Best};
use super::target::Run;
use crate::query::sink::Sink;
use crate::store::{Block, Blocks, Primitive, Rows, Set, Triangle, Unpacked, WORDS, Words};

/// Edge planes are tested against so many packets at a time, which takes no branch for each.
const HALF: usize = PACKETS / 2;

/// What a packet has found so far. The memory is reused from one bundle to the next.
#[derive(Clone, Copy)]
pub(super) struct Findings<F> {
    best: Best<F>,
    /// A candidate that is yet to be tested, in each lane whose bit is set.
    held: Words<F>,
    holding: u32,
    /// The rays as [`EdgePlanes`] take them.
    vectors: Vector<F>,
}

impl<F: Octet> Findings<F> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            best: Best::new(),
            held: [F::splat(0.0); WORDS],
            holding: 0,
            vectors: Vector::splat(Vec3::ZERO),
        }
    }
}

/// Traces one bundle through a set.
#[inline(always)]
pub(super) fn trace<B: Backend, P: Primitive, const ORDERED: bool>(
    set: &Set<P>,
    Run { bundle, findings, rays, start, cone, budget }: Run<'_, B>,
    sink: &mut Sink<'_>,
    counter: &mut impl Counter,
) -> Option<u32> {
    let apex = cone.apex.center();
    let mut leaves = Leaves::<B, P, ORDERED> {
        blocks: set.blocks(),
        sink,
        start,
        cone,
        apex,
        radius: (cone.apex.max - apex).max(apex - cone.apex.min).element_sum(),
        spread: cone.spread(),
        is_parallel: cone.is_parallel(),
        findings,
        has_vectors: false,
        touched: 0,
    };
    let work = bundle.traverse(&set.tree, rays, cone, budget, &mut leaves, counter);
    for index in set_bits(leaves.touched).map(|index| index % PACKETS) {
        let rays = &mut bundle.packets()[index];
        if leaves.findings[index].holding != 0 {
            leaves.test_held(index, rays, counter);
        }
        let best = std::mem::replace(&mut leaves.findings[index].best, Best::new());
        best.deliver::<ORDERED>(&rays.tmax, start + 8 * index, leaves.sink);
    }
    work
}

struct Leaves<'a, 'b, B: Backend, P, const ORDERED: bool> {
    blocks: Blocks<'a, P>,
    sink: &'a mut Sink<'b>,
    start: usize,
    cone: &'a Cone,
    /// Every ray passes within `radius` of `apex`.
    apex: Vec3,
    radius: f32,
    spread: f32,
    is_parallel: bool,
    findings: &'a mut [Findings<B::F8>; PACKETS],
    has_vectors: bool,
    /// One bit for each packet that may have found something.
    touched: u32,
}

/// Each packet with an active ray, and its bits.
#[inline(always)]
fn packets_of(mut active: u64) -> impl Iterator<Item = (usize, u32)> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let shift = std::num::NonZero::new(active)?.trailing_zeros() & !7;
            let lanes = (active >> shift) as u32 & 0xff;
            active &= !(0xff << shift);
            Some((shift as usize / 8, lanes))
        },
    )
}

impl<F: Octet, B: Backend<F8 = F>, P: Primitive, C: Counter, const ORDERED: bool> Visitor<F, C>
    for Leaves<'_, '_, B, P, ORDERED>
{
    #[inline(always)]
    fn visit(
        &mut self,
        leaf: Leaf,
        active: u64,
        packets: &mut [Rays<F>; PACKETS],
        counter: &mut C,
    ) -> Option<u32> {
        let (block, cone, apex) = (self.blocks.get(leaf), self.cone, self.apex);
        let stored = P::stored::<F>(block, 0);
        let triangles = Triangle::lanes(&stored);
        let width = self.spread * (triangles.a.lane(0) - apex).abs().max_element();
        let (planes, [low, high]) = if P::TRIANGLE && self.is_parallel {
            let planes = EdgePlanes::along(&triangles, apex, self.radius, cone.directions.min);
            (planes, [cone.apex.min - apex, cone.apex.max - apex])
        } else if P::TRIANGLE && 16.0 * self.radius <= width {
            let planes = EdgePlanes::from_point(&triangles, apex, self.radius, cone.speed());
            (planes, [cone.directions.min, cone.directions.max])
        } else {
            return Some(self.test_all(block, active, packets, counter));
        };
        let present = Label::present(stored.labels()).bits() & block.used(0);
        let (candidates, mut changed) = (present & planes.reachable(low, high), 0);
        if candidates == 0 {
            return Some(0);
        }
        if !std::mem::replace(&mut self.has_vectors, true) {
            for (findings, rays) in self.findings.iter_mut().zip(&*packets) {
                findings.vectors = if self.is_parallel {
                    rays.origin - Vector::splat(apex)
                } else {
                    cone.direction(rays)
                };
            }
        }
        let (mut weights, mut some) = ([F::splat(0.0); PACKETS], 0);
        for first in [0, HALF] {
            let active = (active >> (8 * first)) as u32;
            if active != 0 {
                counter.primitives(
                    active.count_ones() * candidates.count_ones(),
                    32 * candidates.count_ones(),
                );
                let own = weigh(&planes, candidates, &self.findings[first..first + HALF]);
                for (packet, own) in own.into_iter().enumerate() {
                    let own =
                        F::select(F::Mask::from_bits(active >> (8 * packet)), own, F::splat(0.0));
                    weights[first + packet] = own;
                    some |= u32::from(own.gt(F::splat(0.0)).any()) << (first + packet);
                }
            }
        }
        let words = &P::arranged(stored);
        for index in set_bits(some).map(|index| index % PACKETS) {
            let rays = &mut packets[index];
            changed |= u32::from(self.hold(index, rays, (words, weights[index]), counter)) << index;
        }
        Some(changed)
    }
}

impl<F: Octet, B: Backend<F8 = F>, P: Primitive, const ORDERED: bool>
    Leaves<'_, '_, B, P, ORDERED>
{
    /// Gives each ray of a packet its candidates in turn. Most have one at most. Returns whether a
    /// `tmax` may have changed.
    #[inline(always)]
    fn hold(
        &mut self,
        index: usize,
        rays: &mut Rays<F>,
        (words, mut weights): (&Words<F>, F),
        counter: &mut impl Counter,
    ) -> bool {
        let mut changed = false;
        loop {
            let lanes = weights.gt(F::splat(0.0)).bits();
            if lanes & self.findings[index].holding != 0 {
                changed |= self.test_held(index, rays, counter);
            }
            // Hidden, or the compiler joins each load and `select` into a masked store, which is slow.
            let findings = &mut self.findings[index];
            let (old, sign) = (*black_box(&findings.held), F::splat(1.0) - weights);
            for ((held, old), row) in findings.held.iter_mut().zip(old).zip(words) {
                *held = sign.by_sign(row.pick(weights), old);
            }
            findings.holding |= lanes;
            // Masking all but the exponent leaves the largest term.
            weights = weights - weights.and_bits(F::splat(f32::INFINITY));
            if !weights.gt(F::splat(0.0)).any() {
                break;
            }
        }
        self.touched |= 1 << index;
        if self.findings[index].holding | self.findings[index].best.found() == 0xff {
            changed |= self.test_held(index, rays, counter);
        }
        changed
    }

    /// Runs the full test on what a packet holds. Returns whether a `tmax` may have changed.
    #[inline(always)]
    fn test_held(&mut self, index: usize, rays: &mut Rays<F>, counter: &mut impl Counter) -> bool {
        let (Findings { best, held, holding, .. }, sink) =
            (&mut self.findings[index], &mut *self.sink);
        let (start, mut active) = (self.start + 8 * index, std::mem::take(holding));
        B::enter(
            #[inline(always)]
            move || {
                if !ORDERED {
                    active &=
                        !(best.found() | triangle::behind(rays, &Triangle::lanes(held)).bits());
                }
                let rays = ActiveRays { start, rays, active };
                active != 0 && best.test::<P, ORDERED>(rays, &*held, sink, counter)
            },
        )
    }

    /// Tests each active ray against the whole leaf. Returns one bit for each packet that it changed.
    #[inline(always)]
    fn test_all(
        &mut self,
        block: Block<'_>,
        active: u64,
        packets: &mut [Rays<F>; PACKETS],
        counter: &mut impl Counter,
    ) -> u32 {
        let (findings, sink, start) = (&mut *self.findings, &mut *self.sink, self.start);
        let changed = B::enter(
            #[inline(always)]
            move || {
                let (leaf, mut changed) = (Unpacked::new::<F, P>(block.bounded()), 0);
                for (index, active) in packets_of(active) {
                    let rays =
                        ActiveRays { start: start + 8 * index, rays: &mut packets[index], active };
                    let best = &mut findings[index].best;
                    changed |= u32::from(best.test_each::<P, ORDERED>(rays, &leaf, sink, counter))
                        << index;
                }
                changed
            },
        );
        self.touched |= changed;
        changed
    }
}

/// For each ray of half a bundle, the sum of `2^(j + 1)` over the candidates `j` that it may hit.
#[inline(always)]
fn weigh<F: Octet>(planes: &EdgePlanes<F>, candidates: u32, packets: &[Findings<F>]) -> [F; HALF] {
    const WEIGHTS: [f32; 8] = [2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0];
    let zero = F::splat(0.0);
    let mut weights = [zero; HALF];
    for index in set_bits(candidates) {
        let (planes, weight) = (planes.splat_lane(index), F::splat(WEIGHTS[index % 8]));
        for (weights, packet) in weights.iter_mut().zip(packets) {
            *weights = *weights + planes.outside(packet.vectors).by_sign(zero, weight);
        }
    }
    weights
}
