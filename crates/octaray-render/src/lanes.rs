//! Shading several samples at once, one in each lane.
//!
//! Only correctly rounded operations are used, so a lane's result is the same at any width and on
//! any back end. All that is generic over lanes is inlined, for the sake of `Isa::run`.

use glam::{Vec3A, Vec4};
use octaray_math::{Lanes, Vector};

/// The samples that are shaded together.
pub(crate) const GROUP: usize = 8;

/// One value for each item of a group. The lanes past a short group repeat its last item.
#[inline(always)]
pub(crate) fn each<T, U>(group: &[T], value: impl Fn(&T) -> U) -> [U; GROUP] {
    std::array::from_fn(|lane| value(&group[lane.min(group.len() - 1)]))
}

#[inline(always)]
pub(crate) fn vectors<F: Lanes, T>(group: &[T], value: impl Fn(&T) -> Vec3A) -> Vector<F> {
    let [x, y, z, _] = quads(group, |item| value(item).extend(0.0));
    Vector::new(x, y, z)
}

#[inline(always)]
pub(crate) fn quads<F: Lanes, T>(group: &[T], value: impl Fn(&T) -> Vec4) -> [F; 4] {
    let [a, b, c, d, e, f, g, h] = each(group, value);
    let low = glam::Mat4::from_cols(a, b, c, d).transpose();
    let high = glam::Mat4::from_cols(e, f, g, h).transpose();
    let row = |index| [low.col(index).to_array(), high.col(index).to_array()];
    [
        F::load(row(0).as_flattened()),
        F::load(row(1).as_flattened()),
        F::load(row(2).as_flattened()),
        F::load(row(3).as_flattened()),
    ]
}

/// The lanes of a group whose bits are set.
#[inline(always)]
pub(crate) fn chosen<T>(group: &[T], bits: u32) -> impl Iterator<Item = (usize, &T)> {
    octaray_math::set_bits(bits & ((1 << group.len()) - 1)).map(|lane| (lane, &group[lane]))
}

#[inline(always)]
pub(crate) fn splat<F: Lanes>(vector: Vec3A) -> Vector<F> {
    Vector::splat(vector.into())
}

#[inline(always)]
pub(crate) fn normalize<F: Lanes>(vector: Vector<F>) -> Vector<F> {
    vector * (F::splat(1.0) / vector.dot(vector).sqrt())
}

/// The value where it is above zero, and zero elsewhere, NaN included.
#[inline(always)]
pub(crate) fn positive<F: Lanes>(value: F) -> F {
    F::select(value.gt(F::splat(0.0)), value, F::splat(0.0))
}
