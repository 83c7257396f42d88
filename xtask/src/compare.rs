//! `cargo xtask compare`: Octaray against its peers. The program itself lives in `benches/`.

use std::ffi::OsString;

use anyhow::Result;

use crate::cargo;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(crate) struct Args {
    /// Passed on, `--help` included
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let compare = ["run", "--release", "--package", "octaray-benches", "--bin", "compare", "--"];
    let mut command = cargo::command(&compare);
    // Octaray asks for huge pages itself. The peers' trees come from `malloc`, which now does too.
    cargo::run(command.env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1").args(&args.args))
}
