//! Sorting rays that share a point or a direction, but come in no useful order.
//!
//! Along a space-filling curve, each run of them is a narrow cone. Rays that share nothing gain too
//! little from being sorted.

use glam::Vec3A;
use octaray_bvh::bundle::RAYS;
use octaray_math::morton;

use crate::Ray;

/// Fewer rays than this are too far apart to gain.
const FEWEST: usize = 2048;

/// The rays and the runs that are looked at to judge the rest.
const SAMPLES: usize = 16;

/// The bits of a cell's number along each axis, and of a digit of the sort.
const BITS: u32 = 7;
const DIGIT: u32 = 11;

/// What some rays have in common.
#[derive(Clone, Copy, PartialEq)]
enum Common {
    Direction,
    Origin,
    End,
}

impl Common {
    fn of(a: &Ray, b: &Ray) -> Option<Self> {
        [Self::Direction, Self::Origin, Self::End].into_iter().find(|common| common.holds(a, b))
    }

    #[inline(always)]
    fn holds(self, a: &Ray, b: &Ray) -> bool {
        match self {
            Self::Direction => a.direction == b.direction,
            Self::Origin => a.origin == b.origin,
            Self::End => {
                1e4 * a.at(a.tmax).distance_squared(b.at(b.tmax))
                    < a.origin.distance_squared(b.origin)
            }
        }
    }

    /// What tells a ray from the others.
    #[inline(always)]
    fn point(self, ray: &Ray) -> Vec3A {
        let direction = Vec3A::from(ray.direction);
        if self == Self::Direction {
            ray.origin.into()
        } else {
            direction / direction.abs().max_element()
        }
    }

    /// The corners of the box around those points. A NaN may or may not spoil it.
    #[inline(always)]
    fn bounds<'a>(self, rays: impl Iterator<Item = &'a Ray>) -> [Vec3A; 2] {
        let include = |[low, high]: [Vec3A; 2], point: Vec3A| [low.min(point), high.max(point)];
        rays.map(|ray| self.point(ray)).fold([Vec3A::INFINITY, Vec3A::NEG_INFINITY], include)
    }
}

/// The rays from the first on that have something in common, if they are many and not in order.
fn scattered(rays: &[Ray], is_ordered: bool) -> Option<(Common, &[Ray])> {
    let common = Common::of(rays.first()?, rays.get(FEWEST - 1)?)?;
    // Parallel rays that want any hit start on surfaces, at all depths, and make no narrow cone.
    if common == Common::Direction && !is_ordered {
        return None;
    }
    // Where they change at all, as from one camera to the next, they seldom change back.
    let rays = &rays
        [..rays.partition_point(|ray| ray == &rays[0] || common.holds(&rays[0], ray)).max(FEWEST)];
    // Even steps could all land where rows or tiles end.
    let start = |sample: u64| {
        ((sample * 0x9e37 % 0x1_0000 * (rays.len() / RAYS) as u64) >> 16) as usize * RAYS
    };
    let starts = (1..=SAMPLES as u64).map(start);
    let size = |[low, high]: [Vec3A; 2]| (high - low).max_element();
    let whole = size(common.bounds(starts.clone().map(|start| &rays[start + start / RAYS % RAYS])));
    // Spread evenly over a square, a run would have this width.
    let even = whole * (RAYS as f32 / rays.len() as f32).sqrt();
    let is_wide = |&start: &usize| {
        size(common.bounds(rays[start..start + RAYS].iter().step_by(9))) > 4.0 * even
    };
    (2 * starts.filter(is_wide).count() > SAMPLES).then_some((common, rays))
}

/// Whether [`order`] would sort the first of these rays.
pub(super) fn wants(rays: &[Ray], is_ordered: bool) -> bool {
    scattered(rays, is_ordered).is_some()
}

/// The places of the rays along the curve, if that is better than their own order.
pub(super) fn order(rays: &[Ray], is_ordered: bool) -> Option<Vec<u32>> {
    let mut order = Vec::new();
    while let Some((common, some)) = scattered(&rays[order.len()..], is_ordered) {
        sort(common, some, &mut order);
    }
    let sorted = (!order.is_empty()).then_some(order.len())?;
    order.extend(sorted as u32..rays.len() as u32);
    Some(order)
}

