//! Worked examples, and cases that ray tracers are known to get wrong.

use octaray::glam::{Affine3A, Vec3};
use octaray::{Geometry, Object, Ray, Scene};

use crate::harness::*;

#[track_caller]
fn assert_distances(scene: &Scene, origin: [f32; 3], direction: [f32; 3], expected: &[f32]) {
    assert_eq!(distances(&trace(scene.query(), Ray::new(origin, direction))), expected);
}

fn unit_box() -> Scene {
    alone(Geometry::cuboid(Vec3::ZERO, Vec3::ONE).unwrap())
}

#[test]
fn sphere_on_a_diagonal() {
    let hits = trace(alone(unit_sphere()).query(), Ray::new([3.0, 2.0, 3.0], [-3.0, -2.0, -3.0]));
    let half = 22f32.sqrt().recip();
    assert_eq!(hits.len(), 2);
    assert!((hits[0].t - (1.0 - half)).abs() < 2e-7 && (hits[1].t - (1.0 + half)).abs() < 2e-7);
}

#[test]
fn scaled_sphere_keeps_the_parameter() {
    let scene = placed(unit_sphere(), Affine3A::from_scale(Vec3::new(1.0, 4.0, 4.0)));
    assert_distances(&scene, [10.0, 0.0, 0.0], [-2.0, 0.0, 0.0], &[4.5, 5.5]);
}

#[test]
fn skewed_quad() {
    let scene = alone(Geometry::quad([1.0, 0.0, 0.0], [2.0, 0.0, 0.0], [1.0, 2.0, 0.0]).unwrap());
    let hits = trace(scene.query(), Ray::new([2.5, 0.5, 3.0], Vec3::NEG_Z));
    assert_eq!(hits.iter().map(|h| (h.t, h.u, h.v)).collect::<Vec<_>>(), [(3.0, 0.625, 0.25)]);
}

#[test]
fn distant_sphere() {
    for geometry in [unit_sphere(), Geometry::spheres(&[[0.0, 0.0, 0.0, 1.0]]).unwrap()] {
        let scene = alone(geometry);
        assert_distances(&scene, [0.6, 0.0, 10000.0], [0.0, 0.0, -1.0], &[9999.2, 10000.8]);
        assert_distances(&scene, [1.5, 0.0, 10000.0], [0.0, 0.0, -1.0], &[]);
        assert_distances(&scene, [1.000_001, 0.0, 1e6], [0.0, 0.0, -1.0], &[]);
    }
}

#[test]
fn long_direction() {
    let scene = alone(unit_sphere());
    assert_distances(&scene, [0.0, 0.0, 3.0], [0.0, 0.0, -8.0], &[0.25, 0.5]);
    assert_distances(&scene, [0.0, 0.0, 0.5], [0.0, 0.0, -8.0], &[0.1875]);
}

#[test]
fn directions_of_any_length() {
    for geometry in [unit_sphere(), Geometry::spheres(&[[0.0, 0.0, 0.0, 1.0]]).unwrap()] {
        let scene = alone(geometry);
        for exponent in [-100, -70, -40, 40, 70, 100] {
            let speed = 2f32.powi(exponent);
            assert_distances(
                &scene,
                [0.0, 0.0, 3.0],
                [0.0, 0.0, -speed],
                &[2.0 / speed, 4.0 / speed],
            );
        }
    }
}

#[test]
fn tangent_to_a_sphere_is_an_entry_and_an_exit() {
    assert_distances(&alone(unit_sphere()), [1.0, 0.0, 3.0], [0.0, 0.0, -1.0], &[3.0, 3.0]);
}

#[test]
fn steep_implicit() {
    let f = "4 * (sqrt(x^2 + y^2 + z^2) - 1)";
    let scene = alone(Geometry::implicit(f, [-2.0; 3], [2.0; 3]).unwrap());
    assert_distances(&scene, [0.0, 0.0, 3.0], [0.0, 0.0, -1.0], &[2.0, 4.0]);
}

#[test]
fn implicit_surface_in_the_faces_of_its_bounds() {
    let cube =
        Geometry::implicit("max(abs(x), abs(y), abs(z)) - 0.7", [-0.7; 3], [0.7; 3]).unwrap();
    assert_distances(&alone(cube), [0.1, 0.2, 3.0], [0.0, 0.0, -1.0], &[2.3, 3.7]);
}

