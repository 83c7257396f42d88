//! The viewpoint as the user gives it.

use glam::DVec3;

/// A viewpoint. Whatever is left out is chosen so that the scene fills the picture.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Camera {
    /// Where the camera stands.
    pub eye: Option<DVec3>,
    /// What it looks at. By default the middle of the scene.
    pub target: Option<DVec3>,
    /// Which way is up. By default +Y, and +Z for a bare STL or 3MF file.
    pub up: Option<DVec3>,
    /// The vertical field of view in degrees, between 0 and 180.
    pub fov: Option<f64>,
    /// Perspective by default.
    pub projection: Option<Projection>,
    /// The height of an orthographic view, in scene units.
    pub height: Option<f64>,
    /// The radius of the lens, in scene units. Zero keeps everything sharp.
    pub aperture: f64,
    /// The distance to the sharp plane. By default that of what the picture's centre shows.
    pub focus: Option<f64>,
    /// Degrees around the up axis, from the front towards the right. With an `eye` it is a turn
    /// around the target.
    pub azimuth: Option<f64>,
    /// Degrees above the horizon. With an `eye` it is a rise around the target.
    pub elevation: Option<f64>,
    /// Magnifies the view: 2 shows everything twice as large.
    pub zoom: Option<f64>,
    /// A camera of a bare glTF model, by name or by number from 0, or `"auto"` for none.
    /// By default the first is used, unless an eye, target, azimuth or elevation is given.
    pub name: Option<String>,
    /// Cuts a part of the scene away.
    pub section: Option<SectionPlane>,
}

/// What lies beyond this plane is not seen and casts no shadow. Lights there still shine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SectionPlane {
    /// Any point of the plane.
    pub point: DVec3,
    /// Towards the side that is cut away, of any length but zero.
    pub normal: DVec3,
}

octaray::named_choices! {
    /// How rays leave the camera.
    #[derive(Default)]
    Projection {
        /// From one point, or from a lens.
        #[default]
        Perspective "perspective",
        /// In parallel.
        Orthographic "orthographic",
    }
}
