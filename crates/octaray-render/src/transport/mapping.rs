//! Tracing the nodes of an [`OcclusionMap`].

use std::sync::atomic::{AtomicBool, Ordering};

use glam::{Vec3A, Vec4};
use octaray_math::{Backend, Lanes, Mask, Vector, WithBackend};
use rayon::prelude::*;

use super::catchers::Catchers;
use super::path::Draw;
use super::shadows::Shadows;
use super::tracer::Tracer;
use crate::frame::Frame;
use crate::lanes::{GROUP, splat};
use crate::light::{Ground, OcclusionMap};
use crate::sampler::Sample;

/// A picture with so many pixels gets a map of the ground's occlusion, with so many rays for a node.
const LARGE: u32 = 1 << 16;
const NODE_RAYS: u32 = 256;

/// The map for a frame whose ground catches the shadow of an even dome, if it is worth its rays.
pub(crate) fn map_occlusion(frame: &Frame, cancel: &AtomicBool) -> Option<OcclusionMap> {
    let (ground, [width, height]) = (frame.rig.ground.as_ref()?, frame.settings.size);
    let of_points = |points: &[Vec3A]| {
        let chunks =
            points.par_chunks(16).map_init(Default::default, |buffers, points| {
                match cancel.load(Ordering::Relaxed) {
                    true => vec![Vec3A::ZERO; points.len()],
                    false => frame.isa.run(Nodes { frame, ground, points, buffers }),
                }
            });
        chunks.flatten_iter().collect()
    };
    let is_even = ground.dome_share > 0.0 && !frame.rig.dome.is_map();
    (frame.is_caught(ground) && is_even && width * height >= LARGE)
        .then(|| OcclusionMap::new(ground, of_points))
}

struct Nodes<'a> {
    frame: &'a Frame<'a>,
    ground: &'a Ground,
    points: &'a [Vec3A],
    buffers: &'a mut (Tracer, [Shadows; 2]),
}

impl WithBackend for Nodes<'_> {
    type Output = Vec<Vec3A>;

    /// All take the same numbers, so that their errors change slowly too.
    #[inline(always)]
    fn run<B: Backend>(self) -> Vec<Vec3A> {
        let Nodes { frame, ground, points, buffers: (tracer, queues) } = self;
        let (mut open, one) = (vec![Vec4::ZERO; points.len()], B::F8::splat(1.0));
        for (slot, &point) in (0..).zip(points) {
            let (point, slots) = (splat::<B::F8>(point), [slot; GROUP]);
            let view = ground.view_of_scene(point);
            let key =
                ground.key.filter(|(sun, _)| frame.maps_key() && ground.may_hide(sun, point).any());
            for first in (0..NODE_RAYS).step_by(GROUP) {
                let sample = Sample::new(B::F8::numbered().or_bits(Lanes::splat_bits(first)), one);
                let [u, v, ..] = Draw::Gather.of(sample);
                let (direction, worth) = (view.direction(u, v), (Vector::all(one), one));
                let catchers = Catchers { ground, slots, point, sample, worth, strength: one };
                let share = view.share(direction) * Lanes::splat(ground.dome_share);
                let mut sent = catchers.send(&mut queues[0], direction, share, frame.rig.reach);
                if let Some((sun, share)) = key {
                    let (direction, share) = (sun.shine(u, v).direction, Lanes::splat(share));
                    sent = sent + catchers.send(&mut queues[1], direction, share, f32::INFINITY);
                }
                open[usize::from(slot)] -= sent.lanes().iter().sum::<f32>();
            }
        }
        queues.iter_mut().for_each(|queue| tracer.flush(frame, queue, false, &mut open));
        open.into_iter().map(|own| -Vec3A::from_vec4(own) / NODE_RAYS as f32).collect()
    }
}
