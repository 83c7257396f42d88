//! Tracing that checks every way of asking against every other, and meshes to trace.

use std::collections::HashMap;

use octaray::glam::{Affine3A, Vec3};
use octaray::{Geometry, Hit, Isa, Kernel, Object, Query, Ray, Scene};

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
    let indices: Vec<_> =
        (0..triangles.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    Geometry::mesh(triangles.as_flattened(), &indices).unwrap()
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

/// The closest hits, on which every kernel and instruction set must agree, as must `any_hits`.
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
    for (kernel, isa) in variants() {
        let query = query.kernel(kernel).isa(isa);
        assert_eq!(query.all_hits(&ray), hits, "{kernel} on {isa}");
        assert_eq!(query.closest_hit(&ray).as_ref(), hits.first(), "{kernel} on {isa}");
        assert_eq!(query.any_hit(&ray), !hits.is_empty(), "{kernel} on {isa}");
    }
    hits
}

/// A closed mesh with its normals outwards.
#[derive(Clone)]
pub struct Solid {
    pub vertices: Vec<Vec3>,
    pub faces: Vec<[u32; 3]>,
}

impl Solid {
    /// The octahedron with each face split in four `levels` times, out on the unit sphere.
    pub fn sphere(levels: u32) -> Solid {
        let mut vertices = vec![Vec3::X, Vec3::Y, Vec3::Z, -Vec3::X, -Vec3::Y, -Vec3::Z];
        let mut faces: Vec<[u32; 3]> = (0..8u32)
            .map(|octant| {
                let [a, b, c] = [0, 1, 2].map(|axis| axis + 3 * (octant >> axis & 1));
                if octant.count_ones() % 2 == 0 { [a, b, c] } else { [a, c, b] }
            })
            .collect();
        for _ in 0..levels {
            let mut middles = HashMap::new();
            let mut middle = |a: u32, b: u32| {
                *middles.entry((a.min(b), a.max(b))).or_insert_with(|| {
                    vertices.push((vertices[a as usize] + vertices[b as usize]).normalize());
                    vertices.len() as u32 - 1
                })
            };
            let split = |[a, b, c]: [u32; 3]| {
                let (ab, bc, ca) = (middle(a, b), middle(b, c), middle(c, a));
                [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
            };
            faces = faces.into_iter().flat_map(split).collect();
        }
        Solid { vertices, faces }
    }

    pub fn map(mut self, change: impl FnMut(Vec3) -> Vec3) -> Solid {
        self.vertices = self.vertices.into_iter().map(change).collect();
        self
    }

    pub fn geometry(&self) -> Geometry {
        let positions: Vec<[f32; 3]> = self.vertices.iter().map(Vec3::to_array).collect();
        Geometry::mesh(&positions, &self.faces).unwrap()
    }

    /// Every vertex and the middle of every edge.
    pub fn seams(&self) -> Vec<Vec3> {
        let edges = self.faces.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
        let middles = edges
            .filter(|(a, b)| a < b)
            .map(|(a, b)| self.vertices[a as usize].midpoint(self.vertices[b as usize]));
        self.vertices.iter().copied().chain(middles).collect()
    }
}
