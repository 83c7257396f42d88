//! Rays that miss every object: they end in the sky, the backdrop or the studio's ground.

use glam::{Vec3A, Vec4};
use octaray::Ray;

use super::Frame;
use super::direct::Vertex;
use super::transport::{Draw, Path, Wave};
use crate::bsdf::Bsdf;
use crate::description::Integrator;
use crate::light::Ground;
use crate::sampler::Sample;
use crate::warp;

/// The shares of the ground's light that the key light and the dome can lose. Like every share here
/// they have few bits, so that unshaded ground sums to exactly the backdrop, or to no alpha at all.
const KEY_SHARE: f32 = 0.3125;
const DOME_SHARE: f32 = 0.625;
const SHARE_STEPS: f32 = 4096.0;
/// The most that one ray stands for where the scene is a small part of the ground's sky.
const FAR_SHARE: f32 = 0.25;

/// A point of the ground that shows the backdrop, darkened by the scene's shadow.
pub(super) struct Catcher {
    point: Vec3A,
    /// What the unshaded point adds to its sample.
    worth: Vec4,
    sample: Sample,
    slot: u32,
}

impl Frame<'_> {
    /// The light that a gathering ray finds if no object is in its way.
    #[inline]
    pub(super) fn surroundings(&self, ray: &Ray, density: f32) -> Vec3A {
        let direction = Vec3A::from(ray.direction);
        if let (Some(ground), Some(backdrop)) = (&self.rig.ground, self.rig.backdrop)
            && let Some(distance) = ground.distance(ray.origin.into(), direction)
        {
            // Ground close to a surface lies in that surface's shade.
            let openness = distance / (distance + 0.35 * ground.radius);
            let most = if self.settings.integrator == Integrator::Ao { 1.0 } else { 0.7 };
            return backdrop * (most * (0.15 + 0.85 * openness));
        }
        self.rig.sky(direction, density)
    }
}

impl Wave {
    #[inline]
    pub(super) fn miss(&mut self, frame: &Frame, ray: &Ray, path: &Path) {
        if path.gathering {
            return self.add(path, frame.surroundings(ray, path.density));
        }
        let (rig, origin, direction) = (&frame.rig, ray.origin.into(), Vec3A::from(ray.direction));
        let is_clear = self.depth == 0 && frame.settings.transparent;
        let backdrop = rig.backdrop.unwrap_or_default();
        let worth = if is_clear { Vec4::NEG_W } else { (path.throughput * backdrop).extend(0.0) };
        if let Some(ground) = &rig.ground
            && let Some(distance) = ground.distance(origin, direction)
        {
            let point = ground.onto(origin + direction * distance);
            if frame.settings.integrator == Integrator::Path && !is_clear {
                let bsdf = Bsdf::lambertian(ground.up, ground.albedo);
                self.scatter(frame, Vertex::flat(point, bsdf, path), path, false);
            } else {
                self.catchers.push(Catcher { point, worth, sample: path.sample, slot: path.slot });
            }
        } else if is_clear || self.depth == 0 && rig.backdrop.is_some() {
            self.radiance[path.slot as usize] += worth;
        } else {
            self.add(path, rig.sky(direction, path.density));
        }
    }

    /// Each catcher gets at once the share that no ray can take from it, and the rest by its rays.
    pub(super) fn shade_ground(&mut self, frame: &Frame) {
        let Some(ground) = frame.rig.ground.as_ref().filter(|_| !self.catchers.is_empty()) else {
            return;
        };
        let key = frame.rig.suns.first();
        for catcher in &self.catchers {
            let mut certain = 1.0;
            if let Some(key) = key.filter(|key| ground.may_shade(catcher.point, key)) {
                let direction = key.sample(Draw::Sky.of(catcher.sample, self.depth)).direction;
                self.tracer.shadow(
                    Ray::new(catcher.point, direction),
                    catcher.worth * KEY_SHARE,
                    catcher.slot,
                );
                certain -= KEY_SHARE;
            }
            self.radiance[catcher.slot as usize] += catcher.worth * certain;
        }
        self.flush(frame);
        let dome_share = if key.is_some() { DOME_SHARE } else { 1.0 };
        for catcher in &self.catchers {
            dome_rays(ground, catcher, self.depth, |direction, share| {
                let gift = catcher.worth
                    * ((share * dome_share * SHARE_STEPS) as i32 as f32 / SHARE_STEPS);
                let ray = Ray::new(catcher.point, direction).with_range(0.0, frame.rig.reach);
                self.radiance[catcher.slot as usize] -= gift;
                self.tracer.shadow(ray, gift, catcher.slot);
            });
        }
        self.flush(frame);
        self.catchers.clear();
    }
}

/// Aims rays at the part of the dome that the scene may hide, each with its share of the dome.
#[inline]
fn dome_rays(ground: &Ground, catcher: &Catcher, depth: u32, mut ray: impl FnMut(Vec3A, f32)) {
    let offset = ground.center - catcher.point;
    let sin2 = ground.radius * ground.radius / offset.length_squared();
    if sin2 > 0.7 {
        for which in 0..2 {
            let u = Draw::Gather.of(catcher.sample.half(which), depth);
            ray(warp::cosine(ground.up, u.x, u.y), 0.5);
        }
    } else if sin2 > 1e-3 {
        let (u, opening) = (Draw::Gather.of(catcher.sample, depth), warp::opening(sin2));
        let direction = warp::cone(offset.normalize(), opening, u.x, u.y);
        let share = 2.0 * opening * direction.dot(ground.up);
        // Far away the shadow is faint, and a few rays that count for more will do.
        let least = FAR_SHARE * sin2;
        if share > u.z * least {
            ray(direction, share.max(least));
        }
    }
}
