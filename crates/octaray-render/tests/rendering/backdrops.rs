//! What lies behind the scene, and the shadow on it.

use std::f32::consts::PI;

use octaray_scene::description::ToneMap;

use super::*;

const BALL: &str = "objects = [{ type = 'sphere', center = [0, 1, 0], radius = 1 }]";

fn ball(text: &str, size: [u32; 2]) -> Description {
    let mut scene = scene(&format!("{text}\n{BALL}"));
    (scene.settings.size, scene.settings.spp) = (size, 16);
    scene
}

fn is_on_edge(index: usize, [width, height]: [usize; 2]) -> bool {
    [0, width - 1].contains(&(index % width)) || [0, height - 1].contains(&(index / width))
}

#[test]
fn a_backdrop_keeps_its_colour_and_gives_no_light() {
    let sun = "lights = [{ type = 'directional', direction = [1, -1, 0], irradiance = 3 }]";
    for lighting in ["", "render.background = [0.1, 0.9, 0.2]", sun] {
        for (integrator, (backdrop, bytes)) in
            LIT.into_iter().zip([("white", [255; 3]), ("#1080F0", [0x10, 0x80, 0xf0])])
        {
            let mut scene = ball(&format!("{lighting}\nrender.backdrop = '{backdrop}'"), [40, 30]);
            let settings = &mut scene.settings;
            (settings.integrator, settings.exposure, settings.tone_map) =
                (integrator, -2.0, ToneMap::Filmic);
            let film = render(&scene);
            let picture = with_renderer(&scene, |renderer| renderer.look().develop(&film, false));
            let pixels = picture.chunks(3).enumerate();
            assert!(pixels.filter(|own| is_on_edge(own.0, [40, 30])).all(|own| own.1 == bytes));
            let shadow = colors(&film).filter(|own| own.w > 0.1 && own.truncate() == Vec3::ZERO);
            assert!(shadow.count() > 10, "{lighting}");

            scene.settings.backdrop = None;
            let [with, without] = [film, render(&scene)].map(|own| own.pixel(20, 12).unwrap()[1]);
            assert!((with / without - 1.0).abs() < 0.05, "{with} {without}");
        }
    }
}

#[test]
fn glass_shows_the_backdrop_and_not_the_sky() {
    let text = "render = { background = 0, backdrop = 0.5, exposure = 1, ground = false }
        materials.glass = { type = 'glass' }
        objects = [{ type = 'box', min = [-1, -1, -1], max = [1, 0, 1], material = 'glass' }]";
    // All but the reflection at the first face.
    assert_radiance(&scene(&format!("{DOWN}\n{text}")), 0.25 * 0.96);
}

#[test]
fn the_shadow_of_a_ball_has_its_closed_form_with_and_without_a_map() {
    for (side, spp, tolerance) in [(32, 1024, 0.01), (256, 16, 0.15)] {
        let camera = "camera = { eye = [0, 9, 0], target = [0, 0, 0], projection = 'orthographic', height = 8 }";
        let mut scene = ball(
            &format!("{camera}\nrender = {{ integrator = 'ao', ao_distance = 99 }}"),
            [side; 2],
        );
        scene.settings.spp = spp;
        let errors = colors(&render(&scene))
            .zip(0..)
            .filter_map(|(color, index)| {
                let [x, y] = [index % side, index / side]
                    .map(|own| 8.0 * ((own as f32 + 0.5) / side as f32 - 0.5));
                (x.hypot(y) > 1.3).then(|| color.y - 1.0 + (1.0 + x * x + y * y).powf(-1.5))
            })
            .collect::<Vec<_>>();
        assert!(errors.iter().all(|error| error.abs() < tolerance), "{side}");
        let mean = errors.iter().map(|error| error.abs()).sum::<f32>() / errors.len() as f32;
        assert!(mean < 0.002, "{side}: {mean}");
    }
}

#[test]
fn a_bare_model_casts_the_shadow_of_its_environment() {
    let folder = tempfile::tempdir().unwrap();
    let pixel = |x, y| <(f32, f32, f32)>::from([if (x, y) == (16, 8) { 1e4 } else { 0.01 }; 3]);
    exr::prelude::write_rgb_file(folder.path().join("sky.exr"), 64, 32, pixel).unwrap();
    let camera = "camera = { eye = [0, 9, 0], target = [0, 0, 0], projection = 'orthographic', height = 12 }";
    let text = format!("{camera}\nrender.background = {{ file = 'sky.exr' }}\n{BALL}");
    let mut scene = scene_in(folder.path(), &text);
    (scene.settings.size, scene.settings.spp) = ([48, 48], 16);
    let darkened = |scene: &Description| colors(&render(scene)).filter(|own| own.y < 0.005).count();
    let without = darkened(&scene);
    scene.bare = true;
    // The sun is 42 degrees high, so the ball hides about a third of its shadow, an ellipse.
    let ellipse = 16.0 * PI / 42.2_f32.to_radians().sin();
    let share = (darkened(&scene) - without) as f32 / ellipse;
    assert!((0.5..0.8).contains(&share), "{share}");
}

#[test]
fn what_is_far_smaller_than_a_pixel_still_shows() {
    for camera in ["projection = 'orthographic', height = 2", "fov = 11.4212"] {
        let mut scene = scene(&format!(
            "camera = {{ eye = [0, 0, 10], target = [0, 0, 0], {camera} }}
            render = {{ transparent = true, ground = false }}
            objects = [{{ type = 'quad', corner = [-0.02, -0.02, 0], u = [0.06, 0, 0], v = [0, 0.06, 0] }}]"
        ));
        scene.settings.spp = 1 << 14;
        let covered: f32 = colors(&render(&scene)).map(|color| color.w).sum();
        assert!((covered / (0.12 * 0.12) - 1.0).abs() < 0.03, "{covered}");
    }
}
