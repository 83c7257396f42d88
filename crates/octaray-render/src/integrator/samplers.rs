//! The lights that are sampled anew for each vertex, each for a batch of shadow rays of its own.

use glam::Vec4;

use super::Frame;
use super::wave::{Draw, Vertex};
use crate::light::{Dome, Incident};
use crate::warp::luminance;

type Sample<'a> = dyn Fn(&Vertex, Vec4) -> Option<Incident> + 'a;

pub(super) struct Sampler<'a> {
    /// The numbers that it needs, if any.
    pub(super) draw: Option<Draw>,
    pub(super) sample: Box<Sample<'a>>,
}

impl Sampler<'_> {
    /// Whether rays that bounce on can find its light.
    pub(super) fn can_be_hit(&self) -> bool {
        matches!(self.draw, Some(Draw::Sky | Draw::Emitter))
    }
}

/// One for each light but the suns.
pub(super) fn samplers<'a>(frame: &'a Frame) -> Vec<Sampler<'a>> {
    let (rig, mut samplers) = (&frame.rig, Vec::new());
    let mut add = |draw, sample| samplers.push(Sampler { draw, sample });
    if rig.lamps.len() > frame.strategy.few_lamps {
        add(
            Some(Draw::Lamp),
            Box::new(move |vertex, u| {
                pick(rig.lamps.iter().map(|lamp| lamp.sample(vertex.origin, u)), vertex, u.z)
            }),
        );
    } else {
        for lamp in &rig.lamps {
            add(
                lamp.has_size().then_some(Draw::Lamp),
                Box::new(move |vertex, u| Some(lamp.sample(vertex.origin, u))),
            );
        }
    }
    if let Dome::Map { .. } = rig.dome {
        add(Some(Draw::Sky), Box::new(move |_, u| rig.sample_dome(u)));
    }
    if let Some(emitters) = frame.emitters() {
        add(
            Some(Draw::Emitter),
            Box::new(move |vertex, u| emitters.sample(&frame.world.shading, vertex.origin, u)),
        );
    }
    samplers
}

/// Picks one light by the irradiance that it would give, in a single pass.
fn pick(lights: impl Iterator<Item = Incident>, vertex: &Vertex, mut u: f32) -> Option<Incident> {
    let (mut chosen, mut total) = (None, 0.0);
    for light in lights {
        let cos = vertex.bsdf.normal.dot(light.direction);
        let level = luminance(light.weight) * if vertex.transmits { cos.abs() } else { cos };
        if level > 0.0 {
            total += level;
            let chance = level / total;
            if u < chance {
                (chosen, u) = (Some((light, level)), u / chance);
            } else {
                u = (u - chance) / (1.0 - chance);
            }
        }
    }
    chosen.map(|(light, level)| Incident { weight: light.weight * (total / level), ..light })
}
