//! Scenes without light of their own, and the warnings about scenes that show nothing.

use super::*;

fn small(mut scene: Description) -> Description {
    (scene.settings.size, scene.settings.spp) = ([64, 36], 8);
    scene
}

const CUBE: &str = "objects = [{ type = 'box', min = [0, 0, 0], max = [1, 1, 1] }]";

#[test]
fn the_built_in_scene_is_well_exposed() {
    let scene = small(Description::builtin());
    assert!(with_renderer(&scene, |renderer| renderer.warnings().is_empty()));
    let [whitted, path] = LIT.map(|integrator| mean(&scene, integrator).y);
    assert!(
        (0.4..0.7).contains(&whitted) && (path / whitted - 1.0).abs() < 0.1,
        "{whitted} {path}"
    );
}

#[test]
fn a_transparent_picture_keeps_the_shadow_in_alpha() {
    let mut scene = small(scene(&format!("camera.zoom = 0.2\nrender.transparent = true\n{CUBE}")));
    let shadows =
        |film: &Film| colors(film).filter(|c| c.w > 0.1 && c.truncate() == Vec3::ZERO).count();
    let film = render(&scene);
    assert_eq!(film.pixel(0, 0).unwrap(), [0.0; 4]);
    assert_eq!(film.pixel(32, 18).unwrap()[3], 1.0);
    assert!(shadows(&film) > 3);
    scene.settings.ground = false;
    assert_eq!(shadows(&render(&scene)), 0);
}

#[test]
fn a_closed_room_is_lit_from_inside() {
    let scene = small(scene(&format!(
        "camera = {{ eye = [0.2, 0.4, 0.9], target = [1, 0.4, 0] }}\n{CUBE}"
    )));
    for integrator in LIT {
        assert!((0.15..0.7).contains(&mean(&scene, integrator).y));
    }
}

#[test]
fn a_black_or_empty_picture_is_explained() {
    let inside = "camera = { eye = [0.5, 0.5, 0.9], target = [0.5, 0.5, 0] }";
    let lamp = "materials.lamp = { type = 'emissive', radiance = 5 }
        [[objects]]\ntype = 'disk'\ncenter = [0, 2, 0]\nnormal = [0, 1, 0]\nradius = 1\nmaterial = 'lamp'";
    let point = |at: &str, intensity: f32| {
        format!("lights = [{{ type = 'point', position = [{at}], intensity = {intensity} }}]")
    };
    for (text, cause) in [
        (String::new(), "no objects"),
        (
            format!("camera = {{ eye = [0, 0, 5], target = [0, 0, 9] }}\n{CUBE}"),
            "behind the camera",
        ),
        (format!("camera = {{ eye = [9, 0, 5], target = [9, 0, 0] }}\n{CUBE}"), "outside the view"),
        (format!("render.background = 0\n{CUBE}"), "nothing gives light"),
        (format!("{inside}\nrender.background = 1\n{CUBE}"), "inside a closed shape"),
        (format!("{}\n{CUBE}", point("0.5, 0.5, 0.5", 9.0)), "inside a surface"),
        (format!("{}\n{CUBE}", point("0, 400, 0", 9.0)), "too weak"),
        (format!("{DOWN}\n{lamp}\n{FLOOR}"), "which way it faces"),
    ] {
        let warnings =
            with_renderer(&small(scene(&text)), |renderer| renderer.warnings().join("\n"));
        assert!(warnings.contains(cause), "`{warnings}` lacks `{cause}`");
    }
}
