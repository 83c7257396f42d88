//! The slab test of Kay and Kajiya (1986), padded so that rounding never loses a box.
//!
//! Each plane costs one multiply-add. The error of that is shared out between the box, which the
//! builder grows, and the ray, whose origin becomes a small box. `docs/exactness.md` has the bound.

use glam::Vec3;
use octaray_math::{Aabb, Lanes, Mask, ROUNDOFF, Ray, Rays, Vector, power_of_two};

/// The padding of boxes and origins, relative to their largest coordinate.
pub(crate) const PADDING: f32 = 6.0 * ROUNDOFF;

/// Direction components count as at least this share of the largest, so no division is by zero.
const LEAST_SLOPE: f32 = power_of_two(-26);

/// A reported `t` may be this far, relatively, from where the ray really meets the primitive.
pub(crate) const T_MARGIN: f32 = power_of_two(-13);

/// Covers underflow in `t`.
pub(crate) const LEAST_T: f32 = power_of_two(-120);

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
    let margin = Vector::all(margin);
    (
        Vector::select(holds_a_point, min - margin, Vector::splat(Aabb::EMPTY.min)),
        Vector::select(holds_a_point, max + margin, Vector::splat(Aabb::EMPTY.max)),
    )
}

/// A little more than `t`: where boxes stop mattering once a hit at `t` is known. It is finite.
#[inline(always)]
pub fn widened<F: Lanes>(t: F) -> F {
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
        Self::with_paddings(rays, F::splat(padding)).0
    }

    /// The same with a padding for each. It also gives the lanes that do not visit every box.
    #[inline(always)]
    pub(crate) fn with_paddings(rays: &Rays<F>, paddings: F) -> (Self, F::Mask) {
        let norms = Norms::new(rays, paddings);
        let (o, d) = (rays.origin, rays.direction);
        let [x, y, z] = [norms.terms(o.x, d.x), norms.terms(o.y, d.y), norms.terms(o.z, d.z)];
        let (scale, near) = (Vector::new(x[0], y[0], z[0]), Vector::new(x[1], y[1], z[1]));
        let (far, tmin, tmax) =
            (Vector::new(x[2], y[2], z[2]), -widened(-rays.tmin), widened(rays.tmax));
        let mut slabs = Self { scale, near, far, tmin, tmax };
        let in_range = norms.in_range();
        if (!in_range).any() {
            let least_t = Vector::splat(Vec3::splat(LEAST_T));
            slabs.scale = Vector::select(in_range, scale, d.by_sign(-least_t, least_t));
            slabs.near = Vector::select(in_range, near, Vector::splat(Vec3::MIN));
            slabs.far = Vector::select(in_range, far, Vector::splat(Vec3::MAX));
        }
        (slabs, in_range)
    }

    /// One ray in every lane, unless it is not valid. Its axes are prepared side by side in `G`, which
    /// has four lanes.
    #[inline(always)]
    pub(crate) fn of_ray<G: Lanes>(ray: &Ray, padding: f32) -> Option<Self> {
        let (rays, fields) = (Rays::<f32>::splat(ray), bytemuck::cast_ref::<_, [f32; 8]>(ray));
        let norms = Norms::new(&rays, padding);
        let wide = Norms {
            speed: G::splat(norms.speed),
            distance: G::splat(0.0),
            radius: G::splat(norms.radius),
        };
        let [scale, near, far] = wide.terms(G::load(fields), G::load(&fields[3..]));
        // A maximum may have dropped a NaN.
        let numbers =
            G::load(fields).le(G::load(fields)) & G::load(&fields[3..]).le(G::load(&fields[3..]));
        if !(norms.in_range() && numbers.bits() & 7 == 7 && ray.tmin <= ray.tmax) {
            return Self::of_unusual_ray(ray, padding).map(|slabs| slabs.splat());
        }
        let vector =
            |lanes: G| Vector::splat(Vec3::new(lanes.lane(0), lanes.lane(1), lanes.lane(2)));
        let (tmin, tmax) = (F::splat(-widened(-ray.tmin)), F::splat(widened(ray.tmax)));
        Some(Self { scale: vector(scale), near: vector(near), far: vector(far), tmin, tmax })
    }

    #[cold]
    #[inline(never)]
    fn of_unusual_ray(ray: &Ray, padding: f32) -> Option<Slabs<f32>> {
        let rays = Rays::<f32>::splat(ray);
        rays.valid().then(|| Slabs::new(&rays, padding))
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

    /// [`test`](Self::test) for rays whose `tmin` is not negative.
    #[inline(always)]
    pub(crate) fn test_ahead(&self, boxes: &Boxes<F>) -> (F, F::Mask) {
        let near = boxes.near.loose_mul_add(self.scale, self.near);
        overlap(near, boxes.far.loose_mul_add(self.scale, self.far), [self.tmin, self.tmax])
    }

    /// The same rays, for many boxes that they all take.
    #[inline(always)]
    pub(crate) fn unordered(self) -> Unordered<F> {
        let Self { scale, near, far, tmin, tmax } = self;
        let (low, high) = (scale.by_sign(far, near), scale.by_sign(near, far));
        Unordered { scale, low, high, limits: [tmin, tmax] }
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

impl Slabs<f32> {
    #[inline(always)]
    fn splat<F: Lanes>(self) -> Slabs<F> {
        let [scale, near, far] = [self.scale.lane(0), self.near.lane(0), self.far.lane(0)];
        let (tmin, tmax) = (F::splat(self.tmin), F::splat(self.tmax));
        Slabs {
            scale: Vector::splat(scale),
            near: Vector::splat(near),
            far: Vector::splat(far),
            tmin,
            tmax,
        }
    }
}

/// The largest components of a ray's direction and origin, and the padding of that origin.
struct Norms<F> {
    speed: F,
    distance: F,
    radius: F,
}

impl<F: Lanes> Norms<F> {
    #[inline(always)]
    fn new(rays: &Rays<F>, paddings: F) -> Self {
        let distance = rays.origin.max_norm();
        let radius = distance.loose_mul_add(paddings, F::splat(f32::MIN_POSITIVE));
        Self { speed: rays.direction.max_norm(), distance, radius }
    }

    /// The `scale`, `near` and `far` of one axis.
    #[inline(always)]
    fn terms(&self, origin: F, direction: F) -> [F; 3] {
        let inverse = F::splat(1.0) / direction.abs().max(self.speed * F::splat(LEAST_SLOPE));
        let scale = inverse.or_bits(direction.and_bits(F::splat(-0.0)));
        let (start, margin) = (-(origin * scale), inverse * self.radius + F::splat(LEAST_T));
        [scale, start - margin, start + margin]
    }

    /// The lanes in which those cannot overflow. The others visit every box.
    #[inline(always)]
    fn in_range(&self) -> F::Mask {
        let (one, huge) = (F::splat(1.0), F::splat(power_of_two(98)));
        self.speed.lt(huge) & self.distance.max(self.radius).max(one).lt(self.speed.min(one) * huge)
    }
}

/// Rays whose `tmin` is not negative, by their terms for the low and the high planes of a box.
#[derive(Clone, Copy)]
pub(crate) struct Unordered<F> {
    scale: Vector<F>,
    low: Vector<F>,
    high: Vector<F>,
    limits: [F; 2],
}

impl<F: Lanes> Unordered<F> {
    /// [`Slabs::test_box`], except that rays meet an empty box.
    #[inline(always)]
    pub fn test(&self, bounds: &Aabb) -> (F, F::Mask) {
        let a = Vector::splat(bounds.min).loose_mul_add(self.scale, self.low);
        let b = Vector::splat(bounds.max).loose_mul_add(self.scale, self.high);
        let near = Vector::new(a.x.loose_min(b.x), a.y.loose_min(b.y), a.z.loose_min(b.z));
        let far = Vector::new(a.x.loose_max(b.x), a.y.loose_max(b.y), a.z.loose_max(b.z));
        overlap(near, far, self.limits)
    }
}

/// Where three intervals and the limits start to overlap, and whether they do. As the lower limit is
/// not negative, one negative number is as good as another.
#[inline(always)]
fn overlap<F: Lanes>(near: Vector<F>, far: Vector<F>, [tmin, tmax]: [F; 2]) -> (F, F::Mask) {
    let entry = near.x.loose_max(near.y).loose_max(near.z.loose_max(tmin));
    (entry, entry.le(far.x.loose_min(far.y).loose_min(far.z.loose_min(tmax))))
}
