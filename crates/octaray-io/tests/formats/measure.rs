use glam::{Affine3A, DAffine3, DVec3, Quat, Vec3};
use octaray_io::{Instance, Measures, Mesh};

use crate::support::*;

/// A unit cube at `offset`, whose faces share no vertices.
fn cube(offset: [f64; 3], faces: usize) -> String {
    let mut text = String::new();
    for face in 0..faces {
        for [a, b] in [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]] {
            let mut point = [(face / 3) as f64, a, b];
            point.rotate_right(face % 3);
            text += &format!(
                "v {} {} {}\n",
                point[0] + offset[0],
                point[1] + offset[1],
                point[2] + offset[2]
            );
        }
        text += "f -4 -3 -2 -1\n";
    }
    text
}

#[test]
fn closed_is_judged_after_welding() {
    assert_eq!(parse("a.obj", cube([0.0; 3], 6).replacen("v 0 0", "v -0 0", 1)).open_edges(), 0);
    assert_eq!(parse("a.obj", cube([0.0; 3], 5)).open_edges(), 4);
    assert_eq!(
        parse("a.obj", cube([0.0; 3], 6) + &cube([1.0, 1.0, 0.0], 6) + "f 1 2 2\n").open_edges(),
        0
    );
}

#[test]
fn instances_close_each_other() {
    let mut model = parse("a.obj", cube([0.0; 3], 3));
    assert_eq!(model.open_edges(), 6);
    let transform = Affine3A::from_translation(Vec3::ONE) * Affine3A::from_scale(Vec3::NEG_ONE);
    model.instances.push(Instance { mesh: 0, transform: transform.as_daffine3(), name: None });
    assert_eq!(model.open_edges(), 0);
}

#[test]
fn instances_measure_as_their_triangles_do() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut vector = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0;
    let soup: String = (0..300).map(|_| cube(vector().as_dvec3().to_array(), 1)).collect();
    let mut model = parse("a.obj", soup + "v 99 99 99\n");
    for copy in 0..40 {
        let scale = if copy % 2 == 0 { Vec3::splat(1.5) } else { vector() * 2.0 };
        let transform = Affine3A::from_scale_rotation_translation(
            scale,
            Quat::from_scaled_axis(vector() * 3.0),
            vector(),
        );
        model.instances.push(Instance { mesh: 0, transform: transform.as_daffine3(), name: None });
    }
    let triangles: Vec<_> =
        corners(&model).into_iter().map(|triangle| triangle.map(DVec3::from)).collect();
    assert_measures(
        &model,
        41 * 600,
        triangles.iter().map(|&[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum(),
    );
    let bounds =
        [DVec3::min, DVec3::max].map(|pick| triangles.concat().into_iter().reduce(pick).unwrap());
    assert_eq!(model.measure().bounds, Some(bounds));
}

#[test]
fn a_survey_keeps_its_detail() {
    let offset = [512_345.678, 5_412_345.123, 0.25];
    let model = parse("a.obj", format!("v 0 0 0\n{}", cube(offset, 6)));
    assert_measures(&model, 12, 6.0);
    let [min, max] = model.measure().bounds.unwrap();
    assert!(min.abs_diff_eq(offset.into(), 1e-7) && (max - min).abs_diff_eq(DVec3::ONE, 1e-7));
}

#[test]
fn ordinary_files_are_not_shifted() {
    for text in [
        cube([0.0; 3], 6),
        cube([300.0, -200.0, 5.0], 6),
        cube([0.0; 3], 6).repeat(200) + &cube([1e7; 3], 1),
    ] {
        assert_eq!(parse("a.obj", text).origin, DVec3::ZERO);
    }
}

#[test]
fn the_area_of_many_distortions_is_close_without_visiting_each_triangle() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut vector = || DVec3::new(rng.f64(), rng.f64(), rng.f64()) + 0.2;
    let corners: Vec<DVec3> = (0..3 * 30_000).map(|_| vector().as_vec3().into()).collect();
    let mesh = Mesh {
        wide_positions: corners.iter().map(DVec3::to_array).collect(),
        triangles: (0..30_000).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect(),
        ..Mesh::default()
    };
    // So many that differ, but too little to matter, make the normals go into bins.
    let scale = vector();
    let copy = |i| DAffine3::from_scale(scale + (f64::from(i) - 2000.0) * 2e-6 * DVec3::X);
    let area = |[a, b, c]: &[DVec3; 3]| (scale * (b - a)).cross(scale * (c - a)).length() / 2.0;
    let expected = 4001.0 * corners.as_chunks().0.iter().map(area).sum::<f64>();
    let error = Measures::of(&[(&mesh, (0..=4000).map(copy).collect())]).area / expected - 1.0;
    assert!(error.abs() < 2e-5, "{error}");
}
