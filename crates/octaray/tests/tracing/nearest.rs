//! Nearest points, against brute force in `f64` and closed forms.

use fastrand::Rng;
use octaray::glam::{Affine3A, DVec3, Vec3};
use octaray::{Change, Error, Geometry, Nearest, Object, Quality, Scene};
use octaray_kernel::point::Foot;

use crate::harness::{alone, placed, unit_sphere};
use crate::meshes::{self, Solid, point};
use crate::points::{aimed, distance, moved, nearest, signed_distances, wild};
use crate::random::Random;

/// `objects` has the triangles of each in the scene's coordinates.
#[track_caller]
fn assert_nearest(found: &[Nearest], objects: &[Vec<[DVec3; 3]>], points: &[Vec3], size: f64) {
    for (found, point) in found.iter().zip(points.iter().map(|at| at.as_dvec3())) {
        let all = objects.iter().flatten().map(|&corners| distance(corners, point));
        let least = all.fold(f64::INFINITY, f64::min);
        let own = distance(objects[found.object as usize][found.primitive as usize], point);
        let noise = 1e-13 * size + 1e-11 * least;
        assert!(own <= least + noise, "{point}: {found:?} at {own}, not {least}");
        assert!((f64::from(found.distance) - least).abs() <= 6e-8 * least + noise, "{point}");
        let gap = point.distance(found.position.into()) - least;
        assert!(gap.abs() <= 3e-7 * size + noise, "{point}: {found:?}");
    }
}

#[test]
fn meshes_of_every_quality_and_size_agree_with_brute_force() {
    let random = &mut Rng::with_seed(1);
    for given in [meshes::sphere(3, random), meshes::soup(400, random), meshes::grid(9)] {
        let mut points = aimed(&given, 500, random);
        points.extend((1..13).map(|power| point(random) * 10f32.powi(power)));
        for scale in [1.0, 1e-9, 1e9, 1e-25, 1e24] {
            let triangles = Vec::from_iter(given.iter().map(|own| own.map(|at| at * scale)));
            let points = Vec::from_iter(points.iter().map(|at| at * scale));
            let [fast, found, high] = [Quality::Fast, Quality::Standard, Quality::High]
                .map(|quality| nearest(meshes::scene(&triangles, quality).point_query(), &points));
            assert!(fast == found && high == found);
            let objects = [moved(&triangles, Affine3A::IDENTITY)];
            assert_nearest(&found, &objects, &points, 10.0 * f64::from(scale));
            for found in found {
                let [a, b, c] = triangles[found.primitive as usize];
                let gap = a + (b - a) * found.u + (c - a) * found.v - found.position;
                assert!((gap / scale).length() < 1e-5, "{found:?}");
            }
        }
    }
}

#[test]
fn culling_loses_nothing_among_numbers_of_any_size() {
    let random = &mut Rng::with_seed(6);
    for reach in [3, 12, 40, 127] {
        let triangles = Vec::from_iter((0..60).map(|_| [(); 3].map(|()| wild(reach, random))));
        let mut points = aimed(&triangles, 200, random);
        points.extend((0..200).map(|_| wild(reach, random)));
        points.retain(|point| point.is_finite());
        let found = nearest(meshes::scene(&triangles, Quality::High).point_query(), &points);
        for (found, &point) in found.iter().zip(&points) {
            let feet =
                triangles.iter().map(|own| Foot::on_triangle(own.map(DVec3::from), point.into()));
            let least = feet.map(|foot| foot.square).fold(f64::INFINITY, f64::min).sqrt() as f32;
            assert!(
                (least.next_down()..=least.next_up()).contains(&found.distance),
                "{reach} {point}"
            );
        }
    }
}

