//! `octaray nearest`: the nearest surface to each point of a NumPy file.
//!
//! The points are read, answered and written a batch at a time, so memory does not grow with their number.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use octaray::{Isa, Nearest};
use octaray_io::{Npz, Outputs, PointArray};
use octaray_scene::{BuildOptions, Description, require_memory};
use serde_json::json;

use crate::console::Console;
use crate::flags::{self, Building};
use crate::{input, output, units};

const EXAMPLES: &str = "\
Examples:
  octaray nearest part.stl scan.npy -o deviations.npz --signed
  octaray nearest city.glb lidar.npy -o near.npz --radius 0.5";

/// The most memory that a point of a batch takes.
const POINT_BYTES: u64 = 200;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A mesh, a glTF model or a scene file (.toml)
    input: PathBuf,
    /// Points of shape (..., 3)
    #[arg(value_name = "POINTS.npy")]
    points: PathBuf,
    /// Where to write the arrays of distances, positions and ids
    #[arg(long, short, value_name = "OUT.npz")]
    output: PathBuf,
    /// Make distances negative inside
    #[arg(long)]
    signed: bool,
    /// Find nothing farther away than this; such distances are infinite
    #[arg(long, value_name = "LENGTH", value_parser = length, allow_hyphen_values = true)]
    radius: Option<f32>,
    #[command(flatten)]
    building: Building,
    /// The instruction set; `auto` picks the best that the processor has
    #[arg(long, default_value = "auto", value_parser = flags::isa(), ignore_case = true)]
    isa: Isa,
}

fn length(text: &str) -> Result<f32, String> {
    let [length]: [f32; 1] = flags::numbers(text)?;
    if length >= 0.0 { Ok(length) } else { Err("expected a length of 0 or more".into()) }
}

pub(crate) fn run(args: &Args, console: &Console) -> Result<()> {
    if !output::has_extension(&args.output, "npz") {
        return Err(flags::usage("results are written as a NumPy archive: end -o with .npz"));
    }
    let (threads, files) = (args.building.start_threads()?, std::slice::from_ref(&args.output));
    let description = Description::read(&args.input)?;
    let mut inputs = output::named_inputs(Some(&args.input), &description);
    inputs.push(args.points.clone());
    Outputs::check(&inputs, files, &[])?;
    let given = octaray_io::read_points(&args.points)?;
    let options = BuildOptions { quality: args.building.quality, ..Default::default() };
    let assembly = input::assemble(&args.input, &description, options, console)?;
    assembly.coarseness(&given).iter().for_each(|warning| console.warn(warning));
    inputs.extend(output::loaded_inputs(&assembly.report));
    let outputs = Outputs::check(&inputs, files, &[])?;
    let mut archive = Npz::new(outputs.create(&args.output)?);
    let (mut distance, mut position) = (archive.column(), archive.column());
    let (mut object, mut primitive) = (archive.column(), archive.column());

    let (spinner, total) = (console.spinner("Measuring"), given.shape().iter().product::<u64>());
    let batch_bytes = POINT_BYTES * total.min(PointArray::BATCH as u64);
    require_memory(batch_bytes, "a batch of points", "raise the limit on memory")?;
    let query = assembly.scene.point_query().isa(args.isa);
    let query = query.within(args.radius.unwrap_or(f32::INFINITY));
    let (mut nearest, mut inside) = (Vec::new(), Vec::new());
    let (mut done, mut found, mut insiders, mut seconds) = (0, 0, 0, 0.0);
    for batch in given.batches() {
        let points = Vec::from_iter(batch?.into_iter().map(|point| assembly.narrow(point)));
        nearest.resize(points.len(), Nearest::NONE);
        inside.resize(points.len(), false);
        let start = Instant::now();
        query.write_nearest(&points, &mut nearest).map_err(|error| assembly.renumber(error))?;
        if args.signed {
            query.write_contains(&points, &mut inside).map_err(|error| assembly.renumber(error))?;
        }
        seconds += start.elapsed().as_secs_f64();

        distance.extend(nearest.iter().zip(&inside).map(|(own, &inside)| own.signed(inside)))?;
        position.extend(nearest.iter().flat_map(|own| assembly.widen(own.position).to_array()))?;
        object.extend(nearest.iter().map(|own| assembly.object(own.object)))?;
        primitive.extend(nearest.iter().map(|own| own.primitive))?;
        done += points.len() as u64;
        found += nearest.iter().filter_map(|own| own.found()).count();
        insiders += inside.iter().filter(|&&inside| inside).count();
        spinner.set_message(format!("Measuring {}%", 100 * done / total));
    }
    spinner.set_message("Writing");
    archive.add("distance", given.shape(), distance)?;
    archive.add("position", &[given.shape(), &[3]].concat(), position)?;
    archive.add("object", given.shape(), object)?;
    archive.add("primitive", given.shape(), primitive)?;
    archive.commit()?;
    drop(spinner);

    let report = json!({
        "points": total,
        "found": found,
        "inside": args.signed.then_some(insiders),
        "isa": args.isa.name(),
        "threads": threads,
        "load_seconds": assembly.report.load_seconds,
        "build_seconds": assembly.report.build_seconds,
        "query_seconds": seconds,
    });
    let closing = format!(
        "Wrote {}: {} in {} ({}, {})",
        output::summary(files),
        units::count(total, "point"),
        units::time(seconds),
        args.isa,
        units::count(threads as u64, "thread"),
    );
    console.finish(&report, closing)
}
