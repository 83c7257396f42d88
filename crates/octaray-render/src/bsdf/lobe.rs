//! What all lobes have in common.

use octaray_math::{Lanes, Vector};

/// Two unit vectors, on the same side of the surface.
#[derive(Clone, Copy)]
pub(super) struct Axes<F> {
    pub(super) normal: Vector<F>,
    pub(super) to_viewer: Vector<F>,
}

/// What becomes of light from one direction.
#[derive(Clone, Copy)]
pub(crate) struct Scattered<F> {
    /// The BSDF times the cosine.
    pub(crate) value: Vector<F>,
    /// With which that direction is sampled.
    pub(crate) density: F,
}

impl<F: Lanes> Scattered<F> {
    #[inline(always)]
    pub(super) fn none() -> Self {
        Scattered { value: Vector::all(F::splat(0.0)), density: F::splat(0.0) }
    }

    /// Nothing in the other lanes, whatever they held.
    #[inline(always)]
    pub(super) fn only(self, lanes: F::Mask) -> Self {
        let (value, zero) = (Vector::select(lanes, self.value, Self::none().value), F::splat(0.0));
        Scattered { value, density: F::select(lanes, self.density, zero) }
    }

    /// Its part in a mixture that samples it with this `chance`, and leaves it out where that is zero.
    #[inline(always)]
    pub(super) fn share(self, chance: F) -> Self {
        Scattered { density: self.density * chance, ..self }.only(chance.gt(F::splat(0.0)))
    }

    #[inline(always)]
    pub(super) fn and(self, other: Self) -> Self {
        Scattered { value: self.value + other.value, density: self.density + other.density }
    }
}

/// One way in which a surface scatters light.
pub(super) trait Lobe<F: Lanes> {
    /// The response to light from a unit direction.
    fn eval(&self, axes: &Axes<F>, to_light: Vector<F>) -> Scattered<F>;

    /// A unit direction from three uniform numbers, and the lanes in which the lobe has it.
    fn sample(&self, axes: &Axes<F>, u: [F; 3]) -> (Vector<F>, F::Mask);
}
