//! A volume around many rays, tested against boxes by interval arithmetic (Boulos, Wald and
//! Shirley, "Geometric and Arithmetic Culling Methods for Entire Ray Packets", 2006).

use glam::{BVec3, Vec3};
use octaray_math::{Aabb, Backend, Lanes, Octet, ROUNDOFF, Ray, Rays, Vector, power_of_two};

use crate::node::{Heading, Node};
use crate::slab::{T_MARGIN, widened};

/// The points `p + s * w` for `p` in `apex`, `w` in `directions` and `s` from 0 to `length`.
#[derive(Clone, Copy, Debug)]
pub struct Cone {
    /// Holds each ray's origin, or its far end if the cone is reversed.
    pub apex: Aabb,
    /// Holds each ray's [direction within the cone](Self::direction).
    pub directions: Aabb,
    /// Whether the cone runs from the rays' ends back to their origins, as it does for shadow
    /// rays that meet at a light. Otherwise `s` is the rays' `t`.
    pub(super) reversed: bool,
    length: f32,
    speed: f32,
    /// The largest coordinate of a ray's origin.
    distance: f32,
}

impl Cone {
    /// The cone that holds these rays. There is none for rays that start before their origin or
    /// whose numbers come near the limits of `f32`.
    #[inline(always)]
    pub fn around<B: Backend>(rays: &[Ray]) -> Option<Self> {
        B::enter(
            #[inline(always)]
            || Self::narrower::<B::F8>(rays),
        )
    }

    /// The narrower of the cones from the rays' origins and from their ends.
    #[inline(always)]
    fn narrower<F: Octet>(rays: &[Ray]) -> Option<Self> {
        let (mut low, mut high) = (F::splat(f32::INFINITY), F::splat(f32::NEG_INFINITY));
        for ray in rays {
            extend(&mut low, &mut high, F::load(bytemuck::cast_ref::<_, [f32; 8]>(ray)));
        }
        let [low, high]: [Ray; 2] = bytemuck::cast([low.to_array(), high.to_array()]);
        let origins = Aabb { min: low.origin, max: high.origin };
        let mut cone = Self {
            apex: origins,
            directions: Aabb { min: low.direction, max: high.direction },
            reversed: false,
            speed: magnitude(&Aabb { min: low.direction, max: high.direction }),
            length: widened(high.tmax),
            distance: magnitude(&origins),
        };
        if origins.min != origins.max && high.tmax < f32::MAX && cone.spread() < 1.0 {
            let reversed = cone.reverse::<F>(rays);
            if reversed.apex.size().element_sum() < 0.5 * origins.size().element_sum() {
                cone = reversed;
            }
        }
        let (speed, huge) = (cone.speed, power_of_two(60));
        let in_range =
            speed < huge && magnitude(&cone.apex).max(cone.distance).max(1.0) < speed * huge;
        (in_range && low.tmin >= 0.0).then_some(cone)
    }

    #[inline(always)]
    fn reverse<F: Octet>(&self, rays: &[Ray]) -> Self {
        let mut cone = Self { reversed: true, length: 1.0 + T_MARGIN, ..*self };
        let mut low = [F::splat(f32::INFINITY); 6];
        let mut high = [F::splat(f32::NEG_INFINITY); 6];
        for packet in rays.chunks(8) {
            let rays = Rays::<F>::load(packet);
            let direction = cone.direction(&rays);
            let (end, valid) = (rays.origin - direction, rays.valid());
            for (row, value) in
                [end.x, end.y, end.z, direction.x, direction.y, direction.z].iter().enumerate()
            {
                extend(&mut low[row], &mut high[row], F::select(valid, *value, F::splat(f32::NAN)));
            }
        }
        let (zero, [a, b, c, d, e, f], [g, h, i, j, k, l]) = (F::splat(0.0), low, high);
        let lows = F::transpose([a, b, c, d, e, f, zero, zero]);
        let highs = F::transpose([g, h, i, j, k, l, zero, zero]);
        let (mut low, mut high) = (lows[0], highs[0]);
        for row in 1..8 {
            (low, high) = (low.min(lows[row]), high.max(highs[row]));
        }
        let [low, high]: [Ray; 2] = bytemuck::cast([low.to_array(), high.to_array()]);
        let ends = Aabb { min: low.origin, max: high.origin };
        // The rounded ends and directions are not quite on the rays.
        let margin = 4.0 * ROUNDOFF * (self.distance + magnitude(&ends)) + f32::MIN_POSITIVE;
        cone.apex = Aabb { min: ends.min - margin, max: ends.max + margin };
        cone.directions = Aabb { min: low.direction, max: high.direction };
        cone.speed = magnitude(&cone.directions);
        cone
    }

    /// The direction in which each ray runs within the cone.
    #[inline(always)]
    pub fn direction<F: Lanes>(&self, rays: &Rays<F>) -> Vector<F> {
        if self.reversed { rays.direction * -widened(rays.tmax) } else { rays.direction }
    }

