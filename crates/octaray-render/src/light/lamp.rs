//! Lights without a surface: lamps at a point, and suns infinitely far away.

use std::f32::consts::PI;

use glam::{Vec3, Vec3A, Vec4};
use octaray::Aabb;
use octaray_math::hash::{hash, unit};
use octaray_math::{Lanes, Mask, Vector};

use super::tree::{Cluster, LightTree};
use super::{Incident, Receiver};
use crate::lanes::{GROUP, by_lane, least, pairs, positive, saturate, splat};
use crate::warp::{self, luminance, luminances, pick};

/// A point or spot light.
#[derive(Clone, Copy)]
pub(crate) struct Lamp {
    position: Vec3A,
    intensity: Vec3A,
    /// The cone's fade is the square of `axis . direction + offset`, clamped, as glTF suggests.
    axis: Vec3A,
    offset: f32,
    inverse_range2: f32,
    /// Added to the squared distance, so that near surfaces do not burn out.
    softening: f32,
    /// Shadow rays end this far around the position.
    radius: f32,
}

impl Lamp {
    pub(crate) fn new(position: Vec3, intensity: Vec3) -> Lamp {
        Lamp {
            position: position.into(),
            intensity: intensity.into(),
            axis: Vec3A::ZERO,
            offset: 1.0,
            inverse_range2: 0.0,
            softening: 0.0,
            radius: 0.0,
        }
    }

    /// Limits it to a cone around the unit `axis`. The angles are in radians.
    pub(crate) fn with_cone(self, axis: Vec3, inner: f32, outer: f32) -> Lamp {
        let scale = 1.0 / (libm::cosf(inner) - libm::cosf(outer)).max(1e-5);
        Lamp { axis: Vec3A::from(axis) * scale, offset: -libm::cosf(outer) * scale, ..self }
    }

    pub(crate) fn with_range(self, range: Option<f32>) -> Lamp {
        Lamp { inverse_range2: range.map_or(0.0, |range| 1.0 / (range * range)), ..self }
    }

    pub(crate) fn scaled(self, gain: f32) -> Lamp {
        Lamp { intensity: self.intensity * gain, ..self }
    }

    /// Gives it soft shadows, and an even brightness out to about `distance`.
    pub(crate) fn softened(self, radius: f32, distance: f32) -> Lamp {
        Lamp { radius, softening: distance * distance, ..self }
    }

    pub(super) fn cluster(&self) -> Cluster {
        let (center, power) = (Vec3::from(self.position), f64::from(luminance(self.intensity)));
        // A cone no wider than a hemisphere lights nothing behind it.
        let facing = if self.offset <= 0.0 { self.axis.normalize_or_zero() } else { Vec3A::ZERO };
        let bounds = Aabb { min: center - self.radius, max: center + self.radius };
        Cluster { bounds, power: power.max(f64::MIN_POSITIVE), facing: facing.into() }
    }

    /// The light of the lamp that each lane has. `u` and `v` matter only if that has a size.
    #[inline(always)]
    pub(crate) fn shine<'a, F: Lanes>(
        lamp: impl Fn(usize) -> &'a Lamp,
        point: Vector<F>,
        [u, v]: [F; 2],
    ) -> Incident<F> {
        let (mut source, radius) = pairs::<F>(|lane| lamp(lane).position.extend(lamp(lane).radius));
        if radius.gt(F::splat(0.0)).any() {
            source = source + warp::cones(splat(Vec3A::Y), F::splat(2.0), u, v) * radius;
        }
        let (axis, offset) = pairs::<F>(|lane| lamp(lane).axis.extend(lamp(lane).offset));
        let (intensity, softening) =
            pairs::<F>(|lane| lamp(lane).intensity.extend(lamp(lane).softening));
        let [inverse_range2, ..] = by_lane::<F>(|lane| Vec4::splat(lamp(lane).inverse_range2));
        let distance2 = (source - point).dot(source - point);
        let direction = (source - point) * (F::splat(1.0) / distance2.sqrt());
        let (cone, reached) = (saturate(offset - axis.dot(direction)), distance2 * inverse_range2);
        let fade =
            cone * cone * positive(F::splat(1.0) - reached * reached) / (distance2 + softening);
        let (weight, density) = (intensity * fade, F::splat(f32::INFINITY));
        Incident { direction, source: Some(source), weight, density }
    }
}

/// Up to this many lamps are all weighed to pick one.
const WEIGHED: usize = 128;
/// Of more, a tree proposes so many, as it only estimates (Talbot and others, "Importance Resampling
/// for Global Illumination", 2005).
const CANDIDATES: usize = 4;

