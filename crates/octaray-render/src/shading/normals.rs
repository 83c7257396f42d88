//! The shading normal and tangents at a point.

use glam::{Mat3, Vec3A, Vec4Swizzles};
use octaray_io::Texture;

use super::SurfacePoint;
use crate::vector::cross;

/// The least cosine between the shading normal and the direction to the viewer.
const MIN_FACING: f32 = 1e-3;

/// Turns a normal towards the viewer. One that points away would leave a dark seam along silhouettes.
#[inline]
pub(super) fn facing(normal: Vec3A, to_viewer: Vec3A) -> Vec3A {
    let shortfall = MIN_FACING - normal.dot(to_viewer);
    if shortfall > 0.0 { (normal + to_viewer * shortfall).normalize_or(to_viewer) } else { normal }
}

impl SurfacePoint<'_> {
    /// The interpolated normal on the side of `geometric`, and the surface's bulge on that side
    /// (Hanika, "Hacking the Shadow Terminator", 2021).
    #[inline(always)]
    pub(super) fn smooth_normal(&self, geometric: Vec3A) -> Option<(Vec3A, Vec3A)> {
        let normals = self.mesh()?.normals(self.instance.smoothed, self.primitive as usize)?;
        let normal = (self.instance.normal_to_world * self.interpolate(normals)).try_normalize()?;
        let side = 1.0_f32.copysign(normal.dot(geometric));
        let corners = self.prototype.geometry.triangle(self.primitive)?.map(Vec3A::from);
        let point = self.interpolate(corners);
        let bulge = self.interpolate(std::array::from_fn(|i| {
            let outwards = normals[i] * side;
            let depth = (corners[i] - point).dot(outwards).max(0.0);
            outwards * (depth / outwards.length_squared().max(f32::MIN_POSITIVE))
        }));
        Some((normal * side, self.instance.to_world.matrix3 * bulge))
    }

    /// Tilts the `normal` of the front or the back by a tangent-space map.
    pub(super) fn mapped_normal(
        &self,
        map: &Option<Texture>,
        scale: f32,
        normal: Vec3A,
        front: bool,
    ) -> Vec3A {
        let tilted = map.as_ref().and_then(|texture| {
            let [right, up] = self.tangents(Some(texture), normal, front)?;
            let tilt = self.texel(map, false).xyz() * 2.0 - 1.0;
            ((right * tilt.x + up * tilt.y) * scale + normal * tilt.z.max(0.0)).try_normalize()
        });
        tilted.unwrap_or(normal)
    }

    /// Right and up in a texture, at right angles to the `normal`. The back has both reversed.
    pub(super) fn tangents(
        &self,
        texture: Option<&Texture>,
        normal: Vec3A,
        front: bool,
    ) -> Option<[Vec3A; 2]> {
        let side = if front { 1.0 } else { -1.0 };
        let unit = |right: Vec3A| (right * side).reject_from_normalized(normal).try_normalize();
        let (mesh, to_world) = (self.mesh()?, self.instance.to_world.matrix3);
        if let Some((tangents, sign)) = mesh.tangents(self.primitive as usize)
            && let Some(right) = unit(to_world * self.interpolate(tangents))
        {
            let mirror = Mat3::from(self.instance.normal_to_world).determinant().signum();
            return Some([right, cross(normal, right) * (sign * mirror * side)]);
        }
        let uv =
            mesh.texcoords(texture.map_or(0, |texture| texture.set), self.primitive as usize)?;
        let [a, b, c] = self.prototype.geometry.triangle(self.primitive)?.map(Vec3A::from);
        let [edge1, edge2] = [b - a, c - a].map(|edge| to_world * edge);
        let placing = texture.map(|texture| texture.transform.matrix2).unwrap_or_default();
        let [step1, step2] = [uv[1], uv[2]].map(|to| placing * (to - uv[0]));
        let sign = step1.perp_dot(step2).signum();
        let right = unit((edge1 * step2.y - edge2 * step1.y) * sign)?;
        let down = (edge2 * step1.x - edge1 * step2.x) * (sign * side);
        Some([right, cross(normal, right) * -cross(normal, right).dot(down).signum()])
    }
}
