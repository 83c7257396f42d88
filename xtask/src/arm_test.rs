//! `cargo xtask arm-test`: the pinned hashes, for 64-bit Arm under emulation.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cargo;

const TARGET: &str = "aarch64-unknown-linux-gnu";
const LINKER: &str = "aarch64-linux-gnu-gcc";
const EMULATOR: &str = "qemu-aarch64";
/// Where Debian and Ubuntu put Arm's C library.
const SYSROOT: &str = "/usr/aarch64-linux-gnu";
/// The newest Rust whose library for Arm is on conda-forge.
const CONDA_RUST: &str = "1.94.0";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Passed on to `cargo test`, such as a part of a test's name
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    for program in [LINKER, EMULATOR] {
        Command::new(program).arg("--version").output().with_context(|| {
            format!("{program} is missing: install gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user")
        })?;
    }
    let mut test = cargo::command(&["test", "--target", TARGET, "--test", "pinned"]);
    test.args(["--package", "octaray", "--package", "octaray-render", "--package", "octaray-job"]);
    if !has_target()? {
        test.env("RUSTC", conda_rustc()?).arg("--ignore-rust-version");
        // Another compiler in the same folder would rebuild the host's build scripts each time.
        test.arg("--target-dir").arg(folder().join("target"));
    }
    test.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", LINKER);
    test.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", format!("{EMULATOR} -L {SYSROOT}"));
    cargo::run(test.args(&args.args))
}

/// Whether the current toolchain has the standard library for Arm.
fn has_target() -> Result<bool> {
    let ask = ["--print", "target-libdir", "--target", TARGET];
    let answer = Command::new("rustc").args(ask).output().context("cannot start rustc")?;
    Ok(PathBuf::from(String::from_utf8(answer.stdout)?.trim()).is_dir())
}

/// A compiler with that library from conda-forge, which is installed on first use.
fn conda_rustc() -> Result<PathBuf> {
    let prefix = folder().join("toolchain");
    let rustc = prefix.join("bin/rustc");
    if !rustc.exists() {
        let mut create = Command::new("micromamba");
        create.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]);
        create.arg(&prefix).arg(format!("rust={CONDA_RUST}"));
        create.arg(format!("rust-std-{TARGET}={CONDA_RUST}"));
        ensure!(
            create.status().is_ok_and(|status| status.success()),
            "Rust has no library for Arm: run `rustup target add {TARGET}`, or install micromamba"
        );
    }
    Ok(rustc)
}

fn folder() -> PathBuf {
    cargo::root().join("target/arm")
}
