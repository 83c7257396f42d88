//! The solid angle of a triangle as a share of the sphere, which is positive from behind it.

use std::f64::consts::TAU;

use glam::{DVec3, Vec3};
use octaray_math::{Lanes, Mask, Vector, power_of_two};

use super::HalfLine;
use crate::shape::turns;

/// Van Oosterom and Strackee (1983), for corners that are measured from the point. It also gives a bit
/// for each lane that is too near its triangle, and is left to [`settle_solid_angle`].
#[inline(always)]
pub fn solid_angles<F: Lanes>([a, b, c]: [Vector<F>; 3]) -> (F, u32) {
    let (la, lb, lc) = (a.dot(a).sqrt(), b.dot(b).sqrt(), c.dot(c).sqrt());
    let (product, rise) = (la * lb * lc, a.dot(b.cross(c)));
    let run = product + a.dot(b) * lc + b.dot(c) * la + c.dot(a) * lb;
    let least =
        product * F::splat(8.0) * F::splat(power_of_two(-16)) + F::splat(power_of_two(-100));
    let angle = turns(run, rise.abs());
    (
        F::select(rise.lt(F::splat(0.0)), -angle, angle),
        !(run.gt(least) | rise.abs().gt(least)).bits(),
    )
}

/// The same for any point, with the jump exactly where a [`HalfLine`] starts to cross the triangle.
///
/// It is that crossing, plus the triangles that each edge makes with the opposite direction. Two
/// triangles get opposite terms for an edge that they share, so their sum is right however near that is.
pub fn settle_solid_angle(point: Vec3, corners @ [a, b, c]: [Vec3; 3]) -> f64 {
    let line = HalfLine { start: point, axis: 2, is_backwards: false };
    // The way to a corner from the moved point, and its length less its height.
    let seen = |corner: Vec3| {
        let way = corner.as_dvec3() - point.as_dvec3() - DVec3::new(1e-70, 0.0, 0.0);
        let (length, across) = (way.length(), way.truncate());
        (
            across,
            if way.z > 0.0 { across.length_squared() / (length + way.z) } else { length - way.z },
        )
    };
    let term = |edge @ (from, to): (Vec3, Vec3)| {
        let ((p, below_p), (q, below_q)) = (seen(from), seen(to));
        let turn = line.moved(line.turn(from, to), edge);
        let angle = match passes_through(point, edge) {
            true => lune(to.as_dvec3() - from.as_dvec3()),
            false => libm::atan2(p.perp_dot(q).abs(), below_p * below_q + p.dot(q)),
        };
        if turn == 0.0 { 0.0 } else { -angle.copysign(turn) / TAU }
    };
    f64::from(line.settle(corners).exits) + [(a, b), (b, c), (c, a)].map(term).iter().sum::<f64>()
}

/// Whether a point is on an edge, between its ends.
fn passes_through(start: Vec3, (from, to): (Vec3, Vec3)) -> bool {
    (from.as_dvec3() - start.as_dvec3()).dot(to.as_dvec3() - start.as_dvec3()) < 0.0
        && (0..3).all(|axis| HalfLine { start, axis, is_backwards: false }.turn(from, to) == 0.0)
}

/// The term of an edge with this step, once the point has moved off it: the angle about the edge between
/// the way back to it and the way down.
fn lune(step: DVec3) -> f64 {
    let moved = if step.y == 0.0 && step.z == 0.0 { DVec3::Y } else { DVec3::X };
    let (back, down) = (step.cross(moved), step.cross(DVec3::Z));
    libm::atan2(back.cross(down).length(), back.dot(down))
}
