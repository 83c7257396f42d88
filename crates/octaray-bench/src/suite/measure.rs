//! The four parts of the benchmark.

use std::hint::black_box;
use std::time::Instant;

use octaray::{Isa, Kernel, Scene};
use xxhash_rust::xxh3::xxh3_64;

use super::heat::HeatMap;
use super::race::{Race, Setup, Trace, batch_call};
use super::report::{Described, Row, Size, TestRow, Tree, Work};
use super::{Input, Report};
use crate::{Error, Interval, Mesh, Pairs, Question, RaySet, Test, View, Workload, interleave};

/// How often a timed pass goes through the [`Pairs`].
const SWEEPS: usize = 300;
/// Scaling over mesh size thins its rays by this further factor, as it has many passes to make.
const SIZE_THINNING: usize = 2;
/// Over so many rays with over so many tests each would take hours.
const TOO_MANY: u64 = 10_000;

impl Report {
    /// Times the plan's kernels on each workload, and counts what they do.
    pub fn measure_kernels(
        &mut self,
        input: &Input,
        workloads: &[Workload],
        progress: &dyn Fn(f64),
    ) -> Result<(), Error> {
        self.measure_kernels_with(input, workloads, &batch_call, progress)
    }

    fn measure_kernels_with(
        &mut self,
        input: &Input,
        workloads: &[Workload],
        trace: Trace,
        progress: &dyn Fn(f64),
    ) -> Result<(), Error> {
        let setups = self.setups();
        let first = self.results.len();
        for (index, work) in workloads.iter().enumerate() {
            if let Some(note) = why_not(input, work) {
                self.notes.push(note);
                continue;
            }
            let progress = part(progress, index, workloads.len());
            let race = Race::run(input.scene, work, &setups, self.plan.rounds, trace, &progress)?;
            let rows = rows(input, work, &race, |setup| Setup { kernel: Kernel::Scalar, ..setup });
            for (row, &setup) in rows.into_iter().zip(&setups) {
                self.results.push(Row { work: Some(count(input.scene, work, setup)), ..row });
            }
        }
        self.inputs.push(Described {
            name: input.name.into(),
            hash: hex(input.hash),
            tree: tree(input),
            heat_map: input.view.map(|view| HeatMap::new(input.scene, &view)).transpose()?,
            rows: first..self.results.len(),
        });
        Ok(())
    }

    /// Times `auto` on the first and last workload, at 1, 2, 4... threads up to the core count.
    pub fn measure_threads(
        &mut self,
        input: &Input,
        workloads: &[Workload],
        progress: &dyn Fn(f64),
    ) -> Result<(), Error> {
        let (cores, isa) = (self.machine.cores, self.isa());
        let counts =
            (0..).map(|power| 1 << power).take_while(|&count| count < cores).chain([cores]);
        let setups: Vec<_> =
            counts.map(|threads| Setup { kernel: Kernel::Auto, isa, threads }).collect();
        let mut rest = workloads.iter().filter(|work| why_not(input, work).is_none());
        let ends: Vec<_> = [rest.next(), rest.next_back()].into_iter().flatten().collect();
        for (index, work) in ends.iter().enumerate() {
            let progress = part(progress, index, ends.len());
            let race =
                Race::run(input.scene, work, &setups, self.plan.rounds, &batch_call, &progress)?;
            self.thread_scaling
                .extend(rows(input, work, &race, |setup| Setup { threads: 1, ..setup }));
        }
        Ok(())
    }

    /// Times `scalar`, `simd8` and `auto` on one shape, tessellated to each of the plan's sizes.
    pub fn measure_sizes(&mut self, progress: &dyn Fn(f64)) -> Result<(), Error> {
        let (plan, isa) = (&self.plan, self.isa());
        let setups = [Kernel::Scalar, Kernel::Simd8, Kernel::Auto].map(|kernel| Setup {
            kernel,
            isa,
            threads: 1,
        });
        // Neither set depends on the tessellation, so every size gets the same rays.
        let mut workloads = Vec::new();
        for (index, &size) in plan.sizes.iter().enumerate() {
            let mesh = Mesh::knot(size);
            let start = Instant::now();
            let scene = Scene::from_mesh(&mesh.positions, &mesh.triangles)?;
            let build_seconds = start.elapsed().as_secs_f64();
            let input =
                Input { name: "knot", hash: mesh.hash(), scene: &scene, build_seconds, view: None };
            if workloads.is_empty() {
                let (view, sets) =
                    (View::outside(&scene.bounds()), [RaySet::Primary, RaySet::Random]);
                let whole = Workload::standard(&scene, &view, &sets, plan.seed)?;
                workloads
                    .extend(whole.iter().map(|work| work.thinned(plan.thinning * SIZE_THINNING)));
            }
            let mut results = Vec::new();
            for (set, work) in workloads.iter().enumerate() {
                let progress = part(progress, 2 * index + set, 2 * plan.sizes.len());
                let race = Race::run(&scene, work, &setups, plan.rounds, &batch_call, &progress)?;
                results.extend(rows(&input, work, &race, |_| setups[0]));
            }
            self.size_scaling.push(Size { tree: tree(&input), results });
        }
        Ok(())
    }

