//! The range of every value, whether it comes from a flag, a scene file or a program.

use std::fmt;

use glam::{DAffine3, DVec3, Vec3};
use octaray::Geometry;
use octaray_io::{Attribute, Indexing, Mesh};

use super::{
    Camera, Description, Generator, Light, Material, Object, Settings, Shape, Sky, Texture,
};

/// A value that is out of its range.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{section}: {message}")]
pub struct Invalid {
    /// Where it is.
    pub section: Section,
    /// Its key in a scene file.
    pub key: &'static str,
    /// The row of a list or the character of an expression that is at fault, from 0.
    pub item: Option<usize>,
    /// What is wrong, with the key.
    pub message: String,
}

/// A part of a description, which is one table of a scene file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// The camera.
    Camera,
    /// The settings.
    Render,
    /// The sky.
    Background,
    /// The material with this index.
    Material(usize),
    /// The light with this index.
    Light(usize),
    /// The object with this index.
    Object(usize),
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Section::Camera => write!(f, "the camera"),
            Section::Render => write!(f, "the settings"),
            Section::Background => write!(f, "the background"),
            Section::Material(index) => write!(f, "material {}", index + 1),
            Section::Light(index) => write!(f, "light {}", index + 1),
            Section::Object(index) => write!(f, "object {}", index + 1),
        }
    }
}

impl Invalid {
    /// The fault of an object that cannot be traced under one of its transforms.
    pub(crate) fn transform(object: usize) -> Invalid {
        let message =
            "a transform is singular, or makes it too large, too small or too flat to trace";
        Section::Object(object).fault("transform", message)
    }
}

type Checked = Result<(), Invalid>;

/// Each check names a key and what its value has to be.
impl Section {
    fn fault(self, key: &'static str, message: impl Into<String>) -> Invalid {
        Invalid { section: self, key, item: None, message: message.into() }
    }

    fn expect(self, key: &'static str, holds: bool, wanted: impl fmt::Display) -> Checked {
        if holds { Ok(()) } else { Err(self.fault(key, format!("expected {wanted} for `{key}`"))) }
    }

    fn finite(self, key: &'static str, value: f64) -> Checked {
        self.expect(key, (value as f32).is_finite(), "a finite number")
    }

    fn positive(self, key: &'static str, value: f64) -> Checked {
        self.expect(key, value as f32 > 0.0 && (value as f32).is_finite(), "a number above 0")
    }

    fn not_negative(self, key: &'static str, value: f64) -> Checked {
        self.expect(key, value >= 0.0 && (value as f32).is_finite(), "a number of at least 0")
    }

    fn between<T: PartialOrd + fmt::Display>(
        self,
        key: &'static str,
        value: T,
        low: T,
        high: T,
    ) -> Checked {
        self.expect(
            key,
            low <= value && value <= high,
            format_args!("a number from {low} to {high}"),
        )
    }

    fn point(self, key: &'static str, point: DVec3) -> Checked {
        self.expect(key, point.as_vec3().is_finite(), "three finite numbers")
    }

    fn direction(self, key: &'static str, direction: DVec3) -> Checked {
        self.point(key, direction)?;
        self.expect(key, direction.as_vec3() != Vec3::ZERO, "a direction that is not zero")
    }

    fn radiance(self, key: &'static str, color: Vec3) -> Checked {
        self.expect(key, color.is_finite() && color.min_element() >= 0.0, "numbers of at least 0")
    }

    fn reflectance(self, key: &'static str, color: Vec3) -> Checked {
        let wanted = "linear colours from 0 to 1, or 8-bit sRGB as in \"#ff8000\",";
        self.expect(key, color.cmpge(Vec3::ZERO).all() && color.cmple(Vec3::ONE).all(), wanted)
    }
}

impl Description {
    /// Checks every value that can be judged without reading a file.
    pub fn validate(&self) -> Checked {
        self.camera.validate()?;
        self.settings.validate()?;
        match self.sky {
            None => {}
            Some(Sky::Constant(radiance)) => Section::Render.radiance("background", radiance)?,
            Some(Sky::Map { strength, rotation, .. }) => {
                Section::Background.not_negative("strength", strength.into())?;
                Section::Background.finite("rotation", rotation.into())?;
            }
        }
        (0..).map(Section::Material).zip(&self.materials).try_for_each(material)?;
        (0..).map(Section::Light).zip(&self.lights).try_for_each(light)?;
        let mut objects = self.objects.iter().enumerate();
        objects.try_for_each(|(index, each)| object(index, each, self.materials.len()))
    }
}

