//! Exact sums and products of floating-point numbers, after Shewchuk, "Adaptive Precision
//! Floating-Point Arithmetic and Fast Robust Geometric Predicates" (1997).

use glam::Vec3;

/// A number held exactly, as a sum of `f64` terms.
///
/// A product of three finite `f32` values lies between 2^-447 and 2^384, so nothing here
/// underflows or overflows.
#[derive(Clone, Debug, Default)]
pub struct Expansion {
    /// Not zero, in order of increasing magnitude, and with no bit position in common.
    terms: Vec<f64>,
}

impl Expansion {
    /// The sum of the scalar triple products `a . (b x c)` of each `[a, b, c]`.
    pub fn of_triple_products(triples: &[[Vec3; 3]]) -> Self {
        let mut sum = Self { terms: Vec::with_capacity(8) };
        for triple in triples {
            let [a, b, c] = triple.map(|vector| vector.as_dvec3().to_array());
            for (i, j, k) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
                // The product of two f32 values is exact in f64.
                sum.add_product(a[i], b[j] * c[k]);
                sum.add_product(-a[i], b[k] * c[j]);
            }
        }
        sum
    }

    /// The value, with the right sign and a relative error of a few roundings.
    pub fn estimate(&self) -> f64 {
        // Largest first: where terms cancel, their partial sums are exact.
        self.terms.iter().rev().fold(0.0, |sum, term| sum + term)
    }

    /// Dekker's product, which needs no fused multiply-add.
    fn add_product(&mut self, a: f64, b: f64) {
        let product = a * b;
        if product == 0.0 {
            return;
        }
        let ((a_high, a_low), (b_high, b_low)) = (split(a), split(b));
        let rest = ((product - a_high * b_high) - a_low * b_high) - a_high * b_low;
        self.add(a_low * b_low - rest);
        self.add(product);
    }

    /// Shewchuk's GROW-EXPANSION, dropping zeros.
    fn add(&mut self, mut carry: f64) {
        if carry == 0.0 {
            return;
        }
        self.terms.retain_mut(|term| {
            (carry, *term) = two_sum(carry, *term);
            *term != 0.0
        });
        if carry != 0.0 {
            self.terms.push(carry);
        }
    }
}

/// The rounded sum and its error (Knuth).
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}

/// Two halves of at most 26 bits each (Veltkamp).
fn split(value: f64) -> (f64, f64) {
    let scaled = value * ((1 << 27) + 1) as f64;
    let high = scaled - (scaled - value);
    (high, value - high)
}

#[cfg(test)]
mod tests {
    use num_rational::BigRational;
    use num_traits::{Signed, Zero};

    use super::*;

    fn exact(value: impl Into<f64>) -> BigRational {
        BigRational::from_float(value.into()).unwrap()
    }

    #[test]
    fn triple_products_equal_rational_arithmetic_across_the_whole_range() {
        let mut random = fastrand::Rng::with_seed(1);
        for case in 0..300 {
            let mut number = || match case % 2 {
                0 => f32::from_bits(random.u32(..0x7f80_0000) | random.u32(..2) << 31),
                _ => random.f32() - 0.5,
            };
            let [a, b, mut c] = [(); 3].map(|()| Vec3::new(number(), number(), number()));
            if case % 4 == 1 {
                c = a + b;
            }
            let mut expected = BigRational::zero();
            for (i, j, k) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
                expected += exact(a[i]) * (exact(b[j]) * exact(c[k]) - exact(b[k]) * exact(c[j]));
            }
            let sum = Expansion::of_triple_products(&[[a, b, c]]);
            assert_eq!(sum.terms.iter().map(|&term| exact(term)).sum::<BigRational>(), expected);
            assert!((exact(sum.estimate()) - &expected).abs() <= expected.abs() * exact(1e-15));
        }
    }
}
