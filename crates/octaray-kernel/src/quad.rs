//! Parallelograms.

use glam::{DAffine3, DVec3, Vec3};
use octaray_math::{Aabb, Hits, Lanes, Mask, ROUNDOFF, Ray, Rays, Vector};

use crate::plane::Chart;
use crate::point::{Foot, Nearest};
use crate::shape::{Intersection, Shape, SurfacePoint, enclosing, saturate};

/// The points `corner + u * side_u + v * side_v` for `u` and `v` from 0 to 1, edges included.
/// The normal is `side_u x side_v`.
#[derive(Clone, Copy, Debug)]
pub struct Quad {
    chart: Chart,
    sides: [Vec3; 2],
    bounds: Aabb,
    /// The way from the corner to the middle, and from there to the faces of the bounds.
    middle: Vec3,
    half_size: Vec3,
    /// How much `u` and `v` can change when every coordinate of a point changes by one.
    sensitivity: [f32; 2],
    /// The same when it moves by one in any direction.
    steepness: [f64; 2],
}

impl Quad {
    /// `None` unless all is finite and the sides span an area.
    pub fn new(corner: Vec3, side_u: Vec3, side_v: Vec3) -> Option<Self> {
        let (u, v) = (side_u.as_dvec3(), side_v.as_dvec3());
        let normal = u.cross(v);
        // `w . (p x v)` and `w . (u x p)`, with the triple products turned to take `p` last.
        let w = normal / normal.length_squared();
        let chart = Chart::new(corner, normal, [v.cross(w), w.cross(u)])?;
        let low = corner.as_dvec3() + u.min(DVec3::ZERO) + v.min(DVec3::ZERO);
        let high = corner.as_dvec3() + u.max(DVec3::ZERO) + v.max(DVec3::ZERO);
        Some(Self {
            chart,
            sides: [side_u, side_v],
            bounds: enclosing(low, high)?,
            middle: (0.5 * (u + v)).as_vec3(),
            half_size: (0.5 * (u.abs() + v.abs())).as_vec3(),
            sensitivity: chart.gradients.map(|gradient| gradient.abs().element_sum()),
            steepness: chart.gradients.map(|gradient| gradient.as_dvec3().length()),
        })
    }

    /// Its corner and its two sides.
    pub fn face(&self) -> [DVec3; 3] {
        [self.chart.origin, self.sides[0], self.sides[1]].map(DVec3::from)
    }

    /// A point of the quad near the given one that is `margin` from its edges, if it is that wide.
    pub fn inset(&self, point: &SurfacePoint, margin: f64) -> DVec3 {
        // A quad across the edge needs its own clearance, which grows with its size.
        let margin = margin + 16.0 * f64::from(ROUNDOFF * self.half_size.max_element());
        let offset = point.position - self.chart.origin.as_dvec3();
        let shift = |side: usize| {
            let share = offset.dot(self.chart.gradients[side].as_dvec3());
            let least = (margin * self.steepness[side]).min(0.5);
            (share.clamp(least, 1.0 - least) - share) * self.sides[side].as_dvec3()
        };
        point.position + (shift(0) + shift(1))
    }
}

impl Nearest for Quad {
    fn foot(&self, transform: &DAffine3, point: DVec3) -> Foot {
        Foot::on_faces(&[self.face()], transform, point)
    }
}

impl Shape for Quad {
    #[inline(always)]
    fn intersect<F: Lanes>(&self, rays: &Rays<F>, cull_back_faces: bool) -> Hits<F> {
        let Some(crossing) = self.chart.cross(rays, cull_back_faces) else { return Hits::none() };
        let Hits { found, t, u, v } = crossing.hits;

        // The edges give way by the rounding error of the crossing, so that no ray slips
        // between two quads that share one. The lengths are halved so that their sum is finite.
        let (half, size) = (F::splat(0.5), F::splat(self.half_size.max_element()));
        let error = F::splat(12.0 * ROUNDOFF) * (half * crossing.distance + half * size);
        let found = found
            & (u - half).abs().le(half + error * F::splat(self.sensitivity[0]))
            & (v - half).abs().le(half + error * F::splat(self.sensitivity[1]));
        if !found.any() {
            return Hits::none();
        }

        // At a sharp corner that would reach far beyond the bounds, which a tree relies on.
        let from_middle = (crossing.offset - Vector::splat(self.middle)).abs();
        let beyond = from_middle - Vector::splat(self.half_size);
        let limit = error + error;
        let found = found & beyond.x.le(limit) & beyond.y.le(limit) & beyond.z.le(limit);
        Hits { found, t, u: saturate(u), v: saturate(v) }
    }

    fn point(&self, ray: &Ray, hit: Intersection) -> SurfacePoint {
        self.chart.point(ray, hit.t)
    }

    fn bounds(&self) -> Option<Aabb> {
        Some(self.bounds)
    }
}
