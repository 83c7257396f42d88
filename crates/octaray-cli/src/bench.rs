//! `octaray bench`: times the kernels against the scalar control.

mod files;
mod subject;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use octaray::{Isa, Kernel, Quality};
use octaray_bench::suite::{Baseline, Plan, Report};
use octaray_bench::{Mesh, Question, RaySet};
use octaray_io::Outputs;

use self::subject::Subject;
use crate::console::Console;
use crate::{flags, output, shell};

/// Steps of a progress bar.
const STEPS: u64 = 1000;

const EXAMPLES: &str = "\
Examples:
  octaray bench bunny.ply --quick --report report.html
  octaray bench bunny.ply --kernel simd8,auto --isa portable,avx2 --rays primary,mine.npy
  octaray bench bunny.ply --json > old.json; octaray bench bunny.ply --baseline old.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Meshes, glTF models or scene files [default: three generated meshes]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Time five rounds of a quarter of the rays, not nine of all
    #[arg(long)]
    quick: bool,
    /// Also write a self-contained page with charts
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Mark changes since an earlier run, saved from --json
    #[arg(long, value_name = "FILE.json")]
    baseline: Option<PathBuf>,
    /// What to measure [default: all, but only kernels once kernels or rays are chosen]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', ignore_case = true)]
    parts: Vec<Section>,
    #[command(flatten)]
    tracing: Tracing,
    #[command(flatten)]
    rays: Rays,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Tracing")]
struct Tracing {
    /// Kernels to time beside scalar [default: all]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', ignore_case = true,
          value_parser = flags::kernel())]
    kernel: Vec<Kernel>,
    /// Instruction sets to time them on
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', ignore_case = true,
          value_parser = flags::isa(), default_value = "auto")]
    isa: Vec<Isa>,
    /// Thread counts to time them at; trees are built on all cores
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = flags::thread_count(),
          default_value = "1")]
    threads: Vec<usize>,
    /// The quality of the inputs' trees
    #[arg(long, ignore_case = true, value_parser = flags::quality(), default_value_t)]
    quality: Quality,
    /// Timed passes after the warm-up [default: 9, or 5 with --quick]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    rounds: Option<u16>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Rays")]
