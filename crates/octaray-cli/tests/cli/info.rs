//! `octaray info`.

use serde_json::json;

use crate::folder::{CUBE, Folder, SURVEY, cube_at};

#[test]
fn measures_a_cube() {
    let report = Folder::new().run("info cube.obj");
    assert_eq!(report["triangles"], 12);
    assert_eq!(report["area"], 6.0);
    assert_eq!(report["bounds"], json!({ "min": [0.0, 0.0, 0.0], "max": [1.0, 1.0, 1.0] }));
    assert_eq!(report["closed"], true);
    for key in ["load_seconds", "build_seconds", "bvh_bytes"] {
        assert!(report[key].as_f64().unwrap() > 0.0, "{key}");
    }
}

#[test]
fn reports_holes_and_bad_triangles() {
    let folder = Folder::new();
    folder.write("open.OBJ", CUBE.replace("f 2 7 6", "f 1 1 2"));
    let report = folder.run("info open.OBJ");
    assert_eq!((&report["triangles"], &report["area"]), (&json!(12), &json!(5.5)));
    assert_eq!((&report["closed"], &report["open_edges"]), (&json!(false), &json!(3)));
    assert_eq!(report["bad_triangles"]["without_area"], 1);
    let text = String::from_utf8(folder.command("info open.OBJ").output().unwrap().stdout).unwrap();
    assert!(text.contains("no, 3 open edges") && text.contains("(0, 0, 0) to (1, 1, 1)"), "{text}");
}

#[test]
fn counts_instances_as_placed() {
    let folder = Folder::new();
    let mesh = "[[objects]]\ntype = 'mesh'\nfile = '../cube.obj'\n";
    let moved = "transform = [{ scale = [2, 2, 2] }, { translate = [5, 0, 0] }]";
    folder.write("scenes/two.TOML", format!("{mesh}{mesh}{moved}"));
    let report = folder.run("info scenes/two.TOML");
    assert_eq!((&report["triangles"], &report["area"]), (&json!(24), &json!(30.0)));
    assert_eq!(report["objects"], 2);
    assert_eq!(report["bounds"]["max"], json!([7.0, 2.0, 2.0]));
}

#[test]
fn bounds_of_a_survey_stay_in_its_coordinates() {
    let folder = Folder::new();
    folder.write("survey.obj", cube_at(0.1, SURVEY));
    let bounds = &folder.run("info survey.obj")["bounds"];
    for (axis, corner) in SURVEY.into_iter().enumerate() {
        assert!((bounds["min"][axis].as_f64().unwrap() - corner).abs() < 1e-4, "{bounds}");
        assert!((bounds["max"][axis].as_f64().unwrap() - corner - 0.1).abs() < 1e-4, "{bounds}");
    }
}

#[test]
fn a_missing_material_is_a_warning_beside_clean_json() {
    let folder = Folder::new();
    folder.write("lost.obj", format!("mtllib lost.mtl\nusemtl red\n{CUBE}"));
    assert_eq!(folder.run("info lost.obj")["triangles"], 12);
    let message = folder.stderr(0, "info lost.obj --quiet");
    assert!(message.starts_with("warning: ") && message.contains("lost.mtl"), "{message}");
}
