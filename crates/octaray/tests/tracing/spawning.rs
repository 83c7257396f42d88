//! Rays that start from a hit: no acne, and no gaps.

use octaray::glam::{Affine3A, Vec3};
use octaray::{Geometry, Ray, Scene, Surface};

use crate::crowds::one_of_each;
use crate::harness::*;
use crate::meshes::Solid;
use crate::random::Random;

fn first_surface(scene: &Scene, ray: Ray) -> Option<Surface> {
    scene.closest_hit(&ray).map(|hit| scene.surface(&ray, &hit))
}

/// A direction on the side of `normal`, often at a very shallow angle.
fn leaving(random: &mut Random, normal: Vec3) -> Vec3 {
    random.direction().reject_from(normal) + random.pick(&[1.0, 0.1, 1e-3]) * normal
}

/// From the unit of length and from close to the origin, to tiny, huge and far away.
fn placements(random: &mut Random) -> Vec<Affine3A> {
    let mut placements = vec![Affine3A::IDENTITY, Affine3A::from_translation(Vec3::splat(300.0))];
    for (size, reach) in [(1.0, 0.0), (1.0, 3.0), (1.0, 1000.0), (1e-9, 3.0), (1e9, 3.0)] {
        placements.push(Affine3A::from_scale(Vec3::splat(size)) * random.transform(reach));
    }
    placements.push(random.rotation() * Affine3A::from_scale(Vec3::new(10.0, 1.0, 0.1)));
    placements
}

#[test]
fn no_acne_on_a_large_triangle() {
    let scene = alone(soup(&[[[1e4, 0.0, 0.0], [0.0, 1e4, 0.0], [0.0, 0.0, 1e4]]]));
    let surface =
        first_surface(&scene, Ray::new([3000.0, 3800.0, 9000.0], [0.1, 0.2, -1.0])).unwrap();
    assert!(trace(scene.query(), surface.spawn(Vec3::Z)).is_empty());
    assert!(trace(scene.query(), surface.spawn(Vec3::NEG_Z)).is_empty());
}

#[test]
fn the_offset_does_not_pass_a_close_neighbour() {
    let gap = 2f32.powi(-16);
    let quad = |z| Geometry::quad([0.0, 0.0, z], Vec3::X, Vec3::Y).unwrap();
    for scene in [
        alone(soup(&[TRI, tri_at(-gap)])),
        Scene::new([soup(&[TRI]), soup(&[tri_at(-gap)])]).unwrap(),
        Scene::new([quad(0.0), quad(-gap)]).unwrap(),
        placed(soup(&[TRI, tri_at(-gap)]), Affine3A::from_rotation_z(0.1)),
    ] {
        let onward = first_surface(&scene, down()).unwrap().spawn(Vec3::NEG_Z);
        let hits = trace(scene.query(), onward);
        assert!(hits.len() == 1 && hits[0].object + hits[0].primitive == 1, "{hits:?}");
    }
}

/// A ray that leaves a flat shape or the outside of a convex one meets nothing, and one that goes
/// into a convex shape meets it once more, from inside.
#[test]
fn no_shape_shadows_itself() {
    let mut random = Random::new(40);
    let [plane, sphere, quad, disk, cuboid, _, _, mesh] = one_of_each().try_into().ok().unwrap();
    let blob = Geometry::implicit("x^4 + y^2 + 3*z^2 - 0.9", [-1.0; 3], [1.0; 3]).unwrap();
    let set = Geometry::spheres(&[[0.1, 0.2, 0.0, 0.8]]).unwrap();
    let triangle = soup(&[[[-1.0, -1.0, 0.1], [2.0, -0.7, 0.0], [-0.3, 2.0, -0.2]]]);
    let geometries = [plane, quad, disk, triangle, sphere, set, cuboid, blob, mesh];
    for (kind, geometry) in geometries.into_iter().enumerate() {
        for transform in placements(&mut random) {
            let scene = placed(geometry.clone(), transform);
            let (mut outward, mut inward) = (Vec::new(), Vec::new());
            for _ in 0..200 {
                let from = random.direction() * random.pick(&[2.0, 30.0, 3000.0]);
                let towards = transform.transform_vector3(0.8 * random.point() - from);
                let ray = Ray::new(transform.transform_point3(from), towards);
                let Some(surface) = first_surface(&scene, ray) else { continue };
                outward.push(surface.spawn(leaving(&mut random, surface.normal)));
                inward.push(surface.spawn(leaving(&mut random, -surface.normal)));
            }
            assert!(outward.len() > 50);
            for (ray, hit) in outward.iter().zip(closest_hits(scene.query(), &outward)) {
                assert_eq!(hit, None, "kind {kind} under {transform}, {ray:?}");
            }
            for (ray, hits) in inward.iter().zip(scene.query().all_hits_batch(&inward)) {
                let fronts: Vec<_> =
                    hits.iter().map(|hit| scene.surface(ray, hit).front_face).collect();
                let expected = if kind < 4 { &[][..] } else { &[false] };
                assert_eq!(fronts, expected, "kind {kind} under {transform}, {ray:?}");
            }
        }
    }
}