struct Rays {
    /// Ray sets, their groups, or .npy files of your own: standard (primary, shadow, ao, diffuse,
    /// random), everyday (rows, ortho, lidar, sun, bake, bounce, shuffled), hard (vertices, posts,
    /// edges, far), all [default: standard]
    #[arg(long = "rays", value_name = "SET|FILE.npy,...", value_delimiter = ',', value_parser = source)]
    sources: Vec<Source>,
    /// What to ask of rays from files: closest or any
    #[arg(long, value_parser = question, default_value = "closest")]
    query: Question,
    /// Save the ray sets that are timed, as FOLDER/INPUT.SET.npy
    #[arg(long, value_name = "FOLDER")]
    export_rays: Option<PathBuf>,
    /// The seed of the sets that have random rays
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Where the camera stands [default: from the scene file, or a views.tsv beside the input, or
    /// outside the bounds]
    #[arg(long, value_name = "X,Y,Z", value_parser = flags::finite::<3>, allow_hyphen_values = true)]
    eye: Option<[f64; 3]>,
    /// What it looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = flags::finite::<3>, allow_hyphen_values = true)]
    target: Option<[f64; 3]>,
    /// Its field of view [default: 53]
    #[arg(long, value_name = "DEGREES", value_parser = fov)]
    fov: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Section {
    /// Each kernel on each ray set
    Kernels,
    /// The triangle test and the slab test alone, at 1, 4 and 8 lanes
    Tests,
    /// Scaling over threads
    Threads,
    /// Scaling over mesh size
    Size,
}

#[derive(Clone, PartialEq)]
enum Source {
    Sets(&'static [RaySet]),
    File(PathBuf),
}

impl Args {
    fn plan(&self) -> Plan {
        let plan = if self.quick { Plan::quick() } else { Plan::full() };
        let Tracing { kernel, isa, threads, rounds, .. } = &self.tracing;
        Plan {
            kernels: if kernel.is_empty() { plan.kernels } else { kernel.clone() },
            isas: isa.clone(),
            threads: threads.clone(),
            rounds: rounds.map_or(plan.rounds, usize::from),
            seed: self.rays.seed,
            ..plan
        }
    }

    fn wants(&self, section: Section) -> bool {
        let narrowed = !self.tracing.kernel.is_empty() || !self.rays.sources.is_empty();
        match self.parts[..] {
            [] => section == Section::Kernels || !narrowed,
            _ => self.parts.contains(&section),
        }
    }
}

impl Rays {
    /// Each once, in their usual order.
    fn sets(&self) -> Vec<RaySet> {
        let holds = |source: &Source, set: &RaySet| matches!(source, Source::Sets(own) if own.contains(set));
        let chosen = |set: &&RaySet| match &self.sources[..] {
            [] => RaySet::STANDARD.contains(set),
            sources => sources.iter().any(|source| holds(source, set)),
        };
        RaySet::ALL.iter().filter(chosen).copied().collect()
    }

    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.sources.iter().filter_map(|source| match source {
            Source::File(path) => Some(path),
            Source::Sets(_) => None,
        })
    }
}

pub(crate) fn run(args: &Args, console: &Console) -> Result<()> {
    let outputs = files::check(args)?;
    let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    let mut report = Report::new(args.plan());
    let given = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    report.command = Some(shell::words(["octaray".into()].into_iter().chain(given)));

    if args.wants(Section::Kernels)
        || args.wants(Section::Threads)
        || args.rays.export_rays.is_some()
    {
        for path in &args.inputs {
            measure(&Subject::load(path, args, console)?, args, &outputs, &mut report, console)?;
        }
        if args.inputs.is_empty() {
            for (name, mesh, view) in Mesh::samples() {
                measure(
                    &Subject::generate(name, &mesh, view, args)?,
                    args,
                    &outputs,
                    &mut report,
                    console,
                )?;
            }
        }
    }
    if args.wants(Section::Tests) {
        report.measure_tests(&progress(console, "Timing the tests alone".into()));
    }
    if args.wants(Section::Size) {
        report.measure_sizes(&progress(console, "Scaling over mesh size".into()))?;
    }
    if let Some(baseline) = &baseline {
        report.compare_with(baseline);
    }

    console.result(&report, report.text())?;
    report.warnings().iter().for_each(|warning| console.warn(warning));
    if let Some(path) = &args.report {
        let mut page = outputs.create(path)?;
        page.write_all(report.html().as_bytes())
            .with_context(|| format!("{}: cannot write it", path.display()))?;
        page.commit()?;
        console.note(format_args!("Wrote {}", path.display()));
    }
    Ok(report.verdict()?)
}

fn measure(
    subject: &Subject,
    args: &Args,
    outputs: &Outputs,
    report: &mut Report,
    console: &Console,
) -> Result<()> {
    let input = subject.input(args.report.is_some());
    let mut workloads = subject.standard_rays(args)?;
    if let Some(folder) = &args.rays.export_rays {
        let files = subject.export(&workloads, folder, outputs)?;
        console.note(format_args!("Wrote {}", output::summary(&files)));
    }
    for path in args.rays.files() {
        workloads.push(subject.read_rays(path, args.rays.query)?);
    }
    if args.wants(Section::Kernels) {
        let progress = progress(console, format!("Timing {}", input.name));
        report.measure_kernels(&input, &workloads, &progress)?;
    }
    if args.wants(Section::Threads) {
        report.measure_threads(
            &input,
            &workloads,
            &progress(console, "Scaling over threads".into()),
        )?;
    }
    Ok(())
}

/// The bar is redrawn only between passes: a ticking thread would compete with the timed ones.
fn progress(console: &Console, message: String) -> impl Fn(f64) {
    let bar = console.bar(message, STEPS);
    bar.disable_steady_tick();
    move |share| bar.set_position((share * STEPS as f64) as u64)
}

fn read_baseline(path: &Path) -> Result<Baseline> {
    serde_json::from_str(&octaray_io::read_text(path)?).with_context(|| {
        format!("{}: expected the output of `octaray bench --json`", path.display())
    })
}

fn source(text: &str) -> Result<Source, String> {
    if output::has_extension(Path::new(text), "npy") {
        return Ok(Source::File(text.into()));
    }
    RaySet::named(text).map(Source::Sets).map_err(|expected| format!("{expected}, or a .npy file"))
}

fn question(text: &str) -> Result<Question, &'static str> {
    match text.to_lowercase().as_str() {
        "closest" => Ok(Question::Closest),
        "any" => Ok(Question::Any),
        _ => Err("expected closest or any"),
    }
}

fn fov(text: &str) -> Result<f64, String> {
    let degrees = Some(flags::real(text)?).filter(|&degrees| degrees > 0.0 && degrees < 180.0);
    degrees.ok_or_else(|| "expected a number above 0 and below 180".into())
}
