//! Whether a half-line along an axis crosses a triangle, decided exactly.

use std::hint::select_unpredictable;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use octaray_math::{Aabb, Lanes, Mask, ROUNDOFF, Ray, Vector, power_of_two};

use crate::triangle::exact::{ERROR, exact_scaled_t, exact_weight};

/// The points from a start on along one axis.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct HalfLine {
    pub start: Vec3,
    pub axis: usize,
    pub is_backwards: bool,
}

/// One bit for each lane.
pub struct Crossed {
    /// The triangles that a half-line crosses.
    pub crossed: u32,
    /// Of those, the ones that it enters by.
    pub entered: u32,
    /// Those for [`HalfLine::settle`], which the others say nothing of.
    pub unsure: u32,
}

/// What a half-line does at one triangle.
#[derive(Clone, Copy, Default)]
pub struct Settled {
    /// 1 if it leaves through it, -1 if it enters, or else 0.
    pub exits: i32,
    /// Whether its start is a point of the triangle.
    pub touches: bool,
}

/// Tests triangles whose corners are measured from the start, in the order of [`HalfLine::axes`].
#[inline(always)]
pub fn crossings<F: Lanes>([a, b, c]: [Vector<F>; 3], is_backwards: bool) -> Crossed {
    let (u, v, w) = (b.x * c.y - b.y * c.x, c.x * a.y - c.y * a.x, a.x * b.y - a.y * b.x);
    let side = u * a.z + v * b.z + w * c.z;

    // The factors of four make the bounds overflow first.
    let width = largest(a.x, b.x, c.x).loose_max(largest(a.y, b.y, c.y)) * F::splat(4.0);
    let (square, floor) = (width * width + F::splat(power_of_two(-96)), power_of_two(-120));
    let error = square * F::splat(9.0 / 16.0 * ROUNDOFF);
    let side_error = square * largest(a.z, b.z, c.z) * F::splat(3.5 * ROUNDOFF) + F::splat(floor);

    let (least, most) = (u.min(v).min(w), u.max(v).max(w));
    let missed = least.lt(-error) & most.gt(error);
    let (anticlockwise, zero) = (least.gt(error), F::splat(0.0));
    let sure = ((anticlockwise | most.lt(-error)) & side.abs().gt(side_error)).bits();
    let entered = side.lt(zero).bits();
    let ahead = (anticlockwise.bits() ^ entered) ^ u32::from(is_backwards).wrapping_neg();
    Crossed { crossed: sure & ahead, entered, unsure: !(sure | missed.bits()) }
}

#[inline(always)]
fn largest<F: Lanes>(a: F, b: F, c: F) -> F {
    a.abs().loose_max(b.abs()).loose_max(c.abs())
}

impl HalfLine {
    /// The shortest way out of a box.
    #[inline(always)]
    pub fn leaving(bounds: Aabb, start: Vec3) -> Self {
        let (back, on) = (start - bounds.min, bounds.max - start);
        let ways = back.min(on);
        let by_z = ways.z < ways.x.min(ways.y);
        let axis = 2 * usize::from(by_z) + usize::from(!by_z & (ways.y < ways.x));
        Self { start, axis, is_backwards: back.cmplt(on).bitmask() >> axis & 1 != 0 }
    }

    /// The two axes across it, and then its own.
    #[inline(always)]
    pub fn axes(&self) -> [usize; 3] {
        [(self.axis + 1) % 3, (self.axis + 2) % 3, self.axis]
    }

    /// The box that holds just it.
    #[inline(always)]
    pub fn bounds(&self) -> Aabb {
        let end = f32::from_bits(f32::INFINITY.to_bits() | u32::from(self.is_backwards) << 31);
        let at = |axis: usize, own: f32| select_unpredictable(axis == self.axis, end, own);
        let end = Vec3::new(at(0, self.start.x), at(1, self.start.y), at(2, self.start.z));
        Aabb { min: self.start.min(end), max: self.start.max(end) }
    }

