//! From pixels to radiance, a wave of samples at a time.
//!
//! What one sample adds up to, and in which order, never depends on the other samples of its wave.
//! So any tiling gives the same pixels.

mod direct;
mod glass;
mod ground;
mod occlusion;
mod samplers;
mod shadows;
mod strategy;
mod ties;
mod tile;
mod tracer;
mod transport;
mod veils;
mod wave;

use octaray::{Isa, Query};

pub(crate) use strategy::Strategy;
pub(crate) use tile::Worker;

use crate::camera::View;
use crate::heat::HeatScale;
use crate::light::{Emitters, Rig};
use crate::world::World;
use octaray_scene::description::Settings;

/// All that stays the same over one frame.
pub(crate) struct Frame<'a> {
    pub(crate) world: &'a World,
    pub(crate) settings: &'a Settings,
    pub(crate) strategy: Strategy,
    pub(crate) query: Query<'a>,
    pub(crate) isa: Isa,
    pub(crate) view: View,
    pub(crate) rig: Rig<'a>,
    /// Present for the `heat` integrator.
    pub(crate) heat: Option<HeatScale>,
}

impl Frame<'_> {
    /// The emissive surfaces, if they light this frame.
    #[inline]
    fn emitters(&self) -> Option<&Emitters> {
        self.world.emitters.as_ref().filter(|_| self.strategy.materials)
    }
}
