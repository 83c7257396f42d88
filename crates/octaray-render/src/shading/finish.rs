//! The colour and finish of points, with their textures applied.

use std::marker::PhantomData;

use glam::Vec4;
use octaray_io::Texture;
use octaray_math::{Lanes, Vector};

use super::texture::texel;
use super::{Material, SurfacePoint};
use crate::bsdf::Finish;
use crate::lanes::{by_lane, pairs, saturate, saturate_each};

/// A point for each lane. Their materials are of one [class](Material::class).
#[derive(Clone, Copy)]
pub(crate) struct Points<'a, F> {
    pub(crate) each: &'a [SurfacePoint<'a>],
    /// That of the first, for all that a class has in common.
    pub(crate) material: &'a Material,
    lanes: PhantomData<F>,
}

impl<'a, F: Lanes> Points<'a, F> {
    #[inline(always)]
    pub(crate) fn new(each: &'a [SurfacePoint<'a>]) -> Self {
        Points { each: &each[..F::WIDTH], material: each[0].material, lanes: PhantomData }
    }

    /// The base colour and alpha, each between 0 and 1.
    #[inline(always)]
    pub(crate) fn color(&self) -> (Vector<F>, F) {
        let (mut color, mut alpha) = pairs(
            #[inline(always)]
            |lane| self.each[lane].tint(),
        );
        if let Some([r, g, b, a]) = self.paint(&self.material.base_color_texture) {
            (color, alpha) = (color * Vector::new(r, g, b), alpha * a);
        }
        (saturate_each(color), saturate(alpha))
    }

    #[inline(always)]
    pub(crate) fn finish(&self) -> Finish<F> {
        let (material, own) = (self.material, |lane: usize| self.each[lane].material);
        let (mut reflectance, mut specular) =
            pairs::<F>(|lane| own(lane).reflectance.extend(own(lane).specular));
        let [mut metallic, mut roughness, ..] =
            by_lane::<F>(|lane| Vec4::new(own(lane).metallic, own(lane).roughness, 0.0, 0.0));
        if !material.is_even {
            let (one, packed) = (F::splat(1.0), self.data(&material.metallic_roughness_texture));
            (metallic, roughness) =
                (saturate(metallic * packed[2]), saturate(roughness * packed[1]));
            if let gloss @ Some(_) = &material.glossiness_texture {
                roughness = one - (one - roughness) * self.data(gloss)[3];
            }
            specular = specular * self.data(&material.specular_texture)[3];
            reflectance = reflectance * self.hue(&material.specular_color_texture);
        }
        let (color, reflectance) = (self.color().0, saturate_each(reflectance));
        Finish { color, reflectance, specular, metallic, roughness }
    }

    /// The radiance that leaves the front.
    #[inline(always)]
    pub(crate) fn emission(&self) -> Vector<F> {
        let radiance = Vector::splat(self.material.emission);
        match self.paint(&self.material.emission_texture) {
            Some([r, g, b, _]) => radiance * Vector::new(r, g, b),
            None => radiance,
        }
    }

    /// The values of a texture that holds no colours, or else ones.
    #[inline(always)]
    pub(super) fn data(&self, texture: &Option<Texture>) -> [F; 4] {
        match texture {
            Some(texture) => self.texel(texture, false),
            None => [F::splat(1.0); 4],
        }
    }

    /// The colour of a texture, or else white.
    #[inline(always)]
    pub(super) fn hue(&self, texture: &Option<Texture>) -> Vector<F> {
        let Some(texture) = texture else { return Vector::all(F::splat(1.0)) };
        let [r, g, b, _] = self.texel(texture, true);
        Vector::new(r, g, b)
    }

    #[inline(always)]
    fn paint(&self, texture: &Option<Texture>) -> Option<[F; 4]> {
        match &self.material.checker {
            Some(checker) => Some(by_lane(|lane| checker.at(self.each[lane].texcoords(0)))),
            None => Some(self.texel(texture.as_ref()?, true)),
        }
    }

    /// It is compiled once, and not for each use.
    #[inline(always)]
    fn texel(&self, texture: &Texture, is_color: bool) -> [F; 4] {
        F::apart(
            #[inline(always)]
            || {
                let place = |lane: usize| self.each[lane].texcoords(texture.set);
                let [u, v, ..] = by_lane(|lane| place(lane).extend(0.0).extend(0.0));
                texel(texture, &self.each[0].shading.images, [u, v], is_color)
            },
        )
    }
}
