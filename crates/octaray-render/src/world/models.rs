//! Loading each model once, and placing its meshes for every object that names it.

use std::time::Instant;

use glam::{Affine3A, DAffine3, DVec3};
use octaray::Geometry;
use octaray_io::{Format, Instance, Model};
use rayon::prelude::*;

use super::assembly::{Builder, Placement, Stage};
use super::mesh::MeshShading;
use super::{Form, Material, Part, outline};
use crate::Error;
use crate::description::{Generator, Shape};
use crate::error::require;

impl Builder<'_> {
    /// Adds the objects of `group`, which all have the same mesh file or generated mesh.
    pub(super) fn add_model(&mut self, group: &[usize]) -> Result<(), Error> {
        let objects = &self.description.objects;
        let start = Instant::now();
        let mut model = self.load(group)?;
        self.assembly.load_seconds += start.elapsed().as_secs_f64();
        self.make_room(group.len().saturating_mul(model.instances.len()))?;
        if self.assembly.origin == DVec3::ZERO && model.origin != DVec3::ZERO {
            self.assembly.origin = objects[group[0]].transform.transform_point3(model.origin);
        }

        let mut creases: Vec<f32> = Vec::new();
        let (first_part, first_placement) = (self.contents.parts.len(), self.placements.len());
        for &object in group {
            let smoothed = objects[object].smooth.map(|angle| {
                creases.iter().position(|&known| known == angle).unwrap_or_else(|| {
                    creases.push(angle);
                    creases.len() - 1
                })
            });
            let outer = objects[object].transform * DAffine3::from_translation(model.origin);
            for instance in &model.instances {
                let transform = outer * instance.transform.as_daffine3();
                let part = first_part + instance.mesh;
                self.placements.push(Placement { object, part, transform, smoothed });
                self.assembly.triangles += model.meshes[instance.mesh].triangles.len() as u64;
            }
        }
        self.survey(&mut model, first_part, first_placement);

        self.report(Stage::Building);
        let start = Instant::now();
        self.add_parts(&mut model, &creases)
            .map_err(|cause| Error::Object { index: group[0], cause })?;
        self.assembly.build_seconds += start.elapsed().as_secs_f64();

        let parts = &self.contents.parts[first_part..];
        let skipped: usize = parts.iter().map(|part| part.geometry.stats().non_finite).sum();
        if let (1.., Some(file)) = (skipped, model.files.first()) {
            let (file, plural) = (file.display(), if skipped == 1 { "" } else { "s" });
            model.warnings.push(format!(
                "{file}: skipped {skipped} triangle{plural} with a NaN or infinite coordinate"
            ));
        }
        self.keep(model);
        Ok(())
    }

    fn load(&self, group: &[usize]) -> Result<Model, Error> {
        let objects = &self.description.objects;
        match objects[group[0]].shape {
            Shape::Mesh { ref file } => {
                let own_materials = group.iter().any(|&object| objects[object].material.is_none());
                let report = self.options.progress;
                let progress = |share| report.map_or((), |report| report(Stage::Loading(share)));
                let skip_textures = !(self.shading && own_materials);
                let options = octaray_io::Options { skip_textures, progress: Some(&progress) };
                Ok(octaray_io::load(file, &options)?)
            }
            Shape::Generated { generator, triangles } => {
                let limit = Generator::MAX_TRIANGLES;
                require(
                    triangles <= limit,
                    format!("a generated mesh has at most {limit} triangles"),
                )?;
                Ok(Model {
                    format: Format::Ply,
                    origin: DVec3::ZERO,
                    meshes: vec![generator.mesh(triangles)],
                    instances: vec![Instance { mesh: 0, transform: Affine3A::IDENTITY }],
                    materials: Vec::new(),
                    images: Vec::new(),
                    cameras: Vec::new(),
                    lights: Vec::new(),
                    warnings: Vec::new(),
                    files: Vec::new(),
                })
            }
            _ => unreachable!("only meshes are grouped as models"),
        }
    }

    /// Measures the model where the scene places it.
    fn survey(&mut self, model: &mut Model, first_part: usize, first_placement: usize) {
        let Some(survey) = &mut self.assembly.measures else { return };
        survey.open_edges += model.open_edges();
        model.origin = self.assembly.origin;
        let placements = self.placements[first_placement..].iter().map(|placement| Instance {
            mesh: placement.part - first_part,
            transform: (DAffine3::from_translation(-model.origin) * placement.transform)
                .as_affine3a(),
        });
        model.instances = placements.collect();
        let (sum, more) = (&mut survey.meshes, model.measure());
        sum.triangles += more.triangles;
        sum.vertices += more.vertices;
        sum.area += more.area;
        sum.non_finite += more.non_finite;
        sum.without_area += more.without_area;
        let both = sum.bounds.into_iter().chain(more.bounds);
        sum.bounds = both.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    }

    /// Builds the trees. Each mesh is given up as soon as its tree stands.
    fn add_parts(&mut self, model: &mut Model, creases: &[f32]) -> Result<(), octaray::Error> {
        let (quality, shading) = (self.options.quality, self.shading);
        let first_material = self.contents.materials.len();
        let parts = std::mem::take(&mut model.meshes).into_par_iter().map(|mesh| {
            let geometry = Geometry::mesh_with_quality(&mesh.positions, &mesh.triangles, quality)?;
            if !shading {
                return Ok(Part { geometry, form: Form::Unshaded, outline: Vec::new() });
            }
            let outline = outline::of_mesh(&mesh, geometry.bounds());
            let form = Form::Mesh(Box::new(MeshShading::new(mesh, first_material, creases)));
            Ok(Part { geometry, form, outline })
        });
        for part in parts.collect::<Vec<Result<Part, octaray::Error>>>() {
            self.contents.parts.push(part?);
        }
        Ok(())
    }

    /// Takes over all that the model holds besides its meshes.
    fn keep(&mut self, model: Model) {
        let first_image = self.contents.images.len();
        let materials = model.materials.iter().map(|m| Material::of_model(m, first_image));
        self.contents.materials.extend(materials);
        self.contents.images.extend(model.images);
        self.assembly.materials.extend(model.materials.into_iter().map(|material| material.name));
        self.assembly.warnings.extend(model.warnings);
        self.assembly.files.extend(model.files);
        if self.description.bare {
            self.assembly.format = Some(model.format);
            self.contents.cameras = model.cameras;
            self.contents.lights = model.lights;
        }
    }
}
