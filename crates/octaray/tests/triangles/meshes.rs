//! Generated meshes.

use std::collections::HashMap;

use fastrand::Rng;
use octaray::glam::Vec3;
use octaray::{Geometry, Quality, Scene};

pub type Triangle = [Vec3; 3];

pub fn scene(triangles: &[Triangle], quality: Quality) -> Scene {
    let positions: Vec<[f32; 3]> = triangles.as_flattened().iter().map(Vec3::to_array).collect();
    let indices: Vec<_> =
        (0..triangles.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    Scene::new([Geometry::mesh_with_quality(&positions, &indices, quality).unwrap()]).unwrap()
}

/// A point in the cube from -1 to 1.
pub fn point(random: &mut Rng) -> Vec3 {
    2.0 * Vec3::new(random.f32(), random.f32(), random.f32()) - 1.0
}

/// The faces of `|x| + |y| + |z| = 1`, facing outwards.
pub fn octahedron() -> Vec<Triangle> {
    let face = |signs: u32| {
        let [x, y, z] =
            [0, 1, 2].map(|i| Vec3::AXES[i] * if signs >> i & 1 == 0 { 1.0 } else { -1.0 });
        if signs.count_ones().is_multiple_of(2) { [x, y, z] } else { [x, z, y] }
    };
    (0..8).map(face).collect()
}

/// A closed, bumpy sphere of `8 * 4^levels` triangles around the origin.
pub fn sphere(levels: u32, random: &mut Rng) -> Vec<Triangle> {
    let mut triangles = octahedron();
    for _ in 0..levels {
        let split = |[a, b, c]: Triangle| {
            let [ab, bc, ca] = [a + b, b + c, c + a].map(Vec3::normalize);
            [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
        };
        triangles = triangles.into_iter().flat_map(split).collect();
    }
    let mut radii = HashMap::new();
    for corner in triangles.as_flattened_mut() {
        let key = (*corner + 0.0).to_array().map(f32::to_bits);
        *corner *= *radii.entry(key).or_insert_with(|| 1.0 + 0.01 * random.f32());
    }
    triangles
}

/// Unit squares at z = 0, two triangles each.
pub fn grid(cells: u32) -> Vec<Triangle> {
    let cell = |index: u32| {
        let a = Vec3::new((index % cells) as f32, (index / cells) as f32, 0.0);
        let c = a + Vec3::new(1.0, 1.0, 0.0);
        [[a, a + Vec3::X, c], [a, c, a + Vec3::Y]]
    };
    (0..cells * cells).flat_map(cell).collect()
}

/// Loose triangles: small and large ones, needles, caps, and some in axis planes.
pub fn soup(count: usize, random: &mut Rng) -> Vec<Triangle> {
    let triangle = |index: usize| {
        let [a, first, second] = [(); 3].map(|()| point(random));
        match index % 5 {
            0 => [a, a + 0.05 * first, a + 0.05 * second],
            1 => [a, first, second],
            2 => [a, first, first + 1e-4 * second],
            3 => [a, first, a.midpoint(first) + 1e-5 * second],
            _ => [a, first, second].map(|corner| corner.with_y(0.25)),
        }
    };
    (0..count).map(triangle).collect()
}
