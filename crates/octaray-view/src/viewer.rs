//! The scene on show, and the answers about it that are no frames.

use glam::DVec3;
use octaray::{Isa, Kernel};
use octaray_render::{Renderer, World};
use octaray_scene::description::{Camera, Integrator, Settings};
use serde_json::{Value, json};

use crate::error::Error;
use crate::interior;
use crate::view::{self, Size, View};

/// A scene, and how its page starts.
pub struct Viewer {
    /// The page's heading.
    pub name: String,
    /// The scene.
    pub world: &'static World,
    /// What its file says.
    pub filed: (Camera, Settings),
    /// The same with the user's flags.
    pub given: (Camera, Settings),
    /// The kernel to start with.
    pub kernel: Kernel,
    /// The instruction set to start with.
    pub isa: Isa,
    /// Makes a whole `octaray render` command of a view's flags.
    pub command: Box<dyn Fn(Vec<String>) -> String + Send + Sync>,
}

impl Viewer {
    /// The flags that only start the page off. A command must not repeat the user's own.
    pub const DECIDES: &[&str] = &[
        "eye",
        "target",
        "up",
        "fov",
        "view-height",
        "projection",
        "azimuth",
        "elevation",
        "zoom",
        "camera",
        "section",
        "spp",
        "integrator",
        "exposure",
        "kernel",
        "isa",
    ];

    /// All that the page needs to know before it has a view.
    pub(crate) fn scene(&self) -> Value {
        let (assembly, bounds, (camera, settings)) =
            (self.world.assembly(), self.world.bounds(), &self.given);
        let corners = match bounds.is_empty() || bounds.min == bounds.max {
            true => [DVec3::NEG_ONE, DVec3::ONE],
            false => [bounds.min, bounds.max].map(DVec3::from),
        };
        let section = (camera.section)
            .map(|own| json!({ "point": own.point.to_array(), "normal": own.normal.normalize().to_array() }));
        json!({
            "name": self.name,
            "triangles": assembly.report.triangles,
            "objects": assembly.report.objects,
            "bounds": corners.map(|corner| assembly.widen(corner).to_array()),
            "max_pixels": Size::MAX_PIXELS,
            "max_side": Size::MAX_SIDE,
            "choices": {
                "integrator": Integrator::ALL.map(Integrator::name).to_vec(),
                "kernel": Kernel::ALL.map(Kernel::name).to_vec(),
                "isa": Vec::from_iter(Isa::available().into_iter().map(Isa::name)),
            },
            "settings": {
                "section": section,
                "spp": settings.spp,
                "exposure": settings.exposure,
                "integrator": settings.integrator.name(),
                "kernel": self.kernel.name(),
                "isa": self.isa.name(),
            },
        })
    }

    /// The pose that `render` takes for a picture of this size.
    pub(crate) fn start(&self, size: Size) -> Result<Value, Error> {
        let settings = Settings { size: size.get(), ..Settings::default() };
        Ok(view::pose(&Renderer::draft(self.world, &self.given.0, &settings)?.camera()))
    }

    /// A pose in the largest room, if there is light in it.
    pub(crate) fn inside(&self, up: [f64; 3]) -> Result<Value, Error> {
        let (assembly, up) = (self.world.assembly(), DVec3::from(up).normalize_or(DVec3::Y));
        let way = interior::find(&assembly.scene, self.world.bounds(), up.as_vec3());
        let [eye, target] = way.ok_or(Error::NoInterior)?.map(|own| Some(assembly.widen(own)));
        let camera = Camera { eye, target, up: Some(up), fov: Some(60.0), ..Camera::default() };
        let settings =
            Settings { size: [64, 64], integrator: Integrator::Path, ..Settings::default() };
        match Renderer::new(self.world, &camera, &settings)?.warnings() {
            [] => Ok(view::pose(&camera)),
            _ => Err(Error::NoInterior),
        }
    }

    /// What a pixel shows, or null.
    pub(crate) fn pick(&self, view: &View, pixel: [u32; 2]) -> Result<Value, Error> {
        let (assembly, size) = (self.world.assembly(), view.size.get());
        let pixel = [0, 1].map(|axis| pixel[axis].min(size[axis] - 1));
        let Some((hit, position)) = self.renderer(view, size, 1)?.pick(pixel) else {
            return Ok(Value::Null);
        };
        let kind = assembly.scene.object(hit.object).map(|object| object.geometry.kind());
        Ok(json!({
            "object": assembly.object(hit.object),
            "name": assembly.name(hit.object),
            "primitive": hit.primitive,
            "is_triangle": kind == Some(octaray::Kind::Mesh),
            "position": position.to_array(),
        }))
    }

    /// It has yet to [learn](Renderer::learn).
    pub(crate) fn renderer(
        &self,
        view: &View,
        size: [u32; 2],
        spp: u32,
    ) -> Result<Renderer<'static>, Error> {
        let (camera, settings) = &self.given;
        let (camera, settings) =
            (view.camera(camera, &self.filed.0), view.settings(settings, size, spp));
        Ok(Renderer::draft(self.world, &camera, &settings)?.kernel(view.kernel).isa(view.isa))
    }

    pub(crate) fn command(&self, view: &View) -> String {
        (self.command)(view.flags(&self.filed.0, &self.filed.1))
    }
}
