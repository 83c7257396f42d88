//! An expression as a list of steps, and its evaluation over points and intervals.

use glam::DVec3;

use super::interval::{Interval, integer_power, odd_power};

/// The index of the step whose result is an operand.
pub(super) type Slot = usize;

/// An `f64` that can be a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Number(u64);

impl Number {
    pub fn new(value: f64) -> Self {
        Self(value.to_bits())
    }

    #[inline]
    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Constant(Number),
    Coordinate(usize),
    Add(Slot, Slot),
    Sub(Slot, Slot),
    Mul(Slot, Slot),
    Min(Slot, Slot),
    Max(Slot, Slot),
    Scale(Slot, Number),
    Recip(Slot),
    Square(Slot),
    /// The exponent is at least 3.
    PowI(Slot, u32),
    /// The exponent is positive.
    PowF(Slot, Number),
    /// The power of the magnitude, with the sign of the base. The exponent is positive.
    OddPow(Slot, Number),
    Sqrt(Slot),
    Abs(Slot),
    Sin(Slot),
    Cos(Slot),
    Exp(Slot),
    Ln(Slot),
}

impl Step {
    #[inline(always)]
    pub fn apply(self, point: DVec3, value: impl Fn(Slot) -> f64) -> f64 {
        match self {
            Self::Constant(c) => c.get(),
            Self::Coordinate(axis) => point[axis],
            Self::Add(a, b) => value(a) + value(b),
            Self::Sub(a, b) => value(a) - value(b),
            Self::Mul(a, b) => value(a) * value(b),
            Self::Min(a, b) => value(a).min(value(b)),
            Self::Max(a, b) => value(a).max(value(b)),
            Self::Scale(a, c) => value(a) * c.get(),
            Self::Recip(a) => 1.0 / value(a),
            Self::Square(a) => value(a) * value(a),
            Self::PowI(a, n) => integer_power(value(a), n),
            Self::PowF(a, p) => libm::pow(value(a), p.get()),
            Self::OddPow(a, p) => odd_power(value(a), p.get()),
            Self::Sqrt(a) => value(a).sqrt(),
            Self::Abs(a) => value(a).abs(),
            Self::Sin(a) => libm::sin(value(a)),
            Self::Cos(a) => libm::cos(value(a)),
            Self::Exp(a) => libm::exp(value(a)),
            Self::Ln(a) => libm::log(value(a)),
        }
    }
}

/// Steps whose operands come before them. The last one is the result.
#[derive(Clone, Debug)]
pub(super) struct Program {
    pub steps: Vec<Step>,
}

/// How a function behaves in a box, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Behaviour {
    /// Defined and continuous throughout.
    Continuous,
    /// Perhaps undefined in places, but bounded where it is defined.
    Partial,
    /// Perhaps with a pole or a jump.
    Singular,
}

/// The values that a function takes where it is defined in a box.
#[derive(Clone, Copy, Debug)]
pub(super) struct Enclosure {
    pub range: Interval,
    pub behaviour: Behaviour,
}

#[derive(Clone, Copy, Default)]
struct Register {
    range: Interval,
    slope: Interval,
    /// The derivative of a sine or cosine by its argument, which comes free with the range.
    wave_slope: Interval,
    value: f64,
}

/// A program with the memory to run it.
pub(super) struct Evaluator<'a> {
    steps: &'a [Step],
    registers: Vec<Register>,
}

