//! Interval arithmetic (Moore 1966) with outward rounding.

use std::ops::{Add, Mul, Neg, Sub};

use wide::f64x2;

/// The real numbers from `lo` to `hi`.
///
/// It is stored as `[-lo, hi]`, so that outwards is upwards at both ends and one instruction
/// serves both. The ends are always finite: `f64::MAX` stands for infinity, and no NaN arises.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Interval(f64x2);

#[inline(always)]
fn pair(first: f64, second: f64) -> f64x2 {
    f64x2::from([first, second])
}

#[inline(always)]
fn swapped(ends: f64x2) -> f64x2 {
    let [first, second] = ends.to_array();
    pair(second, first)
}

/// `base` to the power `n` by squaring, which unlike `f64::powi` rounds alike on every platform.
#[inline]
pub(super) fn integer_power(mut base: f64, mut n: u32) -> f64 {
    let mut result = 1.0;
    loop {
        if n & 1 == 1 {
            result *= base;
        }
        n >>= 1;
        if n == 0 {
            return result;
        }
        base *= base;
    }
}

/// The power of the magnitude, with the sign of the base.
pub(super) fn odd_power(base: f64, exponent: f64) -> f64 {
    libm::pow(base.abs(), exponent).copysign(base)
}

impl Interval {
    #[inline(always)]
    pub fn new(lo: f64, hi: f64) -> Self {
        Self(pair(-lo, hi))
    }

    #[inline(always)]
    pub fn point(value: f64) -> Self {
        Self::new(value, value)
    }

    #[inline]
    pub fn entire() -> Self {
        Self::new(f64::MIN, f64::MAX)
    }

    #[inline(always)]
    pub fn lo(self) -> f64 {
        -self.0.to_array()[0]
    }

    #[inline(always)]
    pub fn hi(self) -> f64 {
        self.0.to_array()[1]
    }

    /// Encloses the exact ends, given that each is off by at most `ulps` units in the last place.
    /// The allowance is relative, so an exact zero stays exact.
    #[inline(always)]
    fn rounded(self, ulps: f64) -> Self {
        let ends = self.0.fast_max(f64x2::splat(f64::MIN));
        let error = ends.abs() * f64x2::splat(ulps * f64::EPSILON);
        Self((ends + error).fast_min(f64x2::splat(f64::MAX)))
    }

    #[inline]
    pub fn contains_zero(self) -> bool {
        self.lo() <= 0.0 && self.hi() >= 0.0
    }

    #[inline]
    pub fn middle(self) -> f64 {
        0.5 * self.lo() + 0.5 * self.hi()
    }

    #[inline]
    pub fn width(self) -> f64 {
        self.hi() - self.lo()
    }

    #[inline(always)]
    pub fn hull(self, other: Self) -> Self {
        Self(self.0.fast_max(other.0))
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        -(-self).max(-other)
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self::new(Self(self.0.fast_min(other.0)).lo(), self.hull(other).hi())
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.max(-self).not_negative()
    }

    #[inline(always)]
    fn not_negative(self) -> Self {
        Self(self.0.fast_min(pair(-0.0, f64::MAX)))
    }

    #[inline(always)]
    pub fn scaled(self, factor: f64) -> Self {
        let ends = self.0 * f64x2::splat(factor);
        Self(ends.fast_max(-swapped(ends))).rounded(1.0)
    }

    /// One over every member but zero.
    #[inline]
    pub fn recip(self) -> Self {
        let (lo, hi) = (self.lo(), self.hi());
        let inverse = if lo > 0.0 || hi < 0.0 {
            Self(f64x2::splat(-1.0) / swapped(self.0))
        } else if lo == 0.0 && hi > 0.0 {
            Self::new(1.0 / hi, f64::MAX)
        } else if hi == 0.0 && lo < 0.0 {
            Self::new(f64::MIN, 1.0 / lo)
        } else {
            Self::entire()
        };
        inverse.rounded(1.0)
    }

    #[inline(always)]
    pub fn square(self) -> Self {
        let ends = self.abs().0;
        Self(ends * ends.abs()).rounded(1.0)
    }

    #[inline]
    pub fn powi(self, n: u32) -> Self {
        let base = if n.is_multiple_of(2) { self.abs() } else { self };
        Self::new(integer_power(base.lo(), n), integer_power(base.hi(), n)).rounded(f64::from(n))
    }

    /// The power of the members that are not negative, of which there must be one.
    pub fn powf(self, exponent: f64) -> Self {
        let base = self.not_negative();
        let [a, b] = [base.lo(), base.hi()].map(|end| libm::pow(end, exponent));
        Self::new(a.min(b), a.max(b)).rounded(2.0)
    }

    /// [`odd_power`] with a positive exponent, which only rises.
    pub fn odd_pow(self, exponent: f64) -> Self {
        Self::new(odd_power(self.lo(), exponent), odd_power(self.hi(), exponent)).rounded(2.0)
    }

    /// The root of the members that are not negative, of which there must be one.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(self.not_negative().0.abs().sqrt() * pair(-1.0, 1.0)).rounded(1.0)
    }

    pub fn exp(self) -> Self {
        Self::new(libm::exp(self.lo()), libm::exp(self.hi())).rounded(2.0)
    }

    /// The logarithm of the positive members, of which there must be one.
    pub fn ln(self) -> Self {
        Self::new(libm::log(self.not_negative().lo()), libm::log(self.hi())).rounded(2.0)
    }

    /// Sine and cosine by the addition theorems about the middle, which takes one library call
    /// and no search for extrema: within `r` of zero, `|sin| <= r` and `cos >= 1 - r^2 / 2`.
    pub fn sin_cos(self) -> (Self, Self) {
        let unit = Self::new(-1.0, 1.0);
        let middle = self.middle();
        let radius = Self(self.0 - Self::point(middle).0).abs().hi();
        if radius >= 2.0 {
            return (unit, unit);
        }
        let (least_cos, most_sin) = (1.0 - 0.5 * radius * radius, radius.min(1.0));
        let enclose = |value: f64, slope: f64| {
            let swing = slope.abs() * most_sin;
            let spread = swing + 4.0 * f64::EPSILON * (value.abs() + swing);
            let bent = Self::point(value).hull(Self::point(value * least_cos));
            Self((bent.0 + f64x2::splat(spread)).fast_min(unit.0))
        };
        let (sin, cos) = libm::sincos(middle);
        (enclose(sin, cos), enclose(cos, sin))
    }
}

impl Add for Interval {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0).rounded(1.0)
    }
}

impl Sub for Interval {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Neg for Interval {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(swapped(self.0))
    }
}

impl Mul for Interval {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let (by_lo, by_hi) = (self.0 * f64x2::splat(other.lo()), self.0 * f64x2::splat(other.hi()));
        Self(by_lo.fast_max(by_hi).fast_max(-swapped(by_lo.fast_min(by_hi)))).rounded(1.0)
    }
}
