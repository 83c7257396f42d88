//! What the filter leaves undecided: the same determinants in `f64` lanes, and exactly where even that
//! leaves doubt.

use std::array::from_fn;

use glam::Vec3;
use octaray_math::{Doubles, Ray, Truths, set_bits};

use super::MAX_T;
use super::exact::{ERROR, exact_scaled_t, exact_weight};
use super::triple::{Triple, careful_moment, cross, dot, minus, sum_norm};
use super::zeros;

/// A value this many times its error bound is as good as exact once it is rounded to `f32`.
const ACCURATE: f64 = (1 << 26) as f64;

/// Where a ray meets a triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crossing {
    /// The ray's parameter.
    pub t: f32,
    /// The weight of the second corner.
    pub u: f32,
    /// The weight of the third corner.
    pub v: f32,
    /// Whether the ray comes from the front.
    pub is_front: bool,
    /// Whether the point is exactly on an edge or a corner.
    pub on_boundary: bool,
}

/// The same for `N` pairs of a ray and a triangle. The sets have one bit for each.
#[allow(missing_docs)]
pub struct Crossings<const N: usize> {
    /// The pairs that meet. The other fields mean nothing elsewhere.
    pub found: u32,
    pub t: [f32; N],
    pub u: [f32; N],
    pub v: [f32; N],
    pub front: u32,
    pub on_boundary: u32,
}

/// Decides exactly whether a valid ray meets a triangle with finite corners.
#[inline(never)]
pub fn settle(ray: &Ray, corners: [Vec3; 3], cull_back_faces: bool) -> Option<Crossing> {
    let (ray, corners): ([f32; 8], [f32; 9]) = (bytemuck::cast(*ray), bytemuck::cast(corners));
    let field = |index: usize| [if index < 8 { ray[index] } else { corners[index - 8] }];
    let Crossings { found, t: [t], u: [u], v: [v], front, on_boundary } =
        settle_lanes(field, 1, cull_back_faces);
    (found != 0).then_some(Crossing {
        t,
        u,
        v,
        is_front: front != 0,
        on_boundary: on_boundary != 0,
    })
}

