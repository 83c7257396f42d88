//! Points of surfaces that wait for their bounce and their direct light.

use glam::Vec3A;
use octaray_math::{Backend, Lanes, Mask, Vector};

use super::arrivals::Group;
use super::path::{Carried, Path};
use crate::bsdf::{Bounces, Bsdf, Bsdfs, Extra, Rays, Sharpness};
use crate::frame::Frame;
use crate::lanes::{GROUP, positive, splat};
use crate::light::Receiver;

/// One in each lane.
pub(super) struct Vertices<'a, B: Backend> {
    pub(super) group: Group<'a>,
    pub(super) live: <B::F8 as Lanes>::Mask,
    pub(super) carried: Carried<B::F8>,
    /// Just off the surface.
    pub(super) at: Receiver<B::F8>,
    pub(super) geometric: Vector<B::F8>,
    pub(super) bsdfs: Bsdfs<B>,
    pub(super) far: Option<Box<FarSide<B::F8>>>,
}

/// What lies behind rough glass.
pub(super) struct FarSide<F: Lanes> {
    /// The lanes that have such glass.
    pub(super) lanes: F::Mask,
    /// Points just behind the surface, and the paths once they are there.
    pub(super) origin: Vector<F>,
    pub(super) paths: [Path; GROUP],
}

/// Where vertices are, and what comes to them.
pub(super) struct Footing<F: Lanes> {
    pub(super) live: F::Mask,
    pub(super) carried: Carried<F>,
    pub(super) origin: Vector<F>,
    pub(super) geometric: Vector<F>,
}

impl<'a, F: Lanes, B: Backend<F8 = F>> Vertices<'a, B> {
    #[inline(always)]
    pub(super) fn new(
        frame: &Frame,
        group: Group<'a>,
        Footing { live, carried, origin, geometric }: Footing<F>,
        bsdf: &Bsdf<F>,
        extra: Option<&Extra<F>>,
    ) -> Self {
        let may_bounce = carried.bounces.lt(F::splat(frame.settings.max_depth as f32));
        let followed =
            F::select(may_bounce, frame.strategy.followed.rank(), Sharpness::Glass.rank());
        let bsdfs = Bsdfs::new(bsdf, extra, followed);
        let at = Receiver { origin, normal: bsdfs.normal() };
        Vertices { group, live, carried, at, geometric, bsdfs, far: None }
    }

    #[inline(always)]
    pub(super) fn with_far_side(self, far: FarSide<F>) -> Self {
        let normal = Vector::select(far.lanes, splat(Vec3A::ZERO), self.at.normal);
        Vertices { at: Receiver { normal, ..self.at }, far: Some(Box::new(far)), ..self }
    }

    /// The lanes in which a direction goes through rough glass.
    #[inline(always)]
    pub(super) fn beyond(&self, direction: Vector<F>) -> F::Mask {
        match &self.far {
            Some(far) => far.lanes & self.bsdfs.normal().dot(direction).lt(F::splat(0.0)),
            None => F::Mask::from_bits(0),
        }
    }

    /// Where rays start, on the near or the far side.
    #[inline(always)]
    pub(super) fn origin(&self, beyond: F::Mask) -> Vector<F> {
        match &self.far {
            Some(far) => Vector::select(beyond, far.origin, self.at.origin),
            None => self.at.origin,
        }
    }

    /// What they carry there.
    #[inline(always)]
    pub(super) fn path(&self, beyond: F::Mask, lane: usize) -> &Path {
        match &self.far {
            Some(far) if beyond.bits() >> lane & 1 == 1 => &far.paths[lane],
            _ => self.group.paths[lane],
        }
    }

    /// Samples directions, and tells which go [beyond](Self::beyond). One that a shading normal sends
    /// to the wrong side of the surface is mirrored, so that no light is lost.
    #[inline(always)]
    pub(super) fn sample(&self, rays: Rays, u: [F; 4]) -> (Bounces<F>, F::Mask) {
        let bounces = self.bsdfs.sample(rays, u);
        let beyond = self.beyond(bounces.direction);
        let side = Vector::select(beyond, -self.geometric, self.geometric);
        let depth = positive(-bounces.direction.dot(side));
        (Bounces { direction: bounces.direction + side * (depth + depth), ..bounces }, beyond)
    }
}
