//! Skins and morph targets.

use std::f64::consts::FRAC_1_SQRT_2;

use glam::{DVec3, Vec3, Vec4};
use serde_json::json;

use crate::gltf::Gltf;
use crate::support::*;

/// The triangle's corners follow joint 0, joint 1, and both. Joint 1 is a child of joint 0, outside the
/// scene, and turns a quarter about X.
fn rigged() -> Gltf {
    let mut gltf = Gltf::new();
    let bind = |x: f32| glam::Mat4::from_translation(Vec3::X * x).to_cols_array();
    let binds = gltf.floats("MAT4", 2, [bind(0.0), bind(-2.0)].as_flattened());
    for (name, kind, values) in [
        ("JOINTS_0", "VEC4", &[0., 9., 9., 9., 1., 0., 0., 0., 0., 0., 0., 0.][..]),
        ("WEIGHTS_0", "VEC4", &[1., 0., 0., 0., 0.5, 0., 0., 0., 0.5, 0., 0., 0.]),
        ("JOINTS_1", "VEC4", &[1.; 12]),
        ("WEIGHTS_1", "VEC4", &[0., 0., 0., 0., 0., 0., 0., 0., 0., 0., 0., 0.5]),
        ("NORMAL", "VEC3", &[0., 0., 1.].repeat(3)),
        ("TANGENT", "VEC4", &[0., 1., 0., -1.].repeat(3)),
    ] {
        let accessor = gltf.floats(kind, 3, values);
        gltf.primitive()["attributes"][name] = accessor.into();
    }
    gltf.primitive()["material"] = 0.into();
    gltf.json["materials"] =
        json!([{"extensions": {"KHR_materials_anisotropy": {"anisotropyStrength": 1}}}]);
    gltf.json["skins"] = json!([{"joints": [1, 2], "inverseBindMatrices": binds}]);
    gltf.json["nodes"] = json!([
        {"mesh": 0, "skin": 0, "translation": [7, 7, 7]},
        {"children": [2], "translation": [0, 0, 10]},
        {"translation": [2, 0, 0], "rotation": [FRAC_1_SQRT_2, 0, 0, FRAC_1_SQRT_2]},
    ]);
    gltf
}

#[track_caller]
fn assert_corners(found: [[f64; 3]; 3], expected: [[f64; 3]; 3]) {
    let is_near = |(a, b): ([f64; 3], [f64; 3])| DVec3::from(a).abs_diff_eq(b.into(), 1e-6);
    assert!(found.into_iter().zip(expected).all(is_near), "{found:?}");
}

const POSED: [[f64; 3]; 3] = [[0.0, 0.0, 10.0], [2.0, 0.0, 10.0], [0.0, 1.5, 11.5]];

#[test]
fn joints_move_positions_normals_and_tangents() {
    let model = rigged().parse();
    assert_corners(corners(&model)[0], POSED);
    let mesh = &model.meshes[0];
    assert!(Vec3::from(mesh.normals.as_ref().unwrap().values[1]).abs_diff_eq(Vec3::NEG_Y, 1e-6));
    assert!(
        Vec4::from(mesh.tangents.as_ref().unwrap().values[1]).abs_diff_eq(Vec4::Z - Vec4::W, 1e-6)
    );
}

#[test]
fn a_skinned_mesh_keeps_its_detail_and_takes_only_handedness_from_its_node() {
    let mut gltf = rigged();
    gltf.json["nodes"][0]["scale"] = json!([3, -3, 3]);
    gltf.json["nodes"][1]["translation"] = json!([5e6 + 0.01, 0, 10]);
    let model = gltf.parse();
    assert_corners(corners(&model)[0], POSED.map(|[x, y, z]| [x + 5e6 + 0.01, y, z]));
    assert!(model.instances[0].transform.matrix3.determinant() < 0.0);
}

#[test]
fn a_broken_skin_is_refused() {
    for (joints, words) in [
        (json!([1]), "joint index 1"),
        (json!([1, 9]), "node index 9"),
        (json!([1, 2, 2]), "too few"),
        (json!([]), "no joints"),
    ] {
        let mut gltf = rigged();
        gltf.json["skins"][0]["joints"] = joints;
        gltf.assert_refused(words);
    }
}

#[test]
fn a_nodes_weights_replace_its_meshs_and_equal_ones_share_a_mesh() {
    let mut gltf = Gltf::new();
    let [up, right] =
        [[0.0, 0.0, 4.0], [1.0, 0.0, 0.0]].map(|shift| gltf.floats("VEC3", 3, &shift.repeat(3)));
    gltf.primitive()["targets"] = json!([{"POSITION": up}, {"POSITION": right}]);
    gltf.json["meshes"][0]["weights"] = json!([0.5, 0]);
    let own = json!({"mesh": 0, "weights": [0.25, -1]});
    gltf.json["nodes"] = json!([{"mesh": 0, "children": [1, 2]}, own, own]);
    let model = gltf.parse();
    let firsts = Vec::from_iter(corners(&model).iter().map(|corners| corners[0]));
    assert_eq!(firsts, [[0.0, 0.0, 2.0], [-1.0, 0.0, 1.0], [-1.0, 0.0, 1.0]]);
    assert_eq!(model.meshes.len(), 2);
}
