//! `octaray trace`: ray queries from a NumPy file or from the command line.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::{ArgGroup, ValueEnum, value_parser};
use octaray::glam::{DVec3, Vec3};
use octaray::{Hit, Query, Ray};
use octaray_io::{Npz, Outputs};
use octaray_scene::{Assembly, BuildOptions, Description, RayArray, Rays};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::console::Console;
use crate::flags::{self, Tracing};
use crate::{input, output, units};

const EXAMPLES: &str = "\
Examples:
  octaray trace bunny.ply --ray 0,0.1,1,0,0,-1
  octaray trace bunny.ply rays.npy -o hits.npz
  octaray trace city.glb sun.npy -o shade.npz --query any --repeat 5 --json";

/// The hits whose normals are worked out at a time.
const NORMALS: usize = 2048;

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
    /// Trace the batch this many times and report the best time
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

enum Answers {
    Closest(Vec<Hit>),
    Any(Vec<bool>),
    /// With the offset of each ray's first.
    All(Vec<Hit>, Vec<usize>),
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
    let shape = if args.ray.is_some() { Vec::new() } else { given.shape().to_vec() };
    let traced = Traced { rays: assembly.narrow_rays(&given), assembly: &assembly };
    drop(given);
    let rays = &traced.rays.rays;
    let query = assembly.scene.query().kernel(*kernel).isa(*isa);
    let query = query.cull_back_faces(args.cull_back_faces);
    let (answers, seconds) = trace(query, args, rays, console)?;
    input::warn_of_incomplete_searches(&assembly.scene, console);

    if let Some(path) = &args.output {
        let _spinner = console.spinner("Writing");
        let mut archive = Npz::new(outputs.create(path)?);
        write(&mut archive, &traced, query, &shape, &answers)?;
        archive.commit()?;
    }
    let hits = match &answers {
        Answers::Closest(hits) => hits.iter().filter_map(|hit| hit.found()).count(),
        Answers::Any(occluded) => occluded.iter().filter(|&&occluded| occluded).count(),
        Answers::All(hits, _) => hits.len(),
    };
    let mut report = json!({
        "rays": rays.len(),
        "hits": hits,
        "kernel": kernel.name(),
        "isa": isa.name(),
        "threads": threads,
        "load_seconds": assembly.report.load_seconds,
        "build_seconds": assembly.report.build_seconds,
        "trace_seconds": seconds,
    });
    if args.ray.is_some() {
        let text = describe(&mut report, &traced, &answers);
        return console.result(&report, text);
    }
    let closing = format!(
        "Wrote {}: {} for {} in {} ({}; {kernel}, {isa}, {})",
        output::summary(args.output.as_slice()),
        units::count(hits as u64, "hit"),
        units::count(rays.len() as u64, "ray"),
        units::time(seconds),
        units::rate(rays.len() as u64, seconds),
        units::count(threads as u64, "thread"),
    );
    console.finish(&report, closing)
}

/// The answers, and the best time of the batch call alone.
fn trace(query: Query, args: &Args, rays: &[Ray], console: &Console) -> Result<(Answers, f64)> {
    // Values that are not zero make the kernel map the output's pages before the clock starts.
    let mut answers = black_box(match args.query {
        Kind::Closest => Answers::Closest(vec![Hit::MISS; rays.len()]),
        Kind::Any => Answers::Any(vec![true; rays.len()]),
        Kind::All => Answers::All(Vec::new(), vec![1; rays.len() + 1]),
    });
    let _spinner = console.spinner("Tracing");
    let mut best = f64::INFINITY;
    for _ in 0..args.repeat {
        let start = Instant::now();
        match &mut answers {
            Answers::Closest(hits) => query.write_closest_hits(rays, hits)?,
            Answers::Any(occluded) => query.write_any_hits(rays, occluded)?,
            Answers::All(hits, offsets) => query.write_all_hits(rays, hits, offsets)?,
        }
        best = best.min(start.elapsed().as_secs_f64());
    }
    Ok((answers, best))
}

/// The rays, and the scene that they went through.
struct Traced<'a> {
    assembly: &'a Assembly,
    rays: Rays,
}

