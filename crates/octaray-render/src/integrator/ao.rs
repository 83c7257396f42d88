//! Ambient occlusion: white surfaces under a white sky, which only nearby ones can block.

use glam::Vec3A;
use octaray_scene::description::Settings;

use super::{Integrator, whitted};
use crate::camera::Probe;
use crate::light::{Dome, Floor, Ground, Rig};
use crate::transport::Strategy;
use crate::world::World;

pub(super) struct AmbientOcclusion {
    reach: f32,
}

impl AmbientOcclusion {
    pub(super) fn new(world: &World, settings: &Settings, probe: &Probe) -> Self {
        let bounds = world.subject.bounds;
        let suited = match probe.typical_distance() {
            Some(distance) if probe.enclosed || bounds.is_empty() => 0.3 * distance,
            _ => bounds.size().length() / 2.0,
        };
        AmbientOcclusion { reach: settings.ao_distance.unwrap_or(suited) }
    }
}

impl Integrator for AmbientOcclusion {
    fn strategy(&self) -> Strategy {
        Strategy { materials: false, ..whitted::STRATEGY }
    }

    fn rig<'a>(&self, rig: Rig<'a>) -> Rig<'a> {
        let white = Vec3A::ONE;
        let floor = Some(Floor { radiance: white, gathered: white, albedo: white });
        let ground =
            rig.ground.map(|ground| Ground { key: None, dome_share: 1.0, floor, ..ground });
        Rig {
            reach: self.reach,
            backdrop: Some(white),
            ground,
            ..Rig::under(Dome::constant(white))
        }
    }
}
