//! `octaray submit`, against a stand-in for `sbatch`. `cargo xtask cluster-test` uses a real one.
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

use crate::folder::{Folder, SCENE};

/// Records its arguments and its script, and numbers its jobs from 41.
const SBATCH: &str = r#"
job=41; [ -e 41.sh ] && job=42
case "$*" in *--partition=closed*) echo "sbatch: error: closed" >&2; exit 1;; esac
printf '%s\n' "$@" > $job.args
/bin/cat > $job.sh
echo "$job;cluster"
"#;

impl Folder {
    /// `octaray submit` with nothing on its PATH but the stand-in, so that no real job is sent.
    fn submit(&self, args: &str) -> Command {
        let mut command = self.command(&format!("submit {args}"));
        command.env("PATH", self.path("bin"));
        command
    }

    /// A child writes the stand-in, because a file that a sibling test's fork still holds open
    /// for writing cannot be run.
    fn install_sbatch(&self) {
        self.write("bin/text", format!("#!/bin/sh{SBATCH}"));
        let mut shell = Command::new("sh");
        shell.args(["-c", "cp text sbatch && chmod +x sbatch"]).current_dir(self.path("bin"));
        shell.assert().success();
    }

    fn lines(&self, name: &str) -> Vec<String> {
        String::from_utf8(self.read(name)).unwrap().lines().map(String::from).collect()
    }
}

#[test]
fn the_scripts_render_the_local_picture_whatever_the_names() {
    let folder = Folder::new();
    folder.install_sbatch();
    let name = "-it's \"a\" $(touch ran) `touch ran`; *\\ %j\nEND\n#SBATCH é";
    let (scene, picture) = (format!("./{name}.toml"), format!("./{name}.png"));
    folder.write(&scene, SCENE);
    let flags = "--eye -2,2,5 --aov depth,ids --transparent --seed 7";
    let mut submit = folder.submit(&format!("{flags} --shards 2 --max-running 1 --json"));
    let sent = submit.args([&scene, "-o", &picture, "--", "--comment", name]).assert().success();
    let report: Value = serde_json::from_slice(&sent.get_output().stdout).unwrap();
    assert_eq!((report["render_job"].as_u64(), report["merge_job"].as_u64()), (Some(41), Some(42)));
    for (file, option) in [("41.args", "--array=1-2%1"), ("42.args", "--dependency=afterok:41")] {
        let options = folder.lines(file).join("\n");
        assert!(options.contains(option) && options.contains(&format!("--comment\n{name}\n")));
    }

    for (script, task) in [("41.sh", "2"), ("41.sh", "1"), ("42.sh", "")] {
        let mut shell = Command::new("sh");
        shell.arg(folder.path(script)).current_dir(folder.path("bin"));
        shell.env("SLURM_ARRAY_TASK_ID", task).env("SLURM_CPUS_ON_NODE", "1").assert().success();
    }
    folder.run(&format!("render scene.toml {flags} -o local.png"));
    folder.assert_same("local.png", &picture);
    folder.assert_same("local.depth.png", &format!("{name}.depth.png"));
    assert!(folder.read(&format!("{picture}.parts/shard-2.log")).starts_with(b"Wrote"));
    assert!(!folder.path("ran").exists() && !folder.path("bin/ran").exists());
}

#[test]
fn a_dry_run_prints_what_would_be_sent_and_writes_nothing() {
    let folder = Folder::new();
    folder.install_sbatch();
    symlink("scene.toml", folder.path("it's\nEND\n.toml")).unwrap();
    let submit = |flags: &str| {
        let mut submit = folder.submit(flags);
        submit.args(["it's\nEND\n.toml", "--", "-J", "my job"]).assert().success()
    };
    let before = folder.names();
    folder.write("bin/printed", &submit("--dry-run").get_output().stdout);
    assert_eq!(folder.names(), before);

    submit("");
    let mut shell = Command::new("/bin/sh");
    shell.arg("printed").current_dir(folder.path("bin")).env("PATH", folder.path("bin"));
    shell.assert().success();
    for file in ["41.args", "41.sh", "42.sh"] {
        folder.assert_same(file, &format!("bin/{file}"));
    }
}

#[test]
fn a_refused_job_is_an_error_and_leaves_nothing() {
    let folder = Folder::new();
    let stderr = |args: &str, status: i32| {
        let ended = folder.submit(args).assert().code(status);
        String::from_utf8(ended.get_output().stderr.clone()).unwrap()
    };
    assert!(stderr("scene.toml", 1).contains("cannot run `sbatch`"));
    folder.install_sbatch();
    assert!(stderr("scene.toml -- --partition=closed", 1).contains("sbatch: error: closed"));
    assert!(stderr("scene.toml -- --array=1-9", 2).contains("--shards"));
    assert_eq!(folder.names(), ["bin", "cube.obj", "scene.toml"]);
}
