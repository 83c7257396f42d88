//! Three-dimensional vectors of lanes.

use std::ops::{Add, Mul, Neg, Sub};

use glam::Vec3;

use crate::Lanes;

/// One vector in each lane.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Vector<F> {
    pub x: F,
    pub y: F,
    pub z: F,
}

impl<F: Lanes> Vector<F> {
    /// A vector from its components.
    #[inline(always)]
    pub fn new(x: F, y: F, z: F) -> Self {
        Self { x, y, z }
    }

    /// The vector whose components are all the same.
    #[inline(always)]
    pub fn all(component: F) -> Self {
        Self::new(component, component, component)
    }

    /// The same vector in every lane.
    #[inline(always)]
    pub fn splat(vector: Vec3) -> Self {
        Self::new(F::splat(vector.x), F::splat(vector.y), F::splat(vector.z))
    }

    /// The vector in one lane.
    #[inline(always)]
    pub fn lane(&self, index: usize) -> Vec3 {
        Vec3::new(self.x.lane(index), self.y.lane(index), self.z.lane(index))
    }

    /// The dot product, summed from x to z.
    #[inline(always)]
    pub fn dot(self, other: Self) -> F {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// `self.dot(other) + addend`, with the rounding of [`Lanes::loose_mul_add`].
    #[inline(always)]
    pub fn loose_dot_add(self, other: Self, addend: F) -> F {
        let sum = self.x.loose_mul_add(other.x, addend);
        self.z.loose_mul_add(other.z, self.y.loose_mul_add(other.y, sum))
    }

    /// `self * factor + addend` by components, with the rounding of [`Lanes::loose_mul_add`].
    #[inline(always)]
    pub fn loose_mul_add(self, factor: Self, addend: Self) -> Self {
        Self::new(
            self.x.loose_mul_add(factor.x, addend.x),
            self.y.loose_mul_add(factor.y, addend.y),
            self.z.loose_mul_add(factor.z, addend.z),
        )
    }

    /// The cross product.
    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    /// The magnitude of each component.
    #[inline(always)]
    pub fn abs(self) -> Self {
        Self::new(self.x.abs(), self.y.abs(), self.z.abs())
    }

    /// [`Lanes::select`] by components.
    #[inline(always)]
    pub fn select(mask: F::Mask, if_true: Self, if_false: Self) -> Self {
        Self::new(
            F::select(mask, if_true.x, if_false.x),
            F::select(mask, if_true.y, if_false.y),
            F::select(mask, if_true.z, if_false.z),
        )
    }

    /// [`Lanes::by_sign`] by components.
    #[inline(always)]
    pub fn by_sign(self, if_negative: Self, otherwise: Self) -> Self {
        Self::new(
            self.x.by_sign(if_negative.x, otherwise.x),
            self.y.by_sign(if_negative.y, otherwise.y),
            self.z.by_sign(if_negative.z, otherwise.z),
        )
    }

    /// [`Lanes::swap_neighbours`] by components.
    #[inline(always)]
    pub fn swap_neighbours(self) -> Self {
        Self::new(self.x.swap_neighbours(), self.y.swap_neighbours(), self.z.swap_neighbours())
    }

    /// The sum of the components' magnitudes.
    #[inline(always)]
    pub fn sum_norm(self) -> F {
        self.x.abs() + self.y.abs() + self.z.abs()
    }

    /// The largest of the components' magnitudes.
    #[inline(always)]
    pub fn max_norm(self) -> F {
        self.x.abs().max(self.y.abs()).max(self.z.abs())
    }
}

macro_rules! by_components {
    ($($operator:ident $name:ident;)*) => {$(
        impl<F: Lanes> $operator for Vector<F> {
            type Output = Self;

            #[inline(always)]
            fn $name(self, other: Self) -> Self {
                Self::new(self.x.$name(other.x), self.y.$name(other.y), self.z.$name(other.z))
            }
        }
    )*};
}

by_components! {
    Add add;
    Sub sub;
    Mul mul;
}

impl<F: Lanes> Mul<F> for Vector<F> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: F) -> Self {
        self * Self::all(factor)
    }
}

impl<F: Lanes> Neg for Vector<F> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}