    /// A vector with the signs of the rays' directions, if all have the same and none is zero.
    #[inline(always)]
    pub(super) fn common_signs(&self) -> Option<Vec3> {
        let Aabb { min, max } = self.directions;
        let agree = (min.cmpgt(Vec3::ZERO) | max.cmplt(Vec3::ZERO)).all();
        agree.then_some(if self.reversed { -min } else { min })
    }

    /// Whether all rays have one direction, and the cone runs that way.
    #[inline(always)]
    pub fn is_parallel(&self) -> bool {
        !self.reversed && self.directions.min == self.directions.max
    }

    /// The largest component of any direction.
    #[inline(always)]
    pub fn speed(&self) -> f32 {
        self.speed
    }

    /// Roughly the angle that the directions span, in radians.
    #[inline(always)]
    pub fn spread(&self) -> f32 {
        self.directions.size().max_element() / self.speed()
    }
}

/// Grows an interval. A NaN leaves it as it is.
#[inline(always)]
fn extend<F: Lanes>(low: &mut F, high: &mut F, value: F) {
    *low = F::select(value.lt(*low), value, *low);
    *high = F::select(value.gt(*high), value, *high);
}

#[inline(always)]
fn magnitude(bounds: &Aabb) -> f32 {
    Vector::<f32>::splat(bounds.min).max_norm().max(Vector::<f32>::splat(bounds.max).max_norm())
}

/// A cone, prepared for the boxes of a node.
///
/// On each axis the cone has a leading face, which must have reached a box, and a trailing face,
/// which must not have passed it. Where the directions have both signs, both faces lead.
pub(super) struct Faces<F> {
    heading: Heading,
    lead_scale: Vector<F>,
    lead_offset: Vector<F>,
    trail_scale: Vector<F>,
    trail_offset: Vector<F>,
    /// Infinity on an axis with both signs, and negative infinity on the others.
    both: Vector<F>,
    pub length: F,
}

impl<F: Octet> Faces<F> {
    #[inline(always)]
    pub fn new<B: Backend<F8 = F>>(cone: &Cone, padding: f32) -> Self {
        B::enter(
            #[inline(always)]
            || Self::of(cone, padding),
        )
    }

    #[inline(always)]
    fn of(cone: &Cone, padding: f32) -> Self {
        let radius = padding * magnitude(&cone.apex).max(cone.distance) + f32::MIN_POSITIVE;
        let (apex_low, apex_high) = (cone.apex.min - radius, cone.apex.max + radius);
        // Moving a face outwards is always safe, and keeps its slope away from zero.
        let least = Vec3::splat(power_of_two(-26) * cone.speed());
        let (low, high) = (cone.directions.min, cone.directions.max);
        let low = Vec3::select(low.abs().cmplt(least), -least, low);
        let high = Vec3::select(high.abs().cmplt(least), least, high);

        let negative = high.cmplt(Vec3::ZERO);
        let both: BVec3 = low.cmplt(Vec3::ZERO) & !negative;
        let lead_scale = Vec3::select(negative, low, high).recip();
        let trail_scale = Vec3::select(negative, high, low).recip();
        let lead_start = Vec3::select(negative, apex_low, apex_high);
        let trail_start = Vec3::select(negative, apex_high, apex_low);
        let both = Vec3::select(both, Vec3::INFINITY, Vec3::NEG_INFINITY);
        let underflow = power_of_two(-120);
        Self {
            heading: Heading::of(lead_scale),
            lead_scale: Vector::splat(lead_scale),
            lead_offset: Vector::splat(-lead_start * lead_scale - underflow),
            trail_scale: Vector::splat(trail_scale),
            trail_offset: Vector::splat(-trail_start * trail_scale - both.signum() * underflow),
            both: Vector::splat(both),
            length: F::splat(cone.length),
        }
    }

    /// The `s` at which the cone enters each child, and whether it meets it at all.
    #[inline(always)]
    pub fn test(&self, node: &Node) -> (F, F::Mask) {
        let [entry, exit] = self.span(node);
        (entry, entry.le(exit))
    }

    /// The `s` at which it enters each child, and that at which it leaves.
    #[inline(always)]
    pub fn span(&self, node: &Node) -> [F; 2] {
        let boxes = node.boxes::<F>(&self.heading, 0);
        let lead = boxes.near.loose_mul_add(self.lead_scale, self.lead_offset);
        let trail = boxes.far.loose_mul_add(self.trail_scale, self.trail_offset);
        let (mut entry, mut exit) = (F::splat(0.0), self.length);
        for (lead, trail, both) in [
            (lead.x, trail.x, self.both.x),
            (lead.y, trail.y, self.both.y),
            (lead.z, trail.z, self.both.z),
        ] {
            entry = entry.max(lead.max(trail.min(both)));
            exit = exit.min(trail.max(both));
        }
        [entry, exit]
    }
}
