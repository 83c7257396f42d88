//! The TOML scene file, as `docs/scene-format.md` describes it.
//!
//! The reader walks the parsed document rather than deriving from serde, which loses the place of
//! a value inside tagged tables. Whatever can be judged without loading a mesh is judged here,
//! where the line is still known.

mod error;
mod lights;
mod materials;
mod objects;
mod placement;
#[cfg(test)]
mod tests;
mod value;
mod view;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub use self::error::Error;
use self::error::{Checked, Fault};
use self::value::{Source, Value};
use crate::Description;

const MAX_BYTES: u64 = 256 << 20;

/// Reads a scene file. The files that it names must exist, but are not opened.
pub fn read(path: &Path) -> Result<Description, Error> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::of_file(path, cause))?;
    if bytes.len() as u64 > MAX_BYTES {
        let limit = MAX_BYTES >> 20;
        return Err(Error::of_file(path, format_args!("a scene file may have up to {limit} MiB")));
    }
    parse(&encoding_rs::UTF_8.decode(&bytes).0, path)
}

/// Reads the text of a scene file. `path` names it in errors and anchors its relative paths.
///
/// ```
/// let text = "[[objects]]\ntype = 'sphere'\ncenter = [0, 1, 0]\nradius = 1";
/// let description = octaray_render::scene_file::parse(text, "ball.toml".as_ref())?;
/// assert_eq!(description.objects.len(), 1);
/// # Ok::<(), octaray_render::scene_file::Error>(())
/// ```
pub fn parse(text: &str, path: &Path) -> Result<Description, Error> {
    let source = Source { text, folder: path.parent().unwrap_or(Path::new("")) };
    describe(&source).map_err(|fault| Error::at(fault, text, path))
}

fn describe(source: &Source) -> Checked<Description> {
    let document = DeTable::parse(source.text).map_err(|e| Fault::of_syntax(&e, source.text))?;
    let document = Spanned::new(document.span(), DeValue::Table(document.into_inner()));
    let root = Value::root(source, &document);
    let root = root.table(&["camera", "render", "materials", "lights", "objects"])?;

    let mut description = Description::default();
    root.update("camera", &mut description.camera, view::camera)?;
    if let Some(render) = root.get("render") {
        (description.settings, description.sky) = view::settings(render)?;
    }
    root.update("lights", &mut description.lights, |list| list.tables(lights::light))?;
    let mut names = Vec::new();
    for (name, material) in root.optional("materials", Value::entries)?.unwrap_or_default() {
        names.push(name);
        description.materials.push(materials::material(material)?);
    }
    if let Some(list) = root.get("objects") {
        description.objects = objects::objects(list, &names)?;
    }
    Ok(description)
}
