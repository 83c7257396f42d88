//! Rays that miss every object: they end in the sky, the backdrop or the studio's ground.

use glam::{Vec3A, Vec4};
use octaray::Ray;
use octaray_math::{Lanes, Mask, Vector};

use super::Frame;
use super::shadows::Shadow;
use super::wave::{Catcher, Draw, Path, Role, Vertex, Wave};
use crate::bsdf::Bsdf;
use crate::lanes::{GROUP, chosen, quads, splat, vectors};
use crate::light::Ground;
use crate::warp;

/// The shares of the ground's light that the key light and the dome can lose. Like every share here
/// they have few bits, so that unshaded ground sums to exactly the backdrop, or to no alpha at all.
const KEY_SHARE: f32 = 0.3125;
const DOME_SHARE: f32 = 0.625;
const ROUNDER: f32 = 2048.0;
/// Where the scene's sphere has a greater `sin^2` than this, two rays sample the whole dome.
const NEAR: f32 = 0.7;
/// The most that one ray stands for where the scene is a small part of the ground's sky.
const FAR_SHARE: f32 = 0.25;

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
            return backdrop * (self.strategy.ground_light * (0.15 + 0.85 * openness));
        }
        self.rig.sky(direction, density)
    }
}

impl Wave {
    #[inline]
    pub(super) fn miss(&mut self, frame: &Frame, ray: &Ray, path: &Path) {
        if path.is_gathering() {
            return self.add(path, frame.surroundings(ray, path.density));
        }
        let (rig, origin, direction) = (&frame.rig, ray.origin.into(), Vec3A::from(ray.direction));
        let is_camera = path.role == Role::Camera;
        let is_clear = is_camera && frame.settings.transparent;
        let vignette = if is_camera && !is_clear { self.vignette[path.slot as usize] } else { 1.0 };
        let path = &Path { throughput: path.throughput * vignette, ..*path };
        let backdrop = rig.backdrop.unwrap_or_default();
        let worth = if is_clear {
            Vec4::NEG_W * path.throughput.x
        } else {
            (path.throughput * backdrop).extend(0.0)
        };
        if let Some(ground) = &rig.ground
            && let Some(distance) = ground.distance(origin, direction)
        {
            let point = ground.onto(origin + direction * distance);
            if frame.strategy.interreflects && !is_clear {
                let bsdf = Bsdf::lambertian(ground.up, ground.albedo);
                self.scatter(frame, Vertex::flat(point, bsdf, path));
            } else {
                self.radiance[path.slot as usize] += worth;
                self.catchers.push(Catcher { point, worth, sample: path.sample, slot: path.slot });
            }
        } else if is_clear || is_camera && rig.backdrop.is_some() {
            self.radiance[path.slot as usize] += worth;
        } else {
            self.add(path, rig.sky(direction, path.density));
        }
    }

    /// Takes from each catcher the shares that its rays stand for. They give them back if they
    /// get through.
    #[inline(always)]
    pub(super) fn shade_ground<F: Lanes>(&mut self, frame: &Frame) {
        let Some(ground) = &frame.rig.ground else { return };
        let (mut catchers, depth) = (std::mem::take(&mut self.catchers), self.depth);
        let key = frame.rig.suns.first();
        if let Some(key) = key {
            for group in catchers.chunks(GROUP) {
                let [u, v, ..] = quads(group, |catcher| Draw::Sky.of(catcher.sample, depth));
                let direction = warp::cones(splat(key.direction), F::splat(key.opening), u, v);
                let point = vectors(group, |catcher| catcher.point);
                let share =
                    F::select(meets(ground, point, direction), F::splat(KEY_SHARE), F::splat(0.0));
                self.queue_occlusion(group, direction, share, f32::INFINITY);
            }
            self.tracer.flush(frame, false, &mut self.radiance);
        }
        let dome_share = F::splat(if key.is_some() { DOME_SHARE } else { 1.0 });
        // Catchers of one sample add up in an order that does not depend on where the groups start.
        for which in 0..2 {
            for group in catchers.chunks(GROUP) {
                let point = vectors::<F, _>(group, |catcher| catcher.point);
                let offset = splat(ground.center) - point;
                let distance2 = offset.dot(offset);
                let sin2 = F::splat(ground.radius * ground.radius) / distance2;
                let (zero, is_near) = (F::splat(0.0), sin2.gt(F::splat(NEAR)));
                let near_lanes = is_near.bits();
                if which == 1 && near_lanes == 0 {
                    continue;
                }
                let [u, v, roulette, _] =
                    quads(&[0, 1, 2, 3, 4, 5, 6, 7][..group.len()], |&lane: &usize| {
                        let sample = group[lane].sample;
                        Draw::Gather.of(
                            if near_lanes >> lane & 1 == 1 { sample.half(which) } else { sample },
                            depth,
                        )
                    });
                // From farther away one ray aims at the scene's sphere. The fainter the shadow,
                // the fewer rays are sent, and the more each counts.
                let (opening, least) = (warp::opening(sin2), sin2 * F::splat(FAR_SHARE));
                let aimed = warp::cones(offset * (F::splat(1.0) / distance2.sqrt()), opening, u, v);
                let far_share = (opening + opening) * aimed.dot(splat(ground.up));
                let is_sent = far_share.gt(roulette * least) & F::splat(which as f32).eq(zero);
                let far_share = F::select(is_sent, far_share.max(least), zero);
                let direction =
                    Vector::select(is_near, warp::cosines(splat(ground.up), u, v), aimed);
                let share = F::select(is_near, F::splat(0.5), far_share) * dome_share;
                let share = F::select(meets(ground, point, direction), share, zero);
                self.queue_occlusion(group, direction, share, frame.rig.reach);
            }
        }
        self.tracer.flush(frame, false, &mut self.radiance);
        catchers.clear();
        self.catchers = catchers;
    }

    /// Makes a share of each catcher depend on a ray.
    #[inline(always)]
    fn queue_occlusion<F: Lanes>(
        &mut self,
        group: &[Catcher],
        direction: Vector<F>,
        share: F,
        reach: f32,
    ) {
        // Adding and taking away a large number rounds to few bits.
        let share = share + F::splat(ROUNDER) - F::splat(ROUNDER);
        for (lane, catcher) in chosen(group, share.gt(F::splat(0.0)).bits()) {
            let contribution = catcher.worth * share.lane(lane);
            self.radiance[catcher.slot as usize] -= contribution;
            let ray = Ray::new(catcher.point, direction.lane(lane)).with_range(0.0, reach);
            self.tracer.shadows.push(ray, Shadow::on_ground(contribution, catcher.slot));
        }
    }
}

/// Whether rays from the ground meet the scene's box. Most do not, and need no tracing.
#[inline(always)]
fn meets<F: Lanes>(ground: &Ground, point: Vector<F>, direction: Vector<F>) -> F::Mask {
    let (low, high) = (splat(ground.bounds[0]) - point, splat(ground.bounds[1]) - point);
    let (mut entry, mut exit) = (F::splat(0.0), F::splat(f32::INFINITY));
    for [low, high, rate] in
        [[low.x, high.x, direction.x], [low.y, high.y, direction.y], [low.z, high.z, direction.z]]
    {
        let inverse = F::splat(1.0) / rate;
        let (near, far) = (rate.by_sign(high, low) * inverse, rate.by_sign(low, high) * inverse);
        (entry, exit) =
            (F::select(near.gt(entry), near, entry), F::select(far.lt(exit), far, exit));
    }
    entry.le(exit)
}
