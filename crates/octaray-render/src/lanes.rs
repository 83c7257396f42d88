//! Shading several samples at once, one in each lane.
//!
//! Only correctly rounded operations are used, so a lane's result is the same at any width and on
//! any back end. All that is generic over lanes is inlined, for the sake of `Isa::run`.

use std::f32::consts::LN_2;

use glam::{Vec3A, Vec4};
use octaray_math::{Lanes, Vector};

/// The samples that are shaded together.
pub(crate) const GROUP: usize = 8;

/// Adding this to a small number and taking it away again rounds to an integer.
const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

/// One value for each item of a group. The lanes past a short group repeat its last item.
#[inline(always)]
pub(crate) fn each<'a, T, U>(group: &'a [T], value: impl Fn(&'a T) -> U) -> [U; GROUP] {
    std::array::from_fn(|lane| value(&group[lane.min(group.len() - 1)]))
}

#[inline(always)]
pub(crate) fn vectors<F: Lanes, T>(group: &[T], value: impl Fn(&T) -> Vec3A) -> Vector<F> {
    let [x, y, z, _] = quads(group, |item| value(item).extend(0.0));
    Vector::new(x, y, z)
}

#[inline(always)]
pub(crate) fn quads<F: Lanes, T>(group: &[T], value: impl Fn(&T) -> Vec4) -> [F; 4] {
    let [a, b, c, d, e, f, g, h] = each(group, value);
    let low = glam::Mat4::from_cols(a, b, c, d).transpose();
    let high = glam::Mat4::from_cols(e, f, g, h).transpose();
    let row = |index| [low.col(index).to_array(), high.col(index).to_array()];
    [
        F::load(row(0).as_flattened()),
        F::load(row(1).as_flattened()),
        F::load(row(2).as_flattened()),
        F::load(row(3).as_flattened()),
    ]
}

/// The lanes of a group whose bits are set.
#[inline(always)]
pub(crate) fn chosen<T>(group: &[T], bits: u32) -> impl Iterator<Item = (usize, &T)> {
    octaray_math::set_bits(bits & ((1 << group.len()) - 1)).map(|lane| (lane, &group[lane]))
}

#[inline(always)]
pub(crate) fn splat<F: Lanes>(vector: Vec3A) -> Vector<F> {
    Vector::splat(vector.into())
}

#[inline(always)]
pub(crate) fn normalize<F: Lanes>(vector: Vector<F>) -> Vector<F> {
    vector * (F::splat(1.0) / vector.dot(vector).sqrt())
}

/// The value where it is above zero, and zero elsewhere, NaN included.
#[inline(always)]
pub(crate) fn positive<F: Lanes>(value: F) -> F {
    F::select(value.gt(F::splat(0.0)), value, F::splat(0.0))
}

/// Two to the power of `x`, to six digits, for `x` within 60 of zero. Others count as the nearer end.
#[inline(always)]
pub(crate) fn exp2<F: Lanes>(x: F) -> F {
    let [low, high] = [-60.0, 60.0].map(F::splat);
    let x = F::select(x.gt(low), F::select(x.lt(high), x, high), low);
    // The low bits of this sum are the nearest integer, which goes to the place of an exponent.
    let mut whole = x + F::splat(ROUNDER);
    let rest = (x - (whole - F::splat(ROUNDER))) * F::splat(LN_2);
    for lane in whole.lanes_mut() {
        *lane = f32::from_bits(lane.to_bits().wrapping_add(127) << 23);
    }
    let mut series = F::splat(1.0);
    for term in [6.0, 5.0, 4.0, 3.0, 2.0, 1.0] {
        series = F::splat(1.0) + series * rest * F::splat(1.0 / term);
    }
    series * whole
}

/// The binary logarithm of a number that is not negative, to within a millionth or a rounding. That
/// of zero is -127.
#[inline(always)]
pub(crate) fn log2<F: Lanes>(x: F) -> F {
    let (mut exponent, one) = (x, F::splat(1.0));
    for lane in exponent.lanes_mut() {
        *lane = ((lane.to_bits() >> 23 & 0xff).cast_signed() - 127) as f32;
    }
    let mantissa = x.and_bits(F::splat_bits(0x007f_ffff)).or_bits(one);
    let ratio = (mantissa - one) / (mantissa + one);
    let mut series = F::splat(0.0);
    for term in [11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series * (ratio * ratio) + F::splat(2.0 / (LN_2 * term));
    }
    exponent + series * ratio
}

/// What is left of a number once the nearest lower integer is taken away, give or take 1 at the ends.
#[inline(always)]
pub(crate) fn fraction<F: Lanes>(x: F) -> F {
    x - (x - F::splat(0.5) + F::splat(ROUNDER) - F::splat(ROUNDER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powers_and_logarithms_agree_with_libm() {
        for x in (-5900..5900).map(|step| step as f32 / 100.3) {
            assert!((exp2(x) / libm::exp2f(x) - 1.0).abs() < 1e-6, "{x}");
            assert!((log2(libm::exp2f(x)) - x).abs() < 1e-6 * x.abs().max(1.0), "{x}");
        }
        assert_eq!([exp2(0.0), log2(1.0), log2(0.0), fraction(-7.25)], [1.0, 0.0, -127.0, 0.75]);
    }
}
