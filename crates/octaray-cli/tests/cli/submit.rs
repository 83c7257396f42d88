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
case "$*" in *--array=1-2000*) echo "sbatch: error: Invalid job array specification" >&2; exit 1;; esac
printf '%s\n' "$@" > $job.args
echo "${SBATCH_WAIT-}${SBATCH_ARRAY_INX-}" > $job.env
/bin/cat > $job.sh
case "$*" in
    *--partition=mute*) ;;
    *--partition=slow*) echo "sbatch: error: Socket timed out on send/recv operation" >&2; exit 1;;
    *--partition=doomed*--wait*) echo $job; exit 1;;
    *--clusters=a,b*) echo "$job;b"; echo "Thank you for computing with us";;
    *) echo $job;;
esac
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

    #[track_caller]
    fn submit_fails(&self, status: i32, args: &str, words: &str) {
        let ended = self.submit(args).assert().code(status);
        let message = String::from_utf8_lossy(&ended.get_output().stderr);
        assert!(message.contains(words), "`{args}` does not say `{words}`:\n{message}");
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
    folder.submit_fails(1, "scene.toml", "cannot run `sbatch`");
    folder.install_sbatch();
    folder.submit_fails(1, "scene.toml -- --partition=closed", "sbatch: error: closed");
    folder.submit_fails(1, "scene.toml --shards 2000", "MaxArraySize");
    folder.submit_fails(2, "scene.toml -- --array=1-9", "--shards");
    for option in
        "--quiet --qui -Q -vHQ --test-only --tes -vW -sa1-3 --wrap=x -V -h --usage -- : job.sh"
            .split(' ')
    {
        folder.submit_fails(2, &format!("scene.toml -- --time=1 {option}"), &format!("`{option}`"));
    }
    assert_eq!(folder.names(), ["bin", "cube.obj", "scene.toml"]);
    let lookalikes = "-JQ -qa -p a --qos=x --wait-all-nodes=1 --account quiet --verbose --hold";
    folder.submit(&format!("scene.toml -- {lookalikes}")).assert().success();
}

#[test]
fn the_folder_stays_if_an_array_may_be_queued() {
    for partition in ["mute", "slow"] {
        let folder = Folder::new();
        folder.install_sbatch();
        folder.submit_fails(1, &format!("scene.toml -- --partition={partition}"), "may be queued");
        folder.submit_fails(1, "scene.toml -- --partition=closed", "refused");
        assert!(folder.path("octaray.png.parts").is_dir());
    }
}

#[test]
fn the_merge_follows_the_array_to_its_cluster() {
    let folder = Folder::new();
    folder.install_sbatch();
    folder.submit("scene.toml -- --clusters=a,b").assert().success();
    let last = folder.lines("42.args").into_iter().rfind(|option| option.starts_with("--clusters"));
    assert_eq!(last.unwrap(), "--clusters=b");
}

#[test]
fn only_the_merge_is_waited_for_and_only_the_render_is_an_array() {
    let folder = Folder::new();
    folder.install_sbatch();
    let mut submit = folder.submit("scene.toml -- --wait");
    submit.env("SBATCH_WAIT", "wait").env("SBATCH_ARRAY_INX", "array").assert().success();
    let waits = |file| folder.lines(file).contains(&"--wait".into());
    assert_eq!([waits("41.args"), waits("42.args")], [false, true]);
    assert_eq!([folder.lines("41.env"), folder.lines("42.env")], [["array"], ["wait"]]);
    folder.submit_fails(1, "scene.toml -- --partition=doomed --wait", "failed; see the logs");
}
