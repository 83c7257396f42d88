//! Each analytic shape against its `f64` reference, at every scale.

use octaray::glam::{Affine3A, DVec3, Vec3};
use octaray::{Geometry, Hit, Ray, Scene};

use crate::harness::*;
use crate::random::Random;
use crate::reference::{Crossing, Shape};

const SCALES: [f32; 3] = [1e-9, 1.0, 1e9];

/// The exact crossings of a ray, unless moving its origin by `blur` changes their number.
/// With each comes how far `t`, the normal, `u` and `v` move then.
fn settled(
    shape: Shape,
    to_world: Affine3A,
    ray: &Ray,
    blur: f64,
) -> Option<Vec<(Crossing, [f64; 4])>> {
    let to_shape = to_world.as_daffine3().inverse();
    let crossings = |shift: DVec3| {
        let origin = to_shape.transform_point3(ray.origin.as_dvec3() + shift);
        let mut crossings =
            shape.crossings(origin, to_shape.transform_vector3(ray.direction.into()));
        crossings.retain(|c| f64::from(ray.tmin) <= c.t && c.t <= f64::from(ray.tmax));
        for crossing in &mut crossings {
            crossing.normal = (to_shape.matrix3.transpose() * crossing.normal).normalize();
        }
        crossings
    };
    let mut exact: Vec<_> = crossings(DVec3::ZERO).into_iter().map(|c| (c, [0.0; 4])).collect();
    // A crossing far along the ray is rounded as coarsely as its own coordinates are.
    let farthest = exact.iter().map(|(c, _)| c.t.abs()).fold(0.0, f64::max);
    let blur = blur + 1e-6 * farthest * ray.direction.as_dvec3().length();
    for shift in DVec3::AXES.into_iter().flat_map(|axis| [blur * axis, -blur * axis]) {
        let moved = crossings(shift);
        if moved.len() != exact.len() {
            return None;
        }
        for ((crossing, spread), moved) in exact.iter_mut().zip(moved) {
            let change = differences(crossing, &moved);
            *spread = std::array::from_fn(|i| change[i].max(spread[i]));
        }
    }
    Some(exact)
}

fn differences(a: &Crossing, b: &Crossing) -> [f64; 4] {
    let [u, v] = [0, 1].map(|i| (a.uv[i] - b.uv[i]).abs());
    [(a.t - b.t).abs(), a.normal.distance(b.normal), u, v]
}

/// Checks every hit of rays against one placed shape, and returns how many there were.
fn compare(shape: Shape, transform: Affine3A, rays: &[Ray], blur: f64) -> usize {
    let scene = placed(shape.geometry(), transform);
    let fronts = all_hits(scene.query().cull_back_faces(true), rays);
    let mut count = 0;
    for ((ray, hits), fronts) in rays.iter().zip(all_hits(scene.query(), rays)).zip(fronts) {
        let Some(expected) = settled(shape, transform, ray, blur) else { continue };
        let context =
            || format!("{shape:?} under {transform}, {ray:?}: {hits:?}, not {expected:?}");
        assert_eq!(hits.len(), expected.len(), "{}", context());
        for (hit, (crossing, spread)) in hits.iter().zip(&expected) {
            let surface = scene.surface(ray, hit);
            let uv = [hit.u, hit.v].map(f64::from);
            let found = Crossing { t: hit.t.into(), normal: surface.normal.into(), uv };
            let floors = [0.0, 3e-7, 2e-7 * uv[0].abs(), 2e-7 * uv[1].abs()];
            for (i, error) in differences(crossing, &found).into_iter().enumerate() {
                assert!(error <= spread[i] + floors[i], "quantity {i} of {}", context());
            }
            let exact = ray.origin.as_dvec3() + crossing.t * ray.direction.as_dvec3();
            let allowed = 2.0 * (blur + spread[0] * ray.direction.as_dvec3().length());
            assert!(exact.distance(surface.position.into()) <= allowed, "{}", context());
            if spread[1] < 0.01 {
                let front = crossing.normal.dot(ray.direction.into()) < 0.0;
                assert_eq!(
                    (surface.front_face, fronts.contains(hit)),
                    (front, front),
                    "{}",
                    context()
                );
            }
        }
        count += hits.len();
    }
    count
}

/// Compares all shapes at all scales, and makes sure that each kind was really hit.
fn compare_all(seed: u64, blur: f64, transform: impl Fn(&mut Random, f32) -> Affine3A) {
    let mut random = Random::new(seed);
    for (size, speed) in SCALES.into_iter().flat_map(|size| SCALES.map(|speed| (size, speed))) {
        let mut counts = [0; 5];
        for _ in 0..4 {
            let stretch = speed / size;
            let mut rays = random.rays(4, size);
            for ray in &mut rays {
                *ray = Ray::new(ray.origin, ray.direction * stretch)
                    .with_range(ray.tmin / stretch, ray.tmax / stretch);
            }
            for (shape, count) in Shape::random(&mut random, size).into_iter().zip(&mut counts) {
                *count +=
                    compare(shape, transform(&mut random, size), &rays, blur * f64::from(size));
            }
        }
        assert!(counts.iter().all(|&count| count > 10), "{counts:?}");
    }
}

