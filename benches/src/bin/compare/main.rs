//! `cargo xtask compare`: the same rays through Octaray and its peers, in one process.
//!
//! The method is described in `docs/comparison.md`.

#![allow(clippy::disallowed_methods, reason = "all contenders run in one process")]

mod all_hits;
mod cases;
mod clock;
mod contenders;
mod crates;
mod embree;
mod leaks;
mod lidar;
mod motion;
mod ours;
mod parts;
mod race;
mod tables;

use std::ffi::CString;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, ValueEnum};
use octaray::Isa;
use octaray_bench::{Machine, Mesh, RaySet};

use crate::cases::{Case, Content, Input};
use crate::clock::Clock;
use crate::contenders::{COMPARISONS, Contender, Tree};
use crate::embree::Embree;
use crate::race::Race;
use crate::tables::Results;

/// Peers round differently at edges. One that differs on a larger share of rays is doing other work.
const MAX_DISAGREEMENT: f64 = 0.002;

/// The same for `obvhs`, which also skips boxes that end before `t = 1e-4`.
const MAX_DISAGREEMENT_OF_OBVHS: f64 = 0.005;

/// Compares Octaray with Embree, obvhs and bvh on the same rays.
#[derive(Parser)]
#[command(bin_name = "cargo xtask compare")]
struct Args {
    /// Meshes, and models in parts [default: generated meshes]
    meshes: Vec<PathBuf>,
    /// The table of cameras [default: a views.tsv beside each mesh]
    #[arg(long, value_name = "FILE")]
    views: Option<PathBuf>,
    /// The mesh, by its file's stem, to cut into parts and to cut holes in [default: the first]
    #[arg(long, value_name = "NAME")]
    cut: Option<String>,
    /// The folder that holds Embree 4.4's lib/
    #[arg(long, env = "EMBREE_PREFIX", value_name = "DIR")]
    embree: Option<PathBuf>,
    /// The settings of Embree's device for tracing, such as max_isa=avx2
    #[arg(long, value_name = "TEXT", default_value = "", conflicts_with = "write")]
    embree_settings: CString,
    /// Change the defaults to `--contenders embree --cases meshes --rays standard --rounds 3`
    #[arg(long)]
    quick: bool,
    /// What to compare [default: all]
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    contenders: Vec<Contender>,
    /// What to compare on [default: all]
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    cases: Vec<Kind>,
    /// Ray sets, or their groups: standard, everyday, hard [default: all]
    #[arg(long, value_delimiter = ',', value_name = "NAME,...", value_parser = RaySet::named)]
    rays: Vec<&'static [RaySet]>,
    /// Timed passes after the warm-up [default: 5 on whole sets, 3 on parts of them]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    rounds: Option<u16>,
    /// Split each triangle in four, N times over
    #[arg(long, value_name = "N", default_value_t = 0)]
    subdivide: u32,
    /// Save the one mesh, subdivided, as binary PLY, and compare nothing
    #[arg(long, value_name = "FILE.ply", conflicts_with = "write")]
    save: Option<PathBuf>,
    /// Count CPU time, which a busy machine disturbs less; leaves out the threads comparison
    #[arg(long, conflicts_with = "write")]
    cpu_time: bool,
    /// Put the tables in docs/comparison.md; with --subdivide, under its large meshes
    #[arg(long, requires = "embree")]
    write: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    /// Each mesh
    Meshes,
    /// Each model in parts, and one mesh cut into its components and into 200 runs
    Parts,
    /// That mesh with half its triangles cut out by a filter
    Cutouts,
    /// 10,000 instances of the first mesh, and of 100 different ones
    Instances,
    /// Refitting and quickly rebuilding the first mesh, frames of a lidar, and surfaces
    Motion,
    /// A height grid, on the hard rays
    Terrain,
    /// All hits of random rays through each mesh
    AllHits,
    /// A million spheres
    Spheres,
    /// Rays at the vertices and edges of a sphere, and of each closed mesh, from inside
    Leaks,
}