impl Camera {
    /// Checks every value.
    pub fn validate(&self) -> Checked {
        let at = Section::Camera;
        for (key, point) in [("eye", self.eye), ("target", self.target)] {
            at.point(key, point.unwrap_or_default())?;
        }
        if self.eye.is_some() && self.eye == self.target {
            return Err(
                at.fault("target", "`eye` and `target` are the same point; move one of them")
            );
        }
        at.direction("up", self.up.unwrap_or(DVec3::Y))?;
        let is_fov = self.fov.is_none_or(|fov| 0.0 < fov && fov < 180.0);
        at.expect("fov", is_fov, "degrees above 0 and below 180")?;
        for (key, angle) in [("azimuth", self.azimuth), ("elevation", self.elevation)] {
            at.finite(key, angle.unwrap_or_default())?;
        }
        for (key, value) in [("height", self.height), ("focus", self.focus), ("zoom", self.zoom)] {
            at.positive(key, value.unwrap_or(1.0))?;
        }
        if let Some(plane) = self.section {
            at.point("section", plane.point)?;
            at.direction("section", plane.normal)?;
        }
        at.not_negative("aperture", self.aperture)
    }
}

impl Settings {
    /// Checks every value.
    pub fn validate(&self) -> Checked {
        let (at, side, pixels) = (Section::Render, Settings::MAX_SIDE, Settings::MAX_PIXELS);
        let fits = self.size.iter().all(|length| (1..=side).contains(length))
            && u64::from(self.size[0]) * u64::from(self.size[1]) <= pixels;
        let wanted =
            format_args!("sides from 1 to {side}, and at most {pixels} pixels (16384 x 16384),");
        at.expect("size", fits, wanted)?;
        at.between("spp", self.spp, 1, Settings::MAX_SPP)?;
        at.between("max_depth", self.max_depth, 0, Settings::MAX_DEPTH)?;
        at.between("turntable", self.frames, 1, Settings::MAX_FRAMES)?;
        at.between("exposure", self.exposure, -100.0, 100.0)?;
        at.reflectance("backdrop", self.backdrop.unwrap_or_default())?;
        if self.transparent && self.backdrop.is_some() {
            let message = "a picture with a `backdrop` is not transparent; ask for one of the two";
            return Err(at.fault("backdrop", message));
        }
        at.positive("ao_distance", self.ao_distance.unwrap_or(1.0).into())
    }
}

fn material((at, material): (Section, &Material)) -> Checked {
    match *material {
        Material::Glass { ior, .. } => at.positive("ior", ior.into())?,
        Material::Pbr { metallic, roughness, .. } => {
            at.between("metallic", metallic, 0.0, 1.0)?;
            at.between("roughness", roughness, 0.0, 1.0)?;
        }
        _ => {}
    }
    let (key, check): (_, fn(_, _, _) -> _) = match material {
        Material::Emissive { .. } => ("radiance", Section::radiance),
        _ => ("color", Section::reflectance),
    };
    match material.texture() {
        &Texture::Constant(color) => check(at, key, color),
        Texture::Checker { scale, .. } | Texture::Image { scale, .. } if !scale.is_finite() => {
            at.expect(key, false, "a texture with a finite scale")
        }
        Texture::Checker { colors, .. } => {
            colors.iter().try_for_each(|&color| check(at, key, color))
        }
        Texture::Image { .. } => Ok(()),
    }
}

fn light((at, light): (Section, &Light)) -> Checked {
    if let Light::Point { position, intensity, range }
    | Light::Spot { position, intensity, range, .. } = *light
    {
        at.point("position", position)?;
        at.radiance("intensity", intensity)?;
        at.positive("range", range.unwrap_or(1.0).into())?;
    }
    match *light {
        Light::Point { .. } => Ok(()),
        Light::Spot { direction, inner, outer, .. } => {
            at.direction("direction", direction.into())?;
            at.expect("outer", 0.0 < outer && outer <= 180.0, "degrees above 0 and up to 180")?;
            at.between("inner", inner, 0.0, outer)
        }
        Light::Directional { direction, irradiance, angle } => {
            at.direction("direction", direction.into())?;
            at.radiance("irradiance", irradiance)?;
            at.expect("angle", (0.0..180.0).contains(&angle), "degrees from 0 and below 180")
        }
    }
}

