//! What each kind of query keeps of the hits of its rays.

use std::ops::Range;

use crate::{Hit, Ray};

/// Where the results of some rays go. The kernels are compiled only for whether order matters: a
/// branch that always goes the same way costs less than more of them.
pub(crate) enum Answers<'a> {
    /// The closest hits, with [`Hit::MISS`] for none.
    Records(&'a mut [Hit]),
    /// The closest hits.
    Options(&'a mut [Option<Hit>]),
    /// Whether there is any.
    Flags(&'a mut [bool]),
    /// All hits of all rays, in any order and perhaps more than once.
    All(&'a mut Vec<Found>),
}

/// One of all hits.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub ray: u32,
    pub hit: Hit,
    /// How many crossings of the same primitive come before it.
    pub rank: u32,
    /// Whether it is exactly on an edge or a corner of a triangle.
    pub on_boundary: bool,
}

impl<'a> Answers<'a> {
    /// Whether it pays to find near hits first.
    #[inline(always)]
    pub fn is_ordered(&self) -> bool {
        matches!(self, Self::Records(_) | Self::Options(_))
    }

    #[inline(always)]
    pub fn reborrow(&mut self) -> Answers<'_> {
        match self {
            Self::Records(hits) => Answers::Records(hits),
            Self::Options(hits) => Answers::Options(hits),
            Self::Flags(flags) => Answers::Flags(flags),
            Self::All(found) => Answers::All(found),
        }
    }

    /// Makes the answers of these rays misses.
    #[inline(never)]
    pub fn clear(&mut self, rays: Range<usize>) {
        match self {
            Self::Records(hits) => hits[rays].fill(Hit::MISS),
            Self::Options(hits) => hits[rays].fill(None),
            Self::Flags(flags) => flags[rays].fill(false),
            Self::All(_) => {}
        }
    }

    /// The largest `t` that still matters to a ray, or negative infinity if none does.
    #[inline(always)]
    pub fn tmax(&self, index: usize, ray: &Ray) -> f32 {
        let t = match self {
            Self::Records(hits) => hits[index].t,
            Self::Options(hits) => hits[index].map_or(f32::INFINITY, |hit| hit.t),
            Self::Flags(flags) if flags[index] => f32::NEG_INFINITY,
            _ => f32::INFINITY,
        };
        if t < ray.tmax { t } else { ray.tmax }
    }

    /// Gives each ray that `tmax`. `places` has the index of its answer.
    #[inline(always)]
    pub fn shorten(&self, rays: &mut [Ray], places: impl Iterator<Item = usize>) {
        let rays = rays.iter_mut().zip(places);
        // One loop for each kind, in which the choice above is gone.
        let shorten = |(ray, place): (&mut Ray, usize)| ray.tmax = self.tmax(place, ray);
        match self {
            Self::Records(_) => rays.for_each(shorten),
            Self::Options(_) => rays.for_each(shorten),
            Self::Flags(_) => rays.for_each(shorten),
            Self::All(_) => {}
        }
    }

    /// Takes a hit within the ray's own limits. Returns the ray's new `tmax`, if the hit is kept.
    #[inline(always)]
    pub fn offer(&mut self, is_ordered: bool, index: usize, hit: Hit) -> Option<f32> {
        // The first test nearly always decides, and needs no branch on whether there was a hit.
        let beats = |best: &Hit| hit.t < best.t || hit.order(best).is_lt();
        match self {
            Self::Records(hits) if is_ordered && beats(&hits[index]) => hits[index] = hit,
            Self::Options(hits)
                if is_ordered && beats(hits[index].as_ref().unwrap_or(&Hit::MISS)) =>
            {
                hits[index] = Some(hit);
            }
            Self::Flags(flags) if !is_ordered => flags[index] = true,
            _ => return None,
        }
        Some(if is_ordered { hit.t } else { f32::NEG_INFINITY })
    }
}
