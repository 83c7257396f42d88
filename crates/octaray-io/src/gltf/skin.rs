//! Linear blend skinning, in the pose that the nodes give.

use glam::{DAffine3, DMat3, DMat4, DVec3, Vec3, Vec4};

use super::accessor::Accessor;
use super::schema::Whole;
use super::store::Store;
use crate::Mesh;
use crate::error::{Parsed, invalid};

/// From the mesh to where each joint holds it.
pub(super) struct Skin(Vec<DAffine3>);

/// Four joints for each vertex, and their weights.
pub(super) type Influences<'a> = [Accessor<'a>; 2];

impl Skin {
    /// `poses` has that of every node, and `last` is applied after them.
    pub(super) fn new(
        store: &Store,
        index: Whole,
        poses: &[DAffine3],
        last: DAffine3,
    ) -> Parsed<Skin> {
        let about = index.of(&store.document.skins, "skin")?;
        let count = about.joints.len();
        store.spend(count, size_of::<DAffine3>())?;
        let binds = about.inverse_bind_matrices.map(|own| Accessor::open(store, own, 16));
        let binds = binds.transpose()?;
        if count == 0 || binds.as_ref().is_some_and(|binds| binds.count < count) {
            let text = format!("skin {} has no joints, or too few inverse bind matrices", index.0);
            return Err(invalid(text));
        }
        let joints = about.joints.iter().enumerate().map(|(place, node)| {
            let bind = binds.as_ref().map(|binds| DMat4::from_cols_array(&binds.get(place)));
            Ok(last * *node.of(poses, "node")? * DAffine3::from_mat4(bind.unwrap_or_default()))
        });
        joints.collect::<Parsed<_>>().map(Skin)
    }

    /// Poses the last vertices of the mesh, which are the `used` ones of their accessors. Their
    /// positions go to `wide_positions`, as joints may stand far from the origin.
    pub(super) fn pose(&self, mesh: &mut Mesh, used: &[u32], sets: &[Influences]) -> Parsed<()> {
        for (vertex, &element) in (mesh.wide_positions.len()..).zip(used) {
            let transform = self.blend(sets, element as usize)?;
            let position = Vec3::from(mesh.positions[vertex]).as_dvec3();
            mesh.wide_positions.push(transform.transform_point3(position).into());

            let DMat3 { x_axis: x, y_axis: y, z_axis: z } = transform.matrix3;
            let sign = transform.matrix3.determinant().signum();
            let turned =
                |by: DMat3, vector: Vec3| (by * vector.as_dvec3()).normalize_or_zero().as_vec3();
            if let Some(normal) = mesh.normals.as_mut().and_then(|all| all.values.get_mut(vertex)) {
                let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
                *normal = turned(cofactors * sign, Vec3::from(*normal)).into();
            }
            if let Some(own) = mesh.tangents.as_mut().and_then(|all| all.values.get_mut(vertex)) {
                let tangent = turned(transform.matrix3, Vec4::from(*own).truncate());
                *own = tangent.extend(own[3] * sign as f32).into();
            }
        }
        Ok(())
    }

    /// Quantised weights do not quite sum to 1. A vertex without any follows the first joint.
    fn blend(&self, sets: &[Influences], element: usize) -> Parsed<DAffine3> {
        let (mut sum, mut total) = (DAffine3::ZERO, 0.0);
        for [joints, weights] in sets {
            let pairs = joints.get::<4>(element).into_iter().zip(weights.get::<4>(element));
            for (joint, weight) in pairs.filter(|&(_, weight)| weight > 0.0) {
                let joint = Whole(joint as usize).of(&self.0, "joint")?;
                sum.matrix3 += joint.matrix3 * weight;
                sum.translation += joint.translation * weight;
                total += weight;
            }
        }
        let mean = DAffine3::from_mat3_translation(sum.matrix3 / total, sum.translation / total);
        Ok(if total > 0.0 { mean } else { self.0[0] })
    }
}

/// All that a skinned mesh takes from its node's transform is which side of a face is the front.
/// This is its own inverse.
pub(super) fn handedness(is_mirrored: bool) -> DAffine3 {
    DAffine3::from_scale(DVec3::new(if is_mirrored { -1.0 } else { 1.0 }, 1.0, 1.0))
}