fn object(index: usize, object: &Object, materials: usize) -> Checked {
    let at = Section::Object(index);
    shape(at, &object.shape)?;
    at.between("smooth", object.smooth.unwrap_or(0.0), 0.0, 180.0)?;
    let exist = object.materials.iter().all(|&index| index < materials);
    at.expect("material", exist, format_args!("one of the {materials} materials"))?;
    if object.copies.iter().all(is_invertible) { Ok(()) } else { Err(Invalid::transform(index)) }
}

/// Whether the transform and its inverse both fit in `f32`.
fn is_invertible(transform: &DAffine3) -> bool {
    transform.as_affine3a().is_finite() && transform.matrix3.inverse().as_mat3().is_finite()
}

fn shape(at: Section, shape: &Shape) -> Checked {
    match *shape {
        Shape::File(_) => Ok(()),
        Shape::Mesh(ref own) => mesh(at, own),
        Shape::Generated { triangles, .. } => {
            at.between("triangles", triangles, 1, Generator::MAX_TRIANGLES)
        }
        Shape::Sphere { center, radius } => {
            at.point("center", center).and(at.positive("radius", radius))
        }
        Shape::Spheres(ref spheres) => spheres.iter().enumerate().try_for_each(|(index, row)| {
            let checked =
                at.point("center", DVec3::from_slice(row)).and(at.positive("radius", row[3]));
            checked.map_err(|invalid| Invalid { key: "spheres", item: Some(index), ..invalid })
        }),
        Shape::Plane { point, normal } => {
            at.point("point", point).and(at.direction("normal", normal))
        }
        Shape::Quad { corner, u, v } => {
            at.point("corner", corner).and(at.direction("u", u)).and(at.direction("v", v))?;
            at.expect("v", u.cross(v) != DVec3::ZERO, "a side that is not parallel to `u`")
        }
        Shape::Disk { center, normal, radius } => at
            .point("center", center)
            .and(at.direction("normal", normal))
            .and(at.positive("radius", radius)),
        Shape::Box { min, max } => corners(at, min, max),
        Shape::Implicit { ref f, min, max } => {
            corners(at, min, max)?;
            let (center, half) = (min.midpoint(max), ((max - min) / 2.0).as_vec3());
            match Geometry::implicit_around(center, f, -half, half) {
                Err(octaray::Error::Expression { column, message }) => Err(Invalid {
                    item: Some(column - 1),
                    ..at.fault("f", format!("in `f`, column {column}: {message}"))
                }),
                _ => Ok(()),
            }
        }
    }
}

fn corners(at: Section, min: DVec3, max: DVec3) -> Checked {
    at.point("min", min).and(at.point("max", max))?;
    if let Some(axis) = (0..3).find(|&axis| max[axis] < min[axis]) {
        return Err(
            at.fault("max", format!("`max` is below `min` along {}", ["x", "y", "z"][axis]))
        );
    }
    if min.cmpeq(max).bitmask().count_ones() > 1 {
        return Err(at.fault("max", "`max` must be above `min` along at least two axes"));
    }
    Ok(())
}

fn mesh(at: Section, mesh: &Mesh) -> Checked {
    fn covers<T>(attribute: &Attribute<T>, mesh: &Mesh) -> bool {
        let values = attribute.values.len();
        match &attribute.indexing {
            Indexing::PerVertex => values == mesh.vertices(),
            Indexing::PerTriangle => values == mesh.triangles.len(),
            Indexing::PerCorner(indices) => {
                indices.len() == mesh.triangles.len() && in_range(indices, values)
            }
        }
    }
    fn in_range(indices: &[[u32; 3]], count: usize) -> bool {
        indices.as_flattened().iter().all(|&index| (index as usize) < count)
    }
    let is_either = mesh.positions.is_empty() || mesh.wide_positions.is_empty();
    at.expect("positions", is_either, "nothing beside `wide_positions`")?;
    let wanted = format_args!("indices below {}, the number of vertices,", mesh.vertices());
    at.expect("triangles", in_range(&mesh.triangles, mesh.vertices()), wanted)?;
    let wanted = "one value for each vertex, triangle or corner";
    at.expect("normals", mesh.normals.iter().all(|each| covers(each, mesh)), wanted)?;
    at.expect("texcoords", mesh.texcoords.iter().all(|each| covers(each, mesh)), wanted)?;
    at.expect("colors", mesh.colors.iter().all(|each| covers(each, mesh)), wanted)?;
    at.expect("materials", mesh.materials.is_empty(), "none, as the object names the material,")
}
