//! Disks.

use glam::{DAffine3, DVec3, Vec3};
use octaray_math::{Aabb, Hits, Lanes, Mask, Ray, Rays};

use crate::plane::{Chart, tangents};
use crate::point::{Foot, Nearest};
use crate::shape::{Intersection, Shape, SurfacePoint, enclosing, turns};

/// A disk. `u` is the share of a turn about the normal, and `v` the share of the radius.
#[derive(Clone, Copy, Debug)]
pub struct Disk {
    /// Its unit of length is the radius.
    chart: Chart,
    radius: f64,
    bounds: Aabb,
}

impl Disk {
    /// `None` unless all is finite, the normal is not zero and the radius is positive.
    pub fn new(center: Vec3, normal: Vec3, radius: f32) -> Option<Self> {
        if !(radius > 0.0 && radius.is_finite()) {
            return None;
        }
        let (normal, radius) = (normal.as_dvec3(), f64::from(radius));
        let [first, second] = tangents(normal);
        let chart = Chart::new(center, normal, [first / radius, second / radius])?;
        let reach = radius * (first * first + second * second).map(f64::sqrt);
        let center = center.as_dvec3();
        Some(Self { chart, radius, bounds: enclosing(center - reach, center + reach)? })
    }
}

impl Nearest for Disk {
    fn foot(&self, transform: &DAffine3, point: DVec3) -> Foot {
        let center = transform.transform_point3(self.chart.origin.into());
        let local = transform.matrix3.inverse() * (point - center);
        let along = local.reject_from(self.chart.normal.into()).clamp_length_max(self.radius);
        Foot::at(center + transform.matrix3 * along, point)
    }
}

impl Shape for Disk {
    #[inline(always)]
    fn intersect<F: Lanes>(&self, rays: &Rays<F>, cull_back_faces: bool) -> Hits<F> {
        let Some(crossing) = self.chart.cross(rays, cull_back_faces) else { return Hits::none() };
        let Hits { found, t, u: x, v: y } = crossing.hits;
        let square = x * x + y * y;
        let found = found & square.le(F::splat(1.0));
        if !found.any() {
            return Hits::none();
        }
        Hits { found, t, u: turns(x, y), v: square.sqrt() }
    }

    fn point(&self, ray: &Ray, hit: Intersection) -> SurfacePoint {
        self.chart.point(ray, hit.t)
    }

    fn bounds(&self) -> Option<Aabb> {
        Some(self.bounds)
    }
}
