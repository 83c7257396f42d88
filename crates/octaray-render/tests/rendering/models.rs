//! Mesh and model files in a world.

use std::fmt::Write;
use std::fs;

use glam::DVec3;
use octaray::Ray;
use octaray_scene::description::{Aov, Sky};
use octaray_scene::{Assembly, Mesh};

use super::*;

/// A tetrahedron in OBJ, scaled and moved.
fn tetrahedron(scale: f64, corner: DVec3) -> String {
    let mut text = String::new();
    for vertex in [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z].map(|v| corner + v * scale) {
        writeln!(text, "v {} {} {}", vertex.x, vertex.y, vertex.z).unwrap();
    }
    text + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
}

fn bare(folder: &Path, name: &str, text: &str) -> Description {
    fs::write(folder.join(name), text).unwrap();
    let mut scene = Description::of_model(folder.join(name));
    (scene.settings.size, scene.settings.spp) = ([32, 18], 4);
    scene
}

const SURVEY: DVec3 = DVec3::new(500_000.0, 5_000_000.0, 300.0);

#[test]
fn a_bare_mesh_looks_the_same_at_any_scale_and_place() {
    let folder = tempfile::tempdir().unwrap();
    let picture =
        |scale, corner| render(&bare(folder.path(), "mesh.obj", &tetrahedron(scale, corner)));
    let expected = picture(1.0, DVec3::ZERO);
    for (scale, corner) in [
        (1e-4, DVec3::ZERO),
        (1e4, DVec3::NEG_ONE),
        (1e-9, DVec3::ZERO),
        (1e9, DVec3::ZERO),
        (0.1, SURVEY),
    ] {
        let difference = difference(&picture(scale, corner), &expected);
        assert!(difference < 0.002, "{difference} at {scale}");
    }
}

#[test]
fn cameras_lights_and_shapes_stay_in_survey_coordinates() {
    let folder = tempfile::tempdir().unwrap();
    let picture = |corner: DVec3| {
        fs::write(folder.path().join("mesh.obj"), tetrahedron(0.1, corner)).unwrap();
        let [eye, target, light, ball] =
            [[0.2, 0.2, 0.3], [0.05; 3], [0.3, 0.4, 0.1], [0.1, 0.07, 0.05]]
                .map(|offset| format!("{:?}", (corner + DVec3::from(offset)).to_array()));
        let mut scene = scene_in(folder.path(), &format!(
            "camera = {{ eye = {eye}, target = {target} }}
             lights = [{{ type = 'point', position = {light}, intensity = 1 }}]
             objects = [{{ type = 'sphere', center = {ball}, radius = 0.02 }}, {{ type = 'mesh', file = 'mesh.obj' }}]"
        ));
        (scene.settings.size, scene.settings.spp) = ([24, 24], 4);
        render(&scene)
    };
    let expected = picture(DVec3::ZERO);
    assert!(colors(&expected).any(|color| color.x > 0.3));
    assert!(difference(&picture(SURVEY), &expected) < 1e-3);
}

/// A glTF file whose mesh is the square from -1 to 1 in X and Y, with texture coordinates.
fn gltf(folder: &Path, nodes: &str, rest: &str) -> Description {
    let corners: [[f32; 2]; 6] = [[0., 1.], [1., 1.], [1., 0.], [0., 1.], [1., 0.], [0., 0.]];
    let positions = corners.iter().flat_map(|[u, v]| [2.0 * u - 1.0, 1.0 - 2.0 * v, 0.0]);
    let bytes: Vec<u8> = positions.chain(corners.concat()).flat_map(f32::to_le_bytes).collect();
    fs::write(folder.join("square.bin"), bytes).unwrap();
    let text = format!(
        r#"{{ "asset": {{ "version": "2.0" }}, "scene": 0, "scenes": [{{ "nodes": [0, 1] }}], "nodes": [{nodes}],
        "meshes": [{{ "primitives": [{{ "attributes": {{ "POSITION": 0, "TEXCOORD_0": 1 }}, "material": 0 }}] }}],
        "buffers": [{{ "uri": "square.bin", "byteLength": 120 }}],
        "bufferViews": [{{ "buffer": 0, "byteLength": 120 }}],
        "accessors": [
            {{ "bufferView": 0, "componentType": 5126, "count": 6, "type": "VEC3", "min": [-1, -1, 0], "max": [1, 1, 0] }},
            {{ "bufferView": 0, "byteOffset": 72, "componentType": 5126, "count": 6, "type": "VEC2" }}],
        {rest} }}"#
    );
    bare(folder, "model.gltf", &text)
}

