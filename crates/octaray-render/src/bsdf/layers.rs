//! Stacking the layers of a material into lobes, from the top down.

use glam::{Vec2, Vec3A};
use octaray_math::Vector;

use super::anisotropy::{self, Stretched};
use super::coat::Coat;
use super::extra::Extra;
use super::highlight::{self, Highlight};
use super::iridescence::Film;
use super::member::{Sharpness, Weighted};
use super::refraction::Refraction;
use super::sheen::{self, Sheen};
use super::sheet::Sheet;
use super::{Bsdf, Finish, Gloss, POLISHED, Reflectance, ggx};
use crate::lanes::splat;
use crate::warp::luminance;

/// What a material has at a point beyond its [`Finish`]. Shares and roughnesses are from 0 to 1.
#[derive(Clone, Copy, Default)]
pub(crate) struct Layers {
    pub(crate) varnish: Option<Varnish>,
    pub(crate) velvet: Option<Velvet>,
    pub(crate) grooves: Option<Grooves>,
    pub(crate) film: Option<ThinFilm>,
    pub(crate) glass: Option<Glass>,
}

#[derive(Clone, Copy)]
pub(crate) struct Varnish {
    pub(crate) strength: f32,
    pub(crate) roughness: f32,
    /// It faces the viewer.
    pub(crate) normal: Vec3A,
}

#[derive(Clone, Copy)]
pub(crate) struct Velvet {
    pub(crate) color: Vec3A,
    pub(crate) roughness: f32,
}

#[derive(Clone, Copy)]
pub(crate) struct Grooves {
    pub(crate) strength: f32,
    /// Across them: of unit length, and at right angles to the normal.
    pub(crate) tangent: Vec3A,
}

#[derive(Clone, Copy)]
pub(crate) struct ThinFilm {
    pub(crate) strength: f32,
    pub(crate) ior: f32,
    /// In nanometres.
    pub(crate) thickness: f32,
}

#[derive(Clone, Copy)]
pub(crate) struct Glass {
    /// The share of the dielectric that is glass.
    pub(crate) transmission: f32,
    /// The roughness of what is seen through it. `None` if that is sharp.
    pub(crate) blur: Option<f32>,
    /// The index of refraction on the viewer's side over that on the far side. `None` for a sheet.
    pub(crate) ratio: Option<f32>,
    /// Multiplies the light that comes through.
    pub(crate) tint: Vec3A,
}

/// What is left for smooth glass, which has single directions and so is no lobe.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clear {
    pub(crate) share: f32,
    /// Scales its reflectance. It is zero where the highlight has taken that.
    pub(crate) specular: f32,
}

impl Reflectance {
    fn with_width(self, roughness: f32) -> Highlight<f32> {
        Highlight {
            facing: splat(self.facing),
            grazing: splat(self.grazing),
            width: ggx::width(roughness),
        }
    }
}

impl Bsdf {
    /// As [`Bsdf::new`].
    pub(crate) fn layered(
        normal: Vec3A,
        to_viewer: Vec3A,
        finish: &Finish,
        layers: &Layers,
    ) -> (Bsdf, Extra, Clear) {
        let (cos, mut extra, mut left) = (normal.dot(to_viewer), Extra::default(), 1.0);
        // From inside a solid, its glass has the reflection, and lies before all other layers.
        let inner = layers.glass.filter(|glass| glass.ratio > Some(1.0));
        if inner.is_none() {
            extra.coat = layers.varnish.map(|varnish| varnish.lobe(to_viewer, &mut left));
            extra.sheen = layers.velvet.map(|velvet| velvet.lobe(cos, &mut left));
        }
        let mut reflectances = finish.reflectances();
        if let Some(film) = layers.film {
            reflectances = film.over(reflectances, cos, finish.roughness);
        }
        let split = match layers.grooves {
            Some(grooves) => grooves.albedo(to_viewer, cos, finish.roughness),
            None => highlight::albedo(cos, finish.roughness),
        };
        let dielectric = left * (1.0 - finish.metallic);
        let mut clear = Clear::default();
        if let Some(glass) = inner {
            clear = Clear { share: dielectric * glass.transmission, specular: finish.specular };
        }
        let shares = [dielectric - clear.share, left * finish.metallic];
        let mut gloss = Gloss::new(reflectances, shares, split);
        if let (Some(glass), None) = (layers.glass, inner) {
            clear.share = gloss.passed * glass.transmission;
            gloss.passed -= clear.share;
        }
        if let Some(glass @ Glass { blur: Some(roughness), .. }) = layers.glass {
            glass.add_lobe(std::mem::take(&mut clear), roughness, cos, &mut extra);
        }

        let mut bsdf = Bsdf::glossy(normal, to_viewer, finish, gloss, split);
        extra.stretched = layers.grooves.map(|grooves| {
            let highlight = bsdf.highlight.with_width(finish.roughness);
            let length = ggx::width(grooves.roughness(finish.roughness));
            let lobe = Stretched { highlight, tangent: splat(grooves.tangent), length };
            Weighted { lobe, weight: std::mem::take(&mut bsdf.gloss), sharpness: bsdf.sharpness }
        });
        (bsdf, extra, clear)
    }
}

