//! Filters, and masks and skips for each ray, against all hits sifted afterwards.

use octaray::glam::{Affine3A, Vec3};
use octaray::{Candidate, Hit, Object, Query, Ray, Scene};

use crate::harness::*;
use crate::meshes::Solid;
use crate::queries::crowd;
use crate::random::Random;

/// Checks a query against those of a scene's hits that `counts` is true of, given their ray's index.
#[track_caller]
fn assert_sifts(scene: &Scene, query: Query, rays: &[Ray], counts: impl Fn(usize, &Hit) -> bool) {
    let (mut kept, mut dropped) = (0, 0);
    for (index, (ray, hits)) in rays.iter().zip(all_hits(query, rays)).enumerate() {
        let (expected, others): (Vec<_>, Vec<_>) =
            scene.all_hits(ray).into_iter().partition(|hit| counts(index, hit));
        assert_eq!(hits, expected, "{ray:?}");
        (kept, dropped) = (kept + expected.len(), dropped + others.len());
    }
    assert!(kept > 100 && dropped > 100, "{kept} kept, {dropped} dropped");
}

/// A choice that depends on all that a filter is told.
fn coin(ray: usize, hit: &Hit) -> bool {
    let words = bits(hit).into_iter().chain([ray as u32]);
    words.fold(0u32, |sum, word| (sum ^ word).wrapping_mul(0x9e37_79b9).rotate_left(13)) & 1 == 0
}

#[test]
fn a_filter_removes_exactly_the_hits_that_it_refuses() {
    let mut random = Random::new(70);
    let (scene, rays) = (crowd(&mut random), random.rays(8, 2.0));
    let filter = |&Candidate { ray, ref hit, front_face, .. }: &Candidate| {
        assert_eq!(front_face, scene.surface(&rays[ray], hit).front_face);
        assert!(rays[ray].tmin <= hit.t && hit.t <= rays[ray].tmax);
        coin(ray, hit)
    };
    assert_sifts(&scene, scene.query().filter(&filter), &rays, coin);
}

#[test]
fn each_ray_has_its_own_mask_and_skip() {
    let mut random = Random::new(71);
    let (scene, rays) = (crowd(&mut random), random.rays(8, 2.0));
    // The last rays have no entry.
    let masks = Vec::from_iter((0..rays.len() as u32 - 70).map(|ray| ray % 16));
    let sees = |ray: usize, hit: &Hit| {
        (masks.get(ray).unwrap_or(&15) & 0b1011) >> (hit.object % 4) & 1 == 1
    };
    assert_sifts(&scene, scene.query().mask(0b1011).ray_masks(&masks), &rays, sees);

    let name = |hit: &Hit| [hit.object, hit.primitive];
    let ids =
        Vec::from_iter(scene.closest_hits(&rays).iter().map(|hit| name(&hit.unwrap_or(Hit::MISS))));
    let records = Vec::from_iter(ids.iter().map(|&[object, primitive]| Hit {
        object,
        primitive,
        ..Hit::MISS
    }));
    assert_sifts(&scene, scene.query().skip_records(&records), &rays, |ray, hit| {
        name(hit) != ids[ray]
    });
    assert_sifts(&scene, scene.query().skip_primitives(&ids), &rays, |ray, hit| {
        name(hit) != ids[ray]
    });
}

/// Such rays are reordered, and their visits to fine meshes are put off.
#[test]
fn rays_in_rows_keep_their_places() {
    let mut random = Random::new(72);
    let fine = Solid::sphere(4).geometry();
    let ball = |_| {
        Object::new(fine.clone())
            .transform(random.transform(6.0) * Affine3A::from_scale(Vec3::splat(0.5)))
    };
    let floor = Object::new(soup(&[[[-9.0, -9.0, 1.0], [9.0, -9.0, -1.0], [0.0, 19.0, 0.0]]]));
    let scene = Scene::new((0..60).map(ball).chain([floor])).unwrap();
    let pixel = |index: u32| {
        Ray::new([0.0, 0.0, 40.0], [(index % 70) as f32 - 35.0, (index / 70) as f32 - 17.0, -250.0])
    };
    let rays = Vec::from_iter((0..70 * 35).map(pixel));
    let filter = |candidate: &Candidate| coin(candidate.ray, &candidate.hit);
    assert_sifts(&scene, scene.query().sequential().filter(&filter), &rays, coin);
    closest_hits(scene.query().sequential(), &rays);
}

#[test]
fn a_ray_leaves_a_vertex_past_all_its_triangles() {
    let (mut random, solid) = (Random::new(73), Solid::sphere(2));
    let turned = random.transform(3.0);
    for (transform, merges) in [(Affine3A::IDENTITY, false), (turned, false), (turned, true)] {
        let object = [Object::new(solid.geometry()).transform(transform)];
        let scene = if merges { Scene::merged(object) } else { Scene::new(object) }.unwrap();
        let query = scene.query().skip_corners_at_origin(true);
        for (sign, expected) in [(1.0, 0), (-1.0, 1)] {
            let leave = |&vertex: &Vec3| {
                let direction = sign * vertex + 0.4 * random.point();
                Ray::new(transform.transform_point3(vertex), transform.transform_vector3(direction))
            };
            let rays = Vec::from_iter(solid.vertices.iter().map(leave));
            assert!(all_hits(query, &rays).iter().all(|hits| hits.len() == expected));
            assert!(scene.query().all_hits_batch(&rays).iter().any(|hits| hits.len() > expected));
        }
    }
}

#[test]
fn a_long_translation_does_not_bring_other_corners_to_a_vertex() {
    let shift = Vec3::new(5e5, 5e6, 0.0);
    let roof = [[-1.0, -1.0, 1.0], [2.0, -1.0, 1.0], [-1.0, 2.0, 1.0]];
    let mesh = soup(&[TRI, roof].map(|corners| corners.map(|at| (Vec3::from(at) + shift).into())));
    let scene =
        Scene::merged([Object::new(mesh).transform(Affine3A::from_translation(-shift))]).unwrap();
    let hits = trace(scene.query().skip_corners_at_origin(true), Ray::new(Vec3::ZERO, Vec3::Z));
    assert_eq!(distances(&hits), [1.0]);
}
