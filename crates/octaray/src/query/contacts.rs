//! The crossings of one ray with one primitive of each kind.

use glam::Vec3;
use octaray_kernel::{Implicit, Intersection, Shape, triangle};

use super::sink::Contact;
use crate::Ray;

/// A hit on a triangle, whose corners are found only if they are asked for.
pub(super) struct OnTriangle<F> {
    pub crossing: triangle::Crossing,
    pub corners: F,
}

impl<F: Fn() -> [Vec3; 3]> Contact for OnTriangle<F> {
    #[inline(always)]
    fn corners(&self) -> Option<[Vec3; 3]> {
        Some((self.corners)())
    }

    #[inline(always)]
    fn crossing(&mut self, rank: u32) -> Option<(Intersection, bool)> {
        let triangle::Crossing { t, u, v, on_boundary, .. } = self.crossing;
        (rank == 0).then_some((Intersection { t, u, v }, on_boundary))
    }

    #[inline(always)]
    fn is_front(&self, _: Intersection) -> bool {
        self.crossing.is_front
    }
}

pub(super) struct OnShape<'a, S> {
    pub ray: &'a Ray,
    pub shape: &'a S,
    pub first: Intersection,
    pub cull_back_faces: bool,
}

impl<S: Shape> Contact for OnShape<'_, S> {
    #[inline(always)]
    fn crossing(&mut self, rank: u32) -> Option<(Intersection, bool)> {
        let follows = |exit: &Intersection| *exit != self.first && exit.t <= self.ray.tmax;
        match rank {
            0 => Some((self.first, false)),
            1 if !self.cull_back_faces => Some((self.shape.exit(self.ray).filter(follows)?, false)),
            _ => None,
        }
    }

    fn is_front(&self, crossing: Intersection) -> bool {
        self.shape.point(self.ray, crossing).front_face
    }
}

pub(super) struct OnImplicit<'a> {
    pub ray: &'a Ray,
    pub surface: &'a Implicit,
    pub cull_back_faces: bool,
    /// Whether the first crossing is likely to be the only one asked for.
    pub first_may_do: bool,
    pub all: Option<Vec<Intersection>>,
}

impl Contact for OnImplicit<'_> {
    fn crossing(&mut self, rank: u32) -> Option<(Intersection, bool)> {
        let Self { ray, surface, cull_back_faces, .. } = *self;
        if rank == 0 && self.first_may_do {
            let t = surface.first_hit(ray, cull_back_faces)?;
            return Some((Intersection { t, u: 0.0, v: 0.0 }, false));
        }
        let all = self.all.get_or_insert_with(|| surface.all_hits(ray, cull_back_faces));
        Some((*all.get(rank as usize)?, false))
    }

    fn is_front(&self, crossing: Intersection) -> bool {
        self.surface.point(self.ray, crossing).front_face
    }
}
