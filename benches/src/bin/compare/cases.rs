//! The scenes that are compared.

use std::f32::consts::TAU;
use std::path::Path;

use anyhow::{Context, Result};
use glam::{Affine3A, Quat, Vec3};
use octaray::Aabb;
use octaray_bench::{Mesh, RaySet, View};

use crate::parts::{self, Part};

/// Instances along each side of the field.
const FIELD: u32 = 100;
const DIFFERENT_MESHES: usize = 100;
const RUNS: usize = 200;
const SPHERES: usize = 1_000_000;

pub(crate) enum Content {
    Mesh(Mesh),
    /// Meshes that stand once each.
    Parts(Vec<Part>),
    /// A height grid, whose posts and diagonals the hard rays meet exactly.
    Terrain(Mesh),
    /// A mesh of which a filter [keeps](is_kept) half the triangles.
    Cutouts(Mesh),
    /// Meshes, and which of them stands where.
    Instances(Vec<Mesh>, Vec<(usize, Affine3A)>),
    /// Centres and radii.
    Spheres(Vec<[f32; 4]>),
}

impl Content {
    /// Whether it is traced with a ray set.
    pub(crate) fn takes(&self, set: &RaySet) -> bool {
        match self {
            Content::Mesh(_) => true,
            Content::Terrain(_) => RaySet::HARD.contains(set),
            _ => RaySet::STANDARD.contains(set),
        }
    }

    /// The primitives in memory, so that shared ones count once.
    pub(crate) fn primitives(&self) -> usize {
        match self {
            Content::Mesh(mesh) | Content::Terrain(mesh) | Content::Cutouts(mesh) => {
                mesh.triangles.len()
            }
            Content::Parts(parts) => parts.iter().map(|part| part.mesh.triangles.len()).sum(),
            Content::Instances(meshes, _) => meshes.iter().map(|mesh| mesh.triangles.len()).sum(),
            Content::Spheres(spheres) => spheres.len(),
        }
    }
}

/// Whether a triangle is not cut out. Half are, in no pattern.
#[inline]
pub(crate) fn is_kept(primitive: u32) -> bool {
    primitive.wrapping_mul(0x9e37_79b9) >> 31 == 0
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
    /// What the mesh was welded from, if the file has several parts.
    pub(crate) parts: Vec<Part>,
    pub(crate) view: View,
    pub(crate) closed: bool,
}

impl Input {
    pub(crate) fn samples() -> Vec<Input> {
        let input = |(name, mesh, view): (&str, _, _)| Input {
            name: name.into(),
            mesh,
            parts: Vec::new(),
            view,
            closed: false,
        };
        Mesh::samples().map(input).into()
    }

