//! Planes, on which quads and disks build.

use glam::{DAffine3, DVec3, Vec3};
use octaray_math::{Aabb, Hits, Lanes, Mask, ROUNDOFF, Ray, Rays, Vector};

use crate::point::{Foot, Nearest};
use crate::shape::{Intersection, Shape, SurfacePoint, point_on_ray};

/// A plane. `u` and `v` are distances from its point along two perpendicular directions.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    chart: Chart,
}

impl Plane {
    /// `None` unless both vectors are finite and the normal is not zero.
    pub fn new(point: Vec3, normal: Vec3) -> Option<Self> {
        let normal = normal.as_dvec3();
        Some(Self { chart: Chart::new(point, normal, tangents(normal))? })
    }

    /// Whether a point is on it or behind it.
    pub fn contains(&self, point: DVec3) -> bool {
        (point - self.chart.origin.as_dvec3()).dot(self.chart.normal.into()) <= 0.0
    }
}

impl Nearest for Plane {
    fn foot(&self, transform: &DAffine3, point: DVec3) -> Foot {
        let normal = transform.matrix3.inverse().transpose() * self.chart.normal.as_dvec3();
        let origin = transform.transform_point3(self.chart.origin.into());
        Foot::at(point + (origin - point).project_onto(normal.normalize()), point)
    }
}

impl Shape for Plane {
    #[inline(always)]
    fn intersect<F: Lanes>(&self, rays: &Rays<F>, cull_back_faces: bool) -> Hits<F> {
        match self.chart.cross(rays, cull_back_faces) {
            Some(crossing) => crossing.hits,
            None => Hits::none(),
        }
    }

    fn point(&self, ray: &Ray, hit: Intersection) -> SurfacePoint {
        self.chart.point(ray, hit.t)
    }

    fn bounds(&self) -> Option<Aabb> {
        None
    }
}

/// A plane with coordinates on it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chart {
    pub origin: Vec3,
    pub normal: Vec3,
    unit_normal: DVec3,
    /// A point's coordinates are the dot products of these with its offset from the origin.
    pub gradients: [Vec3; 2],
}

/// Where rays cross a [`Chart`].
pub(crate) struct Crossing<F: Lanes> {
    pub hits: Hits<F>,
    /// From the chart's origin to the crossing.
    pub offset: Vector<F>,
    /// The largest coordinate of the way from the ray's origin to the chart's.
    pub distance: F,
}

impl Chart {
    pub fn new(origin: Vec3, normal: DVec3, gradients: [DVec3; 2]) -> Option<Self> {
        // Scaling by a power of two keeps the normal exact and its products in range.
        let (_, exponent) = libm::frexp(normal.abs().max_element());
        let normal = (normal * libm::ldexp(1.0, -exponent)).as_vec3();
        let gradients = gradients.map(|gradient| gradient.as_vec3());
        let finite = [origin, normal, gradients[0], gradients[1]].iter().all(|v| v.is_finite());
        (finite && normal != Vec3::ZERO).then_some(Self {
            origin,
            normal,
            unit_normal: normal.as_dvec3().normalize(),
            gradients,
        })
    }

    /// `None` if no ray crosses the plane within its range.
    #[inline(always)]
    pub fn cross<F: Lanes>(&self, rays: &Rays<F>, cull_back_faces: bool) -> Option<Crossing<F>> {
        let normal = Vector::splat(self.normal);
        let to_origin = Vector::splat(self.origin) - rays.origin;
        let approach = rays.direction.dot(normal);
        let t = to_origin.dot(normal) / approach;
        // A parallel ray gets an infinite `t`, and one in the plane NaN.
        let mut found = rays.spans(t) & t.abs().lt(F::splat(f32::INFINITY));
        if cull_back_faces {
            found = found & approach.lt(F::splat(0.0));
        }
        if !found.any() {
            return None;
        }
        let offset = rays.direction * t - to_origin;
        let u = offset.dot(Vector::splat(self.gradients[0]));
        let v = offset.dot(Vector::splat(self.gradients[1]));
        Some(Crossing { hits: Hits { found, t, u, v }, offset, distance: to_origin.max_norm() })
    }

    pub fn point(&self, ray: &Ray, t: f32) -> SurfacePoint {
        let (normal, (point, slack)) = (self.unit_normal, point_on_ray(ray, t));
        let offset = point - self.origin.as_dvec3();
        // The side of a new origin is the sign of a sum whose terms are rounded four times each.
        let clearance = 5.0 * f64::from(ROUNDOFF) * offset.abs().dot(normal.abs()) + slack;
        let position = point - offset.dot(normal) * normal;
        let front_face = self.normal.as_dvec3().dot(ray.direction.as_dvec3()) < 0.0;
        SurfacePoint { position, normal, front_face, clearance }
    }
}

/// Unit vectors that make a right-handed frame with the normal. The first is the closest to +X,
/// or to -Z or +Z if the normal is mostly along +X or -X.
pub(crate) fn tangents(normal: DVec3) -> [DVec3; 2] {
    let normal = normal.normalize();
    let guide = if normal.x.abs() > 0.75 { DVec3::NEG_Z * normal.x.signum() } else { DVec3::X };
    let first = guide.reject_from_normalized(normal).normalize();
    [first, normal.cross(first)]
}
