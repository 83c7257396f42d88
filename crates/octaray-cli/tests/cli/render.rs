//! `octaray render`.

use std::collections::HashSet;

use image::AnimationDecoder;
use serde_json::json;

use crate::folder::{Folder, KERNELS, SURVEY, cube_at};

#[test]
fn renders_the_built_in_scene_and_reports() {
    let folder = Folder::new();
    let report = folder.run("render --size 64x36 --spp 1 --threads 2");
    let picture = image::open(folder.path("octaray.png")).unwrap().into_rgb8();
    assert_eq!(picture.dimensions(), (64, 36));
    assert!(picture.pixels().collect::<HashSet<_>>().len() > 100);
    assert!(report["rays"].as_u64().unwrap() > 64 * 36);
    assert_eq!((&report["kernel"], &report["threads"]), (&json!("auto"), &json!(2)));
    assert_eq!(report["isa"], octaray::Isa::best().name());
    for key in ["load_seconds", "build_seconds", "render_seconds"] {
        assert!(report[key].is_f64(), "{key}");
    }
    assert_eq!(folder.names(), ["cube.obj", "octaray.png", "scene.toml"]);
}

#[test]
fn the_closing_line_yields_to_quiet_but_warnings_do_not() {
    let folder = Folder::new();
    let closing = folder.stderr(0, "render cube.obj --size 16x16 -o a.JPG");
    assert!(closing.starts_with("Wrote a.JPG") && closing.contains("Mrays/s"), "{closing}");
    assert_eq!(folder.stderr(0, "render cube.obj --size 16x16 --quiet"), "");
    let away = "render cube.obj --size 16x16 --quiet --eye 0,0,5 --target 0,0,9";
    assert!(folder.stderr(0, away).starts_with("warning: "));
}

#[test]
fn pixels_are_identical_across_kernels_back_ends_and_threads() {
    let folder = Folder::new();
    for integrator in ["whitted", "path", "heat"] {
        let render = format!("render scene.toml --size 48x32 --integrator {integrator} --aov ids");
        folder.run(&format!("{render} -o first.exr"));
        for kernel in KERNELS {
            for flags in ["--isa portable --threads 3", "--isa auto --threads 1"] {
                folder.run(&format!("{render} --kernel {kernel} {flags} -o other.exr"));
                folder.assert_same("first.exr", "other.exr");
            }
        }
    }
}

#[test]
fn a_crop_equals_that_region_of_the_full_picture() {
    let folder = Folder::new();
    let render = "render scene.toml --integrator path --aov depth,normal";
    folder.run(&format!("{render} -o full.exr"));
    folder.run(&format!("{render} --crop 37,21,70,45 -o crop.exr"));
    let mut expected = folder.channels("full.exr");
    for values in expected.values_mut() {
        *values = values.chunks(150).skip(21).take(45).flat_map(|r| r[37..107].to_vec()).collect();
    }
    assert_eq!(expected.len(), 8);
    assert!(folder.channels("crop.exr") == expected);
}

#[test]
fn each_flag_overrides_the_scene_file() {
    let folder = Folder::new();
    image::RgbImage::from_fn(8, 4, |x, y| [30 * x as u8, 60 * y as u8, 99].into())
        .save(folder.path("sky.png"))
        .unwrap();
    let flags = "\
        --seed 0|--seed 1|--spp 3|--size 33x24|--integrator ao|--integrator ao --ao-distance 0.1|\
        --max-depth 0|--exposure -1|--tone-map reinhard|--transparent|--eye -2,2,5|--target -1,0,0|\
        --fov 20|--up -Y|--up 1,1,0|--azimuth -30|--elevation 20|--zoom 1.3|--aperture 0.2|\
        --aperture 0.2 --focus 2|--projection orthographic|--projection orthographic --view-height 9|\
        --background 1,0,0|--environment sky.png|--environment sky.png --environment-strength 2|\
        --environment sky.png --environment-rotation -90|--smooth 120";
    let mut pictures = HashSet::new();
    for flags in flags.split('|') {
        folder.run(&format!("render scene.toml --size 32x24 {flags}"));
        assert!(pictures.insert(folder.read("octaray.png")), "{flags} changed nothing");
    }
    folder.run("render cube.obj --size 32x24 -o ground.png");
    folder.run("render cube.obj --size 32x24 -o none.png --no-ground");
    assert!(folder.read("ground.png") != folder.read("none.png"));
}

#[test]
fn the_camera_of_a_survey_is_in_its_coordinates() {
    let folder = Folder::new();
    folder.write("survey.obj", cube_at(0.1, SURVEY));
    let [x, y, z] = SURVEY.map(|corner| corner + 0.05);
    let camera = format!("--eye {x},{},{z} --target {x},{y},{z} --up z", y - 1.0);
    folder.run(&format!("render survey.obj {camera} --size 9x9 --fov 10 --aov depth -o a.exr"));
    let depth = folder.channels("a.exr")["Z"][40];
    assert!((depth - 0.95).abs() < 1e-4, "{depth}");
}

#[test]
fn a_turntable_is_numbered_frames_or_one_animation() {
    let folder = Folder::new();
    let render = "render scene.toml --size 32x24";
    folder.run(&format!("{render} -o still.png"));
    let report = folder.run(&format!("{render} --turntable 3 -o turn.png"));
    assert_eq!(report["outputs"], json!(["turn_0001.png", "turn_0002.png", "turn_0003.png"]));
    folder.assert_same("still.png", "turn_0001.png");
    assert!(folder.read("turn_0002.png") != folder.read("turn_0003.png"));

    folder.run(&format!("{render} --turntable 3 --fps 10 -o turn.gif"));
    let gif = image::codecs::gif::GifDecoder::new(std::io::Cursor::new(folder.read("turn.gif")));
    let delays = gif.unwrap().into_frames().map(|frame| frame.unwrap().delay().numer_denom_ms());
    assert_eq!(delays.collect::<Vec<_>>(), [(100, 1); 3]);
    assert!(!folder.names().iter().any(|name| name.ends_with("checkpoint")));
}

#[test]
fn an_input_is_never_replaced() {
    let folder = Folder::new();
    folder.run("render cube.obj --size 8x4 -o sky.png");
    let before = folder.read("sky.png");
    folder.refuses(1, "render cube.obj --environment sky.png -o ./sky.png", &["one of the inputs"]);
    assert_eq!(folder.read("sky.png"), before);
}
