//! The objects of the root model, and of the parts that it names.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use glam::DAffine3;

use super::materials::Materials;
use super::mesh::Builder;
use super::package::{Package, part_name};
use super::properties::Groups;
use super::slicer::{Project, Role};
use super::xml::{Space, Tag, expected, real};
use crate::error::{Parsed, invalid, quote};
use crate::loader::Loader;
use crate::{ErrorKind, Mesh};

/// Names an object by an index into [`Objects::parts`], and its id there.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub(super) part: usize,
    pub(super) id: u32,
}

/// A component, or an item of the build.
pub(super) struct Placement {
    pub(super) object: Key,
    pub(super) transform: DAffine3,
    /// As in [`Role::Printed`].
    pub(super) extruder: u32,
}

#[derive(Default)]
pub(super) struct Object {
    pub(super) name: Option<Arc<str>>,
    /// An index into [`Objects::meshes`].
    pub(super) mesh: Option<usize>,
    pub(super) components: Vec<Placement>,
    pub(super) extruder: u32,
    /// Geometry of it that is not read.
    pub(super) unread: Option<&'static str>,
}

#[derive(Default)]
pub(super) struct Objects {
    /// The names of the models, the root first.
    pub(super) parts: Vec<String>,
    pub(super) by_key: HashMap<Key, Object>,
    pub(super) meshes: Vec<Mesh>,
    pub(super) build: Vec<Placement>,
    part_indices: HashMap<String, usize>,
    /// That of the root, in millimetres.
    unit: f64,
}

impl Objects {
    pub(super) fn read(
        root: &str,
        package: &mut Package,
        project: &Project,
        materials: &mut Materials,
        loader: &mut Loader,
    ) -> Parsed<Objects> {
        let mut objects = Objects { unit: 1.0, ..Objects::default() };
        objects.part_index(root.into());
        let (mut part, mut tags, mut before, total) = (0, 0, 0, package.model_bytes.max(1));
        while let Some(name) = objects.parts.get(part).cloned() {
            let (groups, objects) = (Groups::default(), &mut objects);
            let mut reader = Reader { objects, project, part, scale: 1.0, groups, open: None };
            let mut offset = 0;
            let read = package.read_xml(&name, &mut |tag| {
                (tags, offset) = (tags + 1, tag.offset);
                loader.progress.tick(tags, (before + offset) as usize, total as usize);
                if let Some(open) = reader.open.as_ref().filter(|_| tags % (1 << 19) == 0) {
                    open.mesh.afford(loader)?;
                }
                reader.visit(tag, materials, loader)
            });
            // Ciphertext is damaged XML, or text without any tags.
            if package.is_encrypted && (read.is_err() || offset == 0) {
                let text = "its models are encrypted; ask for a copy without Secure Content";
                return Err(ErrorKind::Unsupported(text.into()).into());
            }
            read.and_then(|()| reader.close(loader))?;
            (part, before) = (part + 1, before + offset);
        }
        Ok(objects)
    }

    fn part_index(&mut self, name: String) -> usize {
        *self.part_indices.entry(name).or_insert_with_key(|name| {
            self.parts.push(name.clone());
            self.parts.len() - 1
        })
    }
}

/// The state within one part.
struct Reader<'a> {
    objects: &'a mut Objects,
    project: &'a Project,
    part: usize,
    /// From its unit to the root's.
    scale: f64,
    groups: Groups,
    open: Option<Open<'a>>,
}

/// The object being read.
struct Open<'a> {
    id: u32,
    object: Object,
    mesh: Builder<'a>,
    /// The roles of the components to come.
    roles: std::collections::HashMap<u32, VecDeque<Role>>,
}