const TWO_SQUARES: &str = r#"{ "mesh": 0 }, { "mesh": 0, "translation": [5, 0, 0] }"#;

#[test]
fn a_file_is_loaded_once_and_objects_keep_their_numbers() {
    let folder = tempfile::tempdir().unwrap();
    let model = gltf(folder.path(), TWO_SQUARES, r#""materials": [{ "name": "paper" }]"#);
    let scene = scene_in(
        folder.path(),
        "objects = [{ type = 'sphere', center = [9, 0, 0], radius = 1 }, { type = 'mesh', file = 'model.gltf' },
            { type = 'mesh', file = './model.gltf', transform = [{ scale = [1, 2, 1] }, { translate = [0, 9, 0] }] }]",
    );
    let options = BuildOptions { measure: true, ..BuildOptions::default() };
    let object_at = |assembly: &Assembly, x: f32, y: f32| {
        let hit = assembly.scene.closest_hit(&Ray::new([x, y, 5.0], Vec3::NEG_Z));
        assembly.object(hit.unwrap().object)
    };
    let assembly = Assembly::build(&scene, &options).unwrap();
    assert_eq!(
        [(9.0, 0.0), (5.0, 0.0), (0.0, 9.0)].map(|(x, y)| object_at(&assembly, x, y)),
        [0, 1, 2]
    );
    assert_eq!(
        (assembly.report.triangles, assembly.report.files.len(), assembly.report.materials.len()),
        (8, 2, 1)
    );
    let measures = assembly.report.survey.unwrap().meshes;
    assert_eq!((measures.area, measures.bounds.unwrap()[1]), (24.0, DVec3::new(6.0, 11.0, 0.0)));
    assert_eq!(object_at(&Assembly::build(&model, &options).unwrap(), 5.0, 0.0), 1);
}

#[test]
fn a_model_brings_its_camera_and_its_normal_map() {
    let folder = tempfile::tempdir().unwrap();
    image::RgbImage::from_pixel(1, 1, image::Rgb([170, 213, 213]))
        .save(folder.path().join("tilt.png"))
        .unwrap();
    let mut scene = gltf(
        folder.path(),
        r#"{ "mesh": 0 }, { "camera": 0, "translation": [0, 0, 7] }"#,
        r#""cameras": [{ "type": "perspective", "perspective": { "yfov": 0.001, "znear": 0.1 } }],
        "materials": [{ "normalTexture": { "index": 0 } }], "textures": [{ "source": 0 }], "images": [{ "uri": "tilt.png" }]"#,
    );
    assert_near(mean(&scene, Integrator::Depth), 7.0);
    let normal = mean(&scene, Integrator::Normal) * 2.0 - 1.0;
    assert!(normal.abs_diff_eq(Vec3::new(1.0, 2.0, 2.0) / 3.0, 0.01), "{normal}");
    scene.camera.name = Some("auto".into());
    assert!(colors(&render(&scene)).any(|color| color != colors(&render(&scene)).next().unwrap()));
    assert!(mean(&scene, Integrator::Depth).x < 4.0);
}