#[test]
fn ties_go_to_the_lowest_object_and_then_the_lowest_primitive() {
    let mut triangles = Solid::sphere(2).triangles();
    Rng::with_seed(2).shuffle(&mut triangles);
    let ball = meshes::geometry(&triangles, Quality::Standard);
    let scene = Scene::merged([Object::new(ball.clone()).moving(), Object::new(ball)]).unwrap();
    let corners = triangles.as_flattened();
    for scale in [1.0, 1.5, 40.0] {
        let points = Vec::from_iter(corners.iter().map(|corner| corner * scale));
        for (found, corner) in nearest(scene.point_query(), &points).iter().zip(corners) {
            let first = triangles.iter().position(|own| own.contains(corner)).unwrap();
            assert_eq!((found.object, found.primitive as usize), (0, first));
        }
    }

    // Over the edges and corners of a flat grid, all in numbers that are exact.
    let grid = meshes::grid(6);
    let over = (0..625).map(|i| Vec3::new((i % 25) as f32 / 4.0, (i / 25) as f32 / 4.0, 0.3));
    let (points, wide) = (Vec::from_iter(over), moved(&grid, Affine3A::IDENTITY));
    let scene = meshes::scene(&grid, Quality::Standard);
    for (found, point) in nearest(scene.point_query(), &points).iter().zip(&points) {
        let first = wide.iter().position(|&own| distance(own, point.with_z(0.0).into()) < 1e-9);
        assert_eq!((Some(found.primitive as usize), found.distance), (first, 0.3));
    }
}

#[test]
fn instances_under_any_transform_agree_with_brute_force_and_obey_masks() {
    let (random, mut poses) = (&mut Rng::with_seed(3), Random::new(3));
    let triangles = meshes::sphere(1, random);
    let ball = meshes::geometry(&triangles, Quality::Standard);
    let transforms = Vec::from_iter((0..40).map(|index| match index % 4 {
        0 => Affine3A::from_translation(9.0 * poses.point()) * poses.rotation(),
        1 => poses.rotation() * Affine3A::from_scale(Vec3::new(9.0, 0.01, -1.0)),
        _ => poses.transform(9.0),
    }));
    let objects = (0..).zip(&transforms).map(|(index, &transform)| {
        Object::new(ball.clone()).transform(transform).mask(1 << (index % 2))
    });
    let points = Vec::from_iter((0..400).map(|i| point(random) * [3.0, 12.0, 1e5][i % 3]));
    let mut wide = Vec::from_iter(transforms.iter().map(|&own| moved(&triangles, own)));
    let instances = Scene::new(objects.clone()).unwrap();
    assert_nearest(&nearest(instances.point_query(), &points), &wide, &points, 20.0);

    wide.iter_mut().step_by(2).for_each(Vec::clear);
    assert_nearest(&nearest(instances.point_query().mask(2), &points), &wide, &points, 20.0);

    let merged = Scene::merged(objects).unwrap();
    for (object, own) in (0..).zip(&mut wide) {
        for (primitive, corners) in (0..).zip(own) {
            *corners = merged.triangle(object, primitive).unwrap().map(DVec3::from);
        }
    }
    let found = nearest(merged.point_query().mask(2), &points);
    assert_nearest(&found, &wide, &points, 20.0);
    for found in found {
        let at = merged.surface_at(found.object, found.primitive, found.u, found.v).unwrap();
        assert!(at.position.distance(found.position) < 1e-5);
    }
}

#[test]
fn a_radius_includes_its_end_and_keeps_the_sign() {
    let random = &mut Rng::with_seed(4);
    let scene = meshes::scene(&meshes::sphere(2, random), Quality::Standard);
    let points = Vec::from_iter((0..300).map(|_| 1.5 * point(random)));
    let (all, signed) =
        (nearest(scene.point_query(), &points), signed_distances(scene.point_query(), &points));
    for radius in [all[0].distance, all[0].distance.next_down(), 0.0, -1.0, f32::NAN] {
        let query = scene.point_query().within(radius);
        let some = nearest(query, &points).into_iter().zip(signed_distances(query, &points));
        for ((found, own), (all, &signed)) in some.zip(all.iter().zip(&signed)) {
            assert_eq!(found.found(), Some(*all).filter(|all| all.distance <= radius));
            assert_eq!(own, found.distance.copysign(signed));
        }
    }
}

