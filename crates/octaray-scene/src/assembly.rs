//! A scene that is ready for queries.

use std::path::Path;
use std::time::Instant;

use glam::{DVec3, Vec3};
use octaray::{Change, Geometry, Kind, Object, Scene};
use octaray_io::{PointArray, Region};
use rayon::prelude::*;

use crate::contents::{Built, Contents, Detail, Form, Instance, Layout, Prototype};
use crate::description::Invalid;
use crate::names::Names;
use crate::{
    BuildOptions, Description, Error, Rays, Report, Stage, rays, require_memory, scene_file,
};

/// Reads a mesh, a glTF model or a scene file, and builds its trees on the current rayon pool.
pub fn load(path: impl AsRef<Path>) -> Result<Assembly, Error> {
    Assembly::build(&Description::read(path)?, &BuildOptions::default())
}

impl Description {
    /// Reads a scene file, whose name ends in `.toml`, or describes any other file as a model.
    pub fn read(path: impl AsRef<Path>) -> Result<Description, Error> {
        let path = path.as_ref();
        match path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            true => scene_file::read(path),
            false => Ok(Description::of_model(path)),
        }
    }
}

/// The geometry of a description, ready for queries.
#[derive(Debug)]
pub struct Assembly {
    /// The objects, moved by minus [`Assembly::origin`].
    pub scene: Scene,
    /// What was subtracted from the user's coordinates so that f32 keeps their detail. It is zero
    /// unless most of the geometry lies far from zero.
    pub origin: DVec3,
    /// Counts, files, warnings and times.
    pub report: Report,
    /// Where most of the geometry lies in the scene, whatever stray parts it has.
    core: Region,
    /// The user's number for each object of the scene. Empty if they are the same.
    numbers: Vec<u32>,
    names: Names,
}

impl Assembly {
    /// Reads the files, without their textures, and builds the trees on the current rayon pool.
    pub fn build(description: &Description, options: &BuildOptions) -> Result<Assembly, Error> {
        let Contents { prototypes, mut layout, .. } =
            Contents::load(description, Detail::Geometry, options)?;
        let geometries = layout.build(prototypes, options, |_, _, built| built.geometry)?;
        layout.assemble(|instance| geometries[instance.prototype].clone().into())
    }

    /// The assembly of a description of one mesh, which has this one's triangles with other positions.
    ///
    /// The first call builds a tree that can deform. On its result, the next only refits a copy of that.
    /// Hits are those of [`build`](Self::build).
    #[doc(hidden)]
    pub fn moved(&self, description: &Description) -> Result<Assembly, Error> {
        let Contents { prototypes, layout, .. } =
            Contents::load(description, Detail::Geometry, &BuildOptions::default())?;
        let [Prototype { form: Form::Mesh(mesh), .. }] = &prototypes[..] else {
            return Assembly::build(description, &BuildOptions::default());
        };
        let failed = |cause| Error::Object { index: 0, cause };
        let earlier = self.scene.object(0).map(|own| own.geometry);
        let Some(earlier) = earlier.filter(|own| own.kind() == Kind::DeformableMesh) else {
            let new =
                Geometry::deformable_mesh(&mesh.positions, &mesh.triangles).map_err(failed)?;
            return layout.assemble(|_| new.clone().into());
        };
        require_memory(
            earlier.stats().bytes as u64,
            "a copy of the tree",
            "raise the limit on memory",
        )?;
        let mut assembly = layout.assemble(|_| earlier.clone().into())?;
        assembly.scene.update([Change::Vertices(0, &mesh.positions)]).map_err(failed)?;
        Ok(assembly)
    }

    /// A point of the user's, in the scene's coordinates.
    #[inline]
    pub fn narrow(&self, point: impl Into<DVec3>) -> Vec3 {
        (point.into() - self.origin).as_vec3()
    }

    /// The user's rays, each as origin, direction, `tmin` and `tmax`, in the scene's coordinates.
    pub fn narrow_rays(&self, rays: &[[f64; 8]]) -> Rays {
        Rays::new(rays, self.origin, self.core)
    }

    /// The same on the calling thread, after those that `rays` already has.
    #[doc(hidden)]
    pub fn append_rays(&self, given: &[[f64; 8]], rays: &mut Rays) {
        rays.append(given, self.origin, self.core);
    }

