//! The `octaray` command. It holds flags, progress and messages; the work is the libraries'.
//!
//! Each subcommand is a module with its `Args` and a `run`. Bad input and failed writes come back
//! as errors and exit with 1. Wrong usage, whether clap finds it or [`flags::usage`], exits with 2.

#![forbid(unsafe_code)]

mod bench;
mod completions;
mod console;
mod finishing;
mod info;
mod input;
mod merge;
mod nearest;
mod output;
mod render;
mod shell;
mod submit;
mod trace;
mod units;
mod view;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use octaray_flags as flags;

use crate::console::Console;

const EXAMPLES: &str = "\
Examples:
  octaray render bunny.ply -o bunny.png
  octaray view bunny.ply
  octaray trace bunny.ply rays.npy -o hits.npz
  octaray nearest bunny.ply points.npy -o distances.npz
  octaray info bunny.ply
  octaray bench bunny.ply --quick --report report.html

`octaray COMMAND --help` has the flags of a command, and more examples.";

/// Exact SIMD ray tracing: render and view meshes, trace rays and benchmark kernels.
#[derive(Parser)]
#[command(name = "octaray", version, max_term_width = 100, after_help = EXAMPLES)]
#[command(args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    console: Console,
}

#[derive(Subcommand)]
enum Command {
    /// Render pictures or turntables
    Render(render::Args),
    /// Turn and fly through a mesh or scene in the browser
    View(view::Args),
    /// Find where rays hit a mesh or scene
    Trace(trace::Args),
    /// Find how far points are from a mesh or scene, and whether they are inside
    Nearest(nearest::Args),
    /// Report what a mesh or scene holds, and the size of its tree
    Info(info::Args),
    /// Time the SIMD kernels against the scalar one
    Bench(bench::Args),
    /// Join the parts of a sharded render
    Merge(merge::Args),
    /// Send a render to Slurm as a job array
    Submit(submit::Args),
    /// Print the completion script for a shell
    Completions(completions::Args),
}

fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let Cli { command, console } = Cli::from_arg_matches(&matches).unwrap_or_else(|e| e.exit());
    let own = matches.subcommand().map_or(&matches, |(_, own)| own);
    let outcome = match command {
        Command::Render(args) => render::run(&args, &console),
        Command::View(args) => view::run(&args, own, &console),
        Command::Trace(args) => trace::run(&args, &console),
        Command::Nearest(args) => nearest::run(&args, &console),
        Command::Info(args) => info::run(&args, &console),
        Command::Bench(args) => bench::run(&args, &console),
        Command::Merge(args) => merge::run(&args, &console),
        Command::Submit(args) => submit::run(&args, own, &console),
        Command::Completions(args) => completions::run(&args, &console),
    };
    match outcome.map_err(anyhow::Error::downcast::<clap::Error>) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Ok(usage)) => usage.exit(),
        Err(Err(error)) => {
            console.error(&error);
            ExitCode::FAILURE
        }
    }
}
