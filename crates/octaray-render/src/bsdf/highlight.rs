//! Reflection off GGX facets with height-correlated masking, as in the glTF 2 specification.

use glam::Vec3A;
use octaray_math::{Lanes, Vector};

use super::albedo::{Albedos, integrate};
use super::lobe::{Axes, Lobe, Scattered};
use super::{fresnel, ggx};
use crate::lanes::{normalize, splat};

#[derive(Clone, Copy)]
pub(super) struct Highlight<F> {
    /// The reflectance head-on and at grazing angles.
    pub(super) facing: Vector<F>,
    pub(super) grazing: Vector<F>,
    pub(super) width: F,
}

/// The albedo, split into the factors of the facing and the grazing reflectance.
#[inline(always)]
pub(super) fn albedo<F: Lanes>(cos: F, roughness: F) -> [F; 2] {
    static TABLE: Albedos<1, 33, 33> =
        Albedos::new(|cos, [roughness]| integrate(&Highlight::split(roughness), cos));
    TABLE.at(cos, [roughness])
}

impl Highlight<f32> {
    /// Red head-on and green at grazing angles, which keeps the two parts of its albedo apart.
    pub(super) fn split(roughness: f32) -> Self {
        Highlight {
            facing: splat(Vec3A::X),
            grazing: splat(Vec3A::Y),
            width: ggx::width(roughness),
        }
    }
}

impl<F: Lanes> Highlight<F> {
    /// The response of facets with the normal `half`, given half their density, and the
    /// [slants](ggx::slant) of the viewer and the light.
    #[inline(always)]
    pub(super) fn response(
        &self,
        axes: &Axes<F>,
        to_light: Vector<F>,
        (half, half_density): (Vector<F>, F),
        [slant_viewer, slant_light]: [F; 2],
    ) -> Scattered<F> {
        let (cos_viewer, cos_light) = (axes.normal.dot(axes.to_viewer), axes.normal.dot(to_light));
        let grazing = fresnel::schlick(half.dot(axes.to_viewer));
        let reflectance = self.facing + (self.grazing - self.facing) * grazing;
        let value =
            half_density * cos_light / (cos_light * slant_viewer + cos_viewer * slant_light);
        Scattered {
            value: reflectance * value,
            density: half_density / (cos_viewer + slant_viewer),
        }
        .only(cos_light.gt(F::splat(0.0)))
    }
}

impl<F: Lanes> Lobe<F> for Highlight<F> {
    #[inline(always)]
    fn eval(&self, axes: &Axes<F>, to_light: Vector<F>) -> Scattered<F> {
        let (&Axes { normal, to_viewer }, width) = (axes, self.width);
        let half = normalize(to_viewer + to_light);
        let slants =
            [ggx::slant(normal.dot(to_viewer), width), ggx::slant(normal.dot(to_light), width)];
        self.response(axes, to_light, (half, ggx::half_density(normal, half, width)), slants)
    }

    #[inline(always)]
    fn sample(&self, axes: &Axes<F>, [u, v, _]: [F; 3]) -> (Vector<F>, F::Mask) {
        ggx::reflect(axes, ggx::visible(axes, self.width, u, v))
    }
}
