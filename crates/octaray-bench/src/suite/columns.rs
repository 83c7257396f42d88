//! The tables and captions that the terminal and the page share.

use super::Report;
use super::report::{Described, Row, by_ray_set};
use crate::{Interval, Question};

/// What the columns of [`kernels`] mean.
pub(super) const GLOSSARY: [(&str, &str); 6] = [
    ("Mrays/s", "median, with its 90% interval; ? marks an interval wider than a fifth of it"),
    ("speed-up", "over scalar on the same tree, rays, back end and threads"),
    ("nodes", "visits for each ray; rays that travel together share a visit"),
    ("boxes, prims", "boxes and triangles (or other primitives) tested for each ray"),
    ("lanes", "share of the SIMD lanes issued that held a live test"),
    ("exact", "share of rays that needed the exact fallback"),
];

pub(super) struct Table {
    pub(super) header: Vec<&'static str>,
    /// How many columns at the left hold words. The rest hold figures.
    pub(super) labels: usize,
    pub(super) rows: Vec<Vec<String>>,
}

/// The rows of one ray set.
pub(super) fn kernels(rows: &[Row]) -> Table {
    let compared = rows.iter().any(|row| row.baseline.is_some());
    let mut header = vec![
        "kernel", "Mrays/s", "interval", "speed-up", "nodes", "boxes", "prims", "lanes", "exact",
    ];
    header.extend(compared.then_some("baseline"));
    let cells = |row: &Row| {
        let mut cells = vec![label(row, rows)];
        cells.extend(speed(row));
        cells.extend(row.work.into_iter().flat_map(|work| {
            [
                format!("{:.1}", work.nodes_per_ray),
                format!("{:.1}", work.boxes_per_ray),
                format!("{:.1}", work.primitives_per_ray),
                format!("{:.0}%", 100.0 * work.lane_use),
                format!("{:.2}%", 100.0 * work.exact_share),
            ]
        }));
        cells
            .extend(compared.then(|| row.baseline.map_or("-".into(), |change| change.to_string())));
        cells
    };
    Table { header, labels: 1, rows: rows.iter().map(cells).collect() }
}

pub(super) fn tests(report: &Report) -> Table {
    let rows = report.tests.iter().map(|row| {
        let labels = [row.test.into(), row.isa.into(), row.lanes.to_string()];
        labels.into_iter().chain(rate(row.mtests_per_second, Some(row.speedup))).collect()
    });
    let header = vec!["test", "back end", "lanes", "Mtests/s", "interval", "speed-up"];
    Table { header, labels: 2, rows: rows.collect() }
}

pub(super) fn threads(report: &Report) -> Table {
    let rows = report.thread_scaling.iter().map(|row| {
        let labels = [row.input.clone(), row.rays.clone(), row.threads.to_string()];
        labels.into_iter().chain(speed(row)).collect()
    });
    let header = vec!["input", "rays", "threads", "Mrays/s", "interval", "speed-up"];
    Table { header, labels: 2, rows: rows.collect() }
}

pub(super) fn sizes(report: &Report) -> Table {
    let mut rows = Vec::new();
    for size in &report.size_scaling {
        for set in by_ray_set(&size.results) {
            let mut cells = vec![
                set[0].rays.clone(),
                grouped(size.tree.primitives),
                figure(size.tree.build_seconds * 1e3),
                format!("{:.1}", size.tree.bytes_per_primitive),
            ];
            cells.extend(set.iter().map(|row| speed(row)[0].clone()));
            rows.push(cells);
        }
    }
    rows.sort_by(|a, b| a[0].cmp(&b[0]));
    let header = vec!["rays", "triangles", "build ms", "bytes each", "scalar", "simd8", "auto"];
    Table { header, labels: 1, rows }
}

/// The kernel, with the back end and the threads where these vary among `rows`.
pub(super) fn label(row: &Row, rows: &[Row]) -> String {
    let mut label = row.kernel.to_owned();
    if rows.iter().any(|other| other.isa != row.isa) {
        label += &format!(", {}", row.isa);
    }
    if rows.iter().any(|other| other.threads != row.threads) {
        label += &format!(", {}", counted(row.threads, "thread"));
    }
    label
}

/// The median, the interval and the speed-up; or, for a timing that does not count, the reason.
pub(super) fn speed(row: &Row) -> [String; 3] {
    match row.mrays_per_second {
        Some(mrays) => rate(mrays, row.speedup),
        None => [format!("{} wrong", row.mismatches), "-".into(), "-".into()],
    }
}

pub(super) fn rate(rate: Interval, speedup: Option<f64>) -> [String; 3] {
    [
        figure(rate.median),
        format!(
            "{}-{}{}",
            figure(rate.low),
            figure(rate.high),
            if rate.is_noisy() { " ?" } else { "" }
        ),
        speedup.map_or("-".into(), |speedup| format!("{speedup:.2}x")),
    ]
}

pub(super) fn machine(report: &Report) -> [String; 2] {
    let (machine, plan) = (&report.machine, &report.plan);
    let isas: Vec<_> = plan.isas.iter().map(|isa| isa.name()).collect();
    let threads = match plan.threads[..] {
        [threads] => counted(threads, "thread"),
        _ => "several thread counts".into(),
    };
    let flags = if machine.rustflags.is_empty() { "" } else { ", " };
    [
        format!(
            "{}, {}; {} on {threads}; medians of {}",
            machine.cpu,
            counted(machine.cores, "core"),
            isas.join(" and "),
            counted(plan.rounds, "round"),
        ),
        format!("Octaray {}, {}{flags}{}", machine.version, machine.compiler, machine.rustflags),
    ]
}

pub(super) fn tree(Described { tree, .. }: &Described) -> String {
    format!(
        "{}, built in {} ms; {}, {:.1} bytes a primitive",
        counted(tree.primitives, "primitive"),
        figure(tree.build_seconds * 1e3),
        counted(tree.nodes, "node"),
        tree.bytes_per_primitive,
    )
}

pub(super) fn ray_set(row: &Row) -> String {
    let query = if row.query == Question::Closest { "closest hit" } else { "any hit" };
    format!("{}, {query}, {:.1}% hit", counted(row.ray_count, "ray"), 100.0 * row.hit_rate)
}

/// About three significant digits.
pub(super) fn figure(value: f64) -> String {
    let decimals = (2.0 - libm::log10(value).floor()).clamp(0.0, 3.0) as usize;
    format!("{value:.decimals$}")
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

pub(super) fn grouped(count: usize) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), count % 1000),
    }
}
