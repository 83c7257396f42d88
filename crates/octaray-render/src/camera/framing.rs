//! Filling in whatever the user left open about the camera.

use glam::{DVec2, DVec3};
use octaray::Ray;
use octaray_io::Format;

use super::{Lens, Pose, Section, probe};
use crate::vector::{horizon, rotation};
use crate::{Error, World};
use octaray_scene::description::{Camera, Projection, Settings};

const AZIMUTH: f64 = 25.0;
const ELEVATION: f64 = 20.0;
/// Fields of view: a long lens flatters an object, and a room needs a wide one.
const FRAMED_FOV: f64 = 28.0;
const PLACED_FOV: f64 = 40.0;
const INDOOR_FOV: f64 = 60.0;
/// The share of the picture's width or height that a framed scene fills.
const FILL: f64 = 0.84;
/// The turns at which a turntable's framing is checked.
const TURNS: u32 = 48;

/// What is being framed.
struct Framing<'a> {
    world: &'a World,
    center: DVec3,
    radius: f64,
    aspect: f64,
    turntable: bool,
    section: Section,
}

impl Pose {
    pub(crate) fn new(world: &World, camera: &Camera, settings: &Settings) -> Result<Pose, Error> {
        let bounds = world.subject.bounds;
        let (min, max) = (bounds.min.as_dvec3(), bounds.max.as_dvec3());
        let (center, radius) = if bounds.is_empty() || min == max {
            (DVec3::ZERO, 1.0)
        } else {
            (min.midpoint(max), min.distance(max) / 2.0)
        };
        let aspect = f64::from(settings.size[0]) / f64::from(settings.size[1]);
        let section = Section::new(camera.section, world.assembly().origin);
        let framing =
            Framing { world, center, radius, aspect, turntable: settings.frames > 1, section };
        let is_for_print =
            matches!(world.assembly().report.format, Some(Format::Stl | Format::ThreeMf));
        let up = camera.up.map_or(if is_for_print { DVec3::Z } else { DVec3::Y }, DVec3::normalize);

        let mut pose = match stored_camera(world, camera)? {
            Some((stored, top)) => Pose {
                near: if camera.eye.is_none() { stored.near.into() } else { 0.0 },
                ..framing.placed(&framing.overlay(camera, stored), up, top)?
            },
            None if camera.eye.is_some() => framing.placed(camera, up, up)?,
            None => framing.framed(camera, up),
        };
        let (Lens::Perspective(half) | Lens::Orthographic(half)) = &mut pose.lens;
        *half /= camera.zoom.unwrap_or(1.0);
        pose.aperture = camera.aperture;
        let ahead = Ray::new(pose.eye.as_vec3(), pose.forward.as_vec3())
            .with_range(pose.near as f32, f32::INFINITY);
        let seen = world.scene().closest_hit(&section.clipped(ahead)).map(|hit| f64::from(hit.t));
        pose.focus = camera.focus.or(seen.filter(|&t| t > 0.0)).unwrap_or(pose.focus);
        if !pose.eye.as_vec3().is_finite() {
            return Err(Error::Camera("the camera is too far away for 32-bit numbers".into()));
        }
        Ok(pose)
    }
}

/// The model's own camera if one applies, and the direction of its picture's top.
fn stored_camera<'a>(
    world: &'a World,
    camera: &Camera,
) -> Result<Option<(&'a octaray_io::Camera, DVec3)>, Error> {
    let stored = &world.cameras;
    let is_aimed =
        camera.eye.or(camera.target).is_some() || camera.azimuth.or(camera.elevation).is_some();
    let chosen = match camera.name.as_deref() {
        None => stored.first().filter(|_| !is_aimed),
        Some(name) if name.eq_ignore_ascii_case("auto") => None,
        Some(name) => {
            let numbered = || stored.get(name.parse::<usize>().ok()?);
            Some(stored.iter().find(|c| c.name == name).or_else(numbered).ok_or_else(|| {
                let list = stored.iter().enumerate().map(|(i, c)| format!(", {i} `{}`", c.name));
                let list: String = list.take(20).collect();
                Error::Camera(format!("there is no camera `{name}`; the choices are auto{list}"))
            })?)
        }
    };
    Ok(chosen.map(|stored| (stored, camera.up.unwrap_or(stored.up.as_dvec3()).normalize())))
}

fn tan_half(degrees: f64) -> f64 {
    libm::tan(degrees.to_radians() / 2.0)
}

