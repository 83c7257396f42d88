//! The report as one page, with no scripts and nothing to fetch. `maud` escapes every value.

mod charts;
mod words;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::charts::{Bar, Series};
use super::Report;
use super::columns::{self, GLOSSARY, Table};
use super::heat::{self, HeatMap};
use super::report::{Described, Row, by_ray_set};
use crate::RaySet;

const STYLE: &str = "
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif;
  --faint: light-dark(#59636e, #9aa4b0); --rule: light-dark(#d8dde3, #363c45);
  --control: #8d96a0; --simd: #4a90d9; --auto: #e8833a; --bad: light-dark(#c62828, #ff8a80);
  --good: light-dark(#1a7f37, #56d364) }
body { max-width: 74rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere;
  font-variant-numeric: tabular-nums }
h2 { margin: 2.5rem 0 .2rem; padding-top: 1rem; border-top: 1px solid var(--rule) }
h1, h3, p { margin: .2rem 0 } h3 { font-size: 1rem }
.lead { margin: .6rem 0; font-size: 1.15rem }
.faint, dd { color: var(--faint) } figure .faint { font-size: .85rem }
.warning { margin: .6rem 0; padding: .3rem .8rem; border-left: 4px solid var(--bad) }
.grid { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(21rem, 100%), 1fr));
  gap: 1.6rem 2.4rem; margin: 1.2rem 0 }
figure { margin: 0 } figcaption { margin-bottom: .4rem }
.control { color: var(--control) } .simd { color: var(--simd) } .auto { color: var(--auto) }
.faster { color: var(--good) } .slower { color: var(--bad) }
.bars { display: grid; grid-template-columns: auto 1fr auto auto auto; gap: .35rem .55rem;
  align-items: center; font-size: .87rem; white-space: nowrap }
.bars svg { width: 100%; height: 1.05rem } .bars .figure { text-align: right }
.bars rect { fill: currentColor } .bars line { stroke: CanvasText; stroke-width: 1.5 }
.plot { width: 100%; overflow: visible } .plot text { font-size: 11px; fill: var(--faint) }
.plot line { stroke: var(--rule) } .plot circle, .plot g text { fill: currentColor }
.plot polyline, .plot g line { fill: none; stroke: currentColor; stroke-width: 2 }
.heat { display: flex; gap: .5rem; font-size: .85rem } .heat img { width: 78%; height: auto }
.ramp { width: .8rem } .ends { display: flex; flex-direction: column; justify-content: space-between }
summary { cursor: pointer } details { overflow-x: auto } details h3 { margin-top: 1rem }
table { border-collapse: collapse; margin: .4rem 0; font-size: .87rem; white-space: nowrap }
th, td { padding: .15rem .7rem; text-align: right; border-bottom: 1px solid var(--rule) }
.label { text-align: left }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .1rem 1rem } dd { margin: 0 }
";

