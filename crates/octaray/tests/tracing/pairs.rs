//! Leaves store triangles in twos, and give each back as it was.

use fastrand::Rng;
use glam::Vec3;
use octaray::Quality;

use crate::meshes::{self, Triangle};

/// The bytes for each triangle, once all have been checked bit for bit.
fn bytes(triangles: &[Triangle], quality: Quality) -> usize {
    let scene = meshes::scene(triangles, quality);
    let bits = |corners: Triangle| corners.map(|corner| corner.to_array().map(f32::to_bits));
    for (number, &given) in (0..).zip(triangles) {
        assert_eq!(scene.triangle(0, number).map(bits), Some(bits(given)));
    }
    scene.stats().bytes / triangles.len()
}

#[test]
fn neighbours_share_their_corners_in_any_order_of_faces() {
    let rng = &mut Rng::with_seed(1);
    let mut triangles = meshes::grid(130);
    assert!(bytes(&triangles, Quality::Standard) <= 37);
    rng.shuffle(&mut triangles);
    triangles.iter_mut().for_each(|corners| corners.rotate_left(rng.usize(..3)));
    assert!(bytes(&triangles, Quality::Standard) <= 42);
}

#[test]
fn corners_that_differ_in_any_bit_or_in_winding_stay_apart() {
    let rng = &mut Rng::with_seed(2);
    let mut triangles = meshes::grid(12);
    for corners in &mut triangles {
        match rng.usize(..3) {
            0 => corners.swap(0, 1),
            1 => *corners = corners.map(|at| Vec3::select(at.cmpeq(Vec3::ZERO), -at, at)),
            _ => {}
        }
    }
    for quality in Quality::ALL {
        assert!(bytes(&triangles, quality) > 40);
    }
}
