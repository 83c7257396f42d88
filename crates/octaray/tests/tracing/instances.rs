//! Transformed meshes against the same meshes transformed beforehand.

use octaray::glam::{Affine3A, Vec3};
use octaray::{Object, Ray, Scene};

use crate::harness::*;
use crate::meshes::Solid;
use crate::random::Random;

fn lumpy(random: &mut Random) -> Solid {
    Solid::sphere(3).map(|vertex| vertex * random.between(0.8, 1.0))
}

/// With few digits in every number nothing is rounded on either way, so the two must name the
/// same triangles, even on edges and corners.
#[test]
fn exact_transforms_give_the_same_triangles() {
    let mut random = Random::new(10);
    let snap = |point: Vec3| (point * 64.0).round() / 64.0;
    let solid = lumpy(&mut random).map(snap);
    for _ in 0..6 {
        let scale = Vec3::from_array([(); 3].map(|()| random.pick(&[0.5, 1.0, -1.0, 4.0])));
        let shear =
            Affine3A::from_cols_array(&[0., 1., 0., 0., 0.5, 1., 1., 0., 2., 3., -1., 0.25]);
        let transform = shear * Affine3A::from_scale(scale);
        let baked = solid.clone().map(|vertex| transform.transform_point3(vertex));
        let eye = snap(9.0 * random.point());
        let rays: Vec<Ray> = baked.seams().into_iter().map(|p| Ray::new(eye, p - eye)).collect();
        let found = all_hits(placed(solid.geometry(), transform).query(), &rays);
        let expected = alone(baked.geometry()).query().all_hits_batch(&rays);
        for ((found, expected), ray) in found.iter().zip(&expected).zip(&rays) {
            let close = found.iter().zip(expected).all(|(a, b)| (a.t - b.t).abs() < 1e-4);
            assert!(close && found.len() == expected.len(), "{ray:?}: {found:?}, not {expected:?}");
        }
    }
}

#[test]
fn any_transform_matches_the_mesh_transformed_beforehand() {
    let mut random = Random::new(11);
    let solid = lumpy(&mut random);
    let mut compared = 0;
    for size in [1e-9, 1.0, 1e9].repeat(4) {
        let transform = Affine3A::from_scale(Vec3::splat(size)) * random.transform(0.3);
        let baked =
            alone(solid.clone().map(|vertex| transform.transform_point3(vertex)).geometry());
        let scene = placed(solid.geometry(), transform);
        // A mirror turns the winding of the baked triangles, but not the instance's outside.
        let outward = transform.matrix3.as_dmat3().determinant().signum() as f32;
        let rays = random.rays(8, size);
        for (ray, found) in rays.iter().zip(closest_hits(scene.query(), &rays)) {
            let Some(expected) = baked.closest_hit(ray) else {
                assert!(found.is_none_or(|h| h.u.min(h.v).min(1.0 - h.u - h.v) < 1e-3), "{ray:?}");
                continue;
            };
            let reference = baked.surface(ray, &expected);
            let head_on = reference.normal.dot((ray.direction / size).normalize()).abs() > 0.1;
            if !head_on || expected.u.min(expected.v).min(1.0 - expected.u - expected.v) < 1e-3 {
                continue;
            }
            let found = found.unwrap();
            let surface = scene.surface(ray, &found);
            assert_eq!(found.primitive, expected.primitive, "{ray:?}");
            assert!((found.t - expected.t).abs() < 1e-4 * expected.t.abs().max(1.0), "{ray:?}");
            assert!((found.u - expected.u).abs() + (found.v - expected.v).abs() < 1e-3, "{ray:?}");
            assert!(surface.position.abs_diff_eq(ray.at(expected.t), 1e-4 * size), "{ray:?}");
            assert!(surface.normal.abs_diff_eq(outward * reference.normal, 1e-4), "{ray:?}");
            compared += 1;
        }
    }
    assert!(compared > 2000, "{compared}");
}

#[test]
fn instances_share_their_geometry() {
    let geometry = Solid::sphere(6).geometry();
    let row = (0..1000).map(|i| {
        Object::new(geometry.clone())
            .transform(Affine3A::from_translation(3.0 * i as f32 * Vec3::X))
    });
    let scene = Scene::new(row).unwrap();
    assert!(scene.stats().bytes < 2 * geometry.stats().bytes);
    let hits = all_hits(scene.query(), &[Ray::new([-2.0, 0.1, 0.2], Vec3::X)]);
    assert!(hits[0].iter().map(|hit| hit.object).eq((0..2000).map(|i| i / 2)));
}
