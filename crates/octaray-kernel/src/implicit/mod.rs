//! Surfaces given by an equation `f(x, y, z) = 0`.
//!
//! `parse` and `builder` turn the text into a `program`, which `roots` evaluates over `interval`s
//! along a ray. All of it is scalar `f64` with functions from `libm`, so every kernel gets the same
//! bits.

mod builder;
mod interval;
mod parse;
mod program;
mod roots;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicU64, Ordering};

use glam::DVec3;
use octaray_math::{Aabb, Ray};

use self::interval::Interval;
pub use self::parse::ExpressionError;
use self::program::{Evaluator, Program};
use self::roots::Roots;
use crate::shape::SurfacePoint;

/// The points of a box where a function is zero. The function is negative inside the surface.
#[derive(Debug)]
pub struct Implicit {
    program: Program,
    bounds: Aabb,
    incomplete_searches: AtomicU64,
}

impl Implicit {
    /// Parses an expression in `x`, `y` and `z`. No ray hits within bounds that are empty or
    /// not finite.
    pub fn new(expression: &str, bounds: Aabb) -> Result<Self, ExpressionError> {
        Self::around(DVec3::ZERO, expression, bounds)
    }

    /// [`new`](Self::new), with the bounds, rays and points relative to a finite `origin`.
    pub fn around(origin: DVec3, expression: &str, bounds: Aabb) -> Result<Self, ExpressionError> {
        let program = parse::parse(expression, origin, bounds)?;
        Ok(Self { program, bounds, incomplete_searches: AtomicU64::new(0) })
    }

    /// The box to which the surface is cut.
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    /// How many searches for hits have reached a limit of work, and so may have missed some.
    pub fn incomplete_searches(&self) -> u64 {
        self.incomplete_searches.load(Ordering::Relaxed)
    }

    /// The smallest root in the ray's range. Its value does not depend on `ray.tmax`.
    pub fn first_hit(&self, ray: &Ray, cull_back_faces: bool) -> Option<f32> {
        let first = |roots: &mut Roots| roots.find(|root| root.from_outside || !cull_back_faces);
        self.search(ray, first).map(|root| root.t as f32)
    }

    /// Every root in the ray's range, once each and in order.
    pub fn all_hits(&self, ray: &Ray, cull_back_faces: bool) -> Vec<f32> {
        let mut hits: Vec<f32> = self.search(ray, |roots| {
            let seen = roots.filter(|root| root.from_outside || !cull_back_faces);
            seen.map(|root| root.t as f32).collect()
        });
        hits.dedup();
        hits
    }

    /// What `take` makes of the roots along a ray.
    fn search<T: Default>(&self, ray: &Ray, take: impl FnOnce(&mut Roots) -> T) -> T {
        let Some(mut roots) = Roots::new(&self.program, &self.bounds, ray) else {
            return T::default();
        };
        let taken = take(&mut roots);
        if roots.incomplete {
            self.incomplete_searches.fetch_add(1, Ordering::Relaxed);
        }
        taken
    }

    /// The surface where `ray` hit it at `t`. The normal is the gradient.
    pub fn point(&self, ray: &Ray, t: f32) -> SurfacePoint {
        let (origin, direction) = (ray.origin.as_dvec3(), ray.direction.as_dvec3());
        // Finding the root again recovers the digits that rounding `t` lost.
        let search = || Roots::new(&self.program, &self.bounds, &ray.with_range(t, t));
        let first = |mut roots: Roots| roots.next().map(|root| (root, roots.resolution(root.t)));
        let found = search().map(Roots::narrowed).and_then(first).or_else(|| first(search()?));
        let (exact, step, simple) = match found {
            Some((root, resolution)) => (root.t, 2.0 * resolution, root.simple),
            None => (t.into(), f64::from(t.abs() * f32::EPSILON), true),
        };
        let position = origin + exact * direction;
        let uncertainty = 4.0 * step * direction.length();

        // Where the function only touches zero, as `abs(g)` and `g^2` do, it has no gradient.
        // The side that the ray came from has one, unless it is outside the function's domain.
        let offsets = [0.0, -step, step];
        let mut evaluator = Evaluator::new(&self.program);
        let (normal, noise) = offsets[usize::from(!simple)..]
            .iter()
            .find_map(|&offset| gradient(&mut evaluator, position + offset * direction))
            .unwrap_or((-direction, 0.0));
        SurfacePoint { position, normal, clearance: uncertainty + 16.0 * noise }
    }
}

/// The gradient's direction, and the distance over which rounding hides the function's sign.
fn gradient(evaluator: &mut Evaluator, point: DVec3) -> Option<(DVec3, f64)> {
    let value = evaluator.enclose(point.to_array().map(Interval::point))?.range;
    let gradient = DVec3::from_array(DVec3::AXES.map(|axis| evaluator.slope(axis).middle()));
    let largest = gradient.abs().max_element();
    largest.is_normal().then(|| (gradient / largest, value.width() / largest))
}
