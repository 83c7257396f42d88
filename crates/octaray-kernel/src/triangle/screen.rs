//! A quick rejection without a branch, for one ray against several triangles.
//!
//! A shear makes the ray a coordinate axis, as in Woop, Benthin and Wald, "Watertight Ray/Triangle
//! Intersection" (2013), which leaves a test in the plane. `docs/exactness.md` has the bounds.

use octaray_math::{Lanes, Mask, ROUNDOFF, Rays, Vector, power_of_two};

/// The map that takes a ray to the z axis. Its depth is how far it has come along its direction's
/// largest axis: `t` times the magnitude of that component.
#[derive(Clone, Copy)]
pub struct Shear<F> {
    /// The bytes are the numbers of the axes, with that one last.
    axes: F,
    /// Along those axes. The last is the depth at zero.
    origin: Vector<F>,
    /// The change of depth along the last axis: 1 or -1.
    sign: F,
    slopes: [F; 2],
}

impl<F: Lanes> Shear<F> {
    /// The shears of valid rays.
    #[inline(always)]
    pub fn new(rays: &Rays<F>) -> Self {
        let size = rays.direction.abs();
        let last = [size.x.ge(size.y.max(size.z)), size.y.ge(size.z)];
        // The fourth byte makes each a normal number.
        let order = |[x, y, z]: [u8; 3]| f32::from_le_bytes([x, y, z, 64]);
        let others = F::select(last[1], F::splat(order([0, 2, 1])), F::splat(order([0, 1, 2])));
        let (origin, direction) = (turn(rays.origin, last), turn(rays.direction, last));
        let sign = F::splat(1.0).or_bits(direction.z.and_bits(F::splat(-0.0)));
        let backwards = -direction.z.abs();
        Self {
            axes: F::select(last[0], F::splat(order([1, 2, 0])), others),
            origin: Vector::new(origin.x, origin.y, -origin.z * sign),
            sign,
            slopes: [direction.x / backwards, direction.y / backwards],
        }
    }

    /// Its fields, for storage.
    #[inline(always)]
    pub fn to_words(self) -> [F; 7] {
        let Self { axes, origin, sign, slopes } = self;
        [axes, origin.x, origin.y, origin.z, sign, slopes[0], slopes[1]]
    }

    /// The shear with these words, in every lane.
    #[inline(always)]
    pub fn splat([axes, x, y, z, sign, first, second]: [f32; 7]) -> Self {
        let (origin, slopes) =
            (Vector::splat([x, y, z].into()), [F::splat(first), F::splat(second)]);
        Self { axes: F::splat(axes), origin, sign: F::splat(sign), slopes }
    }

    /// The axes in which [`apply`](Self::apply) wants its points, for the first lane. The last
    /// byte means nothing.
    #[inline(always)]
    pub fn axes(&self) -> [u8; 4] {
        self.axes.lane(0).to_le_bytes()
    }

    /// The images of some points.
    #[inline(always)]
    pub fn apply(&self, point: Vector<F>) -> Sheared<F> {
        let depth = point.z.loose_mul_add(self.sign, self.origin.z);
        let x = depth.loose_mul_add(self.slopes[0], point.x - self.origin.x);
        let y = depth.loose_mul_add(self.slopes[1], point.y - self.origin.y);
        let across = x.abs().loose_max(y.abs());
        Sheared { point: Vector::new(x, y, depth), across, along: across.loose_max(depth.abs()) }
    }
}

#[inline(always)]
fn turn<F: Lanes>(Vector { x, y, z }: Vector<F>, [x_last, y_last]: [F::Mask; 2]) -> Vector<F> {
    let last = F::select(x_last, x, F::select(y_last, y, z));
    Vector::new(F::select(x_last, y, x), F::select(x_last | y_last, z, y), last)
}

/// A corner in each lane, as a ray sees it.
#[derive(Clone, Copy)]
pub struct Sheared<F> {
    point: Vector<F>,
    /// The larger magnitude of x and y, and the largest of all three.
    across: F,
    along: F,
}

impl<F: Lanes> Sheared<F> {
    /// [`Lanes::swap_neighbours`] of the corners.
    #[inline(always)]
    #[must_use]
    pub fn swap_neighbours(self) -> Self {
        let (across, along) = (self.across.swap_neighbours(), self.along.swap_neighbours());
        Self { point: self.point.swap_neighbours(), across, along }
    }
}

/// One bit for each triangle that a ray may meet between two depths. It only ever errs towards a
/// hit, and a depth that is NaN rules nothing out.
#[inline(always)]
pub fn screen<F: Lanes>([a, b, c]: [Sheared<F>; 3], [near, far]: [F; 2]) -> u32 {
    let across = a.across.loose_max(b.across).loose_max(c.across);
    let along = a.along.loose_max(b.along).loose_max(c.along);
    // The factor of eight makes the bounds infinite wherever a value could have overflowed.
    let terms = (along * F::splat(8.0)).loose_mul_add(
        along.loose_mul_add(F::splat(5.0 * ROUNDOFF), across),
        F::splat(power_of_two(-98)),
    );
    let error = terms * F::splat(6.0 * ROUNDOFF);
    let least_depth =
        (terms * along).loose_mul_add(F::splat(-48.0 * ROUNDOFF), F::splat(-power_of_two(-120)));

    let (a, b, c) = (a.point, b.point, c.point);
    let (u, v, w) = (area(b, c), area(c, a), area(a, b));
    let beside = u.min(v).min(w).lt(-error) & u.max(v).max(w).gt(error);

    // The depth of the hit is this over `det`.
    let (det, depth) = (u + v + w, u.loose_mul_add(a.z, v.loose_mul_add(b.z, w * c.z)));
    let sign = det.and_bits(F::splat(-0.0));
    let past_near = near.loose_mul_add(-det, depth).xor_bits(sign);
    let before_far = far.loose_mul_add(det, -depth).xor_bits(sign);
    !(beside | past_near.min(before_far).lt(least_depth)).bits()
}

/// Twice the signed area between the ray and an edge.
#[inline(always)]
fn area<F: Lanes>(p: Vector<F>, q: Vector<F>) -> F {
    p.x.loose_mul_add(q.y, -(p.y * q.x))
}
