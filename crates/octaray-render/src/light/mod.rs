//! Where light comes from, and how to sample it.

mod emitters;
mod environment;
mod ground;
mod lamp;
mod occlusion_map;
mod patch;
mod rig;
mod survey;
mod tree;
mod windows;

use std::f32::consts::PI;

use glam::{Vec3, Vec3A};
use octaray_io::Image;
use octaray_math::{Lanes, Vector};
use octaray_scene::description::{Light, Sky};
use octaray_scene::{Assembly, Description};

pub(crate) use self::emitters::Emitters;
use self::environment::Environment;
pub(crate) use self::ground::{Floor, Ground};
pub(crate) use self::lamp::{Lamp, Lamps, Sun};
pub(crate) use self::occlusion_map::OcclusionMap;
pub(crate) use self::rig::{Dome, Rig};
pub(crate) use self::windows::Windows;
use crate::lanes::{one, positive, saturate, splat};
use crate::warp::luminance;

/// Shadow rays end this share of a light's coordinates short of it, which is more than rounding can
/// leave between it and a surface that it lies on.
pub(crate) const CLEARANCE: f32 = 16.0 * f32::EPSILON;

/// Light that would reach a point in each lane if nothing were in the way.
pub(crate) struct Incident<F> {
    /// Towards the light, of unit length.
    pub(crate) direction: Vector<F>,
    /// Where the shadow ray ends, unless the light is infinitely far.
    pub(crate) source: Option<Vector<F>>,
    /// The radiance over the density. Lanes without light have none.
    pub(crate) weight: Vector<F>,
    /// By solid angle; infinite for a light that no ray can hit.
    pub(crate) density: F,
}

/// A point in each lane that looks for light.
#[derive(Clone, Copy)]
pub(crate) struct Receiver<F> {
    pub(crate) origin: Vector<F>,
    /// Zero if it takes light from both sides.
    pub(crate) normal: Vector<F>,
}

impl<F: Lanes> Receiver<F> {
    /// About the greatest cosine towards a sphere at this offset, given the inverse of its distance.
    #[inline(always)]
    fn slant(&self, offset: Vector<F>, radius: F, inverse: F) -> F {
        let both_sides = positive(F::splat(0.5) - self.normal.dot(self.normal));
        saturate((self.normal.dot(offset) + radius) * inverse + both_sides + both_sides)
    }
}

/// The lights that the user gave, apart from emissive surfaces.
pub(crate) struct Lights {
    pub(crate) lamps: Vec<Lamp>,
    pub(crate) suns: Vec<Sun>,
    sky: Option<Vec3A>,
    environment: Option<Environment>,
    /// Whether they came with a bare model, whose lights and emitters are seldom meant to be all.
    incidental: bool,
}

impl Lights {
    /// Takes the lights of the description, or else those of its bare model. `image` is the sky's.
    pub(crate) fn new(
        description: &Description,
        of_model: &[Light],
        image: Option<Image>,
        assembly: &Assembly,
    ) -> Lights {
        let incidental = description.bare && description.lights.is_empty();
        let (sky, environment) = match description.sky {
            None => (None, None),
            Some(Sky::Constant(radiance)) => (Some(radiance.into()), None),
            Some(Sky::Map { strength, rotation, .. }) => {
                (None, image.map(|image| Environment::new(image, strength, rotation)))
            }
        };
        let (mut lamps, mut suns) = (Vec::new(), Vec::new());
        let lamp = |position, intensity, range| {
            Lamp::new(assembly.narrow(position), intensity).with_range(range)
        };
        let unit =
            |direction: Vec3| direction.normalize_or(direction.as_dvec3().normalize().as_vec3());
        for &light in if incidental { of_model } else { &description.lights } {
            match light {
                Light::Point { position, intensity, range } => {
                    lamps.push(lamp(position, intensity, range))
                }
                Light::Spot { position, direction, intensity, range, inner, outer } => {
                    let lamp = lamp(position, intensity, range);
                    lamps.push(lamp.with_cone(
                        unit(direction),
                        inner.to_radians(),
                        outer.to_radians(),
                    ));
                }
                Light::Directional { direction, irradiance, angle } => {
                    suns.push(Sun::new(-unit(direction), irradiance, angle.to_radians() / 2.0));
                }
            }
        }
        Lights { lamps, suns, sky, environment, incidental }
    }

    /// Whether the scene gets studio lighting, given whether it has emissive surfaces.
    pub(crate) fn wants_studio(&self, has_emitters: bool) -> bool {
        let has_sky = self.sky.is_some() || self.environment.is_some();
        !has_sky && (self.incidental || !(has_emitters || self.has_lamps_or_suns()))
    }

    /// The irradiance of the lamps and suns at the well lit of these points, which have normals.
    pub(crate) fn level(&self, points: &[(Vec3A, Vec3A)]) -> Option<f32> {
        let irradiance = |&(point, normal): &(Vec3A, Vec3A)| {
            let lamps = self.lamps.iter().map(|lamp| Lamp::shine(|_| lamp, splat(point), [0.0; 2]));
            let all = lamps.chain(self.suns.iter().map(|sun| sun.shine(0.0_f32, 0.0)));
            all.map(|own| {
                luminance(one(&own.weight, 0)) * normal.dot(one(&own.direction, 0)).max(0.0)
            })
            .sum()
        };
        let levels = points.iter().map(irradiance);
        let mut levels =
            Vec::from_iter(levels.filter(|&level: &f32| level > 0.0 && level.is_finite()));
        levels.sort_by(f32::total_cmp);
        levels.get(levels.len() * 9 / 10).copied()
    }

    /// What scales them under a sky. Exporters disagree on the units of a model's lights by a factor
    /// of several hundred, so those are dimmed until they burn out no white surface.
    pub(crate) fn gain(&self, points: &[(Vec3A, Vec3A)]) -> f32 {
        let backs = || Vec::from_iter(points.iter().map(|&(point, normal)| (point, -normal)));
        let level = self.incidental.then(|| self.level(points).or_else(|| self.level(&backs())));
        level.flatten().map_or(1.0, |level| (PI / level).min(1.0))
    }

    pub(crate) fn has_map(&self) -> bool {
        self.environment.is_some()
    }

    fn has_lamps_or_suns(&self) -> bool {
        !(self.lamps.is_empty() && self.suns.is_empty())
    }
}
