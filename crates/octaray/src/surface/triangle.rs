//! Points on triangles.

use glam::DVec3;
use octaray_kernel::SurfacePoint;

use crate::Ray;

/// The most that an origin moves along a triangle, in units of its margin from the edges.
const SLIVER: f64 = 32.0;

/// A point on a triangle.
///
/// What is always inlined is without branches, so that a loop over many runs in lanes.
pub(super) struct TrianglePoint {
    corners: [DVec3; 3],
    normal: DVec3,
    weights: DVec3,
}

impl TrianglePoint {
    /// The point with these weights of the second and third corner.
    #[inline(always)]
    pub fn new(corners @ [a, b, c]: [DVec3; 3], [u, v]: [f64; 2]) -> Self {
        Self { corners, normal: (b - a).cross(c - a), weights: DVec3::new(1.0 - u - v, u, v) }
    }

    /// The same, or a point on an edge if that would be outside.
    pub fn within(corners: [DVec3; 3], [u, v]: [f64; 2]) -> Self {
        let u = u.clamp(0.0, 1.0);
        Self::new(corners, [u, v.max(0.0).min(1.0 - u)])
    }

    /// The weights where a ray meets the triangle, and whether they are sound, as they are unless it
    /// grazes. Those of its hit would place it only to within 2^-24 of a large triangle's size.
    #[inline(always)]
    pub fn weights_of_ray([a, b, c]: [DVec3; 3], ray: &Ray) -> ([f64; 2], bool) {
        let (direction, normal) = (ray.direction.as_dvec3(), (b - a).cross(c - a));
        let (moment, det) = (direction.cross(a - ray.origin.as_dvec3()), direction.dot(normal));
        let is_sound = det.abs() > 1e-6 * direction.abs().dot(normal.abs());
        ([(a - c).dot(moment) / det, (b - a).dot(moment) / det], is_sound)
    }

    #[inline(always)]
    fn position(&self) -> DVec3 {
        let [a, b, c] = self.corners;
        a + self.weights.y * (b - a) + self.weights.z * (c - a)
    }

    #[inline(always)]
    pub fn surface(&self, front_face: bool) -> SurfacePoint {
        // The side of a triangle that an origin is on is decided exactly, which leaves only the
        // rounding of the position in f64.
        let [a, b, c] = self.corners;
        let clearance = a.abs().max(b.abs()).max(c.abs()).max_element() / (1u64 << 44) as f64;
        SurfacePoint { position: self.position(), normal: self.normal, front_face, clearance }
    }

    /// The squares of the sides opposite the corners.
    #[inline(always)]
    fn squares(&self) -> DVec3 {
        let [a, b, c] = self.corners;
        DVec3::new(b.distance_squared(c), c.distance_squared(a), a.distance_squared(b))
    }

    /// Whether it is at least `margin` from the edges.
    #[inline(always)]
    pub fn is_inside(&self, margin: f64) -> bool {
        let heights = self.weights * self.weights.abs() * self.normal.length_squared();
        let least = margin * margin * self.squares();
        (heights.x >= least.x) & (heights.y >= least.y) & (heights.z >= least.z)
    }

    /// The nearest point that is `margin` from the edges, or as far as the triangle allows.
    pub fn inset(&self, margin: f64) -> DVec3 {
        let ([a, b, c], position) = (self.corners, self.position());
        if self.is_inside(margin) {
            return position;
        }

        // Moving all edges in by the same distance shrinks the triangle about its incentre.
        let sides = self.squares().map(f64::sqrt);
        let centre = a + (sides.y * (b - a) + sides.z * (c - a)) / sides.element_sum();
        let share = (margin * sides.element_sum() / self.normal.length()).min(1.0);
        let [a, b, c] = self.corners.map(|corner| corner.lerp(centre, share));
        let shifts = [(a, b), (b, c), (c, a)].map(|(from, to)| {
            let along = (position - from).dot(to - from) / (to - from).length_squared();
            from + if along > 0.0 { along.min(1.0) } else { 0.0 } * (to - from) - position
        });
        let nearer =
            |a: DVec3, b: DVec3| if b.length_squared() < a.length_squared() { b } else { a };
        // From the tip of a sliver that point can be far away, where the light is different.
        position + nearer(nearer(shifts[0], shifts[1]), shifts[2]).clamp_length_max(SLIVER * margin)
    }
}
