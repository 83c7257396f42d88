//! A clear coat: a second highlight, with a normal of its own.

use octaray_math::{Lanes, Vector};

use super::highlight::Highlight;
use super::lobe::{Axes, Lobe, Scattered};

#[derive(Clone, Copy)]
pub(super) struct Coat<F> {
    pub(super) highlight: Highlight<F>,
    /// It faces the viewer.
    pub(super) normal: Vector<F>,
}

impl<F: Lanes> Lobe<F> for Coat<F> {
    #[inline(always)]
    fn eval(&self, axes: &Axes<F>, to_light: Vector<F>) -> Scattered<F> {
        self.highlight.eval(&Axes { normal: self.normal, ..*axes }, to_light)
    }

    #[inline(always)]
    fn sample(&self, axes: &Axes<F>, u: [F; 3]) -> (Vector<F>, F::Mask) {
        self.highlight.sample(&Axes { normal: self.normal, ..*axes }, u)
    }
}