    /// The exact answer for a triangle that has an area.
    pub fn settle(&self, corners @ [a, b, c]: [Vec3; 3]) -> Settled {
        let bounds = Aabb { min: a.min(b).min(c), max: a.max(b).max(c) };
        if !bounds.overlaps(&self.bounds()) {
            return Settled::default();
        }
        let turns_about = |axis: usize| {
            let line = Self { axis, ..*self };
            [line.turn(a, b), line.turn(b, c), line.turn(c, a)]
        };
        let turns @ [ab, bc, ca] = turns_about(self.axis);
        if differ_in_sign(turns) {
            return Settled::default();
        }
        let (height, [u, v, _]) = (height(self.start, corners), self.axes());
        let touches =
            height == 0.0 && !differ_in_sign(turns_about(u)) && !differ_in_sign(turns_about(v));

        let [ab, bc, ca] = [self.moved(ab, (a, b)), self.moved(bc, (b, c)), self.moved(ca, (c, a))];
        let anticlockwise = ab.min(bc).min(ca) > 0.0;
        if !anticlockwise && ab.max(bc).max(ca) >= 0.0 {
            return Settled { exits: 0, touches };
        }
        let normal = (0..3).map(|axis| Self { start: a, axis, ..*self }.turn(b, c));
        let is_behind = std::iter::once(height).chain(normal).find(|&term| term != 0.0) < Some(0.0);
        let is_crossed = (is_behind == anticlockwise) != self.is_backwards;
        Settled { exits: i32::from(is_crossed) * if is_behind { 1 } else { -1 }, touches }
    }

    /// A value that is positive if an edge runs anticlockwise about the line, with the exact sign.
    #[inline]
    pub(super) fn turn(&self, from: Vec3, to: Vec3) -> f64 {
        let [u, v, _] = self.axes();
        let across = |point: Vec3| DVec2::new(point[u].into(), point[v].into());
        let (start, first, second) = (across(self.start), across(from), across(to));
        let (a, b) = (first - start, second - start);
        let (left, right) = (a.x * b.y, a.y * b.x);
        // As on a grid, a way may be exact and so short that its products are too.
        let is_short = |way: DVec2, end: DVec2| {
            way.as_vec2().as_dvec2() == way && start + way == end && end - way == start
        };
        if (left - right).abs() >= ERROR * (left.abs() + right.abs())
            || is_short(a, first) && is_short(b, second)
        {
            return left - right;
        }
        exact_weight(&Ray::new(self.start, Vec3::AXES[self.axis]), to, from)
    }

    /// A value with the sign of that `turn` once the start has moved. It is zero for an edge along the axis.
    #[inline]
    pub(super) fn moved(&self, turn: f64, (from, to): (Vec3, Vec3)) -> f64 {
        let slopes = DVec3::AXES[self.axis].cross(to.as_dvec3() - from.as_dvec3());
        let or = |first: f64, second: f64| if first != 0.0 { first } else { second };
        or(turn, or(slopes.x, or(slopes.y, slopes.z)))
    }
}

#[inline]
fn differ_in_sign([a, b, c]: [f64; 3]) -> bool {
    ((a > 0.0) | (b > 0.0) | (c > 0.0)) & ((a < 0.0) | (b < 0.0) | (c < 0.0))
}

/// A value that is positive if a point is in front of a triangle, with the exact sign.
fn height(point: Vec3, corners: [Vec3; 3]) -> f64 {
    let way = |corner: usize| corners[corner].as_dvec3() - point.as_dvec3();
    let (a, b, c) = (way(0), way(1), way(2));
    let terms = a.abs().dot((b.yzx() * c.zxy()).abs() + (b.zxy() * c.yzx()).abs());
    let rounded = -a.dot(b.cross(c));
    if rounded.abs() >= ERROR * terms { rounded } else { exact_scaled_t(point, corners) }
}
