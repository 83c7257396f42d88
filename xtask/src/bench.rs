//! `cargo xtask bench`: the criterion benchmarks.

use std::ffi::OsString;

use anyhow::Result;

use crate::cargo;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Passed on to criterion, such as a filter (`slab`, `build`, `primary/auto`) or `--quick`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let bench = ["bench", "--package", "octaray-benches", "--bench", "*", "--"];
    cargo::run(cargo::command(&bench).args(&args.args))
}
