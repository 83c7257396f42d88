//! From the objects of a description to one traceable scene.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Instant;

use glam::{DAffine3, DVec3};
use octaray::{Quality, Scene};
use octaray_io::{Format, Measures};

use super::{Contents, Form, OPAQUE, Part, Placed, SEE_THROUGH, material, outline};
use crate::description::{Generator, Shape};
use crate::error::require;
use crate::{Description, Error};

/// The most objects that a scene may have, counting each instance in each model.
const MAX_OBJECTS: usize = 1 << 24;

/// How to build an [`Assembly`] or a [`World`](super::World).
#[derive(Clone, Copy, Default)]
pub struct BuildOptions<'a> {
    /// How much work goes into the trees of meshes.
    pub quality: Quality,
    /// Whether to fill in [`Assembly::measures`], which takes time.
    pub measure: bool,
    /// Called now and then, from any thread.
    pub progress: Option<&'a (dyn Fn(Stage) + Sync)>,
}

/// What a build is doing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Reading a file, of which this share is done.
    Loading(f32),
    /// Building a tree.
    Building,
}

/// The size and soundness of a scene's meshes, as placed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Survey {
    /// Counts, area and bounds.
    pub meshes: Measures,
    /// Edges that an odd number of triangles share. Closed meshes have none.
    pub open_edges: u64,
}

/// The geometry of a description, ready for queries.
pub struct Assembly {
    /// The objects, moved by minus [`Assembly::origin`].
    pub scene: Scene,
    /// What was subtracted from the user's coordinates so that f32 keeps their detail.
    pub origin: DVec3,
    /// Shapes and meshes, counted once for each instance.
    pub objects: usize,
    /// Triangles, counted once for each instance.
    pub triangles: u64,
    /// Present if [`BuildOptions::measure`] asked for it.
    pub measures: Option<Survey>,
    /// The names of the materials in the model files.
    pub materials: Vec<String>,
    /// The format of a bare model.
    pub format: Option<Format>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    /// What was missing or skipped, in words for the user.
    pub warnings: Vec<String>,
    /// The time spent reading files and generating meshes.
    pub load_seconds: f64,
    /// The time spent building trees.
    pub build_seconds: f64,
    numbers: Vec<u32>,
}

impl Assembly {
    /// Reads the files, without their textures, and builds the trees on the current rayon pool.
    pub fn build(description: &Description, options: &BuildOptions) -> Result<Assembly, Error> {
        Ok(assemble(description, options, false)?.0)
    }

    /// The user's number for the `object` of a hit. They differ where one object of a scene file
    /// is a model with several instances. A number past the last stays as it is.
    pub fn object(&self, object: u32) -> u32 {
        self.numbers.get(object as usize).copied().unwrap_or(object)
    }
}

/// An object of the traced scene, before the origin is known.
pub(super) struct Placement {
    /// The index in the description.
    pub(super) object: usize,
    pub(super) part: usize,
    pub(super) transform: DAffine3,
    pub(super) smoothed: Option<usize>,
}

/// An assembly in the making.
pub(super) struct Builder<'a> {
    pub(super) description: &'a Description,
    pub(super) options: &'a BuildOptions<'a>,
    /// Whether to keep what shading needs.
    pub(super) shading: bool,
    pub(super) assembly: Assembly,
    pub(super) contents: Contents,
    pub(super) placements: Vec<Placement>,
}

/// What objects have in common if they can share geometry.
#[derive(PartialEq, Eq, Hash)]
enum Source<'a> {
    File(PathBuf),
    Generated(Generator, u32),
    Spheres(*const [f32; 4]),
    Implicit(&'a str, [[u64; 3]; 2]),
    Own(usize),
}

pub(super) fn assemble(
    description: &Description,
    options: &BuildOptions,
    shading: bool,
) -> Result<(Assembly, Contents), Error> {
    let assembly = Assembly {
        objects: 0,
        scene: scene_of(Vec::new())?,
        origin: DVec3::ZERO,
        triangles: 0,
        measures: options.measure.then(Survey::default),
        materials: Vec::new(),
        format: None,
        files: Vec::new(),
        warnings: Vec::new(),
        load_seconds: 0.0,
        build_seconds: 0.0,
        numbers: Vec::new(),
    };
    let (contents, placements) = (Contents::default(), Vec::new());
    let mut builder = Builder { description, options, shading, assembly, contents, placements };
    check(description)?;
    if shading {
        builder.add_materials()?;
    }
    // Models come first because they decide the origin.
    let (models, shapes): (Vec<_>, Vec<_>) = groups(description).into_iter().partition(|group| {
        matches!(description.objects[group[0]].shape, Shape::Mesh { .. } | Shape::Generated { .. })
    });
    for group in &models {
        builder.add_model(group)?;
    }
    let start = Instant::now();
    for group in &shapes {
        builder.add_shape(group)?;
    }
    builder.place()?;
    builder.assembly.build_seconds += start.elapsed().as_secs_f64();
    Ok((builder.assembly, builder.contents))
}

