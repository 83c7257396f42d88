//! Points of the ground that show what lies behind it, darkened by the scene's shadow.
//!
//! Each gives up the shares of its light that its rays stand for, and gets back those whose rays get
//! through. Shares have few bits, so that unshaded ground sums to no alpha at all.

use std::f32::consts::FRAC_1_PI;

use glam::Vec4;
use octaray_math::{Lanes, Mask, Octet, Rays, Vector};

use super::path::Draw;
use super::shadows::{Shadow, Shadows};
use crate::frame::Frame;
use crate::lanes::{GROUP, chosen, each_ray, most, positive, rows, splat};
use crate::light::Ground;
use crate::sampler::Sample;

/// Adding this and taking it away again rounds a share to few bits.
const ROUNDER: f32 = 2048.0;
/// A ray that stands for less than this plays Russian roulette.
const FAINT: f32 = 1.0 / 16.0;

/// One in each lane.
pub(super) struct Catchers<'a, F> {
    pub(super) ground: &'a Ground,
    pub(super) slots: [u16; GROUP],
    pub(super) point: Vector<F>,
    pub(super) sample: Sample<F>,
    /// The colour and the alpha that an unshaded one adds to its sample.
    pub(super) worth: (Vector<F>, F),
    /// Scales the shadow.
    pub(super) strength: F,
}

impl<F: Octet> Catchers<'_, F> {
    /// Queues their rays, and returns the share that is lost unless those get through.
    #[inline(always)]
    pub(super) fn queue(mut self, frame: &Frame, [to_key, to_dome @ ..]: &mut [Shadows; 3]) -> F {
        let (ground, zero, dome) = (self.ground, F::splat(0.0), &frame.rig.dome);
        let (mut taken, mut to_sun) = (zero, self.strength);
        if let Some(map) = frame.occlusion {
            let [occlusion, left] = map.at(self.point);
            (taken, self.strength) = (few_bits(occlusion * self.strength), left * self.strength);
            to_sun = if frame.maps_key() { self.strength } else { to_sun };
        }
        if let Some((sun, share)) = &ground.key
            && to_sun.gt(zero).any()
            && let may_hide = ground.may_hide(sun, self.point)
            && may_hide.any()
        {
            let [u, v, ..] = Draw::Sky.of(self.sample);
            let share = few_bits(F::select(may_hide, to_sun * F::splat(*share), zero));
            taken = taken + self.send(to_key, sun.shine(u, v).direction, share, f32::INFINITY);
        }
        self.strength = self.strength * F::splat(ground.dome_share);
        if !self.strength.gt(zero).any() {
            return taken;
        }
        let view = ground.view_of_scene(self.point);
        let halved = if dome.is_map() { F::Mask::from_bits(0) } else { view.is_near };
        for (which, queue) in (0..).zip(to_dome) {
            if which == 1 && !dome.is_map() && !view.is_near.any() {
                break;
            }
            let [u, v, roulette, _] = Draw::Gather.of(self.sample.half(halved, which));
            let direction = match if which == 1 { dome.sample(u, v) } else { None } {
                Some((bright, ..)) => bright,
                None => view.direction(u, v),
            };
            // A map's second ray goes by its light, and the two are weighed by the balance heuristic.
            let even = view.share(direction);
            let share = match dome.over_mean(direction) {
                Some([bright, density]) => {
                    let cosine = positive(direction.dot(splat(ground.up))) * F::splat(FRAC_1_PI);
                    positive(bright * cosine / (density + cosine / even))
                }
                None => {
                    F::select(view.is_near, F::splat(0.5), if which == 0 { even } else { zero })
                }
            };
            let share =
                F::select(share.gt(roulette * F::splat(FAINT)), most(share, F::splat(FAINT)), zero);
            taken = taken
                + self.send(queue, direction, few_bits(share * self.strength), frame.rig.reach);
        }
        taken
    }

    /// Makes a share of each depend on a ray, and returns it. It is zero where the ray is sure to get through.
    #[inline(always)]
    pub(super) fn send(
        &self,
        queue: &mut Shadows,
        direction: Vector<F>,
        share: F,
        reach: f32,
    ) -> F {
        let zero = F::splat(0.0);
        let lanes = share.gt(zero) & self.ground.meets_scene(self.point, direction);
        if lanes.any() {
            let rays =
                each_ray(Rays { origin: self.point, direction, tmin: zero, tmax: F::splat(reach) });
            let (color, alpha) = (self.worth.0 * share, self.worth.1 * share);
            let values = rows([color.x, color.y, color.z, alpha, zero, zero, zero, zero]);
            for lane in chosen(lanes) {
                queue.push(
                    rays[lane],
                    Shadow::on_ground(Vec4::from_slice(&values[lane]), self.slots[lane]),
                );
            }
        }
        F::select(lanes, share, zero)
    }
}

#[inline(always)]
fn few_bits<F: Lanes>(share: F) -> F {
    share + F::splat(ROUNDER) - F::splat(ROUNDER)
}
