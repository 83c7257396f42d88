//! No command replaces what it reads, or writes one file twice.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::folder::{CUBE, Folder};

const BENCH: &str = "bench --quick --rounds 1 --kernel scalar --parts kernels";

impl Folder {
    #[track_caller]
    fn spares(&self, input: &str, args: &str) {
        let before = self.read(input);
        self.refuses(1, args, &["one of the inputs"]);
        assert!(self.read(input) == before, "`{args}` changed {input}");
    }

    fn link(&self, name: &str, target: &str) {
        let _ = fs::remove_file(self.path(name));
        symlink(target, self.path(name)).unwrap();
    }

    /// Adds `model.obj`, with its library and texture.
    fn write_model(&self) {
        self.run("render --size 2x2 -o skin.png");
        self.write("model.mtl", "newmtl skin\nmap_Kd skin.png\n");
        self.write("model.obj", format!("mtllib model.mtl\nusemtl skin\nvt 0 0\n{CUBE}"));
    }
}

#[test]
fn no_name_of_an_input_can_be_an_output() {
    let folder = Folder::new();
    folder.write("deep/er/file", "");
    folder.write_model();
    folder.link("soft.png", "skin.png");
    folder.link("deep/chain.png", "../soft.png");
    folder.link("here", ".");
    folder.link("far", "deep/er");
    fs::hard_link(folder.path("skin.png"), folder.path("hard.png")).unwrap();
    for name in
        ["skin", "soft", "hard", "deep/chain", "here/skin", "deep/../skin", "far/../../skin"]
    {
        folder.spares("skin.png", &format!("render model.obj -o {name}.png"));
        folder.spares("skin.png", &format!("render --environment {name}.png -o skin.png"));
    }
}

#[test]
fn every_output_of_every_command_spares_every_input() {
    let folder = Folder::new();
    folder.write_model();
    folder.run("render --size 2x2 -o sky.png");
    folder.run("render --size 2x2 -o tiles.png");
    folder.write(
        "all.toml",
        "render.background = { file = 'sky.png' }
        materials.floor = { type = 'diffuse', color = { type = 'image', file = 'tiles.png' } }
        objects = [{ type = 'mesh', file = 'model.obj' }]",
    );
    folder.write("rays/file", "");
    for input in ["all.toml", "model.obj", "model.mtl", "sky.png", "tiles.png"] {
        for (output, args) in [
            ("a.gif", "render all.toml --turntable 2 -o a.gif"),
            ("a_0002.png", "render all.toml --turntable 2 -o a.png"),
            ("b.depth.png", "render all.toml --aov depth -o b.jpg"),
            ("a.exr", "render all.toml --shard 1/2 -o a.exr"),
            ("a.npz", "trace all.toml --ray 0,0,0,0,0,1 -o a.npz"),
            ("c_0002.ids.png", "submit all.toml --dry-run --turntable 2 --aov ids -o c.png"),
            ("a.html", &format!("{BENCH} all.toml --report a.html")),
            ("rays/cube.ao.npy", &format!("{BENCH} cube.obj all.toml --export-rays rays")),
        ] {
            folder.link(output, folder.path(input).to_str().unwrap());
            folder.spares(input, args);
        }
    }
    assert_eq!(fs::read_dir(folder.path("rays")).unwrap().count(), 2);
    folder.spares("sky.png", "submit all.toml --dry-run --no-check -o sky.png");
    folder.write("out.png.parts/cube.obj", CUBE);
    folder.spares("cube.obj", "submit out.png.parts/cube.obj --dry-run -o out.png");
}

#[test]
fn a_texture_is_spared_even_where_it_is_not_read() {
    let folder = Folder::new();
    folder.write_model();
    folder.write(
        "plain.toml",
        "materials.red = { type = 'diffuse', color = [1, 0, 0] }
        objects = [{ type = 'mesh', file = 'model.obj', material = 'red' }]",
    );
    folder.spares("skin.png", "render plain.toml -o skin.png");
    folder.link("a.npz", "skin.png");
    folder.spares("skin.png", "trace model.obj --ray 0,0,0,0,0,1 -o a.npz");
}

#[test]
fn rays_baselines_and_views_are_inputs() {
    let folder = Folder::new();
    folder.write("cube.npz", CUBE);
    folder.spares("cube.npz", "trace cube.npz --ray 0,0,0,0,0,1 -o cube.npz");
    folder.write("rays.npz", "rays");
    folder.spares("rays.npz", "trace cube.obj rays.npz -o rays.npz");
    for (input, flags) in
        [("views.tsv", ""), ("a.json", "--baseline a.json"), ("a.npy", "--rays a.npy")]
    {
        folder.write(input, "text");
        folder.link("a.html", input);
        folder.spares(input, &format!("{BENCH} cube.obj {flags} --report a.html"));
    }
}

#[test]
fn the_frames_of_a_merge_spare_its_parts() {
    let folder = Folder::new();
    for index in 1..=2 {
        folder
            .run(&format!("render --size 4x4 --turntable 2 --shard {index}/2 -o t_000{index}.exr"));
    }
    folder.spares("t_0001.exr", "merge t_0001.exr t_0002.exr -o t.exr");
    folder.spares("t_0002.exr", "merge --unfinished t_0002.exr -o t.exr");
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let folder = Folder::new();
    folder.link("a_0002.png", "a_0001.png");
    folder.refuses(1, "render --turntable 2 -o a.png", &["a_0001.png", "a_0002.png", "same place"]);
    folder.link("b.png", "c.png");
    folder.link("b.depth.png", "./c.png");
    folder.refuses(1, "render --aov depth -o b.png", &["same place"]);
    folder.refuses(1, "bench cube.obj --report r.html --export-rays r.html", &["same place"]);
}

#[test]
fn a_dangling_link_is_written_through() {
    let folder = Folder::new();
    folder.run("render --size 4x4 -o plain.png");
    folder.write("sub/file", "");
    folder.link("out.png", "sub/next");
    folder.link("sub/next", "../sub/last.png");
    folder.run("render --size 4x4 -o out.png");
    assert!(folder.path("out.png").is_symlink() && folder.path("sub/next").is_symlink());
    folder.assert_same("plain.png", "sub/last.png");
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode();
    assert_eq!(mode("sub/last.png"), mode("plain.png"));

    for (target, words) in
        [("bad.png", "bad.png"), ("no/a.png", "does not exist"), ("no/", "folder")]
    {
        folder.link("bad.png", target);
        folder.refuses(1, "render -o bad.png", &[words]);
    }
}

#[test]
fn a_bad_output_is_found_before_the_input_is_loaded() {
    let folder = Folder::new();
    folder.write("bad.ply", "not a mesh");
    folder.write("a_099999.png/file", "");
    folder.refuses(1, "render bad.ply --turntable 100000 -o a.png", &["a_099999.png", "a folder"]);
    for args in [
        "trace bad.ply --ray 0,0,0,0,0,1 -o no/a.npz",
        "merge bad.ply -o no/a.png",
        "render bad.ply -o no/../a.png",
    ] {
        folder.refuses(1, args, &["does not exist"]);
    }
}