fn check(description: &Description) -> Result<(), Error> {
    for (index, object) in description.objects.iter().enumerate() {
        let problem = if object.material.is_some_and(|m| m >= description.materials.len()) {
            "its material does not exist"
        } else if object.smooth.is_some_and(|angle| !(0.0..=180.0).contains(&angle)) {
            "the crease angle must be between 0 and 180 degrees"
        } else if !object.transform.inverse().is_finite() {
            "its transform is singular or not finite; no scale may be zero"
        } else {
            continue;
        };
        return Err(Error::Invalid(format!("object {}: {problem}", index + 1)));
    }
    Ok(())
}

/// The indices of the objects, grouped by the geometry that they share.
fn groups(description: &Description) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let (mut known, mut real_paths) = (HashMap::new(), HashMap::new());
    for (index, object) in description.objects.iter().enumerate() {
        let source = match &object.shape {
            Shape::Mesh { file } => {
                // The loader reports a path that leads nowhere.
                let real = || file.canonicalize().unwrap_or_else(|_| file.clone());
                Source::File(real_paths.entry(file).or_insert_with(real).clone())
            }
            &Shape::Generated { generator, triangles } => Source::Generated(generator, triangles),
            Shape::Spheres(spheres) => Source::Spheres(spheres.as_ptr()),
            Shape::Implicit { f, min, max } => {
                Source::Implicit(f, [min, max].map(|corner| corner.to_array().map(f64::to_bits)))
            }
            _ => Source::Own(index),
        };
        let group = *known.entry(source).or_insert(groups.len());
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(index);
    }
    groups
}

fn scene_of(objects: Vec<octaray::Object>) -> Result<Scene, Error> {
    Scene::new(objects).map_err(|error| Error::Invalid(error.to_string()))
}

impl Builder<'_> {
    pub(super) fn report(&self, stage: Stage) {
        if let Some(progress) = self.options.progress {
            progress(stage);
        }
    }

    /// Makes sure that `more` placements stay within the limit.
    pub(super) fn make_room(&self, more: usize) -> Result<(), Error> {
        let message = format!("the scene has more than {MAX_OBJECTS} objects and instances");
        require(self.placements.len().saturating_add(more) <= MAX_OBJECTS, message)
    }

    fn add_shape(&mut self, group: &[usize]) -> Result<(), Error> {
        self.make_room(group.len())?;
        let (index, objects) = (group[0], &self.description.objects);
        // The scene's origin in the shape's coordinates: measured from there, nothing cancels.
        let near = match self.assembly.origin {
            DVec3::ZERO => DVec3::ZERO,
            origin => objects[index].transform.inverse().transform_point3(origin),
        };
        let (form, geometry, anchor) = Form::of_shape(&objects[index].shape, near)
            .map_err(|cause| Error::Object { index, cause })?;
        let part = self.contents.parts.len();
        let outline = outline::of_form(&form, geometry.bounds());
        self.contents.parts.push(Part { geometry, form, outline });
        self.placements.extend(group.iter().map(|&object| {
            let transform = objects[object].transform * DAffine3::from_translation(anchor);
            Placement { object, part, transform, smoothed: None }
        }));
        Ok(())
    }

    /// Builds the top level, with the objects in the order given.
    fn place(&mut self) -> Result<(), Error> {
        self.placements.sort_by_key(|placement| placement.object);
        let mut objects = Vec::with_capacity(self.placements.len());
        for &Placement { object, part, transform, smoothed } in &self.placements {
            let transform = DAffine3::from_translation(-self.assembly.origin) * transform;
            let to_world = transform.as_affine3a();
            let mut traced = octaray::Object::new(self.contents.parts[part].geometry.clone());
            if self.shading {
                let material = self.description.objects[object].material;
                let material = material.map(|index| material::FIRST_DESCRIBED + index);
                let see_through =
                    self.contents.materials_of(part, material).any(|m| m.is_see_through());
                traced = traced.mask(if see_through { SEE_THROUGH } else { OPAQUE });
                let inverse = transform.inverse();
                let largest = inverse.matrix3.to_cols_array().map(f64::abs).into_iter();
                let normal_to_world = inverse.matrix3.transpose() / largest.fold(0.0, f64::max);
                self.assembly.objects += 1;
                self.contents.placed.push(Placed {
                    part,
                    to_world,
                    to_local: inverse.as_affine3a(),
                    normal_to_world: normal_to_world.as_mat3().into(),
                    material,
                    smoothed,
                    see_through,
                });
            }
            objects.push(traced.transform(to_world));
        }
        if !self.description.bare {
            self.assembly.numbers = self.placements.iter().map(|p| p.object as u32).collect();
        }
        self.assembly.scene = scene_of(objects)?;
        Ok(())
    }
}
