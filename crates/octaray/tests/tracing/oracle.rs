//! Every kernel against brute force in rational arithmetic.

use fastrand::Rng;
use octaray::glam::Vec3;
use octaray::{Hit, Quality, Ray};

use crate::harness::closest_hits;
use crate::meshes::{self, Solid, Triangle, point};
use crate::rational::{Crossing, Oracle};

/// A corner, a point on an edge, or a point inside.
fn target(triangles: &[Triangle], random: &mut Rng) -> Vec3 {
    let (corners, turn) = (triangles[random.usize(..triangles.len())], random.usize(..3));
    let [a, b, c] = [0, 1, 2].map(|corner| corners[(corner + turn) % 3]);
    match random.u32(..4) {
        0 => a,
        1 => a.midpoint(b),
        2 => a.lerp(b, random.f32()),
        _ => a.lerp(b, random.f32()).lerp(c, random.f32()),
    }
}

/// Runs of 64 rays of each kind that is hard for the test or for a traversal.
fn aimed_rays(triangles: &[Triangle], size: f32, random: &mut Rng) -> Vec<Ray> {
    let mut rays = Vec::new();
    for kind in 0..8 {
        let center = target(triangles, random);
        let eye = center + 30.0 * size * point(random).normalize();
        for _ in 0..64 {
            let (aim, near) = (target(triangles, random), center + 3.0 * size * point(random));
            let [a, b, c] = triangles[random.usize(..triangles.len())];
            let axis = size * Vec3::AXES[random.usize(..3)];
            rays.push(match kind {
                0 => Ray::new(near, aim - near),
                // Bundles that start, end or run together.
                1 => Ray::new(eye, aim - eye),
                2 => Ray::new(aim, eye - aim).with_range(0.0, 1.0),
                3 => Ray::new(aim + 2.0 * (eye - center), center - eye),
                4 => Ray::new(aim + 4.0 * axis, -axis),
                // In a triangle's plane, but for rounding.
                5 => {
                    let origin = a + 2.0 * (b - a) + 3.0 * random.f32() * (c - a);
                    Ray::new(origin, a.lerp(c, random.f32()) - origin)
                }
                6 => Ray::new(aim, size * point(random)).with_range(f32::NEG_INFINITY, 0.5),
                _ => Ray::new(near, aim - near).with_range(random.f32(), 1.0 + random.f32()),
            });
        }
    }
    rays
}

/// How far `u` and `v` may be off, by the bounds of `docs/exactness.md`.
fn weight_error(ray: &Ray, corners: Triangle, det: f64) -> f64 {
    let roundoff = f64::from(f32::EPSILON) / 2.0;
    let sum = |from: Vec3, to: Vec3| (to.as_dvec3() - from.as_dvec3()).abs().element_sum();
    // The filter's bound over `det`, for whichever corner is stored first.
    let shares = [0, 1, 2].map(|first| {
        let [a, b, c] = [0, 1, 2].map(|corner| corners[(first + corner) % 3]);
        let terms = sum(ray.origin, a) * (sum(a, b) + sum(a, c)) + sum(a, b) * sum(a, c);
        8.25 * roundoff * f64::from(ray.direction.abs().max_element()) * terms / det.abs()
    });
    // Three weights above the bound add up to more than twice it. Otherwise the fallback decides.
    let filtered = shares.into_iter().filter(|&share| share < 0.5).fold(0.0, f64::max);
    // A weight and `det` each bring the bound, and two roundings follow.
    2.0 * filtered + 2.0 * roundoff
}

/// Checks one ray's hits against the exact crossings of its line.
fn check(
    triangles: &[Triangle],
    ray: &Ray,
    all: &[Hit],
    crossings: &[&Crossing],
    in_a_plane: bool,
) {
    let error = |crossing: &Crossing| 1e-4 * crossing.t.abs() + 1e-44;
    for hit in all {
        let exact = crossings.iter().find(|crossing| crossing.primitive == hit.primitive);
        let exact = exact.unwrap_or_else(|| panic!("phantom {hit:?} of {ray:?}"));
        assert!((f64::from(hit.t) - exact.t).abs() <= error(exact), "{hit:?}, not {exact:?}");
        assert!(ray.tmin <= hit.t && hit.t <= ray.tmax);
        assert!(hit.u >= 0.0 && hit.v >= 0.0 && hit.u + hit.v <= 1.0 + f32::EPSILON, "{hit:?}");
        let off = (f64::from(hit.u) - exact.u).abs().max((f64::from(hit.v) - exact.v).abs());
        let allowed = weight_error(ray, triangles[hit.primitive as usize], exact.det);
        assert!(off <= allowed, "{hit:?} is more than {allowed} from {exact:?}");
    }
    for exact in crossings {
        let in_range = f64::from(ray.tmin) <= exact.t - error(exact)
            && exact.t + error(exact) <= f64::from(ray.tmax)
            || (exact.t == 0.0 && ray.tmin <= 0.0);
        let reports = all.iter().filter(|hit| hit.primitive == exact.primitive).count();
        // On a boundary, another triangle may stand for this one.
        let there = all.iter().any(|hit| (f64::from(hit.t) - exact.t).abs() <= error(exact));
        let excused = !in_range || (exact.on_boundary && (there || in_a_plane));
        assert!(reports == 1 || (reports == 0 && excused), "{reports} of {exact:?}, {ray:?}");
    }
}

