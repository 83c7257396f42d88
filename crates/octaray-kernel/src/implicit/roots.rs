//! The roots of a function along a ray, in order.
//!
//! Bisection with interval bounds on the function and its slope, after Mitchell (1990), "Robust
//! ray intersection with interval arithmetic". The cells depend on the ray's line and the bounds
//! alone. `tmin` and `tmax` only prune, so shortening a ray never moves a root.

use glam::DVec3;
use octaray_math::{Aabb, Ray};

use super::interval::Interval;
use super::program::{Behaviour, Enclosure, Evaluator, Program};

/// The smallest cell, relative to the size of the coordinates in it.
const RESOLUTION: f64 = 1.0 / (1u64 << 36) as f64;
/// Within this many smallest cells of a pole, only a change of sign shows a root. Bounds are
/// loose there at every cell size, and cancellation, as in `(1 - cos x) / x^2`, looks like zero.
const POLE_MARGIN: f64 = (1 << 22) as f64;
/// Sizes of values that are clear of underflow and overflow, both of which fake a zero.
const TRUSTED: std::ops::Range<f64> = 1e-280..1e280;
/// Cells that a search may examine, and how many more each root that it finds earns it.
const CELLS: u32 = 1 << 14;
const CELLS_PER_ROOT: u32 = 1 << 7;
const MAX_ROOTS: u32 = 1 << 14;
/// A search that has run out of cells looks for changes of sign in this many steps.
const SAMPLES: f64 = 1024.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Root {
    pub t: f64,
    /// The ray arrives from where the function is positive.
    pub from_outside: bool,
    /// The function has a slope here; otherwise it may only touch zero.
    pub simple: bool,
}

/// The end of a cell, with the function's value there once it has been needed.
#[derive(Clone, Copy)]
struct End {
    t: f64,
    value: Option<Interval>,
}

enum Verdict {
    Clear,
    Split,
    Found(Root),
}

/// Yields the roots whose `t`, rounded to `f32`, is in the ray's range.
pub(super) struct Roots<'a> {
    evaluator: Evaluator<'a>,
    origin: DVec3,
    direction: DVec3,
    tmin: f32,
    tmax: f32,
    /// The part of the size of coordinates that does not grow with `t`, in units of `t`.
    base_scale: f64,
    sample_step: f64,
    /// The current cell runs from `start` to the last of `ends`, and the others follow it.
    start: End,
    ends: Vec<End>,
    cells_left: u32,
    roots_left: u32,
    previous: Option<f64>,
    /// Whether a limit of work was reached, so that roots may be missing.
    pub incomplete: bool,
}

impl<'a> Roots<'a> {
    /// `None` if the ray does not reach the bounds.
    pub fn new(program: &'a Program, bounds: &Aabb, ray: &Ray) -> Option<Self> {
        let (origin, direction) = (ray.origin.as_dvec3(), ray.direction.as_dvec3());
        let extent = f64::from(bounds.min.abs().max(bounds.max.abs()).max_element());
        // A surface that lies in a face of the bounds is kept, whichever way they were rounded.
        let margin = extent * f64::from(f32::EPSILON);
        let (min, max) = (bounds.min.as_dvec3() - margin, bounds.max.as_dvec3() + margin);
        let (entry, exit) = span(origin, direction, min, max)?;
        if exit < f64::from(ray.tmin.next_down()) || entry > f64::from(ray.tmax.next_up()) {
            return None;
        }
        let mut ends = Vec::with_capacity(16);
        ends.push(End { t: exit, value: None });
        Some(Self {
            evaluator: Evaluator::new(program),
            origin,
            direction,
            tmin: ray.tmin,
            tmax: ray.tmax,
            base_scale: (origin.abs().max_element() + margin) / direction.abs().max_element(),
            sample_step: (exit - entry) / SAMPLES,
            start: End { t: entry, value: None },
            ends,
            cells_left: CELLS,
            roots_left: MAX_ROOTS,
            previous: None,
            incomplete: false,
        })
    }

    /// The roots, with each point where the ray [is tangent](Self::is_tangent) given again as the
    /// crossing back. The flag marks those.
    pub fn crossings(&mut self) -> Vec<(Root, bool)> {
        let mut crossings = Vec::new();
        while let Some(root) = self.next() {
            crossings.push((root, false));
            if self.is_tangent(root.t) {
                crossings.push((Root { from_outside: !root.from_outside, ..root }, true));
            }
        }
        crossings
    }

    /// Starts from a cell that just covers the ray's range. That is quicker for a short range,
    /// but the last digits of the roots then depend on it.
    pub fn narrowed(mut self) -> Self {
        self.start.t = self.start.t.max(self.tmin.next_down().into());
        self.ends[0].t = self.ends[0].t.min(self.tmax.next_up().into());
        self
    }

