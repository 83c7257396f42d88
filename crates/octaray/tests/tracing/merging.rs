//! Meshes that share one tree.

use octaray::glam::{Affine3A, DAffine3, DVec3, Vec3};
use octaray::{Geometry, Hit, Kind, Object, Quality, Ray, Scene};
use rayon::prelude::*;

use crate::harness::*;
use crate::meshes::{self, Solid};
use crate::random::Random;

fn merged(scene: &Scene) -> Vec<bool> {
    scene.objects().map(|object| object.merged).collect()
}

/// Balls that overlap, each second one in the same place as the one before.
fn balls(count: usize) -> Vec<Geometry> {
    let ball = |index: usize| {
        let center = Random::new(index as u64 / 2).point();
        Solid::sphere(1 + index as u32 / 2 % 2).map(|vertex| center + 0.5 * vertex).geometry()
    };
    (0..count).map(ball).collect()
}

fn unmerged(objects: impl IntoIterator<Item = Object>) -> Scene {
    Scene::new(objects.into_iter().map(Object::moving)).unwrap()
}

#[test]
fn parts_without_transforms_keep_their_hits_masks_and_ties() {
    let objects = || {
        balls(30).into_iter().zip(0..).map(|(ball, i)| Object::new(ball).mask(1 << (i % 3)).id(i))
    };
    let (rays, apart) = (Random::new(50).rays(8, 1.0), unmerged(objects()));
    for scene in [Scene::new(objects()), Scene::merged(objects())].map(Result::unwrap) {
        assert_eq!(merged(&scene), [true; 30]);
        assert_same_hits(&scene, &apart, &rays);
        for mask in [0b001, 0b110, 0b1000] {
            assert_eq!(
                all_hits(scene.query().mask(mask), &rays),
                apart.query().mask(mask).all_hits_batch(&rays)
            );
        }
    }
}

#[test]
fn transformed_parts_are_their_triangles_transformed_beforehand() {
    let mut random = Random::new(51);
    let solid = Solid::sphere(2);
    let transforms = Vec::from_iter((0..12).map(|_| random.transform(2.0)));
    let shared = solid.geometry();
    let objects =
        transforms.iter().map(|&transform| Object::new(shared.clone()).transform(transform));
    let (scene, apart) = (Scene::merged(objects.clone()).unwrap(), unmerged(objects));
    assert_eq!(merged(&scene), [true; 12]);
    for (object, transform) in (0..).zip(&transforms) {
        let placed =
            solid.clone().map(|at| transform.as_daffine3().transform_point3(at.into()).as_vec3());
        for (primitive, corners) in (0..).zip(placed.triangles()) {
            assert_eq!(
                [&scene, &apart].map(|scene| scene.triangle(object, primitive)),
                [Some(corners); 2]
            );
        }
    }
    let (rays, mut compared) = (random.rays(16, 2.0), 0);
    for (ray, hit) in rays.iter().zip(closest_hits(scene.query(), &rays)) {
        let Some(hit) = hit.filter(|hit| hit.u.min(hit.v).min(1.0 - hit.u - hit.v) > 0.01) else {
            continue;
        };
        let own = apart.closest_hit(ray).unwrap();
        assert_eq!((hit.object, hit.primitive), (own.object, own.primitive));
        assert!((hit.u - own.u).abs() + (hit.v - own.v).abs() < 1e-2, "{hit:?}, not {own:?}");
        let (surface, own) = (scene.surface(ray, &hit), apart.surface(ray, &own));
        assert!(
            surface.front_face == own.front_face && surface.normal.abs_diff_eq(own.normal, 1e-4)
        );
        compared += 1;
    }
    assert!(compared > 300, "{compared}");
}

