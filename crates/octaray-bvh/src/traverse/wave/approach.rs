//! Stand-ins for rays that start far from a tree.
//!
//! Culling is padded in proportion to a ray's origin, so from far away it culls nothing. The same line
//! from nearby does. `docs/exactness.md` shows that the paddings cover the rounding of the move.

use glam::DVec3;
use octaray_math::{Octet, Ray, Rays, power_of_two, set_bits};

use crate::slab::widened;

/// Moves the rays whose bits are set to just outside trees whose largest coordinate is `magnitudes`.
/// Also returns the `t` at which each now starts.
#[inline(always)]
pub(super) fn approach<F: Octet>(rays: Rays<F>, magnitudes: F, bits: u32) -> (Rays<F>, F) {
    let Rays { origin: o, direction: d, tmin, tmax } = rays;
    let mut rows = [[0.0; 8]; 8];
    for (row, lanes) in
        rows.iter_mut().zip(F::transpose([o.x, o.y, o.z, d.x, d.y, d.z, tmin, tmax]))
    {
        *row = lanes.to_array();
    }
    let shifts = move_each(bytemuck::cast_mut(&mut rows), magnitudes.to_array(), bits);
    (Rays::load(bytemuck::cast_slice(&rows)), F::load(&shifts))
}

#[inline(never)]
fn move_each(rays: &mut [Ray; 8], magnitudes: [f32; 8], bits: u32) -> [f32; 8] {
    let mut shifts = [0.0; 8];
    for lane in set_bits(bits) {
        let ray = &mut rays[lane];
        let (origin, direction) = (DVec3::from(ray.origin), DVec3::from(ray.direction));
        let least = origin.abs().max_element() * f64::from(power_of_two(-25));
        let standoff = least.max(4.0 * f64::from(magnitudes[lane]));
        let axis = direction.abs().max_position();
        let shift = (-standoff.copysign(direction[axis]) - origin[axis]) / direction[axis];
        // The bounds assume that neither this nor the new origin is near the limits of `f32`.
        if shift.abs() < power_of_two(120).into() && standoff > power_of_two(-100).into() {
            ray.origin = (origin + shift * direction).as_vec3();
            ray.tmin = (f64::from(-widened(-ray.tmin)) - shift) as f32;
            ray.tmax = (f64::from(widened(ray.tmax)) - shift) as f32;
            shifts[lane] = shift as f32;
        }
    }
    shifts
}
