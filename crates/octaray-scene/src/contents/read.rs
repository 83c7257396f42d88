//! Reading each file of a description once.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use octaray_io::{LightKind, Mesh, Model};

use super::form::Wide;
use super::{Appearance, Detail, Layout};
use crate::description::{Generator, Light, Object, Shape, Sky, Texture};
use crate::{BuildOptions, Description, Error, Report, Stage, require_memory};

/// The most memory that a generated triangle takes.
const GENERATED_BYTES: u64 = 40;

/// What a position takes while it is narrowed.
const VERTEX_BYTES: usize = 36;

/// The address space that building its tree takes, for a triangle of a usual mesh.
const TREE_BYTES: u64 = 56;

/// A prototype whose coordinates are still the user's.
pub(super) struct Source<'a> {
    pub(super) geometry: Wide<'a>,
    /// The first object of the description that uses it.
    pub(super) object: usize,
}

/// What objects have in common if they can share geometry.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    /// With its variant.
    File(PathBuf, Option<String>),
    Generated(Generator, u32),
    Shared(*const ()),
    Own(usize),
}

struct Reader<'a> {
    sources: Vec<Source<'a>>,
    layout: Layout<'a>,
    appearance: Appearance,
}

pub(super) fn all<'a>(
    description: &'a Description,
    detail: Detail,
    options: &BuildOptions,
) -> Result<(Vec<Source<'a>>, Layout<'a>, Appearance), Error> {
    let layout = Layout {
        description,
        nodes: Vec::new(),
        objects: Vec::new(),
        names: Default::default(),
        anchors: Vec::new(),
        origin: DVec3::ZERO,
        core: Default::default(),
        report: Report::default(),
    };
    let mut reader = Reader { sources: Vec::new(), layout, appearance: Appearance::default() };
    if detail == Detail::Appearance {
        reader.read_images(description)?;
    }
    let keys: Vec<Key> = description.objects.iter().enumerate().map(key).collect();
    let mut is_textured = HashMap::new();
    for (key, object) in keys.iter().zip(&description.objects) {
        *is_textured.entry(key).or_default() |=
            detail == Detail::Appearance && object.materials.is_empty();
    }
    let mut known: HashMap<&Key, Range<usize>> = HashMap::new();
    for (index, (key, object)) in keys.iter().zip(&description.objects).enumerate() {
        if !known.contains_key(key) && !object.copies.is_empty() {
            let first = reader.layout.nodes.len();
            reader.read_shape(index, is_textured[key], options)?;
            known.insert(key, first..reader.layout.nodes.len());
        }
        reader.place(object, known.get(key).cloned().unwrap_or_default());
    }
    let variants = &reader.layout.report.variants;
    let lacks = |name: &&String| !variants.iter().any(|known| known.eq_ignore_ascii_case(name));
    if let Some(name) = description.objects.iter().flat_map(|object| &object.variant).find(lacks) {
        return Err(Error::Variant { name: name.clone(), known: variants.clone() });
    }
    reader.layout.anchors = vec![DVec3::ZERO; reader.sources.len()];
    Ok((reader.sources, reader.layout, reader.appearance))
}

/// Refuses a mesh file at once if there is no room for it and its tree.
fn budget(triangles: u64, bytes: u64) -> Result<(), String> {
    let remedy = "raise the limit on memory, or simplify the mesh";
    require_memory(bytes + TREE_BYTES * triangles, &format!("its {triangles} triangles"), remedy)
        .map_err(|error| error.to_string())
}

fn key((index, object): (usize, &Object)) -> Key {
    match &object.shape {
        // Paths compare equal whatever `.` they have, but for one at the start.
        Shape::File(file) => Key::File(Path::new(".").join(file), object.variant.clone()),
        &Shape::Generated { generator, triangles } => Key::Generated(generator, triangles),
        Shape::Mesh(mesh) => Key::Shared(Arc::as_ptr(mesh).cast()),
        Shape::Spheres(spheres) => Key::Shared(Arc::as_ptr(spheres).cast()),
        _ => Key::Own(index),
    }
}