    /// A point of the scene, in the user's coordinates.
    #[inline]
    pub fn widen(&self, point: impl Into<DVec3>) -> DVec3 {
        point.into() + self.origin
    }

    /// A warning if these points were saved too coarsely for a scene so far from zero.
    #[doc(hidden)]
    pub fn coarseness(&self, points: &PointArray) -> Option<String> {
        rays::coarseness("points", points, self.origin)
    }

    /// The user's number for the `object` of a hit. They differ where one object of a scene file
    /// is a model with several instances. A number past the last stays as it is.
    #[inline]
    pub fn object(&self, object: u32) -> u32 {
        self.numbers.get(object as usize).copied().unwrap_or(object)
    }

    /// The name of the glTF node or 3MF object that the `object` of a hit is, or else of its file.
    pub fn name(&self, object: u32) -> Option<&str> {
        self.names.of(object as usize).filter(|_| (object as usize) < self.report.objects)
    }

    /// The error of a query, with the user's number for the object that it names.
    #[doc(hidden)]
    pub fn renumber(&self, mut error: octaray::Error) -> octaray::Error {
        if let octaray::Error::Unsupported { object, .. } = &mut error {
            *object = self.object(*object);
        }
        error
    }
}

impl Layout<'_> {
    /// Makes each prototype's geometry. `keep` gets both, with the prototype's index, and returns what
    /// the caller needs of them. So the rest of a mesh is freed before any tree is built.
    pub fn build<T: Send>(
        &mut self,
        prototypes: Vec<Prototype>,
        options: &BuildOptions,
        keep: impl Fn(usize, Prototype, Built) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        options.report(Stage::Building);
        let start = Instant::now();
        let build = |(index, mut prototype): (usize, Prototype)| {
            let (object, unrounded) = (prototype.object, std::mem::take(&mut prototype.unrounded));
            let built = (prototype.form.build(&unrounded, options.quality))
                .map_err(|cause| Error::Object { index: object, cause })?;
            Ok(((object, built.geometry.left_out()), keep(index, prototype, built)))
        };
        let built: Vec<Result<_, Error>> =
            prototypes.into_par_iter().enumerate().map(build).collect();
        let (flaws, kept): (Vec<_>, _) = built.into_iter().collect::<Result<_, _>>()?;
        for flaws in flaws.chunk_by(|a, b| a.0 == b.0) {
            let skipped: usize = flaws.iter().map(|(_, left_out)| left_out.non_finite).sum();
            if skipped > 0 {
                let (name, plural) = (self.name(flaws[0].0), if skipped == 1 { "" } else { "s" });
                self.report.warnings.push(format!(
                    "{name}: skipped {skipped} triangle{plural} with a NaN or infinite coordinate"
                ));
            }
        }
        if self.report.survey.is_some() {
            // Narrowing can take a sliver's area away, or give it one. The geometries know.
            let flat = self.instances().map(|instance| flaws[instance.prototype].1.without_area);
            let flat = flat.sum::<usize>() as u64;
            self.report.survey.iter_mut().for_each(|survey| survey.meshes.without_area = flat);
        }
        self.report.build_seconds += start.elapsed().as_secs_f64();
        Ok(kept)
    }

    /// Builds the trees. `object` gives the geometry and mask of each instance, in order.
    pub fn assemble(self, mut object: impl FnMut(&Instance) -> Object) -> Result<Assembly, Error> {
        let start = Instant::now();
        let objects = self.instances().map(|each| object(&each).transform_f64(each.transform));
        let scene = Scene::merged(objects).map_err(|cause| match cause {
            octaray::Error::SingularTransform { object } => {
                let index = self.instances().nth(object).map_or(0, |instance| instance.object);
                Invalid::transform(index).into()
            }
            cause => Error::TooLarge(cause.to_string()),
        })?;
        let copies: usize = self.description.objects.iter().map(|object| object.copies.len()).sum();
        let is_renumbered = !self.description.bare && copies != self.report.objects;
        let numbers = match is_renumbered {
            true => self.instances().map(|instance| instance.number).collect(),
            false => Vec::new(),
        };
        let Layout { origin, core, mut report, names, .. } = self;
        report.build_seconds += start.elapsed().as_secs_f64();
        Ok(Assembly { scene, origin, core, report, numbers, names })
    }
}
