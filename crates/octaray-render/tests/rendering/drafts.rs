//! Renderers that have yet to learn.

use std::sync::atomic::AtomicBool;

use super::*;

const BALL: &str = "[[objects]]\ntype = 'sphere'\ncenter = [0, 0, 0]\nradius = 1";

#[test]
fn a_draft_in_the_studio_is_like_the_picture_but_has_no_noise() {
    let room = "camera = { eye = [0, 0.5, 3], target = [0, 0, 0] }
        [[objects]]\ntype = 'box'\nmin = [-4, -1, -4]\nmax = [4, 3, 4]";
    for text in [BALL, &format!("{room}\n{BALL}"), &format!("render.transparent = true\n{BALL}")] {
        let mut scene = scene(text);
        (scene.settings.size, scene.settings.spp) = ([48, 48], 16);
        let world = World::build(&scene, &BuildOptions::default()).unwrap();
        let draft = |seed| {
            let settings =
                octaray_scene::description::Settings { seed, spp: 1, ..scene.settings.clone() };
            Renderer::draft(&world, &scene.camera, &settings)
                .unwrap()
                .render(0, Rect::whole([48, 48]))
                .0
        };
        assert_eq!(draft(1), draft(2));
        let apart = difference(&draft(1), &render(&scene));
        assert!((0.001..0.1).contains(&apart), "{apart} for {text}");
    }
}

#[test]
fn learning_can_be_cancelled_at_any_step() {
    let room = "camera = { eye = [0, 0, 3], target = [0, 0, 0] }
        render = { integrator = 'path', background = 1 }
        [[objects]]\ntype = 'box'\nmin = [-4, -1, -4]\nmax = [4, 3, 4]";
    for mut scene in [BALL, room].map(scene) {
        scene.settings.size = [256, 256];
        let world = World::build(&scene, &BuildOptions::default()).unwrap();
        let draft = Renderer::draft(&world, &scene.camera, &scene.settings).unwrap();
        assert!(draft.learn(&AtomicBool::new(true)).is_none());
    }
}

#[test]
fn the_camera_that_was_chosen_gives_the_same_view() {
    for camera in [
        "{ azimuth = 70, zoom = 1.3 }",
        "{ azimuth = 70, elevation = 90 }",
        "{ azimuth = 0, elevation = -90 }",
        "{ projection = 'orthographic', up = [0, 0, 1] }",
    ] {
        let mut scene = scene(&format!(
            "camera = {camera}\n[[objects]]\ntype = 'box'\nmin = [0, 0, 0]\nmax = [1, 2, 3]"
        ));
        (scene.settings.size, scene.settings.integrator) = ([40, 30], Integrator::Depth);
        let framed = render(&scene);
        scene.camera = with_renderer(&scene, |renderer| renderer.camera());
        assert!(scene.camera.eye.is_some() && difference(&framed, &render(&scene)) < 3e-3);
    }
}
