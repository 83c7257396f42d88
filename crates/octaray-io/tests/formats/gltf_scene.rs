//! Nodes, materials, cameras and lights.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2};

use glam::{DVec3, Vec2, Vec3};
use octaray_io::{AlphaMode, LightKind, Pixels, Projection, Wrap};
use serde_json::{Value, json};

use crate::gltf::Gltf;
use crate::support::*;

fn with_nodes(nodes: impl Into<Value>) -> Gltf {
    let mut gltf = Gltf::new();
    gltf.json["nodes"] = nodes.into();
    gltf
}

#[test]
fn the_hierarchy_becomes_instances_of_one_mesh() {
    let model = with_nodes(json!([
        {"children": [1, 2, 3], "translation": [10, 0, 0], "rotation": [0, 0, 1, 0], "scale": [2, 1, 1]},
        {"mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 5, 1]},
        {"mesh": 0},
        {"mesh": 0, "extensions": {"KHR_node_visibility": {"visible": false}}},
        {"mesh": 0, "name": "outside the scene"},
    ]))
    .parse();
    assert_eq!(model.meshes.len(), 1);
    assert_eq!(
        corners(&model),
        [
            [[8.0, 0.0, 5.0], [4.0, 0.0, 5.0], [8.0, -3.0, 5.0]],
            [[10.0, 0.0, 0.0], [6.0, 0.0, 0.0], [10.0, -3.0, 0.0]]
        ]
    );
}

#[test]
fn gpu_instances_apply_before_their_node() {
    let mut gltf = Gltf::new();
    let attributes = json!({
        "TRANSLATION": gltf.floats("VEC3", 2, &[0.0, 0.0, 1.0, 0.0, 0.0, 2.0]),
        "SCALE": gltf.floats("VEC3", 2, &[1.0, 1.0, 1.0, 2.0, 2.0, 2.0]),
    });
    gltf.json["nodes"] = json!([{"mesh": 0, "scale": [1, 1, 10], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}}]);
    let model = gltf.parse();
    assert_measures(&model, 2, 15.0);
    assert_eq!(
        model.measure().bounds,
        Some([DVec3::new(0.0, 0.0, 10.0), DVec3::new(4.0, 6.0, 20.0)])
    );
}

#[test]
fn a_flattened_mesh_is_kept_under_an_invertible_transform() {
    let model = with_nodes(
        json!([{"mesh": 0, "scale": [2, 1, 0], "children": [1]}, {"mesh": 0, "scale": [0, 0, 0]}]),
    )
    .parse();
    assert_measures(&model, 2, 6.0);
    assert!(model.instances.iter().all(|instance| instance.transform.inverse().is_finite()));
}

#[test]
fn a_georeferenced_scene_keeps_its_detail() {
    let place = DVec3::new(4_000_000.123, 600_000.456, -4_900_000.789);
    let mut gltf = with_nodes(
        json!([{"mesh": 0, "translation": place.to_array(), "children": [1]}, {"camera": 0, "translation": [0, 0, 5]}]),
    );
    gltf.json["cameras"] = json!([{"perspective": {"yfov": 1}}]);
    let model = gltf.parse();
    assert!(model.measure().bounds.unwrap()[0].abs_diff_eq(place, 1e-6));
    assert!(model.cameras[0].eye.abs_diff_eq(place + 5.0 * DVec3::Z, 1e-6));
}

#[test]
fn cycles_and_runaway_instancing_are_refused_but_depth_is_not() {
    with_nodes(json!([{"children": [1]}, {"mesh": 0, "children": [0]}])).assert_refused("cycle");
    let chain = |depth: usize, children: usize| {
        let links = (1..=depth).map(|next| json!({"children": vec![next; children]}));
        with_nodes(links.chain([json!({"mesh": 0})]).collect::<Vec<_>>())
    };
    chain(60, 2).assert_refused("more than the limit");
    assert_measures(&chain(3, 2).parse(), 8, 24.0);
    assert_measures(&chain(50_000, 1).parse(), 1, 3.0);

    let mut gltf = with_nodes(vec![
        json!({"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": 1}}}});
        2000
    ]);
    gltf.floats("VEC3", 10_000, &[1.0; 30_000]);
    gltf.json["scenes"] = json!([]);
    gltf.assert_refused("limit of 10000000 instances");
}

