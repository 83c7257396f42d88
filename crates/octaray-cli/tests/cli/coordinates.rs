//! Scenes, rays and cameras that are far from zero, or from each other.

use octaray::glam::DVec3;

use crate::folder::{Folder, cube_at};

/// The centre of the cubes and balls of the inputs, which reach 0.1 from it.
const CENTER: DVec3 = DVec3::new(500_000.3, 5_000_000.2, 100.1);

/// A grid of offsets from -0.3 to 0.3 that keeps clear of the outlines.
fn offsets() -> Vec<DVec3> {
    let step = |index: i32| f64::from(index - 20) * 0.01513;
    (0..41 * 41).map(|index| DVec3::new(step(index % 41), step(index / 41), 0.0)).collect()
}

fn cube_height(offset: DVec3) -> Option<f64> {
    (offset.abs().max_element() < 0.1).then_some(0.1)
}

fn ball_height(offset: DVec3) -> Option<f64> {
    Some((0.01 - offset.length_squared()).sqrt()).filter(|height| *height > 0.0)
}

impl Folder {
    /// Traces rays of six or eight numbers, and returns the warnings.
    fn trace<const N: usize>(&self, input: &str, rays: &[[f64; N]], flags: &str) -> String {
        self.write_rays(&[rays.len() as u64, N as u64], rays.as_flattened());
        self.stderr(0, &format!("trace {input} rays.npy -o hits.npz --quiet {flags}"))
    }

    fn write_f32_rays(&self, rays: &[[f64; 6]]) {
        let values = rays.as_flattened().iter().flat_map(|&value| (value as f32).to_le_bytes());
        self.write_npy("<f4", &[rays.len() as u64, 6], values);
    }

    /// Checks vertical rays around [`CENTER`] against the height of the surface above it.
    #[track_caller]
    fn assert_heights(&self, input: &str, height: fn(DVec3) -> Option<f64>) {
        let ray = |offset: DVec3| [CENTER.x + offset.x, CENTER.y + offset.y, 110.0, 0.0, 0.0, -1.0];
        let rays: Vec<_> = offsets().into_iter().map(ray).collect();
        assert_eq!(self.trace(input, &rays, ""), "", "{input}");
        for (offset, t) in offsets().into_iter().zip(self.array::<f32>("t").1) {
            let expected = height(offset).map_or(f64::INFINITY, |top| 110.0 - CENTER.z - top);
            let found = f64::from(t);
            assert!(found == expected || (found - expected).abs() < 2e-4, "{input}, {offset}: {t}");
        }
    }

    /// The mean difference of the pictures of two inputs.
    fn difference(&self, a: &str, b: &str) -> f32 {
        let [a, b] = [a, b].map(|args| {
            self.run(&format!("render {args} --size 32x32 --spp 4 -o a.exr"));
            self.channels("a.exr").remove("G").unwrap()
        });
        assert!(a.iter().any(|value| (value - a[0]).abs() > 0.1), "the picture is empty");
        a.iter().zip(&b).map(|(a, b)| (a - b).abs()).sum::<f32>() / a.len() as f32
    }
}

#[test]
fn every_source_of_coordinates_keeps_a_surveys_detail() {
    let folder = Folder::with_inputs();
    let [min, max] = [CENTER - 0.1, CENTER + 0.1].map(|corner| corner.to_array());
    let (center, corner) = (CENTER.to_array(), [min[0], min[1], max[2]]);
    let cubes = [
        format!("type = 'box', min = {min:?}, max = {max:?}"),
        format!("type = 'quad', corner = {corner:?}, u = [0.2, 0, 0], v = [0, 0.2, 0]"),
        format!("type = 'mesh', file = 'local.ply', instances = [{center:?}, [500010, 5000000, 0]]"),
        "type = 'mesh', file = 'far2.ply', transform.translate = [-50, 0, 0]".into(),
        format!(
            "type = 'mesh', file = 'cube.ply', transform = [{{ scale = 0.2 }}, {{ translate = {min:?} }}]"
        ),
        // A stray object, and a plane whose point is far away.
        "type = 'mesh', file = 'far.ply' }, { type = 'plane', point = [0, 0, 200], normal = [0, 0, 1]".into(),
    ];
    for cube in cubes {
        folder.write("a.toml", format!("objects = [{{ {cube} }}]"));
        folder.assert_heights("a.toml", cube_height);
    }
    for input in ["far.ply", "translate.toml", "stray.ply"] {
        folder.assert_heights(input, cube_height);
    }
    for input in ["sphere.toml", "spheres.toml", "implicit.toml"] {
        folder.assert_heights(input, ball_height);
    }
    let hits = |y| {
        folder.run(&format!("trace translate.toml --ray 500000.3,{y},110,0,0,-1"))["hits"].clone()
    };
    assert_eq!(["5000000.26", "4999999.8"].map(hits), [1, 0]);
}

