//! What a surface is like where a ray hits it.

use std::ops::{Add, Mul};

use glam::{Vec2, Vec3A, Vec4, Vec4Swizzles};
use octaray::{Hit, Ray, Surface};
use octaray_io::{AlphaMode, Texture};

use super::mesh::MeshShading;
use super::texture::Map;
use super::{Instance, Material, Prototype, Shading};
use crate::vector::cross;

/// The least cosine between the shading normal and the direction to the viewer.
const MIN_FACING: f32 = 1e-3;

/// A place on an object, with all that finds its textures.
pub(crate) struct SurfacePoint<'a> {
    shading: &'a Shading,
    instance: &'a Instance,
    prototype: &'a Prototype,
    pub(crate) material: &'a Material,
    primitive: u32,
    /// The weights of a triangle's second and third vertex.
    weights: Vec2,
    position: Vec3A,
    /// Geometric, on the front.
    normal: Vec3A,
}

/// A hit, ready for shading. Both normals are on the side that the ray came from.
pub(crate) struct Interaction<'a> {
    pub(crate) surface: Surface,
    pub(crate) point: SurfacePoint<'a>,
    pub(crate) geometric: Vec3A,
    pub(crate) normal: Vec3A,
    /// From the flat triangle to the curved surface that its normals imply.
    pub(crate) bulge: Vec3A,
    pub(crate) color: Vec3A,
    pub(crate) metallic: f32,
    pub(crate) roughness: f32,
}

impl Shading {
    #[inline]
    pub(crate) fn point(
        &self,
        object: u32,
        primitive: u32,
        weights: Vec2,
        position: Vec3A,
        normal: Vec3A,
    ) -> SurfacePoint<'_> {
        let instance = &self.instances[object as usize];
        let (prototype, material) = (self.prototype(instance), self.material(instance, primitive));
        SurfacePoint {
            shading: self,
            instance,
            prototype,
            material,
            primitive,
            weights,
            position,
            normal,
        }
    }

    #[inline(always)]
    fn point_of_hit(&self, surface: &Surface, hit: &Hit) -> SurfacePoint<'_> {
        let (position, normal) = (surface.position.into(), surface.normal.into());
        let weights = Vec2::new(hit.u, hit.v);
        self.point(hit.object, hit.primitive, weights, position, normal)
    }

    /// The point of a hit, for its colour and finish alone. Those seldom need its `surface`.
    #[inline]
    pub(crate) fn texture_point(
        &self,
        hit: &Hit,
        surface: impl FnOnce() -> Surface,
    ) -> SurfacePoint<'_> {
        let point = self.point_of_hit(&Surface::NONE, hit);
        let sets = point.mesh().map_or(0, MeshShading::texcoord_sets);
        let maps = [&point.material.color_map, &point.material.metallic_roughness_map];
        let is_projected = maps.into_iter().flatten().any(|map| map.set() >= sets);
        if is_projected { self.point_of_hit(&surface(), hit) } else { point }
    }

    /// Describes the hit of a ray whose direction has unit length.
    #[inline(always)]
    pub(crate) fn interaction(&self, surface: Surface, ray: &Ray, hit: &Hit) -> Interaction<'_> {
        let point = self.point_of_hit(&surface, hit);
        let material = point.material;
        let geometric = if surface.front_face { point.normal } else { -point.normal };
        let (mut normal, bulge) =
            point.smooth_normal(geometric).unwrap_or((geometric, Vec3A::ZERO));
        if let Some(texture) = material.normal_map {
            normal = point.mapped_normal(texture, normal, surface.front_face).unwrap_or(normal);
        }
        // A normal that points away from the viewer would leave a dark seam along silhouettes.
        let direction = Vec3A::from(ray.direction);
        let shortfall = MIN_FACING + normal.dot(direction);
        if shortfall > 0.0 {
            normal = (normal - direction * shortfall).normalize_or(geometric);
        }
        let (metallic, roughness) = point.finish();
        Interaction {
            surface,
            geometric,
            normal,
            bulge,
            color: Vec3A::from_vec4(point.color()),
            metallic,
            roughness,
            point,
        }
    }
}

