//! Hits, pictures and measures of awkward geometry.

use std::process::Command;

use crate::folder::{Folder, cube_at};

impl Folder {
    /// For each hit of a ray, whether it is an entry.
    fn entries(&self, input: &str, ray: &str) -> Vec<bool> {
        let report = self.run(&format!("trace {input} --query all --ray {ray}"));
        report["intersections"]
            .as_array()
            .unwrap()
            .iter()
            .map(|hit| hit["front_face"] == true)
            .collect()
    }

    /// The green channel of a small picture.
    fn picture(&self, args: &str) -> Vec<f32> {
        self.run(&format!("render {args} --size 48x32 -o a.exr"));
        self.channels("a.exr").remove("G").unwrap()
    }
}

#[test]
fn entries_and_exits_balance() {
    let folder = Folder::with_inputs();
    let mut touch = folder.entries("octahedron.ply", "4,4,-20,0,0,1");
    touch.sort_unstable();
    assert_eq!(touch, [false, true]);
    assert_eq!(folder.entries("two.toml", "0.5,0.5,-1,0,0,1"), [true, false, true, false]);
    folder.write("dot.toml", "objects = [{ type = 'sphere', center = [0, 0, 0], radius = 0.001 }]");
    for ray in [
        "0,0,100000,0,0,-1",
        "0,0.0003,100000,0,0,-0.7",
        "60000,80000,0,-3,-4,0",
        "60000,80000,0,-0.6,-0.8,0",
    ] {
        assert_eq!(folder.entries("dot.toml", ray), [true, false], "{ray}");
    }
}

#[test]
fn an_astroid_is_whole() {
    let report = Folder::with_inputs().run("trace astroid.toml --ray -0.1,0.1,5,0,0,-1");
    let height = libm::pow(1.0 - 2.0 * libm::cbrt(0.01), 1.5);
    assert!((report["intersections"][0]["t"].as_f64().unwrap() - (5.0 - height)).abs() < 1e-6);
}

#[test]
fn a_search_that_gives_up_is_reported() {
    let folder = Folder::new();
    folder.write(
        "a.toml",
        "[[objects]]\ntype = 'implicit'\nf = 'sin(1e6 * x)'\nmin = [-1, -1, -1]\nmax = [1, 1, 1]",
    );
    let warning = folder.stderr(0, "trace a.toml --query all --ray -2,0,0,1,0,0");
    assert!(warning.contains("1 ray reached the limit"), "{warning}");
    assert_eq!(folder.stderr(0, "trace a.toml --query all --ray -2,0,0,1,0,0,0,1.001"), "");
}

const FLOOR: &str = "camera = { eye = [0, 5, 10], target = [0, 0, 0], fov = 20 }
    materials.glow = { type = 'emissive', radiance = 1e11 }
    materials.glass = { type = 'glass', ior = 1, color = 0.25 }
    [[objects]]\ntype = 'plane'\npoint = [0, 0, 0]\nnormal = [0, 1, 0]\n";
const LIGHTS: [&str; 4] = [
    "[[lights]]\ntype = 'point'\nposition = [0, 100, 0]\nintensity = 3e4\n",
    "[[lights]]\ntype = 'spot'\nposition = [0, 100, 0]\ndirection = [0, -1, 0]\nintensity = 3e4\n",
    "[[objects]]\ntype = 'sphere'\ncenter = [0, 100, 0]\nradius = 3e-4\nmaterial = 'glow'\n",
    "[[objects]]\ntype = 'disk'\ncenter = [0, 100, 0]\nnormal = [0, -1, 0]\nradius = 3e-4\nmaterial = 'glow'\n",
];

#[test]
fn a_light_shut_in_a_small_box_stays_in() {
    let folder = Folder::with_inputs();
    assert!(folder.picture("lamp.toml").iter().all(|&value| value == 0.0));
    for light in LIGHTS {
        // Each size puts the walls somewhere else among the two rays that test a shadow.
        for half in [0.001, 0.02, 0.025, 0.1] {
            let (low, high) = (100.0 - half, 100.0 + half);
            let cube = format!(
                "[[objects]]\ntype = 'box'\nmin = [-{half}, {low}, -{half}]\nmax = [{half}, {high}, {half}]"
            );
            folder.write("a.toml", format!("{FLOOR}{light}{cube}"));
            assert!(
                folder
                    .picture("a.toml --integrator path --spp 2")
                    .iter()
                    .all(|&value| value == 0.0),
                "{light}{half}"
            );
        }
    }
}

