//! All hits, ranges, masks, skipping, culling and ids.

use octaray::glam::{Affine3A, Vec3};
use octaray::{Hit, Object, Ray, Scene};

use crate::crowds::one_of_each;
use crate::harness::*;
use crate::meshes::Solid;
use crate::random::Random;

/// Every kind of geometry three times over, with mask bit `object % 4` and id `u64::MAX - object`.
pub fn crowd(random: &mut Random) -> Scene {
    let geometries = one_of_each().into_iter().flat_map(|geometry| vec![geometry; 3]);
    let object = |(geometry, index): (_, u64)| {
        let transform = if index % 3 == 0 { Affine3A::IDENTITY } else { random.transform(2.0) };
        Object::new(geometry).transform(transform).mask(1 << (index % 4)).id(u64::MAX - index)
    };
    // Three more meshes, which are merged.
    let parts = (0..3).map(|levels| Solid::sphere(levels).geometry());
    let objects = Vec::from_iter(geometries.chain(parts).zip(0..).map(object));
    let instanced = |(index, object): (_, Object)| {
        if index < 24 && index % 2 == 0 { object.moving() } else { object }
    };
    Scene::merged(objects.into_iter().enumerate().map(instanced)).unwrap()
}

#[test]
fn one_crossing_of_many_triangles_is_one_hit() {
    let scene = alone(Solid::sphere(0).geometry());
    assert_eq!(
        distances(&trace(scene.query(), Ray::new([0.0, 0.0, 3.0], Vec3::NEG_Z))),
        [2.0, 4.0]
    );
    assert_eq!(
        distances(&trace(scene.query(), Ray::new([0.5, 0.0, 3.0], Vec3::NEG_Z))),
        [2.5, 3.5]
    );
}

#[test]
fn a_closed_sphere_is_crossed_once_from_its_centre() {
    let solid = Solid::sphere(4);
    let mut random = Random::new(30);
    for transform in
        [Affine3A::IDENTITY, Affine3A::from_scale(Vec3::splat(-4.0)), random.transform(5.0)]
    {
        let towards = |seam| Ray::new(transform.translation, transform.transform_vector3(seam));
        let rays: Vec<Ray> = solid.seams().into_iter().map(towards).collect();
        for (ray, hits) in
            rays.iter().zip(all_hits(placed(solid.geometry(), transform).query(), &rays))
        {
            assert!(hits.len() == 1 && (hits[0].t - 1.0).abs() < 1e-4, "{ray:?}: {hits:?}");
        }
    }
}

#[test]
fn all_hits_of_a_deep_tree() {
    let positions: Vec<f32> = (-60..60).map(|exponent| 2f32.powi(exponent)).collect();
    let walls: Vec<_> =
        positions.iter().map(|&x| [[x, 0., 0.], [x, 1., 0.], [x, 0., 1.]]).collect();
    let separate = Scene::new(walls.iter().map(|&wall| soup(&[wall]))).unwrap();
    for scene in [alone(soup(&walls)), separate] {
        assert_eq!(
            distances(&trace(scene.query(), Ray::new([0.0, 0.25, 0.25], Vec3::X))),
            positions
        );
    }
}

#[test]
fn a_range_includes_both_its_ends() {
    let mut random = Random::new(31);
    let scene = crowd(&mut random);
    let rays = random.rays(4, 2.0);
    let lists = scene.query().all_hits_batch(&rays);
    let limits: Vec<(Ray, &[Hit])> = (rays.iter().zip(&lists))
        .filter(|(_, hits)| !hits.is_empty())
        .flat_map(|(ray, hits)| {
            let t = random.pick(hits).t;
            [(t, t), (ray.tmin, t), (ray.tmin, t.next_down()), (t.next_up(), ray.tmax)]
                .map(|(tmin, tmax)| (ray.with_range(tmin, tmax), &hits[..]))
        })
        .collect();
    let rays: Vec<Ray> = limits.iter().map(|(ray, _)| *ray).collect();
    assert!(rays.len() > 500);
    for ((ray, all), hits) in limits.into_iter().zip(all_hits(scene.query(), &rays)) {
        let within = all.iter().filter(|hit| ray.tmin <= hit.t && hit.t <= ray.tmax);
        assert!(hits.iter().eq(within), "{ray:?}: {hits:?} of {all:?}");
    }
}

