//! `octaray render` of many inputs.

use assert_cmd::assert::OutputAssertExt;
use serde_json::{Value, json};

use crate::folder::{CUBE, Folder};

const RENDER: &str = "render --size 16x16 --spp 1";

#[test]
fn a_folder_stands_for_its_models_in_order() {
    let folder = Folder::new();
    for name in ["b.v2.OBJ", "a.obj", "{ext}.obj", ".hidden.obj", "deeper/c.obj", "d.obj/e.obj"] {
        folder.write(&format!("in/{name}"), CUBE);
    }
    for name in ["a.mtl", "a.bin", "a.png", "views.tsv", "README"] {
        folder.write(&format!("in/{name}"), "");
    }
    let report = folder.run(&format!("{RENDER} scene.toml in/"));
    let names = ["scene", "a", "b.v2", "{ext}"].map(|name| format!("renders/{name}.png"));
    assert_eq!((&report["outputs"], &report["failures"]), (&json!(names), &json!([])));
    assert_eq!(report["renders"][1]["input"], "in/a.obj");
    assert_eq!(report["renders"][1]["triangles"], 12);

    let report = folder.run(&format!("{RENDER} in/a.obj -o new/{{name}}/{{name}}-{{ext}}.png"));
    assert_eq!(report["outputs"], json!(["new/a/a-obj.png"]));
    folder.assert_same("renders/a.png", "new/a/a-obj.png");
}

#[test]
fn mistakes_are_refused_before_anything_is_rendered() {
    let folder = Folder::new();
    folder.write("other/Cube.obj", CUBE);
    folder.write("cube.depth.obj", CUBE);
    folder.write("none/notes.txt", "");
    folder.write("sky.toml", "render.background = { file = 'cube.png' }");
    folder.write("skin.mtl", "newmtl skin\nmap_Kd cube.png\n");
    folder.write("skin.obj", format!("mtllib skin.mtl\nusemtl skin\nvt 0 0\n{CUBE}"));
    folder.run(&format!("{RENDER} -o cube.png"));
    let texture = folder.read("cube.png");
    for (status, args, words) in [
        (2, "cube.obj scene.toml -o a.png", &["{name}"][..]),
        (2, "cube.obj scene.toml -o {name}.bmp", &[".png"]),
        (2, "cube.obj missing.toml --fov 180", &["--fov"]),
        (1, "scene.toml cube.obj other", &["cube.obj and other/Cube.obj"]),
        (1, "cube.obj cube.depth.obj --aov depth", &["cube.depth.png"]),
        (1, "cube.obj none", &["none: this folder has no"]),
        (1, "cube.obj cube.png -o {name}.jpg", &["cube.obj and cube.png"]),
        (1, "cube.obj sky.toml -o {name}.png", &["cube.png", "one of the inputs"]),
        (1, "cube.obj skin.obj -o {name}.png", &["cube.png", "one of the inputs"]),
        (1, "cube.obj skin.obj -o new/../{name}.png", &["does not exist"]),
    ] {
        folder.refuses(status, &format!("{RENDER} {args}"), words);
    }
    assert_eq!(folder.read("cube.png"), texture);
}

#[test]
fn a_bad_file_does_not_stop_the_rest_and_messages_name_their_files() {
    let folder = Folder::new();
    folder.write("bad.ply", "not a mesh");
    folder.write("typo.toml", "[camera]\neyes = [0, 0, 1]\n");
    let away = "--eye 0,0,5 --target 0,0,9 -o {name}/a.png --json";
    let mut command =
        folder.command(&format!("{RENDER} bad.ply typo.toml cube.obj gone.stl {away}"));
    let output = command.assert().code(1).get_output().clone();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["outputs"], json!(["cube/a.png"]));
    assert_eq!(report["failures"][2]["input"], "gone.stl");
    let message = String::from_utf8(output.stderr).unwrap();
    for words in
        ["error: bad.ply", "error: typo.toml", "warning: cube.obj: ", "3 of 4 inputs failed"]
    {
        assert!(message.contains(words), "{message}");
    }
    assert!(folder.path("cube/a.png").exists() && !folder.path("bad").exists());
}

#[cfg(unix)]
#[test]
fn a_signal_stops_the_whole_batch() {
    let folder = Folder::new();
    let args = "render scene.toml cube.obj --size 64x64 --spp 1000000 -o {name}.png";
    let checkpoint = folder.interrupt(args, "so-far.png", crate::checkpoints::INT);
    assert_eq!(folder.names(), ["cube.obj", &checkpoint, "scene.toml"]);
}
