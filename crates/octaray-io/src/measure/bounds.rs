//! Boxes in f64.

use glam::{DAffine3, DVec3};

/// A box in f64.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) min: DVec3,
    pub(super) max: DVec3,
}

impl Bounds {
    pub(super) const EMPTY: Bounds = Bounds { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// The bounds of those points that are finite.
    pub(super) fn of(points: impl IntoIterator<Item = DVec3>) -> Bounds {
        let finite = points.into_iter().filter(|point| point.is_finite());
        finite.fold(Bounds::EMPTY, |bounds, point| bounds.union(Bounds { min: point, max: point }))
    }

    pub(super) fn is_empty(self) -> bool {
        self.min.x > self.max.x
    }

    pub(super) fn union(self, other: Bounds) -> Bounds {
        Bounds { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(super) fn contains(self, other: Bounds) -> bool {
        self.min.cmple(other.min).all() && self.max.cmpge(other.max).all()
    }

    /// A box around this one after `transform` (Arvo 1990).
    pub(super) fn transformed(self, transform: &DAffine3) -> Bounds {
        if self.is_empty() {
            return self;
        }
        let center = transform.transform_point3(self.min.midpoint(self.max));
        let half = transform.matrix3.abs() * (self.max - self.min) * 0.5;
        Bounds { min: center - half, max: center + half }
    }
}
