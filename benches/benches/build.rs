//! Building the tree on all cores, at each quality.

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use octaray::{Geometry, Quality};
use octaray_bench::Mesh;

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut group = criterion.benchmark_group("build");
    group.sampling_mode(SamplingMode::Flat);
    let samples = Mesh::samples().map(|(name, mesh, _)| (name, mesh));
    for (name, mesh) in samples.into_iter().chain([("large_knot", Mesh::knot(1 << 20))]) {
        group.throughput(Throughput::Elements(mesh.triangles.len() as u64));
        for quality in Quality::ALL {
            group.bench_function(BenchmarkId::new(name, quality), |bencher| {
                bencher.iter(|| {
                    Geometry::mesh_with_quality(&mesh.positions, &mesh.triangles, quality).unwrap()
                });
            });
        }
    }
    group.finish();
    criterion.final_summary();
}
