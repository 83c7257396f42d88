//! Leaves store triangles in twos, and give each back as it was.

use std::sync::Arc;

use fastrand::Rng;
use glam::Vec3;
use octaray::{Error, Geometry, Quality, Scene};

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

#[test]
fn a_mesh_from_vecs_is_not_copied_and_is_let_go_for_its_tree() {
    let triangles = meshes::grid(9);
    let in_turn =
        Vec::from_iter((0..triangles.len() as u32).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]));
    for is_reversed in [false, true] {
        let (positions, mut indices) =
            (Arc::new(meshes::positions(&triangles)), Arc::new(in_turn.clone()));
        if is_reversed {
            Arc::make_mut(&mut indices).reverse();
        }
        let mesh = Geometry::mesh_from_vecs(positions.clone(), indices.clone(), Quality::Standard);
        let owners = || [Arc::strong_count(&positions), Arc::strong_count(&indices)];
        // Indices that only count up are not needed.
        assert_eq!(owners(), [2, 1 + usize::from(is_reversed)]);
        let scene = Scene::new([mesh.unwrap()]).unwrap();
        assert_eq!(owners(), [1, 1]);
        for (number, &[first, ..]) in (0..).zip(&*indices) {
            assert_eq!(scene.triangle(0, number), Some(triangles[first as usize / 3]));
        }
    }
    let many = Arc::new(meshes::positions(&triangles));
    let few = Geometry::mesh_from_vecs(many.clone(), vec![[3, 4, 5]], Quality::Standard).unwrap();
    assert_eq!((Arc::strong_count(&many), few.triangle(0)), (1, Some(triangles[1])));
    let beyond = Geometry::mesh_from_vecs(vec![[0.0; 3]; 2], vec![[0, 1, 2]], Quality::Standard);
    assert!(matches!(beyond, Err(Error::IndexOutOfRange { index: 2, .. })));
}
