//! The results, in the shape of their JSON.

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use super::Plan;
use super::baseline::Change;
use super::heat::HeatMap;
use crate::{Error, Interval, Machine, Question};

/// A run is noisy if more than this share of its timings are.
const NOISY_SHARE: f64 = 0.25;

/// The results of a benchmark. It serialises to the JSON of `octaray bench`.
pub struct Report {
    /// The command line that made it, if one did.
    pub command: Option<String>,
    pub(super) plan: Plan,
    pub(super) machine: Machine,
    pub(super) inputs: Vec<Described>,
    pub(super) results: Vec<Row>,
    pub(super) tests: Vec<TestRow>,
    pub(super) thread_scaling: Vec<Row>,
    pub(super) size_scaling: Vec<Size>,
    pub(super) notes: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Described {
    pub(super) name: String,
    pub(super) hash: String,
    #[serde(flatten)]
    pub(super) tree: Tree,
    #[serde(skip)]
    pub(super) heat_map: Option<HeatMap>,
    /// Its part of [`Report::results`].
    #[serde(skip)]
    pub(super) rows: std::ops::Range<usize>,
}

#[derive(Serialize)]
pub(super) struct Tree {
    pub(super) primitives: usize,
    pub(super) nodes: usize,
    pub(super) depth: usize,
    pub(super) bvh_bytes: usize,
    pub(super) bytes_per_primitive: f64,
    pub(super) build_seconds: f64,
}

/// One kernel on one ray set.
#[derive(Serialize)]
pub(super) struct Row {
    pub(super) input: String,
    pub(super) input_hash: String,
    pub(super) rays: String,
    pub(super) rays_hash: String,
    pub(super) ray_count: usize,
    pub(super) query: Question,
    pub(super) hit_rate: f64,
    pub(super) kernel: &'static str,
    pub(super) isa: &'static str,
    pub(super) threads: usize,
    pub(super) mrays_per_second: Option<Interval>,
    /// Over the scalar kernel; in the scaling over threads, over one thread.
    pub(super) speedup: Option<f64>,
    pub(super) noisy: bool,
    pub(super) mismatches: usize,
    #[serde(flatten)]
    pub(super) work: Option<Work>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) baseline: Option<Change>,
}

/// What a kernel did for each ray, counted in a pass of its own.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Work {
    pub(super) nodes_per_ray: f64,
    pub(super) boxes_per_ray: f64,
    pub(super) primitives_per_ray: f64,
    pub(super) lane_use: f64,
    pub(super) exact_share: f64,
}

/// An intersection test alone, at one width.
#[derive(Serialize)]
pub(super) struct TestRow {
    pub(super) test: &'static str,
    pub(super) lanes: usize,
    pub(super) isa: &'static str,
    pub(super) mtests_per_second: Interval,
    /// Over one lane.
    pub(super) speedup: f64,
}

#[derive(Serialize)]
pub(super) struct Size {
    #[serde(flatten)]
    pub(super) tree: Tree,
    pub(super) results: Vec<Row>,
}

impl Report {
    /// An empty report on this machine.
    pub fn new(plan: Plan) -> Report {
        Report {
            command: None,
            plan: Plan { rounds: plan.rounds.max(1), ..plan },
            machine: Machine::this(),
            inputs: Vec::new(),
            results: Vec::new(),
            tests: Vec::new(),
            thread_scaling: Vec::new(),
            size_scaling: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Fails if any kernel gave any ray another result than the scalar kernel did.
    pub fn verdict(&self) -> Result<(), Error> {
        self.rows().find(|row| row.mismatches > 0).map_or(Ok(()), |row| {
            Err(Error::Mismatch {
                input: row.input.clone(),
                rays: row.rays.clone(),
                kernel: row.kernel.into(),
                isa: row.isa.into(),
                mismatches: row.mismatches,
            })
        })
    }

    /// What a reader should know before trusting the figures.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.notes.clone();
        let opt_level = self.machine.opt_level;
        if opt_level != "3" {
            warnings.push(format!("built at optimisation level {opt_level}; time a release build"));
        }
        if self.plan.rounds < 5 {
            warnings.push("under five rounds, an interval is only the range of the passes".into());
        }
        if let Some((noisy, all)) = self.noise() {
            warnings.push(format!(
                "the machine was too noisy: {noisy} of {all} intervals are wider than a fifth of \
                 their median; close other programs, or time more rounds or more rays"
            ));
        }
        warnings
    }

    /// How many timings are noisy and how many there are, if too many are.
    fn noise(&self) -> Option<(usize, usize)> {
        let tests = self.tests.iter().map(|row| row.mtests_per_second.is_noisy());
        let flags: Vec<bool> = self.rows().map(|row| row.noisy).chain(tests).collect();
        let noisy = flags.iter().filter(|&&noisy| noisy).count();
        (noisy as f64 > NOISY_SHARE * flags.len() as f64).then_some((noisy, flags.len()))
    }

    fn rows(&self) -> impl Iterator<Item = &Row> {
        let sizes = self.size_scaling.iter().flat_map(|size| &size.results);
        self.results.iter().chain(&self.thread_scaling).chain(sizes)
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut report = serializer.serialize_struct("Report", 11)?;
        report.serialize_field("command", &self.command)?;
        report.serialize_field("machine", &self.machine)?;
        report.serialize_field("rounds", &self.plan.rounds)?;
        report.serialize_field("seed", &self.plan.seed)?;
        report.serialize_field("noisy", &self.noise().is_some())?;
        report.serialize_field("warnings", &self.warnings())?;
        report.serialize_field("inputs", &self.inputs)?;
        report.serialize_field("results", &self.results)?;
        report.serialize_field("tests", &self.tests)?;
        report.serialize_field("thread_scaling", &self.thread_scaling)?;
        report.serialize_field("size_scaling", &self.size_scaling)?;
        report.end()
    }
}

/// Splits rows into those of each ray set. Each race starts with the same setup.
pub(super) fn by_ray_set(rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    let setup = |row: &Row| (row.kernel, row.isa, row.threads);
    let first = rows.first().map(setup);
    rows.chunk_by(move |_, next| Some(setup(next)) != first)
}
