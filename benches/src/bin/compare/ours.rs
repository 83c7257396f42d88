//! Octaray, through its public interface alone.

use anyhow::Result;
use octaray::{Candidate, Geometry, Isa, Kernel, Object, Quality, Query, Scene};
use octaray_bench::{Answers, Mesh};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::cases::{Content, is_kept};
use crate::clock::Clock;
use crate::contenders::{Build, Built, Calls, Tracer, one_by_one};

/// The rays in a small batch.
const SMALL: usize = 64;

struct Ours {
    scene: Scene,
    has_cutouts: bool,
    two_threads: ThreadPool,
}

pub(crate) fn geometry(mesh: &Mesh, quality: Quality) -> Result<Geometry, octaray::Error> {
    Geometry::mesh_with_quality(&mesh.positions, &mesh.triangles, quality)
}

pub(crate) fn scene(content: &Content, quality: Quality) -> Result<Scene, octaray::Error> {
    let build = |mesh| geometry(mesh, quality);
    match content {
        Content::Mesh(mesh) | Content::Terrain(mesh) | Content::Cutouts(mesh) => {
            Scene::merged([build(mesh)?])
        }
        Content::Spheres(spheres) => Scene::merged([Geometry::spheres(spheres)?]),
        Content::Parts(parts) => {
            let objects = (parts.iter())
                .map(|part| Ok(Object::new(build(&part.mesh)?).transform_f64(part.transform)));
            Scene::merged(objects.collect::<Result<Vec<_>, octaray::Error>>()?)
        }
        Content::Instances(meshes, places) => {
            let shared = meshes.iter().map(build).collect::<Result<Vec<_>, _>>()?;
            Scene::merged(
                places.iter().map(|&(mesh, at)| Object::new(shared[mesh].clone()).transform(at)),
            )
        }
    }
}

/// The query that a scene is traced with.
pub(crate) fn query(scene: &Scene, has_cutouts: bool) -> Query<'_> {
    const KEPT: &(dyn Fn(&Candidate) -> bool + Sync) =
        &|candidate| is_kept(candidate.hit.primitive);
    if has_cutouts { scene.query().filter(KEPT) } else { scene.query() }
}

pub(crate) fn build(content: &Content, quality: Quality, clock: Clock) -> Result<Build<'static>> {
    let (seconds, scene) = clock.time(|| scene(content, quality));
    let has_cutouts = matches!(content, Content::Cutouts(_));
    let ours = Ours {
        scene: scene?,
        has_cutouts,
        two_threads: ThreadPoolBuilder::new().num_threads(2).build()?,
    };
    Ok(Build { seconds, bytes: ours.scene.stats().bytes, tree: Box::new(ours) })
}

fn batch<'a>(name: &str, query: Query<'a>) -> Tracer<'a> {
    Tracer::new(name, move |work, answers, clock| {
        clock.time(|| answers.trace(query.sequential(), &work.rays)).0
    })
}

impl Built for Ours {
    fn tracers(&self, calls: Calls) -> Vec<Tracer<'_>> {
        let query = query(&self.scene, self.has_cutouts);
        match calls {
            Calls::Default => vec![batch("auto", query)],
            Calls::Portable => vec![batch("portable", query.isa(Isa::PORTABLE))],
            Calls::Fixed => (Kernel::ALL.into_iter().filter(|&kernel| kernel != Kernel::Auto))
                .map(|kernel| batch(kernel.name(), query.kernel(kernel)))
                .collect(),
            Calls::TwoThreads => vec![Tracer::new("two threads", move |work, answers, clock| {
                self.two_threads.install(|| clock.time(|| answers.trace(query, &work.rays)).0)
            })],
            Calls::Small => vec![Tracer::new("small", move |work, answers, clock| {
                let (query, batches) = (query.sequential(), work.rays.chunks(SMALL));
                let mut own = Vec::new();
                let seconds = clock.time(|| match answers {
                    Answers::Closest(hits) => {
                        batches.zip(hits.chunks_mut(SMALL)).for_each(|(rays, hits)| {
                            query.closest_hits_into(rays, &mut own);
                            hits.copy_from_slice(&own);
                        })
                    }
                    Answers::Any(flags) => {
                        batches.zip(flags.chunks_mut(SMALL)).for_each(|(rays, flags)| {
                            query
                                .write_any_hits(rays, flags)
                                .expect("there is a flag for each ray");
                        })
                    }
                });
                seconds.0
            })],
            Calls::Single => vec![Tracer::new("single", move |work, answers, clock| {
                let (closest, any) = (|r: &_| query.closest_hit(r), |r: &_| query.any_hit(r));
                clock.time(|| one_by_one(&work.rays, answers, closest, any)).0
            })],
        }
    }
}
