//! The lights of one frame: the user's own, or the studio's.

use glam::{Mat3A, Vec3, Vec3A, Vec4};

use super::environment::Environment;
use super::{Incident, Lamp, Lights, Sun};
use crate::vector::horizon;
use crate::warp::mis;

/// Everything that lights a frame, apart from emissive surfaces.
pub(crate) struct Rig<'a> {
    pub(crate) lamps: Vec<Lamp>,
    pub(crate) suns: Vec<Sun>,
    pub(crate) dome: Dome<'a>,
    /// How far diffuse rays look before they take the dome's light. It is finite where a
    /// closed room has to be lit from nowhere.
    pub(crate) reach: f32,
    /// What camera rays see in place of the dome and the suns.
    pub(crate) backdrop: Option<Vec3A>,
    pub(crate) ground: Option<Ground>,
}

/// The sky without its suns.
pub(crate) enum Dome<'a> {
    Constant(Vec3A),
    /// `base + direction . slope`, tinted.
    Graded {
        base: f32,
        slope: Vec3A,
        tint: Vec3A,
    },
    Map {
        environment: &'a Environment,
        to_world: Mat3A,
    },
}

impl<'a> Rig<'a> {
    /// Nothing but a dome.
    pub(crate) fn under(dome: Dome<'a>) -> Rig<'a> {
        let (lamps, suns) = (Vec::new(), Vec::new());
        Rig { lamps, suns, dome, reach: f32::INFINITY, backdrop: None, ground: None }
    }

    /// The sky that the user gave, in a world with this `up` axis.
    pub(crate) fn given(lights: &'a Lights, up: Vec3) -> Rig<'a> {
        let dome = match &lights.environment {
            Some(environment) => {
                let (right, front) = horizon(up.as_dvec3(), f64::from(environment.rotation));
                let to_world = Mat3A::from_cols(right.as_vec3a(), up.into(), front.as_vec3a());
                Dome::Map { environment, to_world }
            }
            None => Dome::Constant(lights.sky.unwrap_or_default()),
        };
        Rig::under(dome)
    }

    /// Adds the lamps and suns that the user gave, scaled by `gain`.
    pub(crate) fn with(mut self, lights: &Lights, gain: f32) -> Rig<'a> {
        if gain > 0.0 {
            self.lamps.extend(lights.lamps.iter().map(|lamp| lamp.scaled(gain)));
            self.suns
                .extend(lights.suns.iter().map(|sun| Sun { weight: sun.weight * gain, ..*sun }));
        }
        self
    }

    /// The radiance of the sky along a ray drawn with `density`, weighed against light sampling.
    #[inline]
    pub(crate) fn sky(&self, direction: Vec3A, density: f32) -> Vec3A {
        let dome = match self.dome {
            Dome::Constant(radiance) => radiance,
            Dome::Graded { base, slope, tint } => tint * (base + direction.dot(slope)).max(0.0),
            Dome::Map { environment, to_world } => {
                let (radiance, own) = environment.seen(to_world.transpose() * direction);
                radiance * mis(density, own)
            }
        };
        self.suns.iter().fold(dome, |sum, sun| sum + sun.seen(direction, density))
    }

    /// Picks a bright part of an environment map. Smooth domes are left to the surfaces' own rays.
    pub(crate) fn sample_dome(&self, u: Vec4) -> Option<Incident> {
        let Dome::Map { environment, to_world } = self.dome else { return None };
        let (direction, radiance, density) = environment.sample(u.x, u.y)?;
        let direction = to_world * direction;
        Some(Incident { direction, source: None, weight: radiance / density, density })
    }
}

/// An endless floor under the scene. It is no object: rays find it once they have missed the rest.
#[derive(Clone, Copy)]
pub(crate) struct Ground {
    pub(crate) up: Vec3A,
    pub(crate) level: f32,
    /// A sphere around everything that can cast a shadow.
    pub(crate) center: Vec3A,
    pub(crate) radius: f32,
    /// The same as a box.
    pub(crate) bounds: [Vec3A; 2],
    /// Makes it as bright as the backdrop where nothing shades it.
    pub(crate) albedo: Vec3A,
}

impl Ground {
    /// Moves a point onto the ground, where rounding has left it above or below.
    #[inline]
    pub(crate) fn onto(&self, point: Vec3A) -> Vec3A {
        point - self.up * point.dot(self.up) + self.up * self.level
    }

    /// How far along a ray it lies, if the ray meets it from above.
    #[inline]
    pub(crate) fn distance(&self, origin: Vec3A, direction: Vec3A) -> Option<f32> {
        let descent = -direction.dot(self.up);
        (descent > 1e-6).then(|| ((origin.dot(self.up) - self.level) / descent).max(0.0))
    }
}