impl Varnish {
    /// Takes what it reflects from the light that is `left`.
    fn lobe(self, to_viewer: Vec3A, left: &mut f32) -> Weighted<Coat<f32>> {
        let split = highlight::albedo(self.normal.dot(to_viewer), self.roughness);
        let reflectance = Reflectance { facing: Vec3A::splat(0.04), grazing: Vec3A::ONE };
        let reflectance = reflectance.compensated(split).times(Vec3A::splat(self.strength * *left));
        let weight = reflectance.albedo(split).x;
        *left = (*left - weight).max(0.0);
        let lobe =
            Coat { highlight: reflectance.with_width(self.roughness), normal: splat(self.normal) };
        Weighted { lobe, weight, sharpness: Sharpness::of(self.roughness <= POLISHED) }
    }
}

impl Velvet {
    /// Takes what it reflects from the light that is `left`.
    fn lobe(self, cos: f32, left: &mut f32) -> Weighted<Sheen<f32>> {
        let albedo = sheen::albedo(cos, self.roughness);
        let color = self.color * (*left / albedo.max(1.0));
        *left = (*left - color.max_element() * albedo).max(0.0);
        let lobe = Sheen::new(splat(color), self.roughness, cos);
        // Its albedo can be next to nothing where a light still shows on it.
        Weighted { lobe, weight: luminance(color) * albedo.max(0.01), sharpness: Sharpness::Matt }
    }
}

impl Grooves {
    /// The roughness along the tangent.
    fn roughness(self, across: f32) -> f32 {
        (across * across + (1.0 - across * across) * self.strength * self.strength).sqrt().min(1.0)
    }

    fn albedo(self, to_viewer: Vec3A, cos: f32, roughness: f32) -> Vec2 {
        let turn = self.tangent.dot(to_viewer) / (1.0 - cos * cos).max(1e-6).sqrt();
        anisotropy::albedo(cos, turn, roughness, self.roughness(roughness))
    }
}

impl ThinFilm {
    /// The film has one colour for all facets, that of a typical one, so that its albedo is known.
    fn over(self, bases: [Reflectance; 2], cos: f32, roughness: f32) -> [Reflectance; 2] {
        let typical = cos + ((0.5 + 0.5 * cos).sqrt() - cos) * roughness * roughness;
        let film = Film::new(self.ior, self.thickness, typical);
        bases.map(|Reflectance { facing, grazing }| {
            let own = Vec3A::from(film.over(splat(facing)).lane(0));
            let mix = |base: Vec3A| base + (own - base) * self.strength;
            Reflectance { facing: mix(facing), grazing: mix(grazing) }
        })
    }
}

impl Glass {
    fn add_lobe(
        self,
        Clear { share, specular }: Clear,
        roughness: f32,
        cos: f32,
        extra: &mut Extra,
    ) {
        let (through, width, sharpness) =
            (self.tint * share, ggx::width(roughness), Sharpness::Glass);
        match self.ratio {
            Some(ratio) => {
                let lobe =
                    Refraction { through: splat(through), back: share, width, ratio, specular };
                extra.refraction = Some(Weighted { lobe, weight: share, sharpness });
            }
            None => {
                let all: Vector<f32> =
                    splat(through / highlight::albedo(cos, roughness).element_sum());
                let lobe = Sheet { highlight: Highlight { facing: all, grazing: all, width } };
                extra.sheet = Some(Weighted { lobe, weight: luminance(through), sharpness });
            }
        }
    }
}
