//! Signals, checkpoints and `--resume`.
#![cfg(unix)]

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use crate::folder::Folder;

/// Several hundred tiles, so that a render that saves after each is still busy when it is stopped.
pub const RENDER: &str = "render scene.toml --size 480x320 --spp 8 --threads 1";

impl Folder {
    pub fn checkpoint(&self) -> Option<String> {
        self.names().into_iter().find(|name| name.ends_with(".checkpoint"))
    }

    /// Starts a render, and waits until it has saved `file` in a checkpoint that is new.
    pub fn start(&self, args: &str, file: &str) -> (Child, String) {
        let before = self.names();
        let mut command = self.command(&format!("{args} --checkpoint-every 0"));
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        loop {
            let is_saved =
                |name: &String| !before.contains(name) && self.path(name).join(file).exists();
            if let Some(name) = self.names().into_iter().find(is_saved) {
                return (child, name);
            }
            assert!(child.try_wait().unwrap().is_none(), "the render ended without {file}");
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// Sends a signal once the render has saved `file`, and returns the checkpoint's name.
    pub fn interrupt(&self, args: &str, file: &str, (signal, number): (&str, i32)) -> String {
        let (mut child, checkpoint) = self.start(args, file);
        send(signal, &child);
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        checkpoint
    }
}

fn send(signal: &str, child: &Child) {
    let kill = format!("kill -s {signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

pub const INT: (&str, i32) = ("INT", 2);
const KILL: (&str, i32) = ("KILL", 9);
pub const TERM: (&str, i32) = ("TERM", 15);

#[test]
fn a_stopped_or_killed_render_resumes_to_the_same_bytes() {
    let folder = Folder::new();
    let all_rays = folder.run(&format!("{RENDER} -o single.exr"))["rays"].as_u64().unwrap();
    for signal in [INT, TERM, KILL] {
        folder.write("out.exr", "earlier");
        let checkpoint = folder.interrupt(&format!("{RENDER} -o out.exr"), "so-far.png", signal);
        assert_eq!(folder.read("out.exr"), b"earlier");
        let so_far = image::open(folder.path(&checkpoint).join("so-far.png")).unwrap().into_rgb8();
        for tile in 0..150 {
            let pixel = |i: u32| so_far.get_pixel(tile % 15 * 32 + i % 32, tile / 15 * 32 + i / 32);
            assert!((0..1024).any(|i| pixel(i).0 != [0; 3]), "tile {tile} is black");
        }
        folder.refuses(
            1,
            &format!("merge {checkpoint}/frame-1.exr -o a.png"),
            &["merge --unfinished"],
        );

        let report =
            folder.run(&format!("{RENDER} -o out.exr --resume --kernel simd8 --threads 2"));
        assert!((1..all_rays).contains(&report["rays"].as_u64().unwrap()), "{report}");
        folder.assert_same("single.exr", "out.exr");
        assert_eq!(folder.checkpoint(), None);
    }
}

#[test]
fn a_killed_shard_of_a_turntable_resumes() {
    let folder = Folder::new();
    let render = "render scene.toml --size 96x64 --turntable 24 --threads 1";
    folder.run(&format!("{render} -o single.apng"));
    let all_rays = folder.run(&format!("{render} --shard 1/2 -o whole.exr"))["rays"].as_u64();
    folder.run(&format!("{render} --shard 2/2 -o 2.exr"));
    folder.interrupt(&format!("{render} --shard 1/2 -o 1.exr"), "frame-3.exr", KILL);
    let report = folder.run(&format!("{render} --shard 1/2 -o 1.exr --resume"));
    assert!(report["rays"].as_u64() < all_rays);
    folder.run("merge 1.exr 2.exr -o merged.apng");
    folder.assert_same("single.apng", "merged.apng");
}

#[test]
fn another_job_neither_uses_nor_removes_a_checkpoint() {
    let folder = Folder::new();
    let checkpoint = folder.interrupt(&format!("{RENDER} -o out.png"), "frame-1.exr", TERM);
    let saved = folder.read(&format!("{checkpoint}/frame-1.exr"));
    folder.run("render scene.toml -o single.png");
    let message = folder.stderr(0, "render scene.toml -o out.png --resume --checkpoint-every 0");
    assert!(message.contains(&format!("{checkpoint} is from another job")), "{message}");
    assert!(message.contains("merge --unfinished"), "{message}");
    folder.assert_same("single.png", "out.png");
    assert!(folder.read(&format!("{checkpoint}/frame-1.exr")) == saved);
}

#[test]
fn a_damaged_checkpoint_is_rendered_again() {
    let folder = Folder::new();
    folder.run(&format!("{RENDER} -o single.png"));
    let checkpoint = folder.interrupt(&format!("{RENDER} -o out.png"), "frame-1.exr", TERM);
    let name = format!("{checkpoint}/frame-1.exr");
    let mut bytes = folder.read(&name);
    *bytes.last_mut().unwrap() ^= 1;
    folder.write(&name, bytes);
    assert!(folder.stderr(0, &format!("{RENDER} -o out.png --resume")).contains("damaged"));
    folder.assert_same("single.png", "out.png");
}

#[test]
fn an_equal_render_is_refused_while_the_first_lives() {
    for flags in [
        "--size 64x32 --turntable 24 -o out.apng",
        "--size 64x32 --turntable 48 --shard 1/2 -o out.exr",
        "--size 320x192 -o out.png",
        "--size 320x192 --shard 1/2 -o out.exr",
    ] {
        let (folder, args) = (Folder::new(), format!("render scene.toml --threads 1 {flags}"));
        let (mut first, _) = folder.start(&args, "frame-1.exr");
        send("STOP", &first);
        let second = [&args, &format!("{args} --resume")].map(|args| folder.command(args).output());
        first.kill().and_then(|()| first.wait()).unwrap();
        for second in second.map(Result::unwrap) {
            let message = String::from_utf8(second.stderr).unwrap();
            assert!(
                second.status.code() == Some(1) && message.contains("another process"),
                "{message}"
            );
        }
        folder.run(&format!("{args} --resume"));
        assert_eq!(folder.names().len(), 3, "{:?}", folder.names());
    }
}

#[test]
fn equal_renders_that_start_together_succeed_or_are_refused() {
    for flags in ["--turntable 6 -o out.apng", "--checkpoint-every 0 -o out.apng"] {
        let (folder, args) = (Folder::new(), format!("render scene.toml --size 64x64 {flags}"));
        folder.run(&args.replace("out.", "single."));
        let start = |_| folder.command(&args).stderr(Stdio::piped()).spawn().unwrap();
        for child in [(); 4].map(start) {
            let ended = child.wait_with_output().unwrap();
            let message = String::from_utf8(ended.stderr).unwrap();
            assert!(
                ended.status.success() || message.starts_with("error: out.apng: another process"),
                "{message}"
            );
        }
        folder.assert_same("single.apng", "out.apng");
        assert_eq!(folder.names(), ["cube.obj", "out.apng", "scene.toml", "single.apng"]);
    }
}

#[test]
fn a_checkpoint_that_holds_an_input_is_not_deleted() {
    let folder = Folder::new();
    let checkpoint = folder.interrupt(&format!("{RENDER} -o out.png"), "frame-1.exr", TERM);
    for file in ["cube.obj", "scene.toml"] {
        folder.write(&format!("{checkpoint}/in/{file}"), folder.read(file));
    }
    let args = RENDER.replace("scene.toml", &format!("{checkpoint}/in/scene.toml"));
    folder.refuses(1, &format!("{args} -o out.png"), &[&checkpoint, "holds one of the inputs"]);
}

#[test]
fn a_resumed_crop_keeps_its_place() {
    let (folder, args) = (Folder::new(), format!("{RENDER} --crop 40,8,400,300 -o out.exr"));
    folder.interrupt(&args, "frame-1.exr", TERM);
    folder.run(&format!("{args} --resume"));
    assert_eq!(folder.windows("out.exr"), [[40, 8, 439, 307], [0, 0, 479, 319]]);
}

/// A limit on file size makes writes fail part way, as a full disk does.
#[test]
fn a_full_disk_spares_the_earlier_output_and_checkpoint() {
    let folder = Folder::new();
    let args = format!("{RENDER} -o out.exr --resume");
    let saved = format!("{}/frame-1.exr", folder.interrupt(&args, "frame-1.exr", TERM));
    folder.write("out.exr", "earlier");
    let before = (folder.names(), folder.read(&saved));
    let script = format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" {args}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_octaray")]).current_dir(folder.path(""));
    let output = shell.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && message.contains("error: out.exr"), "{message}");
    assert_eq!(folder.read("out.exr"), b"earlier");
    assert!((folder.names(), folder.read(&saved)) == before);
}
