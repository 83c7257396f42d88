//! `cargo xtask ci`: every check that a change has to pass, quickest first.

use anyhow::Result;

use crate::cargo;

pub(crate) fn run() -> Result<()> {
    cargo::run(&mut cargo::command(&["fmt", "--all", "--check"]))?;
    let mut clippy = cargo::command(&["clippy", "--workspace", "--all-targets"]);
    cargo::run(clippy.args(["--", "--deny", "warnings"]))?;
    cargo::run(&mut cargo::command(&crate::test::ARGUMENTS))?;
    let mut doc = cargo::command(&["doc", "--workspace", "--no-deps"]);
    cargo::run(doc.env("RUSTDOCFLAGS", "--deny warnings"))
}
