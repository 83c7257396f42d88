//! Lights without a surface: lamps at a point, and suns infinitely far away.

use std::f32::consts::PI;

use glam::{Vec3, Vec3A, Vec4};

use super::Incident;
use crate::warp;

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

    #[inline]
    pub(crate) fn has_size(&self) -> bool {
        self.radius > 0.0
    }

    /// The light at a point. `u` matters only if the lamp has a size.
    #[inline]
    pub(crate) fn sample(&self, point: Vec3A, u: Vec4) -> Incident {
        let mut source = self.position;
        if self.has_size() {
            source += warp::cone(Vec3A::Y, 2.0, u.x, u.y) * self.radius;
        }
        let distance2 = source.distance_squared(point);
        let direction = (source - point) / distance2.sqrt();
        let cone = (self.offset - self.axis.dot(direction)).clamp(0.0, 1.0);
        let reached = distance2 * self.inverse_range2;
        let fade = cone * cone * (1.0 - reached * reached).max(0.0) / (distance2 + self.softening);
        Incident {
            direction,
            source: Some(source),
            weight: self.intensity * fade,
            density: f32::INFINITY,
        }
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

    /// The light from its centre.
    pub(crate) fn central(&self) -> Incident {
        Incident {
            direction: self.direction,
            source: None,
            weight: self.weight,
            density: self.density,
        }
    }

    /// The radiance along a ray drawn with `density`, weighed against sampling the sun.
    #[inline]
    pub(crate) fn seen(&self, direction: Vec3A, density: f32) -> Vec3A {
        if direction.distance_squared(self.direction) < 2.0 * self.opening {
            self.weight * (self.density * warp::mis(density, self.density))
        } else {
            Vec3A::ZERO
        }
    }
}
