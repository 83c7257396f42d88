//! Samples of a scene's triangles.

use glam::{DVec3, Vec3};
use octaray::{Kind, Scene};

/// A triangle in the scene's coordinates.
pub(super) struct Triangle(pub [Vec3; 3]);

impl Triangle {
    pub fn normal(&self) -> DVec3 {
        let [a, b, c] = self.0.map(DVec3::from);
        (b - a).cross(c - a).normalize_or(DVec3::Y)
    }

    pub fn middle(&self) -> DVec3 {
        self.0.map(DVec3::from).into_iter().sum::<DVec3>() / 3.0
    }

    /// The middle of its longest edge, which in a grid is a cell's diagonal.
    pub fn edge(&self) -> Vec3 {
        let [a, b, c] = self.0;
        let length = |(p, q): &(Vec3, Vec3)| p.distance_squared(*q).to_bits();
        let (p, q) = [(a, b), (b, c), (c, a)].into_iter().max_by_key(length).unwrap_or_default();
        p.midpoint(q)
    }
}

/// The triangles that can be hit, in the order of the file. Of more than `most`, it takes evenly
/// spread runs of `run`.
pub(super) fn sample(scene: &Scene, most: usize, run: usize) -> Vec<Triangle> {
    let mut total = 0;
    let ends = Vec::from_iter(scene.objects().map(|object| {
        let is_mesh = matches!(object.geometry.kind(), Kind::Mesh | Kind::DeformableMesh);
        total += if is_mesh { object.geometry.primitives() as u64 } else { 0 };
        total
    }));
    let (count, run) = (total.min(most as u64), run as u64);
    let triangle = |index: u64| {
        let number = (index - index % run) * total / count + index % run;
        let object = ends.partition_point(|&end| end <= number);
        let first = object.checked_sub(1).map_or(0, |before| ends[before]);
        scene.triangle(object as u32, (number - first) as u32).map(Triangle)
    };
    (0..count).filter_map(triangle).collect()
}
