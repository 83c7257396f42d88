//! The section plane, against scenes that lack what it cuts away.

use glam::DVec3;
use octaray_scene::description::SectionPlane;

use super::*;

fn cut(mut scene: Description, point: [f64; 3], normal: [f64; 3]) -> Description {
    scene.camera.section = Some(SectionPlane { point: point.into(), normal: normal.into() });
    scene
}

#[test]
fn what_is_cut_away_is_not_seen_and_casts_no_shadow() {
    let kept = format!(
        "camera = {{ eye = [0, 6, 4], target = [0, 0, 0], fov = 40 }}
        render = {{ background = 0.4 }}
        lights = [{{ type = 'point', position = [1, 5, 0], intensity = 20 }}]
        {FLOOR}
        [[objects]]
        type = 'sphere'
        center = [0, 1, 0]
        radius = 0.9\n"
    );
    let roof = "[[objects]]\ntype = 'box'\nmin = [-9, 3, -9]\nmax = [9, 4, 9]";
    for integrator in [Integrator::Whitted, Integrator::Path, Integrator::Normal, Integrator::Depth]
    {
        let picture = |mut scene: Description| {
            (scene.settings.integrator, scene.settings.size, scene.settings.spp) =
                (integrator, [24, 24], 4);
            render(&scene)
        };
        let (whole, open) = (scene(&format!("{kept}{roof}")), picture(scene(&kept)));
        assert!(difference(&picture(whole.clone()), &open) > 0.02, "{integrator}");
        assert_eq!(picture(cut(whole, [0.0, 2.5, 0.0], [0.0, 7.0, 0.0])), open, "{integrator}");
    }
}

#[test]
fn an_emitter_that_is_cut_away_shines_on() {
    // It fills half the sky, so the floor's own rays would have found most of its light.
    let text = format!(
        "{DOWN}\n{FLOOR}
        [materials.lamp]
        type = 'emissive'
        radiance = 1
        [[objects]]
        type = 'disk'
        center = [0, 2, 0]
        normal = [0, -1, 0]
        radius = 2
        material = 'lamp'"
    );
    for (point, normal) in [([0.0, 1.5, 0.0], [0.0, 1.0, 0.0]), ([0.3, 0.0, 0.0], [1.0, 0.0, 0.0])]
    {
        assert_radiance(&cut(scene(&text), point, normal), 0.25);
    }
}

#[test]
fn a_face_in_the_plane_is_kept_from_either_side() {
    for level in [0.0, 0.1, -731.7] {
        let mut scene = scene(&format!(
            "[[objects]]\ntype = 'quad'\ncorner = [-50, {level}, -50]\nu = [0, 0, 100]\nv = [100, 0, 0]"
        ));
        (scene.settings.size, scene.settings.spp) = ([32, 32], 1);
        scene.settings.integrator = Integrator::Depth;
        scene.camera.eye = Some(DVec3::new(0.3, level + 3.1, 1.7));
        for side in [1.0, -1.0] {
            let seen = |shift: f64| {
                let film =
                    render(&cut(scene.clone(), [0.0, level - side * shift, 0.0], [0.0, side, 0.0]));
                colors(&film).filter(|color| color.w == 1.0).count()
            };
            assert_eq!([0.0, 1e-3].map(seen), [32 * 32, 0], "{level} {side}");
        }
    }
}
