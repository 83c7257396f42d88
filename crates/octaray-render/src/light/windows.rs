//! The openings through which the sky reaches a room, and sampling the directions through them.
//!
//! They only steer samples. Light that comes in elsewhere is found by the surfaces' own rays, so a
//! window that is missed or misplaced costs noise, and adds no bias.

use glam::Vec3A;
use octaray_math::{Lanes, Vector};

use super::Receiver;
use crate::lanes::{normalize, positive, splat, vectors};
use crate::warp::pick;

/// The most windows.
pub(super) const MOST: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    pub(super) center: Vec3A,
    /// Of unit length, towards the sky.
    pub(super) normal: Vec3A,
    /// From the centre to the middle of two edges, at right angles.
    pub(super) halves: [Vec3A; 2],
}

pub(crate) struct Windows(pub(super) Vec<Window>);

impl Window {
    fn area(&self) -> f32 {
        4.0 * self.halves[0].length() * self.halves[1].length()
    }

    /// About the irradiance that an even sky gives through it.
    #[inline(always)]
    fn importance<F: Lanes>(&self, at: &Receiver<F>) -> F {
        let (offset, [a, b], area) = (splat(self.center) - at.origin, self.halves, self.area());
        let inverse = F::splat(1.0) / (offset.dot(offset) + F::splat(area / 4.0)).sqrt();
        let rise = at.normal.dot(splat(a)).abs() + at.normal.dot(splat(b)).abs();
        // One that is level with the horizon is half seen, and at a low angle.
        let slant = at.slant(offset, rise, inverse) + at.slant(offset, F::splat(0.0), inverse);
        positive(offset.dot(splat(self.normal)))
            * inverse
            * (F::splat(area) * inverse * inverse)
            * slant
    }
}

impl Windows {
    /// Unit directions through windows, and their density. That is zero where none is in sight.
    #[inline(always)]
    pub(super) fn sample<F: Lanes>(
        &self,
        at: &Receiver<F>,
        [u, v, which, _]: [F; 4],
    ) -> (Vector<F>, F) {
        let (importances, one) = (self.importances(at), F::splat(1.0));
        let picked = pick(&importances[..self.0.len()], which).0.map(|index| &self.0[index]);
        let point = vectors(|lane| picked[lane].center)
            + vectors(|lane| picked[lane].halves[0]) * (u + u - one)
            + vectors(|lane| picked[lane].halves[1]) * (v + v - one);
        let direction = normalize(point - at.origin);
        (direction, self.mixed(&importances, at.origin, direction))
    }

    /// With which unit directions are [sampled](Self::sample).
    #[inline(always)]
    pub(super) fn density<F: Lanes>(&self, at: &Receiver<F>, direction: Vector<F>) -> F {
        F::apart(
            #[inline(always)]
            || self.mixed(&self.importances(at), at.origin, direction),
        )
    }

    #[inline(always)]
    fn importances<F: Lanes>(&self, at: &Receiver<F>) -> [F; MOST] {
        let mut importances = [F::splat(0.0); MOST];
        for (importance, window) in importances.iter_mut().zip(&self.0) {
            *importance = window.importance(at);
        }
        importances
    }

    #[inline(always)]
    fn mixed<F: Lanes>(&self, importances: &[F], origin: Vector<F>, direction: Vector<F>) -> F {
        let zero = F::splat(0.0);
        let (mut sum, mut total) = (zero, zero);
        for (window, &importance) in self.0.iter().zip(importances) {
            let (offset, normal) = (splat(window.center) - origin, splat(window.normal));
            let inverse = F::splat(1.0) / direction.dot(normal);
            let distance = offset.dot(normal) * inverse;
            let (across, mut is_within) = (direction * distance - offset, inverse.gt(zero));
            for half in window.halves {
                is_within =
                    is_within & across.dot(splat(half)).abs().le(F::splat(half.length_squared()));
            }
            let density = distance * distance * inverse * F::splat(1.0 / window.area());
            (sum, total) =
                (sum + F::select(is_within, density * importance, zero), total + importance);
        }
        positive(sum / total)
    }
}
