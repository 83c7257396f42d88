//! Development tasks, run as `cargo xtask TASK`. Each task is one module.

mod arm_test;
mod bench;
mod cargo;
mod ci;
mod cluster_test;
mod compare;
#[allow(clippy::disallowed_methods, reason = "it compares within a tolerance")]
mod corpus;
mod gallery;
mod render;
mod test;

use clap::Parser;

/// Development tasks for Octaray.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build the release binary and render a picture (the built-in scene by default)
    Render(render::Args),
    /// Render the pictures of the README and the docs
    Gallery(gallery::Args),
    /// Run every test of the workspace
    Test(test::Args),
    /// Check the pinned hashes of hits and pictures on 64-bit Arm, under qemu
    ArmTest(arm_test::Args),
    /// Run what continuous integration runs: rustfmt, clippy, the tests and rustdoc
    Ci,
    /// Check `octaray info` against a folder of files with known measures
    Corpus(corpus::Args),
    /// Test `octaray submit` against a private Slurm (needs root, Slurm and iproute2)
    ClusterTest(cluster_test::Args),
    /// Run the criterion benchmarks
    Bench(bench::Args),
    /// Trace the same rays with Octaray, Embree, obvhs and bvh
    Compare(compare::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Render(args) => render::run(&args),
        Task::Gallery(args) => gallery::run(&args),
        Task::Test(args) => test::run(&args),
        Task::ArmTest(args) => arm_test::run(&args),
        Task::Ci => ci::run(),
        Task::Corpus(args) => corpus::run(&args),
        Task::ClusterTest(args) => cluster_test::run(&args),
        Task::Bench(args) => bench::run(&args),
        Task::Compare(args) => compare::run(&args),
    }
}
