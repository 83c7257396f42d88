//! Times kernels in turns, and checks every pass against the scalar kernel.

use std::collections::BTreeMap;
use std::time::Instant;

use octaray::{Isa, Kernel, Query, Ray, Scene};
use rayon::ThreadPoolBuilder;

use crate::{Answers, Error, Interval, Workload, interleave};

/// One way to trace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Setup {
    pub(super) kernel: Kernel,
    pub(super) isa: Isa,
    pub(super) threads: usize,
}

impl Setup {
    pub(super) fn query(self, scene: &Scene) -> Query<'_> {
        scene.query().kernel(self.kernel).isa(self.isa)
    }
}

/// The call that is timed. Tests pass a faulty one.
pub(super) type Trace<'a> = &'a (dyn Fn(Setup, &Scene, &[Ray], &mut Answers) + Sync);

/// The library's batch call. One thread is the caller's own, so no hand-over is timed.
pub(super) fn batch_call(setup: Setup, scene: &Scene, rays: &[Ray], answers: &mut Answers) {
    let query = setup.query(scene);
    answers.trace(if setup.threads == 1 { query.sequential() } else { query }, rays);
}

pub(super) struct Timing {
    pub(super) setup: Setup,
    /// `None` if any pass had a mismatch.
    pub(super) mrays: Option<Interval>,
    /// The most in any one pass, the warm-up included.
    pub(super) mismatches: usize,
}

pub(super) struct Race {
    pub(super) hit_rate: f64,
    pub(super) timings: Vec<Timing>,
}

impl Race {
    /// `work` has at least one ray.
    pub(super) fn run(
        scene: &Scene,
        work: &Workload,
        setups: &[Setup],
        rounds: usize,
        trace: Trace,
        progress: &dyn Fn(f64),
    ) -> Result<Race, Error> {
        let mut pools = BTreeMap::new();
        for threads in setups.iter().map(|setup| setup.threads) {
            if threads != 1 && !pools.contains_key(&threads) {
                pools.insert(threads, ThreadPoolBuilder::new().num_threads(threads).build()?);
            }
        }
        let reference = Answers::of(scene.query().kernel(Kernel::Scalar).isa(Isa::PORTABLE), work);
        let mut answers = reference.clone();
        let mut mismatches = vec![0; setups.len()];
        let mut passes = 0;
        let seconds = interleave(setups.len(), rounds, |index| {
            answers.spoil(&reference);
            let mut pass = || {
                let start = Instant::now();
                trace(setups[index], scene, &work.rays, &mut answers);
                start.elapsed().as_secs_f64()
            };
            let seconds = match pools.get(&setups[index].threads) {
                Some(pool) => pool.install(pass),
                None => pass(),
            };
            mismatches[index] = answers.mismatches(&reference).max(mismatches[index]);
            passes += 1;
            progress(passes as f64 / (setups.len() * (rounds + 1)) as f64);
            seconds
        });

        let timing = |((&setup, seconds), mismatches): ((&Setup, Vec<f64>), usize)| {
            let mrays = Interval::millions_per_second(work.rays.len(), &seconds);
            Timing { setup, mrays: (mismatches == 0).then_some(mrays), mismatches }
        };
        Ok(Race {
            hit_rate: reference.hits() as f64 / work.rays.len() as f64,
            timings: setups.iter().zip(seconds).zip(mismatches).map(timing).collect(),
        })
    }

    /// The median throughput of `timing` over that of `control`.
    pub(super) fn speedup(&self, timing: &Timing, control: Setup) -> Option<f64> {
        let control = self.timings.iter().find(|other| other.setup == control)?;
        Some(timing.mrays?.median / control.mrays?.median)
    }
}
