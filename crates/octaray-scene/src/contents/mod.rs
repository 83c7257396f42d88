//! A description with its files read and its coordinates narrowed, before any tree is built.
//!
//! This is for a renderer, which keeps more of a scene than an [`Assembly`](crate::Assembly) does.

mod form;
mod layout;
mod read;
mod recentre;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Instant;

use octaray_io::{Camera, Image, Material, Measures, Placed, Region};

pub use self::form::{Built, Form};
pub use self::layout::{Instance, Layout};
use crate::description::Light;
use crate::{BuildOptions, Description, Error, Survey, require_memory};

/// The most objects that a scene may have, counting each instance in each model.
const MAX_OBJECTS: usize = 1 << 24;

/// The triangles that merging copies can add to any scene, and what each takes while its tree is built.
const MERGED_COPIES: u64 = 1 << 20;
const MERGED_TRIANGLE_BYTES: u64 = 150;

/// How much of a scene is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// What rays can hit.
    Geometry,
    /// The images of textures and of the sky too.
    Appearance,
}

impl Detail {
    /// The most address space that an instance takes from here on, as measured, with some to spare.
    fn instance_bytes(self) -> u64 {
        match self {
            Detail::Geometry => 560,
            Detail::Appearance => 780,
        }
    }
}

/// All that a description holds or names.
pub struct Contents<'a> {
    /// The distinct shapes and meshes.
    pub prototypes: Vec<Prototype>,
    /// Where they stand.
    pub layout: Layout<'a>,
    /// What they look like.
    pub appearance: Appearance,
}

/// A shape or mesh that any number of instances share.
pub struct Prototype {
    /// Its geometry, in coordinates of its own.
    pub form: Form,
    /// Where most of it lies, in those coordinates.
    pub core: Region,
    /// A mesh's positions in f64, if f32 does not hold them and a transform has to bring them to
    /// those of other parts.
    pub(crate) unrounded: Vec<[f64; 3]>,
    /// The first object of the description that uses it.
    pub(crate) object: usize,
}

/// What the files of a scene bring besides geometry.
#[derive(Default)]
pub struct Appearance {
    /// The materials of all models, which their meshes' triangles index.
    pub materials: Vec<Material>,
    /// The images of those materials, and of the description's.
    pub images: Vec<Image>,
    /// Which of them each file in the description's materials is.
    pub image_files: HashMap<PathBuf, usize>,
    /// The image of the description's sky.
    pub sky: Option<Image>,
    /// The cameras of a bare model.
    pub cameras: Vec<Camera>,
    /// The lights of a bare model.
    pub lights: Vec<Light>,
}

impl<'a> Contents<'a> {
    /// Checks the description and reads its files, on the current rayon pool.
    pub fn load(
        description: &'a Description,
        detail: Detail,
        options: &BuildOptions,
    ) -> Result<Contents<'a>, Error> {
        description.validate()?;
        let start = Instant::now();
        let (sources, mut layout, appearance) = read::all(description, detail, options)?;
        let objects = layout.report.objects;
        if objects > MAX_OBJECTS {
            let text = format!("the scene has more than {MAX_OBJECTS} objects and instances");
            return Err(Error::TooLarge(text));
        }
        let meshes = sources.iter().filter_map(|source| source.geometry.mesh());
        let distinct: u64 = meshes.map(|mesh| mesh.triangles.len() as u64).sum();
        let copied = layout.report.triangles.saturating_sub(distinct);
        let bytes = objects as u64 * detail.instance_bytes()
            + copied.min(MERGED_COPIES) * MERGED_TRIANGLE_BYTES;
        require_memory(bytes, &format!("{objects} objects and instances"), "use fewer copies")?;
        layout.report.load_seconds = start.elapsed().as_secs_f64();

        // Sizes are those of the user's numbers, and seams are those of what will be traced.
        let meshes = options.measure.then(|| {
            Measures::of(&placed(&layout, sources.iter().map(|source| source.geometry.mesh())))
        });
        let start = Instant::now();
        let prototypes = recentre::narrow(sources, &mut layout, options.rays);
        layout.report.load_seconds += start.elapsed().as_secs_f64();
        layout.report.survey = meshes.map(|meshes| {
            let narrowed =
                placed(&layout, prototypes.iter().map(|prototype| prototype.form.mesh()));
            Survey { meshes, open_edges: octaray_io::open_edges(&narrowed) }
        });
        Ok(Contents { prototypes, layout, appearance })
    }
}

/// Those prototypes that are meshes, with their instances' transforms.
fn placed<'m>(
    layout: &Layout,
    meshes: impl Iterator<Item = Option<&'m octaray_io::Mesh>>,
) -> Vec<Placed<'m>> {
    let mut placed: Vec<_> = meshes.map(|mesh| Some((mesh?, Vec::new()))).collect();
    for instance in layout.instances() {
        if let Some((_, transforms)) = &mut placed[instance.prototype] {
            transforms.push(instance.transform);
        }
    }
    placed.into_iter().flatten().collect()
}
