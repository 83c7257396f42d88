//! A floor of albedo 1/2 has the radiance `irradiance / (2 pi)`.

use std::f32::consts::{PI, TAU};

use super::*;

fn floor_with(text: &str) -> Description {
    scene(&format!("{DOWN}\n{text}\n{FLOOR}"))
}

/// The floor under an object that emits the radiance 10.
fn floor_under(object: &str) -> Description {
    floor_with(&format!(
        "[materials.lamp]\ntype = 'emissive'\nradiance = 10\n[[objects]]\nmaterial = 'lamp'\n{object}"
    ))
}

const POINT: &str = "lights = [{ type = 'point', position = [3, 4, 0], intensity = 10 }]";

#[test]
fn a_point_light_falls_off_with_the_square_and_the_cosine() {
    assert_radiance(&floor_with(POINT), 10.0 * 0.8 / 25.0 / TAU);
}

#[test]
fn a_shadow_is_black_and_ends_where_geometry_says() {
    let blocker = |radius: f32| {
        format!("{POINT}\n[[objects]]\ntype = 'sphere'\ncenter = [1.5, 2, 0.5]\nradius = {radius}")
    };
    assert_near(mean(&floor_with(&blocker(0.51)), Integrator::Whitted), 0.0);
    assert_near(mean(&floor_with(&blocker(0.49)), Integrator::Whitted), 10.0 * 0.8 / 25.0 / TAU);
}

#[test]
fn many_lights_add_up() {
    let light = |i| format!("{{ type = 'point', position = [0, {i}, 0], intensity = 1 }}");
    let lights = (2..=9).map(light).collect::<Vec<_>>().join(", ");
    let expected: f32 = (2..=9).map(|i| 1.0 / (i * i) as f32).sum();
    assert_radiance(&floor_with(&format!("lights = [{lights}]")), expected / TAU);
}

#[test]
fn a_tree_finds_the_few_of_many_lights_that_matter() {
    // A row over the floor, most of it far away.
    let offsets = || (-200..=200).map(|step| step as f32 / 2.0);
    let expected: f32 = offsets().map(|x| 2.0 / (x * x + 4.0).powf(1.5)).sum::<f32>() / TAU;
    let lamps =
        offsets().map(|x| format!("{{ type = 'point', position = [{x}, 2, 0], intensity = 1 }}"));
    let lamps = floor_with(&format!("lights = [{}]", Vec::from_iter(lamps).join(",")));
    let radius = (0.1 / PI).sqrt();
    let spheres = offsets().map(|x| format!("[{}, 200, 0, {radius}]", 100.0 * x));
    let spheres = floor_under(&format!(
        "type = 'spheres'\nspheres = [{}]",
        Vec::from_iter(spheres).join(",")
    ));
    for (mut scene, expected) in [(lamps, expected), (spheres, expected / 1e4)] {
        assert_radiance(&scene, expected);
        // Choosing by power alone would leave over 1.
        (scene.settings.size, scene.settings.spp) = ([16, 16], 16);
        scene.settings.integrator = Integrator::Path;
        assert!(grain(&render(&scene)) < 0.15, "{}", grain(&render(&scene)));
    }
}

#[test]
fn a_spot_light_is_a_point_light_inside_its_cone_only() {
    // The floor lies 36.9 degrees from the axis.
    let spot = |inner: f32, outer: f32| {
        let cone = format!("'spot', direction = [0, -2, 0], inner = {inner}, outer = {outer}");
        floor_with(&POINT.replace("'point'", &cone))
    };
    assert_radiance(&spot(38.0, 45.0), 10.0 * 0.8 / 25.0 / TAU);
    assert_radiance(&spot(30.0, 36.0), 0.0);
}

#[test]
fn a_sun_gives_its_irradiance_at_any_size() {
    for angle in [0.0, 0.5, 60.0] {
        let sun = format!(
            "type = 'directional', direction = [3, -4, 0], irradiance = 2, angle = {angle}"
        );
        assert_radiance(&floor_with(&format!("lights = [{{ {sun} }}]")), 2.0 * 0.8 / TAU);
    }
}

#[test]
fn a_floor_under_a_constant_sky_shows_its_albedo() {
    assert_radiance(&floor_with("render.background = 0.8"), 0.4);
}

