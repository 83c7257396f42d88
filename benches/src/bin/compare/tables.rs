//! The results as Markdown, aligned so that they also read well in a terminal.

use std::collections::BTreeSet;

use comfy_table::Table;
use comfy_table::presets::ASCII_MARKDOWN;
use octaray_bench::{Interval, RaySet};

use crate::contenders::{Comparison, Contender, Tree};
use crate::leaks::Leaks;
use crate::motion::Timing;
use crate::race::{Outcome, Race, Speed};

pub(crate) struct Results<'a> {
    pub(crate) race: &'a Race<'a>,
    pub(crate) outcomes: Vec<Outcome>,
    pub(crate) leaks: Vec<Leaks>,
    pub(crate) timings: Vec<Timing>,
}

impl Results<'_> {
    /// A `brief` one has only the summary of the lesser comparisons.
    pub(crate) fn markdown(&self, brief: bool) -> String {
        let mut blocks = Vec::new();
        if !self.outcomes.is_empty() {
            let measured = |pair: &&Comparison| self.outcomes.iter().any(|case| has(case, pair));
            let (headline, rest): (Vec<_>, Vec<_>) = (self.race.comparisons.iter().copied())
                .filter(measured)
                .partition(|pair| matches!(pair.contender, Contender::Embree | Contender::Welded));
            blocks.extend(headline.iter().map(|pair| self.by_case(pair)));
            if !rest.is_empty() {
                blocks.extend(self.summary());
                blocks.extend(rest.iter().filter(|_| !brief).map(|pair| self.by_case(pair)));
            }
            blocks.extend([self.costs(), self.agreement()]);
        }
        blocks.extend((!self.timings.is_empty()).then(|| self.timings()));
        blocks.extend((!self.leaks.is_empty()).then(|| self.leaks()));
        blocks.join("\n\n")
    }

    fn meshes(&self) -> impl Iterator<Item = &Outcome> {
        self.outcomes.iter().filter(|outcome| outcome.is_mesh)
    }

    /// The ray sets that a comparison was made on.
    fn sets(&self, pair: &Comparison) -> impl Iterator<Item = &RaySet> {
        self.race.sets.iter().filter(|set| pair.sets.contains(set))
    }

    fn header(&self, pair: &Comparison) -> Table {
        table(row("", self.sets(pair).map(RaySet::to_string)))
    }

    /// The ratios of one comparison, for each ray set a list over the meshes.
    fn ratios(&self, pair: &Comparison) -> impl Iterator<Item = Vec<f64>> {
        self.sets(pair).map(|set| {
            let key = (pair.title, set.to_string());
            self.meshes().filter_map(|outcome| outcome.speeds.get(&key)).map(ratio).collect()
        })
    }

    fn by_case(&self, pair: &Comparison) -> String {
        let mut table = self.header(pair);
        let case = |outcome: &Outcome| {
            let speeds = |set: &_| outcome.speeds.get(&(pair.title, format!("{set}")));
            row(&outcome.name, self.sets(pair).map(|set| speeds(set).map_or("-".into(), cell)))
        };
        let meshes = || self.meshes().filter(|outcome| has(outcome, pair));
        table.add_rows(meshes().map(case));
        if meshes().count() > 1 {
            let means =
                self.ratios(pair).map(|ratios| format!("**{:.2}**", geometric_mean(&ratios)));
            table.add_row(row("**geometric mean**", means));
        }
        let others = self.outcomes.iter().filter(|outcome| !outcome.is_mesh && has(outcome, pair));
        table.add_rows(others.map(case));
        format!("**{}**: ratio (Mrays/s of each, fastest call)\n\n{table}", pair.title)
    }

    fn summary(&self) -> Option<String> {
        self.meshes().nth(1)?;
        let is_listed = |pair: &&&Comparison| {
            pair.contender != Contender::Welded && pair.sets == RaySet::STANDARD
        };
        let pairs = self.race.comparisons.iter().filter(is_listed);
        let mut table = self.header(pairs.clone().next()?);
        for pair in pairs {
            let cell = |ratios: Vec<f64>| {
                let lowest = ratios.iter().copied().fold(f64::NAN, f64::min);
                format!("{:.2} ({lowest:.2})", geometric_mean(&ratios))
            };
            table.add_row(row(pair.title, self.ratios(pair).map(cell)));
        }
        Some(format!("**Every comparison**: geometric mean over the meshes (lowest)\n\n{table}"))
    }

    fn trees(&self) -> BTreeSet<Tree> {
        self.outcomes.iter().flat_map(|outcome| outcome.costs.keys().copied()).collect()
    }

    fn costs(&self) -> String {
        let trees = self.trees();
        let names = trees.iter().map(|tree| tree.name().into());
        let mut table = table(row("", ["primitives".into()].into_iter().chain(names)));
        let case = |outcome: &Outcome| {
            let cells = trees.iter().map(|tree| match outcome.costs.get(tree) {
                Some(cost) => {
                    let bytes = cost.bytes as f64 / outcome.primitives as f64;
                    format!("{:.0} ms, {bytes:.0} B", cost.seconds * 1e3)
                }
                None => "-".into(),
            });
            row(&outcome.name, [outcome.primitives.to_string()].into_iter().chain(cells))
        };
        table.add_rows(self.meshes().map(case));
        if trees.contains(&Tree::Embree) && self.meshes().next().is_some() {
            let relative = |tree: &Tree| {
                if *tree == Tree::Welded {
                    return "-".into();
                }
                let (time, bytes): (Vec<f64>, Vec<f64>) = (self.meshes())
                    .map(|outcome| (&outcome.costs[tree], &outcome.costs[&Tree::Embree]))
                    .map(|(a, b)| (a.seconds / b.seconds, a.bytes as f64 / b.bytes as f64))
                    .unzip();
                format!("**{:.2}, {:.2}**", geometric_mean(&time), geometric_mean(&bytes))
            };
            let cells = [String::new()].into_iter().chain(trees.iter().map(relative));
            table.add_row(row("**over Embree, geometric mean**", cells));
        }
        table.add_rows(self.outcomes.iter().filter(|outcome| !outcome.is_mesh).map(case));
        format!("**Building** on all cores: time, and bytes for each primitive\n\n{table}")
    }

    fn agreement(&self) -> String {
        let worst = |tree: Tree| {
            let shares = self.outcomes.iter().filter_map(|outcome| outcome.disagreement.get(&tree));
            format!("{} {:.4}%", tree.name(), 100.0 * shares.copied().fold(0.0, f64::max))
        };
        let shares: Vec<String> = self.trees().into_iter().map(worst).collect();
        format!(
            "Largest share of a ray set on which a call differs from `auto`: {}.",
            shares.join(", ")
        )
    }

    fn timings(&self) -> String {
        let header = ["Octaray", "Embree", "Embree's time over Octaray's"];
        let mut table = table(row("", header.into_iter().map(String::from)));
        for Timing { name, unit: (unit, in_a_second), ours, embree } in &self.timings {
            let time = |seconds: &Interval| {
                let noisy = if seconds.is_noisy() { "?" } else { "" };
                format!("{:.2}{noisy} {unit}", seconds.median * in_a_second)
            };
            let theirs = embree.as_ref().map_or(["-".into(), "-".into()], |(how, seconds)| {
                [
                    format!("{} ({how})", time(seconds)),
                    format!("{:.2}", seconds.median / ours.median),
                ]
            });
            table.add_row(row(name, [time(ours)].into_iter().chain(theirs)));
        }
        format!("**Moving scenes, surfaces and all hits** on one thread\n\n{table}")
    }

    fn leaks(&self) -> String {
        let names = self.leaks[0].escaped.keys().map(|tree| tree.name().into());
        let mut table = table(row("", ["rays".into()].into_iter().chain(names)));
        for leaks in &self.leaks {
            let counts = [&leaks.rays].into_iter().chain(leaks.escaped.values());
            table.add_row(row(&leaks.name, counts.map(usize::to_string)));
        }
        format!("**Leaks**: rays that escape from a closed mesh\n\n{table}")
    }
}

fn has(outcome: &Outcome, pair: &Comparison) -> bool {
    outcome.speeds.keys().any(|key| key.0 == pair.title)
}

fn table(header: Vec<String>) -> Table {
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header(header);
    table
}

fn row(first: &str, rest: impl Iterator<Item = String>) -> Vec<String> {
    let first = first.replace('|', "\\|").replace('<', "\\<");
    [first].into_iter().chain(rest).collect()
}

fn ratio([ours, theirs]: &[Speed; 2]) -> f64 {
    ours.mrays.median / theirs.mrays.median
}

fn cell(sides: &[Speed; 2]) -> String {
    let [ours, theirs] = sides;
    let noisy = if ours.mrays.is_noisy() || theirs.mrays.is_noisy() { "?" } else { "" };
    let call = theirs.call.as_ref().map_or(String::new(), |call| format!(", {call}"));
    let (ratio, ours, theirs) = (ratio(sides), ours.mrays.median, theirs.mrays.median);
    format!("{ratio:.2}{noisy} ({ours:.1} / {theirs:.1}{call})")
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
