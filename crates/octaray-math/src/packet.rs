//! Rays and hits in lanes.

use crate::{Lanes, Mask, Ray, Vector};

/// One [`Ray`] in each lane.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Rays<F> {
    pub origin: Vector<F>,
    pub direction: Vector<F>,
    pub tmin: F,
    pub tmax: F,
}

impl<F: Lanes> Rays<F> {
    /// The same ray in every lane.
    #[inline(always)]
    pub fn splat(ray: &Ray) -> Self {
        Self {
            origin: Vector::splat(ray.origin),
            direction: Vector::splat(ray.direction),
            tmin: F::splat(ray.tmin),
            tmax: F::splat(ray.tmax),
        }
    }

    /// The first rays of a slice. Lanes beyond its end hold rays that are not [valid](Self::valid).
    #[inline(always)]
    pub fn load(rays: &[Ray]) -> Self {
        let mut rows: &[[f32; 8]] = bytemuck::cast_slice(rays);
        let mut padded;
        if rows.len() < F::WIDTH {
            padded = [[0.0; 8]; 8];
            padded[..rows.len()].copy_from_slice(rows);
            rows = &padded;
        }
        let [ox, oy, oz, dx, dy, dz, tmin, tmax] = F::load_columns(rows);
        Self { origin: Vector::new(ox, oy, oz), direction: Vector::new(dx, dy, dz), tmin, tmax }
    }

    /// The ray in one lane.
    #[inline(always)]
    pub fn lane(&self, index: usize) -> Ray {
        Ray {
            origin: self.origin.lane(index),
            direction: self.direction.lane(index),
            tmin: self.tmin.lane(index),
            tmax: self.tmax.lane(index),
        }
    }

    /// The lanes whose rays can hit something.
    #[inline(always)]
    pub fn valid(&self) -> F::Mask {
        let zero = F::splat(0.0);
        // Zero times a finite number is zero, and times any other is NaN.
        let origin = self.origin.loose_dot_add(Vector::new(zero, zero, zero), zero);
        let direction = self.direction.loose_dot_add(Vector::new(zero, zero, zero), zero);
        origin.eq(direction) & self.direction.max_norm().gt(zero) & self.tmin.le(self.tmax)
    }

    /// The lanes in which `t` is within the ray's limits.
    #[inline(always)]
    pub fn spans(&self, t: F) -> F::Mask {
        self.tmin.le(t) & t.le(self.tmax)
    }
}

/// The result of an intersection test in each lane.
#[derive(Clone, Copy)]
pub struct Hits<F: Lanes> {
    /// The lanes with a hit. The other fields mean nothing elsewhere.
    pub found: F::Mask,
    /// The ray's parameter at the hit.
    pub t: F,
    /// The first surface coordinate.
    pub u: F,
    /// The second surface coordinate.
    pub v: F,
}

impl<F: Lanes> Hits<F> {
    /// A miss in every lane.
    #[inline(always)]
    pub fn none() -> Self {
        let zero = F::splat(0.0);
        Self { found: F::Mask::from_bits(0), t: zero, u: zero, v: zero }
    }
}
