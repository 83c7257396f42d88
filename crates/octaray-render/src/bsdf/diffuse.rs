//! The Lambertian lobe.

use std::f32::consts::FRAC_1_PI;

use octaray_math::{Lanes, Vector};

use super::lobe::{Axes, Lobe, Scattered};
use crate::lanes::positive;
use crate::warp::cosines;

/// Its albedo.
pub(super) struct Diffuse<F>(pub(super) Vector<F>);

impl<F: Lanes> Lobe<F> for Diffuse<F> {
    #[inline(always)]
    fn eval(&self, axes: &Axes<F>, to_light: Vector<F>) -> Scattered<F> {
        let density = positive(axes.normal.dot(to_light)) * F::splat(FRAC_1_PI);
        Scattered { value: self.0 * density, density }
    }

    #[inline(always)]
    fn sample(&self, axes: &Axes<F>, [u, v, _]: [F; 3]) -> (Vector<F>, F::Mask) {
        (cosines(axes.normal, u, v), u.lt(F::splat(1.0)))
    }
}
