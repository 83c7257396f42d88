//! Rays that miss every object: they end in the sky, the backdrop or the ground.

use glam::Vec3A;
use octaray_math::{Backend, Lanes, Mask, Octet, Rays, Vector};

use super::arrivals::{Group, Members, Sight};
use super::catchers::Catchers;
use super::path::Carried;
use super::vertices::{Footing, Vertices};
use super::wave::Wave;
use crate::bsdf::Bsdf;
use crate::frame::Frame;
use crate::lanes::{pairs, splat};
use crate::light::{Ground, Receiver};

impl Frame<'_> {
    /// The light that gathering rays find if no object is in their way.
    #[inline(always)]
    pub(super) fn surroundings<F: Lanes>(
        &self,
        at: &Receiver<F>,
        direction: Vector<F>,
        density: F,
    ) -> Vector<F> {
        let sky = self.rig.sky(at, direction, density);
        let Some(ground @ Ground { floor: Some(floor), .. }) = &self.rig.ground else { return sky };
        let (meets, distance) = ground.distance(at.origin, direction);
        // Ground close to a surface lies in that surface's shade.
        let openness = distance / (distance + F::splat(0.35 * ground.radius));
        Vector::select(
            meets,
            splat(floor.gathered) * (F::splat(0.15) + F::splat(0.85) * openness),
            sky,
        )
    }
}

impl Sight {
    /// Gathering rays have the ground in their [surroundings](Frame::surroundings) instead.
    #[inline(always)]
    fn sees(self, ground: &Ground) -> bool {
        match self {
            Sight::Camera | Sight::Refracted => true,
            Sight::Bounced => ground.floor.is_some(),
            Sight::Gathering => false,
        }
    }
}

impl Wave {
    /// Leaves the points of a ground that scatters light among the `vertices`.
    #[inline(always)]
    pub(super) fn misses<'a, B: Backend>(
        &mut self,
        frame: &Frame,
        sight: Sight,
        members: Members<'a>,
        vertices: &mut Vec<Vertices<'a, B>>,
    ) {
        let shown = match sight {
            Sight::Camera => frame.rig.backdrop,
            Sight::Refracted => frame.behind_glass(),
            Sight::Bounced | Sight::Gathering => None,
        };
        B::enter(
            #[inline(always)]
            || {
                for group in members {
                    self.miss(frame, (sight, shown), group, vertices);
                }
            },
        );
    }

    /// The rays see what is `shown` in place of the sky.
    #[inline(always)]
    fn miss<'a, F: Octet, B: Backend<F8 = F>>(
        &mut self,
        frame: &Frame,
        (sight, shown): (Sight, Option<Vec3A>),
        group: Group<'a>,
        vertices: &mut Vec<Vertices<'a, B>>,
    ) {
        let (Rays { origin, direction, .. }, zero) = (group.in_lanes::<F>(), F::splat(0.0));
        let (mut carried, mut live) = (Carried::<F>::load(&group.paths), group.live::<F>());
        let (normal, falloff) =
            pairs(|lane| group.paths[lane].normal.extend(group.paths[lane].falloff));
        let (at, is_clear) =
            (Receiver { origin, normal }, sight == Sight::Camera && frame.is_clear());
        let is_backdrop = is_clear || sight == Sight::Refracted;
        if sight == Sight::Camera && !is_clear {
            carried.throughput = carried.throughput * falloff;
        }
        let alpha = if is_clear { -carried.throughput.x } else { zero };
        let mut light = match shown {
            _ if is_clear => splat(Vec3A::ZERO),
            Some(shown) => splat(shown),
            None if sight == Sight::Gathering => {
                frame.surroundings(&at, direction, carried.density)
            }
            None => frame.rig.sky(&at, direction, carried.density),
        };
        let mut left = F::splat(1.0);
        if let Some(ground) = &frame.rig.ground
            && sight.sees(ground)
            && let (meets, distance) = ground.distance(origin, direction)
            && (live & meets).any()
        {
            let (point, lanes) = (ground.onto(origin + direction * distance), live & meets);
            let floor = ground.floor.filter(|_| !is_backdrop);
            if let Some(floor) = floor.filter(|_| frame.strategy.interreflects()) {
                let footing =
                    Footing { live: lanes, carried, origin: point, geometric: splat(ground.up) };
                let bsdf = Bsdf::lambertian(splat(ground.up), splat(floor.albedo));
                vertices.push(Vertices::new(frame, group, footing, &bsdf, None));
                live = live & !meets;
            } else {
                if let Some(floor) = floor {
                    light = Vector::select(meets, splat(floor.radiance), light);
                }
                let strength =
                    if is_backdrop { falloff * ground.nearness(point) } else { F::splat(1.0) };
                let (worth, strength) =
                    ((carried.throughput * light, alpha), F::select(lanes, strength, zero));
                let slots = group.paths.map(|path| path.slot);
                let catchers =
                    Catchers { ground, slots, point, sample: carried.sample, worth, strength };
                left = left - catchers.queue(frame, &mut self.from_ground);
            }
        }
        self.add(&group, live, carried.throughput * light * left, alpha * left);
    }
}
