//! Hits, and what each kind of query keeps of them.

use std::cmp::Ordering;

use octaray_kernel::Intersection;

use crate::Ray;

/// Where a ray meets a surface. [`Scene::surface`](crate::Scene::surface) tells more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The hit is at `origin + t * direction`.
    pub t: f32,
    /// The weight of a triangle's second vertex, or another shape's first surface coordinate.
    pub u: f32,
    /// The weight of a triangle's third vertex, or another shape's second surface coordinate.
    pub v: f32,
    /// The object's place in the scene.
    pub object: u32,
    /// The triangle's place in its mesh, or the sphere's in its set. Zero for other shapes.
    pub primitive: u32,
}

impl Hit {
    /// The hit without its object and primitive.
    pub(crate) fn intersection(&self) -> Intersection {
        Intersection { t: self.t, u: self.u, v: self.v }
    }

    /// By `t`, then object, then primitive.
    #[inline(always)]
    pub(crate) fn order(&self, other: &Self) -> Ordering {
        let ids = |hit: &Self| (hit.object, hit.primitive);
        self.t.partial_cmp(&other.t).unwrap_or(Ordering::Equal).then(ids(self).cmp(&ids(other)))
    }
}

/// What a query keeps of the hits of one ray.
pub(crate) trait Collector {
    /// Whether it pays to find near hits first.
    const ORDERED: bool;

    /// The largest `t` that still matters, or negative infinity if none does.
    fn tmax(&self, ray: &Ray) -> f32;

    /// Takes a hit within the ray's own limits, in any order and perhaps more than once. Returns
    /// whether it was kept.
    fn offer(&mut self, hit: Hit, on_boundary: bool) -> bool;
}

/// The result of a batch query for one ray.
pub(crate) trait Answer: Collector + Copy + Send {
    const MISS: Self;

    /// The hit. A query for any hit does not keep one, and makes one up.
    fn hit(&self) -> Option<Hit>;
}

impl Collector for Option<Hit> {
    const ORDERED: bool = true;

    #[inline(always)]
    fn tmax(&self, ray: &Ray) -> f32 {
        self.map_or(ray.tmax, |hit| hit.t)
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit, _: bool) -> bool {
        // The first test nearly always decides, and needs no branch on whether there was a hit.
        let best = *self.as_ref().map_or(&f32::INFINITY, |best| &best.t);
        let better = hit.t < best || self.is_none_or(|best| hit.order(&best).is_lt());
        if better {
            *self = Some(hit);
        }
        better
    }
}

impl Answer for Option<Hit> {
    const MISS: Self = None;

    #[inline(always)]
    fn hit(&self) -> Option<Hit> {
        *self
    }
}

impl Collector for bool {
    const ORDERED: bool = false;

    #[inline(always)]
    fn tmax(&self, ray: &Ray) -> f32 {
        if *self { f32::NEG_INFINITY } else { ray.tmax }
    }

    #[inline(always)]
    fn offer(&mut self, _: Hit, _: bool) -> bool {
        *self = true;
        true
    }
}

impl Answer for bool {
    const MISS: Self = false;

    #[inline(always)]
    fn hit(&self) -> Option<Hit> {
        self.then_some(Hit { t: 0.0, u: 0.0, v: 0.0, object: 0, primitive: 0 })
    }
}

impl Collector for Vec<(Hit, bool)> {
    const ORDERED: bool = false;

    #[inline(always)]
    fn tmax(&self, ray: &Ray) -> f32 {
        ray.tmax
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit, on_boundary: bool) -> bool {
        self.push((hit, on_boundary));
        true
    }
}
