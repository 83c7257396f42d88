//! The slab test of Kay and Kajiya (1986), padded so that rounding never loses a box.
//!
//! Each plane costs one multiply-add. The error of that is shared out between the box, which the
//! builder grows, and the ray, whose origin becomes a small box. `docs/exactness.md` has the bound.

use glam::Vec3;
use octaray_math::{Aabb, Lanes, Mask, ROUNDOFF, Rays, Vector, power_of_two};

/// The padding of boxes and origins, relative to their largest coordinate.
pub(crate) const PADDING: f32 = 6.0 * ROUNDOFF;

/// Direction components count as at least this share of the largest, so no division is by zero.
const LEAST_SLOPE: f32 = power_of_two(-26);

/// A reported `t` may be this far, relatively, from where the ray really meets the primitive.
pub(crate) const T_MARGIN: f32 = power_of_two(-13);

/// Covers underflow in `t`.
const LEAST_T: f32 = power_of_two(-120);

/// The corners of boxes that are grown by `padding` times their largest coordinate. A box without a
/// point becomes [`Aabb::EMPTY`].
#[inline(always)]
pub(crate) fn pad<F: Lanes>(
    min: Vector<F>,
    max: Vector<F>,
    padding: f32,
) -> (Vector<F>, Vector<F>) {
    let holds_a_point = min.x.le(max.x) & min.y.le(max.y) & min.z.le(max.z);
    let margin =
        F::splat(padding) * min.max_norm().max(max.max_norm()) + F::splat(f32::MIN_POSITIVE);
    let margin = Vector::new(margin, margin, margin);
    (
        Vector::select(holds_a_point, min - margin, Vector::splat(Aabb::EMPTY.min)),
        Vector::select(holds_a_point, max + margin, Vector::splat(Aabb::EMPTY.max)),
    )
}

/// A little more than `t`: where boxes stop mattering once a hit at `t` is known. It is finite.
#[inline(always)]
pub(crate) fn widened<F: Lanes>(t: F) -> F {
    let larger = (t * F::splat(1.0 + T_MARGIN)).max(t * F::splat(1.0 - T_MARGIN));
    (larger + F::splat(LEAST_T)).min(F::splat(f32::MAX))
}

/// One box in each lane, by the planes where that lane's ray enters and leaves each slab.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Boxes<F> {
    pub near: Vector<F>,
    pub far: Vector<F>,
}

/// One ray in each lane, prepared for box tests.
#[derive(Clone, Copy)]
pub struct Slabs<F> {
    /// A plane at `p` is crossed at `p * scale + near` at the earliest.
    pub(crate) scale: Vector<F>,
    pub(crate) near: Vector<F>,
    pub(crate) far: Vector<F>,
    pub(crate) tmin: F,
    pub(crate) tmax: F,
}

impl<F: Lanes> Slabs<F> {
    /// Prepares rays for a tree with the given [padding](crate::Tree::padding). The lanes of rays
    /// that are not valid give meaningless results.
    ///
    /// For a valid ray `scale` is finite and not zero, and `near` and `far` are finite. So it enters
    /// [`Aabb::EMPTY`] at infinity and leaves it at negative infinity: it never meets an unused slot.
    #[inline(always)]
    pub fn new(rays: &Rays<F>, padding: f32) -> Self {
        let (speed, distance) = (rays.direction.max_norm(), rays.origin.max_norm());
        let least = speed * F::splat(LEAST_SLOPE);
        let mut scale = Vector::new(
            inverse(rays.direction.x, least),
            inverse(rays.direction.y, least),
            inverse(rays.direction.z, least),
        );
        let radius = distance.loose_mul_add(F::splat(padding), F::splat(f32::MIN_POSITIVE));
        let least_t = Vector::splat(Vec3::splat(LEAST_T));
        let margin = scale.abs().loose_mul_add(Vector::new(radius, radius, radius), least_t);
        let start = -(rays.origin * scale);
        let (mut near, mut far) = (start - margin, start + margin);

        // Where the terms above could overflow, the ray visits every box.
        let huge = F::splat(power_of_two(98));
        let in_range =
            speed.lt(huge) & distance.max(F::splat(1.0)).lt(speed * huge) & radius.lt(speed * huge);
        if (!in_range).any() {
            scale = Vector::select(in_range, scale, rays.direction.by_sign(-least_t, least_t));
            near = Vector::select(in_range, near, Vector::splat(Vec3::MIN));
            far = Vector::select(in_range, far, Vector::splat(Vec3::MAX));
        }
        Self { scale, near, far, tmin: -widened(-rays.tmin), tmax: widened(rays.tmax) }
    }

    /// Where each ray enters its box, and whether it meets the box within its limits.
    #[inline(always)]
    pub fn test(&self, boxes: &Boxes<F>) -> (F, F::Mask) {
        let near = boxes.near.loose_mul_add(self.scale, self.near);
        let far = boxes.far.loose_mul_add(self.scale, self.far);
        let entry = near.x.max(near.y).max(near.z.max(self.tmin));
        let exit = far.x.min(far.y).min(far.z.min(self.tmax));
        (entry, entry.le(exit))
    }

    /// The packet slab test: every ray against the same box.
    #[inline(always)]
    pub fn test_box(&self, bounds: &Aabb) -> (F, F::Mask) {
        let (min, max) = (Vector::splat(bounds.min), Vector::splat(bounds.max));
        self.test(&Boxes { near: self.scale.by_sign(max, min), far: self.scale.by_sign(min, max) })
    }

    /// Lowers the rays' upper limits. Negative infinity ends a ray.
    #[inline(always)]
    pub(crate) fn shorten(&mut self, tmax: F) {
        self.tmax = widened(tmax);
    }
}

/// One over a component whose magnitude is raised to `least`.
#[inline(always)]
fn inverse<F: Lanes>(component: F, least: F) -> F {
    F::splat(1.0) / component.abs().max(least).or_bits(component.and_bits(F::splat(-0.0)))
}
