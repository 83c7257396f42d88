//! Where the camera stands, and the rays that leave it.

mod framing;
mod probe;
mod section;

use glam::{DVec3, Vec2, Vec3A};
use octaray::{Hit, Ray};
use octaray_math::{Lanes, Rays};
use octaray_scene::description::{Camera, Projection};

pub(crate) use probe::Probe;
pub(crate) use section::Section;

use crate::lanes::splat;
use crate::vector::{horizon, rotation};
use crate::warp;

/// From so many times its radius away, a subject is seen by rays that start near it.
const FAR: f64 = 256.0;

/// A camera with nothing left open, in the traced scene's coordinates.
#[derive(Clone, Copy)]
pub(crate) struct Pose {
    eye: DVec3,
    forward: DVec3,
    /// Towards the top of the picture, at right angles to `forward`.
    top: DVec3,
    /// The world's up axis, around which a turntable turns.
    pub(crate) up: DVec3,
    /// A point on the turntable's axis.
    pivot: DVec3,
    lens: Lens,
    aperture: f64,
    focus: f64,
    /// How far ahead of the eye the view starts.
    near: f64,
    /// The centre and the radius of the subject.
    subject: (DVec3, f64),
    section: Section,
}

#[derive(Clone, Copy)]
enum Lens {
    /// The tangent of half the vertical field of view.
    Perspective(f64),
    /// Half the height of the view.
    Orthographic(f64),
}

/// The camera of one frame.
pub(crate) struct View {
    pub(crate) eye: Vec3A,
    pub(crate) forward: Vec3A,
    pub(crate) right: Vec3A,
    pub(crate) up: Vec3A,
    pub(crate) section: Section,
    /// How far ahead of the eye the rays have their origins, and the middle of those. Rounding a
    /// ray from a distant eye would swing it off its target. Its `tmin` still reaches back.
    advance: f32,
    start: Vec3A,
    /// How far ahead of the start the view begins.
    near: f32,
    /// The picture's centre in pixels.
    center: Vec2,
    /// A pixel's size: at unit distance, or everywhere if the rays are parallel.
    pixel: f32,
    parallel: bool,
    aperture: f32,
    focus: f32,
}

impl Pose {
    /// Its eye, target, up axis and lens, in coordinates that have not had `origin` subtracted.
    pub(crate) fn describe(&self, origin: DVec3) -> Camera {
        let distance = (self.pivot - self.eye).dot(self.forward);
        let (projection, fov, height) = match self.lens {
            Lens::Perspective(tan) => {
                (Projection::Perspective, Some(2.0 * libm::atan(tan).to_degrees()), None)
            }
            Lens::Orthographic(half) => (Projection::Orthographic, None, Some(2.0 * half)),
        };
        let distance = if distance > 0.0 { distance } else { self.subject.1 };
        // Straight down or up, only a slight tilt can say which way the picture is turned.
        let rise = self.forward.dot(self.up);
        let is_turned = self.top.distance(horizon(self.up, 0.0).1 * rise) > 1e-6;
        let tilt = if is_turned && rise.abs() > 1.0 - 1e-12 { 1e-3 * rise } else { 0.0 };
        Camera {
            eye: Some(origin + self.eye + self.top * (tilt * distance)),
            target: Some(origin + self.eye + self.forward * distance),
            up: Some(self.up),
            projection: Some(projection),
            fov,
            height,
            ..Camera::default()
        }
    }

    /// The view after the model has made this share of a turn, anticlockwise from above.
    pub(crate) fn view(&self, turns: f64, [width, height]: [u32; 2]) -> View {
        let turn = rotation(self.up, -360.0 * turns);
        let eye = if turns == 0.0 { self.eye } else { self.pivot + turn * (self.eye - self.pivot) };
        let (Lens::Perspective(half) | Lens::Orthographic(half)) = self.lens;
        let (forward, (center, radius)) = (turn * self.forward, self.subject);
        let ahead = (center - eye).dot(forward) - 2.0 * radius;
        let is_narrow =
            matches!(self.lens, Lens::Orthographic(_)) || half * ahead < FAR * radius / 4.0;
        let advance = if ahead > FAR * radius && is_narrow { ahead } else { 0.0 };
        View {
            eye: eye.as_vec3a(),
            section: self.section,
            advance: advance as f32,
            near: (self.near - advance) as f32,
            start: if advance > 0.0 { eye + advance * forward } else { eye }.as_vec3a(),
            forward: forward.as_vec3a(),
            right: (turn * self.forward.cross(self.top)).as_vec3a(),
            up: (turn * self.top).as_vec3a(),
            center: Vec2::new(width as f32, height as f32) / 2.0,
            pixel: (2.0 * half / f64::from(height)) as f32,
            parallel: matches!(self.lens, Lens::Orthographic(_)),
            aperture: self.aperture as f32,
            focus: self.focus as f32,
        }
    }
}

impl View {
    /// The ray through a place in the picture and the middle of the lens, with a unit direction.
    pub(crate) fn central_ray(&self, place: Vec2) -> Ray {
        let Rays { origin, direction, tmin, tmax } = self.rays([place.x, place.y, 0.0, 0.0]);
        Ray::new(origin.lane(0), direction.lane(0)).with_range(tmin, tmax)
    }

    /// The rays through places in the picture, and the points of the lens that `u` and `v` choose.
    #[inline(always)]
    pub(crate) fn rays<F: Lanes>(&self, [x, y, u, v]: [F; 4]) -> Rays<F> {
        let (right, up, pixel) = (splat(self.right), splat(self.up), F::splat(self.pixel));
        let across = right * ((x - F::splat(self.center.x)) * pixel)
            - up * ((y - F::splat(self.center.y)) * pixel);
        // Where each leaves the lens, moved straight ahead to the start, and what its direction adds
        // to `forward`.
        let (mut origin, mut slant) = match self.parallel {
            true => (splat(self.start) + across, splat(Vec3A::ZERO)),
            false => (splat(self.start), across),
        };
        if self.aperture > 0.0 {
            let [x, y] = warp::disks(u, v);
            let shift = (right * x + up * y) * F::splat(self.aperture);
            (origin, slant) = (origin + shift, slant - shift * F::splat(1.0 / self.focus));
        }
        if self.advance != 0.0 {
            origin = origin + slant * F::splat(self.advance);
        }
        let direction = splat(self.forward) + slant;
        let length = direction.dot(direction).sqrt();
        let direction = direction * (F::splat(1.0) / length);
        Rays {
            origin,
            direction,
            tmin: F::splat(self.near) * length,
            tmax: F::splat(f32::INFINITY),
        }
    }

    /// More than a ray strays from that of its pixel's centre: where it starts, and for each unit of
    /// its length. `None` for a lens with an aperture.
    pub(crate) fn pixel_size(&self) -> Option<[f32; 2]> {
        let start = if self.parallel { 1.0 } else { self.advance + self.near.max(0.0) };
        (self.aperture == 0.0)
            .then_some([start * self.pixel, f32::from(!self.parallel) * self.pixel])
    }

    /// Where a place is, from -1 to 1 along each side of the picture.
    #[inline]
    pub(crate) fn off_center(&self, place: Vec2) -> Vec2 {
        (place - self.center) / self.center
    }

    /// How far the hit of one of its rays is from the camera.
    #[inline]
    pub(crate) fn distance(&self, ray: &Ray, hit: &Hit) -> f32 {
        hit.t + self.advance / self.forward.dot(ray.direction.into())
    }
}
