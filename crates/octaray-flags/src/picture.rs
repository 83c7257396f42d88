//! The flags that decide a picture. They override the scene file, and `submit` passes them on.

use std::path::PathBuf;

use anyhow::Result;
use clap::value_parser;
use octaray::glam::{DVec3, Vec3};
use octaray_render::Rect;
use octaray_scene::Description;
use octaray_scene::description::{
    self, Aov, Integrator, Invalid, Material, Projection, Section, SectionPlane, Settings, Sky,
    Texture, ToneMap,
};

use crate::values::{finite, numbers, one_of, real, usage};

/// `None` takes away the plane of a scene file.
type Cut = Option<SectionPlane>;

#[derive(clap::Args)]
#[allow(missing_docs, reason = "clap would show them")]
pub struct Picture {
    #[command(flatten)]
    pub image: Image,
    #[command(flatten)]
    shot: Shot,
}

// Those that `view` takes too.
#[derive(clap::Args)]
#[allow(missing_docs, reason = "clap would show them")]
pub struct Shot {
    #[command(flatten)]
    look: Look,
    #[command(flatten)]
    camera: Camera,
    #[command(flatten)]
    light: Light,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Picture")]
#[allow(missing_docs, reason = "clap would show them")]
pub struct Image {
    /// Width and height in pixels [default: 1280x720]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<[u32; 2]>,
    /// Also record these layers: as channels of an EXR, or as files beside other pictures
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = one_of::<Aov>(&Aov::ALL.map(Aov::name)), ignore_case = true)]
    aov: Vec<Aov>,
    /// Render only these pixels, counted from the top left
    #[arg(long, value_name = "X,Y,W,H", value_parser = crop)]
    pub crop: Option<Rect>,
    /// Circle the scene in this many frames: numbered files, or one .gif or .apng
    #[arg(long, value_name = "FRAMES")]
    pub turntable: Option<u32>,
    /// Frames a second in a .gif or .apng
    #[arg(long, value_name = "N", default_value = "25", value_parser = value_parser!(u32).range(1..=100))]
    pub fps: u32,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Picture")]