impl Args {
    fn wants<T: PartialEq>(&self, chosen: &[T], item: T, when_quick: T) -> bool {
        if chosen.is_empty() { !self.quick || item == when_quick } else { chosen.contains(&item) }
    }

    fn inputs(&self) -> Result<Vec<Input>> {
        let mut inputs: Vec<Input> = self
            .meshes
            .iter()
            .map(|path| Input::load(path, self.views.as_deref()))
            .collect::<Result<_>>()?;
        if inputs.is_empty() {
            inputs = Input::samples();
        }
        for input in inputs.iter_mut().filter(|_| self.subdivide > 0) {
            input.mesh = std::mem::take(&mut input.mesh).subdivided(self.subdivide)?;
            input.parts.clear();
            input.name = format!("{} x {}", input.name, 4u64.pow(self.subdivide));
        }
        Ok(inputs)
    }

    fn race<'a>(&'a self, embree: Option<&'a Embree>) -> Race<'a> {
        let comparisons = (COMPARISONS.iter())
            .filter(|pair| self.wants(&self.contenders, pair.contender, Contender::Embree))
            .filter(|pair| embree.is_some() || !pair.theirs.0.is_embree())
            .filter(|pair| !self.cpu_time || pair.contender != Contender::Threads);
        let is_wanted = |set: &RaySet| match &self.rays[..] {
            [] => !self.quick || RaySet::STANDARD.contains(set),
            chosen => chosen.iter().any(|sets| sets.contains(set)),
        };
        Race {
            embree,
            comparisons: comparisons.collect(),
            sets: RaySet::ALL.iter().copied().filter(is_wanted).collect(),
            rounds: self.rounds.unwrap_or(if self.quick { 3 } else { 5 }).into(),
            thinned_rounds: self.rounds.unwrap_or(3).into(),
            clock: self.clock(),
        }
    }

    fn clock(&self) -> Clock {
        if self.cpu_time { Clock::Cpu } else { Clock::Wall }
    }
}

fn main() -> Result<()> {
    let args = Args::parse();
    if let Some(path) = &args.save {
        ensure!(args.meshes.len() == 1, "--save takes exactly one mesh");
        return args.inputs()?[0].save(path);
    }
    let inputs = args.inputs()?;
    let mut timings = Vec::new();
    if args.wants(&args.cases, Kind::Motion, Kind::Meshes) {
        timings = motion::measure(&inputs[0], args.embree.as_deref(), args.clock())?;
    }
    let embree = args
        .embree
        .as_deref()
        .map(|prefix| Embree::load(prefix, &args.embree_settings))
        .transpose()?;
    if embree.is_none() {
        eprintln!("Embree is left out. To include it, {}.", embree::HOW_TO_GET);
    }
    let race = args.race(embree.as_ref());
    ensure!(!race.comparisons.is_empty(), "that leaves nothing to compare; see --contenders");

    if args.wants(&args.cases, Kind::AllHits, Kind::Meshes) {
        for input in inputs.iter().filter(|input| input.parts.is_empty()) {
            timings.push(all_hits::measure(input, embree.as_ref(), args.clock())?);
        }
    }
    let results = Results { timings, ..measure(&args, inputs, &race)? };
    let setting = setting(&race);
    println!("{setting}\n\n{}", results.markdown(false));
    check(&results)?;
    if args.write {
        let section = if args.subdivide > 0 { "compare-large" } else { "compare" };
        write_section(section, &format!("{setting}\n\n{}", results.markdown(true)))?;
    }
    Ok(())
}

