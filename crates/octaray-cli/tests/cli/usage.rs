//! Exit statuses, messages and help, which all commands share.

use assert_cmd::assert::OutputAssertExt;

use crate::folder::{CUBE, Folder};

#[test]
fn wrong_usage_exits_with_2() {
    let folder = Folder::new();
    for (args, word) in [
        ("", "Usage"),
        ("render --kernel simd16", "simd8"),
        ("render --threads 0", "--threads"),
        ("render --size 10", "WxH"),
        ("render --size 0x10", "from 1 to 32768"),
        ("render --size 99999x99999", "32768"),
        ("render --spp 0", "--spp"),
        ("render --eye 1,2", "3 numbers"),
        ("render --eye 1,nan,2", "finite"),
        ("render --fov 180", "below 180"),
        ("render --up w", "-z"),
        ("render --aov depth,colour", "albedo"),
        ("render --shard 0/4", "I/N"),
        ("render --shard 1/4 -o part.png", ".exr"),
        ("render -o picture.bmp", "png"),
        ("render --turntable 2 --aov depth -o turn.gif", "AOV"),
        ("render --environment-strength 2", "--environment FILE"),
        ("render cube.obj --size 8x8 --crop 4,4,5,1", "8 x 8"),
        ("render cube.obj --size 8x8 --crop 4294967295,0,2,2", "8 x 8"),
        ("trace cube.obj", "--ray"),
        ("trace cube.obj rays.npy", "--output"),
        ("trace cube.obj rays.npy -o rays.npy", ".npz"),
        ("trace cube.obj --ray 0,0,0,1", "6 numbers"),
        ("merge -o picture.png", "PART"),
    ] {
        folder.refuses(2, args, &[word]);
    }
}

#[test]
fn bad_input_exits_with_1_and_names_the_file() {
    let folder = Folder::new();
    folder.write("empty.ply", "");
    folder.write("index.obj", format!("{CUBE}f 1 2 99\n"));
    folder.write("typo.toml", "[camera]\neyes = [0, 0, 1]\n");
    folder.write("short.ply", "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\n");
    for file in ["missing.ply", "empty.ply", "index.obj", "typo.toml", "short.ply"] {
        for command in ["info", "render", "trace --ray 0,0,0,0,0,1", "submit --dry-run"] {
            folder.refuses(1, &format!("{command} {file}"), &["error: ", file]);
        }
    }
}

#[test]
fn an_unwritable_output_is_reported_before_the_input_is_read() {
    let folder = Folder::new();
    folder.write("taken.png/file", "");
    folder.write("layers.depth.png/file", "");
    for (args, output) in [
        ("render missing.ply -o cube.obj/new/a.png", "cube.obj"),
        ("render missing.ply -o taken.png", "taken.png"),
        ("render missing.ply --aov depth -o layers.png", "layers.depth.png"),
        ("render missing.ply --shard 1/2 -o cube.obj/a.exr", "cube.obj"),
        ("trace missing.ply missing.npy -o nowhere/a.npz", "nowhere"),
        ("merge missing.exr -o nowhere/a.png", "nowhere"),
        ("submit missing.ply --dry-run -o cube.obj/a.png", "cube.obj"),
    ] {
        let message = folder.stderr(1, args);
        assert!(message.contains(output) && !message.contains("missing"), "{args}: {message}");
    }
}

#[test]
fn closed_pipes_are_no_failure() {
    let folder = Folder::new();
    for args in ["info cube.obj", "completions bash", "render cube.obj --size 8x8 --json", "help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command(args);
        let status = command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert!(status.success(), "{args}: {status}");
    }
}

#[test]
fn every_command_has_help_with_examples_and_completions() {
    let folder = Folder::new();
    let stdout = |args: &str| {
        let success = folder.command(args).assert().success();
        String::from_utf8(success.get_output().stdout.clone()).unwrap()
    };
    for command in ["render", "trace", "info", "merge", "submit", "completions"] {
        let help = stdout(&format!("{command} --help"));
        assert!(help.contains(&format!("Examples:\n  octaray {command}")), "{help}");
    }
    for shell in ["bash", "zsh", "fish"] {
        let script = stdout(&format!("completions {shell}"));
        assert!(script.contains("turntable") && script.contains("packet8"), "{shell}");
    }
}