#[test]
fn a_light_on_a_ceiling_or_in_a_bulb_still_shines() {
    let folder = Folder::new();
    let picture = |light: &str, more: &str| {
        folder.write("a.toml", format!("{FLOOR}{light}{more}"));
        folder.picture("a.toml --spp 2 --max-depth 0")
    };
    let assert_share = |light: &str, more: &str, share: f32| {
        for (free, found) in picture(light, "").into_iter().zip(picture(light, more)) {
            assert!(
                free > 0.01 && (found / free - share).abs() < 1e-3,
                "{light}{more}: {found} of {free}"
            );
        }
    };
    for light in [LIGHTS[0], LIGHTS[3]] {
        assert_share(
            light,
            "[[objects]]\ntype = 'quad'\ncorner = [-9, 100, -9]\nu = [20, 0, 0]\nv = [0, 0, 20]",
            1.0,
        );
    }
    assert_share(
        LIGHTS[0],
        "[[objects]]\ntype = 'plane'\npoint = [3, 100.3, 0]\nnormal = [-0.1, 1, 0]",
        1.0,
    );
    for radius in [0.01, 0.025, 1.0] {
        let bulb = format!(
            "[[objects]]\ntype = 'sphere'\ncenter = [0, 100, 0]\nradius = {radius}\nmaterial = 'glass'"
        );
        assert_share(LIGHTS[0], &bulb, 0.5);
    }
}

#[test]
fn each_pixel_of_a_depth_picture_is_on_one_surface() {
    let folder = Folder::with_inputs();
    let depths = folder.picture("box_on_plane.toml --integrator depth --fov 40");
    let pixel = 2.0 * libm::tanf(20_f32.to_radians()) / 32.0;
    let heights = depths.iter().enumerate().map(|(index, depth)| {
        let [x, y] = [(index % 48) as f32 - 23.5, (index / 48) as f32 - 15.5].map(|c| c * pixel);
        5.0 - depth / (1.0 + x * x + y * y).sqrt()
    });
    let count = |level: f32| heights.clone().filter(|height| (height - level).abs() < 1e-4).count();
    assert!(count(0.0) > 100 && count(2.001) > 100 && count(0.0) + count(2.001) == depths.len());
}

#[test]
fn far_specks_are_left_out_of_the_framing() {
    let folder = Folder::with_inputs();
    let ball = "[[objects]]\ntype = 'sphere'\nradius = 1\ncenter = [0, 0, 0]\n";
    let speck = "[[objects]]\ntype = 'sphere'\nradius = 0.01\ncenter = [0, -900, 70]\n";
    folder.write("speck.toml", format!("{ball}{speck}"));
    folder.write("mixed.toml", format!("{speck}{ball}"));
    folder.write("spike.obj", cube_at(1.0, [0.0; 3]) + "v 3e4 9 0\nf 1 2 9\n");
    folder.write(
        "dense.obj",
        cube_at(1.0, [0.0; 3])
            + "v 900 0 0\nv 900 0.01 0\nv 900 0 0.01\n"
            + &"f 9 10 11\n".repeat(99),
    );
    let covered = |input: &str| {
        folder
            .picture(&format!("{input} --integrator depth"))
            .iter()
            .filter(|&&depth| depth > 0.0)
            .count()
    };
    for input in ["speck.obj", "speck.toml", "mixed.toml", "spike.obj", "dense.obj"] {
        assert!(covered(input) > 48 * 32 / 5, "{input}");
        assert!(folder.stderr(0, &format!("render {input} --size 8x8 -q")).contains("left out"));
    }
    // A neighbour that can be seen stays in the picture.
    folder.write("pair.toml", format!("{ball}{}", ball.replace("[0, 0, 0]", "[12, 0, 0]")));
    assert_eq!(folder.stderr(0, "render pair.toml --size 8x8 -q"), "");
}

