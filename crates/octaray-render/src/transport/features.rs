//! The normal and the colour of what samples see.

use glam::{Vec3, Vec3A, Vec4};
use octaray_math::{Backend, Lanes, Vector, WithBackend};

use super::arrivals::{Arrivals, Group};
use super::wave::Wave;
use super::{Batch, Stream};
use crate::frame::Frame;
use crate::lanes::{chosen, saturate_each, splat};
use crate::light::Receiver;
use crate::shading::{Interaction, Kind, Points};

/// Those of each slot of a batch.
#[derive(Default)]
pub(crate) struct Features {
    /// The fourth value is the share of the sample that hits nothing.
    pub(crate) normals: Vec<Vec4>,
    pub(crate) albedos: Vec<Vec4>,
    /// Whether they are for a denoiser. Then they are those of what shows in mirrors and through
    /// glass, and the sky has its own colour.
    pub(crate) are_guides: bool,
}

impl Features {
    /// Finds them, unless the batch is cancelled.
    pub(crate) fn find(&mut self, frame: &Frame, stream: &mut Stream, batch: &Batch) -> Option<()> {
        for values in [&mut self.normals, &mut self.albedos] {
            values.clear();
            values.resize(batch.slots(), Vec4::ZERO);
        }
        stream.run(frame, batch, &mut |wave, arrivals| {
            frame.isa.run(Record { features: self, wave, frame, arrivals });
        })
    }

    #[inline(always)]
    fn add<F: Lanes>(&mut self, group: &Group, normal: Vector<F>, albedo: Vector<F>) {
        for lane in chosen(group.live::<F>()) {
            let (path, missed) = (group.paths[lane], f32::from(group.found.is_none()));
            let (slot, share) =
                (usize::from(path.slot), (path.throughput / path.excess).min(Vec3::ONE));
            self.normals[slot] += normal.lane(lane).extend(missed) * share.max_element();
            self.albedos[slot] += (albedo.lane(lane) * share).extend(0.0);
        }
    }
}

struct Record<'a> {
    features: &'a mut Features,
    wave: &'a mut Wave,
    frame: &'a Frame<'a>,
    arrivals: &'a Arrivals,
}

impl WithBackend for Record<'_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        let (Record { features, wave, frame, arrivals }, none) = (self, splat(Vec3A::ZERO));
        for (_, members) in arrivals.bins() {
            for group in members {
                let rays = group.in_lanes::<B::F8>();
                if let Some(points) = group.points(&frame.world.shading) {
                    let at = Interaction::new(Points::new(&points), -rays.direction);
                    let is_specular = matches!(at.points.material.kind, Kind::Mirror | Kind::Glass);
                    match features.are_guides && frame.strategy.materials && is_specular {
                        true => wave.specular(frame, &group, &at),
                        false => features.add(&group, at.normal, at.finish.color),
                    }
                } else if features.are_guides && frame.rig.dome.is_map() && !frame.is_clear() {
                    let (at, sharp) = (
                        Receiver { origin: rays.origin, normal: none },
                        Lanes::splat(f32::INFINITY),
                    );
                    features.add(
                        &group,
                        none,
                        saturate_each(frame.rig.sky(&at, rays.direction, sharp)),
                    );
                } else {
                    features.add(&group, none, none);
                }
            }
        }
    }
}
