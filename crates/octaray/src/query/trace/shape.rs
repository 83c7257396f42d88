//! Batches against a single shape, which needs no tree.

use octaray_kernel::{Implicit, Intersection, Shape};
use octaray_math::{Backend, Lanes, Mask, Rays, WithBackend, set_bits};

use crate::query::contacts::{OnImplicit, OnShape};
use crate::query::sink::Sink;
use crate::store::Analytic;
use crate::{Kernel, Ray};

/// Rays against a shape with a closed formula, as many at once as the kernel has lanes.
pub(super) struct Formula<'a, 'b> {
    pub shape: &'a Analytic,
    pub kernel: Kernel,
    pub rays: &'a [Ray],
    pub sink: &'a mut Sink<'b>,
}

impl WithBackend for Formula<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        match self.kernel {
            _ if self.rays.len() == 1 => self.in_lanes::<f32>(),
            Kernel::Scalar => self.in_lanes::<B::F1>(),
            Kernel::Simd4 | Kernel::Packet4 => self.in_lanes::<B::F4>(),
            _ => self.in_lanes::<B::F8>(),
        }
    }
}

impl Formula<'_, '_> {
    #[inline(always)]
    fn in_lanes<F: Lanes>(mut self) {
        let (cull_back_faces, is_ordered) =
            (self.sink.rules.cull_back_faces, self.sink.is_ordered());
        for start in (0..self.rays.len()).step_by(F::WIDTH) {
            let rays = Rays::<F>::load(&self.rays[start..]);
            let hits = self.shape.intersect(&rays, cull_back_faces);
            for lane in set_bits((hits.found & rays.valid()).bits()) {
                let (t, u, v) = (hits.t.lane(lane), hits.u.lane(lane), hits.v.lane(lane));
                let first = Intersection { t, u, v };
                let accepted = if self.sink.is_selective {
                    self.examine(start + lane, first)
                } else {
                    Some(first)
                };
                if let Some(crossing) = accepted {
                    self.sink.keep(is_ordered, start + lane, 0, crossing);
                }
            }
        }
    }

    #[inline(never)]
    fn examine(&mut self, index: usize, first: Intersection) -> Option<Intersection> {
        let (ray, cull_back_faces) = (&self.rays[index], self.sink.rules.cull_back_faces);
        self.sink.accept(index, 0, OnShape { ray, shape: self.shape, first, cull_back_faces })
    }
}

/// Rays against an implicit surface, one at a time.
pub(super) fn implicit(surface: &Implicit, rays: &[Ray], sink: &mut Sink<'_>) {
    let (cull_back_faces, first_may_do) = (sink.rules.cull_back_faces, !sink.takes_all_hits());
    for (index, ray) in rays.iter().enumerate() {
        let contact = OnImplicit { ray, surface, cull_back_faces, first_may_do, all: None };
        if Rays::<f32>::splat(ray).valid()
            && let Some(crossing) = sink.accept(index, 0, contact)
        {
            sink.keep(sink.is_ordered(), index, 0, crossing);
        }
    }
}
