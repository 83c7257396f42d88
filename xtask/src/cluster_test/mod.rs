//! `cargo xtask cluster-test`: `octaray submit` against a real Slurm.
//!
//! A render with awkward file names goes through the queue, one of its tasks is requeued half
//! way, and the merged picture has to equal a local render byte for byte.

mod slurm;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use self::slurm::{Slurm, output, wait_for};
use crate::cargo;

/// A name with the characters that the shell and Slurm's file patterns treat specially.
const FOLDER: &str = r#"it's a "scene" $(touch injected) 100%j"#;

const SCENE: &str = r#"
camera = { eye = [0, 1.5, 5], target = [0, 0.8, 0] }
render = { size = [384, 256], integrator = "path", background = [0.6, 0.7, 0.9] }
materials.crystal = { type = "glass", ior = 1.5 }
lights = [{ type = "point", position = [3, 5, 2], intensity = [30, 30, 30] }]
objects = [
    { type = "plane", point = [0, 0, 0], normal = [0, 1, 0] },
    { type = "sphere", center = [0, 1, 0], radius = 1, material = "crystal" },
]
"#;

/// A render this long leaves time to requeue a task between its first checkpoint and its end.
const SECONDS: f64 = 6.0;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Test this `octaray` binary [default: a fresh release build]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Set on the copy of this task that runs inside the namespaces
    #[arg(long, hide = true, requires = "binary")]
    inside: Option<PathBuf>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    if let (Some(folder), Some(binary)) = (&args.inside, &args.binary) {
        return test(folder, binary);
    }
    let mut isolated = slurm::isolated_self()?;
    let binary = match &args.binary {
        Some(binary) => binary.canonicalize().context("cannot find the binary")?,
        None => build()?,
    };
    let folder = tempfile::tempdir()?;
    isolated.args(["cluster-test", "--binary"]).arg(binary).arg("--inside").arg(folder.path());
    cargo::run(&mut isolated).with_context(|| {
        format!("the test failed (it needs root); its logs are in {}", folder.keep().display())
    })
}

fn build() -> Result<PathBuf> {
    let mut build = cargo::command(&["build", "--release", "--package", "octaray-cli"]);
    build.arg("--message-format=json-render-diagnostics").stderr(std::process::Stdio::inherit());
    output(&mut build)?
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo built no binary")
}

fn test(root: &Path, binary: &Path) -> Result<()> {
    let slurm = Slurm::start(&root.join("slurm"))?;
    let folder = root.join(FOLDER);
    fs::create_dir(&folder)?;
    let scene = folder.join("Ada's scene.toml");
    fs::write(&scene, SCENE)?;
    let octaray = |command: &str, args: &[&str]| -> Result<Value> {
        let mut octaray = slurm.command(binary);
        octaray.current_dir(&folder).args([command, "--json"]).arg(&scene).args(args);
        Ok(serde_json::from_str(&output(&mut octaray)?)?)
    };
    let assert_same = |local: &str, merged: &str| -> Result<()> {
        let merged_bytes = fs::read(folder.join(merged)).context("the merge job wrote nothing")?;
        ensure!(fs::read(folder.join(local))? == merged_bytes, "{merged} differs from {local}");
        println!("ok: {merged} equals the local render");
        Ok(())
    };

    let mut spp = 4;
    let spp = loop {
        let flag = format!("--spp={spp}");
        let report = octaray("render", &[&flag, "--threads=1", "-o", "local.exr"])?;
        if report["render_seconds"].as_f64().context("no render_seconds")? >= SECONDS {
            break flag;
        }
        spp *= 2;
    };

    // The partition is not a default one, so the jobs run only if the option is passed through.
    let sbatch = ["--", "--partition=render", "--comment=Ada's job"];
    let still = [&spp, "--shards=3", "--checkpoint-every=0.1", "-o", "a 'still'.exr"];
    let jobs = octaray("submit", &[&still[..], &sbatch].concat())?;
    let parts = folder.join("a 'still'.exr.parts");
    wait_for("the first task's checkpoint", || {
        ensure!(!slurm.is_idle()?, "the jobs ended without a checkpoint");
        has_checkpoint(&parts)
    })?;
    let array = jobs["render_job"].as_u64().context("no render_job")?;
    slurm.ask("scontrol", &["requeue", &format!("{array}_1")])?;
    slurm.wait_until_idle()?;
    let log = fs::read_to_string(parts.join("shard-1.log"))?;
    ensure!(log.contains("Resuming"), "the requeued task did not resume:\n{log}");
    println!("ok: the requeued task resumed from its checkpoint");
    assert_same("local.exr", "a 'still'.exr")?;

    let turntable = ["--turntable=5", "--size=96x64", "--spp=2", "--exposure", "-1", "-o"];
    octaray("render", &[&turntable[..], &["local.gif"]].concat())?;
    octaray("submit", &[&turntable[..], &["turn table.gif", "--shards=2"], &sbatch].concat())?;
    slurm.wait_until_idle()?;
    assert_same("local.gif", "turn table.gif")?;

    let injected = [&folder, &parts].iter().any(|place| place.join("injected").exists());
    ensure!(!injected, "the shell ran a part of a file name");
    Ok(())
}

fn has_checkpoint(parts: &Path) -> Result<bool> {
    Ok(fs::read_dir(parts)?.flatten().any(|entry| {
        entry.file_name().to_string_lossy().starts_with("shard-1-")
            && entry.path().join("frame-1.exr").exists()
    }))
}
