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
use self::roots::{Root, Roots};
use crate::shape::{Intersection, SurfacePoint};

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

    /// Whether a point is within the bounds, and the function has a value there that is not positive.
    pub fn contains(&self, point: DVec3) -> bool {
        let Aabb { min, max } = self.bounds;
        point.cmpge(min.into()).all() && point.cmple(max.into()).all() && {
            let mut evaluator = Evaluator::new(&self.program);
            evaluator.enclose(point.to_array().map(Interval::point)).is_some()
                && evaluator.value(point) <= 0.0
        }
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

    /// Every crossing in the ray's range, in order. `u` counts those before it that round to the
    /// same `t`, which is how [`point`](Self::point) tells them apart.
    pub fn all_hits(&self, ray: &Ray, cull_back_faces: bool) -> Vec<Intersection> {
        let crossings = self.search(ray, |roots| roots.crossings());
        let mut hits = Vec::new();
        for together in crossings.chunk_by(|a, b| a.0.t as f32 == b.0.t as f32) {
            for (rank, &(root, repeated)) in together.iter().enumerate() {
                if !cull_back_faces || (root.from_outside && !repeated) {
                    // The first is the closest hit, which has no `u` whatever was culled.
                    let u = if hits.is_empty() { 0.0 } else { rank as f32 };
                    hits.push(Intersection { t: root.t as f32, u, v: 0.0 });
                }
            }
        }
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

    /// The surface where `ray` hit it. The normal is the gradient.
    pub fn point(&self, ray: &Ray, Intersection { t, u, .. }: Intersection) -> SurfacePoint {
        // Finding the root again recovers the digits that rounding `t` lost.
        let search = || Roots::new(&self.program, &self.bounds, &ray.with_range(t, t));
        if u == 0.0
            && let Some(mut roots) = search().map(Roots::narrowed)
            && let Some(root) = roots.next()
            && let point = self.point_at(ray, root, 2.0 * roots.resolution(root.t))
            && !grazes(ray, point.normal)
        {
            return point;
        }
        // Only the cells of the first search are sure to give the same crossings in the same order.
        if let Some(mut roots) = search()
            && let Some(&(root, _)) = roots.crossings().get(u as usize)
        {
            let point = self.point_at(ray, root, 2.0 * roots.resolution(root.t));
            let by_normal = u == 0.0 && !grazes(ray, point.normal);
            return if by_normal {
                point
            } else {
                SurfacePoint { front_face: root.from_outside, ..point }
            };
        }
        let root = Root { t: t.into(), from_outside: true, simple: true };
        self.point_at(ray, root, f64::from(t.abs() * f32::EPSILON))
    }

    /// The surface at a root that may be off by `step`.
    fn point_at(&self, ray: &Ray, root: Root, step: f64) -> SurfacePoint {
        let (origin, direction) = (ray.origin.as_dvec3(), ray.direction.as_dvec3());
        let position = origin + root.t * direction;
        let uncertainty = 4.0 * step * direction.length();

        // Where the function only touches zero, as `abs(g)` and `g^2` do, it has no gradient.
        // The side that the ray came from has one, unless it is outside the function's domain.
        let offsets = [0.0, -step, step];
        let mut evaluator = Evaluator::new(&self.program);
        let (normal, noise) = offsets[usize::from(!root.simple)..]
            .iter()
            .find_map(|&offset| gradient(&mut evaluator, position + offset * direction))
            .unwrap_or((-direction, 0.0));
        let front_face = normal.dot(direction) < 0.0;
        SurfacePoint { position, normal, front_face, clearance: uncertainty + 16.0 * noise }
    }
}

/// Whether the ray is so near the tangent plane that the normal may not show its side.
fn grazes(ray: &Ray, normal: DVec3) -> bool {
    let direction = ray.direction.as_dvec3();
    normal.dot(direction).abs() <= 1e-4 * normal.length() * direction.length()
}

/// The gradient's direction, and the distance over which rounding hides the function's sign.
fn gradient(evaluator: &mut Evaluator, point: DVec3) -> Option<(DVec3, f64)> {
    let value = evaluator.enclose(point.to_array().map(Interval::point))?.range;
    let gradient = DVec3::from_array(DVec3::AXES.map(|axis| evaluator.slope(axis).middle()));
    let largest = gradient.abs().max_element();
    largest.is_normal().then(|| (gradient / largest, value.width() / largest))
}
