//! Batches against a single shape, which needs no tree.

use octaray_kernel::{Implicit, Shape};
use octaray_math::{Backend, Lanes, Mask, Rays, WithBackend, set_bits};

use super::batch::{Rules, skipped};
use crate::geometry::Analytic;
use crate::hit::Answer;
use crate::{Hit, Kernel, Ray};

/// Rays against a shape with a closed formula, as many at once as the kernel has lanes.
pub(super) struct Formula<'a, A> {
    pub shape: &'a Analytic,
    pub rules: Rules<'a>,
    pub kernel: Kernel,
    pub rays: &'a [Ray],
    pub answers: &'a mut [A],
}

impl<A: Answer> WithBackend for Formula<'_, A> {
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

impl<A: Answer> Formula<'_, A> {
    #[inline(always)]
    fn in_lanes<F: Lanes>(self) {
        let Rules { object, cull_back_faces, skip } = self.rules;
        for start in (0..self.rays.len()).step_by(F::WIDTH) {
            let rays = Rays::<F>::load(&self.rays[start..]);
            let hits = self.shape.intersect(&rays, cull_back_faces);
            for lane in set_bits((hits.found & rays.valid()).bits()) {
                if skipped(skip, start + lane, object) != 0 {
                    let (t, u, v) = (hits.t.lane(lane), hits.u.lane(lane), hits.v.lane(lane));
                    self.answers[start + lane].offer(Hit { t, u, v, object, primitive: 0 }, false);
                }
            }
        }
    }
}

/// Rays against an implicit surface, one at a time.
pub(super) fn implicit<A: Answer>(
    surface: &Implicit,
    rules: Rules,
    rays: &[Ray],
    answers: &mut [A],
) {
    let Rules { object, cull_back_faces, skip } = rules;
    for (index, (ray, answer)) in rays.iter().zip(answers).enumerate() {
        let ray = Ray { tmax: answer.tmax(ray), ..*ray };
        if Rays::<f32>::splat(&ray).valid()
            && skipped(skip, index, object) != 0
            && let Some(t) = surface.first_hit(&ray, cull_back_faces)
        {
            answer.offer(Hit { t, u: 0.0, v: 0.0, object, primitive: 0 }, false);
        }
    }
}