/// The lamps of a frame.
#[derive(Default)]
pub(crate) struct Lamps {
    pub(crate) all: Vec<Lamp>,
    tree: Option<LightTree>,
}

impl Lamps {
    pub(crate) fn new(all: Vec<Lamp>) -> Lamps {
        let clusters = || Vec::from_iter(all.iter().map(Lamp::cluster));
        Lamps { tree: (all.len() > WEIGHED).then(|| LightTree::new(&clusters())).flatten(), all }
    }

    /// Picks one for each lane, by the irradiance that it would give.
    #[inline(always)]
    pub(crate) fn pick<F: Lanes>(&self, at: &Receiver<F>, [u, v, which, _]: [F; 4]) -> Incident<F> {
        let mut levels = [F::splat(0.0); WEIGHED];
        let (mut candidates, mut last) = ([[0; GROUP]; CANDIDATES], which);
        let count = if let Some(tree) = &self.tree {
            let part = F::splat(1.0 / CANDIDATES as f32);
            for (step, own) in candidates.iter_mut().enumerate() {
                let chance;
                (*own, chance) = tree.choose(
                    at,
                    least((which + F::splat(step as f32)) * part, F::splat(1.0_f32.next_down())),
                );
                let level = at.level(&Lamp::shine(|lane| &self.all[own[lane]], at.origin, [u, v]));
                levels[step] = positive(level * part / chance);
            }
            last.lanes_mut().iter_mut().for_each(|lane| *lane = unit(hash(lane.to_bits())));
            CANDIDATES
        } else {
            for (level, lamp) in levels.iter_mut().zip(&self.all) {
                *level = at.level(&Lamp::shine(|_| lamp, at.origin, [u, v]));
            }
            self.all.len()
        };
        let (mut picked, total) = pick(&levels[..count], last);
        if self.tree.is_some() {
            picked.iter_mut().enumerate().for_each(|(lane, own)| *own = candidates[*own][lane]);
        }
        let light = Lamp::shine(|lane| &self.all[picked[lane]], at.origin, [u, v]);
        Incident { weight: light.weight * positive(total / at.level(&light)), ..light }
    }
}

impl<F: Lanes> Receiver<F> {
    /// The luminance of the irradiance that a lamp gives.
    #[inline(always)]
    fn level(&self, light: &Incident<F>) -> F {
        positive(
            luminances(light.weight) * self.slant(light.direction, F::splat(0.0), F::splat(1.0)),
        )
    }
}

/// A disk of even radiance in the sky, or a single direction.
#[derive(Clone, Copy)]
pub(crate) struct Sun {
    /// Towards the sun.
    pub(crate) direction: Vec3A,
    /// `1 - cos` of its angular radius.
    pub(crate) opening: f32,
    /// The radiance times the solid angle.
    pub(crate) weight: Vec3A,
    pub(crate) density: f32,
}

impl Sun {
    /// A sun of this angular `radius`, in radians, that gives `irradiance` head-on.
    pub(crate) fn new(direction: Vec3, irradiance: Vec3, radius: f32) -> Sun {
        let half = libm::sinf(radius.min(PI / 2.0) / 2.0);
        // Rays cannot be aimed finely enough to hit a smaller disk.
        let opening = if radius < 1e-4 { 0.0 } else { 2.0 * half * half };
        let weight = Vec3A::from(irradiance) / (1.0 - opening / 2.0);
        Sun { direction: direction.into(), opening, weight, density: warp::cone_density(opening) }
    }

    /// The irradiance on level ground.
    pub(crate) fn on_ground(&self, up: Vec3A) -> Vec3A {
        self.weight * (1.0 - self.opening / 2.0) * self.direction.dot(up).max(0.0)
    }

    /// The light from the part that `u` and `v` choose.
    #[inline(always)]
    pub(crate) fn shine<F: Lanes>(&self, u: F, v: F) -> Incident<F> {
        let direction = warp::cones(splat(self.direction), F::splat(self.opening), u, v);
        Incident {
            direction,
            source: None,
            weight: splat(self.weight),
            density: F::splat(self.density),
        }
    }

    /// The radiance along rays drawn with `density`, weighed against sampling the sun.
    #[inline(always)]
    pub(crate) fn seen<F: Lanes>(&self, direction: Vector<F>, density: F) -> Vector<F> {
        let (offset, own) = (direction - splat(self.direction), F::splat(self.density));
        let is_within = offset.dot(offset).lt(F::splat(2.0 * self.opening));
        splat(self.weight) * F::select(is_within, own * warp::mis(density, own), F::splat(0.0))
    }
}
