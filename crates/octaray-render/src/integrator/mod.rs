//! What a picture shows. Each integrator gives the samples of a batch their values.

mod ao;
mod depth;
mod heat;
mod normal;
mod path;
mod sketch;
mod whitted;

use glam::{DVec4, Vec3A, Vec4};
use octaray_scene::description::{self, Settings};

pub(crate) use self::sketch::Sketch;
use crate::camera::Probe;
use crate::film::{join, split};
use crate::frame::Frame;
use crate::light::{Dome, Rig};
use crate::transport::{Batch, Strategy, Stream};
use crate::world::World;

/// The colour of a pixel in a film, and the [remainders](crate::Film::with_sums) of its sums.
pub(crate) type Stored = [[f32; 2]; 4];

pub(crate) trait Integrator: Send + Sync {
    /// How its rays go on from surfaces.
    fn strategy(&self) -> Strategy {
        whitted::STRATEGY
    }

    /// The lights that it uses, given those of the scene.
    fn rig<'a>(&self, rig: Rig<'a>) -> Rig<'a> {
        let dark = Rig { backdrop: Some(Vec3A::ZERO), ..Rig::under(Dome::constant(Vec3A::ZERO)) };
        if self.shows_lights() { rig } else { dark }
    }

    /// Whether it shows the light of those.
    fn shows_lights(&self) -> bool {
        false
    }

    /// Adds the premultiplied RGBA of each slot to an empty list, unless the batch is cancelled.
    fn sample(
        &self,
        frame: &Frame,
        stream: &mut Stream,
        batch: &Batch,
        into: &mut Vec<Vec4>,
    ) -> Option<()> {
        stream.light(frame, batch, into)
    }

    /// What a film keeps of the sum of a pixel's samples.
    fn store(&self, _: &Frame, _pixel: [u32; 2], sum: DVec4, spp: u32) -> Stored {
        sum.to_array().map(|sum| split(sum, spp))
    }

    /// The sum that was [stored](Self::store).
    fn restore(&self, stored: Stored, spp: u32) -> DVec4 {
        stored.map(|own| join(own, spp)).into()
    }
}

pub(crate) fn choose(world: &World, settings: &Settings, probe: &Probe) -> Box<dyn Integrator> {
    match settings.integrator {
        description::Integrator::Whitted => Box::new(whitted::Whitted),
        description::Integrator::Path => Box::new(path::PathTracer),
        description::Integrator::Ao => Box::new(ao::AmbientOcclusion::new(world, settings, probe)),
        description::Integrator::Normal => Box::new(normal::Normal),
        description::Integrator::Depth => Box::new(depth::Depth),
        description::Integrator::Heat => Box::new(heat::Heat::new(world, probe)),
    }
}
