//! Points of the ground that show what lies behind it, darkened by the scene's shadow.
//!
//! Each gives up the shares of its light that its rays stand for, and gets back those whose rays get
//! through. Shares have few bits, so that unshaded ground sums to no alpha at all.

use std::f32::consts::{FRAC_1_PI, TAU};

use octaray_math::{Mask, Octet, Rays, Vector};

use super::arrivals::Group;
use super::path::Draw;
use super::shadows::{Shadow, Shadows};
use crate::frame::Frame;
use crate::lanes::{chosen, each_ray, most, positive, rows, splat};
use crate::light::Ground;
use crate::sampler::Sample;
use crate::warp;

/// Adding this and taking it away again rounds a share to few bits.
const ROUNDER: f32 = 2048.0;
/// Where the scene's sphere has a greater `sin^2` than this, rays sample the whole dome.
const NEAR: f32 = 0.7;
/// A ray that stands for less than this plays Russian roulette.
const FAINT: f32 = 1.0 / 16.0;

/// One in each lane.
pub(super) struct Catchers<'a, F> {
    pub(super) ground: &'a Ground,
    pub(super) group: &'a Group<'a>,
    pub(super) point: Vector<F>,
    pub(super) sample: Sample<F>,
    /// The colour and the alpha that an unshaded one adds to its sample.
    pub(super) worth: (Vector<F>, F),
    /// Scales the shadow.
    pub(super) strength: F,
}

impl<F: Octet> Catchers<'_, F> {
    /// Queues their rays, and returns the share that depends on those.
    #[inline(always)]
    pub(super) fn queue(&self, frame: &Frame, [to_key, to_dome @ ..]: &mut [Shadows; 3]) -> F {
        let (ground, zero, one) = (self.ground, F::splat(0.0), F::splat(1.0));
        let (offset, mut taken) = (splat(ground.center) - self.point, zero);
        let is_shaded = self.strength.gt(zero);
        if let Some((sun, share)) = &ground.key
            && let may_hide = is_shaded & ground.may_hide(sun, offset)
            && may_hide.any()
        {
            let [u, v, ..] = Draw::Sky.of(self.sample);
            let share = F::select(may_hide, F::splat(*share), zero);
            taken = self.send(to_key, sun.shine(u, v).direction, share, f32::INFINITY);
        }
        if ground.dome_share == 0.0 || !is_shaded.any() {
            return taken;
        }
        let (distance2, up) = (offset.dot(offset), splat(ground.up));
        let sin2 = F::splat(ground.radius * ground.radius) / distance2;
        let (is_near, opening) = (sin2.gt(F::splat(NEAR)), warp::opening(sin2));
        let (dome, reach) = (&frame.rig.dome, frame.rig.reach);
        for (which, queue) in (0..).zip(to_dome) {
            if which == 1 && !dome.is_map() && !is_near.any() {
                break;
            }
            let [u, v, roulette, _] = Draw::Gather.of(self.sample.half(is_near, which));
            let mut direction = up;
            if which == 0 || !dome.is_map() {
                // From farther away, a ray aims at the scene's sphere.
                direction = warp::cones(offset * (one / distance2.sqrt()), opening, u, v);
                if is_near.any() {
                    direction = Vector::select(is_near, warp::cosines(up, u, v), direction);
                }
            } else if let Some(bright) = dome.sample(u, v, true) {
                direction = bright.0;
            }
            // The densities of the dome's light, and of such rays. A map's second ray goes by the first
            // of these, and the two are weighed by the balance heuristic.
            let even = positive(direction.dot(up)) * F::splat(FRAC_1_PI);
            let aimed = F::select(is_near, even, one / (F::splat(TAU) * opening));
            let share = match dome.over_mean(direction) {
                Some(bright) => positive(bright * even / (bright * even + aimed)),
                None if which == 0 => F::select(is_near, F::splat(0.5), even / aimed),
                None => F::select(is_near, F::splat(0.5), zero),
            };
            let share =
                F::select(share.gt(roulette * F::splat(FAINT)), most(share, F::splat(FAINT)), zero);
            taken = taken + self.send(queue, direction, share * F::splat(ground.dome_share), reach);
        }
        taken
    }

    /// Makes a share of each depend on a ray, and returns it as it is rounded.
    #[inline(always)]
    fn send(&self, queue: &mut Shadows, direction: Vector<F>, share: F, reach: f32) -> F {
        let (share, zero) =
            (share * self.strength + F::splat(ROUNDER) - F::splat(ROUNDER), F::splat(0.0));
        let lanes = share.gt(zero) & self.ground.meets_scene(self.point, direction);
        if lanes.any() {
            let rays =
                each_ray(Rays { origin: self.point, direction, tmin: zero, tmax: F::splat(reach) });
            let (color, alpha) = (self.worth.0 * share, self.worth.1 * share);
            let values = rows([color.x, color.y, color.z, alpha, zero, zero, zero, zero]);
            for lane in chosen(lanes) {
                let contribution = glam::Vec4::from_slice(&values[lane]);
                queue
                    .push(rays[lane], Shadow::on_ground(contribution, self.group.paths[lane].slot));
            }
        }
        F::select(lanes, share, zero)
    }
}
