//! The leaf test of a bundle.

use glam::Vec3;
use octaray_bvh::Leaf;
use octaray_bvh::bundle::{Cone, PACKETS, Visitor};
use octaray_kernel::triangle::EdgePlanes;
use octaray_math::{Backend, Counter, Mask, Octet, Rays, Vector, set_bits};

use super::leaf::{ActiveRays, Best};
use super::target::Run;
use crate::query::sink::Sink;
use crate::store::{Across, Block, Blocks, Picked, Primitive, Set, TriangleSet};

/// Traces one bundle through a set.
#[inline(always)]
pub(super) fn trace<B: Backend, P: Primitive, const ORDERED: bool>(
    set: &Set<P>,
    Run { bundle, rays, start, cone, budget }: Run<'_, B>,
    sink: &mut Sink<'_>,
    counter: &mut impl Counter,
) -> Option<u32> {
    let apex = cone.apex.center();
    let mut leaves = Leaves::<B::F8, P, ORDERED> {
        blocks: set.blocks(),
        sink,
        start,
        cone,
        apex,
        radius: (cone.apex.max - apex).max(apex - cone.apex.min).element_sum(),
        best: None,
    };
    let work = bundle.traverse(&set.tree, rays, cone, budget, &mut leaves, counter);
    if let Some(best) = &leaves.best {
        for (index, (best, packet)) in best.iter().zip(bundle.packets()).enumerate() {
            best.deliver::<ORDERED>(&packet.tmax, start + 8 * index, leaves.sink);
        }
    }
    work
}

struct Leaves<'a, 'b, F, P, const ORDERED: bool> {
    blocks: Blocks<'a, P>,
    sink: &'a mut Sink<'b>,
    start: usize,
    cone: &'a Cone,
    /// Every ray passes within `radius` of `apex`.
    apex: Vec3,
    radius: f32,
    /// Set up at the first leaf, which many bundles never reach.
    best: Option<[Best<F>; PACKETS]>,
}

impl<F: Octet, P: Primitive, C: Counter, const ORDERED: bool> Visitor<F, C>
    for Leaves<'_, '_, F, P, ORDERED>
{
    #[inline(always)]
    fn visit(
        &mut self,
        leaf: Leaf,
        active: u64,
        packets: &mut [Rays<F>; PACKETS],
        counter: &mut C,
    ) -> Option<u32> {
        let block = self.blocks.get(leaf);
        let mut candidates = (1 << block.count) - 1;
        let triangles = TriangleSet::lanes::<F>(&Across(block, 0));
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
            self.best = Some([Best::new(); PACKETS]);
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
                    test_picked::<F, P, ORDERED>(best, rays, block, weights, self.sink, counter)
                }
                _ => best.test_each::<P, ORDERED>(rays, block, self.sink, counter),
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
fn test_picked<F: Octet, P: Primitive, const ORDERED: bool>(
    best: &mut Best<F>,
    ActiveRays { start, rays, .. }: ActiveRays<'_, F>,
    block: Block<'_>,
    mut weights: F,
    sink: &mut Sink<'_>,
    counter: &mut impl Counter,
) -> bool {
    let mut changed = false;
    loop {
        let active = weights.gt(F::splat(0.0)).bits();
        if active == 0 {
            return changed;
        }
        let rays = ActiveRays { start, rays: &mut *rays, active };
        changed |= best.test::<P, ORDERED>(rays, &Picked(block, weights), sink, counter);
        // Masking all but the exponent leaves the largest term.
        weights = weights - weights.and_bits(F::splat(f32::INFINITY));
    }
}
