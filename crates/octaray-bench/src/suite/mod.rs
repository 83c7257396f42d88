//! All that `octaray bench` measures, and its reports.
//!
//! A [`Report`] starts empty. Each `measure_` method adds one part to it, calling its `progress`
//! with the share done between timed passes.
//!
//! ```
//! use octaray::{Kernel, Scene};
//! use octaray_bench::suite::{Input, Plan, Report};
//! use octaray_bench::{Mesh, RaySet, View, Workload};
//!
//! let mesh = Mesh::knot(1000);
//! let scene = Scene::from_mesh(&mesh.positions, &mesh.triangles)?;
//! let view = View::outside(&scene.bounds());
//! let rays = Workload::standard(&scene, &view, &[RaySet::Random], 0)?[0].thinned(64);
//! let input = Input { name: "knot", hash: 0, scene: &scene, build_seconds: 0.0, view: None };
//!
//! let mut report = Report::new(Plan { kernels: vec![Kernel::Auto], ..Plan::quick() });
//! report.measure_kernels(&input, &[rays], &|_| {})?;
//! report.verdict()?;
//! println!("{}", report.text());
//! # Ok::<(), octaray_bench::Error>(())
//! ```

mod baseline;
mod columns;
mod heat;
mod html;
mod measure;
mod plan;
mod race;
mod report;
mod text;

pub use baseline::Baseline;
pub use plan::{Input, Plan};
pub use report::Report;
