//! Changes since an earlier run.

use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Report;
use crate::{Interval, Question};

/// Two runs of one program differ by this much, through memory placement and clock speed, even
/// when each has narrow intervals.
const LEAST_CHANGE: f64 = 0.05;

/// An earlier run. It deserialises from the JSON of a [`Report`].
#[derive(Deserialize)]
pub struct Baseline {
    machine: Machine,
    results: Vec<Row>,
}

#[derive(Deserialize)]
struct Machine {
    cpu: String,
}

#[derive(Deserialize)]
struct Row {
    input_hash: String,
    rays_hash: String,
    query: Question,
    kernel: String,
    isa: String,
    threads: usize,
    mrays_per_second: Option<Interval>,
}

#[derive(Clone, Copy, Serialize)]
pub(super) struct Change {
    /// The new median throughput over the old.
    ratio: f64,
    pub(super) verdict: Verdict,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Faster,
    Slower,
    Same,
}

impl Change {
    fn between(old: Interval, new: Interval) -> Change {
        let ratio = new.median / old.median;
        let verdict = if new.low > old.high && ratio > 1.0 + LEAST_CHANGE {
            Verdict::Faster
        } else if new.high < old.low && ratio < 1.0 - LEAST_CHANGE {
            Verdict::Slower
        } else {
            Verdict::Same
        };
        Change { ratio, verdict }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = match self.verdict {
            Verdict::Faster => " faster",
            Verdict::Slower => " slower",
            Verdict::Same => "",
        };
        write!(f, "{:+.0}%{word}", 100.0 * (self.ratio - 1.0))
    }
}

impl Report {
    /// Holds each kernel's result against the baseline's for the same scene, rays and settings.
    /// A change counts if the intervals are apart and the medians differ by more than 5%.
    pub fn compare_with(&mut self, baseline: &Baseline) {
        let earlier: HashMap<_, _> = (baseline.results.iter())
            .filter_map(|row| {
                let work = (&*row.input_hash, &*row.rays_hash, row.query);
                Some(((work, &*row.kernel, &*row.isa, row.threads), row.mrays_per_second?))
            })
            .collect();
        for row in &mut self.results {
            let work = (&*row.input_hash, &*row.rays_hash, row.query);
            let old = earlier.get(&(work, row.kernel, row.isa, row.threads));
            row.baseline =
                old.zip(row.mrays_per_second).map(|(&old, new)| Change::between(old, new));
        }

        let unmatched = self.results.iter().filter(|row| row.baseline.is_none()).count();
        if unmatched > 0 {
            self.notes.push(format!(
                "{unmatched} of {} results have no match in the baseline, which needs the same \
                 input, rays (camera, seed, --quick), kernel, back end and threads",
                self.results.len()
            ));
        }
        if baseline.machine.cpu != self.machine.cpu {
            self.notes.push(format!(
                "the baseline is from another processor, {:?}",
                baseline.machine.cpu
            ));
        }
    }
}