    /// Times the triangle test and the slab test alone, at each width.
    pub fn measure_tests(&mut self, progress: &dyn Fn(f64)) {
        let pairs = Pairs::default();
        let cases: Vec<_> =
            unique(&self.plan.isas).flat_map(|isa| Test::ALL.map(|test| (isa, test))).collect();
        for (index, &(isa, test)) in cases.iter().enumerate() {
            let seconds = interleave(Pairs::WIDTHS.len(), self.plan.rounds, |width| {
                let start = Instant::now();
                black_box(pairs.sweep(test, Pairs::WIDTHS[width], isa, SWEEPS));
                start.elapsed().as_secs_f64()
            });
            let rate = |width: usize| {
                Interval::millions_per_second(Pairs::COUNT * SWEEPS, &seconds[width])
            };
            self.tests.extend(Pairs::WIDTHS.iter().enumerate().map(|(width, &lanes)| TestRow {
                test: test.name(),
                lanes,
                isa: isa.name(),
                mtests_per_second: rate(width),
                speedup: rate(width).median / rate(0).median,
            }));
            progress((index + 1) as f64 / cases.len() as f64);
        }
    }

    /// The back end of the parts that take only one.
    fn isa(&self) -> Isa {
        self.plan.isas.last().copied().unwrap_or_default()
    }

    /// From `scalar` to `auto`, for each back end and thread count.
    fn setups(&self) -> Vec<Setup> {
        let mut kernels = Kernel::ALL.to_vec();
        kernels.retain(|kernel| *kernel == Kernel::Scalar || self.plan.kernels.contains(kernel));
        kernels.sort_by_key(|&kernel| kernel == Kernel::Auto);
        let mut setups = Vec::new();
        for isa in unique(&self.plan.isas) {
            for threads in unique(&self.plan.threads) {
                setups.extend(kernels.iter().map(|&kernel| Setup { kernel, isa, threads }));
            }
        }
        setups
    }
}

/// Why a workload is not timed.
fn why_not(&Input { name: input, scene, .. }: &Input, work: &Workload) -> Option<String> {
    let Workload { name, rays, question } = work;
    if rays.is_empty() {
        return Some(format!("{input} has no {name} rays to time; does the camera see it?"));
    }
    let rays = rays.iter().copied().step_by(rays.len().div_ceil(31)).collect();
    let sample = Workload { name: name.clone(), question: *question, rays };
    let Work { boxes_per_ray, primitives_per_ray, .. } =
        count(scene, &sample, Setup { kernel: Kernel::Auto, isa: Isa::best(), threads: 1 });
    let tests = (boxes_per_ray + primitives_per_ray) as u64;
    (tests.min(work.rays.len() as u64) > TOO_MANY).then(|| {
        format!(
            "the {name} rays of {input} take about {tests} tests each, and are left out; \
             a file of up to {TOO_MANY} such rays can be timed"
        )
    })
}

/// The progress of step `index` of `steps`, as progress of the whole.
fn part(progress: &dyn Fn(f64), index: usize, steps: usize) -> impl Fn(f64) {
    move |share| progress((index as f64 + share) / steps as f64)
}

fn unique<T: Copy + PartialEq>(items: &[T]) -> impl Iterator<Item = T> {
    items.iter().enumerate().filter(|&(i, item)| !items[..i].contains(item)).map(|(_, &item)| item)
}

fn hex(hash: u64) -> String {
    format!("{hash:016x}")
}

fn tree(input: &Input) -> Tree {
    let stats = input.scene.stats();
    Tree {
        primitives: stats.primitives,
        nodes: stats.nodes,
        depth: stats.depth,
        bvh_bytes: stats.bytes,
        bytes_per_primitive: stats.bytes as f64 / stats.primitives.max(1) as f64,
        build_seconds: input.build_seconds,
    }
}

/// One row for each timing, with its speed-up over the setup that `control` names for it.
fn rows(input: &Input, work: &Workload, race: &Race, control: impl Fn(Setup) -> Setup) -> Vec<Row> {
    let rays_hash = hex(xxh3_64(bytemuck::cast_slice(&work.rays)));
    let rows = race.timings.iter().map(|timing| Row {
        input: input.name.into(),
        input_hash: hex(input.hash),
        rays: work.name.clone(),
        rays_hash: rays_hash.clone(),
        ray_count: work.rays.len(),
        query: work.question,
        hit_rate: race.hit_rate,
        kernel: timing.setup.kernel.name(),
        isa: timing.setup.isa.name(),
        threads: timing.setup.threads,
        mrays_per_second: timing.mrays,
        speedup: race.speedup(timing, control(timing.setup)),
        noisy: timing.mrays.is_some_and(|mrays| mrays.is_noisy()),
        mismatches: timing.mismatches,
        work: None,
        baseline: None,
    });
    rows.collect()
}

fn count(scene: &Scene, work: &Workload, setup: Setup) -> Work {
    let counts = match work.question {
        Question::Closest => setup.query(scene).count_closest_hits(&work.rays),
        Question::Any => setup.query(scene).count_any_hits(&work.rays),
    };
    let per_ray = |count: u64| count as f64 / work.rays.len() as f64;
    Work {
        nodes_per_ray: per_ray(counts.node_visits),
        boxes_per_ray: per_ray(counts.box_tests),
        primitives_per_ray: per_ray(counts.primitive_tests),
        lane_use: counts.lanes_used as f64 / counts.lanes_issued.max(1) as f64,
        exact_share: per_ray(counts.exact_rays),
    }
}

#[cfg(test)]
mod tests;
