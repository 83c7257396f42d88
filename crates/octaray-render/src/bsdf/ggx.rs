//! The GGX distribution of facets.

use std::f32::consts::PI;

use octaray_math::{Lanes, Vector};

use super::lobe::Axes;
use crate::lanes::{most, normalize, positive};
use crate::warp::{basis, circles};

/// Narrower highlights than this are lost to f32.
const MIN_WIDTH: f32 = 1e-3;

/// The width, alpha, for a roughness.
#[inline(always)]
pub(super) fn width<F: Lanes>(roughness: F) -> F {
    most(roughness * roughness, F::splat(MIN_WIDTH))
}

/// Half the density of facets with the unit normal `half`.
#[inline(always)]
pub(super) fn half_density<F: Lanes>(normal: Vector<F>, half: Vector<F>, width: F) -> F {
    // The sine from the cross product keeps its digits inside a narrow highlight.
    let (cos, sin, width2) = (normal.dot(half), normal.cross(half), width * width);
    let spread = cos * cos * width2 + sin.dot(sin);
    width2 / (F::splat(2.0 * PI) * spread * spread)
}

/// The mean of this and the cosine is the area that facets show to a direction.
#[inline(always)]
pub(super) fn slant<F: Lanes>(cos: F, width: F) -> F {
    (width * width + (F::splat(1.0) - width * width) * cos * cos).sqrt()
}

/// The normal, of any length, of a facet that the viewer sees (Dupuy and Benyoub, "Sampling Visible
/// GGX Normals with Spherical Caps", 2023). `x` and `y` are the tangents times their widths.
#[inline(always)]
pub(super) fn visible_between<F: Lanes>(
    axes: &Axes<F>,
    [x, y]: [Vector<F>; 2],
    u: F,
    v: F,
) -> Vector<F> {
    let (&Axes { normal, to_viewer }, [across, up], one) = (axes, circles(v), F::splat(1.0));
    let view = normalize(Vector::new(x.dot(to_viewer), y.dot(to_viewer), normal.dot(to_viewer)));
    let height = (one - u) * (one + view.z) - view.z;
    let radius = positive(one - height * height).sqrt();
    x * (across * radius + view.x) + y * (up * radius + view.y) + normal * (height + view.z)
}

/// The same with one width.
#[inline(always)]
pub(super) fn visible<F: Lanes>(axes: &Axes<F>, width: F, u: F, v: F) -> Vector<F> {
    let [x, y] = basis(axes.normal);
    visible_between(axes, [x * width, y * width], u, v)
}

/// The reflection off a facet whose normal has any length, and whether it stays above the surface.
#[inline(always)]
pub(super) fn reflect<F: Lanes>(axes: &Axes<F>, half: Vector<F>) -> (Vector<F>, F::Mask) {
    let to_light =
        half * (F::splat(2.0) * half.dot(axes.to_viewer) / half.dot(half)) - axes.to_viewer;
    (to_light, axes.normal.dot(to_light).gt(F::splat(0.0)))
}