fn measure<'a>(args: &Args, inputs: Vec<Input>, race: &'a Race<'a>) -> Result<Results<'a>> {
    let wants = |kind| args.wants(&args.cases, kind, Kind::Meshes);
    let mut results =
        Results { race, outcomes: Vec::new(), leaks: Vec::new(), timings: Vec::new() };
    let mut run = |case: &Case| {
        eprintln!("Timing {}", case.name);
        race.run(case).map(|outcome| results.outcomes.push(outcome))
    };
    let others = other_cases(args, &inputs)?;
    let sphere =
        || Case { name: "sphere".into(), content: Content::Mesh(Mesh::sphere()), view: None };
    let mut closed = Vec::from_iter(wants(Kind::Leaks).then(sphere));
    for input in inputs.into_iter().filter(|input| input.parts.is_empty()) {
        let may_leak = input.closed && wants(Kind::Leaks);
        let case = input.into_case();
        if wants(Kind::Meshes) {
            run(&case)?;
        }
        closed.extend(may_leak.then_some(case));
    }
    for case in others {
        run(&case)?;
    }
    for case in closed {
        eprintln!("Looking for leaks in {}", case.name);
        results.leaks.extend(race.leaks(&case)?);
    }
    Ok(results)
}

/// The scenes that are not one plain mesh.
fn other_cases(args: &Args, inputs: &[Input]) -> Result<Vec<Case>> {
    let wants = |kind| args.wants(&args.cases, kind, Kind::Meshes);
    let mut meshes = inputs.iter().filter(|input| input.parts.is_empty());
    let cut = meshes.find(|input| args.cut.as_ref().is_none_or(|name| *name == input.name));
    ensure!(cut.is_some() || args.cut.is_none(), "--cut names none of the meshes");
    let mut cases = Vec::new();
    if wants(Kind::Parts) {
        cases.extend(inputs.iter().filter(|input| !input.parts.is_empty()).map(Input::as_modelled));
        cases.extend(cut.into_iter().flat_map(Input::cut));
    }
    cases.extend(cut.filter(|_| wants(Kind::Cutouts)).map(Input::cutouts));
    cases.extend(wants(Kind::Instances).then(|| inputs[0].fields()).into_iter().flatten());
    cases.extend(wants(Kind::Terrain).then(cases::terrain));
    cases.extend(wants(Kind::Spheres).then(cases::spheres));
    Ok(cases)
}

fn setting(race: &Race) -> String {
    let Machine { cpu, cores, compiler, version, .. } = Machine::this();
    let embree = race.embree.map_or(String::new(), |e| format!(", Embree {}", e.version()));
    let clock = if race.clock == Clock::Cpu { "CPU time" } else { "wall time" };
    format!(
        "{cpu}, {cores} cores; Octaray {version} ({}, {compiler}){embree}. \
         Medians of {} rounds ({} on parts of sets), {clock}; \
         `?` marks a noisy timing.",
        Isa::best(),
        race.rounds,
        race.thinned_rounds,
    )
}

/// Fails if Octaray differs from itself or leaks, or if a peer was given other work.
fn check(results: &Results) -> Result<()> {
    for outcome in &results.outcomes {
        for (tree, &share) in &outcome.disagreement {
            let most = match tree {
                _ if tree.is_octaray() => 0.0,
                Tree::Obvhs => MAX_DISAGREEMENT_OF_OBVHS,
                _ => MAX_DISAGREEMENT,
            };
            if share > most {
                let (tree, percent) = (tree.name(), 100.0 * share);
                bail!("{}: {tree} differs from auto on {percent:.4}% of a ray set", outcome.name);
            }
        }
    }
    for leaks in &results.leaks {
        let leaky = leaks.escaped.iter().any(|(tree, &rays)| tree.is_octaray() && rays > 0);
        ensure!(!leaky, "{}: Octaray leaks", leaks.name);
    }
    Ok(())
}

/// Replaces what stands between a section's markers in `docs/comparison.md`.
fn write_section(section: &str, text: &str) -> Result<()> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("docs/comparison.md");
    let page = octaray_io::read_text(&path)?;
    let (begin, end) = (format!("<!-- begin {section} -->"), format!("<!-- end {section} -->"));
    let missing = || format!("{} lacks the markers {begin} and {end}", path.display());
    let (before, rest) = page.split_once(&begin).with_context(missing)?;
    let (_, after) = rest.split_once(&end).with_context(missing)?;
    let mut out =
        octaray_io::Outputs::check(&[], std::slice::from_ref(&path), &[])?.create(&path)?;
    write!(out, "{before}{begin}\n\n{text}\n\n{end}{after}")?;
    Ok(out.commit()?)
}
