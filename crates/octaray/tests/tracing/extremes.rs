//! Numbers at the two ends of `f32`.

use octaray::{Geometry, Ray};

use crate::harness::{TRI, alone, closest_hits, soup};

#[test]
fn a_hit_whose_negative_t_underflows_is_within_limits_that_end_there() {
    let (scene, t) = (alone(soup(&[TRI])), 0f32.next_down());
    let ray = Ray::new([0.25, 0.25, 1e-30], [0.0, 0.0, 1e38]);
    let hits =
        closest_hits(scene.query(), &[ray.with_range(-1.0, 1.0), ray.with_range(-1.0, t), ray]);
    assert_eq!(
        Vec::from_iter(hits.iter().map(|hit| hit.map(|hit| hit.t))),
        [Some(t), Some(t), None]
    );
}

#[test]
fn a_quad_at_the_end_of_the_range_does_not_fill_its_plane() {
    let quad = Geometry::quad([0.0, f32::MAX, 0.0], [1e32, 0.0, 0.0], [0.0, -1.0, 0.0]).unwrap();
    let ray = Ray::new([0.0, 0.0, 1.0], [0.0, 0.0, -1.0]);
    assert_eq!(closest_hits(alone(quad).query(), &[ray]), [None]);
}
