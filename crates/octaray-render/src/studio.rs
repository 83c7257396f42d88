//! Lighting for a scene that brings none. It follows the camera, and suits any scale.

use std::f32::consts::PI;

use glam::{Vec3, Vec3A};
use octaray::Ray;

use crate::camera::{Probe, View};
use crate::light::{Dome, Floor, Ground, Lamp, Lamps, Rig, Sun};
use crate::world::World;

const BACKDROP: Vec3A = Vec3A::new(0.65, 0.675, 0.72);
const WARM: Vec3 = Vec3::new(1.0, 0.955, 0.89);
const COOL: Vec3 = Vec3::new(0.92, 0.97, 1.06);
/// Indoors the light is cool, or a room of clay would be all one brown.
const DAYLIGHT: Vec3 = Vec3::new(0.96, 1.06, 1.24);
/// The irradiance that a bare model's own lights are scaled to, at the well-lit parts of the view.
const OWN_LIGHT: f32 = 1.8;
/// The shares of the ground's light that the key light and the dome can lose.
const KEY_SHARE: f32 = 0.3125;
const DOME_SHARE: f32 = 0.625;

/// What the studio learns from the first frame, so that a turntable does not flicker.
pub(crate) struct Studio {
    up: Vec3,
    /// The typical distance to the walls, if the camera is indoors.
    room: Option<f32>,
    ground: bool,
}

impl Studio {
    pub(crate) fn new(world: &World, probe: &Probe, up: Vec3, ground: bool) -> Studio {
        let room = probe.typical_distance().filter(|_| probe.enclosed);
        Studio { up, room, ground: ground && room.is_none() && !world.has_plane }
    }

    /// What scales the lights that a bare model brings, or 0 if they light nothing in view.
    pub(crate) fn gain(world: &World, probe: &Probe) -> f32 {
        world.lights.level(&probe.points).map_or(0.0, |level| OWN_LIGHT / level)
    }

    pub(crate) fn rig(&self, world: &World, view: &View, gain: f32) -> Rig<'static> {
        let strength = if gain > 0.0 { 0.35 } else { 1.0 };
        let rig = match self.room {
            Some(size) => self.indoors(world, view, size, strength),
            None => self.outdoors(view, strength),
        };
        let mut rig = rig.with(&world.lights, gain);
        // The dome has to reach into what is cut open.
        if view.section.cuts() && !world.subject.bounds.is_empty() {
            rig.reach = rig.reach.min(0.06 * world.subject.bounds.size().length());
        }
        rig.ground = self.ground(world, view, &rig);
        // Under the suns, the dome's grain shows only on something as even as a plane.
        rig.gathers_twice = self.room.is_some() || world.has_plane;
        Rig { vignette: if rig.ground.is_some() { 0.2 } else { 0.0 }, ..rig }
    }

    /// The ground, unless there is none or the camera is under it.
    fn ground(&self, world: &World, view: &View, rig: &Rig) -> Option<Ground> {
        let ground = self.ground.then(|| Ground::new(world, self.up, view.eye, rig))??;
        let suns: Vec3A = rig.suns.iter().map(|sun| sun.on_ground(ground.up)).sum();
        let albedo = (BACKDROP * PI / (rig.dome.on_ground(ground.up) + suns)).min(Vec3A::ONE);
        let (key, floor) = (
            Some((rig.suns[0], KEY_SHARE)),
            Some(Floor { radiance: BACKDROP, gathered: BACKDROP * 0.7, albedo }),
        );
        Some(Ground { key, dome_share: DOME_SHARE, floor, ..ground })
    }

    /// A large key light high on the left, a rim light behind on the right, and a soft dome.
    fn outdoors(&self, view: &View, strength: f32) -> Rig<'static> {
        // From straight above or below, the picture's own axes say where left and front are.
        let right = Vec3::from(view.right).reject_from(self.up).normalize_or(view.right.into());
        let front = right.cross(self.up).normalize_or(view.up.into());
        let is_below = view.forward.dot(self.up.into()) > 0.3;
        let up = if is_below { -self.up } else { self.up };
        let towards = |x: f32, y: f32, z: f32| (right * x + up * y + front * z).normalize();
        let key = Sun::new(towards(-0.72, 0.80, 0.42), WARM * 3.2 * strength, 0.2);
        let rim = Sun::new(towards(0.75, 0.50, -0.65), COOL * 1.3 * strength, 0.28);
        let slope = (towards(0.45, 0.8, 0.4) * 0.16).into();
        let dome = Dome::Graded { base: 0.24, slope, tint: COOL.into() };
        Rig { suns: vec![key, rim], backdrop: Some(BACKDROP), ..Rig::under(dome) }
    }

    /// A lamp near the camera, and a dome that walls block only from close by.
    fn indoors(&self, world: &World, view: &View, size: f32, strength: f32) -> Rig<'static> {
        let offset = (view.forward * 0.25 + view.up * 0.3 - view.right * 0.2) * size;
        let blocked = world.scene().closest_hit(&view.section.clipped(Ray::new(view.eye, offset)));
        let offset = offset * blocked.map_or(1.0, |hit| (hit.t * 0.55).min(1.0));
        let intensity = DAYLIGHT * (4.2 * strength * size * size);
        let lamp = Lamp::new((view.eye + offset).into(), intensity);
        let slope = (self.up * 0.2).into();
        let dome = Dome::Graded { base: 0.45, slope, tint: (DAYLIGHT * COOL).into() };
        Rig {
            lamps: Lamps::new(vec![lamp.softened(0.12 * offset.length(), size)]),
            reach: 0.3 * size,
            is_tamed: true,
            backdrop: Some(Vec3A::splat(1.2)),
            ..Rig::under(dome)
        }
    }
}
