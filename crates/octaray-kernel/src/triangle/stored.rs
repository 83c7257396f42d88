//! Triangles in lanes, as leaves store them.

use octaray_math::{Lanes, ROUNDOFF, Vector, power_of_two};

use crate::Label;

/// One triangle in each lane.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Triangles<F> {
    pub a: Vector<F>,
    pub b: Vector<F>,
    pub c: Vector<F>,
    /// The bits of the [`Label`].
    pub label: F,
}

impl<F: Lanes> Triangles<F> {
    /// Completes the [new](Label::new) labels of stored triangles with their order of testing.
    #[inline(always)]
    #[must_use]
    pub fn labelled(self) -> Self {
        let Self { a, b, c, label } = self;
        // Of equal edges the first counts, in the order given.
        let [once, twice] = Label::given_turns(label);
        let lengths = [(b - c).dot(b - c), (c - a).dot(c - a), (a - b).dot(a - b)];
        let [first, second, third] = turn(lengths, [twice, once]);
        let second_wins = second.gt(first);
        let third_wins = third.gt(F::select(second_wins, second, first));

        let mut places = [F::splat(0.0); 3];
        for (place, bits) in (0..).zip(&mut places) {
            *bits = F::splat_bits(Label::stored(place));
        }
        places = turn(places, [twice, once]);
        for (place, bits) in (0..).zip(&mut places) {
            *bits = bits.or_bits(F::splat_bits(Label::given(place)));
        }
        let orders = turn(places, [second_wins, third_wins])[0];
        Self { label: label.and_bits(F::splat_bits(Label::NUMBER)).or_bits(orders), ..self }
    }

    /// Takes stored triangles to their order of testing.
    #[inline(always)]
    #[must_use]
    pub fn turned(self) -> Self {
        self.rotated(Label::stored_turns(self.label))
    }

    /// Takes triangles from their order of testing to that given.
    #[inline(always)]
    #[must_use]
    pub fn restored(self) -> Self {
        let [once, twice] = Label::given_turns(self.label);
        self.rotated([twice, once])
    }

    #[inline(always)]
    fn rotated(self, turns: [F::Mask; 2]) -> Self {
        let Self { a, b, c, label } = self;
        let (x, y) = (turn([a.x, b.x, c.x], turns), turn([a.y, b.y, c.y], turns));
        let z = turn([a.z, b.z, c.z], turns);
        let (a, b) = (Vector::new(x[0], y[0], z[0]), Vector::new(x[1], y[1], z[1]));
        Self { a, b, c: Vector::new(x[2], y[2], z[2]), label }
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

/// Brings the second or the third of three values to the front, by rotation.
#[inline(always)]
fn turn<F: Lanes>([a, b, c]: [F; 3], [once, twice]: [F::Mask; 2]) -> [F; 3] {
    [
        F::select(twice, c, F::select(once, b, a)),
        F::select(twice, a, F::select(once, c, b)),
        F::select(twice, b, F::select(once, a, c)),
    ]
}