#[test]
fn masks_hide_objects() {
    let layers = [(0.0, 1), (-1.0, 2)].map(|(z, mask)| Object::new(soup(&[tri_at(z)])).mask(mask));
    let scene = Scene::new(layers).unwrap();
    let hits = trace(scene.query().mask(2), down());
    assert_eq!(hits.iter().map(|hit| (hit.object, hit.t)).collect::<Vec<_>>(), [(1, 2.0)]);
    assert!(trace(scene.query().mask(2), down().with_range(0.0, 1.5)).is_empty());
    assert_eq!(distances(&trace(scene.query(), down())), [1.0, 2.0]);

    let single = Scene::new([Object::new(soup(&[TRI])).mask(1)]).unwrap();
    assert!(trace(single.query().mask(2), down()).is_empty());
}

#[test]
fn a_mask_removes_exactly_the_hits_of_other_objects() {
    let mut random = Random::new(32);
    let scene = crowd(&mut random);
    let rays = random.rays(4, 2.0);
    let lists = scene.query().all_hits_batch(&rays);
    for mask in [0, 0b0001, 0b0110, 1 << 31] {
        for (hits, all) in all_hits(scene.query().mask(mask), &rays).iter().zip(&lists) {
            assert!(hits.iter().eq(all.iter().filter(|hit| mask >> (hit.object % 4) & 1 == 1)));
        }
    }
}

#[test]
fn skipping_removes_exactly_one_primitive() {
    let mut random = Random::new(33);
    for scene in [crowd(&mut random), alone(Solid::sphere(3).geometry())] {
        let rays = random.rays(20, 1.0);
        let lists = scene.query().all_hits_batch(&rays);
        // The last rays have no entry, and so skip nothing.
        let skipped = scene.closest_hits(&rays[..rays.len() - 70]);
        assert!(skipped.iter().flatten().count() > 500);
        for (index, hits) in all_hits(scene.query().skip(&skipped), &rays).iter().enumerate() {
            let name = |hit: &Hit| (hit.object, hit.primitive);
            let skipped = skipped.get(index).and_then(Option::as_ref).map(name);
            let others = lists[index].iter().filter(|hit| Some(name(hit)) != skipped);
            assert!(hits.iter().eq(others), "{:?}", rays[index]);
        }
    }
}

#[test]
fn culling_keeps_exactly_the_front_faces() {
    let mut random = Random::new(34);
    let scene = crowd(&mut random);
    let rays = random.rays(8, 2.0);
    for (ray, hits) in rays.iter().zip(all_hits(scene.query().cull_back_faces(true), &rays)) {
        let mut fronts = scene.all_hits(ray);
        fronts.retain(|hit| scene.surface(ray, hit).front_face);
        assert_eq!(hits, fronts, "{ray:?}");
    }
}

#[test]
fn a_surface_has_position_facing_and_the_callers_id() {
    let mut random = Random::new(35);
    let scene = crowd(&mut random);
    let mut objects = std::collections::BTreeSet::new();
    for ray in random.rays(16, 3.0) {
        for hit in scene.all_hits(&ray) {
            let surface = scene.surface(&ray, &hit);
            assert_eq!(surface.id, u64::MAX - u64::from(hit.object));
            assert!(surface.position.abs_diff_eq(ray.at(hit.t), 1e-3 * (1.0 + hit.t.abs())));
            assert!(surface.normal.is_normalized());
            assert_eq!(surface.front_face, surface.normal.dot(ray.direction) < 0.0);
            objects.insert(hit.object);
        }
    }
    assert_eq!(objects.len(), 27);
}
