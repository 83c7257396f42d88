//! `octaray bench`. No test looks at how long anything took.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::folder::{Folder, KERNELS, SURVEY, cube_at};

/// The least work that still times and checks something.
const BRIEF: &str = "--quick --rounds 1 --kernel scalar";

fn results(report: &Value) -> &[Value] {
    report["results"].as_array().unwrap()
}

#[test]
fn every_kernel_runs_on_every_set() {
    let folder = Folder::new();
    let report = folder.run("bench cube.obj --quick --rounds 1 --parts kernels --report r.html");
    let name = |row: &Value, key: &str| row[key].as_str().unwrap().to_owned();
    let pairs = results(&report).iter().map(|row| (name(row, "rays"), name(row, "kernel")));
    let sets = ["primary", "shadow", "ao", "diffuse", "random"];
    let expected = sets.iter().flat_map(|&set| KERNELS.map(|kernel| (set.into(), kernel.into())));
    assert_eq!(pairs.collect::<BTreeSet<_>>(), expected.collect());

    for row in results(&report) {
        assert!(row["input"] == "cube.obj" && row["threads"] == 1 && row["mismatches"] == 0);
        assert_eq!(row["isa"], report["machine"]["isa"]);
        assert!(row["speedup"].is_f64() && row["lane_use"].is_f64());
        assert!(["median", "low", "high"].iter().all(|key| row["mrays_per_second"][key].is_f64()));
        // Nothing that leaves a convex solid comes back to it, and nothing gets out of one.
        match row["rays"].as_str().unwrap() {
            "ao" | "diffuse" => assert_eq!(row["hit_rate"], 0.0),
            "random" => assert_eq!(row["hit_rate"], 1.0),
            _ => {}
        }
    }
    assert_eq!(report["inputs"][0]["primitives"], 12);
    let page = String::from_utf8(folder.read("r.html")).unwrap();
    for part in ["<h2>cube.obj</h2>", "The auto kernel (", "<code>octaray bench cube.obj --quick"] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn exported_rays_come_back_the_same_even_far_from_the_origin() {
    let folder = Folder::new();
    folder.write("far.obj", cube_at(1.0, SURVEY));
    for name in ["cube", "far"] {
        let ours = folder.run(&format!("bench {name}.obj {BRIEF} --rays shadow --export-rays out"));
        let file = format!("out/{name}.shadow.npy");
        let theirs = folder.run(&format!("bench {name}.obj {BRIEF} --rays {file} --query any"));
        for key in ["ray_count", "query", "hit_rate"] {
            assert_eq!(results(&ours)[0][key], results(&theirs)[0][key], "{name}: {key}");
        }
        if name == "cube" {
            assert_eq!(results(&ours)[0]["rays_hash"], results(&theirs)[0]["rays_hash"]);
        }
    }
}

#[test]
fn the_camera_comes_from_the_flags_the_scene_file_or_a_table() {
    let folder = Folder::new();
    let rays = |args: &str| {
        results(&folder.run(&format!("bench {BRIEF} --rays primary {args}")))[0].clone()
    };
    folder.write("room.obj", cube_at(4.0, [-2.0; 3]));
    folder.write("views.tsv", "\u{feff}mesh\teye\ttarget\r\nroom\t.25 .5 .5\t1 .5 .5\r\n");
    let inside = rays("room.obj");
    assert_eq!(inside["hit_rate"], 1.0);
    assert_eq!(inside["rays_hash"], rays("cube.obj --eye -1,0,0 --target 2,0,0")["rays_hash"]);
    assert_eq!(
        rays("scene.toml --fov 30")["rays_hash"],
        rays("room.obj --eye 2,2,5 --target 0.3,0.5,0 --fov 30")["rays_hash"]
    );
}

#[test]
fn a_saved_run_serves_as_a_baseline_until_the_mesh_changes() {
    let folder = Folder::new();
    let args = format!("bench cube.obj {BRIEF} --rays random");
    folder.write("old.json", folder.run(&args).to_string());
    let again = || folder.run(&format!("{args} --baseline old.json"));
    assert!(results(&again())[0]["baseline"]["ratio"].is_f64());
    folder.write(
        "cube.obj",
        folder.read("cube.obj").into_iter().chain(*b"f 1 3 6\n").collect::<Vec<_>>(),
    );
    let changed = again();
    assert!(results(&changed)[0]["baseline"].is_null());
    assert!(changed["warnings"].to_string().contains("no match in the baseline"));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let folder = Folder::new();
    folder.write("old.json", "{}");
    folder.write("plane.toml", "objects = [{ type = 'plane', point = [0,0,0], normal = [0,1,0] }]");
    folder.refuses(1, "bench cube.obj missing.ply", &["missing.ply"]);
    folder.refuses(1, "bench cube.obj --report nowhere/r.html", &["nowhere"]);
    folder.refuses(1, "bench cube.obj --baseline old.json", &["old.json", "bench --json"]);
    folder.refuses(1, "bench cube.obj --eye 1,2,3 --target 1,2,3", &["eye and target"]);
    folder.refuses(1, "bench plane.toml", &["plane.toml", "finite size"]);
    folder.refuses(2, "bench --report cube.obj", &[".html"]);
    folder.refuses(2, "bench --rays glossy", &["primary", ".npy"]);
    folder.refuses(2, "bench cube.obj ./cube.obj --export-rays out", &["two inputs"]);
    folder.write("views.tsv", "mesh\teye\ttarget\ncube\t1 2\t0 0 0\n");
    folder.refuses(1, "bench cube.obj", &["views.tsv", "line 2", "three numbers"]);
}
