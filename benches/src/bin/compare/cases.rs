//! The scenes that are compared.

use std::f32::consts::TAU;
use std::path::Path;

use anyhow::{Context, Result};
use glam::{Affine3A, Quat, Vec3};
use octaray::Aabb;
use octaray_bench::{Mesh, View};

/// Instances along each side of the field.
const FIELD: u32 = 100;
const SPHERES: usize = 1_000_000;

pub(crate) enum Content {
    Mesh(Mesh),
    Instances(Mesh, Vec<Affine3A>),
    /// Centres and radii.
    Spheres(Vec<[f32; 4]>),
}

impl Content {
    /// The primitives in memory, so that shared ones count once.
    pub(crate) fn primitives(&self) -> usize {
        match self {
            Content::Mesh(mesh) | Content::Instances(mesh, _) => mesh.triangles.len(),
            Content::Spheres(spheres) => spheres.len(),
        }
    }
}

pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) content: Content,
    /// `None` stands for the default view from outside.
    pub(crate) view: Option<View>,
}

/// A mesh from a file or a generator.
#[derive(Clone)]
pub(crate) struct Input {
    pub(crate) name: String,
    pub(crate) mesh: Mesh,
    pub(crate) view: View,
    pub(crate) closed: bool,
}

impl Input {
    pub(crate) fn samples() -> Vec<Input> {
        let input = |(name, mesh, view): (&str, _, _)| Input {
            name: name.into(),
            mesh,
            view,
            closed: false,
        };
        Mesh::samples().map(input).into()
    }

    /// Reads a model as one mesh, with the view that a `views.tsv` beside it gives.
    pub(crate) fn load(path: &Path) -> Result<Input> {
        let options = octaray_io::Options { skip_textures: true, ..Default::default() };
        let model = octaray_io::load(path, &options)?;
        let mut mesh = Mesh::default();
        for instance in &model.instances {
            let part = &model.meshes[instance.mesh];
            let part =
                Mesh { positions: part.positions.clone(), triangles: part.triangles.clone() };
            mesh.append(&part, |point| instance.transform.transform_point3(point.into()).as_vec3());
        }
        let corners = (model.measure().bounds)
            .with_context(|| format!("{} has no finite triangle", path.display()))?;
        let [min, max] = corners.map(|corner| (corner - model.origin).as_vec3());

        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let table = path.with_file_name("views.tsv");
        let view = if table.exists() {
            View::from_table(&octaray_io::read_text(&table)?, &file_name, &Aabb { min, max })
                .with_context(|| table.display().to_string())?
        } else {
            View::outside(&Aabb { min, max })
        };
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Input { name, mesh, view, closed: model.open_edges() == 0 })
    }

    pub(crate) fn into_case(self) -> Case {
        Case { name: self.name, content: Content::Mesh(self.mesh), view: Some(self.view) }
    }

    /// 10,000 copies on a unit grid, each turned and scaled at random, seen from above one side.
    pub(crate) fn field(&self) -> Case {
        let bounds = self.mesh.bounds();
        let mut rng = fastrand::Rng::with_seed(0);
        let place = |index: u32| {
            let scale = Vec3::splat((0.8 + 0.4 * rng.f32()) / bounds.size().max_element());
            let turn = Quat::from_rotation_y(TAU * rng.f32());
            let site = Vec3::new((index % FIELD) as f32, 0.0, (index / FIELD) as f32);
            Affine3A::from_scale_rotation_translation(scale, turn, site)
                * Affine3A::from_translation(-bounds.center())
        };
        let side = FIELD as f32;
        let (eye, target) = (Vec3::new(0.5, 0.1, 1.0) * side, Vec3::new(0.45, 0.0, 0.8) * side);
        Case {
            name: format!("10,000 x {}", self.name),
            content: Content::Instances(self.mesh.clone(), (0..FIELD * FIELD).map(place).collect()),
            view: Some(View { eye, target, ..self.view }),
        }
    }

    /// Saves the mesh as binary PLY.
    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        let mut out = octaray_io::Outputs::check(&[], &[path.into()], &[])?.create(path)?;
        self.mesh
            .write_ply(&mut out)
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(out.commit()?)
    }
}

/// A million spheres in the unit cube, which a ray crosses about a seventh of before it hits one.
pub(crate) fn spheres() -> Case {
    let mut rng = fastrand::Rng::with_seed(1);
    let sphere = |_| [rng.f32(), rng.f32(), rng.f32(), 0.001 * (1.0 + rng.f32())];
    let content = Content::Spheres((0..SPHERES).map(sphere).collect());
    Case { name: "1,000,000 spheres".into(), content, view: None }
}
