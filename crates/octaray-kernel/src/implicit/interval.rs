//! Interval arithmetic (Moore 1966) with outward rounding.

use std::ops::{Add, Mul, Neg, Sub};

/// The real numbers from `lo` to `hi`.
///
/// Both ends are always finite: `f64::MAX` stands for infinity, so no operation makes a NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Interval {
    pub lo: f64,
    pub hi: f64,
}

// `f64::min` and `f64::max` spend instructions on NaNs, which cannot occur here.
#[inline(always)]
fn min(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn max(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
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

impl Interval {
    pub const ENTIRE: Self = Self { lo: f64::MIN, hi: f64::MAX };

    #[inline]
    pub fn point(value: f64) -> Self {
        Self { lo: value, hi: value }
    }

    /// Encloses the exact ends, given that each is off by at most `ulps` units in the last place.
    /// The allowance is relative, so an exact zero stays exact.
    #[inline(always)]
    fn rounded(lo: f64, hi: f64, ulps: f64) -> Self {
        let error = ulps * f64::EPSILON;
        let (lo, hi) = (min(lo, f64::MAX), max(hi, f64::MIN));
        Self { lo: max(lo - lo.abs() * error, f64::MIN), hi: min(hi + hi.abs() * error, f64::MAX) }
    }

    #[inline]
    pub fn contains_zero(self) -> bool {
        self.lo <= 0.0 && self.hi >= 0.0
    }

    #[inline]
    pub fn middle(self) -> f64 {
        0.5 * self.lo + 0.5 * self.hi
    }

    #[inline]
    pub fn width(self) -> f64 {
        self.hi - self.lo
    }

    #[inline]
    pub fn hull(self, other: Self) -> Self {
        Self { lo: min(self.lo, other.lo), hi: max(self.hi, other.hi) }
    }

    #[inline]
    pub fn min(self, other: Self) -> Self {
        Self { lo: min(self.lo, other.lo), hi: min(self.hi, other.hi) }
    }

    #[inline]
    pub fn max(self, other: Self) -> Self {
        Self { lo: max(self.lo, other.lo), hi: max(self.hi, other.hi) }
    }

    #[inline]
    pub fn abs(self) -> Self {
        Self { lo: max(max(self.lo, -self.hi), 0.0), hi: max(-self.lo, self.hi) }
    }

    #[inline]
    pub fn scaled(self, factor: f64) -> Self {
        let (a, b) = (self.lo * factor, self.hi * factor);
        Self::rounded(min(a, b), max(a, b), 1.0)
    }

    /// One over every member but zero.
    #[inline]
    pub fn recip(self) -> Self {
        if self.lo > 0.0 || self.hi < 0.0 {
            Self::rounded(1.0 / self.hi, 1.0 / self.lo, 1.0)
        } else if self.lo == 0.0 && self.hi > 0.0 {
            Self::rounded(1.0 / self.hi, f64::MAX, 1.0)
        } else if self.hi == 0.0 && self.lo < 0.0 {
            Self::rounded(f64::MIN, 1.0 / self.lo, 1.0)
        } else {
            Self::ENTIRE
        }
    }

    #[inline]
    pub fn square(self) -> Self {
        let Self { lo, hi } = self.abs();
        Self::rounded(lo * lo, hi * hi, 1.0)
    }

    #[inline]
    pub fn powi(self, n: u32) -> Self {
        let Self { lo, hi } = if n.is_multiple_of(2) { self.abs() } else { self };
        Self::rounded(integer_power(lo, n), integer_power(hi, n), f64::from(n))
    }

    /// The power of the members that are not negative.
    pub fn powf(self, exponent: f64) -> Self {
        let [a, b] = [self.lo, self.hi].map(|end| libm::pow(max(end, 0.0), exponent));
        Self::rounded(min(a, b), max(a, b), 2.0)
    }

    /// The root of the members that are not negative.
    #[inline]
    pub fn sqrt(self) -> Self {
        Self::rounded(max(self.lo, 0.0).sqrt(), max(self.hi, 0.0).sqrt(), 1.0)
    }

    pub fn exp(self) -> Self {
        Self::rounded(libm::exp(self.lo), libm::exp(self.hi), 2.0)
    }

    /// The logarithm of the positive members.
    pub fn ln(self) -> Self {
        Self::rounded(libm::log(max(self.lo, 0.0)), libm::log(max(self.hi, 0.0)), 2.0)
    }

    /// Sine and cosine by the addition theorems about the middle, which takes one library call
    /// and no search for extrema: within `r` of zero, `|sin| <= r` and `cos >= 1 - r^2 / 2`.
    pub fn sin_cos(self) -> (Self, Self) {
        let unit = Self { lo: -1.0, hi: 1.0 };
        let middle = self.middle();
        let radius = max(self.hi - middle, middle - self.lo);
        if radius >= 2.0 {
            return (unit, unit);
        }
        let (least_cos, most_sin) = (1.0 - 0.5 * radius * radius, min(radius, 1.0));
        let enclose = |value: f64, slope: f64| {
            let swing = slope.abs() * most_sin;
            let spread = swing + 4.0 * f64::EPSILON * (value.abs() + swing);
            let bent = value * least_cos;
            Self {
                lo: max(min(value, bent) - spread, -1.0),
                hi: min(max(value, bent) + spread, 1.0),
            }
        };
        let (sin, cos) = libm::sincos(middle);
        (enclose(sin, cos), enclose(cos, sin))
    }
}

impl Add for Interval {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::rounded(self.lo + other.lo, self.hi + other.hi, 1.0)
    }
}

impl Sub for Interval {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::rounded(self.lo - other.hi, self.hi - other.lo, 1.0)
    }
}

impl Neg for Interval {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { lo: -self.hi, hi: -self.lo }
    }
}

impl Mul for Interval {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let (a, b) = (self.lo * other.lo, self.lo * other.hi);
        let (c, d) = (self.hi * other.lo, self.hi * other.hi);
        Self::rounded(min(min(a, b), min(c, d)), max(max(a, b), max(c, d)), 1.0)
    }
}