impl<'a> Evaluator<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { steps: &program.steps, registers: vec![Register::default(); program.steps.len()] }
    }

    /// The rounded value at a point where the function is defined.
    pub fn value(&mut self, point: DVec3) -> f64 {
        let mut result = 0.0;
        for (slot, step) in self.steps.iter().enumerate() {
            result = step.apply(point, |operand| self.registers[operand].value);
            self.registers[slot].value = result;
        }
        result
    }

    /// Encloses the function over a box; `None` if it is defined nowhere in it.
    pub fn enclose(&mut self, coordinates: [Interval; 3]) -> Option<Enclosure> {
        let registers = &mut self.registers[..];
        let mut behaviour = Behaviour::Continuous;
        let mut range = Interval::default();
        for (slot, &step) in self.steps.iter().enumerate() {
            let of = |operand: Slot| registers[operand].range;
            range = match step {
                Step::Constant(c) => Interval::point(c.get()),
                Step::Coordinate(axis) => coordinates[axis],
                Step::Add(a, b) => of(a) + of(b),
                Step::Sub(a, b) => of(a) - of(b),
                Step::Mul(a, b) => of(a) * of(b),
                Step::Min(a, b) => of(a).min(of(b)),
                Step::Max(a, b) => of(a).max(of(b)),
                Step::Scale(a, c) => of(a).scaled(c.get()),
                Step::Square(a) => of(a).square(),
                Step::PowI(a, n) => of(a).powi(n),
                Step::OddPow(a, p) => of(a).odd_pow(p.get()),
                Step::Abs(a) => of(a).abs(),
                Step::Exp(a) => of(a).exp(),
                Step::Recip(a) => {
                    behaviour = behaviour.max(away_from_zero(of(a).abs())?);
                    of(a).recip()
                }
                Step::Ln(a) => {
                    behaviour = behaviour.max(away_from_zero(of(a))?);
                    of(a).ln()
                }
                Step::Sqrt(a) => {
                    behaviour = behaviour.max(not_negative(of(a))?);
                    of(a).sqrt()
                }
                Step::PowF(a, p) => {
                    behaviour = behaviour.max(not_negative(of(a))?);
                    of(a).powf(p.get())
                }
                Step::Sin(a) => {
                    let (sin, cos) = of(a).sin_cos();
                    registers[slot].wave_slope = cos;
                    sin
                }
                Step::Cos(a) => {
                    let (sin, cos) = of(a).sin_cos();
                    registers[slot].wave_slope = -sin;
                    cos
                }
            };
            registers[slot].range = range;
        }
        Some(Enclosure { range, behaviour })
    }

    /// Encloses the derivative along `direction` over the box last given to [`Self::enclose`].
    /// At a kink it holds the slopes of both sides, so the mean value theorem still applies.
    pub fn slope(&mut self, direction: DVec3) -> Interval {
        let registers = &mut self.registers[..];
        let mut slope = Interval::default();
        for (slot, &step) in self.steps.iter().enumerate() {
            let of = |operand: Slot| registers[operand].range;
            let d = |operand: Slot| registers[operand].slope;
            slope = match step {
                Step::Constant(_) => Interval::point(0.0),
                Step::Coordinate(axis) => Interval::point(direction[axis]),
                Step::Add(a, b) => d(a) + d(b),
                Step::Sub(a, b) => d(a) - d(b),
                Step::Mul(a, b) => d(a) * of(b) + of(a) * d(b),
                Step::Min(a, b) if of(a).hi() < of(b).lo() => d(a),
                Step::Min(a, b) if of(b).hi() < of(a).lo() => d(b),
                Step::Max(a, b) if of(a).lo() > of(b).hi() => d(a),
                Step::Max(a, b) if of(b).lo() > of(a).hi() => d(b),
                Step::Min(a, b) | Step::Max(a, b) => d(a).hull(d(b)),
                Step::Scale(a, c) => d(a).scaled(c.get()),
                Step::Recip(a) => -(of(slot).square() * d(a)),
                Step::Square(a) => (of(a) * d(a)).scaled(2.0),
                Step::PowI(a, n) => (of(a).powi(n - 1) * d(a)).scaled(f64::from(n)),
                Step::PowF(a, p) => (of(a).powf(p.get() - 1.0) * d(a)).scaled(p.get()),
                Step::OddPow(a, p) => (of(a).abs().powf(p.get() - 1.0) * d(a)).scaled(p.get()),
                Step::Sqrt(a) => (of(slot).recip() * d(a)).scaled(0.5),
                Step::Abs(a) if of(a).lo() > 0.0 => d(a),
                Step::Abs(a) if of(a).hi() < 0.0 => -d(a),
                Step::Abs(a) => d(a).hull(-d(a)),
                Step::Sin(a) | Step::Cos(a) => registers[slot].wave_slope * d(a),
                Step::Exp(a) => of(slot) * d(a),
                Step::Ln(a) => of(a).recip() * d(a),
            };
            registers[slot].slope = slope;
        }
        slope
    }
}

/// For a function of positive numbers that is unbounded towards zero.
#[inline]
fn away_from_zero(argument: Interval) -> Option<Behaviour> {
    let behaviour = if argument.lo() > 0.0 { Behaviour::Continuous } else { Behaviour::Singular };
    (argument.hi() > 0.0).then_some(behaviour)
}

/// For a function of zero and the positive numbers.
#[inline]
fn not_negative(argument: Interval) -> Option<Behaviour> {
    let behaviour = if argument.lo() >= 0.0 { Behaviour::Continuous } else { Behaviour::Partial };
    (argument.hi() >= 0.0).then_some(behaviour)
}
