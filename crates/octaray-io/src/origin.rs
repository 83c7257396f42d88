//! Choosing a nearby origin for a model far from its own, so that f32 keeps its detail.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

/// A box in f64.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub(crate) min: DVec3,
    pub(crate) max: DVec3,
}

impl Bounds {
    pub(crate) const EMPTY: Bounds = Bounds { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// The bounds of those points that are finite.
    pub(crate) fn of(points: impl IntoIterator<Item = DVec3>) -> Bounds {
        let finite = points.into_iter().filter(|point| point.is_finite());
        finite.fold(Bounds::EMPTY, |bounds, point| bounds.union(Bounds { min: point, max: point }))
    }

    pub(crate) fn is_empty(self) -> bool {
        self.min.x > self.max.x
    }

    pub(crate) fn union(self, other: Bounds) -> Bounds {
        Bounds { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(crate) fn contains(self, other: Bounds) -> bool {
        self.min.cmple(other.min).all() && self.max.cmpge(other.max).all()
    }

    /// A box around this one after `transform` (Arvo 1990).
    pub(crate) fn transformed(self, transform: &DAffine3) -> Bounds {
        if self.is_empty() {
            return self;
        }
        let center = transform.transform_point3(self.min.midpoint(self.max));
        let half = transform.matrix3.abs() * (self.max - self.min) * 0.5;
        Bounds { min: center - half, max: center + half }
    }

    /// The origin for a model with these bounds: zero for an ordinary one.
    pub(crate) fn origin(self) -> DVec3 {
        let (center, size) = (self.min.midpoint(self.max), (self.max - self.min).max_element());
        let distance = center.abs().max_element();
        let far = distance > 1024.0 * size || (distance > 1e4 && distance > 4.0 * size);
        if !(far && size > 0.0 && distance < f64::from(f32::MAX)) {
            return DVec3::ZERO;
        }
        // A multiple of a power of two, and within a factor of two of every coordinate on its axis,
        // so that subtracting it from coordinates that were f32 already is exact (Sterbenz 1974).
        let step = libm::scalbn(1.0, libm::ilogb(size) - 2).max(f64::MIN_POSITIVE);
        center.map(|c| if c.abs() > 2.0 * size { (c / step).round() * step } else { 0.0 })
    }
}

/// The origin for a mesh. Vertices that no triangle uses have no say.
pub(crate) fn of_mesh(triangles: &[[u32; 3]], position: impl Fn(u32) -> DVec3 + Sync) -> DVec3 {
    // If a sample is not far from the origin for its size, neither is the whole.
    let sample = triangles.iter().step_by(triangles.len() / 256 + 1).flatten();
    let sample = Bounds::of(sample.map(|&vertex| position(vertex)));
    if (sample.max - sample.min).max_element() > 0.0 && sample.origin() == DVec3::ZERO {
        return DVec3::ZERO;
    }
    let bounds =
        |run: &[[u32; 3]]| Bounds::of(run.iter().flatten().map(|&vertex| position(vertex)));
    triangles.par_chunks(1 << 14).map(bounds).reduce(|| Bounds::EMPTY, Bounds::union).origin()
}

pub(crate) fn widen(position: [f32; 3]) -> DVec3 {
    DVec3::from(position.map(f64::from))
}

/// Moves a mesh that is already f32 to its origin, which it returns.
pub(crate) fn recenter(positions: &mut [[f32; 3]], triangles: &[[u32; 3]]) -> DVec3 {
    let origin = of_mesh(triangles, |vertex| widen(positions[vertex as usize]));
    if origin != DVec3::ZERO {
        positions.iter_mut().for_each(|p| *p = (widen(*p) - origin).as_vec3().into());
    }
    origin
}
