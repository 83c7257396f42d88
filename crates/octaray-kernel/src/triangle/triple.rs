//! Vectors of `f64` lanes.

use octaray_math::Doubles;

pub(super) type Triple<const N: usize> = [Doubles<N>; 3];

#[inline(always)]
pub(super) fn minus<const N: usize>(a: Triple<N>, b: Triple<N>) -> Triple<N> {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
pub(super) fn dot<const N: usize>(a: Triple<N>, b: Triple<N>) -> Doubles<N> {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
pub(super) fn cross<const N: usize>(a: Triple<N>, b: Triple<N>) -> Triple<N> {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

#[inline(always)]
pub(super) fn sum_norm<const N: usize>([x, y, z]: Triple<N>) -> Doubles<N> {
    x.abs() + y.abs() + z.abs()
}

/// `d x (a - o)` for vectors of `f32` numbers, to within a few roundings of its own size plus the square
/// of a rounding of its terms.
#[inline(always)]
pub(super) fn careful_moment<const N: usize>(
    d: Triple<N>,
    a: Triple<N>,
    o: Triple<N>,
) -> Triple<N> {
    let mut moment = d;
    for (component, (i, j)) in moment.iter_mut().zip([(1, 2), (2, 0), (0, 1)]) {
        // The products are exact.
        let [of_a, rest_of_a] = difference(d[i] * a[j], d[j] * a[i]);
        let [of_o, rest_of_o] = difference(d[i] * o[j], d[j] * o[i]);
        *component = (of_a - of_o) + (rest_of_a - rest_of_o);
    }
    moment
}

/// The rounded difference and its error (Knuth).
#[inline(always)]
pub(super) fn difference<const N: usize>(a: Doubles<N>, b: Doubles<N>) -> [Doubles<N>; 2] {
    let rounded = a - b;
    let taken = a - rounded;
    [rounded, (a - (rounded + taken)) + (taken - b)]
}
