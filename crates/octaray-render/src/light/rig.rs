//! The lights of one frame: the user's own, or the studio's.

use std::f32::consts::PI;

use glam::{Mat3A, Vec3, Vec3A};
use octaray_math::{Lanes, Vector};

use super::environment::Environment;
use super::{Ground, Incident, Lamps, Lights, Receiver, Sun, Windows};
use crate::lanes::{positive, splat};
use crate::vector::horizon;
use crate::warp::{luminance, luminances, mis};

/// Everything that lights a frame, apart from emissive surfaces.
pub(crate) struct Rig<'a> {
    pub(crate) lamps: Lamps,
    pub(crate) suns: Vec<Sun>,
    pub(crate) dome: Dome<'a>,
    /// Where the dome is looked for, if the camera is indoors.
    pub(crate) windows: Option<&'a Windows>,
    /// How far diffuse rays look before they take the dome's light. It is finite where a
    /// closed room has to be lit from nowhere.
    pub(crate) reach: f32,
    /// Whether a first hit, whose noise shows most, looks for the dome with two rays.
    pub(crate) gathers_twice: bool,
    /// Whether the highlights of its lamps are dimmed for the rays of wide lobes, which would find them as fireflies.
    pub(crate) is_tamed: bool,
    /// What camera rays see in place of the dome and the suns.
    pub(crate) backdrop: Option<Vec3A>,
    /// How much darker that is in the picture's corners.
    pub(crate) vignette: f32,
    pub(crate) ground: Option<Ground>,
}

/// The sky without its suns.
pub(crate) enum Dome<'a> {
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

impl Dome<'_> {
    pub(crate) fn constant(tint: Vec3A) -> Self {
        Dome::Graded { base: 1.0, slope: Vec3A::ZERO, tint }
    }

    pub(crate) fn is_black(&self) -> bool {
        matches!(*self, Dome::Graded { tint, .. } if tint == Vec3A::ZERO)
    }

    #[inline]
    pub(crate) fn is_map(&self) -> bool {
        matches!(self, Dome::Map { .. })
    }

    /// The luminance of a map from unit directions, over the mean that level ground sees, and the
    /// density with which they are [sampled](Self::sample).
    #[inline(always)]
    pub(crate) fn over_mean<F: Lanes>(&self, direction: Vector<F>) -> Option<[F; 2]> {
        let Dome::Map { environment, .. } = self else { return None };
        let (radiance, density) = self.seen(direction);
        Some([luminances(radiance) * F::splat(PI / environment.on_ground), density])
    }

    /// The irradiance on level ground. That of a map is grey.
    pub(crate) fn on_ground(&self, up: Vec3A) -> Vec3A {
        match *self {
            Dome::Graded { base, slope, tint } => tint * PI * (base + slope.dot(up) * 2.0 / 3.0),
            Dome::Map { environment, .. } => Vec3A::splat(environment.on_ground),
        }
    }

    /// The radiance from unit directions, and the density with which they are [sampled](Self::sample).
    #[inline(always)]
    pub(crate) fn seen<F: Lanes>(&self, direction: Vector<F>) -> (Vector<F>, F) {
        match *self {
            Dome::Graded { base, slope, tint } => (
                splat(tint) * positive(F::splat(base) + direction.dot(splat(slope))),
                F::splat(0.0),
            ),
            Dome::Map { environment, to_world } => F::apart(
                #[inline(always)]
                || environment.seen(turned(&to_world.transpose(), direction)),
            ),
        }
    }

    /// Picks bright parts of a map: directions, their radiance and their density. Smooth domes are left
    /// to the surfaces' own rays.
    #[inline(always)]
    pub(crate) fn sample<F: Lanes>(&self, u: F, v: F) -> Option<(Vector<F>, Vector<F>, F)> {
        let Dome::Map { environment, to_world } = self else { return None };
        let (direction, radiance, density) = F::apart(
            #[inline(always)]
            || environment.sample(u, v),
        )?;
        Some((turned(to_world, direction), radiance, density))
    }
}

#[inline(always)]
fn turned<F: Lanes>(matrix: &Mat3A, Vector { x, y, z }: Vector<F>) -> Vector<F> {
    splat(matrix.x_axis) * x + splat(matrix.y_axis) * y + splat(matrix.z_axis) * z
}

