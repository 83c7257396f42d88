//! Updated scenes against fresh ones.

use fastrand::Rng;
use octaray::glam::{Affine3A, Vec3};
use octaray::{Change, Error, Geometry, Object, Quality, Ray, Scene};

use crate::crowds::one_of_each;
use crate::harness::*;
use crate::meshes::{self, Solid, Triangle};
use crate::random::Random;

#[test]
fn moved_objects_have_the_hits_of_a_fresh_scene() {
    let mut random = Random::new(60);
    let kinds = one_of_each();
    let fixed = Vec::from_iter(
        (0..5).map(|_| Object::new(Solid::sphere(1).geometry()).transform(random.transform(2.0))),
    );
    let fresh = |movers: &[(usize, Affine3A)]| {
        let movers = movers
            .iter()
            .map(|&(kind, at)| Object::new(kinds[kind].clone()).transform(at).moving());
        Scene::merged(movers.chain(fixed.iter().cloned())).unwrap()
    };
    let mut movers = Vec::from_iter((0..14).map(|index| (1 + index % 7, Affine3A::IDENTITY)));
    let mut scene = fresh(&movers);
    for frame in 0..3 {
        let mut changes = Vec::new();
        for (object, (kind, at)) in (0..).zip(&mut movers).skip(frame) {
            (*kind, *at) = (1 + (*kind + frame) % 7, random.transform(2.0));
            changes.extend([
                Change::Transform(object, Affine3A::IDENTITY),
                Change::Geometry(object, &kinds[*kind]),
                Change::TransformF64(object, at.as_daffine3()),
            ]);
        }
        scene.update(changes).unwrap();
        assert_same_hits(&scene, &fresh(&movers), &random.rays(4, 2.0));
    }
}

#[test]
fn a_refitted_mesh_has_the_hits_of_a_fresh_one() {
    let (rng, mut random) = (&mut Rng::with_seed(61), Random::new(61));
    let ball = meshes::sphere(4, rng);
    let mut flawed: Vec<Triangle> =
        ball.iter().map(|corners| corners.map(|at| at * Vec3::new(0.3, 1.0, -1.2))).collect();
    flawed[..300].iter_mut().for_each(|corners| *corners = [corners[0]; 3]);
    flawed[500] = [Vec3::ZERO, Vec3::splat(9.0), Vec3::splat(3.0)];
    (flawed[600][1].x, flawed[700][0].z) = (f32::NAN, f32::INFINITY);

    let places = [Affine3A::IDENTITY, random.transform(1.0), random.transform(1.0)];
    let copies = |mesh: &Geometry| {
        Scene::new(places.map(|at| Object::new(mesh.clone()).transform(at))).unwrap()
    };
    let original = meshes::deformable(&ball);
    let mut scene = copies(&original);
    for pose in [&flawed, &meshes::soup(ball.len(), rng), &ball, &flawed] {
        scene.update([Change::Vertices(1, &meshes::positions(pose))]).unwrap();
        let (fresh, own) =
            (meshes::geometry(pose, Quality::Standard), scene.object(2).unwrap().geometry);
        assert_same_hits(&scene, &copies(&fresh), &random.rays(4, 1.0));
        assert_eq!(own.left_out(), fresh.left_out());
        assert!((0..ball.len() as u32).all(|index| own.triangle(index) == fresh.triangle(index)));
    }
    assert!((0..).zip(ball).all(|(index, corners)| original.triangle(index) == Some(corners)));
}

#[test]
fn a_mesh_can_vanish_and_leave_the_range_of_its_transform() {
    let large = Affine3A::from_scale(Vec3::splat(1e30));
    let mesh = meshes::deformable(&[TRI.map(Vec3::from)]);
    let mut scene = Scene::new(vec![Object::new(mesh).transform(large); 3]).unwrap();
    let ray = Ray::new([1e29, 1e29, 1e30], [0.0, 0.0, -1e30]);
    for (size, hits) in [(0.0, 0), (1e20, 3), (f32::NAN, 0), (1.0, 3)] {
        scene.update([Change::Vertices(0, &TRI.map(|corner| corner.map(|x| x * size)))]).unwrap();
        assert_eq!(trace(scene.query(), ray).len(), hits, "{size}");
    }
}

#[test]
fn a_refused_update_changes_nothing() {
    let deformable = meshes::deformable(&[tri_at(-2.0).map(Vec3::from)]);
    let objects =
        [Object::new(soup(&[TRI])), Object::new(soup(&[tri_at(-1.0)])).moving(), deformable.into()];
    let mut scene = Scene::merged(objects).unwrap();
    let away = Affine3A::from_translation(Vec3::splat(9.0));
    for (change, words) in [
        (Change::Transform(0, away), "`moving`"),
        (Change::Transform(3, away), "fewer objects"),
        (Change::Vertices(1, &TRI), "`deformable_mesh`"),
        (Change::Vertices(2, &TRI[1..]), "3 positions are needed, but there are 2"),
        (Change::Transform(1, Affine3A::ZERO), "singular"),
    ] {
        let error: Error = scene
            .update([Change::Transform(1, away), Change::Vertices(2, &TRI), change])
            .unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
        assert_eq!(distances(&scene.all_hits(&down())), [1.0, 2.0, 3.0]);
    }
}

#[test]
fn a_mask_hides_a_moving_object_and_shows_it_again() {
    let mut scene = Scene::merged([Object::new(soup(&[TRI])).moving()]).unwrap();
    for mask in [0, 4] {
        scene.update([Change::Mask(0, mask)]).unwrap();
        assert_eq!(trace(scene.query(), down()).len(), usize::from(mask != 0));
    }
}