impl Framing<'_> {
    /// Fills the gaps in `camera` from the model's own.
    fn overlay(&self, camera: &Camera, stored: &octaray_io::Camera) -> Camera {
        let origin = self.world.assembly().origin;
        let (eye, forward) = (stored.eye - origin, stored.forward.as_dvec3());
        let target = eye + forward * (self.center - eye).dot(forward).max(0.1 * self.radius);
        let (projection, fov, height) = match stored.projection {
            // In a picture of another shape, all that the camera sees stays in view.
            octaray_io::Projection::Perspective { fov, aspect } => {
                let wider = aspect.map_or(1.0, |aspect| f64::from(aspect) / self.aspect).max(1.0);
                let fov = 2.0 * libm::atan(wider * tan_half(fov.into())).to_degrees();
                (Projection::Perspective, Some(fov.clamp(1e-3, 179.0)), None)
            }
            octaray_io::Projection::Orthographic { width, height } => {
                let height = f64::from(height).max(f64::from(width) / self.aspect);
                (Projection::Orthographic, None, Some(height))
            }
        };
        Camera {
            eye: camera.eye.or(Some(stored.eye)),
            target: camera.target.or(Some(origin + target)),
            projection: camera.projection.or(Some(projection)),
            fov: camera.fov.or(fov),
            height: camera.height.or(height),
            ..camera.clone()
        }
    }

    /// A camera whose eye is given. `top` is roughly the direction of the picture's top.
    fn placed(&self, camera: &Camera, up: DVec3, top: DVec3) -> Result<Pose, Error> {
        let origin = self.world.assembly().origin;
        let eye = camera.eye.unwrap_or_default() - origin;
        let front = horizon(up, 0.0).1;
        let target = match camera.target {
            Some(target) => target - origin,
            None if eye == self.center => eye - front * self.radius,
            None => self.center,
        };
        let same = || Error::Camera("the camera's eye and target are the same point".into());
        let forward = (target - eye).try_normalize().ok_or_else(same)?;
        // Straight down or up, the picture is as if the camera had tilted there from the front.
        let top = if forward.cross(top).length() > 1e-6 { top } else { front * forward.dot(up) };
        let right = forward.cross(top).normalize_or(forward.any_orthonormal_vector());
        let turn = rotation(up, camera.azimuth.unwrap_or(0.0))
            * rotation(right, -camera.elevation.unwrap_or(0.0));
        let is_turned = camera.azimuth.or(camera.elevation).is_some();
        let mut pose = Pose {
            eye: if is_turned { target + turn * (eye - target) } else { eye },
            forward: turn * forward,
            top: turn * right.cross(forward),
            up,
            pivot: target,
            lens: Lens::Perspective(0.0),
            aperture: 0.0,
            focus: eye.distance(target),
            near: 0.0,
            subject: (self.center, self.radius),
            section: self.section,
        };
        let fov = camera.fov.unwrap_or_else(|| {
            let indoors = self.world.is_bare
                && probe::is_enclosed(self.world, pose.eye.as_vec3a(), self.section);
            if indoors { INDOOR_FOV } else { PLACED_FOV }
        });
        pose.lens = match (camera.projection.unwrap_or_default(), camera.height) {
            (Projection::Perspective, _) => Lens::Perspective(tan_half(fov)),
            (Projection::Orthographic, Some(height)) => Lens::Orthographic(height / 2.0),
            (Projection::Orthographic, None) => Lens::Orthographic(pose.focus * tan_half(fov)),
        };
        Ok(pose)
    }

    /// A camera that stands as close as it can while it sees the whole scene.
    fn framed(&self, camera: &Camera, up: DVec3) -> Pose {
        let (right, front) = horizon(up, camera.azimuth.unwrap_or(AZIMUTH));
        let forward = rotation(right, -camera.elevation.unwrap_or(ELEVATION)) * -front;
        let top = right.cross(forward);
        let target = camera.target.map(|target| target - self.world.assembly().origin);
        let pivot = target.unwrap_or(self.center);
        let parallel = camera.projection == Some(Projection::Orthographic);
        let tan = if parallel { 0.0 } else { tan_half(camera.fov.unwrap_or(FRAMED_FOV)) };
        let slope = DVec2::new(self.aspect, 1.0) * tan * FILL;

        // Push the four sides of the view inwards until each touches the scene.
        let (mut high, mut low, mut nearest) = (DVec2::MIN, DVec2::MIN, f64::MAX);
        let around = DVec3::AXES.map(|axis| [pivot + axis, pivot - axis]);
        let stand_in =
            around.as_flattened().iter().copied().filter(|_| self.world.subject.outline.is_empty());
        let points =
            self.world.subject.outline.iter().map(|point| point.as_dvec3()).chain(stand_in);
        for step in 0..if self.turntable { TURNS } else { 1 } {
            let turn = rotation(up, 360.0 * f64::from(step) / f64::from(TURNS));
            let axes = [right, top, forward].map(|axis| turn * axis);
            for point in points.clone() {
                let [x, y, depth] = axes.map(|axis| axis.dot(point - pivot));
                high = high.max(DVec2::new(x, y) - slope * depth);
                low = low.max(-DVec2::new(x, y) - slope * depth);
                nearest = nearest.min(depth);
            }
        }
        let (shift, half) = match target {
            Some(_) => (DVec2::ZERO, high.max(low)),
            None => ((high - low) / 2.0, (high + low) / 2.0),
        };
        let (distance, lens) = if parallel {
            let fitted = (half.y.max(half.x / self.aspect) / FILL).max(1e-6 * self.radius);
            let half_height = camera.height.map_or(fitted, |height| height / 2.0);
            (2.0 * self.radius - nearest, Lens::Orthographic(half_height))
        } else {
            ((half / slope).max_element().max(0.05 * self.radius - nearest), Lens::Perspective(tan))
        };
        let eye = pivot + right * shift.x + top * shift.y - forward * distance;
        Pose {
            eye,
            forward,
            top,
            up,
            pivot,
            lens,
            aperture: 0.0,
            focus: distance.abs(),
            near: 0.0,
            subject: (self.center, self.radius),
            section: self.section,
        }
    }
}
