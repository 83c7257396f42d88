//! Triangles in lanes, as leaves store them.

use octaray_math::{Lanes, ROUNDOFF, Vector, power_of_two};

/// One triangle in each lane.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Triangles<F> {
    pub a: Vector<F>,
    pub b: Vector<F>,
    pub c: Vector<F>,
    /// The bits of the [`Label`](crate::Label).
    pub label: F,
}

impl<F: Lanes> Triangles<F> {
    /// Puts the corner opposite the longest edge first, and adds the turns to plain labels.
    #[inline(always)]
    #[must_use]
    pub fn turned(self) -> Self {
        let Self { a, b, c, label } = self;
        let (opposite_a, opposite_b, opposite_c) =
            ((b - c).dot(b - c), (c - a).dot(c - a), (a - b).dot(a - b));
        let once = opposite_b.gt(opposite_a);
        let twice = opposite_c.gt(F::select(once, opposite_b, opposite_a));
        let turns = F::select(once, F::splat_bits(1), F::splat_bits(0));
        Self {
            a: Vector::select(twice, c, Vector::select(once, b, a)),
            b: Vector::select(twice, a, Vector::select(once, c, b)),
            c: Vector::select(twice, b, Vector::select(once, a, c)),
            label: label.or_bits(F::select(twice, F::splat_bits(2), turns)),
        }
    }

    /// The lanes that are certainly finite and have an area. [`has_area`](super::has_area) decides
    /// the others.
    #[inline(always)]
    pub fn surely_have_area(&self) -> F::Mask {
        let (first, second) = (self.b - self.a, self.c - self.a);
        // No term meets more than four roundings. A corner that is not finite makes the bound so,
        // and so does an overflow.
        let error = first.sum_norm() * second.sum_norm() * F::splat(5.0 * ROUNDOFF);
        first.cross(second).max_norm().gt(error + F::splat(power_of_two(-120)))
    }
}
