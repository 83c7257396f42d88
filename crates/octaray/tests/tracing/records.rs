//! Results in the caller's slices, against those of one ray at a time.

use octaray::glam::{Affine3A, Vec3};
use octaray::{Error, Hit, Isa, Object, Ray, Scene, Surface};

use crate::harness::*;
use crate::meshes::Solid;
use crate::queries::crowd;
use crate::random::Random;

#[test]
fn records_flat_lists_and_counts_are_the_hits_of_single_rays() {
    let mut random = Random::new(80);
    let (scene, rays) = (crowd(&mut random), random.rays(20, 3.0));
    let stale = Hit { t: 0.0, ..Hit::MISS };
    for query in
        [scene.query().mask(0b110), scene.query().mask(0b110).sequential(), scene.query().mask(0)]
    {
        let (mut closest, mut any, mut counts) =
            (vec![stale; 1280], vec![true; 1280], vec![9; 1280]);
        let (mut all, mut offsets) = (vec![stale], vec![9; 1281]);
        query.write_closest_hits(&rays, &mut closest).unwrap();
        query.write_any_hits(&rays, &mut any).unwrap();
        query.write_hit_counts(&rays, &mut counts).unwrap();
        query.write_all_hits(&rays, &mut all, &mut offsets).unwrap();
        for (index, ray) in rays.iter().enumerate() {
            let expected = query.all_hits(ray);
            assert_eq!(closest[index], *expected.first().unwrap_or(&Hit::MISS));
            assert_eq!(
                (any[index], counts[index] as usize),
                (!expected.is_empty(), expected.len())
            );
            assert_eq!(all[offsets[index]..offsets[index + 1]], expected);
        }
        assert_eq!(offsets[1280], all.len());
    }
}

#[test]
fn slices_of_the_wrong_length_are_refused() {
    let scene = alone(soup(&[TRI]));
    let (query, rays, hits) = (scene.query(), &[down(); 2], &[Hit::MISS; 2]);
    for result in [
        query.write_closest_hits(rays, &mut [Hit::MISS]),
        query.write_any_hits(rays, &mut [false; 3]),
        query.write_hit_counts(rays, &mut []),
        query.write_all_hits(rays, &mut Vec::new(), &mut [0; 2]),
        query.write_surfaces(rays, &hits[1..], &mut [Surface::NONE; 2]),
        query.write_normals(rays, hits, &mut [Vec3::ZERO]),
        Surface::write_spawned(&[Surface::NONE], &[], &mut [down()]),
        Surface::write_spawned_to(&[Surface::NONE], Vec3::ONE, &mut []),
    ] {
        assert!(matches!(result, Err(Error::WrongLength { .. })));
    }
}

#[test]
fn surfaces_in_a_batch_are_those_of_single_hits() {
    let mut random = Random::new(81);
    let solid = Solid::sphere(3);
    let seams = Vec::from_iter(solid.seams().into_iter().map(|seam| Ray::new(Vec3::ZERO, seam)));
    let tiny = placed(solid.geometry(), Affine3A::from_scale(Vec3::splat(1e-20)));
    for scene in [crowd(&mut random), alone(solid.geometry()), tiny] {
        let given = [random.rays(16, 2.0), seams.clone()].concat();
        let found =
            given.iter().flat_map(|ray| scene.all_hits(ray).into_iter().map(|hit| (*ray, hit)));
        let (mut rays, mut hits): (Vec<_>, Vec<_>) = found.unzip();
        for (index, (ray, hit)) in rays.iter_mut().zip(&mut hits).enumerate().step_by(5) {
            match index % 7 {
                0 | 1 => *hit = Hit::MISS,
                2 => hit.primitive += 512,
                3 => hit.object += 1,
                4 => hit.u = f32::NAN,
                5 if index % 2 == 0 => ray.tmax = f32::NAN,
                5 => ray.direction.y = f32::INFINITY,
                _ => ray.direction = random.point(),
            }
        }
        let expected =
            Vec::from_iter(rays.iter().zip(&hits).map(|(ray, hit)| scene.surface(ray, hit)));
        assert!(expected.len() > 1000);
        for isa in Isa::available() {
            let (mut surfaces, mut normals) =
                (vec![expected[1]; rays.len()], vec![Vec3::ONE; rays.len()]);
            scene.query().isa(isa).write_surfaces(&rays, &hits, &mut surfaces).unwrap();
            scene.query().isa(isa).write_normals(&rays, &hits, &mut normals).unwrap();
            for ((surface, normal), expected) in surfaces.iter().zip(normals).zip(&expected) {
                // The origins of a miss are NaN.
                assert_eq!(format!("{surface:?}"), format!("{expected:?}"));
                assert_eq!(normal, expected.normal);
            }
        }
    }
}

#[test]
fn rays_leave_points_of_triangles_that_nothing_has_hit() {
    let (mut random, solid) = (Random::new(82), Solid::sphere(2));
    let mirror = Affine3A::from_translation(Vec3::splat(30.0))
        * Affine3A::from_scale(Vec3::new(-1.0, 2.0, 0.5));
    let object = [Object::new(solid.geometry()).transform(random.rotation() * mirror).id(7)];
    for scene in [Scene::new(object.clone()), Scene::merged(object)].map(Result::unwrap) {
        let mut surfaces = Vec::new();
        for primitive in 0..solid.faces.len() as u32 {
            let [a, b, c] = scene.triangle(0, primitive).unwrap();
            for (u, v) in [(0.0, 0.0), (1.0, 0.0), (0.5, 0.5), (0.1, 0.6)] {
                let surface = scene.surface_at(0, primitive, u, v).unwrap();
                assert!(
                    surface.id == 7
                        && surface.position.abs_diff_eq(a + u * (b - a) + v * (c - a), 1e-4)
                );
                surfaces.push(surface);
            }
        }
        let mut rays = vec![down(); surfaces.len()];
        let outwards = Vec::from_iter(
            surfaces.iter().map(|surface| surface.normal + 0.9 * random.direction()),
        );
        Surface::write_spawned(&surfaces, &outwards, &mut rays).unwrap();
        assert!(!scene.any_hits(&rays).contains(&true));
        let center = scene.bounds().center();
        Surface::write_spawned_to(&surfaces, center, &mut rays).unwrap();
        assert!(
            rays.iter().all(|ray| ray.at(1.0).abs_diff_eq(center, 1e-4) && !scene.any_hit(ray))
        );
        assert_eq!(
            [scene.surface_at(0, 128, 0.1, 0.1), scene.surface_at(0, 0, f32::NAN, 0.1)],
            [None; 2]
        );
    }
}
