//! Shading several samples at once, one in each lane.
//!
//! Only correctly rounded operations are used, so a lane's result is the same at any width and on
//! any back end. All that is generic over lanes is inlined, for the sake of `Isa::run`.

use std::f32::consts::{LN_2, PI};

use glam::{Vec3A, Vec4};
use octaray::Ray;
use octaray_math::{Lanes, Mask, Octet, Rays, Vector};

/// The samples that are shaded together.
pub(crate) const GROUP: usize = 8;

/// Adding this to a small number and taking it away again rounds to an integer.
const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

/// Four values for each lane.
#[inline(always)]
pub(crate) fn by_lane<F: Lanes>(value: impl Fn(usize) -> Vec4) -> [F; 4] {
    if F::WIDTH == 1 {
        let [x, y, z, w] = value(0).to_array();
        return [F::splat(x), F::splat(y), F::splat(z), F::splat(w)];
    }
    let mut rows = [Vec4::ZERO; GROUP];
    for (lane, row) in rows.iter_mut().enumerate().take(F::WIDTH) {
        *row = value(lane);
    }
    let [a, b, c, d, e, f, g, h] = rows;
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

/// A vector and a number for each lane.
#[inline(always)]
pub(crate) fn pairs<F: Lanes>(value: impl Fn(usize) -> Vec4) -> (Vector<F>, F) {
    let [x, y, z, w] = by_lane(value);
    (Vector::new(x, y, z), w)
}

#[inline(always)]
pub(crate) fn vectors<F: Lanes>(value: impl Fn(usize) -> Vec3A) -> Vector<F> {
    pairs(
        #[inline(always)]
        |lane| value(lane).extend(0.0),
    )
    .0
}

/// Eight values for each lane.
#[inline(always)]
pub(crate) fn columns<F: Lanes>(row: impl Fn(usize) -> [f32; 8]) -> [F; 8] {
    let mut rows = [[0.0; 8]; GROUP];
    for (lane, own) in rows.iter_mut().enumerate().take(F::WIDTH) {
        *own = row(lane);
    }
    F::load_columns(&rows)
}

/// The eight values of each lane.
#[inline(always)]
pub(crate) fn rows<F: Octet>(columns: [F; 8]) -> [[f32; 8]; GROUP] {
    let mut rows = [[0.0; 8]; GROUP];
    for (row, own) in rows.iter_mut().zip(F::transpose(columns)) {
        *row = own.to_array();
    }
    rows
}

#[inline(always)]
pub(crate) fn each_ray<F: Octet>(rays: Rays<F>) -> [Ray; GROUP] {
    let Rays { origin: o, direction: d, tmin, tmax } = rays;
    bytemuck::cast(rows([o.x, o.y, o.z, d.x, d.y, d.z, tmin, tmax]))
}

/// The lanes that pass a test.
#[inline(always)]
pub(crate) fn mask<F: Lanes>(test: impl Fn(usize) -> bool) -> F::Mask {
    F::Mask::from_bits((0..F::WIDTH).fold(0, |bits, lane| bits | u32::from(test(lane)) << lane))
}

/// The numbers of the lanes that are set.
#[inline(always)]
pub(crate) fn chosen(lanes: impl Mask) -> impl Iterator<Item = usize> {
    octaray_math::set_bits(lanes.bits()).map(|lane| lane % GROUP)
}

/// The vector of one lane.
#[inline(always)]
pub(crate) fn one<F: Lanes>(vector: &Vector<F>, lane: usize) -> Vec3A {
    vector.lane(lane).into()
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

/// The smaller value, or `b` if either is NaN. Back ends differ in what their own `min` makes of that.
#[inline(always)]
pub(crate) fn least<F: Lanes>(a: F, b: F) -> F {
    F::select(a.lt(b), a, b)
}

/// The larger value, or `b` if either is NaN.
#[inline(always)]
pub(crate) fn most<F: Lanes>(a: F, b: F) -> F {
    F::select(a.gt(b), a, b)
}

/// The value within 0 and 1.
#[inline(always)]
pub(crate) fn saturate<F: Lanes>(value: F) -> F {
    least(positive(value), F::splat(1.0))
}

#[inline(always)]
pub(crate) fn saturate_each<F: Lanes>(Vector { x, y, z }: Vector<F>) -> Vector<F> {
    Vector::new(saturate(x), saturate(y), saturate(z))
}

#[inline(always)]
pub(crate) fn largest<F: Lanes>(Vector { x, y, z }: Vector<F>) -> F {
    most(most(x, y), z)
}

/// The unit vector, or the `fallback` where there is none.
#[inline(always)]
pub(crate) fn normalize_or<F: Lanes>(vector: Vector<F>, fallback: Vector<F>) -> Vector<F> {
    let inverse = F::splat(1.0) / vector.dot(vector).sqrt();
    let is_sound = inverse.gt(F::splat(0.0)) & inverse.lt(F::splat(f32::INFINITY));
    Vector::select(is_sound, vector * inverse, fallback)
}

/// Whether a box may be met by rays that stray from these: by some `width`, and by some `spread` more
/// for each unit of their length.
#[inline(always)]
pub(crate) fn may_meet<F: Lanes>(
    [low, high]: [Vec3A; 2],
    origin: Vector<F>,
    direction: Vector<F>,
    [width, spread]: [f32; 2],
) -> F::Mask {
    let (mut low, mut high) = (splat(low) - origin, splat(high) - origin);
    if width + spread > 0.0 {
        let far = Vector::new(most(-low.x, high.x), most(-low.y, high.y), most(-low.z, high.z));
        let margin = Vector::all(F::splat(width) + F::splat(spread) * far.dot(far).sqrt());
        (low, high) = (low - margin, high + margin);
    }
    let (mut entry, mut exit) = (F::splat(0.0), F::splat(f32::INFINITY));
    for [low, high, rate] in
        [[low.x, high.x, direction.x], [low.y, high.y, direction.y], [low.z, high.z, direction.z]]
    {
        let inverse = F::splat(1.0) / rate;
        entry = most(rate.by_sign(high, low) * inverse, entry);
        exit = least(rate.by_sign(low, high) * inverse, exit);
    }
    entry.le(exit)
}

/// The nearest integer below, for numbers within 2^22 of zero.
#[inline(always)]
pub(crate) fn floor<F: Lanes>(x: F) -> F {
    let near = x + F::splat(ROUNDER) - F::splat(ROUNDER);
    F::select(near.gt(x), near - F::splat(1.0), near)
}

/// Integers from 0 to 2^22, as bit patterns for [`index`].
#[inline(always)]
pub(crate) fn indices<F: Lanes>(whole: F) -> F {
    (whole + F::splat(ROUNDER)).and_bits(F::splat_bits(0x003f_ffff))
}

#[inline(always)]
pub(crate) fn index<F: Lanes>(indices: &F, lane: usize) -> usize {
    indices.lane(lane).to_bits() as usize
}

/// The angle of a point from the X axis, in turns from -1/2 to 1/2, to within 1e-7.
#[inline(always)]
pub(crate) fn bearing<F: Lanes>(x: F, y: F) -> F {
    let (one, across, up) = (F::splat(1.0), x.abs(), y.abs());
    let slope = positive(least(across, up) / most(across, up));
    // Half the angle has a series that converges quickly.
    let (half, mut series) = (slope / (one + (one + slope * slope).sqrt()), F::splat(0.0));
    for term in [-15.0, 13.0, -11.0, 9.0, -7.0, 5.0, -3.0, 1.0] {
        series = series * (half * half) + F::splat(1.0 / (PI * term));
    }
    let angle = F::select(up.gt(across), F::splat(0.25) - series * half, series * half);
    let angle = x.by_sign(F::splat(0.5) - angle, angle);
    y.by_sign(-angle, angle)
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

    #[test]
    fn bearings_agree_with_libm() {
        for angle in (-3141..3142).map(|step| step as f32 / 1000.0) {
            let (y, x) = libm::sincosf(angle);
            assert!((bearing(3.0 * x, 3.0 * y) - angle / (2.0 * PI)).abs() < 2e-7, "{angle}");
        }
        assert_eq!(
            [bearing(0.0, 0.0), floor(-0.25), floor(3.0), floor(3.9)],
            [0.0, -1.0, 3.0, 3.0]
        );
    }
}
