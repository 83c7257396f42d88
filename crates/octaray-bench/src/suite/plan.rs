//! What to measure, and on what.

use octaray::{Isa, Kernel, Scene};

use crate::View;

/// The settings of a benchmark.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The kernels to time. The scalar kernel, as the control, is timed in any case.
    pub kernels: Vec<Kernel>,
    /// The back ends to time them on.
    pub isas: Vec<Isa>,
    /// The thread counts to time them at.
    pub threads: Vec<usize>,
    /// Timed passes after the warm-up.
    pub rounds: usize,
    /// The standard sets are [thinned](crate::Workload::thinned) by this factor.
    pub thinning: usize,
    /// The seed of the standard sets.
    pub seed: u64,
    /// The triangle counts at which scaling over mesh size is measured.
    pub sizes: Vec<usize>,
}

impl Plan {
    /// Every kernel on the best back end and one thread, over nine rounds of the whole sets.
    pub fn full() -> Plan {
        Plan {
            kernels: Kernel::ALL.to_vec(),
            isas: vec![Isa::best()],
            threads: vec![1],
            rounds: 9,
            thinning: 1,
            seed: 0,
            sizes: vec![1 << 10, 1 << 13, 1 << 16, 1 << 19, 1 << 22],
        }
    }

    /// The same kernels over five rounds of a quarter of the rays, and smaller meshes for scaling.
    pub fn quick() -> Plan {
        Plan { rounds: 5, thinning: 4, sizes: vec![1 << 10, 1 << 14, 1 << 18], ..Plan::full() }
    }
}

/// A scene to measure.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// What the report calls it.
    pub name: &'a str,
    /// Identifies its contents, so that a baseline is held only against the same scene.
    pub hash: u64,
    /// The scene, whose tree all kernels share.
    pub scene: &'a Scene,
    /// How long the tree took to build.
    pub build_seconds: f64,
    /// The camera of the heat map, if one is wanted.
    pub view: Option<View>,
}
