//! Spheres.

use glam::{DAffine3, DVec3, Vec3};
use octaray_math::{Aabb, Hits, Lanes, Mask, ROUNDOFF, Ray, Rays, Vector, power_of_two};

use crate::point::{Foot, Nearest};
use crate::shape::{Intersection, Shape, SurfacePoint, enclosing, point_on_ray, turns};

/// The share of the radius by which a point may be off before its normal is too rough to use.
const COARSE: f64 = 1.0 / 1024.0;

/// A sphere. `u` is the longitude about +Y, from -X through +Z, and `v` the latitude from -Y.
#[derive(Clone, Copy, Debug)]
pub struct Sphere {
    center: Vec3,
    radius: f32,
}

impl Sphere {
    /// `None` unless the centre is finite and the radius is positive, with a square that
    /// neither overflows nor underflows.
    pub fn new(center: Vec3, radius: f32) -> Option<Self> {
        let sphere = Self { center, radius };
        let sound = center.is_finite() && radius > 0.0 && (radius * radius).is_normal();
        (sound && sphere.bounds().is_some()).then_some(sphere)
    }

    /// Whether a point is in the ball.
    pub fn contains(&self, point: DVec3) -> bool {
        let radius = f64::from(self.radius);
        point.distance_squared(self.center.into()) <= radius * radius
    }
}

impl Nearest for Sphere {
    fn foot(&self, transform: &DAffine3, point: DVec3) -> Foot {
        let center = transform.transform_point3(self.center.into());
        let outwards = (transform.matrix3.inverse() * (point - center)).normalize_or(DVec3::X);
        Foot::at(center + transform.matrix3 * (outwards * f64::from(self.radius)), point)
    }
}

impl Shape for Sphere {
    #[inline(always)]
    fn intersect<F: Lanes>(&self, rays: &Rays<F>, cull_back_faces: bool) -> Hits<F> {
        intersect_spheres(rays, Vector::splat(self.center), F::splat(self.radius), cull_back_faces)
    }

    fn exit(&self, ray: &Ray) -> Option<Intersection> {
        // Every rounding of the test is the same for the ray that goes the other way.
        let back = Intersection::entry(self, &Ray { direction: -ray.direction, ..*ray })?;
        Some(Intersection { t: 0.0 - back.t, ..back }.apart_from(Intersection::entry(self, ray)))
    }

    fn point(&self, ray: &Ray, hit: Intersection) -> SurfacePoint {
        let (center, radius) = (self.center.as_dvec3(), f64::from(self.radius));
        let (direction, (point, slack)) = (ray.direction.as_dvec3(), point_on_ray(ray, hit.t));
        let (mut outwards, speed) = (point - center, direction.length());
        let along = outwards.dot(direction) / speed;
        let mut front_face = along < 0.0;

        // Rounding `t` moves the point along the ray. That can take it past the middle of the
        // chord, or far round a small and distant sphere. Then the chord's end is found again.
        let rounding = f64::from(ROUNDOFF) * (f64::from(hit.t.abs()) * speed + radius);
        if along.abs() <= 16.0 * rounding || rounding > COARSE * radius {
            let beyond_middle = along > 16.0 * rounding;
            front_face = !beyond_middle && self.exit(ray) != Some(hit);
            let closest = outwards - along / speed * direction;
            let half_chord = (radius * radius - closest.length_squared()).max(0.0).sqrt();
            outwards =
                closest + if front_face { -half_chord } else { half_chord } / speed * direction;
        }
        let normal = outwards.normalize_or(-direction / speed);
        // From the surface, the terms that decide the sign of a root are off by at most
        // 24 u r^2, and a start `c` above or below it moves their difference by 2 c r.
        let clearance = 12.0 * f64::from(ROUNDOFF) * radius + slack;
        SurfacePoint { position: center + radius * normal, normal, front_face, clearance }
    }

    fn bounds(&self) -> Option<Aabb> {
        let (center, radius) = (self.center.as_dvec3(), f64::from(self.radius));
        enclosing(center - radius, center + radius)
    }
}

/// One bit for each lane in which the ray's line meets the sphere, as [`intersect_spheres`] sees it.
#[inline(always)]
pub fn screen_spheres<F: Lanes>(rays: &Rays<F>, center: Vector<F>, radius: F) -> u32 {
    let (direction, speed_squared, _) = tamed(rays.direction);
    let (_, closest) = closest_approach(center - rays.origin, direction, speed_squared);
    (radius * radius - closest.dot(closest)).ge(F::splat(0.0)).bits()
}

/// Where a line comes closest to a centre: its parameter, and the way from the centre to there.
#[inline(always)]
fn closest_approach<F: Lanes>(
    to_center: Vector<F>,
    direction: Vector<F>,
    speed_squared: F,
) -> (F, Vector<F>) {
    let middle = to_center.dot(direction) / speed_squared;
    (middle, direction * middle - to_center)
}

/// The ray in each lane against the sphere in that lane. A NaN centre or radius never hits.
///
/// The discriminant comes from the ray's closest approach to the centre, so it does not cancel for
/// a distant origin: Haines et al. (2019), "Precision improvements for ray/sphere intersection".
#[inline(always)]
pub fn intersect_spheres<F: Lanes>(
    rays: &Rays<F>,
    center: Vector<F>,
    radius: F,
    cull_back_faces: bool,
) -> Hits<F> {
    let (direction, speed_squared, unit) = tamed(rays.direction);
    let (middle, closest) = closest_approach(center - rays.origin, direction, speed_squared);
    let half_chord_squared = radius * radius - closest.dot(closest);
    let meets = half_chord_squared.ge(F::splat(0.0));
    if !meets.any() {
        return Hits::none();
    }

    // Two roots rather than the root of a quotient, which would overflow sooner.
    let half = half_chord_squared.sqrt() / speed_squared.sqrt();
    let enters = ((middle - half) * unit).ge(rays.tmin);
    let step = if cull_back_faces { -half } else { F::select(enters, -half, half) };
    let t = (middle + step) * unit;
    let found = meets & rays.spans(t) & t.abs().lt(F::splat(f32::INFINITY));
    if !found.any() {
        return Hits::none();
    }

    let p = closest + direction * step;
    let latitude = turns(-p.y, (p.x * p.x + p.z * p.z).sqrt());
    Hits { found, t, u: turns(-p.x, p.z), v: latitude + latitude }
}

/// The direction, times a power of two if its square would be out of range; that square; and the
/// power of two.
#[inline(always)]
fn tamed<F: Lanes>(direction: Vector<F>) -> (Vector<F>, F, F) {
    let (square, one) = (direction.dot(direction), F::splat(1.0));
    let wild = square.lt(F::splat(power_of_two(-80))) | square.gt(F::splat(power_of_two(80)));
    if !wild.any() {
        return (direction, square, one);
    }
    let exponent = direction.max_norm().and_bits(F::splat(f32::INFINITY));
    let unit = F::select(wild, one / exponent.max(F::splat(f32::MIN_POSITIVE)), one);
    let direction = direction * unit;
    (direction, direction.dot(direction), unit)
}
