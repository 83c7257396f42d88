//! The crossings of one ray with one primitive of each kind.

use glam::Vec3;
use octaray_kernel::{Implicit, Intersection, Shape, triangle};

use super::sink::Contact;
use crate::Ray;
use crate::store::{Rows, TriangleSet};

pub(super) struct OnTriangle<'a, R> {
    pub ray: &'a Ray,
    pub rows: &'a R,
    /// The crossing and whether it is on the front, unless the `f32` test was unsure.
    pub certain: Option<(Intersection, bool)>,
    pub cull_back_faces: bool,
}

impl<R: Rows<f32>> Contact for OnTriangle<'_, R> {
    #[inline(always)]
    fn corners(&self) -> Option<[Vec3; 3]> {
        Some(TriangleSet::corners(self.rows))
    }

    #[inline(always)]
    fn crossing(&mut self, rank: u32) -> Option<(Intersection, bool)> {
        match (rank, self.certain) {
            (0, Some((crossing, _))) => Some((crossing, false)),
            (0, None) => {
                let triangle::Crossing { t, u, v, on_boundary } =
                    triangle::settle(self.ray, self.corners()?, self.cull_back_faces)?;
                Some((Intersection { t, u, v }, on_boundary))
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn is_front(&self, _: Intersection) -> bool {
        match self.certain {
            Some((_, is_front)) => is_front,
            None => triangle::faces(self.ray.direction, TriangleSet::corners(self.rows)),
        }
    }
}

/// A certain hit on a triangle whose corners are of no account.
pub(super) struct Certain {
    pub crossing: Intersection,
    pub is_front: bool,
}

impl Contact for Certain {
    #[inline(always)]
    fn crossing(&mut self, rank: u32) -> Option<(Intersection, bool)> {
        (rank == 0).then_some((self.crossing, false))
    }

    #[inline(always)]
    fn is_front(&self, _: Intersection) -> bool {
        self.is_front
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
