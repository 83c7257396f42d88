//! Pixels that show nothing but the backdrop or smoothly shaded ground. Their centre stands for all
//! of their samples.

use glam::Vec3A;
use octaray_math::{Backend, Lanes, Mask, Rays, WithBackend};

use super::Pixel;
use crate::frame::Frame;
use crate::lanes::{GROUP, by_lane, may_meet};

/// The plain pixels, and the others.
pub(crate) fn partition(frame: &Frame, pixels: &[Pixel]) -> [Vec<usize>; 2] {
    let (rig, world) = (&frame.rig, frame.world);
    let is_even = frame.is_clear() || rig.backdrop.is_some();
    let is_ground_even = rig.ground.is_none_or(|ground| {
        frame.is_caught(&ground) && (ground.dome_share == 0.0 || frame.occlusion.is_some())
    });
    match frame.view.pixel_size().filter(|_| is_even && is_ground_even && !world.has_plane) {
        Some(size) => frame.isa.run(Partition { frame, pixels, size }),
        None => [Vec::new(), (0..pixels.len()).collect()],
    }
}

struct Partition<'a> {
    frame: &'a Frame<'a>,
    pixels: &'a [Pixel],
    size: [f32; 2],
}

impl WithBackend for Partition<'_> {
    type Output = [Vec<usize>; 2];

    #[inline(always)]
    fn run<B: Backend>(self) -> Self::Output {
        let Partition { frame, pixels, size } = self;
        let (bounds, zero) = (frame.world.scene().bounds(), B::F8::splat(0.0));
        let bounds = [bounds.min, bounds.max].map(Vec3A::from);
        let mut parts = [0; 2].map(|_| Vec::with_capacity(pixels.len()));
        for (first, group) in (0..).step_by(GROUP).zip(pixels.chunks(GROUP)) {
            let place = by_lane::<B::F8>(|lane| {
                group[lane.min(group.len() - 1)].center().extend(0.0).extend(0.0)
            });
            let Rays { origin, direction, tmin, .. } = frame.view.rays(place);
            let mut is_busy = may_meet(bounds, origin + direction * tmin, direction, size);
            if let Some(ground) = &frame.rig.ground {
                let (meets, distance) = ground.distance(origin, direction);
                let point = ground.onto(origin + direction * distance);
                if let Some((sun, _)) = &ground.key
                    && !(frame.occlusion.is_some() && frame.maps_key())
                {
                    is_busy = is_busy | meets & ground.may_hide(sun, point);
                }
                if let Some(map) = frame.occlusion {
                    is_busy = is_busy | meets & map.at(point)[1].gt(zero);
                }
            }
            for lane in 0..group.len() {
                parts[is_busy.bits() as usize >> lane & 1].push(first + lane);
            }
        }
        parts
    }
}
