//! Cutting the box of a pair in two, for spatial splits.

use glam::{BVec3A, Vec3A};
use octaray_bvh::Clip;
use octaray_math::ROUNDOFF;

use super::indexed::View;
use super::pairs::Pair;
use crate::Aabb;

impl Clip for View<'_> {
    fn clip(&self, id: u64, axis: usize, position: f32) -> [Aabb; 2] {
        let [a, b, c, d] = Pair::of_id(id).corners(*self);
        let (low, high) = (a.min(b).min(c.min(d)), a.max(b).max(c.max(d)));
        let (mut parts, mut cut) = ([NOTHING; 2], NOTHING);
        let along = |corner: Vec3A| Vec3A::splat(corner.to_array()[axis]);
        let ([a, b, c, d], plane) =
            ([a, b, c, d].map(|at| (at, along(at))), Vec3A::splat(position));
        for (corner, place) in [a, b, c, d] {
            include(&mut parts[0], corner, place.cmple(plane));
            include(&mut parts[1], corner, place.cmpge(plane));
        }
        for ((start, from), (end, to)) in [(a, b), (b, c), (c, a), (b, d), (d, c)] {
            let point = start + (plane - from) / (to - from) * (end - start);
            include(&mut cut, point, from.min(to).cmplt(plane) & plane.cmplt(from.max(to)));
        }
        // The parts must not shrink. A point has five roundings of its edge, and then two of itself.
        let error =
            (8.0 * (high - low) + 3.0 * low.abs().max(high.abs())) * ROUNDOFF + f32::MIN_POSITIVE;
        cut = if error.is_finite() { [cut[0] - error, cut[1] + error] } else { [low, high] };
        let on_axis = Vec3A::AXES[axis].cmpgt(Vec3A::ZERO) & cut[0].cmple(cut[1]);
        let [min, max] = cut.map(|corner| Vec3A::select(on_axis, plane, corner));
        parts.map(|part| Aabb { min: part[0].min(min).into(), max: part[1].max(max).into() })
    }
}

/// The corners of an empty box.
const NOTHING: [Vec3A; 2] = [Vec3A::INFINITY, Vec3A::NEG_INFINITY];

/// Grows a box by a point, if that counts. There is no branch, as half of them do.
#[inline(always)]
fn include([min, max]: &mut [Vec3A; 2], point: Vec3A, counts: BVec3A) {
    *min = Vec3A::select(counts, min.min(point), *min);
    *max = Vec3A::select(counts, max.max(point), *max);
}

#[cfg(test)]
mod tests {
    use glam::{DVec3, Vec3};
    use octaray_kernel::Label;

    use super::*;

    #[test]
    fn the_parts_of_a_cut_pair_hold_where_its_edges_cross_the_plane() {
        let (mut random, mut crossings) = (fastrand::Rng::with_seed(1), 0);
        let pair = Pair([Label::new(0, 0), Label::new(1, 0)]).id();
        for scale in [1e-42, 1e-3, 1.0, 3e38].repeat(3000) {
            let shift = [0.0, 0.999][random.usize(..2)];
            let mut number =
                || (scale * (shift + (1.0 - shift) * (2.0 * random.f64() - 1.0))) as f32;
            let positions = [(); 4].map(|()| [number(), number(), number()]);
            let (position, axis) = (number(), random.usize(..3));
            let parts =
                View::checked(&positions, &[[0, 1, 2], [3, 2, 1]]).clip(pair, axis, position);
            for edge in [[0, 1], [1, 2], [2, 0], [1, 3], [3, 2]] {
                let [start, end] = edge.map(|vertex| Vec3::from(positions[vertex]).as_dvec3());
                let share = (f64::from(position) - start[axis]) / (end[axis] - start[axis]);
                if 0.0 < share && share < 1.0 {
                    let mut point: DVec3 = start + share * (end - start);
                    point[axis] = position.into();
                    let holds =
                        |part: &Aabb| point.clamp(part.min.into(), part.max.into()) == point;
                    assert!(parts.iter().all(holds), "{positions:?} {axis} {position}");
                    crossings += 1;
                }
            }
        }
        assert!(crossings > 10_000);
    }
}
