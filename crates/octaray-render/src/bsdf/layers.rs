//! Stacking the layers of a material into lobes, from the top down.

use octaray_math::{Lanes, Mask, Vector};

use super::anisotropy::{self, Stretched};
use super::coat::Coat;
use super::extra::Extra;
use super::highlight::{self, Highlight};
use super::iridescence::Film;
use super::lobe::Axes;
use super::member::{Sharpness, Weighted};
use super::refraction::Refraction;
use super::sheen::{self, Sheen};
use super::sheet::Sheet;
use super::{Bsdf, Finish, Gloss, POLISHED, Reflectance, ggx};
use crate::lanes::{largest, least, most, positive};
use crate::warp::luminances;

/// What a material has at a point beyond its [`Finish`]. Shares and roughnesses are from 0 to 1.
#[derive(Clone, Copy)]
pub(crate) struct Layers<F> {
    pub(crate) varnish: Option<Varnish<F>>,
    pub(crate) velvet: Option<Velvet<F>>,
    pub(crate) grooves: Option<Grooves<F>>,
    pub(crate) film: Option<ThinFilm<F>>,
    pub(crate) glass: Option<Glass<F>>,
}

impl<F> Layers<F> {
    pub(crate) const NONE: Self =
        Layers { varnish: None, velvet: None, grooves: None, film: None, glass: None };
}

#[derive(Clone, Copy)]
pub(crate) struct Varnish<F> {
    pub(crate) strength: F,
    pub(crate) roughness: F,
    /// It faces the viewer.
    pub(crate) normal: Vector<F>,
}

#[derive(Clone, Copy)]
pub(crate) struct Velvet<F> {
    pub(crate) color: Vector<F>,
    pub(crate) roughness: F,
}

#[derive(Clone, Copy)]
pub(crate) struct Grooves<F> {
    pub(crate) strength: F,
    /// Across them: of unit length, and at right angles to the normal.
    pub(crate) tangent: Vector<F>,
}

#[derive(Clone, Copy)]
pub(crate) struct ThinFilm<F> {
    pub(crate) strength: F,
    pub(crate) ior: F,
    /// In nanometres.
    pub(crate) thickness: F,
}

#[derive(Clone, Copy)]
pub(crate) struct Glass<F> {
    /// The share of the dielectric that is glass.
    pub(crate) transmission: F,
    /// The roughness of what is seen through it. It is zero where that is sharp.
    pub(crate) blur: F,
    /// The index of refraction on the viewer's side over that on the far side. `None` for a sheet.
    pub(crate) ratio: Option<F>,
    /// Multiplies the light that comes through.
    pub(crate) tint: Vector<F>,
}

/// What is left for smooth glass, which has single directions and so is no lobe.
#[derive(Clone, Copy)]
pub(crate) struct Clear<F> {
    pub(crate) share: F,
    /// Scales its reflectance. It is zero where the highlight has taken that.
    pub(crate) specular: F,
}

impl<F: Lanes> Bsdf<F> {
    /// As [`Bsdf::new`].
    #[inline(always)]
    pub(crate) fn layered(
        normal: Vector<F>,
        to_viewer: Vector<F>,
        finish: &Finish<F>,
        layers: &Layers<F>,
    ) -> (Self, Extra<F>, Clear<F>) {
        let (one, zero, cos) = (F::splat(1.0), F::splat(0.0), normal.dot(to_viewer));
        let (mut extra, mut left, mut transmission, mut ratio) = (Extra::NONE, one, zero, one);
        if let Some(glass) = &layers.glass {
            (transmission, ratio) = (glass.transmission, glass.ratio.unwrap_or(one));
        }
        // From inside a solid, its glass has the reflection, and lies before all other layers.
        let is_inner = ratio.gt(one) & transmission.gt(zero);
        let outer = F::select(is_inner, zero, one);
        if let Some(varnish) = layers.varnish {
            let varnish = Varnish { strength: varnish.strength * outer, ..varnish };
            extra.coat = Some(varnish.lobe(to_viewer, &mut left));
        }
        if let Some(velvet) = layers.velvet {
            extra.sheen =
                Some(Velvet { color: velvet.color * outer, ..velvet }.lobe(cos, &mut left));
        }
        let mut reflectances = finish.reflectances();
        if let Some(film) = layers.film {
            reflectances = film.over(reflectances, cos, finish.roughness);
        }
        let split = match layers.grooves {
            Some(grooves) => grooves.albedo(to_viewer, cos, finish.roughness),
            None => highlight::albedo(cos, finish.roughness),
        };
        let dielectric = left * (one - finish.metallic);
        let before = F::select(is_inner, dielectric * transmission, zero);
        let mut gloss =
            Gloss::new(reflectances, [dielectric - before, left * finish.metallic], split);
        let under = gloss.passed * transmission * outer;
        gloss.passed = gloss.passed - under;
        let mut clear = Clear { share: before + under, specular: finish.specular * (one - outer) };
        if let Some(glass) = layers.glass {
            glass.take_blurred(&mut clear, cos, &mut extra);
        }

        let mut bsdf = Bsdf::glossy(Axes { normal, to_viewer }, finish, gloss, split);
        if let Some(grooves) = layers.grooves
            && let Some(Weighted { lobe, weight, sharpness }) = bsdf.highlight.take()
        {
            let length = ggx::width(grooves.roughness(finish.roughness));
            let lobe = Stretched { highlight: lobe, tangent: grooves.tangent, length };
            extra.stretched = Some(Weighted { lobe, weight, sharpness });
        }
        (bsdf, extra, clear)
    }
}

