//! `octaray merge`: the parts of a sharded render, joined into its picture.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::console::Console;
use crate::{flags, output, units};

const EXAMPLES: &str = "\
Examples:
  octaray merge part-*.exr -o picture.png
  octaray merge turntable-*.exr -o turntable.gif
  octaray merge --unfinished room.exr.5c1e07aa.checkpoint -o so-far.exr";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Every part that `render --shard` wrote for one job, in any order
    #[arg(value_name = "PART", required = true)]
    parts: Vec<PathBuf>,
    /// The picture: .png, .jpg or .exr, or for a turntable also .gif or .apng
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Also take checkpoints, as folders or frames, and write the tiles that are finished
    #[arg(long)]
    unfinished: bool,
    /// Worker threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = flags::thread_count())]
    threads: Option<usize>,
}

pub(crate) fn run(args: &Args, console: &Console) -> Result<()> {
    flags::start_threads(args.threads)?;
    let spinner = console.spinner("Merging");
    let merge = if args.unfinished { octaray_job::merge_unfinished } else { octaray_job::merge };
    let merged = merge(&args.parts, &args.output).map_err(output::blame_flags)?;
    drop(spinner);
    merged.warnings.iter().for_each(|warning| console.warn(warning));
    let (finished, tiles) = (merged.finished_tiles, merged.tiles);
    let source = if args.unfinished {
        format!("{finished} finished tiles of {tiles} ({}%)", 100 * finished / tiles)
    } else {
        units::count(args.parts.len() as u64, "part")
    };
    let report = json!({
        "parts": args.parts.len(),
        "outputs": output::names(&merged.files),
        "finished_tiles": finished,
        "tiles": tiles,
    });
    console.finish(&report, format_args!("Wrote {} from {source}", output::summary(&merged.files)))
}
