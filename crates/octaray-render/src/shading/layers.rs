//! The layers of a material at a point, with their textures applied.

use glam::{Vec2, Vec3A, Vec4Swizzles};

use super::normals::facing;
use super::{Interaction, SurfacePoint};
use crate::bsdf::{Finish, Glass, Grooves, Layers, ThinFilm, Varnish, Velvet};
use crate::lanes::splat;
use crate::warp::basis;

/// Glass up to this roughness blurs by about a degree. It counts as smooth, so that it lets shadow
/// rays pass.
const SMOOTH: f32 = 0.105;

impl SurfacePoint<'_> {
    /// The glass, if there is any here, as seen from the front or the back. `outside` is the index of
    /// refraction at the front.
    pub(crate) fn glass(&self, finish: &Finish, front: bool, outside: f32) -> Option<Glass> {
        let (material, ior) = (self.material, self.material.ior / outside);
        let transmission =
            material.transmission * self.texel(&material.transmission_texture, false).x;
        // The less a surface bends light, the less its roughness shows.
        let blur = finish.roughness * (2.0 * (ior - 1.0).abs()).min(1.0);
        let roughness = if material.solid { finish.roughness } else { blur };
        (transmission > 0.0).then(|| Glass {
            transmission: transmission.min(1.0),
            blur: (blur > SMOOTH).then_some(roughness),
            ratio: material.solid.then(|| if front { 1.0 / ior } else { ior }),
            // Light crosses two faces of a solid.
            tint: if material.solid { finish.color.map(f32::sqrt) } else { finish.color },
        })
    }
}

impl Interaction<'_> {
    /// All but the glass.
    pub(crate) fn layers(&self, to_viewer: Vec3A) -> Layers {
        let (point, material) = (&self.point, self.point.material);
        let data = |texture| point.texel(texture, false).min(glam::Vec4::ONE);
        let varnish = material.clear_coat.as_ref().map(|coat| {
            let front = self.surface.front_face;
            let normal =
                point.mapped_normal(&coat.normal_texture, coat.normal_scale, self.smooth, front);
            Varnish {
                strength: coat.strength * data(&coat.texture).x,
                roughness: coat.roughness * data(&coat.roughness_texture).y,
                normal: facing(normal, to_viewer),
            }
        });
        let velvet = material.sheen.as_ref().map(|sheen| Velvet {
            color: (sheen.color * point.texel(&sheen.color_texture, true).xyz())
                .min(glam::Vec3::ONE)
                .into(),
            roughness: sheen.roughness * data(&sheen.roughness_texture).w,
        });
        let film = material.iridescence.as_ref().map(|film| {
            let [least, most] = film.thickness;
            ThinFilm {
                strength: film.strength * data(&film.texture).x,
                ior: film.ior.min(10.0),
                thickness: least + (most - least) * data(&film.thickness_texture).y,
            }
        });
        let grooves = material.anisotropy.as_ref().map(|anisotropy| {
            let texel = data(&anisotropy.texture);
            let given = anisotropy.texture.map_or(Vec2::X, |_| texel.xy() * 2.0 - 1.0);
            let (sin, cos) = libm::sincosf(anisotropy.rotation);
            let turned = Vec2::new(cos, sin).rotate(given);
            let texture = material.normal_texture.as_ref().or(anisotropy.texture.as_ref());
            let tangent = (point.tangents(texture, self.normal, self.surface.front_face))
                .and_then(|[right, up]| (right * turned.x + up * turned.y).try_normalize());
            let any = || basis::<f32>(splat(self.normal))[0].lane(0).into();
            Grooves {
                strength: anisotropy.strength * texel.z,
                tangent: tangent.unwrap_or_else(any),
            }
        });
        Layers {
            varnish: varnish.filter(|varnish| varnish.strength > 0.0),
            velvet,
            grooves,
            film: film.filter(|film| film.strength > 0.0 && film.thickness > 0.0),
            glass: None,
        }
    }
}