#[test]
fn cameras_and_lights_face_along_minus_z() {
    let mut gltf = with_nodes(json!([
        {"mesh": 0, "children": [1]},
        {"camera": 0, "translation": [1, 2, 3], "rotation": [0, FRAC_1_SQRT_2, 0, FRAC_1_SQRT_2], "scale": [3, 3, 3],
         "extensions": {"KHR_lights_punctual": {"light": 0}}},
    ]));
    gltf.json["cameras"] = json!([{"orthographic": {"xmag": 2, "ymag": 1}}]);
    let spot = json!({"type": "spot", "color": [1, 0.5, 0], "intensity": 8, "spot": {"outerConeAngle": 0.5}});
    gltf.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [spot]}});
    let model = gltf.parse();
    let (camera, light) = (&model.cameras[0], model.lights[0]);
    assert!(camera.forward.abs_diff_eq(Vec3::NEG_X, 1e-6) && camera.up.abs_diff_eq(Vec3::Y, 1e-6));
    assert_eq!(camera.projection, Projection::Orthographic { width: 4.0, height: 2.0 });
    assert_eq!((light.position, light.direction), (DVec3::new(1.0, 2.0, 3.0), camera.forward));
    assert_eq!(
        (light.kind, light.intensity),
        (LightKind::Spot { inner: 0.0, outer: 0.5 }, Vec3::new(8.0, 4.0, 0.0))
    );
}

#[test]
fn materials_have_their_factors_and_textures() {
    let mut gltf = Gltf::new();
    gltf.primitive()["material"] = 0.into();
    gltf.json["images"] =
        json!([{"uri": "gone.png"}, {"bufferView": gltf.view(&png(&[[1, 2, 3, 4]]))}]);
    gltf.json["textures"] = json!([{"source": 0}, {"source": 1, "sampler": 0}]);
    gltf.json["samplers"] = json!([{"wrapS": 33648, "magFilter": 9728}]);
    let transform = json!({"KHR_texture_transform": {"offset": [0, 1], "rotation": FRAC_PI_2, "scale": [0.5, 0.5]}});
    gltf.json["materials"] = json!([{
        "pbrMetallicRoughness": {"baseColorTexture": {"index": 1, "texCoord": 1, "extensions": transform}, "roughnessFactor": 0.25},
        "normalTexture": {"index": 0}, "emissiveFactor": [1, 0, 0.5], "alphaMode": "MASK",
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}, "KHR_materials_ior": {"ior": 1.25},
                       "KHR_materials_transmission": {"transmissionFactor": 0.5}},
    }]);
    let model = gltf.parse();
    let material = &model.materials[0];
    assert_eq!(
        [material.metallic, material.roughness, material.transmission, material.ior],
        [1.0, 0.25, 0.5, 1.25]
    );
    assert_eq!(
        (material.emission, material.alpha_mode, material.unlit),
        (Vec3::new(4.0, 0.0, 2.0), AlphaMode::Mask(0.5), false)
    );
    let texture = material.base_color_texture.unwrap();
    assert_eq!(
        (texture.set, texture.wrap, texture.nearest),
        (1, [Wrap::Mirror, Wrap::Repeat], true)
    );
    assert_eq!(model.images[texture.image].pixels, Pixels::Bytes(vec![[1, 2, 3, 4]]));
    // The extension's own example: this transform takes the unit square to the lower left quarter.
    assert!(texture.transform.transform_point2(Vec2::ONE).abs_diff_eq(Vec2::splat(0.5), 1e-6));
    assert_eq!(material.normal_texture, None);
    assert_warns(&model, "`gone.png`");

    gltf.json["materials"][0]["emissiveFactor"] = "red".into();
    assert_warns(&gltf.parse(), "material 0 is not valid");
}

#[test]
fn only_an_extension_that_may_change_the_shape_stops_a_file() {
    let requiring = |name: &str| {
        let mut gltf = Gltf::new();
        (gltf.json["extensionsUsed"], gltf.json["extensionsRequired"]) =
            (json!([name]), json!([name]));
        gltf
    };
    for name in
        ["KHR_materials_dispersion", "EXT_texture_avif", "EXT_lights_ies", "KHR_techniques_webgl"]
    {
        assert_warns(&requiring(name).parse(), name);
    }
    assert!(requiring("KHR_xmp_json_ld").parse().warnings.is_empty());
    requiring("ACME_mesh_compression").assert_refused("requires `ACME_mesh_compression`");
}
