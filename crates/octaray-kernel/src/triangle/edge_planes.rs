//! A quick rejection for rays that all start at nearly one point, or all have one direction.

use glam::Vec3;
use octaray_math::{Lanes, Mask, ROUNDOFF, Vector};

use super::filter::edge_error;
use super::{NORM_FLOOR, Triangles};

/// Four roundings in a plane's normal, two more in the third, four in the dot product, one in the
/// direction, and some to spare.
const ERROR: f32 = 12.0 * ROUNDOFF;

/// The same for parallel rays: one more rounding in an origin, and three in the planes' offsets.
const PARALLEL_ERROR: f32 = 16.0 * ROUNDOFF;

/// Triangles as some rays see them: each lies between three planes that hold one of its edges, and
/// the rays' common point or direction. A ray is then a vector, which is its direction or its origin.
///
/// The tests only ever err towards a hit.
#[derive(Clone, Copy)]
pub struct EdgePlanes<F> {
    /// These point inwards.
    normals: [Vector<F>; 3],
    /// With the tolerance added.
    offsets: [F; 3],
}

impl<F: Lanes> EdgePlanes<F> {
    /// The planes for rays that start within `radius` of `apex`, as a sum over the axes, and whose
    /// directions have no component larger than `speed`.
    #[inline(always)]
    pub fn from_point(triangles: &Triangles<F>, apex: Vec3, radius: f32, speed: f32) -> Self {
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
        Self { normals, offsets: [F::select(sure, tolerance, one); 3] }
    }

    /// The planes for rays with one direction that start within `radius` of `center`, as a sum over
    /// the axes. Their origins count from there.
    #[inline(always)]
    pub fn along(triangles: &Triangles<F>, center: Vec3, radius: f32, direction: Vec3) -> Self {
        let (back, forth) = (triangles.a - triangles.b, triangles.c - triangles.a);
        let (to_a, direction) = (triangles.a - Vector::splat(center), Vector::splat(direction));
        let (u, v) = (direction.cross(forth), direction.cross(back));
        let det = -back.dot(u);
        let (u_there, v_there) = (-to_a.dot(u), -to_a.dot(v));

        let floor = F::splat(NORM_FLOOR);
        let (back, forth) = (back.sum_norm() + floor, forth.sum_norm() + floor);
        let reach = to_a.sum_norm() + F::splat(1.01 * radius + NORM_FLOOR);
        // Twice the error, for if `det` has the wrong sign, no weight of a hit is larger than it.
        let tolerance =
            edge_error(direction.max_norm() + floor, reach, back, forth, 2.0 * PARALLEL_ERROR);
        let (sure, zero) = (tolerance.lt(F::splat(f32::MAX)), F::splat(0.0));
        let sign = det.by_sign(F::splat(-1.0), F::splat(1.0));
        let (mut normals, mut offsets) =
            ([-u - v, u, v], [det - u_there - v_there, u_there, v_there]);
        for (normal, offset) in normals.iter_mut().zip(&mut offsets) {
            *normal = Vector::select(sure, *normal * sign, Vector::new(zero, zero, zero));
            *offset = F::select(sure, offset.loose_mul_add(sign, tolerance), F::splat(1.0));
        }
        Self { normals, offsets }
    }

    /// The planes in one lane, copied to all.
    #[inline(always)]
    pub fn splat_lane(&self, lane: usize) -> Self {
        let Self { normals: [a, b, c], offsets: [d, e, f] } = self;
        Self {
            normals: [
                Vector::splat(a.lane(lane)),
                Vector::splat(b.lane(lane)),
                Vector::splat(c.lane(lane)),
            ],
            offsets: [F::splat(d.lane(lane)), F::splat(e.lane(lane)), F::splat(f.lane(lane))],
        }
    }

    /// A value whose sign bit is set only where the ray certainly misses the triangle.
    #[inline(always)]
    pub fn outside(&self, ray: Vector<F>) -> F {
        let Self { normals: [a, b, c], offsets: [d, e, f] } = *self;
        a.loose_dot_add(ray, d).or_bits(b.loose_dot_add(ray, e)).or_bits(c.loose_dot_add(ray, f))
    }

    /// One bit for each triangle that some ray between `low` and `high` may meet.
    #[inline(always)]
    pub fn reachable(&self, low: Vec3, high: Vec3) -> u32 {
        let (low, high) = (Vector::splat(low), Vector::splat(high));
        let mut worst = F::splat(0.0);
        for (normal, offset) in self.normals.into_iter().zip(self.offsets) {
            worst = worst.min(normal.loose_dot_add(normal.by_sign(low, high), offset));
        }
        worst.ge(F::splat(0.0)).bits()
    }
}