#[test]
fn shapes_have_their_closed_forms() {
    let mut random = Random::new(5);
    let balls = Vec::from_iter((0..60).map(|_| random.point().extend(0.1).to_array()));
    let shapes: [(Geometry, &dyn Fn(Vec3) -> f32); 6] = [
        (unit_sphere(), &|p| (p.length() - 1.0).abs()),
        (Geometry::plane(Vec3::Y, Vec3::Y * 3.0).unwrap(), &|p| (p.y - 1.0).abs()),
        (Geometry::quad(Vec3::ZERO, Vec3::X, Vec3::Y).unwrap(), &|p| {
            p.distance(p.clamp(Vec3::ZERO, Vec3::X + Vec3::Y))
        }),
        (Geometry::disk(Vec3::ZERO, Vec3::Z, 1.0).unwrap(), &|p| {
            p.z.hypot((p.truncate().length() - 1.0).max(0.0))
        }),
        (Geometry::cuboid(-Vec3::ONE, Vec3::ONE).unwrap(), &|p| {
            (p.abs() - 1.0).max(Vec3::ZERO).length() + (1.0 - p.abs()).min_element().max(0.0)
        }),
        (Geometry::spheres(&balls).unwrap(), &|p| {
            let each = balls.iter().map(|ball| (p.distance(Vec3::from_slice(ball)) - 0.1).abs());
            each.fold(f32::INFINITY, f32::min)
        }),
    ];
    for (geometry, formula) in shapes {
        let pose = random.rotation()
            * Affine3A::from_scale(Vec3::new(2.0, -2.0, 2.0))
            * Affine3A::from_translation(random.point());
        let local = Vec::from_iter((0..200).map(|_| 2.0 * random.point()).chain([Vec3::ZERO]));
        let points = Vec::from_iter(local.iter().map(|&at| pose.transform_point3(at)));
        let scene = placed(geometry, pose);
        for (found, &at) in nearest(scene.point_query(), &points).iter().zip(&local) {
            assert!((found.distance - 2.0 * formula(at)).abs() < 1e-5, "{scene:?} {at}");
            assert!(formula(pose.inverse().transform_point3(found.position)) < 1e-5);
        }
    }
}

#[test]
fn what_has_no_distance_is_an_error_unless_it_is_hidden() {
    let stretch = Affine3A::from_scale(Vec3::new(1.0, 1.001, 1.0));
    let blob = Geometry::implicit("x^2 + y^2 + z^2 - 1", [-2.0; 3], [2.0; 3]).unwrap();
    for object in [Object::new(blob), Object::new(unit_sphere()).transform(stretch)] {
        let scene = Scene::merged([Object::new(unit_sphere()), object.mask(2)]).unwrap();
        assert!(matches!(scene.nearest(Vec3::X), Err(Error::Unsupported { object: 1, .. })));
        assert!(scene.signed_distance(Vec3::X).is_err());
        assert_eq!(scene.point_query().mask(1).signed_distance(Vec3::ZERO), Ok(-1.0));
    }
    let wrong = alone(unit_sphere()).point_query().write_nearest(&[Vec3::X], &mut []);
    assert!(matches!(wrong, Err(Error::WrongLength { .. })));
}

#[test]
fn empty_scenes_flawed_triangles_and_points_that_are_not_finite_have_nothing_near() {
    let flawed = [[Vec3::ZERO, Vec3::X, Vec3::X], [Vec3::ZERO, Vec3::Y, Vec3::NAN]];
    let mut scene = alone(meshes::deformable(&flawed));
    for scene in [&scene, &Scene::new([] as [Geometry; 0]).unwrap()] {
        assert_eq!((scene.nearest(Vec3::ZERO), scene.contains(Vec3::ZERO)), (Ok(None), Ok(false)));
    }
    let mended = [[Vec3::ZERO, Vec3::X, Vec3::X], [Vec3::ZERO, Vec3::Y, Vec3::Z]];
    scene.update([Change::Vertices(0, &meshes::positions(&mended))]).unwrap();
    assert_eq!(scene.nearest(Vec3::X).unwrap().map(|own| own.distance), Some(1.0));
    for point in [Vec3::NAN, Vec3::X.with_y(f32::INFINITY)] {
        assert_eq!(scene.signed_distance(point), Ok(f32::INFINITY));
        assert!(scene.winding_number(point).unwrap().is_nan());
    }
}