#[test]
fn shapes_match_the_reference() {
    compare_all(1, 1e-6, |_, _| Affine3A::IDENTITY);
}

#[test]
fn transformed_shapes_match_the_reference() {
    compare_all(2, 1e-5, |random, size| random.transform(0.2 * size));
}

/// A tree may skip a shape whose box the ray misses, so no hit may lie far outside that box.
#[test]
fn grazing_hits_stay_near_the_bounds() {
    let mut random = Random::new(3);
    let mut count = 0;
    for round in 0..300 {
        let size = SCALES[round % 3];
        let side = size * random.direction();
        let across = side + size * random.pick(&[1e-2, 1e-4, 1e-6]) * random.direction();
        let sliver = Shape::Quad { corner: -0.5 * side, u: side, v: across };
        let [sphere, _, quad, disk, cuboid] = Shape::random(&mut random, size);
        for shape in [sphere, quad, sliver, disk, cuboid] {
            let geometry = shape.geometry();
            let (bounds, scene) = (geometry.bounds(), alone(geometry));
            for ray in grazing_rays(&mut random, shape, size) {
                for hit in scene.all_hits(&ray) {
                    let point = ray.origin.as_dvec3() + f64::from(hit.t) * ray.direction.as_dvec3();
                    let beyond = (bounds.min.as_dvec3() - point).max(point - bounds.max.as_dvec3());
                    let extent = bounds.min.abs().max(bounds.max.abs()).max_element();
                    let allowed = 16.0 * f32::EPSILON * (ray.origin.abs().max_element() + extent);
                    assert!(beyond.max_element() <= f64::from(allowed), "{shape:?}, {ray:?}");
                    count += 1;
                }
            }
        }
    }
    assert!(count > 10_000, "{count}");
}

/// Rays that all but lie in the surface where it touches its bounds.
fn grazing_rays(random: &mut Random, shape: Shape, size: f32) -> Vec<Ray> {
    let ray = |_| {
        let axis = random.pick(&Vec3::AXES) * random.pick(&[1.0, -1.0]);
        let (target, normal) = match shape {
            Shape::Sphere { center, radius } => (center + radius * axis, axis),
            Shape::Plane { point, normal } => (point, normal),
            Shape::Quad { corner, u, v } => {
                let normal = u.as_dvec3().cross(v.into()).normalize().as_vec3();
                (corner + random.pick(&[Vec3::ZERO, u, v, u + v]), normal)
            }
            Shape::Disk { center, normal, radius } => {
                let normal = normal.as_dvec3().normalize().as_vec3();
                (center + radius * axis.reject_from(normal).normalize(), normal)
            }
            Shape::Cuboid { min, max } => (random.pick(&[min, max]), axis),
        };
        let tilt = random.pick(&[1e-7, 1e-5, 1e-2, 1.0]) * normal;
        let direction = size * (random.direction().reject_from(normal) + tilt);
        let target = target + size * random.pick(&[0.0, 1e-6, 1e-4]) * random.point();
        Ray::new(target - random.pick(&[0.5, 3.0, 1000.0]) * direction, direction)
    };
    (0..64).map(ray).collect()
}

#[test]
fn no_ray_leaves_a_room_of_quads() {
    let mut random = Random::new(4);
    for _ in 0..20 {
        // Whole numbers, so that the walls meet exactly.
        let (frame, corner) = (random.transform(0.0).matrix3, (500.0 * random.point()).round());
        let sides = [0, 1, 2].map(|axis| (500.0 * Vec3::from(frame.col(axis))).round());
        let walls = (0..6).map(|wall| {
            let [a, b, c] = [0, 1, 2].map(|i| sides[(wall + i) % 3]);
            Geometry::quad(corner + (wall / 3) as f32 * a, b, c).unwrap()
        });
        let scene = Scene::new(walls).unwrap();
        let at =
            |share: Vec3| corner + share.x * sides[0] + share.y * sides[1] + share.z * sides[2];
        let ray = |_| {
            let origin = at(0.5 + 0.499 * random.point());
            let mut edge = (0.5 + 0.5 * random.point()).round();
            edge[random.pick(&[0, 1, 2])] = random.between(-0.2, 1.2).clamp(0.0, 1.0);
            Ray::new(origin, at(edge) - origin)
        };
        let rays: Vec<Ray> = (0..1000).map(ray).collect();
        let hits: Vec<Option<Hit>> = closest_hits(scene.query(), &rays);
        assert_eq!(hits.iter().filter(|hit| hit.is_none()).count(), 0);
    }
}