#[test]
fn round_emitters_match_their_form_factors() {
    let sphere = "type = 'sphere'\ncenter = [3, 4, 0]\nradius = 2";
    assert_radiance(&floor_under(sphere), 5.0 * 0.8 * 4.0 / 25.0);
    let mesh = "type = 'generated'\ngenerator = 'sphere'\ntriangles = 5000";
    let mut ball =
        floor_under(&format!("{mesh}\ntransform = [{{ scale = 2 }}, {{ translate = [3, 4, 0] }}]"));
    ball.settings.spp = 2048;
    assert_radiance(&ball, 5.0 * 0.8 * 4.0 / 25.0);
    let set = "type = 'spheres'\nspheres = [[3, 4, 0, 2], [-3, 4, 0, 1]]";
    assert_radiance(&floor_under(set), 5.0 * 0.8 * 5.0 / 25.0);
    let disk = "type = 'disk'\ncenter = [0, 2, 0]\nnormal = [0, -1, 0]\nradius = 1";
    assert_radiance(&floor_under(disk), 5.0 / 5.0);
    assert_radiance(&floor_under(&disk.replace("-1", "1")), 0.0);
    // A spheroid with half axes 2, 1, 2 at height 3 fills a cone with tan^2 = 4 / (9 - 1).
    let spheroid =
        "type = 'sphere'\ncenter = [0, 3, 0]\nradius = 1\ntransform = { scale = [2, 1, -2] }";
    assert_radiance(&floor_under(spheroid), 5.0 / 3.0);
}

#[test]
fn square_emitters_match_their_form_factor() {
    // A square of side 2 at height 2.
    let slope = 1.0 / 5.0_f32.sqrt();
    let expected = 5.0 * 4.0 / PI * slope * slope.atan();
    for object in [
        "type = 'quad'\ncorner = [-1, 2, -1]\nu = [2, 0, 0]\nv = [0, 0, 2]",
        "type = 'box'\nmin = [-1, 2, -1]\nmax = [1, 2.5, 1]",
        "type = 'box'\nmin = [-2, 1, -0.5]\nmax = [2, 2, 0.5]\ntransform = { scale = [-0.5, 2, 2] }",
    ] {
        assert_radiance(&floor_under(object), expected);
    }
}

#[test]
fn an_emitter_that_cannot_be_sampled_still_lights_the_scene() {
    assert_radiance(&floor_under("type = 'plane'\npoint = [0, 2, 0]\nnormal = [0, -1, 0]"), 5.0);
}

#[test]
fn an_environment_map_is_oriented_and_sampled_rightly() {
    let folder = tempfile::tempdir().unwrap();
    // Bright within 45 degrees of the zenith, on the side of +X.
    let radiance = |x: usize, y: usize| if y < 32 && x >= 128 { 9.0_f32 } else { 1.0 };
    let pixel = |x, y| (radiance(x, y), radiance(x, y), radiance(x, y));
    exr::prelude::write_rgb_file(folder.path().join("sky.exr"), 256, 128, pixel).unwrap();
    let floor =
        format!("{DOWN}\nrender.background = {{ file = 'sky.exr', strength = 2 }}\n{FLOOR}");
    assert_radiance(&scene_in(folder.path(), &floor), 1.0 + 8.0 / 4.0);

    for (target, rotation, expected) in
        [("1, 2, 0", 0, 9.0), ("-1, 2, 0", 0, 1.0), ("0, 2, -1", 90, 9.0)]
    {
        let text = format!(
            "camera = {{ eye = [0, 0, 0], target = [{target}], fov = 1 }}
             render.background = {{ file = 'sky.exr', rotation = {rotation} }}"
        );
        assert_radiance(&scene_in(folder.path(), &text), expected);
    }
}

#[test]
fn a_sun_of_one_pixel_gives_its_light_without_grain() {
    let folder = tempfile::tempdir().unwrap();
    // On the seam, and at the pole, where interpolation wraps and clamps.
    for (column, row, most_grain) in [(0, 16, 0.01), (77, 0, 0.5)] {
        let pixel = |x, y| <(f32, f32, f32)>::from([f32::from((x, y) == (column, row)); 3]);
        exr::prelude::write_rgb_file(folder.path().join("sky.exr"), 128, 64, pixel).unwrap();
        let steps = (0..6400).map(|step| (step as f32 + 0.5) / 100.0);
        let irradiance = steps.map(|y| {
            let (sin, cos) = (y * PI / 64.0).sin_cos();
            (1.0 - (y.max(0.5) - 0.5 - row as f32).abs()).max(0.0) * sin * cos * PI / 6400.0 * TAU
                / 128.0
        });
        let text = format!("{DOWN}\nrender.background = {{ file = 'sky.exr' }}\n{FLOOR}");
        let mut scene = scene_in(folder.path(), &text);
        assert_radiance(&scene, irradiance.sum::<f32>() / TAU);
        (scene.settings.size, scene.settings.spp) = ([16, 16], 4);
        assert!(grain(&render(&scene)) < most_grain, "{}", grain(&render(&scene)));
    }
}

#[test]
fn ambient_occlusion_is_the_open_share_of_the_sky() {
    let mut scene = floor_with("[[objects]]\ntype = 'sphere'\ncenter = [3, 4, 0]\nradius = 4");
    scene.settings.ao_distance = Some(100.0);
    assert_near(mean(&scene, Integrator::Ao), 1.0 - 0.8 * 16.0 / 25.0);
    scene.settings.ao_distance = Some(0.9);
    assert_near(mean(&scene, Integrator::Ao), 1.0);
}
