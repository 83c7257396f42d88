//! Where light comes from, and how to sample it.

mod emitters;
mod environment;
mod lamp;
mod rig;
mod studio;

use std::time::Instant;

use glam::{Vec3, Vec3A};
use octaray_io::LightKind;

pub(crate) use emitters::Emitters;
pub(crate) use lamp::{Lamp, Sun};
pub(crate) use rig::{Dome, Rig};
pub(crate) use studio::{Ground, Studio};

use crate::description::{Light, Sky};
use crate::error::require;
use crate::{Assembly, Description, Error};
use environment::Environment;

/// Light that would reach a point if nothing were in the way.
pub(crate) struct Incident {
    /// Towards the light, of unit length.
    pub(crate) direction: Vec3A,
    /// Where the shadow ray ends, unless the light is infinitely far.
    pub(crate) source: Option<Vec3A>,
    /// The radiance over the density.
    pub(crate) weight: Vec3A,
    /// By solid angle; infinite for a light that no ray can hit.
    pub(crate) density: f32,
}

/// The lights that the user gave, apart from emissive surfaces.
pub(crate) struct Lights {
    lamps: Vec<Lamp>,
    suns: Vec<Sun>,
    sky: Option<Vec3A>,
    environment: Option<Environment>,
    /// Whether they came with a bare model, whose lights and emitters are seldom meant to be all.
    incidental: bool,
}

impl Lights {
    /// Takes the lights of the description, or else those of its bare model.
    pub(crate) fn new(
        description: &Description,
        of_model: &[octaray_io::Light],
        assembly: &mut Assembly,
    ) -> Result<Lights, Error> {
        let incidental =
            description.bare && description.sky.is_none() && description.lights.is_empty();
        let (lamps, suns) = (Vec::new(), Vec::new());
        let mut lights = Lights { lamps, suns, sky: None, environment: None, incidental };
        match description.sky {
            None => {}
            Some(Sky::Constant(radiance)) => {
                require(is_color(radiance), "the background must be finite and not negative")?;
                lights.sky = Some(radiance.into());
            }
            Some(Sky::Map { ref file, strength, rotation }) => {
                require(
                    is_color(Vec3::splat(strength)) && rotation.is_finite(),
                    "the environment needs a finite rotation and a strength of at least 0",
                )?;
                let start = Instant::now();
                let image = octaray_io::read_image(file)?;
                lights.environment = Some(Environment::new(image, strength, rotation));
                assembly.files.push(file.clone());
                assembly.load_seconds += start.elapsed().as_secs_f64();
            }
        }
        for (index, light) in description.lights.iter().enumerate() {
            lights.add(light, assembly).ok_or_else(|| {
                Error::Invalid(format!(
                    "light {}: its values must be finite, its strength at least 0, its direction \
                     not zero and its angles between 0 and 180 degrees",
                    index + 1
                ))
            })?;
        }
        for light in of_model.iter().filter(|_| incidental) {
            let lamp = Lamp::new(light.position, light.intensity).with_range(light.range);
            match light.kind {
                LightKind::Point => lights.lamps.push(lamp),
                LightKind::Spot { inner, outer } => {
                    lights.lamps.push(lamp.with_cone(light.direction, inner, outer));
                }
                LightKind::Directional => {
                    lights.suns.push(Sun::new(-light.direction, light.intensity, 0.0));
                }
            }
        }
        Ok(lights)
    }

    /// `None` if the light is not valid.
    fn add(&mut self, light: &Light, assembly: &Assembly) -> Option<()> {
        let lamp = |position: glam::DVec3, intensity| {
            let position = (position - assembly.origin).as_vec3();
            (position.is_finite() && is_color(intensity)).then(|| Lamp::new(position, intensity))
        };
        let radians = |degrees: f32| (0.0..=180.0).contains(&degrees).then(|| degrees.to_radians());
        match *light {
            Light::Point { position, intensity } => self.lamps.push(lamp(position, intensity)?),
            Light::Spot { position, direction, intensity, inner, outer } => {
                let (lamp, axis) = (lamp(position, intensity)?, direction.try_normalize()?);
                self.lamps.push(lamp.with_cone(axis, radians(inner)?, radians(outer)?));
            }
            Light::Directional { direction, irradiance, angle } => {
                let irradiance = is_color(irradiance).then_some(irradiance)?;
                self.suns.push(Sun::new(
                    -direction.try_normalize()?,
                    irradiance,
                    radians(angle)? / 2.0,
                ));
            }
        }
        Some(())
    }

    /// Whether the scene gets studio lighting, given whether it has emissive surfaces.
    pub(crate) fn wants_studio(&self, has_emitters: bool) -> bool {
        let has_sky = self.sky.is_some() || self.environment.is_some();
        self.incidental || !(has_sky || has_emitters || self.has_lamps_or_suns())
    }

    fn has_lamps_or_suns(&self) -> bool {
        !(self.lamps.is_empty() && self.suns.is_empty())
    }
}

fn is_color(color: Vec3) -> bool {
    color.is_finite() && color.min_element() >= 0.0
}
