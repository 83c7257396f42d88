//! An endless floor under the scene. It is no object: rays find it once they have missed the rest.

use glam::{Vec3, Vec3A};
use octaray_math::{Lanes, Mask, Vector};

use super::{Rig, Sun};
use crate::lanes::{may_meet, positive, splat};
use crate::warp;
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

    /// Whether the scene may cover any of a sun from points.
    #[inline(always)]
    pub(crate) fn may_hide<F: Lanes>(&self, sun: &Sun, point: Vector<F>) -> F::Mask {
        let offset = splat(self.center) - point;
        let (cos, sin) = (1.0 - sun.opening, (sun.opening * (2.0 - sun.opening)).sqrt());
        let along = offset.dot(splat(sun.direction));
        let across = positive(offset.dot(offset) - along * along).sqrt();
        let is_close = (across * F::splat(cos) - along * F::splat(sin)).lt(F::splat(self.radius));
        if !is_close.any() {
            return is_close;
        }
        is_close
            & may_meet(self.bounds, point, splat(sun.direction), [0.0, (2.0 * sun.opening).sqrt()])
    }

    #[inline(always)]
    pub(crate) fn view_of_scene<F: Lanes>(&self, point: Vector<F>) -> SceneView<F> {
        let offset = splat(self.center) - point;
        let inverse = F::splat(1.0) / offset.dot(offset).sqrt();
        let sin2 = F::splat(self.radius * self.radius) * inverse * inverse;
        let (is_near, opening) = (sin2.gt(F::splat(NEAR)), warp::opening(sin2));
        SceneView { up: splat(self.up), axis: offset * inverse, opening, is_near }
    }

    /// Whether rays from it meet the scene's box. Most do not, and need no tracing.
    #[inline(always)]
    pub(crate) fn meets_scene<F: Lanes>(&self, point: Vector<F>, direction: Vector<F>) -> F::Mask {
        may_meet(self.bounds, point, direction, [0.0; 2])
    }
}

/// Where the scene's sphere has a greater `sin^2` than this, rays sample the whole dome.
const NEAR: f32 = 0.7;

/// How points of the ground look for what shades them. Those far away aim at the scene's sphere.
pub(crate) struct SceneView<F: Lanes> {
    up: Vector<F>,
    axis: Vector<F>,
    opening: F,
    pub(crate) is_near: F::Mask,
}

impl<F: Lanes> SceneView<F> {
    #[inline(always)]
    pub(crate) fn direction(&self, u: F, v: F) -> Vector<F> {
        let mut direction = self.up;
        if (!self.is_near).any() {
            direction = warp::cones(self.axis, self.opening, u, v);
        }
        if self.is_near.any() {
            direction = Vector::select(self.is_near, warp::cosines(self.up, u, v), direction);
        }
        direction
    }

    /// The share of an even dome's light that one such direction stands for.
    #[inline(always)]
    pub(crate) fn share(&self, direction: Vector<F>) -> F {
        F::select(
            self.is_near,
            F::splat(1.0),
            (self.opening + self.opening) * positive(direction.dot(self.up)),
        )
    }
}
