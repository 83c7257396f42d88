//! One input of `octaray bench`, with its camera and its rays.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use octaray::glam::DVec3;
use octaray_bench::suite::Input;
use octaray_bench::{Mesh, Question, View, Workload};
use octaray_io::Outputs;
use octaray_scene::{Assembly, BuildOptions, Description};
use xxhash_rust::xxh3::Xxh3;

use super::{Args, files};
use crate::console::Console;
use crate::input;

pub(super) struct Subject {
    name: String,
    hash: u64,
    assembly: Assembly,
    view: View,
}

impl Subject {
    pub(super) fn load(path: &Path, args: &Args, console: &Console) -> Result<Subject> {
        let description = Description::read(path)?;
        let options = BuildOptions { quality: args.tracing.quality, ..Default::default() };
        let assembly = input::assemble(path, &description, options, console)?;
        let (bounds, table) = (assembly.scene.bounds(), files::views(path));
        let view = if table.is_file() {
            let file_name = path.file_name().unwrap_or_default().to_string_lossy();
            View::from_table(&octaray_io::read_text(&table)?, &file_name, &bounds)
                .with_context(|| table.display().to_string())?
        } else {
            View::outside(&bounds)
        };
        // A bare model is the first of its own files.
        let files = assembly.report.files.iter().map(PathBuf::as_path);
        let hash = hash((!description.bare).then_some(path).into_iter().chain(files))?;
        let subject = Subject { name: path.display().to_string(), hash, assembly, view };
        let camera = description.camera;
        Ok(subject.aimed(camera.eye, camera.target, camera.fov).aimed_by_flags(args))
    }

    pub(super) fn generate(name: &str, mesh: &Mesh, view: View, args: &Args) -> Result<Subject> {
        let (positions, triangles) = (mesh.positions.clone(), mesh.triangles.clone());
        let description = Description::of_mesh(octaray_scene::Mesh {
            positions,
            triangles,
            ..Default::default()
        });
        let options = BuildOptions { quality: args.tracing.quality, ..Default::default() };
        let assembly = Assembly::build(&description, &options)?;
        Ok(Subject { name: name.into(), hash: mesh.hash(), assembly, view }.aimed_by_flags(args))
    }

    pub(super) fn input(&self, heat_map: bool) -> Input<'_> {
        Input {
            name: &self.name,
            hash: self.hash,
            scene: &self.assembly.scene,
            build_seconds: self.assembly.report.build_seconds,
            view: (heat_map && !self.assembly.scene.bounds().is_empty()).then_some(self.view),
        }
    }

    pub(super) fn standard_rays(&self, args: &Args) -> Result<Vec<Workload>> {
        let plan = args.plan();
        let sets =
            Workload::standard(&self.assembly.scene, &self.view, &args.rays.sets(), plan.seed)
                .with_context(|| self.name.clone())?;
        Ok(sets.into_iter().map(|work| work.thinned(plan.thinning)).collect())
    }

    pub(super) fn read_rays(&self, path: &Path, question: Question) -> Result<Workload> {
        let mut rays = Vec::new();
        for batch in octaray_io::read_rays(path)?.batches() {
            rays.extend(self.assembly.narrow_rays(&batch?).rays);
        }
        ensure!(!rays.is_empty(), "{}: it holds no rays to time", path.display());
        Ok(Workload { name: path.display().to_string(), question, rays })
    }

    /// Writes each workload in the file's coordinates, and returns the paths.
    pub(super) fn export(
        &self,
        sets: &[Workload],
        folder: &Path,
        outputs: &Outputs,
    ) -> Result<Vec<PathBuf>> {
        let path = |work: &Workload| files::export(folder, self.name.as_ref(), &work.name);
        let paths: Vec<PathBuf> = sets.iter().map(path).collect();
        for (work, path) in sets.iter().zip(&paths) {
            let (shape, rays) = ([work.rays.len() as u64], bytemuck::cast_slice(&work.rays));
            octaray_io::write_rays(outputs.create(path)?, &shape, rays, self.assembly.origin)?;
        }
        Ok(paths)
    }

    fn aimed_by_flags(self, Args { rays, .. }: &Args) -> Subject {
        self.aimed(rays.eye.map(DVec3::from), rays.target.map(DVec3::from), rays.fov)
    }

    /// Overrides the parts of the view that are given, in the file's coordinates.
    fn aimed(mut self, eye: Option<DVec3>, target: Option<DVec3>, fov: Option<f64>) -> Subject {
        let local = |point: DVec3| self.assembly.narrow(point);
        self.view = View {
            eye: eye.map_or(self.view.eye, local),
            target: target.map_or(self.view.target, local),
            fov: fov.map_or(self.view.fov, |fov| fov as f32),
        };
        self
    }
}

/// A hash of the files' bytes.
fn hash<'a>(files: impl Iterator<Item = &'a Path>) -> Result<u64> {
    let mut hasher = Xxh3::new();
    for path in files {
        let bytes =
            fs::read(path).with_context(|| format!("{}: cannot read it", path.display()))?;
        hasher.update(&bytes);
    }
    Ok(hasher.digest())
}
