//! What the analytic shapes have in common.
//!
//! Their tests use only operations that round alike on every back end. They choose with `select`
//! wherever a result depends on it, because `min` and `max` differ on NaN and on the sign of zero.

use glam::{DVec3, Vec3};
use octaray_math::{Aabb, Hits, Lanes, ROUNDOFF, Ray, Rays};

/// A surface with a closed formula for its crossings.
pub trait Shape {
    /// The nearest crossing of each ray with `tmin <= t <= tmax`. The rays must be valid.
    fn intersect<F: Lanes>(&self, rays: &Rays<F>, cull_back_faces: bool) -> Hits<F>;

    /// Where the line of a valid ray leaves the shape, if that is a solid. It is never before the
    /// entry and never equal to it, even if the ray only touches.
    fn exit(&self, _ray: &Ray) -> Option<Intersection> {
        None
    }

    /// The surface at a crossing that [`intersect`](Self::intersect) or [`exit`](Self::exit) found.
    fn point(&self, ray: &Ray, hit: Intersection) -> SurfacePoint;

    /// A box around the shape, unless it has no end.
    fn bounds(&self) -> Option<Aabb>;
}

/// Where one ray crosses a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intersection {
    /// The ray's parameter.
    pub t: f32,
    /// The first surface coordinate.
    pub u: f32,
    /// The second surface coordinate.
    pub v: f32,
}

impl Intersection {
    /// [`Shape::intersect`] for one ray.
    pub fn nearest(shape: &impl Shape, ray: &Ray, cull_back_faces: bool) -> Option<Self> {
        let Hits { found, t, u, v } = shape.intersect::<f32>(&Rays::splat(ray), cull_back_faces);
        found.then_some(Self { t, u, v })
    }

    /// Where the ray's line enters a solid.
    pub(crate) fn entry(shape: &impl Shape, ray: &Ray) -> Option<Self> {
        Self::nearest(shape, &ray.with_range(f32::NEG_INFINITY, f32::INFINITY), true)
    }

    /// This exit, with `u` one rounding away if nothing else tells it from the entry.
    pub(crate) fn apart_from(self, entry: Option<Self>) -> Self {
        let step = if self.u < 0.5 { ROUNDOFF } else { -ROUNDOFF };
        if entry == Some(self) { Self { u: self.u + step, ..self } } else { self }
    }
}

/// A point on a surface, in the surface's own coordinates.
#[derive(Clone, Copy, Debug)]
pub struct SurfacePoint {
    /// The hit, projected on to the surface.
    pub position: DVec3,
    /// The outward normal, of any length.
    pub normal: DVec3,
    /// Whether the ray came from outside. Where it grazes, the rounded normal cannot tell.
    pub front_face: bool,
    /// A ray that starts this far along the normal, or against it, and leads away from the
    /// surface does not meet this spot again. Rounding its origin to `f32` is not allowed for.
    pub clearance: f64,
}

/// The point at `t`, and a length that is far above its rounding error but is never zero.
pub(crate) fn point_on_ray(ray: &Ray, t: f32) -> (DVec3, f64) {
    let (origin, direction) = (ray.origin.as_dvec3(), ray.direction.as_dvec3());
    let step = f64::from(t) * direction;
    // A gap of less than the smallest `t` would be crossed at `t = -0`, which counts as a hit.
    let underflow = f64::from(f32::MIN_POSITIVE) * direction.length().max(1.0);
    (origin + step, (origin.abs() + step.abs()).max_element() / (1u64 << 44) as f64 + underflow)
}

/// The smallest `f32` box around an `f64` one, if it is finite.
pub(crate) fn enclosing(min: DVec3, max: DVec3) -> Option<Aabb> {
    let down = |exact: f64| {
        let rounded = exact as f32;
        if f64::from(rounded) > exact { rounded.next_down() } else { rounded }
    };
    let below = |corner: DVec3| Vec3::from_array(corner.to_array().map(down));
    let bounds = Aabb { min: below(min), max: -below(-max) };
    (bounds.min.is_finite() && bounds.max.is_finite()).then_some(bounds)
}

/// The nearest value from 0 to 1, and 0 for NaN.
#[inline(always)]
pub(crate) fn saturate<F: Lanes>(value: F) -> F {
    let (zero, one) = (F::splat(0.0), F::splat(1.0));
    F::select(value.gt(zero), F::select(value.lt(one), value, one), zero)
}

/// The angle from the x axis to `(x, y)`, anticlockwise, as a share of a full turn.
#[inline(always)]
pub(crate) fn turns<F: Lanes>(x: F, y: F) -> F {
    // `atan(r) / r` in powers of `r^2`, highest first: Abramowitz and Stegun, formula 4.4.49.
    const ARCTANGENT: [f32; 9] = [
        0.002_866_225_7,
        -0.016_165_737,
        0.042_909_615,
        -0.075_289_64,
        0.106_562_64,
        -0.142_089,
        0.199_935_51,
        -0.333_331_45,
        1.0,
    ];
    let zero = F::splat(0.0);
    let (across, up) = (x.abs(), y.abs());
    let steep = up.gt(across);
    let ratio = saturate(F::select(steep, across, up) / F::select(steep, up, across));
    let square = ratio * ratio;
    // Estrin's scheme: a ray waits for this result, so a short chain matters more than the count.
    let fourth = square * square;
    let [c8, c7, c6, c5, c4, c3, c2, c1, c0] = ARCTANGENT;
    let low =
        F::splat(c0) + F::splat(c1) * square + (F::splat(c2) + F::splat(c3) * square) * fourth;
    let high = F::splat(c4)
        + F::splat(c5) * square
        + (F::splat(c6) + F::splat(c7) * square + F::splat(c8) * fourth) * fourth;
    let octant = (low + high * (fourth * fourth)) * (ratio * F::splat(1.0 / std::f32::consts::TAU));
    let quadrant = F::select(steep, F::splat(0.25) - octant, octant);
    let half = F::select(x.lt(zero), F::splat(0.5) - quadrant, quadrant);
    F::select(y.lt(zero), F::splat(1.0) - half, half)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turns_agree_with_atan2() {
        for step in 0..10_000 {
            let share = f64::from(step) / 10_000.0;
            let (sin, cos) = (share * std::f64::consts::TAU).sin_cos();
            let found = turns(3.0 * cos as f32, 3.0 * sin as f32);
            assert!((f64::from(found) - share).abs() < 1e-7, "{share}: {found}");
        }
        assert_eq!(turns(0.0, 0.0), 0.0);
    }
}
