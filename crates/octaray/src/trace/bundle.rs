//! The leaf test of a bundle.

use glam::Vec3;
use octaray_bvh::Leaf;
use octaray_bvh::bundle::{Cone, PACKETS, Visitor};
use octaray_kernel::triangle::EdgePlanes;
use octaray_math::{Backend, Counter, Mask, Octet, Rays, Vector, set_bits};

use super::batch::Rules;
use super::leaf::{ActiveRays, Best};
use super::target::Run;
use crate::hit::Answer;
use crate::set::{Across, Block, Blocks, Mesh, Picked, Primitive, Set};

/// Traces one bundle through a set.
#[inline(always)]
pub(super) fn trace<B: Backend, P: Primitive, A: Answer>(
    set: &Set<P>,
    rules: &Rules<'_>,
    Run { bundle, rays, start, cone, budget }: Run<'_, B>,
    answers: &mut [A],
    counter: &mut impl Counter,
) -> Option<u32> {
    let apex = cone.apex.center();
    let mut leaves = Leaves::<B::F8, P, A> {
        blocks: set.blocks(),
        rules,
        start,
        cone,
        apex,
        radius: (cone.apex.max - apex).max(apex - cone.apex.min).element_sum(),
        best: None,
        answer: std::marker::PhantomData,
    };
    let work = bundle.traverse(&set.tree, rays, cone, budget, &mut leaves, counter);
    if let Some(best) = &leaves.best {
        for (index, answers) in answers[start..start + rays.len()].chunks_mut(8).enumerate() {
            best[index].deliver(&bundle.packets()[index].tmax, rules.object, answers);
        }
    }
    work
}

struct Leaves<'a, F, P, A> {
    blocks: Blocks<'a, P>,
    rules: &'a Rules<'a>,
    start: usize,
    cone: &'a Cone,
    /// Every ray passes within `radius` of `apex`.
    apex: Vec3,
    radius: f32,
    /// Set up at the first leaf, which many bundles never reach.
    best: Option<[Best<F>; PACKETS]>,
    answer: std::marker::PhantomData<A>,
}

impl<F: Octet, P: Primitive, A: Answer, C: Counter> Visitor<F, C> for Leaves<'_, F, P, A> {
    #[inline(always)]
    fn visit(
        &mut self,
        leaf: Leaf,
        active: u64,
        packets: &mut [Rays<F>; PACKETS],
        counter: &mut C,
    ) -> Option<u32> {
        let (block, cull) = (self.blocks.get(leaf), self.rules.cull_back_faces);
        let mut candidates = (1 << block.count) - 1;
        let triangles = Mesh::lanes::<F>(&Across(block, 0));
        let width = self.cone.spread() * (triangles.a.lane(0) - self.apex).abs().max_element();
        let mut planes = None;
        if P::TRIANGLE && 16.0 * self.radius <= width {
            let all = EdgePlanes::new(&triangles, self.apex, self.radius, self.cone.speed());
            candidates &= all.reachable(self.cone.directions.min, self.cone.directions.max);
            if candidates == 0 {
                return Some(0);
            }
            planes = Some(all);
        }

        if self.best.is_none() {
            let mut best = [Best::new(self.rules, usize::MAX); PACKETS];
            if !self.rules.skip.is_empty() {
                for (index, best) in best.iter_mut().enumerate() {
                    *best = Best::new(self.rules, self.start + 8 * index);
                }
            }
            self.best = Some(best);
        }
        let best = self.best.as_mut()?;
        let (mut rest, mut changed) = (active, 0);
        while rest != 0 {
            let index = rest.trailing_zeros() as usize / 8 % PACKETS;
            let lanes = (rest >> (8 * index)) as u32 & 0xff;
            rest &= !(0xff << (8 * index));
            let (best, rays) = (&mut best[index], &mut packets[index]);
            let rays = ActiveRays { start: self.start + 8 * index, rays, active: lanes };
            let hit = match &planes {
                Some(planes) if P::TRIANGLE => {
                    let weights =
                        weigh(planes, candidates, self.cone.direction(rays.rays), lanes, counter);
                    test_picked::<F, P, A>(best, rays, block, weights, cull, counter)
                }
                _ => best.test_each::<P, A>(rays, block, cull, counter),
            };
            changed |= u32::from(hit) << index;
        }
        Some(changed)
    }
}

/// For each active ray, the sum of `2^(j + 1)` over the candidates `j` that it may hit.
#[inline(always)]
fn weigh<F: Octet>(
    planes: &EdgePlanes<F>,
    candidates: u32,
    directions: Vector<F>,
    active: u32,
    counter: &mut impl Counter,
) -> F {
    const WEIGHTS: [f32; 8] = [2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0];
    let zero = F::splat(0.0);
    let mut weights = zero;
    for index in set_bits(candidates) {
        counter.primitives(active.count_ones(), 8);
        let outside = planes.splat_lane(index).outside(directions);
        weights = weights + outside.by_sign(zero, F::splat(WEIGHTS[index % 8]));
    }
    F::select(F::Mask::from_bits(active), weights, zero)
}

/// Runs the full test with each ray against its own candidates. Most have one at most.
#[inline(always)]
fn test_picked<F: Octet, P: Primitive, A: Answer>(
    best: &mut Best<F>,
    ActiveRays { start, rays, .. }: ActiveRays<'_, F>,
    block: Block<'_>,
    mut weights: F,
    cull_back_faces: bool,
    counter: &mut impl Counter,
) -> bool {
    let mut changed = false;
    loop {
        let active = weights.gt(F::splat(0.0)).bits();
        if active == 0 {
            return changed;
        }
        let rays = ActiveRays { start, rays: &mut *rays, active };
        changed |= best.test::<P, A>(rays, &Picked(block, weights), cull_back_faces, counter);
        // Masking all but the exponent leaves the largest term.
        weights = weights - weights.and_bits(F::splat(f32::INFINITY));
    }
}
