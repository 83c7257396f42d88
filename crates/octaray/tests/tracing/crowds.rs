//! Scenes of many objects, and sets of spheres, against one shape at a time.

use octaray::glam::{Affine3A, Vec3};
use octaray::{Geometry, Hit, Object, Ray, Scene};

use crate::harness::*;
use crate::meshes::Solid;
use crate::random::Random;

/// A geometry of every kind, each about the unit cube's size and across the z axis.
pub fn one_of_each() -> Vec<Geometry> {
    let torus = "(sqrt(x^2 + z^2) - 0.7)^2 + y^2 - 0.09";
    [
        Geometry::plane(Vec3::ZERO, [0.1, 0.2, 1.0]),
        Geometry::sphere([0.1, 0.0, 0.0], 0.9),
        Geometry::quad([-1.0, -1.0, 0.0], [2.0, 0.0, 0.3], [0.2, 2.0, 0.0]),
        Geometry::disk(Vec3::ZERO, [0.3, -0.2, 1.0], 1.0),
        Geometry::cuboid([-0.5, -0.7, -0.9], [0.9, 0.7, 0.5]),
        Geometry::implicit(torus, [-1.0, -0.3, -1.0], [1.0, 0.3, 1.0]),
        Geometry::spheres(&[[0.0, 0.0, 0.0, 0.5], [0.4, 0.3, 0.0, 0.5], [0.0, 0.0, 0.7, 0.3]]),
        Ok(Solid::sphere(2).geometry()),
    ]
    .map(Result::unwrap)
    .to_vec()
}

/// All hits on scenes of one part each, merged. `label` says in a hit which part it is on.
fn merged(parts: &[Scene], ray: &Ray, cull: bool, label: fn(Hit, u32) -> Hit) -> Vec<Hit> {
    let hits = |(part, index): (&Scene, u32)| {
        let hits = part.query().cull_back_faces(cull).all_hits(ray);
        hits.into_iter().map(move |hit| label(hit, index))
    };
    let mut hits: Vec<Hit> = parts.iter().zip(0..).flat_map(hits).collect();
    hits.sort_by(|a, b| a.t.partial_cmp(&b.t).unwrap());
    hits
}

#[track_caller]
fn assert_same_as_parts(scene: &Scene, parts: &[Scene], rays: &[Ray], label: fn(Hit, u32) -> Hit) {
    for cull in [false, true] {
        let lists = all_hits(scene.query().cull_back_faces(cull), rays);
        for (ray, hits) in rays.iter().zip(&lists) {
            let expected = merged(parts, ray, cull, label);
            let same = hits.iter().map(bits).eq(expected.iter().map(bits));
            assert!(same, "{ray:?}: {hits:?}, not {expected:?}");
        }
        assert!(lists.iter().filter(|hits| !hits.is_empty()).count() > rays.len() / 10);
    }
}

#[test]
fn many_objects_match_brute_force() {
    let mut random = Random::new(20);
    let kinds = one_of_each();
    for (count, size) in [(3, 1.0), (9, 1.0), (120, 1.0), (40, 1e-9), (40, 1e9)] {
        let reach = (count as f32).cbrt();
        let object = |index: usize| {
            // Two planes at most, or they would hide the rest.
            let kind = if index < 16 { 7 - index % 8 } else { 1 + index % 7 };
            let transform =
                if index.is_multiple_of(5) { Affine3A::IDENTITY } else { random.transform(reach) };
            (kinds[kind].clone(), Affine3A::from_scale(Vec3::splat(size)) * transform)
        };
        let objects: Vec<_> = (0..count).map(object).collect();
        let parts: Vec<Scene> = objects.iter().map(|(g, t)| placed(g.clone(), *t)).collect();
        let scene =
            Scene::new(objects.into_iter().map(|(g, t)| Object::new(g).transform(t))).unwrap();
        let rays = random.rays(8, reach * size);
        assert_same_as_parts(&scene, &parts, &rays, |hit, object| Hit { object, ..hit });
    }
}

#[test]
fn sets_of_spheres_match_brute_force() {
    let mut random = Random::new(21);
    for (count, size) in [(1, 1.0), (7, 1.0), (9, 1.0), (500, 1.0), (100, 1e-9), (100, 1e9)] {
        let radius = (count as f32).powf(-0.4);
        let sphere =
            |_| (size * (0.7 * random.point()).extend(radius * random.between(0.5, 1.0))).into();
        let spheres: Vec<[f32; 4]> = (0..count).map(sphere).collect();
        let parts: Vec<Scene> = spheres
            .iter()
            .map(|&[x, y, z, r]| alone(Geometry::sphere([x, y, z], r).unwrap()))
            .collect();

        // Rays that touch a sphere where it touches its box are the ones a tree could lose.
        let mut rays = random.rays(8, size);
        rays.extend((0..256).map(|_| {
            let [x, y, z, radius] = random.pick(&spheres);
            let axis = random.pick(&Vec3::AXES) * random.pick(&[1.0, -1.0]);
            let direction = size * random.direction().reject_from(axis);
            let pole =
                Vec3::new(x, y, z) + radius * (1.0 + 3e-7 * random.between(-1.0, 1.0)) * axis;
            Ray::new(pole - random.pick(&[0.1, 2.0, 1000.0]) * direction, direction)
        }));
        let scene = alone(Geometry::spheres(&spheres).unwrap());
        assert_same_as_parts(&scene, &parts, &rays, |hit, primitive| Hit { primitive, ..hit });
    }
}

#[test]
fn unsound_spheres_are_skipped_without_shifting_ids() {
    let spheres =
        [[f32::NAN, 0.0, 0.0, 1.0], [0.0; 4], [0.0, 0.0, 0.0, -2.0], [0.0, 0.0, 0.0, 1.0]];
    let scene = alone(Geometry::spheres(&spheres).unwrap());
    let hits = trace(scene.query(), Ray::new([0.0, 0.0, 3.0], Vec3::NEG_Z));
    assert_eq!(hits.iter().map(|h| (h.t, h.primitive)).collect::<Vec<_>>(), [(2.0, 3), (4.0, 3)]);
    assert!(trace(alone(Geometry::spheres(&[]).unwrap()).query(), down()).is_empty());
}

#[test]
fn ties_go_to_the_lowest_object_and_primitive() {
    let ray = Ray::new([0.1, 0.2, 3.0], Vec3::NEG_Z);
    for geometry in one_of_each() {
        let scene = Scene::new(vec![geometry; 40]).unwrap();
        assert_eq!(trace(scene.query(), ray)[0].object, 0);
    }
    let scene = alone(Geometry::spheres(&[[0.0, 0.0, 0.0, 1.0]; 100]).unwrap());
    assert!(trace(scene.query(), ray).iter().map(|hit| hit.primitive).eq((0..100).chain(0..100)));
}