#[test]
fn stray_faces_do_not_move_the_origin() {
    let folder = Folder::with_inputs();
    let cube = cube_at(0.2, (CENTER - 0.1).to_array());
    for stray in [
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 9 10 11\n".into(),
        "v -9e8 3 1e7\nv -9e8 5 1e7\nv -9e8 3 2e7\nf 9 10 11\n".into(),
        format!("v 0 0 0\n{}", "f 9 9 9\n".repeat(1000)),
    ] {
        folder.write("stray.obj", format!("{cube}{stray}"));
        folder.assert_heights("stray.obj", cube_height);
    }
    assert!((folder.run("info stray.ply")["area"].as_f64().unwrap() - 0.24).abs() < 1e-8);
}

#[test]
fn two_places_that_no_origin_serves_get_a_warning() {
    let folder = Folder::with_inputs();
    let mesh = |file| format!("[[objects]]\ntype = 'mesh'\nfile = '{file}'\n");
    folder.write("both.toml", ["local.ply", "far.ply"].map(mesh).concat());
    let warning = folder.stderr(0, "info both.toml");
    assert!(warning.contains("local.ply") && warning.contains("only to 0.5"), "{warning}");
}

#[test]
fn files_that_share_vertices_have_no_seam() {
    let folder = Folder::new();
    let point = |x: f64, y: f64| CENTER + DVec3::new(x, y, 0.3 * x + 0.1 * y);
    let vertex = |point: DVec3| format!("v {} {} {}\n", point.x, point.y, point.z);
    let [a, b] = [point(0.13, -7.1), point(0.77, 9.3)];
    for (name, side) in [("west.obj", -31.7), ("east.obj", 17.9)] {
        folder.write(name, [a, b, point(side, 0.0)].map(vertex).concat() + "f 1 2 3\n");
    }
    folder.write(
        "tiles.toml",
        "objects = [{ type = 'mesh', file = 'west.obj' }, { type = 'mesh', file = 'east.obj' }]",
    );
    let ray = |step| {
        let on_seam = a.lerp(b, f64::from(step) / 2000.0);
        [on_seam.x - 1.0, on_seam.y - 2.0, on_seam.z + 3.0, 1.0, 2.0, -3.0]
    };
    folder.trace("tiles.toml", &Vec::from_iter((1..2000).map(ray)), "--query all");
    assert_eq!(folder.array::<i64>("offsets").1, Vec::from_iter(0..2000));
}

#[test]
fn a_tilted_plane_given_far_away_passes_where_it_should() {
    let folder = Folder::with_inputs();
    let normal = DVec3::new(0.1, 0.2, 1.0);
    let point = [0.0, 0.0, normal.dot(CENTER)];
    let plane = format!("{{ type = 'plane', point = {point:?}, normal = [0.1, 0.2, 1] }}");
    folder.write("a.toml", format!("objects = [{plane}, {{ type = 'mesh', file = 'far2.ply' }}]"));
    folder.assert_heights("a.toml", |offset| Some(-0.1 * offset.x - 0.2 * offset.y));
}

#[test]
fn what_f32_holds_is_not_rounded_again() {
    // The triangle lies in the plane x = 20000, with its long edge on y + z = 20001. The ray from
    // zero meets that edge, so the others hit if their origins have y + z <= 0.
    let folder = Folder::with_inputs();
    let ray = |index: i32| {
        let (y, z) = (f64::from(index % 40 - 20) / 65_536.0, f64::from(index / 40 - 20) / 65_536.0);
        [0.0, y, z, 20_000.0, 20_000.5, 0.5]
    };
    let rays: Vec<_> = (0..1600).map(ray).collect();
    let expected: Vec<bool> = rays.iter().map(|ray| ray[1] + ray[2] <= 0.0).collect();
    folder.trace("f32far.ply", &rays, "--query any");
    assert_eq!(folder.array::<bool>("occluded").1, expected);
    folder.write_f32_rays(&rays);
    assert_eq!(folder.stderr(0, "trace f32far.ply rays.npy -o hits.npz --query any -q"), "");
    assert_eq!(folder.array::<bool>("occluded").1, expected);
}