/// [`settle`] for the `active` lanes. `field` gives each field of their [`Ray`]s, and then each
/// coordinate of their corners.
#[inline(always)]
pub fn settle_lanes<const N: usize>(
    field: impl Fn(usize) -> [f32; N],
    active: u32,
    cull_back_faces: bool,
) -> Crossings<N> {
    let (splat, zero) = (Doubles::<N>::splat, Doubles::splat(0.0));
    let (origin, direction) = (triple(&field, 0), triple(&field, 3));
    let (tmin, tmax) = (Doubles::widen(field(6)), Doubles::widen(field(7)));
    let points @ [a, b, c] = [triple(&field, 8), triple(&field, 11), triple(&field, 14)];
    let (back, forth, to_a) = (minus(a, b), minus(c, a), minus(a, origin));
    let (normal, mut moment) = (cross(back, forth), cross(direction, to_a));
    let (reach, first, second) = (sum_norm(to_a), sum_norm(back), sum_norm(forth));
    let speed = direction[0].abs().max(direction[1].abs()).max(direction[2].abs());
    let (det, mut scaled_t) = (dot(direction, normal), dot(to_a, normal));
    let bound = |reach| splat(ERROR) * speed * (reach * (first + second) + first * second);
    let (mut alive, mut error) = (Truths::from_bits(active), bound(reach));

    // From far away the moment cancels, and has to be summed with more care.
    let mut is_rough = det.abs().le(splat(ACCURATE) * error);
    if (alive & is_rough).any() {
        let careful = careful_moment(direction, a, origin);
        let lever = splat(2.0) * sum_norm(careful) / speed
            + splat(ERROR) * (sum_norm(a) + sum_norm(origin));
        for (moment, careful) in moment.iter_mut().zip(careful) {
            *moment = is_rough.select(careful, *moment);
        }
        error = is_rough.select(bound(lever), error);
        is_rough = det.abs().le(splat(ACCURATE) * error);
    }
    let (u, v) = (dot(forth, moment), dot(back, moment));
    let mut weights = [det - u - v, u, v];
    alive = alive & !straddle(weights, error);

    let t_error = splat(ERROR) * reach * first * second;
    let is_near = scaled_t.abs().le(splat(ACCURATE) * t_error);
    if (alive & is_near).any() {
        // The last term is for a `t` that underflows.
        let doubt =
            (splat(2.0) * t_error + splat(1e-6) * scaled_t.abs()) / det.abs() + splat(1e-44);
        let t = scaled_t / det;
        alive = alive & (is_rough | !((t + doubt).lt(tmin) | (t - doubt).gt(tmax)));
    }

    let mut open = [alive; 3];
    for (open, weight) in open.iter_mut().zip(&mut weights) {
        *open = alive & (is_rough | weight.abs().le(error));
        *weight = open.select(zero, *weight);
    }
    let open = zeros::strike_weights(open, [origin, direction], points);
    for (corner, (open, weights)) in open.into_iter().zip(&mut weights).enumerate() {
        if open.any() {
            *weights = exactly(*weights, open.bits(), &field, Some(corner));
        }
    }
    // Weights of one sign cannot cancel, so their sum is zero only for a ray in the plane.
    let det = weights[0] + weights[1] + weights[2];
    let (is_front, is_back) = (det.gt(zero), det.lt(zero));
    alive = alive
        & !straddle(weights, zero)
        & if cull_back_faces { is_front } else { is_front | is_back };

    if (alive & is_near).any() {
        let open = alive & is_near & !zeros::starts_in_plane(origin, points);
        scaled_t = exactly(is_near.select(zero, scaled_t), open.bits(), &field, None);
    }
    // Adding zero clears the sign of a zero, but a hit behind the origin has to stay there.
    let rounded = |value: Doubles<N>| Doubles::widen(value.narrow()) + zero;
    let (exact_t, least) = (scaled_t / det, splat(f32::from_bits(1).into()));
    let t = (exact_t.lt(zero) & rounded(exact_t).eq(zero)).select(-least, rounded(exact_t));
    Crossings {
        found: (alive & tmin.le(t) & t.le(tmax) & t.abs().lt(splat(MAX_T.into()))).bits(),
        t: t.narrow(),
        u: (weights[1] / det).abs().narrow(),
        v: (weights[2] / det).abs().narrow(),
        front: is_front.bits(),
        on_boundary: (weights[0].eq(zero) | weights[1].eq(zero) | weights[2].eq(zero)).bits(),
    }
}

#[inline(always)]
fn triple<const N: usize>(field: &impl Fn(usize) -> [f32; N], first: usize) -> Triple<N> {
    [
        Doubles::widen(field(first)),
        Doubles::widen(field(first + 1)),
        Doubles::widen(field(first + 2)),
    ]
}

/// Whether one weight is above a margin and one below its negative.
#[inline(always)]
fn straddle<const N: usize>([a, b, c]: Triple<N>, margin: Doubles<N>) -> Truths<N> {
    a.max(b).max(c).gt(margin) & (-a).max(-b).max(-c).gt(margin)
}

/// Replaces the `open` lanes by the exact weight of a corner, or else by `t` times the determinant.
#[inline(never)]
fn exactly<const N: usize>(
    mut values: Doubles<N>,
    open: u32,
    field: &dyn Fn(usize) -> [f32; N],
    corner: Option<usize>,
) -> Doubles<N> {
    for lane in set_bits(open) {
        let ray: Ray = bytemuck::cast::<[f32; 8], _>(from_fn(|index| field(index)[lane]));
        let corners: [Vec3; 3] =
            bytemuck::cast::<[f32; 9], _>(from_fn(|index| field(8 + index)[lane]));
        values.0[lane] = match corner {
            Some(corner) => {
                exact_weight(&ray, corners[(corner + 1) % 3], corners[(corner + 2) % 3])
            }
            None => exact_scaled_t(ray.origin, corners),
        };
    }
    values
}
