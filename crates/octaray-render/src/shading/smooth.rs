//! Shading normals from a mesh's own triangles.

use glam::Vec3;
use octaray_io::{Attribute, Indexing};
use rayon::prelude::*;

/// At most about this many faces around a vertex are averaged, so that a huge fan stays linear.
const MAX_FAN: usize = 256;

/// Gives each corner the mean normal of the faces at its position that turn from its own face by
/// at most `crease` degrees. Faces weigh by their angle there (Thürmer and Wüthrich, 1998).
pub(super) fn smooth_normals(
    positions: &[[f32; 3]],
    triangles: &[[u32; 3]],
    crease: f32,
) -> Attribute<[f32; 3]> {
    let position =
        |corner: usize| Vec3::from(positions[triangles[corner / 3][corner % 3] as usize]);
    // The face's unit normal and its angle at this corner.
    let face = |&corner: &usize| {
        let [a, b, c] = [0, 1, 2].map(|i| position(corner / 3 * 3 + (corner + i) % 3).as_dvec3());
        let normal = (b - a).cross(c - a);
        let angle = libm::atan2(normal.length(), (b - a).dot(c - a)) as f32;
        (normal.normalize_or_zero().as_vec3(), if angle.is_finite() { angle } else { 0.0 })
    };
    // Adding zero makes the two zeros one.
    let place = |corner: usize| (position(corner) + 0.0).to_array().map(f32::to_bits);
    let mut corners: Vec<usize> = (0..3 * triangles.len()).collect();
    corners.par_sort_unstable_by_key(|&corner| (place(corner), corner));

    let limit = libm::cosf(crease.to_radians()) - 1e-6;
    let mut values: Vec<[f32; 3]> = Vec::new();
    let mut indices = vec![[0; 3]; triangles.len()];
    let mut faces = Vec::new();
    for fan in corners.chunk_by(|&a, &b| place(a) == place(b)) {
        faces.clear();
        faces.extend(fan.iter().map(face));
        for (&corner, &(own, _)) in fan.iter().zip(&faces) {
            let others = faces.iter().step_by(fan.len().div_ceil(MAX_FAN));
            let near = others.filter(|(normal, _)| normal.dot(own) >= limit);
            let normal =
                near.map(|&(normal, angle)| normal * angle).sum::<Vec3>().normalize_or(own);
            if values.last() != Some(&normal.to_array()) {
                values.push(normal.to_array());
            }
            indices[corner / 3][corner % 3] = values.len() as u32 - 1;
        }
    }
    Attribute { values, indexing: Indexing::PerCorner(indices) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edge_is_kept_only_if_it_is_sharper_than_the_crease_angle() {
        // Two unwelded faces that meet at a right angle along the X axis.
        let [o, x, y, z] = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z].map(|p| p.to_array());
        let positions = [o, x, y, [-0.0; 3], z, x];
        let triangles = [[0, 1, 2], [3, 4, 5]];
        let at_origin =
            |crease| Vec3::from(smooth_normals(&positions, &triangles, crease).corners(&[], 0)[0]);
        assert!(at_origin(80.0).abs_diff_eq(Vec3::Z, 1e-6));
        assert!(at_origin(100.0).abs_diff_eq((Vec3::Y + Vec3::Z).normalize(), 1e-6));
    }
}
