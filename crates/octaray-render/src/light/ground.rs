//! An endless floor under the scene. It is no object: rays find it once they have missed the rest.

use glam::{Vec3, Vec3A};
use octaray_math::{Lanes, Vector};

use super::{Rig, Sun};
use crate::lanes::{least, most, positive, splat};
use crate::world::World;

#[derive(Clone, Copy)]
pub(crate) struct Ground {
    pub(crate) up: Vec3A,
    pub(crate) level: f32,
    /// A sphere around everything that can cast a shadow.
    pub(crate) center: Vec3A,
    pub(crate) radius: f32,
    /// The same as a box.
    pub(crate) bounds: [Vec3A; 2],
    /// The sun that casts a shadow on it, and the share of its light that this can take.
    pub(crate) key: Option<(Sun, f32)>,
    /// The same for the dome.
    pub(crate) dome_share: f32,
    /// Without one it only shows the camera a shadow, and plays no part in the lighting.
    pub(crate) floor: Option<Floor>,
}

/// What the studio's ground is like.
#[derive(Clone, Copy)]
pub(crate) struct Floor {
    /// Where nothing shades it.
    pub(crate) radiance: Vec3A,
    /// What it sends up to the surfaces whose rays do not bounce on.
    pub(crate) gathered: Vec3A,
    /// Which gives it that radiance.
    pub(crate) albedo: Vec3A,
}

/// The darkest shadow under the user's lights. Real ground gets some light back from what stands on it.
const DARKEST: f32 = 0.875;

/// A shadow on a backdrop ends so many times the scene's radius from its middle.
const FAR: f32 = 2.0;

impl Ground {
    /// One that shows the shadows of a rig's sun and dome, unless the eye is under it.
    pub(crate) fn new(world: &World, up: Vec3, eye: Vec3A, rig: &Rig) -> Option<Ground> {
        let bounds = world.subject.bounds;
        let (center, radius) = (bounds.center().into(), bounds.size().length() / 2.0);
        let lowest = world.subject.outline.iter().map(|point| point.dot(up)).reduce(f32::min)?;
        // A little lower, so that a flat model has a side to shade.
        let level = lowest - 1e-4 * radius - 4.0 * f32::EPSILON * lowest.abs();
        let bounds = [bounds.min - 1e-3 * radius, bounds.max + 1e-3 * radius].map(Vec3A::from);
        let (up, key) = (Vec3A::from(up), rig.key(up.into()));
        let rest = if rig.dome.is_black() { 0.0 } else { 1.0 - key.map_or(0.0, |key| key.1) };
        let (key, dome_share) = (key.map(|(sun, share)| (sun, DARKEST * share)), DARKEST * rest);
        let ground = Ground { up, level, center, radius, bounds, key, dome_share, floor: None };
        (eye.dot(up) > level).then_some(ground)
    }

    /// Which rays meet it from above, and how far along them.
    #[inline(always)]
    pub(crate) fn distance<F: Lanes>(
        &self,
        origin: Vector<F>,
        direction: Vector<F>,
    ) -> (F::Mask, F) {
        let (descent, height) =
            (-direction.dot(splat(self.up)), origin.dot(splat(self.up)) - F::splat(self.level));
        (descent.gt(F::splat(1e-6)), positive(height / descent))
    }

    /// Moves points onto it, where rounding has left them above or below.
    #[inline(always)]
    pub(crate) fn onto<F: Lanes>(&self, point: Vector<F>) -> Vector<F> {
        point - splat(self.up) * point.dot(splat(self.up)) + splat(self.up * self.level)
    }

    /// Falls from 1 under the scene to 0 at [`FAR`], for points of the ground.
    #[inline(always)]
    pub(crate) fn nearness<F: Lanes>(&self, point: Vector<F>) -> F {
        let (offset, one) = (point - self.onto(splat(self.center)), F::splat(1.0));
        let reached = offset.dot(offset) * F::splat(1.0 / (FAR * FAR * self.radius * self.radius));
        let left = positive(one - reached);
        left * left * (F::splat(3.0) - left - left)
    }

    /// Whether the scene's sphere, at this offset from points, may cover any of a sun.
    #[inline(always)]
    pub(crate) fn may_hide<F: Lanes>(&self, sun: &Sun, offset: Vector<F>) -> F::Mask {
        let (cos, sin) = (1.0 - sun.opening, (sun.opening * (2.0 - sun.opening)).sqrt());
        let along = offset.dot(splat(sun.direction));
        let across = positive(offset.dot(offset) - along * along).sqrt();
        (across * F::splat(cos) - along * F::splat(sin)).lt(F::splat(self.radius))
    }

    /// Whether rays from it meet the scene's box. Most do not, and need no tracing.
    #[inline(always)]
    pub(crate) fn meets_scene<F: Lanes>(&self, point: Vector<F>, direction: Vector<F>) -> F::Mask {
        let (low, high) = (splat(self.bounds[0]) - point, splat(self.bounds[1]) - point);
        let (mut entry, mut exit) = (F::splat(0.0), F::splat(f32::INFINITY));
        for [low, high, rate] in [
            [low.x, high.x, direction.x],
            [low.y, high.y, direction.y],
            [low.z, high.z, direction.z],
        ] {
            let inverse = F::splat(1.0) / rate;
            entry = most(rate.by_sign(high, low) * inverse, entry);
            exit = least(rate.by_sign(low, high) * inverse, exit);
        }
        entry.le(exit)
    }
}