#[test]
fn parts_close_each_other() {
    let folder = Folder::with_inputs();
    let six = String::from_utf8(folder.read("six.toml")).unwrap();
    folder.write(
        "turned.toml",
        six.replace("{translate", "{rotate={axis=[1,1,0],degrees=45}},{translate"),
    );
    folder.write("survey.toml", six.replace("0.1,0.2,0.3", "500000.3,5000000.2,0.1"));
    let cube = cube_at(0.3, [0.1, 0.2, 0.7]);
    folder.write("rest.obj", cube.replace("f 2 7 6\n", ""));
    folder.write("lid.obj", cube.split("f ").next().unwrap().to_owned() + "f 2 7 6\n");
    folder.write(
        "files.toml",
        "objects = [{ type = 'mesh', file = 'rest.obj' }, { type = 'mesh', file = 'lid.obj' }]",
    );
    for (input, objects) in [
        ("six.toml", 6),
        ("turned.toml", 6),
        ("survey.toml", 6),
        ("files.toml", 2),
        ("cube.ply", 1),
    ] {
        let report = folder.run(&format!("info {input}"));
        assert!(report["closed"] == true && report["objects"] == objects, "{input}: {report}");
    }
    folder.write("gap.toml", six.replacen("0.1,0.2,0.3", "0.1,0.2,0.3001", 1));
    assert_eq!(folder.run("info gap.toml")["open_edges"], 8);
}

#[test]
fn stretched_copies_have_their_area() {
    let folder = Folder::with_inputs();
    let many = String::from_utf8(folder.read("stretched.toml")).unwrap();
    folder.write("one.toml", many.replace("10000", "1"));
    let [one, all] = ["one.toml", "stretched.toml"]
        .map(|input| folder.run(&format!("info {input}"))["area"].as_f64().unwrap());
    assert!((all / one / 1e4 - 1.0).abs() < 1e-9, "{one} and {all}");
}

#[test]
fn flags_and_scene_files_get_the_same_verdict() {
    let folder = Folder::new();
    for (table, key, value, is_valid) in [
        ("camera", "elevation", "120", true),
        ("camera", "fov", "180", false),
        ("camera", "zoom", "1e-60", false),
        ("camera", "aperture", "0", true),
        ("render", "turntable", "50000", true),
        ("render", "turntable", "100001", false),
        ("render", "exposure", "101", false),
        ("render", "max_depth", "1025", false),
        ("render", "spp", "0", false),
    ] {
        let flag = format!("--{}", key.replace('_', "-"));
        folder.write("a.toml", format!("[{table}]\n{key} = {value}"));
        let submit = "submit --dry-run --no-check -o a.gif";
        let by_flag =
            folder.stderr(if is_valid { 0 } else { 2 }, &format!("{submit} {flag} {value}"));
        let by_file = folder.stderr(i32::from(!is_valid), &format!("{submit} a.toml"));
        let in_files_words = by_flag.trim_end().replace(&flag, &format!("`{key}`"));
        assert!(is_valid || by_file.contains(&in_files_words), "{by_flag}{by_file}");
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_is_no_scene_file() {
    let folder = Folder::new();
    assert!(Command::new("mkfifo").arg(folder.path("pipe.toml")).status().unwrap().success());
    folder.refuses(1, "info pipe.toml", &["pipe.toml", "regular files"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_scene_that_will_not_fit_is_refused() {
    let folder = Folder::with_inputs();
    folder.write(
        "huge.toml",
        "[[objects]]\ntype = 'generated'\ngenerator = 'sphere'\ntriangles = 1e8",
    );
    for (input, kibibytes) in
        [("copies.toml", 300_000), ("copies.toml", 1_500_000), ("huge.toml", 4_000_000)]
    {
        let script = format!("ulimit -v {kibibytes}; exec \"$0\" render {input} --threads 1");
        let mut shell = Command::new("sh");
        shell.current_dir(folder.path(".")).args(["-c", &script, env!("CARGO_BIN_EXE_octaray")]);
        let ended = shell.output().unwrap();
        let message = String::from_utf8_lossy(&ended.stderr);
        assert!(
            ended.status.code() == Some(1) && message.contains("not enough memory"),
            "{message}"
        );
    }
}
