//! The TOML scene file, as `docs/scene-format.md` describes it.
//!
//! The reader walks the parsed document rather than deriving from serde, which loses the place of
//! a value inside tagged tables. It checks only the form of values. Their ranges are those of
//! [`Description::validate`], whose findings it traces back to their lines.

mod error;
mod lights;
mod materials;
mod objects;
mod table;
#[cfg(test)]
mod tests;
mod transforms;
mod value;
mod view;

use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use self::error::{Checked, Fault};
use self::value::{Source, Value};
use crate::description::{Invalid, Section};
use crate::{Description, Error};

const MAX_BYTES: u64 = 256 << 20;

/// Reads a scene file. The files that it names must exist, but are not opened.
pub fn read(path: &Path) -> Result<Description, Error> {
    if path.metadata().is_ok_and(|about| about.len() > MAX_BYTES) {
        let (path, limit) = (path.display(), MAX_BYTES >> 20);
        return Err(Error::TooLarge(format!("{path}: a scene file may have up to {limit} MiB")));
    }
    parse(&octaray_io::read_text(path)?, path)
}

/// Reads the text of a scene file. `path` names it in errors and anchors its relative paths.
///
/// ```
/// let text = "[[objects]]\ntype = 'sphere'\ncenter = [0, 1, 0]\nradius = 1";
/// let description = octaray_scene::scene_file::parse(text, "ball.toml".as_ref())?;
/// assert_eq!(description.objects.len(), 1);
/// # Ok::<(), octaray_scene::Error>(())
/// ```
pub fn parse(text: &str, path: &Path) -> Result<Description, Error> {
    let source = Source { text, folder: path.parent().unwrap_or(Path::new("")) };
    describe(&source).map_err(|fault| fault.in_file(text, path))
}

fn describe(source: &Source) -> Checked<Description> {
    let document = DeTable::parse(source.text).map_err(|e| Fault::of_syntax(&e, source.text))?;
    let document = Spanned::new(document.span(), DeValue::Table(document.into_inner()));
    let root = Value::root(source, &document);
    let mut description = Description::default();
    let [camera, render, materials, lights, objects] = root.table(|table| {
        Ok(["camera", "render", "materials", "lights", "objects"].map(|key| table.get(key)))
    })?;
    if let Some(camera) = camera {
        description.camera = camera.table(view::camera)?;
    }
    if let Some(render) = render {
        (description.settings, description.sky) = render.table(view::settings)?;
    }
    if let Some(list) = lights {
        description.lights = list.tables(lights::light)?;
    }
    let mut names = Vec::new();
    for (name, material) in materials.map_or(Ok(Vec::new()), Value::entries)? {
        names.push(name);
        description.materials.push(material.table(materials::material)?);
    }
    if let Some(list) = objects {
        description.objects = objects::objects(list, &names)?;
    }
    description.validate().map_err(|invalid| locate(invalid, root, &names))?;
    Ok(description)
}

/// Points at the value that validation refused, or else at its table.
fn locate(
    Invalid { section, key, item, message }: Invalid,
    root: Value,
    materials: &[&str],
) -> Fault {
    let table = match section {
        Section::Camera => root.get("camera"),
        Section::Render => root.get("render"),
        Section::Background => root.get("render").and_then(|render| render.get("background")),
        Section::Material(index) => root.get("materials").and_then(|all| all.get(materials[index])),
        Section::Light(index) => root.get("lights").and_then(|all| all.item(index)),
        Section::Object(index) => root.get("objects").and_then(|all| all.item(index)),
    };
    let table = table.unwrap_or(root);
    // The transforms of an object's copies come from all of these, and the last applied is blamed.
    let keys =
        if key == "transform" { &["repeat", "instances", "jitter", key][..] } else { &[key] };
    let value = keys.iter().find_map(|key| table.get(key)).unwrap_or(table);
    match item {
        Some(index) if value.is_list() => value.item(index).unwrap_or(value).fault(message),
        Some(index) => value.fault_in_text(index, message),
        None if value.number().is_ok() => value.found(message),
        None => value.fault(message),
    }
}
