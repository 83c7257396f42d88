//! The one place where the coordinates of geometry are narrowed to f32.
//!
//! The scene gets an origin near most of its primitives. A prototype that stands once, without a
//! transform, is measured from there, so files that share vertices still share them afterwards. Any
//! other is measured from an anchor near itself, and its transforms take up the difference in f64.
//! Where the scene merges such a mesh, that is done from its f64 positions, and rounds them only once.

use glam::{DAffine3, DVec3};
use octaray_io::{RayArray, Region};
use rayon::prelude::*;

use super::read::Source;
use super::{Layout, Prototype};
use crate::rays;

/// At this many times its size from the origin, a thing is rounded by a thousandth of itself.
const FAR: f64 = (1 << 14) as f64;
/// At this many, it is rounded by a sixteenth.
const TOO_FAR: f64 = (1 << 20) as f64;
/// About so many instances stand for a scene.
const SAMPLES: usize = 1 << 12;

/// What decides how a prototype is narrowed.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// Where most of it lies, in the user's coordinates.
    core: Region,
    instances: usize,
    /// The transform of its first instance.
    first: DAffine3,
}

impl Usage {
    fn stands_as_it_is(&self) -> bool {
        self.instances == 1 && self.first == DAffine3::IDENTITY
    }
}

/// Chooses the layout's origin and anchors, and narrows the sources around them.
pub(super) fn narrow(
    sources: Vec<Source>,
    layout: &mut Layout,
    rays: Option<&RayArray>,
) -> Vec<Prototype> {
    let count = Region::samples_for_each(sources.len());
    let usage = |source: &Source| {
        let samples = source.geometry.samples(count).into_iter().map(|region| (region, 1.0));
        Usage { core: Region::core(samples).unwrap_or_default(), ..Usage::default() }
    };
    let mut usages: Vec<Usage> = sources.par_iter().map(usage).collect();
    for instance in layout.instances() {
        let usage = &mut usages[instance.prototype];
        if usage.instances == 0 {
            usage.first = instance.transform;
        }
        usage.instances += 1;
    }
    let core = core(&sources, &usages, layout);
    let mut origin = core.origin();
    if let Some(rays) = rays.filter(|_| origin != DVec3::ZERO) {
        layout.report.warnings.extend(rays::coarseness("rays", rays, origin));
        let is_exact = |(source, usage): (&Source, &Usage)| {
            usage.stands_as_it_is() && source.geometry.is_f32(DVec3::ZERO)
        };
        let survives = |source: &Source| source.geometry.is_f32(origin);
        if rays::are_f32(rays, DVec3::ZERO)
            && sources.iter().zip(&usages).all(is_exact)
            && !(rays::are_f32(rays, origin) && sources.iter().all(survives))
        {
            origin = DVec3::ZERO;
        }
    }
    let warning = coarseness(&sources, &usages, layout, origin);
    layout.report.warnings.extend(warning);

    let meshes = sources.iter().zip(&usages).filter(|(source, _)| source.geometry.mesh().is_some());
    let has_seams = meshes.map(|(_, usage)| usage.instances).sum::<usize>() > 1;
    let narrow = |(source, usage): (Source, &Usage)| {
        let scene = core.transformed(&usage.first.inverse());
        let anchor = anchor(&source, usage, origin, scene);
        let core = Region { center: usage.core.center - anchor, ..usage.core };
        let mut unrounded = Vec::new();
        if let Some(mesh) = source.geometry.mesh()
            && (has_seams && !usage.stands_as_it_is() && !source.geometry.is_f32(anchor))
        {
            let vertices = 0..mesh.vertices() as u32;
            unrounded.extend(vertices.map(|vertex| (mesh.position(vertex) - anchor).to_array()));
        }
        let form = source.geometry.narrow(anchor, scene);
        (anchor, Prototype { form, core, unrounded, object: source.object })
    };
    let (anchors, prototypes) = sources.into_par_iter().zip(&usages).map(narrow).unzip();
    (layout.origin, layout.anchors) = (origin, anchors);
    layout.core = Region { center: core.center - origin, ..core };
    prototypes
}

/// Where most primitives lie. Planes are everywhere, so they count only if there is nothing else.
fn core(sources: &[Source], usages: &[Usage], layout: &Layout) -> Region {
    let only_planes = sources.iter().all(|source| source.geometry.is_plane());
    let mut seen = vec![0_usize; usages.len()];
    let regions = layout.instances().filter_map(|instance| {
        let (geometry, usage) =
            (&sources[instance.prototype].geometry, &usages[instance.prototype]);
        let stride = (usage.instances / SAMPLES) | 1;
        seen[instance.prototype] += 1;
        let counts =
            seen[instance.prototype].is_multiple_of(stride) && geometry.is_plane() == only_planes;
        counts.then(|| {
            (usage.core.transformed(&instance.transform), (stride * geometry.primitives()) as f64)
        })
    });
    Region::core(regions).unwrap_or_default()
}

/// What to subtract from a source's coordinates. `scene` is the scene's core in them.
fn anchor(source: &Source, usage: &Usage, origin: DVec3, scene: Region) -> DVec3 {
    let Usage { core, .. } = *usage;
    if !usage.stands_as_it_is() {
        return if source.geometry.is_plane() { scene.origin() } else { core.origin() };
    }
    let is_near = core.reach(origin) <= FAR * core.size || core.size == 0.0;
    if is_near || source.geometry.is_plane() || source.geometry.is_f32(origin) {
        return origin;
    }
    // It keeps its shape as an instance, with a translation that f32 holds.
    origin + (core.center - origin).as_vec3().as_dvec3()
}

/// A warning if the origin cannot serve all the geometry, because some lies too far from the rest.
fn coarseness(
    sources: &[Source],
    usages: &[Usage],
    layout: &Layout,
    origin: DVec3,
) -> Option<String> {
    let mut instances = layout.instances().step_by((layout.instances().len() / SAMPLES) | 1);
    instances.find_map(|instance| {
        let (geometry, usage) = (&sources[instance.prototype].geometry, &usages[instance.prototype]);
        let samples = geometry.samples(Region::samples_for_each(sources.len()));
        let placed = samples.iter().map(|region| region.transformed(&instance.transform));
        let coarse = placed.filter(|region| region.reach(origin) > TOO_FAR * region.size);
        let distances: Vec<f64> = coarse.map(|region| region.reach(origin)).collect();
        let distance = distances.iter().copied().fold(0.0, f64::max) as f32;
        let is_untouched = || origin == DVec3::ZERO && usage.stands_as_it_is() && geometry.is_f32(origin);
        // A few stray faces do not matter.
        (8 * distances.len() > samples.len() && !geometry.is_plane() && !is_untouched()).then(|| {
            format!(
                "{}: small geometry lies {distance:.0} from the scene's origin, where positions are \
                 held only to {}; load what lies there as a scene of its own",
                layout.name(instance.object),
                distance.next_up() - distance
            )
        })
    })
}
