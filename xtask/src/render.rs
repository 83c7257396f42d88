//! `cargo xtask render`: a picture from a fresh clone in one command.

use std::ffi::OsString;

use anyhow::Result;

use crate::cargo;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Passed on to `octaray render`, such as `bunny.ply -o bunny.png`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    cargo::run(cargo::octaray().arg("render").args(&args.args))
}