/// Adds the places of the rays that come after those in `order`, by their Morton codes.
fn sort(common: Common, rays: &[Ray], order: &mut Vec<u32>) {
    let [low, high] = common.bounds(rays.iter().step_by(rays.len() / 1024));
    let last = ((1 << BITS) - 1) as f32;
    let scale = last / (high - low).max_element();
    let mut starts = [[0; 1 << DIGIT]; 2];
    let digit = |code: u32, pass: u32| (code >> (DIGIT * pass)) as usize % (1 << DIGIT);
    let codes = Vec::from_iter(rays.iter().map(|ray| {
        let cell = ((common.point(ray) - low) * scale).max(Vec3A::ZERO).min(Vec3A::splat(last));
        let code = morton::code(cell);
        (0..2).for_each(|pass| starts[pass as usize][digit(code, pass)] += 1);
        code
    }));
    for counts in &mut starts {
        counts.iter_mut().fold(0u32, |start, count| start + std::mem::replace(count, start));
    }
    let mut next = |code: u32, pass: u32| {
        let start = &mut starts[pass as usize][digit(code, pass)];
        std::mem::replace(start, *start + 1) as usize
    };

    let (first, mut halfway) = (order.len(), vec![(0, 0); rays.len()]);
    for (place, code) in (first as u32..).zip(codes) {
        halfway[next(code, 0)] = (code, place);
    }
    order.resize(first + rays.len(), 0);
    for (code, place) in halfway {
        order[first + next(code, 1)] = place;
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    const SIDE: usize = 200;

    /// The rays through the cells of a grid in random order, and where each is in it.
    fn shuffled(ray: impl Fn(Vec3) -> Ray) -> (Vec<Ray>, Vec<Vec3>) {
        let mut cells = Vec::from_iter(
            (0..SIDE * SIDE).map(|i| Vec3::new((i % SIDE) as f32, (i / SIDE) as f32, 0.0)),
        );
        fastrand::Rng::with_seed(1).shuffle(&mut cells);
        (cells.iter().map(|&cell| ray(cell)).collect(), cells)
    }

    #[test]
    fn rays_with_something_in_common_become_compact_runs_with_every_ray_once() {
        let point = Vec3::new(100.0, 100.0, 300.0);
        let kinds: [&dyn Fn(Vec3) -> Ray; 3] = [
            &|cell| Ray::new(cell, Vec3::new(0.1, 0.2, 1.0)),
            &|cell| Ray::new(point, (cell - point).normalize()),
            &|cell| Ray::new(cell, point - cell).with_range(0.0, 1.0),
        ];
        for (mut rays, cells) in kinds.map(shuffled) {
            rays[77].origin.x = f32::NAN;
            let mut order = order(&rays, true).unwrap();
            let is_compact = |run: &&[u32]| {
                run.iter().all(|&ray| cells[ray as usize].distance(cells[run[0] as usize]) < 30.0)
            };
            assert!(order.chunks(RAYS).filter(is_compact).count() * RAYS > rays.len() * 3 / 4);
            let sorted = Vec::from_iter(order.iter().map(|&place| rays[place as usize]));
            assert!(!wants(&sorted, true));
            order.sort_unstable();
            assert!(order.into_iter().eq(0..rays.len() as u32));
        }
    }

    #[test]
    fn each_direction_is_sorted_apart_and_unrelated_rays_are_left_alone() {
        let suns = [Vec3::Z, Vec3::ONE].map(|sun| shuffled(|cell| Ray::new(cell, sun)).0).concat();
        let order = order(&suns, true).unwrap();
        let (first, second) = order.split_at(SIDE * SIDE);
        assert!(first.iter().all(|&place| place < first.len() as u32));
        assert!(!second.is_sorted());
        assert!(!wants(&shuffled(|cell| Ray::new(cell, cell + Vec3::Z)).0, true));
    }
}
