//! A quick rejection without a branch, for one ray against several triangles.
//!
//! A shear makes the ray a coordinate axis, as in Woop, Benthin and Wald, "Watertight Ray/Triangle
//! Intersection" (2013), which leaves a test in the plane.

use octaray_math::{Lanes, Mask, ROUNDOFF, Rays, Vector, power_of_two};

/// What [`screen`] needs of each ray: three axes as integers, with the direction's largest last,
/// the origin along them, and two slopes.
#[inline(always)]
pub fn shear<F: Lanes>(rays: &Rays<F>) -> [F; 8] {
    let size = rays.direction.abs();
    let (x_last, y_last) = (size.x.ge(size.y.max(size.z)), size.y.ge(size.z));
    let numbers = Vector::new(F::splat_bits(0), F::splat_bits(1), F::splat_bits(2));
    let (axes, origin) = (turn(numbers, x_last, y_last), turn(rays.origin, x_last, y_last));
    let direction = turn(rays.direction, x_last, y_last);
    let (slope_x, slope_y) = (-direction.x / direction.z, -direction.y / direction.z);
    [axes.x, axes.y, axes.z, origin.x, origin.y, origin.z, slope_x, slope_y]
}

#[inline(always)]
fn turn<F: Lanes>(Vector { x, y, z }: Vector<F>, x_last: F::Mask, y_last: F::Mask) -> Vector<F> {
    let last = F::select(x_last, x, F::select(y_last, y, z));
    Vector::new(F::select(x_last, y, x), F::select(x_last | y_last, z, y), last)
}

/// The axes in which [`screen`] wants its corners.
#[inline(always)]
pub fn shear_axes(shear: &[f32; 8]) -> [usize; 3] {
    [shear[0].to_bits() as usize, shear[1].to_bits() as usize, shear[2].to_bits() as usize]
}

/// One bit for each triangle that a ray's line may meet. It only ever errs towards a hit.
#[inline(always)]
pub fn screen<F: Lanes>(shear: &[f32; 8], corners: [Vector<F>; 3]) -> u32 {
    let origin = Vector::splat([shear[3], shear[4], shear[5]].into());
    let (slope_x, slope_y, zero) = (F::splat(shear[6]), F::splat(shear[7]), F::splat(0.0));
    let (mut x, mut y, mut across, mut along) = ([zero; 3], [zero; 3], [zero; 3], [zero; 3]);
    for (index, corner) in corners.into_iter().enumerate() {
        let way = corner - origin;
        x[index] = way.z.loose_mul_add(slope_x, way.x);
        y[index] = way.z.loose_mul_add(slope_y, way.y);
        (across[index], along[index]) = (x[index].abs().max(y[index].abs()), way.z.abs());
    }
    let u = x[1].loose_mul_add(y[2], -(y[1] * x[2]));
    let v = x[2].loose_mul_add(y[0], -(y[2] * x[0]));
    let w = x[0].loose_mul_add(y[1], -(y[0] * x[1]));

    let across = across[0].max(across[1]).max(across[2]);
    let along = along[0].max(along[1]).max(along[2]);
    let terms = (across + along) * along.loose_mul_add(F::splat(2.0 * ROUNDOFF), across);
    let error = terms.loose_mul_add(F::splat(17.0 * ROUNDOFF), F::splat(power_of_two(-120)));
    !(u.min(v).min(w).lt(-error) & u.max(v).max(w).gt(error)).bits()
}
