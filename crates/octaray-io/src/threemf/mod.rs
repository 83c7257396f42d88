//! 3MF: the Core specification, its Materials and Production extensions, and what slicers add.
//!
//! A zip archive holds parts. Those that are models are XML, and are parsed as they are unpacked. Their
//! objects hold a mesh, or components that place other objects, and the root's build places objects too.

mod materials;
mod mesh;
mod objects;
mod package;
mod paint;
mod properties;
mod scene;
mod slicer;
mod xml;

use self::materials::Materials;
use self::objects::Objects;
use self::package::Package;
use self::slicer::Project;
use crate::error::{Parsed, invalid};
use crate::loader::Loader;
use crate::source::Source;
use crate::{ErrorKind, Model};

/// Whether a zip archive holds a 3D model.
pub(crate) fn is_package(source: &Source) -> bool {
    Package::open(source).is_ok_and(|package| package.root.is_some())
}

pub(crate) fn read(source: &Source, loader: &mut Loader) -> Parsed<Model> {
    let mut package = Package::open(source)?;
    let root = package.root.clone();
    let root = root.ok_or_else(|| invalid("the archive holds no 3D model; export it again"))?;
    let project = Project::read(&mut package, loader);
    let mut materials = Materials::new(&project.filaments);
    let objects = Objects::read(&root, &mut package, &project, &mut materials, loader)?;
    let mut model = scene::build(objects, &mut materials, source.len(), loader)?;
    if model.instances.is_empty() {
        let holds = match package.names().any(|name| name.ends_with(".gcode")) {
            true => "the file holds only sliced G-code; save the project in the slicer instead",
            false => "its build places no mesh",
        };
        return Err(ErrorKind::NoTriangles(holds.into()).into());
    }
    model.materials = materials.finish(&mut package, loader);
    Ok(model)
}
