//! The layers of glTF materials, and light behind glass.

use std::f32::consts::PI;

use octaray_scene::description::Sky;

use super::cubes::*;
use super::*;

/// A scene of `rest` and the cube from -1 to 1, with this glTF material and these transforms.
fn with_cube(material: &str, transform: &str, rest: &str) -> (Description, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    write_cube(folder.path(), "cube.gltf", material);
    let cube = format!("[[objects]]\ntype = 'mesh'\nfile = 'cube.gltf'\ntransform = [{transform}]");
    (scene_in(folder.path(), &format!("{rest}\n{cube}")), folder)
}

/// The top of the cube is then the plane y = 0.
const SUNK: &str = "{ translate = [0, -1, 0] }";

#[test]
fn white_layers_vanish_in_a_furnace() {
    let coat = ("clearcoat", r#""clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.2"#);
    let sheen = ("sheen", r#""sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": 0.5"#);
    let grooves = ("anisotropy", r#""anisotropyStrength": 0.8, "anisotropyRotation": 1"#);
    let half = ("transmission", r#""transmissionFactor": 0.5"#);
    let furnace = "camera = { eye = [5, 4, 9], projection = 'orthographic', height = 1.5 }
        render = { background = 1, max_depth = 200 }";
    for (roughness, extensions) in [
        (0.4, &[coat, sheen, grooves][..]),
        (0.07, &[CLEAR, SOLID, coat]),
        (0.3, &[CLEAR, SOLID]),
        (1.0, &[half, SOLID]),
        (0.0, &[half]),
        (0.6, &[CLEAR]),
    ] {
        let material = material(1.0, roughness, extensions) + r#", "doubleSided": true"#;
        let (mut scene, _folder) = with_cube(&material, "", furnace);
        scene.settings.spp = 1024;
        assert_near(mean(&scene, Integrator::Path), 1.0);
    }
}

#[test]
fn each_texture_is_read_from_its_channel() {
    let light = format!(
        "{}\nrender.background = 0.3
        lights = [{{ type = 'directional', direction = [-1, -1, -0.3], irradiance = 1 }}]",
        DOWN.replace("[0, 1, 0]", "[-0.7, 1, 0]")
    );
    // The texel is 0.2, 0.4 and 0.737 as data, with an alpha of 0.6.
    let color = "[0.0331, 0.1329, 0.5029]";
    for (name, shared, texture, factor) in [
        ("specular", "", "specularTexture", r#""specularFactor": 0.6"#),
        ("specular", "", "specularColorTexture", &format!(r#""specularColorFactor": {color}"#)),
        (
            "transmission",
            r#""transmissionFactor": 1"#,
            "transmissionTexture",
            r#""transmissionFactor": 0.2"#,
        ),
        ("clearcoat", r#""clearcoatFactor": 1"#, "clearcoatTexture", r#""clearcoatFactor": 0.2"#),
        (
            "clearcoat",
            r#""clearcoatFactor": 1, "clearcoatRoughnessFactor": 1"#,
            "clearcoatRoughnessTexture",
            r#""clearcoatRoughnessFactor": 0.4"#,
        ),
        (
            "sheen",
            r#""sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": 1"#,
            "sheenColorTexture",
            &format!(r#""sheenColorFactor": {color}"#),
        ),
        (
            "sheen",
            r#""sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": 1"#,
            "sheenRoughnessTexture",
            r#""sheenRoughnessFactor": 0.6"#,
        ),
        (
            "anisotropy",
            r#""anisotropyStrength": 1"#,
            "anisotropyTexture",
            r#""anisotropyStrength": 0.7373, "anisotropyRotation": 0.32175"#,
        ),
        (
            "iridescence",
            r#""iridescenceFactor": 1"#,
            "iridescenceTexture",
            r#""iridescenceFactor": 0.2"#,
        ),
        (
            "iridescence",
            r#""iridescenceFactor": 1"#,
            "iridescenceThicknessTexture",
            r#""iridescenceThicknessMaximum": 220"#,
        ),
    ] {
        // Of two equal keys, the later one counts.
        let seen = |own: &str| {
            let keys = Vec::from_iter([shared, own].into_iter().filter(|keys| !keys.is_empty()))
                .join(", ");
            let (scene, _folder) = with_cube(&material(0.05, 0.4, &[(name, &keys)]), SUNK, &light);
            mean(&scene, Integrator::Whitted)
        };
        let textured = seen(&format!(r#""{texture}": {{ "index": 0 }}"#));
        assert!(textured.abs_diff_eq(seen(factor), 1e-4), "{texture}");
        assert!(!textured.abs_diff_eq(seen(""), 1e-3), "{texture}");
    }
}

#[test]
fn grooves_stretch_a_highlight_along_the_tangent() {
    let lit = |rotation: f32| {
        let keys = format!(r#""anisotropyStrength": 0.7, "anisotropyRotation": {rotation}"#);
        // Right in the texture is +X, and up is -Z. The light lies between the two.
        let sun =
            "lights = [{ type = 'directional', direction = [-0.5, -1, 0.5], irradiance = 1 }]";
        let (scene, _folder) = with_cube(
            &material(0.0, 0.2, &[("anisotropy", &keys)]),
            SUNK,
            &format!("{DOWN}\n{sun}"),
        );
        mean(&scene, Integrator::Whitted).x
    };
    assert!(lit(PI / 4.0) > 100.0 * lit(-PI / 4.0));
}

#[test]
fn a_solid_absorbs_by_beers_law() {
    let volume =
        r#""thicknessFactor": 1, "attenuationDistance": 0.5, "attenuationColor": [1, 0.9, 0.8]"#;
    let tinted = material(1.0, 0.0, &[CLEAR, ("volume", volume), ("ior", r#""ior": 1"#)]);
    let sun = "lights = [{ type = 'directional', direction = [0, -1, 0], irradiance = 6.2831853 }]";
    // The model is 2 thick at any scale. Above the camera the light passes it once, as a block or as a
    // pane, and under it twice.
    for (half, height, lengths) in [(0.5, 3.0, 4.0), (0.05, 3.0, 4.0), (0.25, 0.5, 8.0)] {
        let place = format!("{{ scale = {half} }}, {{ translate = [0, {height}, 0] }}");
        let (mut scene, _folder) = with_cube(&tinted, &place, &format!("{DOWN}\n{sun}\n{FLOOR}"));
        scene.settings.max_depth = 0;
        for integrator in LIT {
            assert_near(mean(&scene, integrator) / Vec3::new(1.0, 0.9, 0.8).powf(lengths), 1.0);
        }
    }
}

#[test]
fn what_lies_inside_a_solid_is_tinted_too() {
    let volume =
        r#""thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [0.5, 0.5, 0.5]"#;
    let tinted = material(1.0, 0.0, &[CLEAR, ("volume", volume), ("ior", r#""ior": 1"#)]);
    let lamp = "materials.lamp = { type = 'emissive', radiance = 1 }
        [[objects]]\ntype = 'sphere'\ncenter = [0, -1.2, 0]\nradius = 0.2\nmaterial = 'lamp'";
    assert_radiance(&with_cube(&tinted, SUNK, &format!("{DOWN}\n{lamp}")).0, 0.5);
}

#[test]
fn light_sampling_works_through_a_pane() {
    let disk = "materials.lamp = { type = 'emissive', radiance = 20000 }
        [[objects]]\ntype = 'disk'\ncenter = [0, 10, 0]\nnormal = [0, -1, 0]\nradius = 0.1\nmaterial = 'lamp'";
    let sun = |angle| {
        format!(
            "lights = [{{ type = 'directional', direction = [0, -1, 0], irradiance = 6.2831853, angle = {angle} }}]"
        )
    };
    for light in [disk, &sun(0.5), &sun(50.0)] {
        for roughness in [0.0, 0.08] {
            let pane = "{ scale = [9, 0.01, 9] }, { translate = [0, 2, 0] }";
            let (mut scene, _folder) = with_cube(
                &material(1.0, roughness, &[CLEAR, SOLID]),
                pane,
                &format!("{DOWN}\n{light}\n{FLOOR}"),
            );
            for depth in [0, 1] {
                (scene.settings.max_depth, scene.settings.spp) = (depth, 64);
                let found = mean(&scene, Integrator::Path).x * 13.0 / 12.0;
                // With a bounce, the pane also mirrors the lit floor.
                assert!(
                    (0.99..1.01 + 0.07 * depth as f32).contains(&found),
                    "{found} under {light}"
                );
            }
        }
    }
}

#[test]
fn frosted_glass_spreads_a_lamp_and_counts_it_once() {
    // From below, a sheet of it shows a sky that fills the half space above it.
    let view = DOWN.replace("[0, 1, 0]", "[0, -5, 0]");
    let sky = "materials.lamp = { type = 'emissive', radiance = 1 }
        [[objects]]\ntype = 'sphere'\ncenter = [0, 1003, 0]\nradius = 1000\nmaterial = 'lamp'";
    for extensions in [&[CLEAR][..], &[CLEAR, SOLID]] {
        let material = material(1.0, 0.35, extensions) + r#", "doubleSided": true"#;
        let (scene, _folder) =
            with_cube(&material, "{ scale = [50, 0.1, 50] }", &format!("{view}\n{sky}"));
        let [whitted, path] = LIT.map(|integrator| mean(&scene, integrator).x);
        assert!(
            (0.8..0.95).contains(&path) && (whitted / path - 1.0).abs() < 0.03,
            "{whitted} {path}"
        );
    }
}

#[test]
fn a_light_pipe_is_not_cut_off_by_the_depth() {
    // The ray is totally reflected about twenty times on its way down.
    let view = DOWN.replace("[0, 1, 0]", "[-1, 1, 0]");
    let (scene, _folder) = with_cube(
        &material(1.0, 0.0, &[CLEAR, SOLID]),
        &format!("{SUNK}, {{ scale = [0.05, 1.87, 9] }}"),
        &format!("{view}\nrender.background = 1"),
    );
    assert_radiance(&scene, 1.0);
}

/// A grey image as the sky, which unlike a constant one is sampled.
fn sampled_sky(scene: &mut Description, folder: &Path) {
    let file = folder.join("white.png");
    image::RgbImage::from_pixel(4, 2, image::Rgb([255; 3])).save(&file).unwrap();
    scene.sky = Some(Sky::Map { file, strength: 1.0, rotation: 0.0 });
}

#[test]
fn sampling_the_sky_changes_no_mean_behind_any_roof() {
    let specular = ("specular", r#""specularColorFactor": [10, 10, 10]"#);
    let partly = material(1.0, 0.0, &[CLEAR, SOLID]).replace("1, 1, 1, 1", "1, 1, 1, 0.5")
        + r#", "alphaMode": "BLEND""#;
    let metal = FLOOR.replace("\"diffuse\"", "'pbr'\nmetallic = 1\nroughness = 0.7");
    for (roof, half, floor, integrator) in [
        (material(0.5, 0.0, &[CLEAR]), 0.1, FLOOR, Integrator::Path),
        (material(1.0, 0.0, &[CLEAR, SOLID, specular]), 0.01, FLOOR, Integrator::Path),
        (partly, 0.01, FLOOR, Integrator::Path),
        (material(1.0, 0.0, &[CLEAR, SOLID]), 0.5, &metal, Integrator::Whitted),
        (material(1.0, 0.3, &[CLEAR, SOLID]), 0.01, &metal, Integrator::Whitted),
    ] {
        let place = format!("{{ scale = [50, {half}, 50] }}, {{ translate = [0, 2, 0] }}");
        let (mut scene, folder) =
            with_cube(&roof, &place, &format!("{DOWN}\nrender.background = 1\n{floor}"));
        scene.settings.spp = 1024;
        let expected = mean(&scene, integrator).x;
        sampled_sky(&mut scene, folder.path());
        assert_near(mean(&scene, integrator), expected);
    }
}

#[test]
fn light_is_absorbed_just_where_it_is_inside() {
    let volume =
        r#""thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [0.5, 0.5, 0.5]"#;
    let tinted = material(1.0, 0.0, &[CLEAR, ("volume", volume), ("ior", r#""ior": 1"#)]);
    let lamp = |y: f32| {
        format!(
            "lights = [{{ type = 'point', position = [0, {y}, 0], intensity = {} }}]",
            2.0 * PI * y * y
        )
    };
    let glow = "materials.lamp = { type = 'emissive', radiance = 1 }
        [[objects]]\ntype = 'sphere'\ncenter = [0, 9, 0]\nradius = 6\nmaterial = 'lamp'";
    // The lamp is in it above the camera. Then the floor is in it too, with the lamp and without.
    for (height, light, expected) in [(3.0, 2.5, 0.5), (-0.5, 0.25, 0.75), (-0.5, 4.0, 1.0)] {
        let place = format!("{{ translate = [0, {height}, 0] }}");
        let (mut scene, _folder) =
            with_cube(&tinted, &place, &format!("{DOWN}\n{}\n{FLOOR}", lamp(light)));
        scene.settings.max_depth = 0;
        assert_radiance(&scene, 0.5_f32.powf(expected));
    }
    let (scene, _folder) =
        with_cube(&tinted, "{ translate = [0, -0.9, 0] }", &format!("{DOWN}\n{glow}\n{FLOOR}"));
    assert_near(mean(&scene, Integrator::Whitted), mean(&scene, Integrator::Path).x);
}

#[test]
fn a_decal_shows_on_the_wall_that_it_lies_in() {
    let decal = material(0.0, 1.0, &[("specular", r#""specularFactor": 0"#)])
        .replace("0, 0, 0, 1", "0, 0, 0, 0.75");
    let view = DOWN.replace("[0, 1, 0]", "[0.3, 1, 0.7]").replace("1e-3", "0.5");
    let (scene, _folder) = with_cube(
        &(decal + r#", "alphaMode": "BLEND""#),
        &format!("{SUNK}, {{ rotate = {{ axis = [0, 1, 0], degrees = 10 }} }}"),
        &format!("{view}\nrender.background = 1\n{FLOOR}"),
    );
    assert_radiance(&scene, 0.125);
}

#[test]
fn glass_that_stands_on_a_table_shows_the_table() {
    let view = DOWN.replace("[0, 1, 0]", "[0.3, 3, 0.2]").replace("1e-3", "0.5");
    let lamp = FLOOR.replace("diffuse", "emissive").replace("color", "radiance");
    let glass = material(1.0, 0.0, &[CLEAR, SOLID, ("ior", r#""ior": 1"#)]);
    assert_radiance(
        &with_cube(&glass, "{ translate = [0, 1, 0] }", &format!("{view}\n{lamp}")).0,
        0.5,
    );
}

#[test]
fn solids_that_share_a_wall_have_no_air_between_them() {
    let volume =
        r#""thicknessFactor": 1, "attenuationDistance": 2, "attenuationColor": [0.5, 0.5, 0.5]"#;
    let lamp = "materials.lamp = { type = 'emissive', radiance = 1 }
        [[objects]]\ntype = 'plane'\npoint = [0, -9, 0]\nnormal = [0, 1, 0]\nmaterial = 'lamp'";
    let view = DOWN.replace("[0, 1, 0]", "[0.01, 1, 0.02]").replace("1e-3", "0.5");
    let folder = tempfile::tempdir().unwrap();
    write_cube(folder.path(), "clear.gltf", &material(1.0, 0.0, &[CLEAR, SOLID]));
    write_cube(folder.path(), "dark.gltf", &material(1.0, 0.0, &[CLEAR, ("volume", volume)]));
    let cubes =
        "[[objects]]\ntype = 'mesh'\nfile = 'clear.gltf'\ninstances = [[0, -1, 0], [0, -5, 0]]
        [[objects]]\ntype = 'mesh'\nfile = 'dark.gltf'
        transform = [{ rotate = { axis = [0, 1, 0], degrees = 20 } }, { translate = [0, -3, 0] }]";
    assert_radiance(
        &scene_in(folder.path(), &format!("{view}\n{lamp}\n{cubes}")),
        0.96 * 0.5 * 0.96,
    );
}
