//! The cost of tracing camera rays.

use glam::{DVec4, Vec4};

use super::{Integrator, Stored};
use crate::camera::Probe;
use crate::film::{join, split};
use crate::frame::Frame;
use crate::heat::{self, HeatScale};
use crate::transport::{Batch, Stream};
use crate::world::World;

pub(super) struct Heat(HeatScale);

impl Heat {
    pub(super) fn new(world: &World, probe: &Probe) -> Heat {
        Heat(HeatScale::new(&HeatScale::costs(world.scene(), &probe.rays)))
    }
}

impl Integrator for Heat {
    fn sample(
        &self,
        frame: &Frame,
        stream: &mut Stream,
        batch: &Batch,
        into: &mut Vec<Vec4>,
    ) -> Option<()> {
        let costs = HeatScale::costs(frame.world.scene(), &batch.rays(frame));
        stream.count(costs.len());
        into.extend(costs.into_iter().map(|cost| Vec4::splat(cost as f32)));
        Some(())
    }

    /// The colour is no mean, so the mean cost and its remainder take the place of two remainders.
    fn store(&self, frame: &Frame, pixel: [u32; 2], sum: DVec4, spp: u32) -> Stored {
        let [cost, remainder] = split(sum.x, spp);
        let [r, g, b, a] = heat::pixel(self.0, cost, pixel, frame.settings.size).into();
        [[r, cost], [g, remainder], [b, 0.0], [a, 0.0]]
    }

    fn restore(&self, [[_, cost], [_, remainder], ..]: Stored, spp: u32) -> DVec4 {
        DVec4::splat(join([cost, remainder], spp))
    }
}
