//! The triangle test and the slab test alone, at each width and on each back end.

use criterion::{BenchmarkId, Criterion, Throughput};
use octaray::Isa;
use octaray_bench::{Pairs, Test};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let pairs = Pairs::default();
    let names = ["triangle", "triangle_packet", "slab", "slab_packet"];
    for (test, name) in Test::ALL.into_iter().zip(names) {
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(Pairs::COUNT as u64));
        for isa in Isa::available() {
            for width in Pairs::WIDTHS {
                group.bench_function(BenchmarkId::new(isa.name(), width), |bencher| {
                    bencher.iter(|| pairs.sweep(test, width, isa, 1));
                });
            }
        }
    }
    criterion.final_summary();
}