/// Light inside a closed mesh stays there, even if it bounces on an edge or in a corner.
#[test]
fn no_gaps_at_creases() {
    let mut random = Random::new(41);
    let octahedron = Solid::sphere(0);
    let cushion = octahedron.clone().map(|vertex| vertex * Vec3::new(1.0, 0.2, 1.0));
    let star = Solid::sphere(2).map(|vertex| vertex * random.between(0.6, 1.0));
    for solid in [octahedron, cushion, star] {
        for transform in placements(&mut random).into_iter().take(7) {
            let baked = solid.clone().map(|vertex| transform.transform_point3(vertex));
            let seams = baked.seams();
            for scene in [placed(solid.geometry(), transform), alone(baked.geometry())] {
                let bounce = |_| {
                    let eye = transform.transform_point3(0.02 * random.point());
                    let surface =
                        first_surface(&scene, Ray::new(eye, random.pick(&seams) - eye)).unwrap();
                    let inside = if surface.front_face { surface.normal } else { -surface.normal };
                    surface.spawn(leaving(&mut random, inside))
                };
                let rays: Vec<Ray> = (0..500).map(bounce).collect();
                for (ray, hits) in rays.iter().zip(scene.query().all_hits_batch(&rays)) {
                    assert_eq!(hits.len() % 2, 1, "under {transform}, {ray:?}: {hits:?}");
                }
            }
        }
    }
}

#[test]
fn no_gaps_in_the_corners_of_boxes_and_rooms() {
    let mut random = Random::new(42);
    let walls = (0..6).map(|wall| {
        let [a, b, c] = [0, 1, 2].map(|i| 2.0 * Vec3::AXES[(wall + i) % 3]);
        Geometry::quad((wall / 3) as f32 * a - 1.0, b, c).unwrap()
    });
    for parts in [walls.collect(), vec![Geometry::cuboid([-1.0; 3], [1.0; 3]).unwrap()]] {
        for transform in placements(&mut random) {
            let objects =
                parts.iter().map(|part| octaray::Object::new(part.clone()).transform(transform));
            let scene = Scene::new(objects).unwrap();
            for _ in 0..500 {
                let eye = transform.transform_point3(0.5 * random.point());
                let mut edge = random.point().signum();
                edge[random.pick(&[0, 1, 2])] = random.between(-1.5, 1.5).clamp(-1.0, 1.0);
                let ray = Ray::new(eye, transform.transform_point3(edge) - eye);
                let surface = first_surface(&scene, ray).unwrap();
                assert!(!scene.any_hit(&surface.spawn_to(eye)), "under {transform}, {ray:?}");
            }
        }
    }
}

#[test]
fn a_ray_spawned_to_a_point_ends_just_before_it() {
    let scene =
        Scene::new([soup(&[TRI]), Geometry::plane([0.0, 0.0, 2.0], Vec3::Z).unwrap()]).unwrap();
    let surface = first_surface(&scene, down()).unwrap();
    for (height, blocked) in [(1.5, false), (2.0, false), (2.001, true), (-1.0, false)] {
        let target = Vec3::new(3.0, -1.0, height);
        let ray = surface.spawn_to(target);
        assert!(ray.at(1.0).abs_diff_eq(target, 1e-6));
        assert_eq!(!trace(scene.query(), ray).is_empty(), blocked, "{height}");
    }
}
