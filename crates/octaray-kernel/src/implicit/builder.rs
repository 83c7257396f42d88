//! From the terms of an expression to the steps of a program.

use std::collections::HashMap;

use glam::{DVec3, DVec4};
use octaray_math::Aabb;

use super::program::{Number, Program, Slot, Step};

/// The largest denominator that an exponent is taken to have.
const MAX_DENOMINATOR: u32 = 999;

/// A number known while parsing, or the result of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Term {
    Known(f64),
    Computed(Slot),
    /// The result of a step plus a number that comes from the origin. Adding it is put off, so
    /// that in `x - 500000.3` the large numbers cancel before they can round the position.
    Shifted(Slot, f64),
}

/// Collects steps, folding constants and sharing repeated subexpressions.
#[derive(Default)]
pub(super) struct Builder {
    steps: Vec<Step>,
    slots: HashMap<Step, Slot>,
    /// For each step that is linear, the factors of the three coordinates and the constant.
    linear: Vec<Option<DVec4>>,
}

impl Builder {
    fn push(&mut self, step: Step) -> Slot {
        *self.slots.entry(step).or_insert_with(|| {
            let of = |slot: Slot| self.linear[slot];
            let linear = match step {
                Step::Constant(c) => Some(c.get() * DVec4::W),
                Step::Coordinate(axis) => Some(DVec4::AXES[axis]),
                Step::Add(a, b) => of(a).zip(of(b)).map(|(a, b)| a + b),
                Step::Sub(a, b) => of(a).zip(of(b)).map(|(a, b)| a - b),
                Step::Scale(a, c) => of(a).map(|a| a * c.get()),
                _ => None,
            };
            self.linear.push(linear);
            self.steps.push(step);
            self.steps.len() - 1
        })
    }

    fn slot(&mut self, term: Term) -> Slot {
        match term {
            Term::Known(value) => self.push(Step::Constant(Number::new(value))),
            Term::Computed(slot) => slot,
            Term::Shifted(slot, shift) => {
                let shift = self.slot(Term::Known(shift));
                self.push(Step::Add(slot, shift))
            }
        }
    }

    /// A coordinate of the expression, which is `origin` where that of the program is zero.
    pub fn coordinate(&mut self, axis: usize, origin: f64) -> Term {
        shifted(self.push(Step::Coordinate(axis)), origin)
    }

    pub fn unary(&mut self, step: impl Fn(Slot) -> Step, a: Term) -> Term {
        if let Term::Known(a) = a {
            return Term::Known(step(0).apply(DVec3::ZERO, |_| a));
        }
        let step = step(self.slot(a));
        Term::Computed(self.push(step))
    }

    pub fn binary(&mut self, step: fn(Slot, Slot) -> Step, a: Term, b: Term) -> Term {
        if let (Term::Known(a), Term::Known(b)) = (a, b) {
            return Term::Known(step(0, 1).apply(DVec3::ZERO, |slot| [a, b][slot]));
        }
        let step = step(self.slot(a), self.slot(b));
        Term::Computed(self.push(step))
    }

    pub fn sum(&mut self, a: Term, b: Term) -> Term {
        match (a, b) {
            (Term::Shifted(slot, shift), other) | (other, Term::Shifted(slot, shift)) => {
                match other {
                    Term::Known(more) if (shift + more).is_finite() => shifted(slot, shift + more),
                    Term::Shifted(other, more) if (shift + more).is_finite() => {
                        shifted(self.push(Step::Add(slot, other)), shift + more)
                    }
                    Term::Computed(other) => shifted(self.push(Step::Add(slot, other)), shift),
                    _ => self.binary(Step::Add, a, b),
                }
            }
            _ => self.binary(Step::Add, a, b),
        }
    }

    pub fn difference(&mut self, a: Term, b: Term) -> Term {
        if !matches!((a, b), (Term::Shifted(..), _) | (_, Term::Shifted(..))) {
            return self.binary(Step::Sub, a, b);
        }
        let opposite = self.product(Term::Known(-1.0), b);
        self.sum(a, opposite)
    }