impl Report {
    /// The results as a self-contained HTML page with charts.
    pub fn html(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { "Octaray benchmark" }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    h1 { "Octaray benchmark" }
                    @if let Some(conclusion) = words::conclusion(self) { p.lead { (conclusion) } }
                    @for line in columns::machine(self) { p.faint { (line) } }
                    @if let Some(command) = &self.command { p.faint { code { (command) } } }
                    @if let Err(mismatch) = self.verdict() {
                        p.warning { strong { "Failed: " } (mismatch) }
                    }
                    @for warning in self.warnings() { p.warning { "Warning: " (warning) } }
                    @for input in &self.inputs { (self.input_section(input)) }
                    @if !self.tests.is_empty() { (self.tests_section()) }
                    @if !self.thread_scaling.is_empty() { (self.threads_section()) }
                    @if !self.size_scaling.is_empty() { (self.sizes_section()) }
                    h2 { "The kernels" }
                    dl { @for (name, about) in words::KERNELS { dt { (name) } dd { (about) } } }
                    (self.ray_sets_section())
                    h2 { "How to read this" }
                    p {
                        "All kernels trace the same rays through the same tree, taking turns after "
                        "a warm-up. A timing counts only if every ray's result equals the scalar "
                        "kernel's, bit for bit. Whiskers show the intervals."
                    }
                    dl { @for (term, meaning) in GLOSSARY { dt { (term) } dd { (meaning) } } }
                }
            }
        };
        page.into_string()
    }

    fn input_section(&self, input: &Described) -> Markup {
        let sets: Vec<&[Row]> = by_ray_set(&self.results[input.rows.clone()]).collect();
        html! {
            h2 { (input.name) }
            p.faint { (columns::tree(input)) "; hash " (input.hash) }
            p { "Millions of rays a second, and the speed-up over the scalar kernel." }
            div.grid {
                @for rows in &sets {
                    (figure(&rows[0].rays, &columns::ray_set(&rows[0]), kernel_bars(rows)))
                }
                @if let Some(map) = &input.heat_map {
                    (figure("Traversal cost", "boxes and primitives tested for each camera ray", heat_map(map)))
                }
            }
            details open[self.inputs.len() == 1] {
                summary { "Intervals and work for each ray" }
                @for rows in &sets {
                    h3 { (rows[0].rays) }
                    (table(columns::kernels(rows)))
                }
            }
        }
    }

    fn ray_sets_section(&self) -> Markup {
        let is_used = |set: &&RaySet| self.results.iter().any(|row| row.rays == set.name());
        let sets = Vec::from_iter(RaySet::ALL.iter().filter(is_used));
        html! {
            @if !sets.is_empty() {
                h2 { "The rays" }
                dl { @for set in sets { dt { (set) } dd { (set.about()) } } }
            }
        }
    }

    fn tests_section(&self) -> Markup {
        let charts = self.tests.chunk_by(|a, b| (a.test, a.isa) == (b.test, b.isa)).map(|rows| {
            let bars = rows.iter().map(|row| Bar {
                label: format!("{}-wide", row.lanes),
                class: if row.lanes == 1 { "control" } else { "simd" },
                value: Some(row.mtests_per_second),
                figures: columns::rate(row.mtests_per_second, Some(row.speedup)),
                change: None,
            });
            figure(rows[0].test, rows[0].isa, charts::bars(bars.collect()))
        });
        let about =
            "Millions of tests a second on data in the cache, and the speed-up over one lane.";
        section("The intersection tests alone", about, charts, columns::tests(self))
    }

    fn threads_section(&self) -> Markup {
        let charts = by_ray_set(&self.thread_scaling).map(|rows| {
            let bars = rows.iter().map(|row| bar(row, columns::counted(row.threads, "thread")));
            figure(&rows[0].rays, &rows[0].input, charts::bars(bars.collect()))
        });
        let about = "Millions of rays a second with auto, and the speed-up over one thread.";
        section("Scaling over threads", about, charts, columns::threads(self))
    }

    fn sizes_section(&self) -> Markup {
        let sizes = &self.size_scaling;
        let ticks: Vec<_> =
            sizes.iter().map(|size| columns::grouped(size.tree.primitives)).collect();
        let charts = by_ray_set(&sizes[0].results).map(|rows| {
            let series = rows.iter().map(|row| {
                let same = |other: &&Row| (&other.rays, other.kernel) == (&row.rays, row.kernel);
                let values =
                    sizes.iter().map(|size| size.results.iter().find(same)?.mrays_per_second);
                Series { label: row.kernel, class: class(row), values: values.collect() }
            });
            figure(&rows[0].rays, "by number of triangles", charts::lines(&ticks, series.collect()))
        });
        let about = "Millions of rays a second on one knot, tessellated ever more finely.";
        section("Scaling over mesh size", about, charts, columns::sizes(self))
    }
}

fn section(title: &str, about: &str, charts: impl Iterator<Item = Markup>, all: Table) -> Markup {
    html! {
        h2 { (title) }
        p { (about) }
        div.grid { @for chart in charts { (chart) } }
        details { summary { "Table" } (table(all)) }
    }
}

fn figure(title: &str, caption: &str, content: Markup) -> Markup {
    html! { figure { figcaption { h3 { (title) } span.faint { (caption) } } (content) } }
}

fn class(row: &Row) -> &'static str {
    match row.kernel {
        "scalar" => "control",
        "auto" => "auto",
        _ => "simd",
    }
}

fn bar(row: &Row, label: String) -> Bar {
    let (value, change) = (row.mrays_per_second, row.baseline);
    Bar { label, class: class(row), value, figures: columns::speed(row), change }
}

fn kernel_bars(rows: &[Row]) -> Markup {
    charts::bars(rows.iter().map(|row| bar(row, columns::label(row, rows))).collect())
}

fn heat_map(map: &HeatMap) -> Markup {
    let stops = (0..9).map(|stop| {
        let [r, g, b] = map.scale.color(f64::from(map.scale.top()) * f64::from(stop) / 8.0);
        format!("#{r:02x}{g:02x}{b:02x}")
    });
    let stops = stops.collect::<Vec<_>>().join(",");
    html! {
        div.heat {
            img alt="Heat map of traversal cost" width=(heat::SIDE) height=(heat::SIDE)
                src={ "data:image/png;base64," (BASE64_STANDARD.encode(&map.png)) };
            div.ramp style={ "background:linear-gradient(to top," (stops) ")" } {}
            div.ends { span { (map.scale.top()) "+" } span { (map.scale.top() / 2) } span { "0" } }
        }
    }
}

fn table(Table { header, labels, rows }: Table) -> Markup {
    html! {
        table {
            tr { @for (i, name) in header.iter().enumerate() { th.label[i < labels] { (name) } } }
            @for row in rows {
                tr { @for (i, cell) in row.iter().enumerate() { td.label[i < labels] { (cell) } } }
            }
        }
    }
}
