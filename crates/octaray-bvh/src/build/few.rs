//! The best of all ways to divide two, three or four references.

use octaray_math::{Backend, Isa, Lanes, WithBackend};

use super::bins::{Prices, joined, least, named};
use super::partition::Division;
use super::reference::{Cell, Reference};

/// The most references.
pub(super) const FEW: usize = 4;

/// Divides the references, if that costs less than `limit`.
pub(super) fn divide(references: &mut [Reference], prices: Prices, limit: f32) -> Option<Division> {
    Isa::best().run(Few { references, prices, limit })
}

struct Few<'a> {
    references: &'a mut [Reference],
    prices: Prices,
    limit: f32,
}

impl WithBackend for Few<'_> {
    type Output = Option<Division>;

    #[inline(always)]
    fn run<B: Backend>(self) -> Self::Output {
        let Self { references, prices, limit } = self;
        let (empty, one) = (Cell::EMPTY.lanes::<B::F8>(), Cell::of(0.0, 1.0).lanes::<B::F8>());
        let mut cells = [empty; FEW];
        for (cell, reference) in cells.iter_mut().zip(&*references) {
            *cell = reference.lanes::<B::F8>().or_bits(one);
        }
        // The bits of a lane's number say which of the others leave the side of the first.
        let [first, a, b, c] = cells;
        let (ab, ac, bc) = (joined(a, b), joined(a, c), joined(b, c));
        let leaving = [empty, a, b, ab, c, ac, bc, joined(ab, c)];
        let mut staying = leaving;
        for (lane, cell) in staying.iter_mut().enumerate() {
            *cell = joined(first, leaving[7 - lane]);
        }
        let costs = prices.of(leaving, 3) + prices.of(staying, 3);
        let (_, lane) = least(named(costs, 0)).filter(|&(cost, _)| cost < limit)?;

        let mut below = 1;
        for index in 1..references.len() {
            Reference::swap::<B::F8>(references, below, index);
            below += !lane >> (index - 1) & 1;
        }
        Some(Division::in_lanes::<B::F8>(references, below))
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use octaray_math::Aabb;

    use super::*;
    use crate::build::Spread;

    #[test]
    fn no_subset_costs_less() {
        let mut random = fastrand::Rng::with_seed(1);
        let prices = Prices { scale: 1.0, leaf_size: 1, block_share: 0.0 };
        let cost = |side: &[Reference]| Spread::of(side).bounds.area(1.0) * side.len() as f32;
        for count in [2, 3, 4].repeat(200) {
            let mut point = || Vec3::new(random.f32(), random.f32(), random.f32());
            let boxed = |id| Reference::new(Aabb::EMPTY.include(point()).include(point()), id);
            let mut references = Vec::from_iter((0..count).map(boxed));
            let by_subset = (1..(1 << count) - 1).map(|subset| {
                let (a, b): (Vec<_>, Vec<_>) =
                    references.iter().partition(|r| subset >> r.id() & 1 == 0);
                cost(&a) + cost(&b)
            });
            let least = by_subset.fold(f32::INFINITY, f32::min);
            assert!(divide(&mut references, prices, 0.999 * least).is_none());
            let below = divide(&mut references, prices, 1.001 * least).unwrap().below;
            assert!(cost(&references[..below]) + cost(&references[below..]) < 1.001 * least);
        }
    }
}
