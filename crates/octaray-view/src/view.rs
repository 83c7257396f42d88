//! What the page decides of a picture: as a camera and settings, and as the flags that give the same.

use std::fmt::Display;
use std::str::FromStr;

use glam::DVec3;
use octaray::{Isa, Kernel};
use octaray_scene::description::{Camera, Integrator, Projection, SectionPlane, Settings};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::error::Error;

/// Points are in the user's coordinates.
#[derive(Deserialize)]
pub(crate) struct View {
    eye: [f64; 3],
    target: [f64; 3],
    up: [f64; 3],
    fov: f64,
    /// Makes it orthographic.
    height: Option<f64>,
    section: Option<Plane>,
    pub(crate) size: Size,
    pub(crate) spp: u32,
    exposure: f32,
    #[serde(deserialize_with = "named")]
    integrator: Integrator,
    #[serde(deserialize_with = "named")]
    pub(crate) kernel: Kernel,
    #[serde(deserialize_with = "named")]
    pub(crate) isa: Isa,
}

#[derive(Clone, Copy, Deserialize)]
struct Plane {
    point: [f64; 3],
    normal: [f64; 3],
}

/// A width and a height within the limits.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "[u32; 2]")]
pub(crate) struct Size([u32; 2]);

impl Size {
    /// A 4K screen, whose refinement takes about 450 MB.
    pub(crate) const MAX_PIXELS: u64 = 3840 * 2160;
    pub(crate) const MAX_SIDE: u32 = 8192;

    pub(crate) fn get(self) -> [u32; 2] {
        self.0
    }
}

impl TryFrom<[u32; 2]> for Size {
    type Error = Error;

    fn try_from([width, height]: [u32; 2]) -> Result<Size, Error> {
        let fits = width.max(height) <= Size::MAX_SIDE
            && u64::from(width) * u64::from(height) <= Size::MAX_PIXELS;
        let size = Size([width.max(1), height.max(1)]);
        fits.then_some(size).ok_or(Error::TooLarge(Size::MAX_PIXELS, Size::MAX_SIDE))
    }
}

fn named<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(from: D) -> Result<T, D::Error> {
    String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
}

/// A camera with nothing left open, as the fields of a view.
pub(crate) fn pose(camera: &Camera) -> Value {
    let [eye, target, up] =
        [camera.eye, camera.target, camera.up].map(|own| own.map(<[f64; 3]>::from));
    json!({ "eye": eye, "target": target, "up": up, "fov": camera.fov.unwrap_or(30.0), "height": camera.height })
}

impl View {
    /// `given` has the user's flags, and `filed` is what a scene file says. Flags cannot unset the
    /// turns and the zoom of that, but only make them do nothing.
    pub(crate) fn camera(&self, given: &Camera, filed: &Camera) -> Camera {
        let plane =
            |own: Plane| SectionPlane { point: own.point.into(), normal: own.normal.into() };
        Camera {
            eye: Some(self.eye.into()),
            target: Some(self.target.into()),
            up: Some(self.up.into()),
            fov: Some(self.fov),
            projection: self.height.map(|_| Projection::Orthographic),
            height: self.height,
            aperture: given.aperture,
            focus: given.focus,
            azimuth: filed.azimuth.and(Some(0.0)),
            elevation: filed.elevation.and(Some(0.0)),
            zoom: None,
            name: None,
            section: self.section.map(plane),
        }
    }

    pub(crate) fn settings(&self, given: &Settings, size: [u32; 2], spp: u32) -> Settings {
        let View { integrator, exposure, .. } = *self;
        Settings { size, spp, integrator, exposure, aovs: Vec::new(), frames: 1, ..*given }
    }

    /// Each of [`Viewer::DECIDES`](crate::Viewer::DECIDES) that has to be said, given what a scene file says.
    pub(crate) fn flags(&self, camera: &Camera, settings: &Settings) -> Vec<String> {
        fn change<T: PartialEq + Display>(own: T, usual: T) -> Option<String> {
            (own != usual).then(|| own.to_string())
        }
        let fixed = |is_needed: bool, value: &str| is_needed.then(|| value.to_owned());
        let ([width, height], is_parallel) = (self.size.get(), self.height.is_some());
        let was_parallel = camera.projection == Some(Projection::Orthographic);
        let flags = [
            ("eye", Some(list(&self.eye))),
            ("target", Some(list(&self.target))),
            ("up", Some(axis(self.up.into()).unwrap_or_else(|| list(&self.up)))),
            ("fov", (!is_parallel).then(|| self.fov.to_string())),
            ("view-height", self.height.map(|height| height.to_string())),
            ("projection", fixed(was_parallel && !is_parallel, "perspective")),
            ("azimuth", fixed(camera.azimuth.is_some(), "0")),
            ("elevation", fixed(camera.elevation.is_some(), "0")),
            ("zoom", fixed(camera.zoom.is_some(), "1")),
            ("section", self.section.map(Plane::flag).or(fixed(camera.section.is_some(), "none"))),
            ("size", Some(format!("{width}x{height}"))),
            ("spp", change(self.spp, settings.spp)),
            ("integrator", change(self.integrator, settings.integrator)),
            ("exposure", change(self.exposure, settings.exposure)),
            ("turntable", change(1, settings.frames)),
            ("kernel", change(self.kernel, Kernel::default())),
            ("isa", change(self.isa, Isa::default())),
        ];
        flags.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?))).collect()
    }
}

impl Plane {
    fn flag(self) -> String {
        let (point, normal) = (DVec3::from(self.point), DVec3::from(self.normal));
        match axis(normal) {
            Some(axis) => format!("{axis}={}", point.dot(normal.abs())),
            None => list(&[self.point, self.normal].concat()),
        }
    }
}

/// With all the digits that give each number back.
fn list(numbers: &[f64]) -> String {
    Vec::from_iter(numbers.iter().map(f64::to_string)).join(",")
}

fn axis(direction: DVec3) -> Option<String> {
    let (_, name) =
        DVec3::AXES.into_iter().zip(["x", "y", "z"]).find(|own| own.0 == direction.abs())?;
    Some([if direction.element_sum() < 0.0 { "-" } else { "" }, name].concat())
}
