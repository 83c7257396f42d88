//! Light through a rough sheet without thickness: a highlight, mirrored to the other side.

use octaray_math::{Lanes, Vector};

use super::highlight::Highlight;
use super::lobe::{Axes, Lobe, Scattered};

#[derive(Clone, Copy)]
pub(super) struct Sheet<F> {
    pub(super) highlight: Highlight<F>,
}

#[inline(always)]
fn mirrored<F: Lanes>(axes: &Axes<F>, direction: Vector<F>) -> Vector<F> {
    direction - axes.normal * (F::splat(2.0) * axes.normal.dot(direction))
}

impl<F: Lanes> Lobe<F> for Sheet<F> {
    #[inline(always)]
    fn eval(&self, axes: &Axes<F>, to_light: Vector<F>) -> Scattered<F> {
        self.highlight.eval(axes, mirrored(axes, to_light))
    }

    #[inline(always)]
    fn sample(&self, axes: &Axes<F>, u: [F; 3]) -> (Vector<F>, F::Mask) {
        let (direction, is_valid) = self.highlight.sample(axes, u);
        (mirrored(axes, direction), is_valid)
    }
}