impl Traced<'_> {
    /// A hit of the ray with this index, with the user's `t` and object.
    fn own(&self, ray: usize, hit: Hit) -> Hit {
        Hit { t: self.rays.t(ray, hit.t), object: self.assembly.object(hit.object), ..hit }
    }

    /// The normal at each hit, given the index of its ray.
    fn normals(
        &self,
        query: Query,
        hits: &[Hit],
        ray: &(dyn Fn(usize) -> usize + Sync),
    ) -> Result<Vec<Vec3>> {
        let mut normals = vec![Vec3::ZERO; hits.len()];
        normals.par_chunks_mut(NORMALS).enumerate().try_for_each(|(chunk, normals)| {
            let range = chunk * NORMALS..chunk * NORMALS + normals.len();
            let rays: Vec<Ray> = range.clone().map(|hit| self.rays.rays[ray(hit)]).collect();
            query.sequential().write_normals(&rays, &hits[range], normals)
        })?;
        Ok(normals)
    }
}

fn write(
    archive: &mut Npz,
    traced: &Traced,
    query: Query,
    shape: &[u64],
    answers: &Answers,
) -> Result<()> {
    let (shape, hits, owners) = match answers {
        Answers::Any(occluded) => {
            return Ok(archive.array("occluded", shape, occluded.iter().copied())?);
        }
        Answers::Closest(hits) => (shape.to_vec(), hits, Vec::new()),
        Answers::All(hits, offsets) => {
            archive.array(
                "offsets",
                &[offsets.len() as u64],
                offsets.iter().map(|&at| at as i64),
            )?;
            let runs = offsets.windows(2).enumerate();
            let owners = runs.flat_map(|(ray, ends)| std::iter::repeat_n(ray, ends[1] - ends[0]));
            (vec![hits.len() as u64], hits, owners.collect())
        }
    };
    let ray = |hit: usize| owners.get(hit).copied().unwrap_or(hit);
    let own = || hits.iter().enumerate().map(|(index, &hit)| traced.own(ray(index), hit));
    archive.array("t", &shape, own().map(|hit| hit.t))?;
    archive.array("u", &shape, hits.iter().map(|hit| hit.u))?;
    archive.array("v", &shape, hits.iter().map(|hit| hit.v))?;
    archive.array("object", &shape, own().map(|hit| hit.object))?;
    archive.array("primitive", &shape, hits.iter().map(|hit| hit.primitive))?;
    let normals =
        traced.normals(query, hits, &ray)?.into_iter().flat_map(|normal| normal.to_array());
    Ok(archive.array("normal", &[&shape[..], &[3]].concat(), normals)?)
}

/// Adds the answer for a single ray to the report, and returns it as text.
fn describe(report: &mut Value, traced: &Traced, answers: &Answers) -> String {
    let origin = traced.assembly.origin;
    let hits = match answers {
        Answers::Any(occluded) => {
            report["occluded"] = occluded[0].into();
            return if occluded[0] { "occluded" } else { "not occluded" }.into();
        }
        Answers::Closest(hits) | Answers::All(hits, _) => hits,
    };
    let (values, lines): (Vec<_>, Vec<_>) = hits
        .iter()
        .filter_map(|hit| hit.found())
        .map(|hit| {
            let Hit { t, u, v, object, primitive } = traced.own(0, hit);
            let surface = traced.assembly.scene.surface(&traced.rays.rays[0], &hit);
            let (position, normal) = (surface.position.as_dvec3() + origin, surface.normal);
            let value = json!({
                "t": t, "u": u, "v": v, "object": object, "primitive": primitive,
                "position": position.to_array(),
                "normal": normal.to_array(),
                "front_face": surface.front_face,
            });
            let side = if surface.front_face { "front" } else { "back" };
            // Without a shift, digits beyond f32's would be noise.
            let position = match origin {
                DVec3::ZERO => format!("{:?}", surface.position.to_array()),
                _ => format!("{position:.6}"),
            };
            let normal = normal.to_array();
            let line = format!(
                "t {t}  object {object}  primitive {primitive}  u {u}  v {v}  \
                 position {position}  normal {normal:?}  {side}"
            );
            (value, line)
        })
        .unzip();
    report["intersections"] = values.into();
    if lines.is_empty() { "miss".into() } else { lines.join("\n") }
}
