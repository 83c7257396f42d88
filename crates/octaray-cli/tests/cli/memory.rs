//! Under a limit on memory, a command works or refuses, and never aborts.
#![cfg(target_os = "linux")]

use std::process::Command;

use crate::folder::Folder;

impl Folder {
    /// The exit status and the messages of a command with so many MiB of address space.
    fn run_within(&self, mebibytes: u32, args: &str) -> (Option<i32>, String) {
        let script = format!("ulimit -v {}; exec \"$0\" {args} --threads 1", mebibytes * 1024);
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_octaray")]).current_dir(self.path(""));
        let output = shell.output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    }
}

#[test]
fn a_picture_that_cannot_fit_is_refused_but_its_crop_is_not() {
    let folder = Folder::new();
    for flags in [
        "16384x16384 -o a.png",
        "16384x16384 -o a.exr",
        "16384x16384 --shard 1/1000",
        "16384x16384 --turntable 2 -o a.gif",
        "12000x12000 -o a.jpg",
        "8192x8192 --aov depth,normal,albedo,ids",
    ] {
        let (status, message) = folder.run_within(4096, &format!("render cube.obj --size {flags}"));
        assert!(status == Some(1) && message.contains("not enough memory"), "{flags}: {message}");
    }
    assert_eq!(folder.names(), ["cube.obj", "scene.toml"]);
    let crop = "render cube.obj --size 16384x16384 --crop 8000,8000,32,32 -o a.exr";
    assert_eq!(folder.run_within(512, crop).0, Some(0));
}

#[test]
fn a_merge_that_cannot_fit_is_refused() {
    let folder = Folder::new();
    folder.run("render cube.obj --size 4096x4096 --spp 1 --aov normal --shard 1/2000 -o part.exr");
    let (status, message) = folder.run_within(512, "merge --unfinished part.exr -o a.png");
    assert!(status == Some(1) && message.contains("not enough memory"), "{message}");
}

#[test]
fn a_mesh_that_cannot_fit_is_refused_before_it_is_read() {
    const TRIANGLES: u32 = 40_000_000;
    let folder = Folder::new();
    folder.write("large.stl", [&[0; 80][..], &TRIANGLES.to_le_bytes()].concat());
    // The rest is a hole, which takes no room on the disk.
    let file = std::fs::File::options().write(true).open(folder.path("large.stl")).unwrap();
    file.set_len(84 + 50 * u64::from(TRIANGLES)).unwrap();
    for command in ["render large.stl", "info large.stl", "trace large.stl --ray 0,0,0,0,0,1"] {
        let (status, message) = folder.run_within(1024, command);
        let says = ["large.stl", "not enough memory", " GiB", "40000000 triangles"];
        assert!(status == Some(1) && says.iter().all(|words| message.contains(words)), "{message}");
    }
}