#[test]
fn turned_tiles_have_no_gaps() {
    for (side, degrees) in [(1.0, 30.0), (0.1, 90.0), (0.3, 45.0), (0.7, 180.0_f64)] {
        let corners = [[0.0, 0.0, 0.0], [side, 0.0, 0.0], [0.0, side, 0.0], [side, side, 0.0]];
        let tile =
            Geometry::mesh_f64(&corners, &[[0, 1, 3], [0, 3, 2]], Quality::Standard).unwrap();
        let turn = DAffine3::from_rotation_z(degrees.to_radians());
        let site = |index: i32| {
            side * DVec3::new(f64::from(index % 12 - 6), f64::from(index / 12 - 6), 0.0)
        };
        let place = |index| {
            Object::new(tile.clone()).transform_f64(turn * DAffine3::from_translation(site(index)))
        };
        let scene = Scene::merged((0..144).map(place)).unwrap();
        let inner = (0..144).filter(|index| index % 12 > 0 && index / 12 > 0);
        let seams = inner.flat_map(|index| {
            [DVec3::ZERO, DVec3::X, DVec3::Y]
                .map(|along| turn.transform_point3(site(index) + 0.37 * side * along))
        });
        let rays = seams.map(|at| at.as_vec3()).flat_map(|at| {
            let rounded = (at * 1e6).round() / 1e6;
            [
                Ray::new(rounded.with_z(1.0), Vec3::NEG_Z),
                Ray::new([0.3, 0.2, 2.0], at - Vec3::new(0.3, 0.2, 2.0)),
            ]
        });
        let rays: Vec<Ray> = rays.collect();
        for (ray, hits) in rays.iter().zip(all_hits(scene.query(), &rays)) {
            assert_eq!(hits.len(), 1, "tiles of {side} at {degrees} degrees, {ray:?}");
        }
    }
}

#[test]
fn parts_with_and_without_a_transform_meet_near_zero() {
    let sector = |radius: f64| {
        let corner = |turn: f64| [radius * turn.cos(), radius * turn.sin(), 0.0];
        let corners = [[0.0; 3], corner(0.0), corner(std::f64::consts::FRAC_PI_2)];
        Geometry::mesh_f64(&corners, &[[0, 1, 2]], Quality::Standard).unwrap()
    };
    let quarter = |(turns, radius): (u32, f64)| {
        let turn = DAffine3::from_rotation_z(f64::from(turns) * std::f64::consts::FRAC_PI_2);
        Object::new(sector(radius)).transform_f64(turn)
    };
    let scene = Scene::merged((0..).zip([1.0, 1.0, 1000.0, 1.0]).map(quarter)).unwrap();
    for across in [-1e-16, -2e-17, 0.0, 2e-17, 1e-16] {
        for origin in
            [[across, 0.5, 1.0], [across, -0.5, 1.0], [0.5, across, 1.0], [-0.5, across, 1.0]]
        {
            assert_eq!(scene.all_hits(&Ray::new(origin, Vec3::NEG_Z)).len(), 1, "{origin:?}");
        }
    }
}

#[test]
fn a_small_feature_keeps_a_distant_part_an_instance() {
    let large =
        (0..8).map(|level| tri_at(-1.0 - level as f32).map(|corner| corner.map(|x| 64.0 * x)));
    let mesh = soup(&Vec::from_iter(large.chain([TRI.map(|corner| corner.map(|x| 0.002 * x))])));
    let scene =
        Scene::merged([Object::new(mesh).transform(Affine3A::from_translation(1e5 * Vec3::X))])
            .unwrap();
    assert_eq!(scene.closest_hit(&Ray::new([1e5, 0.001, 1.0], Vec3::NEG_Z)).unwrap().primitive, 8);
}

#[test]
fn movers_crowds_and_fine_detail_stay_instances() {
    let at = |x: f32| Affine3A::from_translation(x * Vec3::X);
    let [once, twice, moved, fine, whole] = [(); 5].map(|()| Solid::sphere(1).geometry());
    let many = Solid::sphere(5).geometry();
    let objects = [
        Object::new(once).transform(at(0.1)),
        Object::new(twice.clone()),
        Object::new(twice).transform(at(0.3)),
        Object::new(moved.clone()).moving(),
        Object::new(moved),
        Object::new(fine).transform(at(1e6)),
        Object::new(whole).transform(at(100.0)),
        Object::new(unit_sphere()),
    ];
    let crowd = (0..200).map(|index| Object::new(many.clone()).transform(at(index as f32)));
    let scene = Scene::merged(objects.into_iter().chain(crowd)).unwrap();
    assert_eq!(merged(&scene)[..8], [true, true, true, false, true, false, true, false]);
    assert_eq!(merged(&scene)[8..], [false; 200]);
    assert_eq!(scene.stats().primitives, 5 * 32 + 2 * 32 + 8192);
    let found = scene.object(5).unwrap();
    assert_eq!(
        (found.transform, found.geometry.kind(), found.moving),
        (at(1e6).as_daffine3(), Kind::Mesh, false)
    );
    assert!(
        scene.object(208).is_none()
            && scene.triangle(0, 32).is_none()
            && scene.triangle(7, 0).is_none()
    );
}