#[test]
fn float32_rays_at_survey_coordinates_get_a_warning() {
    let folder = Folder::with_inputs();
    folder.write_f32_rays(&[[CENTER.x, CENTER.y, 110.0, 0.0, 0.0, -1.0]]);
    let warning = folder.stderr(0, "trace far.ply rays.npy -o hits.npz -q");
    assert!(warning.contains("only to 0.5") && warning.contains("float64"), "{warning}");
}

#[test]
fn rays_from_orbit_find_a_small_cube_and_all_on_their_way() {
    let folder = Folder::with_inputs();
    let plane = "{ type = 'plane', point = [0, 0, 1e7], normal = [0, 0, 1] }";
    folder.write(
        "cloud.toml",
        format!("objects = [{{ type = 'mesh', file = 'local.ply' }}, {plane}]"),
    );
    let way = DVec3::new(1.1e7, -2.3e7, 2.5e7);
    for (input, center) in
        [("local.ply", DVec3::ZERO), ("stray.ply", CENTER), ("cloud.toml", DVec3::ZERO)]
    {
        // Each is aimed at the plane of the cube's top, where it arrives at t = 1.
        let ray = |offset: DVec3| {
            let from = center + way;
            let to = center + offset / 4.0 + 0.1 * DVec3::Z - from;
            [from.x, from.y, from.z, to.x, to.y, to.z]
        };
        folder.trace(input, &Vec::from_iter(offsets().into_iter().map(ray)), "--query all");
        let (t, normals) = (folder.array::<f32>("t").1, folder.array::<f32>("normal").1);
        let before = usize::from(input == "cloud.toml");
        assert_eq!(t.len(), (2 + before) * offsets().len(), "{input}");
        for (t, normals) in t.chunks(2 + before).zip(normals.chunks(3 * (2 + before))) {
            assert_eq!((t[before], normals[3 * before + 2]), (1.0, 1.0), "{input}");
            assert!(before == 0 || (t[0] - 0.6).abs() < 1e-6, "{t:?}");
        }
    }
    // The limits keep their meaning: this one ends in the middle of the cube.
    let report =
        folder.run("trace local.ply --query all --ray 0.03,0.01,36000000,0,0,-1,0,36000000");
    assert_eq!(report["hits"], 1);
    assert!((report["intersections"][0]["position"][2].as_f64().unwrap() - 0.1).abs() < 1e-6);
}

#[test]
fn pictures_do_not_depend_on_where_the_scene_is() {
    let folder = Folder::with_inputs();
    folder.write("ball.toml", "objects = [{ type = 'sphere', center = [0, 0, 0], radius = 0.1 }]");
    assert!(folder.difference("ball.toml", "sphere.toml") < 1e-3);
    for input in ["far.ply", "translate.toml", "stray.ply"] {
        assert!(folder.difference("local.ply", input) < 1e-3, "{input}");
    }
    let near = "ball.toml --view-height 0.3 --target 0,0,0 --eye 1,2,3";
    let at = |point: DVec3| format!("{},{},{}", point.x, point.y, point.z);
    let (target, eye) = (at(CENTER), at(CENTER + DVec3::new(1.0, 2.0, 3.0)));
    for input in ["spheres.toml", "implicit.toml"] {
        let far = format!("{input} --view-height 0.3 --target {target} --eye {eye}");
        assert!(
            folder.difference(
                &format!("{near} --integrator normal"),
                &format!("{far} --integrator normal")
            ) < 1e-3
        );
    }
}

#[test]
fn a_camera_in_orbit_sees_what_a_near_one_does() {
    let folder = Folder::with_inputs();
    let near = "local.ply --target 0,0,0 --eye 1,2,2 --view-height 0.4";
    let far = "local.ply --target 0,0,0 --eye 12e6,24e6,24e6";
    assert!(folder.difference(near, &format!("{far} --view-height 0.4")) < 1e-3);
    let fov = (0.4 / 36e6_f64).to_degrees();
    assert!(folder.difference(near, &format!("{far} --fov {fov} --aov depth")) < 1e-3);
    assert_eq!(folder.channels("a.exr")["Z"][16 * 32 + 16], 36e6);
}
