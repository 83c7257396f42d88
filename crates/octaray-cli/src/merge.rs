//! `octaray merge`: the parts of a sharded render, joined into its picture.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::console::Console;
use crate::finishing::Finishing;
use crate::{flags, output, units};

const EXAMPLES: &str = "\
Examples:
  octaray merge part-*.exr -o picture.png
  octaray merge part-*.exr --denoise --bit-depth 16 -o picture.png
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
    /// Also take checkpoints, as folders or frames, and write the picture so far
    #[arg(long)]
    unfinished: bool,
    /// Worker threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = flags::thread_count())]
    threads: Option<usize>,
    #[command(flatten)]
    finishing: Finishing,
}

pub(crate) fn run(args: &Args, console: &Console) -> Result<()> {
    let finish = args.finishing.load()?;
    flags::start_threads(args.threads)?;
    let spinner = console.spinner("Merging");
    let merge = if args.unfinished { octaray_job::merge_unfinished } else { octaray_job::merge };
    let merged = merge(&args.parts, &args.output, finish).map_err(output::blame_flags)?;
    drop(spinner);
    merged.warnings.iter().for_each(|warning| console.warn(warning));
    let (rendered, tiles) = (merged.rendered_tiles, merged.tiles);
    let source = if args.unfinished {
        format!("{rendered} tiles of {tiles} ({}%)", 100 * rendered / tiles)
    } else {
        units::count(args.parts.len() as u64, "part")
    };
    let samples = merged.spp.as_ref().map(|spp| format!(", with {}", units::samples(spp)));
    let report = json!({
        "parts": args.parts.len(),
        "outputs": output::names(&merged.files),
        "spp": merged.spp.as_ref().map(|spp| if rendered == tiles { *spp.start() } else { 0 }),
        "most_spp": merged.spp.as_ref().map(|spp| spp.end()),
        "rendered_tiles": rendered,
        "tiles": tiles,
    });
    let (files, samples) = (output::summary(&merged.files), samples.unwrap_or_default());
    console.finish(&report, format_args!("Wrote {files} from {source}{samples}"))
}