impl SurfacePoint<'_> {
    /// The base colour and alpha, each between 0 and 1.
    #[inline]
    pub(crate) fn color(&self) -> Vec4 {
        let mut color = self.material.color * self.texel(&self.material.color_map, true);
        if self.instance.material.is_none()
            && let Some(colors) = self.mesh().and_then(|mesh| mesh.colors(self.primitive as usize))
        {
            color *= self.interpolate(colors);
        }
        color.clamp(Vec4::ZERO, Vec4::ONE)
    }

    /// How metallic and how rough it is, each between 0 and 1.
    #[inline]
    pub(crate) fn finish(&self) -> (f32, f32) {
        let Material { metallic, roughness, ref metallic_roughness_map, .. } = *self.material;
        let packed = self.texel(metallic_roughness_map, false);
        ((metallic * packed.z).clamp(0.0, 1.0), (roughness * packed.y).clamp(0.0, 1.0))
    }

    /// The chance that a ray meets the surface here rather than a hole.
    #[inline]
    pub(crate) fn coverage(&self) -> f32 {
        match self.material.alpha_mode {
            AlphaMode::Opaque => 1.0,
            AlphaMode::Mask(cutoff) => f32::from(self.color().w >= cutoff),
            AlphaMode::Blend => self.color().w,
        }
    }

    /// The radiance that leaves the front, or else the back.
    #[inline]
    pub(crate) fn emission(&self, front: bool) -> Vec3A {
        if !(front || self.material.double_sided) {
            return Vec3A::ZERO;
        }
        self.material.emission * Vec3A::from_vec4(self.texel(&self.material.emission_map, true))
    }

    #[inline]
    fn mesh(&self) -> Option<&MeshShading> {
        self.prototype.mesh.as_deref()
    }

    #[inline]
    fn interpolate<T: Add<Output = T> + Mul<f32, Output = T>>(&self, [a, b, c]: [T; 3]) -> T {
        a * (1.0 - self.weights.x - self.weights.y) + b * self.weights.x + c * self.weights.y
    }

    #[inline]
    fn texel(&self, map: &Option<Map>, is_color: bool) -> Vec4 {
        match map {
            Some(map) => map.at(&self.shading.images, self.texcoords(map.set()), is_color),
            None => Vec4::ONE,
        }
    }

    fn texcoords(&self, set: usize) -> Vec2 {
        if let Some(uv) = self.mesh().and_then(|mesh| mesh.texcoords(set, self.primitive as usize))
        {
            return self.interpolate(uv);
        }
        let point = self.instance.to_local.transform_point3a(self.position);
        let normal = self.instance.to_world.matrix3.transpose() * self.normal;
        self.prototype.texcoords(self.primitive, point.into(), normal.into())
    }

    /// The interpolated normal on the side of `geometric`, and the surface's bulge on that side
    /// (Hanika, "Hacking the Shadow Terminator", 2021).
    #[inline]
    fn smooth_normal(&self, geometric: Vec3A) -> Option<(Vec3A, Vec3A)> {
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

    /// Tilts the `normal` by a tangent-space map, with tangents from the triangle's coordinates.
    fn mapped_normal(&self, texture: Texture, normal: Vec3A, front: bool) -> Option<Vec3A> {
        let uv = self.mesh()?.texcoords(texture.set, self.primitive as usize)?;
        let [a, b, c] = self.prototype.geometry.triangle(self.primitive)?.map(Vec3A::from);
        let [edge1, edge2] = [b - a, c - a].map(|edge| self.instance.to_world.matrix3 * edge);
        let [step1, step2] = [uv[1], uv[2]].map(|to| texture.transform.matrix2 * (to - uv[0]));
        let sign = step1.perp_dot(step2).signum() * if front { 1.0 } else { -1.0 };
        let right = ((edge1 * step2.y - edge2 * step1.y) * sign).reject_from_normalized(normal);
        let right = right.try_normalize()?;
        let down = (edge2 * step1.x - edge1 * step2.x) * sign;
        let up = cross(normal, right) * -cross(normal, right).dot(down).signum();
        let tilt = self.texel(&Some(Map::Image(texture)), false).xyz() * 2.0 - 1.0;
        ((right * tilt.x + up * tilt.y) * self.material.normal_scale + normal * tilt.z.max(0.0))
            .try_normalize()
    }
}
