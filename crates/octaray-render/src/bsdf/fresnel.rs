//! How much a smooth boundary reflects.

use octaray_math::Lanes;

use crate::lanes::positive;

/// Schlick's share of the grazing reflectance.
#[inline(always)]
pub(super) fn schlick<F: Lanes>(cos: F) -> F {
    let away = positive(F::splat(1.0) - cos);
    (away * away) * (away * away) * away
}

/// The reflectance for unpolarised light, and the cosine of the refracted ray by Snell's law.
///
/// `ratio` is the index of refraction on the ray's side over that on the far side. `specular` scales
/// the reflectance, but for total internal reflection, where the cosine is zero.
#[inline(always)]
pub(crate) fn dielectric<F: Lanes>(cos: F, ratio: F, specular: F) -> [F; 2] {
    let one = F::splat(1.0);
    let beyond = positive(one - ratio * ratio * (one - cos * cos)).sqrt();
    let across = (ratio * cos - beyond) / (ratio * cos + beyond);
    let along = (cos - ratio * beyond) / (cos + ratio * beyond);
    let partial = (across * across + along * along) * F::splat(0.5) * specular;
    [F::select(beyond.gt(F::splat(0.0)), partial, one), beyond]
}