#[test]
fn light_passes_cut_outs_and_thin_glass() {
    let folder = tempfile::tempdir().unwrap();
    let colour = |alpha: f32| {
        format!(
            r#""pbrMetallicRoughness": {{ "baseColorFactor": [0, 0, 0, {alpha}], "metallicFactor": 0 }}"#
        )
    };
    for (material, passed) in [
        (format!(r#"{}, "alphaMode": "MASK""#, colour(0.4)), 1.0),
        (format!(r#"{}, "alphaMode": "MASK""#, colour(0.6)), 0.0),
        (format!(r#"{}, "alphaMode": "BLEND""#, colour(0.25)), 0.75),
        (r#""pbrMetallicRoughness": { "metallicFactor": 0, "roughnessFactor": 0 }, "extensions": { "KHR_materials_transmission": { "transmissionFactor": 1 } }"#.into(), 0.96),
    ] {
        gltf(folder.path(), TWO_SQUARES, &format!(r#""materials": [{{ {material}, "doubleSided": true }}]"#));
        let roof = "[[objects]]\ntype = 'mesh'\nfile = 'model.gltf'
            transform = [{ scale = 0.1 }, { rotate = { axis = [1, 0, 0], degrees = 90 } }, { translate = [0, 2, 0] }]";
        let sun = "lights = [{ type = 'directional', direction = [0, -1, 0], irradiance = 6.2831853 }]";
        let mut scene = scene_in(folder.path(), &format!("{DOWN}\n{sun}\n{roof}\n{FLOOR}"));
        scene.settings.max_depth = 0;
        assert_radiance(&scene, passed);
    }
}

#[test]
fn one_sided_surfaces_are_there_only_from_the_front() {
    let folder = tempfile::tempdir().unwrap();
    let black =
        r#""pbrMetallicRoughness": { "baseColorFactor": [0, 0, 0, 1], "metallicFactor": 1 }"#;
    gltf(folder.path(), TWO_SQUARES, &format!(r#""materials": [{{ {black} }}]"#));
    let lights = [
        "{ type = 'directional', direction = [0, -1, 0], irradiance = 6.2831853 }",
        "{ type = 'point', position = [0, 3, 0], intensity = 56.548668 }",
    ];
    // The camera is at a height of 1. A sheet just under the lamp is met by the ray back from it.
    for (height, light) in
        [(2.0, lights[0]), (2.0, lights[1]), (2.9999, lights[1]), (0.5, lights[0])]
    {
        for (facing, passed) in [("90", 1.0), ("-90", 0.0)] {
            for mirror in [1, -1] {
                let sheet = format!(
                    "[[objects]]\ntype = 'mesh'\nfile = 'model.gltf'
                    transform = [{{ scale = [{mirror}, 1, 1] }}, {{ scale = 0.1 }},
                        {{ rotate = {{ axis = [1, 0, 0], degrees = {facing} }} }}, {{ translate = [0, {height}, 0] }}]"
                );
                let mut scene = scene_in(
                    folder.path(),
                    &format!("{DOWN}\nlights = [{light}]\n{sheet}\n{FLOOR}"),
                );
                scene.settings.max_depth = 0;
                assert_radiance(&scene, passed);
            }
        }
    }
}

#[test]
fn every_layer_of_a_veil_dims_the_light_once() {
    let folder = tempfile::tempdir().unwrap();
    for (layers, alpha) in [(2, 0.5), (100, 0.01_f32)] {
        fs::write(folder.path().join("veil.mtl"), format!("newmtl a\nKd 0 0 0\nd {alpha}\n"))
            .unwrap();
        let faces = "f 1 2 3\n".repeat(layers);
        let veil = format!("mtllib veil.mtl\nusemtl a\nv -9 2 -9\nv 9 3 -9\nv 0 4 9\n{faces}");
        fs::write(folder.path().join("veil.obj"), veil).unwrap();
        let sun =
            "lights = [{ type = 'directional', direction = [0, -1, 0], irradiance = 6.2831853 }]";
        let veil = "[[objects]]\ntype = 'mesh'\nfile = 'veil.obj'";
        let mut scene = scene_in(folder.path(), &format!("{DOWN}\n{sun}\n{veil}\n{FLOOR}"));
        scene.settings.max_depth = 0;
        assert_radiance(&scene, (1.0 - alpha).powi(layers as i32));
    }
}

#[test]
fn cut_outs_that_coincide_with_a_wall_leave_it_standing() {
    let folder = tempfile::tempdir().unwrap();
    let hole =
        r#""pbrMetallicRoughness": { "baseColorFactor": [1, 1, 1, 0] }, "alphaMode": "MASK""#;
    gltf(
        folder.path(),
        r#"{ "mesh": 0 }, { "mesh": 0 }"#,
        &format!(r#""materials": [{{ {hole} }}]"#),
    );
    let decals = "[[objects]]\ntype = 'mesh'\nfile = 'model.gltf'
        transform = [{ rotate = { axis = [1, 0, 0], degrees = -90 } }]";
    let sun = "lights = [{ type = 'directional', direction = [0, -1, 0], irradiance = 6.2831853 }]";
    assert_radiance(&scene_in(folder.path(), &format!("{DOWN}\n{sun}\n{decals}\n{FLOOR}")), 1.0);
}

#[test]
fn turned_copies_in_a_scene_file_have_no_gaps() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("tile.obj"),
        "v 0 0 0\nv 0.1 0 0\nv 0.1 0.1 0\nv 0 0.1 0\nf 1 2 3 4\n",
    )
    .unwrap();
    let site = |index: u32| DVec3::new(f64::from(index % 16), f64::from(index / 16), 0.0) / 10.0;
    let copy = |index| {
        format!(
            "[{{ translate = {} }}, {{ rotate = {{ axis = [0, 0, 1], degrees = 30 }} }}]",
            site(index)
        )
    };
    let copies = Vec::from_iter((0..256).map(copy)).join(",");
    let scene = scene_in(
        folder.path(),
        &format!("objects = [{{ type = 'mesh', file = 'tile.obj', instances = [{copies}] }}]"),
    );
    let assembly = Assembly::build(&scene, &BuildOptions::default()).unwrap();
    let turn = glam::DMat3::from_rotation_z(30_f64.to_radians());
    for index in (16..256).filter(|index| index % 16 > 0) {
        for step in 0..40 {
            let along = 0.005 * f64::from(step / 2) * [DVec3::X, DVec3::Y][step as usize % 2];
            let ray =
                Ray::new(assembly.narrow(turn * (site(index) + along) + DVec3::Z), Vec3::NEG_Z);
            assert_eq!(assembly.scene.all_hits(&ray).len(), 1, "{ray:?}");
        }
    }
}

#[test]
fn vertex_colours_are_interpolated_and_stl_stands_on_z() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene =
        bare(folder.path(), "paint.obj", "v 0 0 0 1 0 0\nv 3 0 0 0 1 0\nv 0 3 0 0 0 1\nf 1 2 3\n");
    (scene.camera.target, scene.camera.zoom) = (Some(DVec3::new(1.0, 1.0, 0.0)), Some(1e3));
    scene.settings.aovs = vec![Aov::Albedo];
    assert_near(Vec3::from_slice(&render(&scene).pixel(16, 9).unwrap()[4..]), 1.0 / 3.0);

    let facet = "facet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 0 1\nendloop\nendfacet";
    let mut scene = bare(folder.path(), "wall.stl", &format!("solid\n{facet}\nendsolid\n"));
    scene.settings.integrator = Integrator::Depth;
    let film = render(&scene);
    let width = |y| (0..32).filter(|&x| film.pixel(x, y).unwrap()[3] > 0.5).count();
    assert!(width(12) > width(5) + 3);
}

#[test]
fn bad_vertices_are_counted_in_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let text = tetrahedron(1.0, DVec3::ZERO);
    let scene = bare(folder.path(), "bad.obj", &format!("{text}v nan 0 0\nf 1 2 5\n"));
    let warnings = Assembly::build(&scene, &BuildOptions::default()).unwrap().report.warnings;
    assert!(warnings.len() == 1 && warnings[0].contains("1 triangle "), "{warnings:?}");
    assert!(render(&scene) == render(&bare(folder.path(), "good.obj", &text)));
}

#[test]
fn a_mesh_in_memory_looks_like_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = bare(folder.path(), "mesh.obj", &tetrahedron(0.1, SURVEY));
    let corners = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z].map(|v| (SURVEY + v * 0.1).into());
    let triangles = vec![[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];
    let mut mesh = Mesh { wide_positions: corners.into(), triangles, ..Mesh::default() };
    let own = Description { settings: file.settings.clone(), ..Description::of_mesh(mesh.clone()) };
    assert!(render(&own) == render(&file));

    mesh.triangles[3][0] = 4;
    let refusal =
        World::build(&Description::of_mesh(mesh), &BuildOptions::default()).err().unwrap();
    assert!(refusal.to_string().contains("indices below 4"), "{refusal}");
}

#[test]
fn the_digest_follows_the_data_and_not_its_form() {
    let folder = tempfile::tempdir().unwrap();
    let digest = |name: &str, text: &str, change: fn(&mut Description)| {
        let mut scene = bare(folder.path(), name, text);
        change(&mut scene);
        with_renderer(&scene, |renderer| renderer.digest())
    };
    let text = tetrahedron(1.0, DVec3::ZERO);
    let original = digest("a.obj", &text, |_| ());
    assert_eq!(digest("b.obj", &format!("# a remark\r\n{text}"), |_| ()), original);
    let mut others = vec![
        original,
        digest("a.obj", &text.replace("v 1", "v 1.000001"), |_| ()),
        digest("a.obj", &text, |scene| scene.camera.zoom = Some(1.0001)),
        digest("a.obj", &text, |scene| scene.camera.focus = Some(1.0001)),
        digest("a.obj", &text, |scene| scene.settings.seed = 1),
        digest("a.obj", &text, |scene| scene.objects[0].smooth = Some(30.0)),
        digest("a.obj", &text, |scene| scene.objects[0].copies[0].translation.x = 1e-3),
        digest("a.obj", &text, |scene| scene.sky = Some(Sky::Constant(Vec3::ONE))),
    ];
    others.sort_unstable();
    others.dedup();
    assert_eq!(others.len(), 8);
}