impl Reader<'_> {
    fn read_images(&mut self, description: &Description) -> Result<(), Error> {
        let (appearance, files) = (&mut self.appearance, &mut self.layout.report.files);
        for material in &description.materials {
            if let Texture::Image { file, .. } = material.texture()
                && !appearance.image_files.contains_key(file)
            {
                appearance.image_files.insert(file.clone(), appearance.images.len());
                appearance.images.push(octaray_io::read_image(file)?);
                files.push(file.clone());
            }
        }
        if let Some(Sky::Map { file, .. }) = &description.sky {
            appearance.sky = Some(octaray_io::read_image(file)?);
            files.push(file.clone());
        }
        Ok(())
    }

    /// Adds the sources and nodes of an object's shape.
    fn read_shape(
        &mut self,
        object: usize,
        is_textured: bool,
        options: &BuildOptions,
    ) -> Result<(), Error> {
        let Object { shape, variant, .. } = &self.layout.description.objects[object];
        let geometry = match shape {
            Shape::File(file) => {
                let progress = |share| options.report(Stage::Loading(share));
                let options = octaray_io::Options {
                    skip_textures: !is_textured,
                    keep_f64: true,
                    variant: variant.as_deref(),
                    progress: Some(&progress),
                    budget: Some(&budget),
                };
                self.add_model(octaray_io::load(file, &options)?, object);
                return Ok(());
            }
            &Shape::Generated { generator, triangles } => {
                let (bytes, what) = (
                    u64::from(triangles) * (GENERATED_BYTES + TREE_BYTES),
                    format!("{triangles} triangles"),
                );
                require_memory(bytes, &what, "generate fewer")?;
                Wide::Mesh(Box::new(generator.mesh(triangles)))
            }
            Shape::Mesh(mesh) => {
                let bytes = VERTEX_BYTES * mesh.vertices() + size_of_val(&*mesh.triangles);
                require_memory(bytes as u64, "a copy of the mesh", "raise the limit on memory")?;
                Wide::Mesh(Box::new(Mesh::clone(mesh)))
            }
            shape => Wide::Shape(shape),
        };
        self.layout.nodes.push((self.sources.len(), DAffine3::IDENTITY));
        self.layout.names.of_nodes.push(None);
        self.sources.push(Source { geometry, object });
        Ok(())
    }

    fn add_model(&mut self, model: Model, object: usize) {
        let Reader { sources, layout, appearance } = self;
        let (first_material, first_image) =
            (appearance.materials.len() as u32, appearance.images.len());
        let nodes = model.instances.iter();
        layout.nodes.extend(nodes.map(|node| (sources.len() + node.mesh, node.transform)));
        let file = model.files.first().and_then(|file| file.file_name());
        let file = file.map(|name| Arc::from(name.to_string_lossy()));
        let own = model.instances.into_iter().map(|node| node.name.filter(|name| !name.is_empty()));
        layout.names.of_nodes.extend(own.map(|name| name.or_else(|| file.clone())));
        for mut mesh in model.meshes {
            // Saturating leaves `NO_MATERIAL` as it is.
            mesh.materials
                .iter_mut()
                .for_each(|index| *index = index.saturating_add(first_material));
            sources.push(Source { geometry: Wide::Mesh(Box::new(mesh)), object });
        }
        for mut material in model.materials {
            material.textures_mut().into_iter().flatten().for_each(|map| map.image += first_image);
            layout.report.materials.push(material.name.clone());
            appearance.materials.push(material);
        }
        appearance.images.extend(model.images);
        let known = HashSet::<_>::from_iter(layout.report.variants.clone());
        layout
            .report
            .variants
            .extend(model.variants.into_iter().filter(|own| !known.contains(own)));
        layout.report.warnings.extend(model.warnings);
        layout.report.files.extend(model.files);
        layout.report.named_files.extend(model.named_files);
        if layout.description.bare {
            layout.report.format = Some(model.format);
            appearance.cameras = model.cameras;
            appearance.lights = model.lights.iter().map(light).collect();
        }
    }

    /// Gives an object its nodes, and counts its instances.
    fn place(&mut self, object: &Object, nodes: Range<usize>) {
        let (report, copies) = (&mut self.layout.report, object.copies.len());
        self.layout.names.objects.push((report.objects, nodes.clone()));
        report.objects = report.objects.saturating_add(copies.saturating_mul(nodes.len()));
        let sources =
            self.layout.nodes[nodes.clone()].iter().map(|&(index, _)| &self.sources[index]);
        let triangles =
            sources.filter_map(|source| Some(source.geometry.mesh()?.triangles.len() as u64));
        report.triangles =
            report.triangles.saturating_add(triangles.sum::<u64>().saturating_mul(copies as u64));
        self.layout.objects.push(nodes);
    }
}

fn light(
    &octaray_io::Light { kind, position, direction, intensity, range }: &octaray_io::Light,
) -> Light {
    match kind {
        LightKind::Point => Light::Point { position, intensity, range },
        LightKind::Spot { inner, outer } => {
            let (inner, outer) = (inner.to_degrees(), outer.to_degrees());
            Light::Spot { position, direction, intensity, range, inner, outer }
        }
        LightKind::Directional => {
            Light::Directional { direction, irradiance: intensity, angle: 0.0 }
        }
    }
}
