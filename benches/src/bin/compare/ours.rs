//! Octaray, through its public interface alone.

use anyhow::Result;
use octaray::{Geometry, Isa, Kernel, Object, Quality, Query, Scene};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::cases::Content;
use crate::clock::Clock;
use crate::contenders::{Build, Built, Calls, Tracer, one_by_one};

struct Ours {
    scene: Scene,
    two_threads: ThreadPool,
}

pub(crate) fn scene(content: &Content, quality: Quality) -> Result<Scene, octaray::Error> {
    let build = |mesh: &octaray_bench::Mesh| {
        Geometry::mesh_with_quality(&mesh.positions, &mesh.triangles, quality)
    };
    match content {
        Content::Mesh(mesh) => Scene::new([build(mesh)?]),
        Content::Spheres(spheres) => Scene::new([Geometry::spheres(spheres)?]),
        Content::Instances(mesh, transforms) => {
            let shared = build(mesh)?;
            Scene::new(transforms.iter().map(|&place| Object::new(shared.clone()).transform(place)))
        }
    }
}

pub(crate) fn build(content: &Content, quality: Quality, clock: Clock) -> Result<Build<'static>> {
    let (seconds, scene) = clock.time(|| scene(content, quality));
    let ours =
        Ours { scene: scene?, two_threads: ThreadPoolBuilder::new().num_threads(2).build()? };
    Ok(Build { seconds, bytes: ours.scene.stats().bytes, tree: Box::new(ours) })
}

fn batch<'a>(name: &str, query: Query<'a>) -> Tracer<'a> {
    Tracer::new(name, move |work, answers, clock| {
        clock.time(|| answers.trace(query.sequential(), &work.rays)).0
    })
}

impl Built for Ours {
    fn tracers(&self, calls: Calls) -> Vec<Tracer<'_>> {
        let (scene, query) = (&self.scene, self.scene.query());
        match calls {
            Calls::Default => vec![batch("auto", query)],
            Calls::Portable => vec![batch("portable", query.isa(Isa::PORTABLE))],
            Calls::Fixed => (Kernel::ALL.into_iter().filter(|&kernel| kernel != Kernel::Auto))
                .map(|kernel| batch(kernel.name(), query.kernel(kernel)))
                .collect(),
            Calls::TwoThreads => vec![Tracer::new("two threads", move |work, answers, clock| {
                self.two_threads.install(|| clock.time(|| answers.trace(query, &work.rays)).0)
            })],
            Calls::Single => vec![Tracer::new("single", move |work, answers, clock| {
                let (closest, any) = (|r: &_| scene.closest_hit(r), |r: &_| scene.any_hit(r));
                clock.time(|| one_by_one(&work.rays, answers, closest, any)).0
            })],
        }
    }
}