struct Look {
    /// Samples for each pixel [default: 16]
    #[arg(long, value_name = "N")]
    spp: Option<u32>,
    /// Chooses the samples [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// What to compute [default: whitted]
    #[arg(long, value_name = "NAME", value_parser = one_of::<Integrator>(&Integrator::ALL.map(Integrator::name)), ignore_case = true)]
    integrator: Option<Integrator>,
    /// Bounces after the first hit, apart from those through glass [default: 8]
    #[arg(long, value_name = "N")]
    max_depth: Option<u32>,
    /// How far the `ao` integrator looks, in scene units
    #[arg(long, value_name = "LENGTH", value_parser = real)]
    ao_distance: Option<f64>,
    /// Brighten an 8-bit picture, or darken it if negative
    #[arg(long, value_name = "STOPS", value_parser = real, allow_hyphen_values = true)]
    exposure: Option<f64>,
    /// How an 8-bit picture shows highlights [default: neutral]
    #[arg(long, value_name = "NAME", value_parser = one_of::<ToneMap>(&ToneMap::ALL.map(ToneMap::name)), ignore_case = true)]
    tone_map: Option<ToneMap>,
    /// Leave the background transparent
    #[arg(long)]
    transparent: bool,
    /// Show this colour behind the scene, whatever lights it: white, black, '#rrggbb' or linear R,G,B
    #[arg(long, value_name = "COLOR", value_parser = color, conflicts_with = "transparent")]
    backdrop: Option<Vec3>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Camera (what is left out is chosen to frame the scene)")]
struct Camera {
    /// Where the camera stands
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    eye: Option<DVec3>,
    /// What it looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    target: Option<DVec3>,
    /// The vertical field of view
    #[arg(long, value_name = "DEGREES", value_parser = real)]
    fov: Option<f64>,
    /// Which way is up: x, y, z, -x, -y, -z or X,Y,Z [default: y, and z for STL and 3MF]
    #[arg(long, value_name = "AXIS", value_parser = axis, allow_hyphen_values = true)]
    up: Option<DVec3>,
    /// Orbit around the up axis, from the front towards the right
    #[arg(long, value_name = "DEGREES", value_parser = real, allow_hyphen_values = true)]
    azimuth: Option<f64>,
    /// Orbit above the horizon
    #[arg(long, value_name = "DEGREES", value_parser = real, allow_hyphen_values = true)]
    elevation: Option<f64>,
    /// Magnify the view: 2 shows everything twice as large
    #[arg(long, value_name = "FACTOR", value_parser = real)]
    zoom: Option<f64>,
    /// How rays leave the camera [default: perspective]
    #[arg(long, value_name = "NAME", value_parser = one_of::<Projection>(&Projection::ALL.map(Projection::name)), ignore_case = true)]
    projection: Option<Projection>,
    /// Make the view orthographic, and this high in scene units
    #[arg(long, value_name = "LENGTH", value_parser = real)]
    view_height: Option<f64>,
    /// The radius of the lens, for depth of field [default: 0]
    #[arg(long, value_name = "LENGTH", value_parser = real)]
    aperture: Option<f64>,
    /// The distance that is sharp, given an aperture [default: that of the picture's centre]
    #[arg(long, value_name = "LENGTH", value_parser = real)]
    focus: Option<f64>,
    /// A glTF model's camera, by name or number from 0, or `auto` for none [default: the first]
    #[arg(long, value_name = "NAME")]
    camera: Option<String>,
    /// Cut away what lies beyond a plane: y=2 what is above that, -y=2 what is below, or a point and a
    /// normal as X,Y,Z,NX,NY,NZ
    #[arg(long, value_name = "PLANE", value_parser = section, allow_hyphen_values = true)]
    section: Option<Cut>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Light and surfaces")]
struct Light {
    /// Light the scene with this linear radiance from every direction; see also --backdrop
    #[arg(long, value_name = "R,G,B", value_parser = radiance, conflicts_with = "environment")]
    #[arg(allow_hyphen_values = true)]
    background: Option<Vec3>,
    /// Light the scene with a latitude-longitude image (.hdr, .exr, .png or .jpg)
    #[arg(long, value_name = "FILE")]
    environment: Option<PathBuf>,
    /// Multiply the environment image [default: 1]
    #[arg(long, value_name = "FACTOR", value_parser = real)]
    environment_strength: Option<f64>,
    /// Turn the environment image about the up axis [default: 0]
    #[arg(long, value_name = "DEGREES", value_parser = real, allow_hyphen_values = true)]
    environment_rotation: Option<f64>,
    /// Leave out the ground that takes the shadow
    #[arg(long)]
    no_ground: bool,
    /// Paint all but the lights in this colour: white, black, '#rrggbb' or linear R,G,B
    #[arg(long, value_name = "COLOR", value_parser = color)]
    color: Option<Vec3>,
    /// Shade meshes smoothly, keeping edges sharper than this angle (try 40)
    #[arg(long, value_name = "DEGREES", value_parser = real)]
    smooth: Option<f64>,
    /// Use this set of a glTF model's materials; `octaray info` lists them
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
}

impl Picture {
    /// Changes a valid description by these flags.
    pub fn apply(&self, description: &mut Description) -> Result<()> {
        let (Image { size, aov, turntable, .. }, settings) =
            (&self.image, &mut description.settings);
        set(&mut settings.size, *size);
        set(&mut settings.frames, *turntable);
        if !aov.is_empty() {
            settings.aovs.clone_from(aov);
        }
        self.shot.apply(description)
    }
}

impl Shot {
    /// Changes a valid description by these flags.
    pub fn apply(&self, description: &mut Description) -> Result<()> {
        self.look.apply(&mut description.settings);
        self.camera.apply(&mut description.camera);
        self.light.apply(description)?;
        description.validate().map_err(|invalid| usage(blame(&invalid)))
    }
}

/// Says what is wrong in terms of the flag that set the value.
fn blame(Invalid { section, key, message, .. }: &Invalid) -> String {
    let flag = match (section, *key) {
        (Section::Background, key) => format!("environment-{key}"),
        (_, "height") => "view-height".into(),
        (_, key) => key.replace('_', "-"),
    };
    message.replace(&format!("`{key}`"), &format!("--{flag}")).replace("`eye`", "--eye")
}

impl Look {
    fn apply(&self, settings: &mut Settings) {
        set(&mut settings.spp, self.spp);
        set(&mut settings.seed, self.seed);
        set(&mut settings.integrator, self.integrator);
        set(&mut settings.max_depth, self.max_depth);
        set(&mut settings.ao_distance, narrow(self.ao_distance));
        set(&mut settings.exposure, narrow(self.exposure));
        set(&mut settings.tone_map, self.tone_map);
        if self.transparent || self.backdrop.is_some() {
            (settings.transparent, settings.backdrop) = (self.transparent, self.backdrop);
        }
    }
}

impl Camera {
    fn apply(&self, camera: &mut description::Camera) {
        set(&mut camera.eye, self.eye);
        set(&mut camera.target, self.target);
        set(&mut camera.fov, self.fov);
        set(&mut camera.up, self.up);
        set(&mut camera.azimuth, self.azimuth);
        set(&mut camera.elevation, self.elevation);
        set(&mut camera.zoom, self.zoom);
        let implied = self.view_height.map(|_| Projection::Orthographic);
        set(&mut camera.projection, self.projection.or(implied));
        set(&mut camera.height, self.view_height);
        set(&mut camera.aperture, self.aperture);
        set(&mut camera.focus, self.focus);
        set(&mut camera.name, self.camera.clone());
        set(&mut camera.section, self.section);
    }
}

impl Light {
    fn apply(&self, description: &mut Description) -> Result<()> {
        let map = |file| Sky::Map { file, strength: 1.0, rotation: 0.0 };
        set(&mut description.sky, self.background.map(Sky::Constant));
        set(&mut description.sky, self.environment.clone().map(map));
        if let Some(Sky::Map { strength, rotation, .. }) = &mut description.sky {
            set(strength, narrow(self.environment_strength));
            set(rotation, narrow(self.environment_rotation));
        } else if self.environment_strength.or(self.environment_rotation).is_some() {
            return Err(usage("the scene has no environment image; add --environment FILE"));
        }
        description.settings.ground &= !self.no_ground;
        for object in &mut description.objects {
            set(&mut object.smooth, narrow(self.smooth));
            set(&mut object.variant, self.variant.clone());
        }
        if let Some(color) = self.color {
            paint(description, color);
        }
        Ok(())
    }
}

/// Gives a satin finish in one colour to every object, unless its material is a light.
fn paint(Description { materials, objects, .. }: &mut Description, color: Vec3) {
    let satin = Material::Pbr { color: Texture::Constant(color), metallic: 0.0, roughness: 0.38 };
    for material in materials.iter_mut().filter(|own| !matches!(own, Material::Emissive { .. })) {
        *material = satin.clone();
    }
    for object in objects.iter_mut().filter(|object| object.materials.is_empty()) {
        object.materials.push(materials.len());
    }
    materials.push(satin);
}

fn set<T>(setting: &mut T, flag: Option<impl Into<T>>) {
    if let Some(value) = flag {
        *setting = value.into();
    }
}

fn narrow(flag: Option<f64>) -> Option<f32> {
    flag.map(|value| value as f32)
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |side: &str| side.trim().parse().ok();
    text.split_once(['x', 'X', '×', ','])
        .and_then(|(width, height)| Some([side(width)?, side(height)?]))
        .ok_or("expected WxH such as 1920x1080")
}

fn crop(text: &str) -> Result<Rect, String> {
    match numbers(text) {
        Ok([x, y, width, height]) if width > 0 && height > 0 => Ok(Rect { x, y, width, height }),
        _ => Err("expected four whole numbers, with W and H above 0".into()),
    }
}

fn point(text: &str) -> Result<DVec3, String> {
    finite(text).map(DVec3::from)
}

fn radiance(text: &str) -> Result<Vec3, String> {
    description::named_color(text).map_or_else(|| point(text).map(|own| own.as_vec3()), Ok)
}

fn color(text: &str) -> Result<Vec3, &'static str> {
    (radiance(text).ok().filter(|color| *color == color.clamp(Vec3::ZERO, Vec3::ONE)))
        .ok_or("expected white, black, '#rrggbb' in quotes, or linear R,G,B from 0 to 1")
}

fn axis(text: &str) -> Result<DVec3, String> {
    match text.trim().trim_start_matches('+').to_lowercase().as_str() {
        "x" => Ok(DVec3::X),
        "y" => Ok(DVec3::Y),
        "z" => Ok(DVec3::Z),
        "-x" => Ok(DVec3::NEG_X),
        "-y" => Ok(DVec3::NEG_Y),
        "-z" => Ok(DVec3::NEG_Z),
        other => {
            point(other).map_err(|_| "expected x, y, z, -x, -y, -z, or a direction X,Y,Z".into())
        }
    }
}

fn section(text: &str) -> Result<Cut, &'static str> {
    let plane = match text.split_once('=') {
        None if text.trim().eq_ignore_ascii_case("none") => return Ok(None),
        None => finite(text).ok().map(|[x, y, z, i, j, k]| ([x, y, z].into(), [i, j, k].into())),
        Some((name, level)) => (axis(name).ok().filter(|_| !name.contains(',')))
            .zip(real(level).ok())
            .map(|(normal, level)| (normal.abs() * level, normal)),
    };
    let (point, normal) = plane.ok_or(
        "expected an axis and a level such as y=2 or -y=2, a point and a normal as X,Y,Z,NX,NY,NZ, or none",
    )?;
    Ok(Some(SectionPlane { point, normal }))
}
