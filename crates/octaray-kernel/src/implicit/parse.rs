//! The expression language, by recursive descent.
//!
//! ```text
//! equation = sum ["=" sum]
//! sum      = product {("+" | "-") product}
//! product  = signed {("*" | "/") signed}
//! signed   = ("+" | "-") signed | atom [("^" | "**") signed]
//! atom     = number | name | name "(" sum {"," sum} ")" | "(" sum ")"
//! ```

use glam::DVec3;
use octaray_math::Aabb;

use super::builder::{Builder, Term, numerator_over_odd};
use super::program::{Program, Step};

const MAX_CHARACTERS: usize = 16_384;
const MAX_NESTING: usize = 128;
const FUNCTIONS: [&str; 11] =
    ["sqrt", "cbrt", "abs", "min", "max", "pow", "sin", "cos", "tan", "exp", "ln"];

/// A fault in the expression of an implicit surface.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("column {column}: {message}")]
#[non_exhaustive]
pub struct ExpressionError {
    /// The character at fault, counted from 1 at the start of the expression.
    pub column: usize,
    /// What is wrong there and what was expected.
    pub message: String,
}

type Parsed<T = Term> = Result<T, ExpressionError>;

fn error<T>(position: usize, message: impl Into<String>) -> Parsed<T> {
    Err(ExpressionError { column: position + 1, message: message.into() })
}

/// The program for an expression, in coordinates that are relative to `origin`, as `bounds` are.
pub(super) fn parse(source: &str, origin: DVec3, bounds: Aabb) -> Parsed<Program> {
    // Formulas copied from typeset text have their own minus and times signs.
    let plain = |c: char| match c {
        '−' | '–' => '-',
        '×' | '·' => '*',
        _ => c.to_ascii_lowercase(),
    };
    let text: Vec<char> = source.chars().take(MAX_CHARACTERS + 1).map(plain).collect();
    if text.len() > MAX_CHARACTERS {
        return error(MAX_CHARACTERS, format!("longer than {MAX_CHARACTERS} characters"));
    }
    Parser { text, position: 0, nesting: 0, builder: Builder::default(), origin, bounds }.equation()
}

struct Parser {
    text: Vec<char>,
    position: usize,
    nesting: usize,
    builder: Builder,
    origin: DVec3,
    bounds: Aabb,
}

impl Parser {
    fn equation(mut self) -> Parsed<Program> {
        let mut result = self.sum()?;
        if let Some(at) = self.eat("=") {
            let right = self.sum()?;
            result = finite(self.builder.difference(result, right), at)?;
        }
        match self.peek() {
            None => Ok(self.builder.finish(result)),
            Some(')') => error(self.position, "this `)` has no `(` before it"),
            Some(_) => self.expected_operator("an operator or the end of the expression"),
        }
    }

    fn sum(&mut self) -> Parsed {
        let mut left = self.product()?;
        loop {
            let (at, combine): (_, fn(&mut Builder, _, _) -> _) = if let Some(at) = self.eat("+") {
                (at, Builder::sum)
            } else if let Some(at) = self.eat("-") {
                (at, Builder::difference)
            } else {
                return Ok(left);
            };
            let right = self.product()?;
            left = finite(combine(&mut self.builder, left, right), at)?;
        }
    }

    fn product(&mut self) -> Parsed {
        let mut left = self.signed()?;
        loop {
            let (at, combine): (_, fn(&mut Builder, _, _) -> _) = if let Some(at) = self.eat("*") {
                (at, Builder::product)
            } else if let Some(at) = self.eat("/") {
                (at, Builder::quotient)
            } else {
                return Ok(left);
            };
            let right = self.signed()?;
            left = finite(combine(&mut self.builder, left, right), at)?;
        }
    }

    /// Every cycle of the grammar passes through here, so this is where nesting is counted.
    fn signed(&mut self) -> Parsed {
        if self.nesting > MAX_NESTING {
            return error(self.position, format!("nested more than {MAX_NESTING} deep"));
        }
        self.nesting += 1;
        let term = if self.eat("-").is_some() {
            let operand = self.signed()?;
            self.builder.product(Term::Known(-1.0), operand)
        } else if self.eat("+").is_some() {
            self.signed()?
        } else {
            self.power()?
        };
        self.nesting -= 1;
        Ok(term)
    }

    fn power(&mut self) -> Parsed {
        let base = self.atom()?;
        let Some(at) = self.eat("^").or_else(|| self.eat("**")) else { return Ok(base) };
        let exponent = self.signed()?;
        self.raise(base, exponent, at)
    }

    /// Refuses a power that would cut the surface off at a plane, as in `x^2.5 + y^2.5 - 1`, where
    /// the magnitude is nearly always meant. A square root is known to do that.
    fn raise(&mut self, base: Term, exponent: Term, at: usize) -> Parsed {
        if let Term::Known(p) = exponent
            && !matches!(base, Term::Known(_))
            && p.abs() != 0.5
            && numerator_over_odd(p).is_none()
            && self.builder.is_plainly_negative(base, &self.bounds)
        {
            let message = format!(
                "a negative number has no power {p}, and this base is negative in part of the \
                 bounds; write `abs(...)^{p}` for a surface on both sides, or for one side \
                 narrow the bounds or write `sqrt(...)^{}`",
                2.0 * p
            );
            return error(at, message);
        }
        finite(self.builder.power(base, exponent), at)
    }

