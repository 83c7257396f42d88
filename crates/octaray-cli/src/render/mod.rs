//! `octaray render`: pictures, turntables, or one shard of each.

mod batch;
mod names;
mod options;
mod progress;
mod signals;
mod single;

use std::path::PathBuf;

use anyhow::Result;
use octaray_job::{Error, Finish, Shard};

pub(crate) use self::names::fill;
pub(crate) use self::options::Options;
use self::signals::Signals;
use self::single::Session;
use crate::console::Console;
use crate::finishing::Finishing;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  octaray render                                       the built-in scene
  octaray render bunny.ply -o bunny.png
  octaray render part.stl --azimuth 120 --zoom 1.5 --transparent -o part.png
  octaray render helmet.glb --turntable 60 --size 480x480 -o helmet.gif
  octaray render meshes/ --size 256x256 -o 'thumbs/{name}.png'
  octaray render room.toml --integrator path --time 5m --denoise -o room.png
  octaray render room.toml --integrator path --spp 4096 --aov depth,normal -o room.exr --resume
  octaray render room.toml --shard 2/8 -o part-2.exr   then see `octaray merge`";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Meshes, glTF models, scene files (.toml) or folders of them [default: a built-in scene]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The picture: .png, .jpg, .exr, .gif or .apng. {name} and {ext} stand for the input's name and
    /// extension [default: octaray.png, and renders/{name}.png for many inputs]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Render share I of N, counted from 1, into an .exr part for `octaray merge`
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Go on from the checkpoint or part of the same render if there is one, also to a larger --spp
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    finishing: Finishing,
}

pub(crate) fn run(args: &Args, console: &Console) -> Result<()> {
    if args.options.timed.time.is_some() && args.shard.is_some_and(|shard| !shard.is_whole()) {
        return Err(output::blame_flags(Error::TimedShard));
    }
    let is_batch = args.inputs.len() > 1 || args.inputs.iter().any(|input| input.is_dir());
    let template = args.output.clone().unwrap_or_else(|| {
        let stem = if is_batch { "renders/{name}" } else { "octaray" };
        let shard = args.shard.map(|shard| format!("-{shard}.exr").replace('/', "-of-"));
        [stem, shard.as_deref().unwrap_or(".png")].concat().into()
    });
    let finish = if args.shard.is_some() {
        for flag in args.finishing.words() {
            console.warn(format_args!("{flag} does not change a part; give it to `octaray merge`"));
        }
        Finish::default()
    } else {
        args.finishing.load()?
    };
    let threads = args.options.tracing.building.start_threads()?;
    let session = Session { args, finish, threads, signals: Signals::catch()? };
    if is_batch {
        return batch::run(&session, &template, console);
    }
    let plan = session.plan(args.inputs.first().map(PathBuf::as_path), &template, console)?;
    output::check_early(&plan.inputs, &plan.files, &[])?;
    console.report(&session.render(plan, console)?)
}