    /// The length of the smallest cell at `t`.
    pub fn resolution(&self, t: f64) -> f64 {
        RESOLUTION * (self.base_scale + t.abs())
    }

    fn enclose(&mut self, from: f64, to: f64) -> Option<Enclosure> {
        let t = Interval::new(from, to);
        let along = |axis| Interval::point(self.origin[axis]) + t.scaled(self.direction[axis]);
        let coordinates = [along(0), along(1), along(2)];
        self.evaluator.enclose(coordinates)
    }

    /// The value at `t`, with its rounding error. Where there is none, it has no sign either.
    fn value(&mut self, t: f64) -> Interval {
        self.enclose(t, t).map_or(Interval::entire(), |enclosure| enclosure.range)
    }

    fn end_values(&mut self, end: &mut End) -> (Interval, Interval) {
        let first = self.start.value.unwrap_or_else(|| self.value(self.start.t));
        let last = end.value.unwrap_or_else(|| self.value(end.t));
        (self.start.value, end.value) = (Some(first), Some(last));
        (first, last)
    }

    fn examine(&mut self, end: &mut End) -> Verdict {
        let (a, b) = (self.start.t, end.t);
        let Some(cell) = self.enclose(a, b).filter(|cell| cell.range.contains_zero()) else {
            return Verdict::Clear;
        };
        let mut smallest = b - a <= self.resolution(a);
        if cell.behaviour == Behaviour::Continuous {
            let slope = self.evaluator.slope(self.direction);
            let (first, last) = self.end_values(end);
            if !slope.contains_zero() {
                return self.monotonic(a, b, first, last, slope.hi() < 0.0);
            }
            if stays_clear(first, last, slope, b - a) {
                return Verdict::Clear;
            }
            // Once the function varies less than its rounding error, splitting tells nothing.
            smallest |= slope.abs().hi() * (b - a) <= first.width().min(last.width());
            if smallest && changes_sign(first, last) {
                return Verdict::Found(self.refine(a, b, first.middle(), last.middle()));
            }
        }
        if !smallest {
            return Verdict::Split;
        }
        let margin = POLE_MARGIN * self.resolution(a);
        let around = self.enclose(a - margin, b + margin);
        let near_pole = around.is_some_and(|around| around.behaviour == Behaviour::Singular);
        if near_pole || !TRUSTED.contains(&cell.range.abs().hi()) {
            return Verdict::Clear;
        }
        let from_outside = self.value(a - self.resolution(a)).middle() >= 0.0;
        Verdict::Found(Root { t: a, from_outside, simple: false })
    }

    /// A cell in which the function only falls or only rises has at most one root.
    fn monotonic(
        &mut self,
        a: f64,
        b: f64,
        first: Interval,
        last: Interval,
        falls: bool,
    ) -> Verdict {
        let at = |t| Verdict::Found(Root { t, from_outside: falls, simple: true });
        if first.contains_zero() {
            at(a)
        } else if last.contains_zero() {
            at(b)
        } else if changes_sign(first, last) {
            Verdict::Found(self.refine(a, b, first.middle(), last.middle()))
        } else {
            Verdict::Clear
        }
    }

    /// What [`Self::examine`] does once the cells are used up. It finds true roots only, but
    /// can step over a pair of them.
    fn sample(&mut self, end: &mut End) -> Verdict {
        let (a, b) = (self.start.t, end.t);
        self.incomplete = true;
        if b - a > self.sample_step.max(self.resolution(a)) {
            return Verdict::Split;
        }
        let (first, last) = self.end_values(end);
        if !changes_sign(first, last) {
            return Verdict::Clear;
        }
        let root = self.refine(a, b, first.middle(), last.middle());
        let margin = self.resolution(root.t);
        match self.enclose(root.t - margin, root.t + margin) {
            Some(Enclosure { behaviour: Behaviour::Continuous, .. }) => Verdict::Found(root),
            _ => Verdict::Clear,
        }
    }

    /// Closes in on a change of sign by false position in the form of Anderson and Björck (1973).
    fn refine(&mut self, mut a: f64, mut b: f64, mut fa: f64, mut fb: f64) -> Root {
        let from_outside = fa > 0.0;
        let tolerance = self.resolution(a).min(self.resolution(b)) / 16.0;
        for round in 0..256 {
            if (b - a).abs() <= 2.0 * tolerance {
                break;
            }
            // A step of at least the tolerance ends the search from the far side, and a
            // bisection now and then bounds the work on functions that defeat the secant.
            let share = fb / (fb - fa);
            let share = if round % 4 == 3 && round > 4 || share.is_nan() { 0.5 } else { share };
            let least = tolerance / (b - a).abs();
            let t = b + (a - b) * share.max(least).min(1.0 - least);
            let value = self.evaluator.value(self.origin + t * self.direction);
            if value == 0.0 {
                return Root { t, from_outside, simple: true };
            }
            if (value > 0.0) == (fb > 0.0) {
                let damping = 1.0 - value / fb;
                fa *= if damping > 0.0 { damping } else { 0.5 };
            } else {
                (a, fa) = (b, fb);
            }
            (b, fb) = (t, value);
        }
        Root { t: 0.5 * (a + b), from_outside, simple: true }
    }

