//! `octaray merge`: the parts of a sharded render, joined into its picture.

use std::path::PathBuf;

use anyhow::Result;
use octaray_job::ImageFormat;
use serde_json::json;

use crate::console::Console;
use crate::{flags, output, units};

const EXAMPLES: &str = "\
Examples:
  octaray merge part-*.exr -o picture.png
  octaray merge turntable-*.exr -o turntable.gif";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Every part that `render --shard` wrote for one job, in any order
    #[arg(value_name = "PART", required = true)]
    parts: Vec<PathBuf>,
    /// The picture: .png, .jpg or .exr, or for a turntable also .gif or .apng
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Worker threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = flags::thread_count())]
    threads: Option<usize>,
}

pub(crate) fn run(args: &Args, console: &Console) -> Result<()> {
    ImageFormat::of(&args.output).map_err(flags::usage)?;
    output::check(&args.output)?;
    output::spare(&args.parts, std::slice::from_ref(&args.output))?;
    flags::start_threads(args.threads)?;
    let spinner = console.spinner("Merging");
    let files = octaray_job::merge(&args.parts, &args.output)?;
    drop(spinner);
    let parts = units::count(args.parts.len() as u64, "part");
    console.finish(
        &json!({ "parts": args.parts.len(), "outputs": output::names(&files) }),
        format_args!("Wrote {} from {parts}", output::summary(&files)),
    )
}
