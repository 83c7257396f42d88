//! The layers of a material at a point, with their textures applied.

use octaray_io::Texture;
use octaray_math::{Lanes, Vector};

use super::Interaction;
use crate::bsdf::{Glass, Grooves, Layers, ThinFilm, Varnish, Velvet};
use crate::lanes::{normalize_or, saturate, saturate_each};
use crate::warp::basis;

/// Glass up to this roughness blurs by about a degree. It counts as smooth, so that it lets shadow
/// rays pass.
const SMOOTH: f32 = 0.105;

impl<F: Lanes> Interaction<'_, F> {
    /// The glass of a material that has any, as seen from a `side`. `outside` is the index of
    /// refraction at the front.
    #[inline(always)]
    pub(crate) fn glass(&self, side: F, outside: F) -> Glass<F> {
        let (material, finish, one) = (self.points.material, &self.finish, F::splat(1.0));
        let (ior, color) = (F::splat(material.ior) / outside, finish.color);
        let share = self.points.data(&material.transmission_texture)[0];
        // The less a surface bends light, the less its roughness shows.
        let blur = finish.roughness * saturate(F::splat(2.0) * (ior - one).abs());
        let roughness = if material.solid { finish.roughness } else { blur };
        // Light crosses two faces of a solid.
        let half = Vector::new(color.x.sqrt(), color.y.sqrt(), color.z.sqrt());
        Glass {
            transmission: saturate(F::splat(material.transmission) * share),
            blur: F::select(blur.gt(F::splat(SMOOTH)), roughness, F::splat(0.0)),
            ratio: material.solid.then_some(side.by_sign(ior, one / ior)),
            tint: if material.solid { half } else { color },
        }
    }

    /// All but the glass.
    #[inline(always)]
    pub(crate) fn layers(&self) -> Layers<F> {
        let (points, material, mut layers) = (&self.points, self.points.material, Layers::NONE);
        if let Some(coat) = &material.clear_coat {
            layers.varnish = Some(Varnish {
                strength: self.scaled(coat.strength, &coat.texture, 0),
                roughness: self.scaled(coat.roughness, &coat.roughness_texture, 1),
                normal: self.tilted(&coat.normal_texture, coat.normal_scale),
            });
        }
        if let Some(sheen) = &material.sheen {
            layers.velvet = Some(Velvet {
                color: saturate_each(Vector::splat(sheen.color) * points.hue(&sheen.color_texture)),
                roughness: self.scaled(sheen.roughness, &sheen.roughness_texture, 3),
            });
        }
        if let Some(film) = &material.iridescence {
            let ([least, most], zero) = (film.thickness, F::splat(0.0));
            let thickness = F::splat(least) + self.scaled(most - least, &film.thickness_texture, 1);
            let strength = self.scaled(film.strength, &film.texture, 0);
            let strength = F::select(thickness.gt(zero), strength, zero);
            layers.film = Some(ThinFilm { strength, ior: F::splat(film.ior.min(10.0)), thickness });
        }
        if let Some(anisotropy) = &material.anisotropy {
            let (one, [x, y, share, _]) = (F::splat(1.0), points.data(&anisotropy.texture));
            let y = if anisotropy.texture.is_some() { y + y - one } else { F::splat(0.0) };
            let (x, (sin, cos)) = (x + x - one, libm::sincosf(anisotropy.rotation));
            let texture = material.normal_texture.as_ref().or(anisotropy.texture.as_ref());
            let [right, up] = self.tangents(texture, self.normal);
            let tangent = right * (x * F::splat(cos) - y * F::splat(sin))
                + up * (x * F::splat(sin) + y * F::splat(cos));
            layers.grooves = Some(Grooves {
                strength: F::splat(anisotropy.strength) * saturate(share),
                tangent: normalize_or(tangent, basis(self.normal)[0]),
            });
        }
        layers
    }

    /// A factor times one channel of its texture.
    #[inline(always)]
    fn scaled(&self, factor: f32, texture: &Option<Texture>, channel: usize) -> F {
        F::splat(factor) * saturate(self.points.data(texture)[channel])
    }
}
