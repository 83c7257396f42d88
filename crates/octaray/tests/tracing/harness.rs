//! Tracing that checks every way of asking against every other.

use octaray::glam::{Affine3A, Vec3};
use octaray::{Geometry, Hit, Isa, Kernel, Object, Quality, Query, Ray, Scene};

use crate::meshes;

pub const TRI: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

pub fn down() -> Ray {
    Ray::new([0.25, 0.25, 1.0], [0.0, 0.0, -1.0])
}

pub fn alone(geometry: Geometry) -> Scene {
    Scene::new([geometry]).unwrap()
}

pub fn placed(geometry: Geometry, transform: Affine3A) -> Scene {
    Scene::new([Object::new(geometry).transform(transform)]).unwrap()
}

pub fn unit_sphere() -> Geometry {
    Geometry::sphere(Vec3::ZERO, 1.0).unwrap()
}

/// Triangles that share no vertices.
pub fn soup(triangles: &[[[f32; 3]; 3]]) -> Geometry {
    let triangles: Vec<_> = triangles.iter().map(|corners| corners.map(Vec3::from)).collect();
    meshes::geometry(&triangles, Quality::Standard)
}

pub fn tri_at(z: f32) -> [[f32; 3]; 3] {
    TRI.map(|[x, y, _]| [x, y, z])
}

/// Equal only if every bit is.
pub fn bits(hit: &Hit) -> [u32; 5] {
    [hit.t.to_bits(), hit.u.to_bits(), hit.v.to_bits(), hit.object, hit.primitive]
}

pub fn distances(hits: &[Hit]) -> Vec<f32> {
    hits.iter().map(|hit| hit.t).collect()
}

fn variants() -> impl Iterator<Item = (Kernel, Isa)> {
    Isa::available().into_iter().flat_map(|isa| Kernel::ALL.map(|kernel| (kernel, isa)))
}

/// The closest hits, on which every kernel and instruction set must agree, as must `any_hits`
/// and, for the first ray, the queries for one ray.
#[track_caller]
pub fn closest_hits(query: Query, rays: &[Ray]) -> Vec<Option<Hit>> {
    let expected = query.kernel(Kernel::Scalar).isa(Isa::PORTABLE).closest_hits(rays);
    for (kernel, isa) in variants() {
        let query = query.kernel(kernel).isa(isa);
        let (hits, occluded) = (query.closest_hits(rays), query.any_hits(rays));
        for (i, ray) in rays.iter().enumerate() {
            let (hit, expected) = (hits[i], expected[i]);
            let same = hit.as_ref().map(bits) == expected.as_ref().map(bits);
            assert!(same, "{kernel} on {isa}, {ray:?}: {hit:?}, but scalar has {expected:?}");
            assert_eq!(occluded[i], expected.is_some(), "any hit, {kernel} on {isa}, {ray:?}");
        }
        if let Some(ray) = rays.first() {
            let first = expected[0].as_ref().map(bits);
            assert_eq!(query.closest_hit(ray).as_ref().map(bits), first, "{kernel} on {isa}");
            assert_eq!(query.all_hits(ray).first().map(bits), first, "{kernel} on {isa}");
            assert_eq!(query.any_hit(ray), first.is_some(), "{kernel} on {isa}");
        }
    }
    expected
}

/// All hits, which must also agree everywhere, be sorted and start with the closest.
#[track_caller]
pub fn all_hits(query: Query, rays: &[Ray]) -> Vec<Vec<Hit>> {
    let expected = query.kernel(Kernel::Scalar).isa(Isa::PORTABLE).all_hits_batch(rays);
    for (kernel, isa) in variants() {
        let lists = query.kernel(kernel).isa(isa).all_hits_batch(rays);
        for ((hits, expected), ray) in lists.iter().zip(&expected).zip(rays) {
            assert!(
                hits.iter().map(bits).eq(expected.iter().map(bits)),
                "{kernel} on {isa}, {ray:?}"
            );
        }
    }
    for ((hits, closest), ray) in expected.iter().zip(closest_hits(query, rays)).zip(rays) {
        assert_eq!(hits.first(), closest.as_ref(), "{ray:?}");
        assert!(hits.is_sorted_by_key(|hit| (hit.t, hit.object, hit.primitive)), "{ray:?}");
    }
    expected
}

/// All hits of one ray, the same on its own as in full and partial packets and bundles.
#[track_caller]
pub fn trace(query: Query, ray: Ray) -> Vec<Hit> {
    let lists = all_hits(query, &[ray; 75]);
    let hits = lists[0].clone();
    assert!(lists.iter().all(|list| *list == hits));
    hits
}

/// A ray's hits as `i` for an entry and `o` for an exit.
pub fn sides(scene: &Scene, ray: &Ray, hits: &[Hit]) -> String {
    hits.iter().map(|hit| if scene.surface(ray, hit).front_face { 'i' } else { 'o' }).collect()
}

/// Fails unless two scenes have the same hits and surfaces, on every kernel, and a good few of them.
#[track_caller]
pub fn assert_same_hits(scene: &Scene, expected: &Scene, rays: &[Ray]) {
    let (lists, right) = (all_hits(scene.query(), rays), expected.query().all_hits_batch(rays));
    for ((ray, hits), right) in rays.iter().zip(&lists).zip(right) {
        assert!(
            hits.iter().map(bits).eq(right.iter().map(bits)),
            "{ray:?}: {hits:?}, not {right:?}"
        );
        assert!(hits.iter().all(|hit| scene.surface(ray, hit) == expected.surface(ray, hit)));
    }
    assert!(lists.iter().filter(|hits| !hits.is_empty()).count() > rays.len() / 10);
    assert_eq!(scene.bounds(), expected.bounds());
}
