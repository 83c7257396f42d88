//! What all lobes have in common.

use octaray_math::{Lanes, Vector};

use crate::lanes::GROUP;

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

/// Lanes that can be made from a value for each.
pub(super) trait Spread<One> {
    fn spread(each: [One; GROUP]) -> Self;
}

impl<F: Lanes> Spread<f32> for F {
    #[inline(always)]
    fn spread(each: [f32; GROUP]) -> F {
        F::load(&each)
    }
}

impl<F: Lanes> Spread<Vector<f32>> for Vector<F> {
    #[inline(always)]
    fn spread(each: [Vector<f32>; GROUP]) -> Self {
        crate::lanes::vectors(&each, |one| one.lane(0).into())
    }
}

/// Declares the parameters of a lobe, for one point or for one in each lane.
macro_rules! parameters {
    ($(#[$about:meta])* $name:ident { $($(#[$meta:meta])* $field:ident: $type:ty,)+ }) => {
        $(#[$about])*
        #[derive(Clone, Copy)]
        pub(super) struct $name<F> { $($(#[$meta])* pub(super) $field: $type,)+ }

        impl<F: Lanes> super::lobe::Spread<$name<f32>> for $name<F> {
            #[inline(always)]
            fn spread(each: [$name<f32>; crate::lanes::GROUP]) -> Self {
                $name { $($field: super::lobe::Spread::spread(each.map(|one| one.$field)),)+ }
            }
        }
    };
}

pub(super) use parameters;
