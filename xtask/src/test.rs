//! `cargo xtask test`: the unit, integration and documentation tests.

use std::ffi::OsString;

use anyhow::Result;

use crate::cargo;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Passed on to `cargo test`, such as a part of a test's name
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    cargo::run(cargo::command(&["test", "--workspace"]).args(&args.args))
}