    /// Reads a model as one mesh, with the view that `views`, or a `views.tsv` beside it, gives.
    pub(crate) fn load(path: &Path, views: Option<&Path>) -> Result<Input> {
        let options = octaray_io::Options { skip_textures: true, ..Default::default() };
        let model = octaray_io::load(path, &options)?;
        let part = |instance: &octaray_io::Instance| {
            let octaray_io::Mesh { positions, triangles, .. } = &model.meshes[instance.mesh];
            let mesh = Mesh { positions: positions.clone(), triangles: triangles.clone() };
            Part { mesh, transform: instance.transform }
        };
        let mut parts: Vec<Part> = model.instances.iter().map(part).collect();
        let mesh = parts::weld(&parts);
        if parts.len() == 1 {
            parts.clear();
        }
        let corners = (model.measure().bounds)
            .with_context(|| format!("{} has no finite triangle", path.display()))?;
        let [min, max] = corners.map(|corner| (corner - model.origin).as_vec3());

        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let table = views.map_or_else(|| path.with_file_name("views.tsv"), Path::to_owned);
        let view = if views.is_some() || table.exists() {
            View::from_table(&octaray_io::read_text(&table)?, &file_name, &Aabb { min, max })
                .with_context(|| table.display().to_string())?
        } else {
            View::outside(&Aabb { min, max })
        };
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Input { name, mesh, parts, view, closed: model.open_edges() == 0 })
    }

    pub(crate) fn into_case(self) -> Case {
        Case { name: self.name, content: Content::Mesh(self.mesh), view: Some(self.view) }
    }

    fn in_parts(&self, kind: &str, parts: Vec<Part>) -> Case {
        let name = format!("{} in {} {kind}", self.name, parts.len());
        Case { name, content: Content::Parts(parts), view: Some(self.view) }
    }

    /// The parts of its file.
    pub(crate) fn as_modelled(&self) -> Case {
        self.in_parts("parts", self.parts.clone())
    }

    /// Its connected components, and runs of its triangles in the order of the file.
    pub(crate) fn cut(&self) -> [Case; 2] {
        let (components, runs) = (parts::components(&self.mesh), parts::runs(&self.mesh, RUNS));
        [self.in_parts("components", components), self.in_parts("runs", runs)]
    }

    pub(crate) fn cutouts(&self) -> Case {
        let name = format!("{}, half cut out", self.name);
        Case { name, content: Content::Cutouts(self.mesh.clone()), view: Some(self.view) }
    }

    /// Fields of 10,000 copies of this mesh, and of different ones.
    pub(crate) fn fields(&self) -> [Case; 2] {
        let different = (format!("{DIFFERENT_MESHES} meshes"), assorted(DIFFERENT_MESHES));
        [(self.name.clone(), vec![self.mesh.clone()]), different].map(|(name, meshes)| {
            let bounds: Vec<Aabb> = meshes.iter().map(Mesh::bounds).collect();
            let mut rng = fastrand::Rng::with_seed(0);
            // On a unit grid, each turned and scaled at random, seen from above one side.
            let place = |index: u32| {
                let (size, turn) = (0.8 + 0.4 * rng.f32(), TAU * rng.f32());
                let site = Vec3::new((index % FIELD) as f32, 0.0, (index / FIELD) as f32);
                let mesh = if meshes.len() > 1 { rng.usize(..meshes.len()) } else { 0 };
                (mesh, stand(&bounds[mesh], size, turn, site))
            };
            let places = (0..FIELD * FIELD).map(place).collect();
            let side = FIELD as f32;
            let (eye, target) = (Vec3::new(0.5, 0.1, 1.0) * side, Vec3::new(0.45, 0.0, 0.8) * side);
            Case {
                name: format!("10,000 x {name}"),
                content: Content::Instances(meshes, places),
                view: Some(View { eye, target, ..self.view }),
            }
        })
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

/// The transform that gives a mesh a size, turns it about the y axis and centres it on a site.
pub(crate) fn stand(bounds: &Aabb, size: f32, turn: f32, site: Vec3) -> Affine3A {
    let scale = Vec3::splat(size / bounds.size().max_element());
    Affine3A::from_scale_rotation_translation(scale, Quat::from_rotation_y(turn), site)
        * Affine3A::from_translation(-bounds.center())
}

/// Knots and balls of 500 to 20,000 triangles, each bent in its own way.
pub(crate) fn assorted(count: usize) -> Vec<Mesh> {
    let mut rng = fastrand::Rng::with_seed(2);
    let mesh = |index: usize| {
        let mut mesh = match index % 2 {
            0 => Mesh::knot(rng.usize(2000..20_000)),
            _ => Mesh::ball(rng.u32(3..6)),
        };
        mesh.positions = bent(&mesh, 0.1, TAU * rng.f32());
        mesh
    };
    (0..count).map(mesh).collect()
}

/// The positions of a mesh under a wave, whose height is a share of its size.
pub(crate) fn bent(mesh: &Mesh, height: f32, phase: f32) -> Vec<[f32; 3]> {
    let size = mesh.bounds().size().max_element();
    let bend = |&[x, y, z]: &[f32; 3]| {
        let wave = Vec3::new(y, z, x).map(|along| (6.0 * along / size + phase).sin());
        (Vec3::new(x, y, z) + height * size * wave).into()
    };
    mesh.positions.iter().map(bend).collect()
}

/// A square grid of posts, given the position of each from its column and row.
pub(crate) fn grid(cells: u32, post: impl Fn(f32, f32) -> [f32; 3]) -> Mesh {
    let post = |index: u32| post((index % (cells + 1)) as f32, (index / (cells + 1)) as f32);
    let cell = |index: u32| {
        let (near, far) = (index + index / cells, index + index / cells + cells + 1);
        [[near, far, near + 1], [near + 1, far, far + 1]]
    };
    Mesh {
        positions: (0..(cells + 1).pow(2)).map(post).collect(),
        triangles: (0..cells * cells).flat_map(cell).collect(),
    }
}

/// Rolling hills of half a million triangles.
pub(crate) fn terrain() -> Case {
    let height = |x: f32, z: f32| {
        20.0 * (0.031 * x).sin() * (0.023 * z).cos() + 2.0 * (0.31 * x + 0.17 * z).sin()
    };
    let content = Content::Terrain(grid(500, |x, z| [x, height(x, z), z]));
    Case { name: "height grid".into(), content, view: None }
}

/// A million spheres in the unit cube, which a ray crosses about a seventh of before it hits one.
pub(crate) fn spheres() -> Case {
    let mut rng = fastrand::Rng::with_seed(1);
    let sphere = |_| [rng.f32(), rng.f32(), rng.f32(), 0.001 * (1.0 + rng.f32())];
    let content = Content::Spheres((0..SPHERES).map(sphere).collect());
    Case { name: "1,000,000 spheres".into(), content, view: None }
}
