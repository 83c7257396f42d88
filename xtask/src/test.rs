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

/// The tests of the Python package are Python's, so it is not even compiled.
pub(crate) const ARGUMENTS: [&str; 4] = ["test", "--workspace", "--exclude", "octaray-py"];

pub(crate) fn run(args: &Args) -> Result<()> {
    cargo::run(cargo::command(&ARGUMENTS).args(&args.args))
}