#[test]
fn later_scenes_take_up_a_merged_tree_as_far_as_it_fits() {
    let (parts, rays) = (balls(12), Random::new(52).rays(8, 1.0));
    let shift = Affine3A::from_translation(0.3 * Vec3::Y);
    let check = |chosen: &[usize], shifted: usize, expected: &str| {
        let objects = |parts: Vec<Geometry>| {
            chosen.iter().map(move |&part| {
                let object = Object::new(parts[part].clone());
                if part == shifted { object.transform(shift) } else { object }
            })
        };
        let scene = Scene::new(objects(parts.clone())).unwrap();
        assert_eq!(
            String::from_iter(merged(&scene).iter().map(|&is| if is { 'm' } else { '-' })),
            expected
        );
        assert_same_hits(&scene, &unmerged(objects(balls(12))), &rays);
    };
    check(&[0, 1, 2, 3, 4, 5, 6, 7], 99, "mmmmmmmm");
    check(&[0, 1, 2, 3, 4, 5, 6, 7], 3, "mmm-mmmm");
    check(&[1, 0, 2, 2, 5, 6, 7], 99, "m-m-mmm");
    check(&[2, 6], 99, "--");
    check(&[8, 0, 1, 2, 9, 3, 4, 5, 6, 7, 10, 10], 99, "mmmmmmmmmm--");
}

#[test]
fn a_mesh_merges_the_same_after_it_had_a_tree() {
    // The middle triangle has no area until it is turned, and then closes a gap.
    let positions =
        [[0.0, 0.0, 0.0], [0.75, 0.0, 0.0], [2.0, 0.0, 0.0], [1.0, 1.0, 0.0], [1.0, -1.0, 0.0]];
    let triangles = [[0, 2, 3], [0, 1, 2], [1, 0, 4], [2, 1, 4], [3, 3, 4]];
    let turn = Random::new(53).rotation();
    let [fresh, used] = [false, true].map(|has_tree| {
        let mesh = Geometry::mesh(&positions, &triangles).unwrap();
        assert_eq!(
            if has_tree { mesh.stats().without_area } else { mesh.left_out().without_area },
            2
        );
        Scene::merged([Object::new(mesh).transform(turn)]).unwrap()
    });
    for primitive in 0..5 {
        assert_eq!(fresh.triangle(0, primitive), used.triangle(0, primitive));
        assert_eq!(fresh.triangle(0, primitive).is_some(), primitive < 4);
    }
    assert_eq!((fresh.stats().primitives, fresh.stats().without_area), (4, 1));
}

#[test]
fn parts_copy_only_the_positions_that_they_use() {
    let solid = Solid::sphere(5);
    let positions: Vec<[f32; 3]> = solid.vertices.iter().map(Vec3::to_array).collect();
    let parts = solid.faces.chunks(41).map(|faces| Geometry::mesh(&positions, faces).unwrap());
    let (scene, whole) = (Scene::new(parts).unwrap(), alone(solid.geometry()));
    assert!(scene.stats().bytes < 3 * whole.stats().bytes);
    let rays =
        Vec::from_iter(solid.seams().into_iter().step_by(7).map(|seam| Ray::new(Vec3::ZERO, seam)));
    let renumbered =
        |hit: Hit| Hit { object: 0, primitive: 41 * hit.object + hit.primitive, ..hit };
    let hits = all_hits(scene.query(), &rays)
        .into_iter()
        .map(|hits| Vec::from_iter(hits.into_iter().map(renumbered)));
    assert!(hits.eq(whole.query().all_hits_batch(&rays)));
}

#[test]
fn scenes_of_the_same_new_meshes_can_be_made_at_once() {
    let random = &mut fastrand::Rng::with_seed(54);
    let [a, b, c] =
        [(); 3].map(|()| meshes::geometry(&meshes::sphere(5, random), Quality::Standard));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let make = |frame: u32| {
        let moved =
            Object::new(c.clone()).transform(Affine3A::from_scale(Vec3::splat(2.0 + frame as f32)));
        let scene = Scene::new([a.clone().into(), b.clone().into(), moved]).unwrap();
        scene.all_hits(&Ray::new(Vec3::ZERO, [0.3, 0.2, 0.9])).len()
    };
    assert_eq!(pool.install(|| (0..32).into_par_iter().map(make).collect::<Vec<_>>()), [3; 32]);
}
