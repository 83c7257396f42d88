//! The `octaray` command. It holds flags, progress and messages; the work is the libraries'.
//!
//! Each subcommand is a module with its `Args` and a `run`. Bad input and failed writes come back
//! as errors and exit with 1. Wrong usage, whether clap finds it or [`flags::usage`], exits with 2.

#![forbid(unsafe_code)]

mod completions;
mod console;
mod flags;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::console::Console;

/// Exact SIMD ray tracing: render meshes, trace rays and benchmark kernels.
#[derive(Parser)]
#[command(name = "octaray", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    console: Console,
}

#[derive(Subcommand)]
enum Command {
    /// Print the completion script for a shell
    Completions(completions::Args),
}

fn main() -> ExitCode {
    let Cli { command, console } = Cli::parse();
    let outcome = match command {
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
