//! A quick rejection for rays that all start at nearly one point.

use glam::Vec3;
use octaray_math::{Lanes, Mask, ROUNDOFF, Vector};

use super::filter::edge_error;
use super::{NORM_FLOOR, Triangles};

/// Four roundings in a plane's normal, two more in the third, four in the dot product, one in the
/// direction, and some to spare.
const ERROR: f32 = 12.0 * ROUNDOFF;

/// Triangles as seen from a point: each lies between the three planes through that point and
/// one of its edges.
///
/// The tests only ever err towards a hit.
#[derive(Clone, Copy)]
pub struct EdgePlanes<F> {
    /// These point inwards.
    normals: [Vector<F>; 3],
    tolerance: F,
}

impl<F: Lanes> EdgePlanes<F> {
    /// The planes for rays that start within `radius` of `apex`, as a sum over the axes, and whose
    /// directions have no component larger than `speed`.
    #[inline(always)]
    pub fn new(triangles: &Triangles<F>, apex: Vec3, radius: f32, speed: f32) -> Self {
        let (back, forth) = (triangles.a - triangles.b, triangles.c - triangles.a);
        let to_a = triangles.a - Vector::splat(apex);
        let normal = back.cross(forth);
        let (u, v) = (to_a.cross(forth), to_a.cross(back));
        let side = to_a.dot(normal);

        let (floor, radius) = (F::splat(NORM_FLOOR), F::splat(1.01 * radius));
        let (back, forth) = (back.sum_norm() + floor, forth.sum_norm() + floor);
        let (reach, speed) = (to_a.sum_norm() + floor, F::splat(speed + NORM_FLOOR));
        let tolerance =
            edge_error(speed, reach, back, forth, ERROR) + speed * radius * (back + forth);

        // With the apex on no certain side of a triangle, every direction has to pass.
        let side_error = reach * (back * forth) * F::splat(ERROR) + radius * (back * forth);
        let sure = side.abs().gt(side_error) & tolerance.lt(F::splat(f32::MAX));
        let (zero, one) = (F::splat(0.0), F::splat(1.0));
        let sign = side.by_sign(-one, one);
        let mut normals = [normal - u - v, u, v];
        for n in &mut normals {
            *n = Vector::select(sure, *n * sign, Vector::new(zero, zero, zero));
        }
        Self { normals, tolerance: F::select(sure, tolerance, one) }
    }

    /// The planes in one lane, copied to all.
    #[inline(always)]
    pub fn splat_lane(&self, lane: usize) -> Self {
        let [a, b, c] = &self.normals;
        Self {
            normals: [
                Vector::splat(a.lane(lane)),
                Vector::splat(b.lane(lane)),
                Vector::splat(c.lane(lane)),
            ],
            tolerance: F::splat(self.tolerance.lane(lane)),
        }
    }

    /// A value whose sign bit is set only where the direction certainly misses the triangle.
    #[inline(always)]
    pub fn outside(&self, direction: Vector<F>) -> F {
        let ([a, b, c], tolerance) = (self.normals, self.tolerance);
        let first = a.loose_dot_add(direction, tolerance);
        let second = b.loose_dot_add(direction, tolerance);
        first.or_bits(second).or_bits(c.loose_dot_add(direction, tolerance))
    }

    /// One bit for each triangle that some direction between `low` and `high` may meet.
    #[inline(always)]
    pub fn reachable(&self, low: Vec3, high: Vec3) -> u32 {
        let (low, high) = (Vector::splat(low), Vector::splat(high));
        let mut worst = self.tolerance;
        for normal in self.normals {
            worst = worst.min(normal.loose_dot_add(normal.by_sign(low, high), self.tolerance));
        }
        worst.ge(F::splat(0.0)).bits()
    }
}
