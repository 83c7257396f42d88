//! Every kernel on every ray set, on one thread, in a generated interior.

use criterion::{Criterion, SamplingMode, Throughput};
use octaray::{Kernel, Scene};
use octaray_bench::{Answers, Mesh, RaySet, Workload};

fn main() -> Result<(), octaray_bench::Error> {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let [_, (_, hall, view), _] = Mesh::samples();
    let scene = Scene::from_mesh(&hall.positions, &hall.triangles)?;
    for work in Workload::standard(&scene, &view, RaySet::STANDARD, 0)? {
        let work = work.thinned(8);
        let mut answers = Answers::of(scene.query(), &work);
        let mut group = criterion.benchmark_group(&work.name);
        group.sampling_mode(SamplingMode::Flat);
        group.throughput(Throughput::Elements(work.rays.len() as u64));
        for kernel in Kernel::ALL {
            let query = scene.query().kernel(kernel).sequential();
            group.bench_function(kernel.name(), |bencher| {
                bencher.iter(|| answers.trace(query, &work.rays));
            });
        }
    }
    criterion.final_summary();
    Ok(())
}
