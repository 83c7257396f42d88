//! `octaray trace`: ray queries from a NumPy file or from the command line.
//!
//! The rays are read, traced and written a batch at a time, so memory does not grow with their number.

mod arrays;
mod batch;

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, ValueEnum, value_parser};
use octaray_io::{Npz, Outputs};
use octaray_scene::{BuildOptions, Description, RayArray, require_memory};
use serde_json::json;

use self::arrays::Arrays;
use self::batch::Batch;
use crate::console::Console;
use crate::flags::{self, Tracing};
use crate::{input, output, units};

const EXAMPLES: &str = "\
Examples:
  octaray trace bunny.ply --ray 0,0.1,1,0,0,-1
  octaray trace bunny.ply rays.npy -o hits.npz
  octaray trace city.glb sun.npy -o shade.npz --query any --repeat 5 --json";

/// The most memory that a ray of a batch takes, with a hit or two.
const RAY_BYTES: u64 = 400;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("source").args(["rays", "ray"]).required(true))]
#[command(override_usage = "octaray trace [OPTIONS] <INPUT> <RAYS.npy> -o <HITS.npz>\n       \
                            octaray trace [OPTIONS] <INPUT> --ray <OX,OY,OZ,DX,DY,DZ>")]
pub(crate) struct Args {
    /// A mesh, a glTF model or a scene file (.toml)
    input: PathBuf,
    /// Rays of shape (..., 6): origin and direction; or (..., 8): then tmin and tmax
    #[arg(value_name = "RAYS.npy", requires = "output")]
    rays: Option<PathBuf>,
    /// Where to write the arrays of hits
    #[arg(long, short, value_name = "HITS.npz")]
    output: Option<PathBuf>,
    /// Trace this one ray and print its hits; TMIN,TMAX may follow
    #[arg(long, value_name = "OX,OY,OZ,DX,DY,DZ", value_parser = ray, allow_hyphen_values = true)]
    ray: Option<[f64; 8]>,
    /// What to find for each ray
    #[arg(long, default_value = "closest", ignore_case = true)]
    query: Kind,
    /// Ignore surfaces that face away from the ray
    #[arg(long)]
    cull_back_faces: bool,
    /// Trace each batch of rays this many times and count its best time
    #[arg(long, value_name = "N", default_value = "1", value_parser = value_parser!(u32).range(1..))]
    repeat: u32,
    #[command(flatten)]
    tracing: Tracing,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Closest,
    Any,
    All,
}

fn ray(text: &str) -> Result<[f64; 8], String> {
    flags::numbers(text).or_else(|_| {
        let [ox, oy, oz, dx, dy, dz] = flags::numbers(text)?;
        Ok([ox, oy, oz, dx, dy, dz, 0.0, f64::INFINITY])
    })
}

pub(crate) fn run(args: &Args, console: &Console) -> Result<()> {
    if args.output.as_ref().is_some_and(|path| !output::has_extension(path, "npz")) {
        return Err(flags::usage("hits are written as a NumPy archive: end -o with .npz"));
    }
    let Tracing { building, kernel, isa } = &args.tracing;
    let threads = building.start_threads()?;
    let description = Description::read(&args.input)?;
    let mut inputs = output::named_inputs(Some(&args.input), &description);
    inputs.extend(args.rays.clone());
    Outputs::check(&inputs, args.output.as_slice(), &[])?;
    let given = match &args.rays {
        Some(path) => octaray_io::read_rays(path)?,
        None => RayArray::new(args.ray.as_slice()),
    };
    let options =
        BuildOptions { quality: building.quality, rays: Some(&given), ..Default::default() };
    let assembly = input::assemble(&args.input, &description, options, console)?;
    inputs.extend(output::loaded_inputs(&assembly.report));
    let outputs = Outputs::check(&inputs, args.output.as_slice(), &[])?;
    let query = assembly.scene.query().kernel(*kernel).isa(*isa);
    let mut batch = Batch::new(&assembly, query.cull_back_faces(args.cull_back_faces), args.query);
    let archive = args.output.as_ref().map(|path| outputs.create(path)).transpose()?;
    let mut arrays =
        archive.map(|archive| Arrays::new(Npz::new(archive), args.query)).transpose()?;

    let (spinner, total) = (console.spinner("Tracing"), given.shape().iter().product::<u64>());
    require_memory(
        RAY_BYTES * total.min(RayArray::BATCH as u64),
        "a batch of rays",
        "raise the limit on memory",
    )?;
    let (mut rays, mut hits, mut seconds) = (0, 0, 0.0);
    for given in given.batches() {
        let given = given?;
        seconds += batch.trace(&given, args.repeat)?;
        arrays.iter_mut().try_for_each(|arrays| arrays.extend(&batch))?;
        (rays, hits) = (rays + given.len() as u64, hits + batch.count() as u64);
        spinner.set_message(format!("Tracing {}%", 100 * rays / total));
    }
    spinner.set_message("Writing");
    if let Some(arrays) = arrays {
        arrays.commit(if args.ray.is_some() { &[] } else { given.shape() })?;
    }
    drop(spinner);
    input::warn_of_incomplete_searches(&assembly.scene, console);

    let mut report = json!({
        "rays": rays,
        "hits": hits,
        "kernel": kernel.name(),
        "isa": isa.name(),
        "threads": threads,
        "load_seconds": assembly.report.load_seconds,
        "build_seconds": assembly.report.build_seconds,
        "trace_seconds": seconds,
    });
    if args.ray.is_some() {
        let text = batch.describe(&mut report);
        return console.result(&report, text);
    }
    let closing = format!(
        "Wrote {}: {} for {} in {} ({}; {kernel}, {isa}, {})",
        output::summary(args.output.as_slice()),
        units::count(hits, "hit"),
        units::count(rays, "ray"),
        units::time(seconds),
        units::rate(rays, seconds),
        units::count(threads as u64, "thread"),
    );
    console.finish(&report, closing)
}