    fn atom(&mut self) -> Parsed {
        if let Some(open) = self.eat("(") {
            let inner = self.sum()?;
            self.close(open)?;
            return Ok(inner);
        }
        match self.peek() {
            Some('0'..='9' | '.') => self.number(),
            Some(c) if c.is_alphabetic() => self.name(),
            _ => self.expected("a number, `x`, `y`, `z`, a function or `(`"),
        }
    }

    fn number(&mut self) -> Parsed {
        let start = self.position;
        let mut digits = self.take_while(|c| c.is_ascii_digit() || c == '.');
        if let ['e', '0'..='9', ..] | ['e', '+' | '-', '0'..='9', ..] = self.text[self.position..] {
            digits.extend(&self.text[self.position..self.position + 2]);
            self.position += 2;
            digits += &self.take_while(|c| c.is_ascii_digit());
        }
        match digits.parse() {
            Ok(value) => finite(Term::Known(value), start),
            Err(_) => error(start, format!("`{digits}` is not a number")),
        }
    }

    fn name(&mut self) -> Parsed {
        let start = self.position;
        let name = self.take_while(|c| c.is_alphabetic() || c.is_ascii_digit() || c == '_');
        if let Some(axis) = ["x", "y", "z"].iter().position(|&axis| axis == name) {
            return Ok(self.builder.coordinate(axis, self.origin[axis]));
        }
        match name.as_str() {
            "pi" | "π" => Ok(Term::Known(std::f64::consts::PI)),
            "e" => Ok(Term::Known(std::f64::consts::E)),
            "log" => error(start, "unknown name `log`; the natural logarithm is `ln`"),
            _ if FUNCTIONS.contains(&name.as_str()) => self.call(&name, start),
            _ if name.chars().all(|c| "xyz".contains(c)) => {
                error(start, format!("unknown name `{name}`; write `*` between factors"))
            }
            _ => {
                let functions = FUNCTIONS.join(", ");
                error(start, format!("unknown name `{name}`; expected x, y, z, pi, e, {functions}"))
            }
        }
    }

    fn call(&mut self, name: &str, start: usize) -> Parsed {
        let Some(open) = self.eat("(") else {
            return self.expected(&format!("`(` after `{name}`"));
        };
        let mut arguments = vec![self.sum()?];
        while self.eat(",").is_some() {
            arguments.push(self.sum()?);
        }
        self.close(open)?;
        let builder = &mut self.builder;
        let result = match (name, &arguments[..]) {
            ("sqrt", &[a]) => builder.unary(Step::Sqrt, a),
            ("cbrt", &[a]) => builder.power(a, Term::Known(1.0 / 3.0)),
            ("abs", &[a]) => builder.unary(Step::Abs, a),
            ("sin", &[a]) => builder.unary(Step::Sin, a),
            ("cos", &[a]) => builder.unary(Step::Cos, a),
            ("exp", &[a]) => builder.unary(Step::Exp, a),
            ("ln", &[a]) => builder.unary(Step::Ln, a),
            ("tan", &[a]) => {
                let (sin, cos) = (builder.unary(Step::Sin, a), builder.unary(Step::Cos, a));
                builder.quotient(sin, cos)
            }
            ("pow", &[base, exponent]) => self.raise(base, exponent, start)?,
            ("min" | "max", [first, rest @ ..]) if !rest.is_empty() => {
                let step = if name == "min" { Step::Min } else { Step::Max };
                rest.iter().fold(*first, |a, &b| builder.binary(step, a, b))
            }
            _ => {
                let wanted = match name {
                    "min" | "max" => "two or more arguments",
                    "pow" => "two arguments",
                    _ => "one argument",
                };
                return error(start, format!("`{name}` takes {wanted}, not {}", arguments.len()));
            }
        };
        finite(result, start)
    }

    fn close(&mut self, open: usize) -> Parsed<()> {
        match self.eat(")") {
            Some(_) => Ok(()),
            None => self.expected_operator(&format!("`)` to close the `(` in column {}", open + 1)),
        }
    }

    /// The next character that is not white space.
    fn peek(&mut self) -> Option<char> {
        self.take_while(char::is_whitespace);
        self.text.get(self.position).copied()
    }

    /// Passes `token` if it comes next, and returns where it was.
    fn eat(&mut self, token: &str) -> Option<usize> {
        self.peek();
        let start = self.position;
        let found = self.text[start..].iter().copied().take(token.len()).eq(token.chars());
        found.then(|| {
            self.position += token.len();
            start
        })
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> String {
        let taken: String = self.text[self.position..].iter().take_while(|&&c| keep(c)).collect();
        self.position += taken.chars().count();
        taken
    }

    fn expected<T>(&mut self, wanted: &str) -> Parsed<T> {
        let found = self.peek().map_or("the end".into(), |c| format!("`{}`", c.escape_debug()));
        error(self.position, format!("expected {wanted}, found {found}"))
    }

    fn expected_operator<T>(&mut self, wanted: &str) -> Parsed<T> {
        match self.peek() {
            Some('²' | '³') => error(self.position, "write a power with `^`, as in `x^2`"),
            Some(c) if c.is_alphanumeric() || c == '(' => {
                error(self.position, "expected an operator; write `*` between factors")
            }
            _ => self.expected(wanted),
        }
    }
}

fn finite(term: Term, position: usize) -> Parsed {
    match term {
        Term::Known(value) if !value.is_finite() => error(position, "this has no finite value"),
        _ => Ok(term),
    }
}
