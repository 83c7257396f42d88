//! The lights that every vertex samples, each with a batch of shadow rays of its own.

use octaray_math::{Backend, Lanes, Mask};

use super::path::Draw;
use super::vertices::Vertices;
use crate::frame::Frame;
use crate::lanes::splat;
use crate::light::{Emitters, Incident, Lamp, Receiver, Sun};

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Sun(&'a Sun),
    Lamp(&'a Lamp),
    /// One of many.
    AnyLamp,
    Map,
    Windows,
    Emitters(&'a Emitters),
}

impl<'a> Source<'a> {
    pub(super) fn all(frame: &'a Frame) -> impl Iterator<Item = Source<'a>> {
        let (rig, lamps) = (&frame.rig, &frame.rig.lamps.all[..]);
        let are_many = lamps.len() > frame.strategy.few_lamps;
        (rig.suns.iter().map(Source::Sun))
            .chain(if are_many { &[] } else { lamps }.iter().map(Source::Lamp))
            .chain(are_many.then_some(Source::AnyLamp))
            .chain(rig.dome.is_map().then_some(Source::Map))
            .chain(rig.windows.map(|_| Source::Windows))
            .chain(frame.emitters().map(Source::Emitters))
    }

    #[inline(always)]
    pub(super) fn is_lamp(self) -> bool {
        matches!(self, Source::Lamp(_) | Source::AnyLamp)
    }

    /// Whether the rays that bounce on are stopped by the backs of faces, and so its own have to be.
    pub(super) fn is_behind_backs(self) -> bool {
        matches!(self, Source::Map | Source::Windows | Source::Emitters(_))
    }

    /// It is false only where no lane would get any light.
    #[inline(always)]
    pub(super) fn may_light<B: Backend>(self, vertices: &Vertices<B>) -> bool {
        let Source::Sun(sun) = self else { return true };
        let height = vertices.at.normal.dot(splat(sun.direction));
        vertices.bsdfs.has_extras()
            || height.gt(Lanes::splat(-1e-3 - (2.0 * sun.opening).sqrt())).any()
    }

    #[inline(always)]
    pub(super) fn draw(self) -> Draw {
        match self {
            Source::Sun(_) | Source::Map => Draw::Sky,
            Source::Lamp(_) | Source::AnyLamp => Draw::Lamp,
            Source::Windows => Draw::Window,
            Source::Emitters(_) => Draw::Emitter,
        }
    }

    #[inline(always)]
    pub(super) fn sample<F: Lanes>(
        self,
        frame: &Frame,
        at: &Receiver<F>,
        numbers: [F; 4],
    ) -> Option<Incident<F>> {
        let ([u, v, ..], rig) = (numbers, &frame.rig);
        match self {
            Source::Sun(sun) => Some(sun.shine(u, v)),
            Source::Lamp(lamp) => Some(Lamp::shine(|_| lamp, at.origin, [u, v])),
            Source::AnyLamp => Some(rig.lamps.pick(at, numbers)),
            Source::Map => rig.sample_map(at, u, v),
            Source::Windows => rig.sample_windows(at, numbers),
            Source::Emitters(emitters) => {
                let mut light = emitters.sample(&frame.world.shading, at, numbers)?;
                // What is cut away shines on as a lamp does, which no ray can hit.
                if let Some(source) = light.source
                    && let Some(is_cut) = frame.view.section.hides(source)
                {
                    light.density = F::select(is_cut, F::splat(f32::INFINITY), light.density);
                }
                Some(light)
            }
        }
    }
}