impl<F: Lanes> Varnish<F> {
    /// Takes what it reflects from the light that is `left`.
    #[inline(always)]
    fn lobe(self, to_viewer: Vector<F>, left: &mut F) -> Weighted<Coat<F>, F> {
        let split = highlight::albedo(self.normal.dot(to_viewer), self.roughness);
        let (facing, grazing) = (Vector::all(F::splat(0.04)), Vector::all(F::splat(1.0)));
        let reflectance = Reflectance { facing, grazing }.compensated(split);
        let reflectance = reflectance.times(Vector::all(self.strength * *left));
        let weight = reflectance.albedo(split).x;
        *left = positive(*left - weight);
        let lobe =
            Coat { highlight: reflectance.with_roughness(self.roughness), normal: self.normal };
        Weighted { lobe, weight, sharpness: Sharpness::of(self.roughness.le(F::splat(POLISHED))) }
    }
}

impl<F: Lanes> Velvet<F> {
    /// Takes what it reflects from the light that is `left`.
    #[inline(always)]
    fn lobe(self, cos: F, left: &mut F) -> Weighted<Sheen<F>, F> {
        let albedo = sheen::albedo(cos, self.roughness);
        let color = self.color * (*left / most(albedo, F::splat(1.0)));
        *left = positive(*left - largest(color) * albedo);
        // Its albedo can be next to nothing where a light still shows on it.
        let weight = luminances(color) * most(albedo, F::splat(0.01));
        let lobe = Sheen::new(color, self.roughness, cos);
        Weighted { lobe, weight, sharpness: Sharpness::Matt.rank() }
    }
}

impl<F: Lanes> Grooves<F> {
    /// The roughness along the tangent.
    #[inline(always)]
    fn roughness(self, across: F) -> F {
        let (one, width) = (F::splat(1.0), across * across);
        least((width + (one - width) * self.strength * self.strength).sqrt(), one)
    }

    #[inline(always)]
    fn albedo(self, to_viewer: Vector<F>, cos: F, roughness: F) -> [F; 2] {
        let sin = most(F::splat(1.0) - cos * cos, F::splat(1e-6)).sqrt();
        anisotropy::albedo(
            cos,
            self.tangent.dot(to_viewer) / sin,
            roughness,
            self.roughness(roughness),
        )
    }
}

impl<F: Lanes> ThinFilm<F> {
    /// The film has one colour for all facets, that of a typical one, so that its albedo is known.
    #[inline(always)]
    fn over(self, mut bases: [Reflectance<F>; 2], cos: F, roughness: F) -> [Reflectance<F>; 2] {
        let half = F::splat(0.5);
        let typical = cos + ((half + half * cos).sqrt() - cos) * roughness * roughness;
        let film = Film::new(self.ior, self.thickness, typical);
        for Reflectance { facing, grazing } in &mut bases {
            let own = film.over(*facing);
            *facing = *facing + (own - *facing) * self.strength;
            *grazing = *grazing + (own - *grazing) * self.strength;
        }
        bases
    }
}

impl<F: Lanes> Glass<F> {
    /// Makes a lobe of what is `clear`, where it blurs.
    #[inline(always)]
    fn take_blurred(self, clear: &mut Clear<F>, cos: F, extra: &mut Extra<F>) {
        let is_blurred = self.blur.gt(F::splat(0.0));
        if !is_blurred.any() {
            return;
        }
        let (share, specular) = (F::select(is_blurred, clear.share, F::splat(0.0)), clear.specular);
        clear.share = clear.share - share;
        let (through, width) = (self.tint * share, ggx::width(self.blur));
        let sharpness = Sharpness::Glass.rank();
        match self.ratio {
            Some(ratio) => {
                let lobe = Refraction { through, back: share, width, ratio, specular };
                extra.refraction = Some(Weighted { lobe, weight: share, sharpness });
            }
            None => {
                let [facing, grazing] = highlight::albedo(cos, self.blur);
                let all = through * (F::splat(1.0) / (facing + grazing));
                let lobe = Sheet { highlight: Highlight { facing: all, grazing: all, width } };
                extra.sheet = Some(Weighted { lobe, weight: luminances(through), sharpness });
            }
        }
    }

    #[inline(always)]
    pub(crate) fn lane(&self, lane: usize) -> Glass<f32> {
        Glass {
            transmission: self.transmission.lane(lane),
            blur: self.blur.lane(lane),
            ratio: self.ratio.as_ref().map(|ratio| ratio.lane(lane)),
            tint: Vector::splat(self.tint.lane(lane)),
        }
    }
}
