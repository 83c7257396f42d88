//! Places on objects, and what their meshes say there.

use std::ops::{Add, Mul};

use glam::{Mat3, Vec2, Vec3A, Vec4};
use octaray::{Hit, Surface};
use octaray_io::{AlphaMode, Texture};
use octaray_scene::contents::Form;

use super::mesh::MeshShading;
use super::{Instance, Material, Points, Prototype, Shading};

/// A place on an object, with all that finds its textures.
#[derive(Clone, Copy)]
pub(crate) struct SurfacePoint<'a> {
    pub(crate) shading: &'a Shading,
    pub(super) instance: &'a Instance,
    prototype: &'a Prototype,
    pub(crate) material: &'a Material,
    primitive: u32,
    /// The weights of a triangle's second and third vertex.
    weights: Vec2,
    pub(crate) surface: &'a Surface,
}

/// Right and up in a texture, in the world and of any length.
#[derive(Clone, Copy, Default)]
pub(super) struct Tangents {
    pub(super) right: Vec3A,
    /// Only its side counts. It is zero where the `sign` says which side that is.
    pub(super) up: Vec3A,
    pub(super) sign: f32,
}

impl Shading {
    #[inline(always)]
    pub(crate) fn point<'a>(&'a self, hit: &Hit, surface: &'a Surface) -> SurfacePoint<'a> {
        let (instance, primitive) = (&self.instances[hit.object as usize], hit.primitive);
        let (prototype, material) = (self.prototype(instance), self.material(instance, primitive));
        let weights = Vec2::new(hit.u, hit.v);
        SurfacePoint { shading: self, instance, prototype, material, primitive, weights, surface }
    }

    /// The [coverage](SurfacePoint::coverage) at a hit, which seldom needs its `surface`.
    #[inline]
    pub(crate) fn coverage(&self, hit: &Hit, surface: impl FnOnce() -> Surface) -> f32 {
        let point = self.point(hit, &Surface::NONE);
        let sets = point.mesh().map_or(0, MeshShading::texcoord_sets);
        let (material, checker) = (point.material, point.material.checker.map(|_| 0));
        let set = checker.or(material.base_color_texture.map(|texture| texture.set));
        match set.is_some_and(|set| set >= sets) {
            true => SurfacePoint { surface: &surface(), ..point }.coverage(),
            false => point.coverage(),
        }
    }
}

impl SurfacePoint<'_> {
    /// For shading it in one lane.
    #[inline(always)]
    pub(crate) fn alone(&self) -> Points<'_, f32> {
        Points::new(std::slice::from_ref(self))
    }

    /// Whether it lies on a shape that can have flat faces.
    pub(crate) fn may_be_flat(&self) -> bool {
        !matches!(self.prototype.form, Form::Sphere(_) | Form::Spheres(_))
    }

    /// The chance that a ray meets the surface here rather than a hole.
    pub(crate) fn coverage(&self) -> f32 {
        match self.material.alpha_mode {
            AlphaMode::Opaque => 1.0,
            AlphaMode::Mask(cutoff) => f32::from(self.alone().color().1 >= cutoff),
            AlphaMode::Blend => self.alone().color().1,
        }
    }

    /// The base colour and alpha, but for their texture.
    #[inline(always)]
    pub(super) fn tint(&self) -> Vec4 {
        let color = self.material.base_color.extend(self.material.alpha);
        let mesh = self.mesh().filter(|_| self.instance.material.is_none());
        let colors = mesh.and_then(|mesh| mesh.colors(self.primitive as usize));
        colors.map_or(color, |colors| color * self.interpolate(colors))
    }

    #[inline(always)]
    pub(super) fn texcoords(&self, set: usize) -> Vec2 {
        match self.mesh().and_then(|mesh| mesh.texcoords(set, self.primitive as usize)) {
            Some(uv) => self.interpolate(uv),
            None => self.projected(),
        }
    }

    fn projected(&self) -> Vec2 {
        let point = self.instance.to_local.transform_point3a(self.surface.position.into());
        let normal = self.instance.to_world.matrix3.transpose() * Vec3A::from(self.surface.normal);
        self.prototype.texcoords(self.primitive, point.into(), normal.into())
    }

    #[inline(always)]
    pub(super) fn normals(&self) -> Option<[Vec3A; 3]> {
        self.mesh()?.normals(self.instance.smoothed, self.primitive as usize)
    }

    /// The interpolated normal, of any length and on either side. It is zero if there is none.
    #[inline(always)]
    pub(super) fn smooth_normal(&self) -> Vec3A {
        let to_world = |normals| self.instance.normal_to_world * self.interpolate(normals);
        self.normals().map_or(Vec3A::ZERO, to_world)
    }

    /// From the flat triangle to the curved surface that its normals imply, on the side that was hit
    /// (Hanika, "Hacking the Shadow Terminator", 2021).
    pub(crate) fn bulge(&self) -> Option<Vec3A> {
        let (normals, corners) = (self.normals()?, self.corners()?);
        let are_outwards = self.smooth_normal().dot(self.surface.normal.into()) >= 0.0;
        let side = if are_outwards == self.surface.front_face { 1.0 } else { -1.0 };
        let point = self.interpolate(corners);
        let bulge = self.interpolate(std::array::from_fn(|i| {
            let outwards = normals[i] * side;
            let depth = (corners[i] - point).dot(outwards).max(0.0);
            outwards * (depth / outwards.length_squared().max(f32::MIN_POSITIVE))
        }));
        Some(self.instance.to_world.matrix3 * bulge)
    }

    /// The mesh's own, or else those that follow from the triangle's coordinates in this texture.
    pub(super) fn tangents(&self, texture: Option<&Texture>) -> Option<Tangents> {
        let (mesh, to_world) = (self.mesh()?, self.instance.to_world.matrix3);
        if let Some((tangents, sign)) = mesh.tangents(self.primitive as usize)
            && let right = to_world * self.interpolate(tangents)
            && right != Vec3A::ZERO
        {
            let mirror = Mat3::from(self.instance.normal_to_world).determinant().signum();
            return Some(Tangents { right, up: Vec3A::ZERO, sign: sign * mirror });
        }
        let uv =
            mesh.texcoords(texture.map_or(0, |texture| texture.set), self.primitive as usize)?;
        let [a, b, c] = self.corners()?;
        let [edge1, edge2] = [b - a, c - a].map(|edge| to_world * edge);
        let placing = texture.map(|texture| texture.transform.matrix2).unwrap_or_default();
        let [step1, step2] = [uv[1], uv[2]].map(|to| placing * (to - uv[0]));
        let sign = step1.perp_dot(step2).signum();
        let right = (edge1 * step2.y - edge2 * step1.y) * sign;
        Some(Tangents { right, up: (edge1 * step2.x - edge2 * step1.x) * sign, sign: 0.0 })
    }

    fn corners(&self) -> Option<[Vec3A; 3]> {
        Some(self.prototype.geometry.triangle(self.primitive)?.map(Vec3A::from))
    }

    #[inline(always)]
    fn mesh(&self) -> Option<&MeshShading> {
        self.prototype.mesh.as_deref()
    }

    #[inline(always)]
    fn interpolate<T: Add<Output = T> + Mul<f32, Output = T>>(&self, [a, b, c]: [T; 3]) -> T {
        a * (1.0 - self.weights.x - self.weights.y) + b * self.weights.x + c * self.weights.y
    }
}
