//! Transforms that place meshes, and what becomes of those without an inverse.

use glam::DAffine3;

use crate::Mesh;

/// Whether it is, once it has been rounded to f32.
pub(crate) fn is_invertible(transform: &DAffine3) -> bool {
    let matrix = transform.matrix3.as_mat3();
    let volume_if_square = matrix.x_axis.length() * matrix.y_axis.length() * matrix.z_axis.length();
    let volume = matrix.determinant().abs();
    volume.is_normal() && volume > 1e-6 * volume_if_square && matrix.inverse().is_finite()
}

/// No ray can be taken into a flattened mesh's space, so it gets a copy in the model's.
pub(crate) fn flattened(mesh: &Mesh, transform: &DAffine3) -> Mesh {
    let place = |vertex| transform.transform_point3(mesh.position(vertex)).into();
    Mesh {
        positions: Vec::new(),
        wide_positions: (0..mesh.vertices() as u32).map(place).collect(),
        normals: None,
        tangents: None,
        ..mesh.clone()
    }
}