    pub fn product(&mut self, a: Term, b: Term) -> Term {
        match (a, b) {
            (Term::Known(factor), other) | (other, Term::Known(factor)) => {
                let scale = |slot| Step::Scale(slot, Number::new(factor));
                match other {
                    Term::Shifted(slot, shift) if (shift * factor).is_finite() => {
                        shifted(self.push(scale(slot)), shift * factor)
                    }
                    _ => self.unary(scale, other),
                }
            }
            // A square is never negative, which a product of two intervals cannot know.
            _ if a == b => self.unary(Step::Square, a),
            _ => self.binary(Step::Mul, a, b),
        }
    }

    pub fn quotient(&mut self, a: Term, b: Term) -> Term {
        if let (Term::Known(a), Term::Known(b)) = (a, b) {
            // One rounding, so that an exponent such as 49/49 is whole.
            return Term::Known(a / b);
        }
        let inverse = self.unary(Step::Recip, b);
        if inverse == Term::Known(f64::INFINITY) || inverse == Term::Known(f64::NEG_INFINITY) {
            return inverse;
        }
        self.product(a, inverse)
    }

    pub fn power(&mut self, base: Term, exponent: Term) -> Term {
        match (base, exponent) {
            (Term::Known(base), Term::Known(p)) if base >= 0.0 || p.fract() == 0.0 => {
                Term::Known(libm::pow(base, p))
            }
            (_, Term::Known(p)) if p < 0.0 => {
                let positive = self.power(base, Term::Known(-p));
                self.unary(Step::Recip, positive)
            }
            (_, Term::Known(0.0)) => Term::Known(1.0),
            (_, Term::Known(0.5)) => self.unary(Step::Sqrt, base),
            (_, Term::Known(1.0)) => base,
            (_, Term::Known(2.0)) => self.unary(Step::Square, base),
            (_, Term::Known(p)) if p == f64::from(p as u32) => {
                self.unary(|slot| Step::PowI(slot, p as u32), base)
            }
            (_, Term::Known(p)) => {
                let plain = |slot| Step::PowF(slot, Number::new(p));
                match numerator_over_odd(p) {
                    None => self.unary(plain, base),
                    Some(numerator) if numerator % 2.0 == 0.0 => {
                        let magnitude = self.unary(Step::Abs, base);
                        self.unary(plain, magnitude)
                    }
                    Some(_) => self.unary(|slot| Step::OddPow(slot, Number::new(p)), base),
                }
            }
            (Term::Known(base), _) if base <= 0.0 => Term::Known(f64::NAN),
            _ => {
                let logarithm = self.unary(Step::Ln, base);
                let product = self.product(exponent, logarithm);
                self.unary(Step::Exp, product)
            }
        }
    }

    /// Whether a term is linear, and negative in more of the bounds than their rounding explains.
    pub fn is_plainly_negative(&mut self, term: Term, bounds: &Aabb) -> bool {
        let slot = self.slot(term);
        let Some(linear) = self.linear[slot].filter(|_| !bounds.is_empty()) else { return false };
        let (factors, min, max) = (linear.truncate(), bounds.min.as_dvec3(), bounds.max.as_dvec3());
        let least = linear.w + (factors * min).min(factors * max).element_sum();
        let extent = min.abs().max(max.abs()).max_element();
        least < -2.0 * f64::from(f32::EPSILON) * extent * factors.abs().element_sum()
    }

    pub fn finish(mut self, result: Term) -> Program {
        let result = self.slot(result);
        self.steps.truncate(result + 1);
        Program { steps: self.steps }
    }
}

fn shifted(slot: Slot, shift: f64) -> Term {
    if shift == 0.0 { Term::Computed(slot) } else { Term::Shifted(slot, shift) }
}

/// The numerator of an exponent that is, but for rounding, a fraction with an odd denominator.
/// Such a power has a real value for a negative base.
pub(super) fn numerator_over_odd(exponent: f64) -> Option<f64> {
    (1..=MAX_DENOMINATOR).step_by(2).find_map(|denominator| {
        let scaled = exponent.abs() * f64::from(denominator);
        let whole = libm::round(scaled);
        ((scaled - whole).abs() <= 4.0 * f64::EPSILON * scaled).then_some(whole)
    })
}
