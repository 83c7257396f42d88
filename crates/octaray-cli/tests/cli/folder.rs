//! A scratch folder to run the binary in, and the inputs that the tests share.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

/// The cube from 0 to 1. Triangles 0 and 1 are its face at z = 0, and 2 and 3 its face at z = 1.
pub const CUBE: &str = "\
v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1
f 1 3 2\nf 1 4 3\nf 5 6 7\nf 5 7 8\nf 1 2 6\nf 1 6 5\nf 4 7 3\nf 4 8 7
f 1 5 8\nf 1 8 4\nf 2 3 7\nf 2 7 6
";

/// A scene with a mesh, shapes, glass and a light, small enough to render in milliseconds.
pub const SCENE: &str = r#"
camera = { eye = [2, 2, 5], target = [0.3, 0.5, 0] }
render = { size = [150, 100], spp = 2, background = [0.3, 0.4, 0.6] }
materials.crystal = { type = "glass", ior = 1.5 }
lights = [{ type = "point", position = [3, 5, 2], intensity = [30, 30, 30] }]
objects = [
    { type = "plane", point = [0, 0, 0], normal = [0, 1, 0] },
    { type = "mesh", file = "cube.obj" },
    { type = "sphere", center = [-1, 0.7, 0.5], radius = 0.7, material = "crystal" },
]
"#;

/// Holds `cube.obj` and `scene.toml` from the start.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("cube.obj", CUBE);
        folder.write("scene.toml", SCENE);
        folder
    }

    /// The same, with the files of `tests/inputs`.
    pub fn with_inputs() -> Folder {
        Folder::with_files_of("inputs")
    }

    /// The same for any folder in `tests`.
    pub fn with_files_of(name: &str) -> Folder {
        let folder = Folder::new();
        for entry in fs::read_dir(format!("{}/tests/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            let entry = entry.unwrap();
            folder.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The names in the folder, hidden ones included, in order.
    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The binary with these arguments, which are split at spaces.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_octaray"));
        command.current_dir(self.0.path()).args(args.split_whitespace());
        command
    }

    /// Runs a command that has to succeed, and returns its JSON.
    pub fn run(&self, args: &str) -> Value {
        let success = self.command(args).arg("--json").assert().success();
        serde_json::from_slice(&success.get_output().stdout).unwrap()
    }

    /// Runs a command that has to end with this status, and returns its standard error.
    pub fn stderr(&self, status: i32, args: &str) -> String {
        let ended = self.command(args).assert().code(status);
        String::from_utf8(ended.get_output().stderr.clone()).unwrap()
    }

    /// Checks that a command fails, gives each of these words, and changes no name in the folder.
    #[track_caller]
    pub fn refuses(&self, status: i32, args: &str, words: &[&str]) {
        let before = self.names();
        let message = self.stderr(status, args);
        for word in words {
            assert!(message.contains(word), "`{args}` does not say `{word}`:\n{message}");
        }
        assert_eq!(self.names(), before, "`{args}` left something behind");
    }

    #[track_caller]
    pub fn assert_same(&self, a: &str, b: &str) {
        assert!(self.read(a) == self.read(b), "{a} and {b} differ");
    }

    /// The channels of an EXR file's first layer, as the `exr` crate's own reader sees them.
    pub fn channels(&self, name: &str) -> BTreeMap<String, Vec<f32>> {
        let image = exr::prelude::read_first_flat_layer_from_file(self.path(name)).unwrap();
        let channels = image.layer_data.channel_data.list.iter();
        channels.map(|c| (c.name.to_string(), c.sample_data.values_as_f32().collect())).collect()
    }
}

/// The cube, scaled and then moved.
pub fn cube_at(scale: f64, corner: [f64; 3]) -> String {
    let line = |line: &str| match line.strip_prefix("v ") {
        Some(numbers) => {
            let values = numbers.split(' ').zip(corner);
            let moved = values.map(|(n, c)| format!(" {}", n.parse::<f64>().unwrap() * scale + c));
            format!("v{}\n", moved.collect::<String>())
        }
        None => format!("{line}\n"),
    };
    CUBE.lines().map(line).collect()
}

pub const KERNELS: [&str; 8] =
    ["auto", "scalar", "simd4", "simd8", "packet4", "packet8", "bundle", "stream"];

/// A place whose coordinates f32 holds only to half a metre.
pub const SURVEY: [f64; 3] = [512_345.678, 5_412_345.678, 321.5];
