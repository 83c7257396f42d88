use glam::DVec3;
use octaray_scene::description::{Aov, Camera, Projection};

use super::*;

const BALL: &str = "objects = [{ type = 'sphere', center = [0, 0, 0], radius = 1 }]";

/// The share of a square picture that the scene covers.
fn coverage(camera: &str) -> f32 {
    let mut scene = scene(&format!(
        "camera = {{ {camera} }}\nrender = {{ transparent = true, background = 1 }}\n{BALL}"
    ));
    (scene.settings.size, scene.settings.spp) = ([32, 32], 16);
    colors(&render(&scene)).map(|color| color.w).sum::<f32>() / 1024.0
}

#[test]
fn a_sphere_has_the_size_that_the_lens_gives_it() {
    let disk = |radius: f32| radius * radius * std::f32::consts::FRAC_PI_4;
    for (camera, radius) in [
        ("eye = [0, 0, 3], fov = 90", 1.0 / 8.0_f32.sqrt()),
        ("eye = [0, 3, 0], fov = 90, zoom = 2", 2.0 / 8.0_f32.sqrt()),
        ("eye = [0, 0, 3], fov = 90, aperture = 0.3", 1.0 / 8.0_f32.sqrt()),
        ("eye = [5, 0, 0], projection = 'orthographic', height = 4", 0.5),
    ] {
        let found = coverage(camera);
        assert!((found / disk(radius) - 1.0).abs() < 0.03, "{camera}: {found}");
    }
}

#[test]
fn only_what_is_out_of_focus_blurs() {
    // The edge of a bright half-plane runs down the middle, two units away.
    let beside_edge = |focus: f32| {
        let mut scene = scene(&format!(
            "camera = {{ eye = [0, 0, 2], target = [0, 0, 0], fov = 0.01, aperture = 0.1, focus = {focus} }}
             materials.lamp = {{ type = 'emissive', radiance = 1 }}
             objects = [{{ type = 'quad', corner = [0.05, -1, 0], u = [1, 0, 0], v = [0, 2, 0], material = 'lamp' }}]"
        ));
        scene.settings.spp = 1024;
        mean(&scene, Integrator::Whitted)
    };
    assert_near(beside_edge(2.0), 0.0);
    // The blur is as wide as the lens, and the edge cuts off a segment at half its radius.
    assert_near(beside_edge(1.0), 1.0 / 3.0 - 3.0_f32.sqrt() / (4.0 * std::f32::consts::PI));
}

/// The normal at the centre of the picture, which on a sphere points to the camera.
fn seen_from(camera: Camera, frame: u32) -> Vec3 {
    let mut scene = scene(BALL);
    scene.camera = Camera { zoom: Some(1e3), target: Some(DVec3::ZERO), ..camera };
    (scene.settings.aovs, scene.settings.frames, scene.settings.spp) = (vec![Aov::Normal], 4, 1);
    let film = with_renderer(&scene, |renderer| renderer.render(frame, Rect::whole([4, 4])).0);
    Vec3::from_slice(&film.pixel(2, 2).unwrap()[4..])
}

#[test]
fn orbits_and_turntables_go_round_the_up_axis() {
    let orbit = |azimuth, elevation| Camera {
        azimuth: Some(azimuth),
        elevation: Some(elevation),
        ..Camera::default()
    };
    for (camera, frame, expected) in [
        (orbit(0.0, 0.0), 0, Vec3::Z),
        (orbit(90.0, 0.0), 0, Vec3::X),
        (orbit(0.0, 90.0), 0, Vec3::Y),
        (orbit(0.0, 0.0), 1, Vec3::NEG_X),
        (Camera { up: Some(DVec3::Z), ..orbit(0.0, 0.0) }, 0, Vec3::NEG_Y),
        (Camera { eye: Some(DVec3::X * 5.0), ..orbit(90.0, 0.0) }, 0, Vec3::NEG_Z),
        (Camera { eye: Some(DVec3::Y * 7.0), ..Camera::default() }, 0, Vec3::Y),
    ] {
        let found = seen_from(camera.clone(), frame);
        assert!(found.abs_diff_eq(expected, 0.01), "{camera:?}: {found}");
    }
}

#[test]
fn framing_is_tight_and_cuts_nothing_off() {
    let rod = "objects = [{ type = 'box', min = [70, 3, 5], max = [79, 4, 6] }]";
    for (size, frames, projection) in [
        ([64, 36], 1, Projection::Perspective),
        ([30, 60], 1, Projection::Orthographic),
        ([64, 36], 6, Projection::Perspective),
    ] {
        let mut scene =
            scene(&format!("render = {{ integrator = 'depth', turntable = {frames} }}\n{rod}"));
        (scene.settings.size, scene.settings.spp, scene.camera.projection) =
            (size, 4, Some(projection));
        let mut reach = 0.0_f32;
        for frame in 0..frames {
            let film =
                with_renderer(&scene, |renderer| renderer.render(frame, Rect::whole(size)).0);
            for (index, _) in (0..).zip(colors(&film)).filter(|(_, color)| color.w > 0.0) {
                let off = |at: u32, side: u32| ((at as f32 + 0.5) / side as f32 * 2.0 - 1.0).abs();
                reach = reach.max(off(index % size[0], size[0])).max(off(index / size[0], size[1]));
            }
        }
        assert!((0.75..0.9).contains(&reach), "{reach}");
    }
}

#[test]
fn impossible_cameras_and_settings_are_refused() {
    let scene = scene(BALL);
    let world = World::build(&scene, &BuildOptions::default()).unwrap();
    let refusal = |change: fn(&mut Description)| {
        let mut scene = scene.clone();
        change(&mut scene);
        Renderer::new(&world, &scene.camera, &scene.settings).err().unwrap().to_string()
    };
    assert!(
        refusal(|s| (s.camera.eye, s.camera.target) = (Some(DVec3::X), Some(DVec3::X)))
            .contains("same point")
    );
    assert!(refusal(|s| s.camera.fov = Some(180.0)).contains("below 180 for `fov`"));
    assert!(refusal(|s| s.camera.up = Some(DVec3::ZERO)).contains("up"));
    assert!(refusal(|s| s.camera.zoom = Some(f64::NAN)).contains("zoom"));
    assert!(refusal(|s| s.camera.name = Some("side".into())).contains("no camera `side`"));
    assert!(refusal(|s| s.settings.spp = 0).contains("`spp`"));
    assert!(refusal(|s| s.settings.size = [32_768; 2]).contains("pixels"));
}