#[test]
fn scaled_and_mirrored_instances() {
    let ramp = soup(&[[[0.0, 0.0, 0.0], [1.0, 0.0, 1.0], [0.0, 1.0, 0.0]]]);
    for side in [1.0, -1.0] {
        let scene = placed(ramp.clone(), Affine3A::from_scale(Vec3::new(2.0 * side, 1.0, 1.0)));
        let ray = Ray::new([0.5 * side, 0.25, 5.0], [0.0, 0.0, -2.0]);
        let hits = trace(scene.query().cull_back_faces(true), ray);
        assert_eq!(distances(&hits), [2.375]);
        let surface = scene.surface(&ray, &hits[0]);
        assert!(surface.normal.abs_diff_eq(Vec3::new(-side, 0.0, 2.0) / 5f32.sqrt(), 1e-7));
        assert_eq!(surface.position, Vec3::new(0.5 * side, 0.25, 0.25));
        assert!(surface.front_face);
    }
}

#[test]
fn singular_transforms_are_errors() {
    let flattening = Affine3A::from_cols_array(&[1., 2., 3., 2., 4., 6., 0., 1., 0., 0., 0., 0.]);
    let no_place = Affine3A::from_translation(Vec3::NAN);
    for transform in [Affine3A::from_scale(Vec3::new(0.0, 1.0, 1.0)), flattening, no_place] {
        assert!(Scene::new([Object::new(soup(&[TRI])).transform(transform)]).is_err());
    }
}

#[test]
fn degenerate_shapes_are_errors() {
    let (zero, x, nan) = (Vec3::ZERO, Vec3::X, Vec3::NAN);
    let results = [
        Geometry::sphere(zero, 0.0),
        Geometry::sphere(zero, -1.0),
        Geometry::sphere(nan, 1.0),
        Geometry::plane(zero, zero),
        Geometry::plane(Vec3::INFINITY, x),
        Geometry::quad(zero, x, 2.0 * x),
        Geometry::disk(zero, x, f32::NAN),
        Geometry::disk(zero, zero, 1.0),
        Geometry::cuboid(Vec3::ONE, zero),
        Geometry::cuboid(zero, x),
        Geometry::implicit("x +", zero, Vec3::ONE),
        Geometry::implicit("x", zero, Vec3::INFINITY),
    ];
    for (index, result) in results.iter().enumerate() {
        assert!(result.is_err(), "shape {index}");
    }
}

#[test]
fn rays_in_the_faces_and_edges_of_a_box() {
    for zero in [0.0, -0.0] {
        for [x, y] in [[0.0, 0.5], [1.0, 0.5], [0.0, 0.0], [1.0, 1.0]] {
            assert_distances(&unit_box(), [x, y, 2.0], [zero, zero, -1.0], &[1.0, 2.0]);
        }
        for x in [-1e-30, 1f32.next_up()] {
            assert_distances(&unit_box(), [x, 0.5, 2.0], [zero, zero, -1.0], &[]);
        }
    }
    assert_distances(&unit_box(), [-1.0, 1.0, 0.5], [1.0, -1.0, 0.0], &[1.0, 1.0]);
}

#[test]
fn flat_box() {
    let scene = alone(Geometry::cuboid(Vec3::ZERO, [1.0, 1.0, 0.0]).unwrap());
    assert_distances(&scene, [1.1, -0.5, 3.7], [-0.6, 0.5, -3.7], &[1.0, 1.0]);
    assert_distances(&scene, [0.5, 0.5, -2.0], [0.0, 0.0, 1.0], &[2.0, 2.0]);
}

#[test]
fn rays_parallel_to_a_flat_shape_miss() {
    let normal = [1.0, 2.0, 3.0];
    for geometry in [
        Geometry::plane(Vec3::ZERO, normal),
        Geometry::disk(Vec3::ZERO, normal, 5.0),
        Geometry::quad([-2.0, 1.0, 0.0], [4.0, -2.0, 0.0], [3.0, 0.0, -1.0]),
    ] {
        let scene = alone(geometry.unwrap());
        for height in [-1.0, 0.0, 1.0] {
            assert_distances(&scene, [-3.0, height, 1.0], [3.0, 0.0, -1.0], &[]);
        }
    }
}

#[test]
fn invalid_rays_miss_every_shape() {
    let scene = Scene::new(crate::crowds::one_of_each()).unwrap();
    let good = Ray::new([0.1, 0.2, 3.0], Vec3::NEG_Z);
    let rays = [
        good,
        Ray { direction: Vec3::ZERO, origin: Vec3::ZERO, ..good },
        Ray { direction: Vec3::new(0.0, f32::NAN, -1.0), ..good },
        Ray { origin: Vec3::new(0.1, 0.2, f32::INFINITY), ..good },
        good.with_range(f32::NAN, 9.0),
        good.with_range(0.0, f32::NAN),
        good.with_range(9.0, 0.0),
    ]
    .repeat(11);
    for (index, hits) in all_hits(scene.query(), &rays).iter().enumerate() {
        assert_eq!(hits.is_empty(), index % 7 != 0, "{:?}", rays[index]);
    }
}
