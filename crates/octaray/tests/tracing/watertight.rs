//! No ray leaves a closed mesh.

use fastrand::Rng;
use octaray::glam::Vec3;
use octaray::{Quality, Ray};

use crate::harness::closest_hits;
use crate::meshes;

#[test]
fn rays_from_inside_at_every_vertex_and_edge_midpoint_hit() {
    let triangles = meshes::sphere(4, &mut Rng::with_seed(1));
    for (origin, quality) in
        [(Vec3::ZERO, Quality::Standard), (Vec3::new(0.3, -0.1, 0.7), Quality::High)]
    {
        let aims = |&[a, b, c]: &[Vec3; 3]| [a, b, c, a.midpoint(b), b.midpoint(c), c.midpoint(a)];
        let rays: Vec<_> =
            triangles.iter().flat_map(aims).map(|aim| Ray::new(origin, aim - origin)).collect();
        let scene = meshes::scene(&triangles, quality);
        for (ray, hit) in rays.iter().zip(closest_hits(scene.query(), &rays)) {
            assert!(hit.is_some_and(|hit| (hit.t - 1.0).abs() < 1e-4), "{ray:?}: {hit:?}");
        }
    }
}
