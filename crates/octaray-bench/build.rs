//! Records the compiler and its settings, which a report needs to be reproduced.

use std::env;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let version = Command::new(env::var("RUSTC")?).arg("--version").output()?.stdout;
    println!("cargo::rustc-env=COMPILER={}", String::from_utf8(version)?.trim());
    println!("cargo::rustc-env=TARGET={}", env::var("TARGET")?);
    println!("cargo::rustc-env=OPT_LEVEL={}", env::var("OPT_LEVEL")?);
    println!(
        "cargo::rustc-env=FLAGS={}",
        env::var("CARGO_ENCODED_RUSTFLAGS")?.replace('\x1f', " ")
    );
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