impl Reader<'_> {
    fn visit(&mut self, tag: &Tag, materials: &mut Materials, loader: &mut Loader) -> Parsed<()> {
        use Space::{Core, Displacement, Other};
        match (tag.space, tag.name, &mut self.open) {
            (Core | Displacement, "vertex", Some(open)) => open.mesh.vertex(tag, self.scale)?,
            (Core | Displacement, "triangle", Some(open)) => {
                open.mesh.triangle(tag, &self.groups, materials, loader)?;
            }
            (Core, "model", _) if tag.depth == 0 => self.start(tag, loader)?,
            _ if tag.depth == 0 => return Err(invalid("this is not a 3MF model")),
            (Core, "object", _) => self.close(loader).and_then(|()| self.open(tag))?,
            (Core, "component", Some(open)) => {
                let placement = placement(tag, self.objects, self.part, self.scale)?;
                let role = open.roles.get_mut(&placement.object.id).and_then(VecDeque::pop_front);
                if let Role::Printed { extruder } = role.unwrap_or_default() {
                    open.object.components.push(Placement { extruder, ..placement });
                }
            }
            (Core, "item", _) if self.part == 0 => {
                let item = placement(tag, self.objects, 0, 1.0)?;
                self.objects.build.push(item);
            }
            (Displacement, "displacementmesh", _) => loader.warn("displacement is not applied"),
            (Other, "beamlattice", Some(open)) => open.object.unread = Some("a beam lattice"),
            (Other, "booleanshape", Some(open)) => open.object.unread = Some("a boolean shape"),
            (Other, "levelset", Some(open)) => open.object.unread = Some("a level set"),
            (Core | Space::Materials, ..) => self.groups.visit(tag, materials)?,
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, model: &Tag, loader: &mut Loader) -> Parsed<()> {
        let unit = match &*model.text("unit")? {
            "micron" => 0.001,
            "centimeter" => 10.0,
            "inch" => 25.4,
            "foot" => 304.8,
            "meter" => 1000.0,
            _ => 1.0,
        };
        if self.part == 0 {
            self.objects.unit = unit;
        }
        self.scale = unit / self.objects.unit;
        // Each search for a declaration takes as long as the tag is.
        for prefix in model.text("requiredextensions")?.split_ascii_whitespace().take(16) {
            if model.space_of(prefix) == Space::Other {
                let uri = model.text(&format!("xmlns:{prefix}"))?;
                let name = quote(if uri.is_empty() { prefix } else { &uri });
                loader.warn(format!("the extension {name} is ignored"));
            }
        }
        Ok(())
    }

    fn open(&mut self, tag: &Tag) -> Parsed<()> {
        let id = tag.whole("id")?;
        if self.objects.by_key.contains_key(&Key { part: self.part, id }) {
            return Err(invalid(format!("two objects have the id {id}")));
        }
        let settings = self.project.objects.get(&id).filter(|_| self.part == 0);
        self.open = Some(Open {
            id,
            object: Object {
                name: Some(tag.text("name")?).filter(|name| !name.is_empty()).map(Arc::from),
                extruder: settings.map_or(0, |own| own.extruder),
                ..Object::default()
            },
            mesh: Builder::new(tag, settings.map_or(&[], |own| &own.volumes)),
            roles: settings.map(|own| own.parts.clone()).unwrap_or_default(),
        });
        Ok(())
    }

    fn close(&mut self, loader: &Loader) -> Parsed<()> {
        let Some(Open { id, mut object, mesh, roles }) = self.open.take() else { return Ok(()) };
        mesh.afford(loader)?;
        if let Some(mesh) = mesh.finish() {
            object.mesh = Some(self.objects.meshes.len());
            self.objects.meshes.push(mesh);
            // An object without components is its own part.
            if let Some(&Role::Printed { extruder: own @ 1.. }) =
                roles.get(&id).and_then(VecDeque::front)
            {
                object.extruder = own;
            }
        }
        self.objects.by_key.insert(Key { part: self.part, id }, object);
        Ok(())
    }
}

fn placement(tag: &Tag, objects: &mut Objects, part: usize, scale: f64) -> Parsed<Placement> {
    let (path, text) = (tag.text_in(Space::Production, "path")?, tag.text("transform")?);
    let part = if path.is_empty() { part } else { objects.part_index(part_name(&path)) };
    let numbers = text.split_ascii_whitespace().take(13).map(|word| real("transform", word));
    // 3MF multiplies row vectors and lists rows, which are the columns of the usual matrix.
    let mut transform = match &numbers.collect::<Parsed<Vec<_>>>()?[..] {
        [] => DAffine3::IDENTITY,
        numbers if numbers.len() == 12 => DAffine3::from_cols_slice(numbers),
        _ => return Err(expected("12 numbers", "transform", &text)),
    };
    transform.translation *= scale;
    Ok(Placement { object: Key { part, id: tag.whole("objectid")? }, transform, extruder: 0 })
}