    /// Whether the ray is tangent to a solid at a root: the function has one sign before and after
    /// it, and the other beside it. That of a sheet such as `g^2` has only one.
    fn is_tangent(&mut self, t: f64) -> bool {
        let step = self.resolution(t);
        let [before, after] = [-step, step].map(|step| {
            let mut values = (1..40).map(|doubling| self.value(t + libm::ldexp(step, doubling)));
            values.find(|value| !value.contains_zero())
        });
        let Some((before, _)) = before.zip(after).filter(|&(a, b)| !changes_sign(a, b)) else {
            return false;
        };
        let point = self.origin + t * self.direction;
        let neighbours =
            (0..27).map(|i| DVec3::from([i % 3, i / 3 % 3, i / 9].map(f64::from)) - 1.0);
        let reach = step * self.direction.length();
        neighbours.flat_map(|way| [16.0 * way, 4096.0 * way]).any(|way| {
            let beside =
                self.evaluator.enclose((point + reach * way).to_array().map(Interval::point));
            beside.is_some_and(|beside| changes_sign(before, beside.range))
        })
    }

    /// Neighbouring cells can show the same root. Two are distinct if the function is clearly
    /// not zero between them.
    fn is_new(&mut self, t: f64) -> bool {
        let Some(previous) = self.previous.replace(t) else { return true };
        t - previous > 4.0 * self.resolution(t)
            && self.enclose(0.5 * (previous + t), 0.5 * (previous + t)).is_none_or(|between| {
                between.behaviour == Behaviour::Singular
                    || between.range.abs().lo() > between.range.width()
            })
    }
}

impl Iterator for Roots<'_> {
    type Item = Root;

    fn next(&mut self) -> Option<Root> {
        let (first, last) = (f64::from(self.tmin.next_down()), f64::from(self.tmax.next_up()));
        while self.start.t <= last {
            let mut end = self.ends.pop()?;
            if self.roots_left == 0 {
                self.incomplete = true;
                break;
            }
            let verdict = if end.t < first {
                Verdict::Clear
            } else if self.cells_left == 0 {
                self.sample(&mut end)
            } else {
                self.cells_left -= 1;
                self.examine(&mut end)
            };
            match verdict {
                Verdict::Split => {
                    self.ends.extend([end, End { t: 0.5 * (self.start.t + end.t), value: None }]);
                }
                Verdict::Clear => self.start = end,
                Verdict::Found(root) => {
                    self.start = end;
                    if self.is_new(root.t) {
                        self.roots_left -= 1;
                        self.cells_left += CELLS_PER_ROOT;
                        let t = root.t as f32;
                        if t.is_finite() && self.tmin <= t && t <= self.tmax {
                            return Some(root);
                        }
                    }
                }
            }
        }
        None
    }
}

fn changes_sign(first: Interval, last: Interval) -> bool {
    (first.lo() > 0.0 && last.hi() < 0.0) || (first.hi() < 0.0 && last.lo() > 0.0)
}

/// Whether even the steepest slopes cannot take the function from its first value to zero and
/// on to its last value within `length`.
fn stays_clear(first: Interval, last: Interval, slope: Interval, length: f64) -> bool {
    let (down, up) = (slope.lo().abs(), slope.hi().abs());
    if first.lo() > 0.0 && last.lo() > 0.0 {
        first.lo() / down + last.lo() / up > length * (1.0 + 1e-12)
    } else if first.hi() < 0.0 && last.hi() < 0.0 {
        -first.hi() / up - last.hi() / down > length * (1.0 + 1e-12)
    } else {
        false
    }
}

/// The part of a line that is inside a box, if there is one and it is finite.
fn span(origin: DVec3, direction: DVec3, min: DVec3, max: DVec3) -> Option<(f64, f64)> {
    if !(origin.is_finite() && direction.is_finite() && min.cmple(max).all()) {
        return None;
    }
    let (mut entry, mut exit) = (f64::NEG_INFINITY, f64::INFINITY);
    for axis in 0..3 {
        let (to_min, to_max) = (min[axis] - origin[axis], max[axis] - origin[axis]);
        if direction[axis] != 0.0 {
            let (a, b) = (to_min / direction[axis], to_max / direction[axis]);
            (entry, exit) = (entry.max(a.min(b)), exit.min(a.max(b)));
        } else if to_min > 0.0 || to_max < 0.0 {
            return None;
        }
    }
    (entry <= exit && (exit - entry).is_finite()).then_some((entry, exit))
}