impl<'a> Rig<'a> {
    /// Nothing but a dome.
    pub(crate) fn under(dome: Dome<'a>) -> Rig<'a> {
        let (lamps, suns, reach) = (Lamps::default(), Vec::new(), f32::INFINITY);
        Rig {
            lamps,
            suns,
            dome,
            windows: None,
            reach,
            gathers_twice: true,
            is_tamed: false,
            backdrop: None,
            vignette: 0.0,
            ground: None,
        }
    }

    /// The sky that the user gave, in a world with this `up` axis.
    pub(crate) fn given(lights: &'a Lights, up: Vec3) -> Rig<'a> {
        let dome = match &lights.environment {
            Some(environment) => {
                let (right, front) = horizon(up.as_dvec3(), f64::from(environment.rotation));
                let to_world = Mat3A::from_cols(right.as_vec3a(), up.into(), front.as_vec3a());
                Dome::Map { environment, to_world }
            }
            None => Dome::constant(lights.sky.unwrap_or_default()),
        };
        Rig::under(dome)
    }

    /// Adds the lamps and suns that the user gave, scaled by `gain`.
    pub(crate) fn with(mut self, lights: &Lights, gain: f32) -> Rig<'a> {
        if gain > 0.0 {
            let given = lights.lamps.iter().map(|lamp| lamp.scaled(gain));
            self.lamps = Lamps::new(self.lamps.all.into_iter().chain(given).collect());
            self.suns
                .extend(lights.suns.iter().map(|sun| Sun { weight: sun.weight * gain, ..*sun }));
        }
        self
    }

    /// The sun that gives most to level ground, and its share of what that and the dome give.
    pub(crate) fn key(&self, up: Vec3A) -> Option<(Sun, f32)> {
        let level = |sun: &Sun| luminance(sun.on_ground(up));
        let sun = self.suns.iter().max_by(|a, b| level(a).total_cmp(&level(b)))?;
        let all = self.suns.iter().map(level).sum::<f32>() + luminance(self.dome.on_ground(up));
        (level(sun) > 0.0).then_some((*sun, level(sun) / all))
    }

    /// The radiance of the sky along rays drawn with `density`, weighed against light sampling.
    #[inline(always)]
    pub(crate) fn sky<F: Lanes>(
        &self,
        at: &Receiver<F>,
        direction: Vector<F>,
        density: F,
    ) -> Vector<F> {
        let (mut radiance, own) = self.dome.seen(direction);
        if self.windows.is_some() || self.dome.is_map() {
            radiance = radiance * mis(density, own + self.through_windows(at, direction));
        }
        for sun in &self.suns {
            radiance = radiance + sun.seen(direction, density);
        }
        radiance
    }

    /// The bright parts of a map, and the windows, are sampled once each. They count as one way to
    /// sample the dome, whose density is the sum of theirs.
    #[inline(always)]
    pub(crate) fn sample_map<F: Lanes>(&self, at: &Receiver<F>, u: F, v: F) -> Option<Incident<F>> {
        let (direction, radiance, density) = self.dome.sample(u, v)?;
        Some(from_dome(direction, radiance, density, self.through_windows(at, direction)))
    }

    #[inline(always)]
    pub(crate) fn sample_windows<F: Lanes>(
        &self,
        at: &Receiver<F>,
        u: [F; 4],
    ) -> Option<Incident<F>> {
        let (direction, density) = self.windows?.sample(at, u);
        let (radiance, other) = self.dome.seen(direction);
        Some(from_dome(direction, radiance, density, other))
    }

    #[inline(always)]
    fn through_windows<F: Lanes>(&self, at: &Receiver<F>, direction: Vector<F>) -> F {
        match self.windows {
            Some(windows) => windows.density(at, direction),
            None => F::splat(0.0),
        }
    }
}

#[inline(always)]
fn from_dome<F: Lanes>(direction: Vector<F>, radiance: Vector<F>, own: F, other: F) -> Incident<F> {
    let (density, zero) = (own + other, F::splat(0.0));
    let weight = radiance * F::select(own.gt(zero), F::splat(1.0) / density, zero);
    Incident { direction, source: None, weight, density }
}