fn agree_with_the_oracle(triangles: &[Triangle], size: f32, random: &mut Rng) {
    let oracle = Oracle::new(triangles);
    let rays = aimed_rays(triangles, size, random);
    let crossings: Vec<_> = rays.iter().map(|ray| oracle.crossings(ray)).collect();
    let in_a_plane: Vec<_> = rays.iter().map(|ray| oracle.in_a_plane(ray)).collect();
    assert!(crossings.iter().filter(|found| !found.is_empty()).count() > rays.len() / 3);
    for (quality, cull) in
        [(Quality::Standard, false), (Quality::High, false), (Quality::High, true)]
    {
        let scene = meshes::scene(triangles, quality);
        let query = scene.query().cull_back_faces(cull);
        let (closest, all) = (closest_hits(query, &rays), query.all_hits_batch(&rays));
        for (index, ray) in rays.iter().enumerate() {
            let seen: Vec<_> = crossings[index].iter().filter(|c| c.det > 0.0 || !cull).collect();
            check(triangles, ray, &all[index], &seen, in_a_plane[index]);
            for hit in &all[index] {
                let front = seen.iter().any(|c| c.primitive == hit.primitive && c.det > 0.0);
                assert_eq!(scene.surface(ray, hit).front_face, front, "{ray:?}: {hit:?}");
            }
            assert!(all[index].is_sorted_by_key(|hit| (hit.t, hit.primitive)));
            assert_eq!(all[index].first(), closest[index].as_ref());
        }
    }
}

#[test]
fn loose_triangles_of_every_shape() {
    let random = &mut Rng::with_seed(1);
    agree_with_the_oracle(&meshes::soup(100, random), 1.0, random);
}

#[test]
fn meshes_with_shared_edges() {
    let random = &mut Rng::with_seed(2);
    agree_with_the_oracle(&meshes::sphere(2, random), 1.0, random);
    agree_with_the_oracle(&meshes::grid(6), 4.0, random);
}

#[test]
fn far_from_the_origin() {
    let random = &mut Rng::with_seed(3);
    let shift = |triangle: Triangle| triangle.map(|corner| corner + Vec3::new(3e4, -1e3, 7e4));
    let triangles: Vec<_> = meshes::sphere(1, random).into_iter().map(shift).collect();
    agree_with_the_oracle(&triangles, 1.0, random);
}

#[test]
fn where_products_underflow_or_overflow() {
    let random = &mut Rng::with_seed(4);
    for size in [1e-40, 1e-30, 1e-20, 1e-14, 1e-9, 1e9, 1e13, 1e20, 1e36] {
        let triangles = [meshes::soup(10, random), Solid::sphere(0).triangles()].concat();
        let scaled: Vec<_> = triangles.iter().map(|t| t.map(|corner| corner * size)).collect();
        agree_with_the_oracle(&scaled, size, random);
    }
}

#[test]
fn large_trees_and_thread_counts_change_nothing() {
    let random = &mut Rng::with_seed(5);
    let triangles = [meshes::sphere(7, random), meshes::soup(60, random)].concat();
    let mut rays = aimed_rays(&triangles, 1.0, random);
    // Pixel blocks of a camera, and the ways from what it sees to a light.
    let (eye, light) = (Vec3::new(0.3, 0.2, 3.0), Vec3::new(-2.0, 3.0, 2.0));
    let camera = (0..64 * 64).map(|index| {
        let (x, y) = (index % 8 + index / 64 % 8 * 8, index / 8 % 8 + index / 512 * 8);
        Ray::new(eye, [x as f32 / 300.0 - 0.05, y as f32 / 300.0 - 0.05, -1.0])
    });
    let seen = meshes::scene(&triangles, Quality::Standard);
    let shadow = |ray: Ray| Some(seen.surface(&ray, &seen.closest_hit(&ray)?).spawn_to(light));
    rays.extend(camera.clone().chain(camera.filter_map(shadow)));

    let expected = closest_hits(seen.query(), &rays);
    for (threads, quality) in [(1, Quality::Standard), (5, Quality::Standard), (3, Quality::High)] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let scene = pool.install(|| meshes::scene(&triangles, quality));
        assert!(pool.install(|| scene.closest_hits(&rays)) == expected);
        assert!(quality == Quality::High || scene.stats() == seen.stats());
    }
}
