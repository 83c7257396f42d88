//! What a surface is like where a ray hits it.

use std::ops::{Add, Mul};

use glam::{Vec2, Vec3A, Vec4};
use octaray::{Hit, Ray, Surface};
use octaray_io::{AlphaMode, Texture};
use octaray_scene::contents::Form;

use super::mesh::MeshShading;
use super::normals::facing;
use super::texture::texel;
use super::{Instance, Material, Prototype, Shading};
use crate::bsdf::Finish;

/// A place on an object, with all that finds its textures.
pub(crate) struct SurfacePoint<'a> {
    pub(crate) shading: &'a Shading,
    pub(super) instance: &'a Instance,
    pub(super) prototype: &'a Prototype,
    pub(crate) material: &'a Material,
    pub(super) primitive: u32,
    /// The weights of a triangle's second and third vertex.
    weights: Vec2,
    position: Vec3A,
    /// Geometric, on the front.
    normal: Vec3A,
}

/// A hit, ready for shading. The normals are on the side that the ray came from.
pub(crate) struct Interaction<'a> {
    pub(crate) surface: Surface,
    pub(crate) point: SurfacePoint<'a>,
    pub(crate) geometric: Vec3A,
    pub(crate) normal: Vec3A,
    /// The same without any normal texture.
    pub(super) smooth: Vec3A,
    /// From the flat triangle to the curved surface that its normals imply.
    pub(crate) bulge: Vec3A,
    pub(crate) finish: Finish,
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

    /// The point of a hit, for its colour and coverage alone. Those seldom need its `surface`.
    #[inline]
    pub(crate) fn texture_point(
        &self,
        hit: &Hit,
        surface: impl FnOnce() -> Surface,
    ) -> SurfacePoint<'_> {
        let point = self.point_of_hit(&Surface::NONE, hit);
        let sets = point.mesh().map_or(0, MeshShading::texcoord_sets);
        let (material, checker) = (point.material, point.material.checker.map(|_| 0));
        let set = checker.or(material.base_color_texture.map(|texture| texture.set));
        let is_projected = set.is_some_and(|set| set >= sets);
        if is_projected { self.point_of_hit(&surface(), hit) } else { point }
    }

    /// Describes the hit of a ray whose direction has unit length.
    #[inline(always)]
    pub(crate) fn interaction(&self, surface: Surface, ray: &Ray, hit: &Hit) -> Interaction<'_> {
        let point = self.point_of_hit(&surface, hit);
        let material = point.material;
        let geometric = if surface.front_face { point.normal } else { -point.normal };
        let (smooth, bulge) = point.smooth_normal(geometric).unwrap_or((geometric, Vec3A::ZERO));
        let mut normal = smooth;
        if let map @ Some(_) = &material.normal_texture {
            normal = point.mapped_normal(map, material.normal_scale, smooth, surface.front_face);
        }
        let normal = facing(normal, -Vec3A::from(ray.direction));
        Interaction { surface, geometric, normal, smooth, bulge, finish: point.finish(), point }
    }
}

impl SurfacePoint<'_> {
    /// The base colour and alpha, each between 0 and 1.
    #[inline(always)]
    pub(crate) fn color(&self) -> Vec4 {
        let mut color = self.material.base_color.extend(self.material.alpha)
            * self.paint(&self.material.base_color_texture);
        if self.instance.material.is_none()
            && let Some(colors) = self.mesh().and_then(|mesh| mesh.colors(self.primitive as usize))
        {
            color *= self.interpolate(colors);
        }
        color.clamp(Vec4::ZERO, Vec4::ONE)
    }

    #[inline(always)]
    pub(crate) fn finish(&self) -> Finish {
        let material = self.material;
        let octaray_io::Material { mut specular, mut metallic, mut roughness, .. } = **material;
        let mut reflectance = material.reflectance;
        if !material.is_even {
            let packed = self.texel(&material.metallic_roughness_texture, false);
            metallic = (metallic * packed.z).min(1.0);
            roughness = (roughness * packed.y).min(1.0);
            if let gloss @ Some(_) = &material.glossiness_texture {
                roughness = 1.0 - (1.0 - roughness) * self.texel(gloss, false).w;
            }
            specular *= self.texel(&material.specular_texture, false).w;
            reflectance *= Vec3A::from_vec4(self.texel(&material.specular_color_texture, true));
        }
        let (color, reflectance) = (Vec3A::from_vec4(self.color()), reflectance.min(Vec3A::ONE));
        Finish { color, reflectance, specular, metallic, roughness }
    }

    /// Whether it lies on a shape that can have flat faces.
    pub(crate) fn may_be_flat(&self) -> bool {
        !matches!(self.prototype.form, Form::Sphere(_) | Form::Spheres(_))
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
        Vec3A::from(self.material.emission)
            * Vec3A::from_vec4(self.paint(&self.material.emission_texture))
    }

    #[inline]
    pub(super) fn mesh(&self) -> Option<&MeshShading> {
        self.prototype.mesh.as_deref()
    }

    #[inline]
    pub(super) fn interpolate<T: Add<Output = T> + Mul<f32, Output = T>>(
        &self,
        [a, b, c]: [T; 3],
    ) -> T {
        a * (1.0 - self.weights.x - self.weights.y) + b * self.weights.x + c * self.weights.y
    }

    #[inline]
    pub(super) fn texel(&self, texture: &Option<Texture>, is_color: bool) -> Vec4 {
        match texture {
            Some(own) => texel(own, &self.shading.images, self.texcoords(own.set), is_color),
            None => Vec4::ONE,
        }
    }

    #[inline]
    fn paint(&self, texture: &Option<Texture>) -> Vec4 {
        match &self.material.checker {
            Some(checker) => checker.at(self.texcoords(0)),
            None => self.texel(texture, true),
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
}
