//! The studio's light without its shadows: one ray for each pixel, and no noise.

use std::f32::consts::FRAC_1_PI;

use glam::{Vec3, Vec3A, Vec4};
use octaray_math::{Backend, Lanes, Octet, Vector, WithBackend};

use super::arrivals::{Arrivals, Bin, Group, Sight};
use super::wave::Wave;
use super::{Batch, Stream};
use crate::frame::Frame;
use crate::lanes::{pairs, positive, saturate_each, splat, vectors};
use crate::light::{Lamp, Rig};
use crate::shading::{Interaction, Kind, Points};

/// The shares of the dome's light that a surface gets at a grazing view and head-on. That shows its
/// shape where shadows would have.
const OPEN: [f32; 2] = [0.4, 0.95];

impl Stream {
    /// As [`Stream::light`].
    pub(crate) fn sketch(
        &mut self,
        frame: &Frame,
        batch: &Batch,
        into: &mut Vec<Vec4>,
    ) -> Option<()> {
        let central = Batch { is_central: true, samples: batch.samples.clone(), ..*batch };
        self.radiance(frame, &central, into, &mut |wave, arrivals| {
            frame.isa.run(Sketch { wave, frame, arrivals });
        })
    }
}

struct Sketch<'a> {
    wave: &'a mut Wave,
    frame: &'a Frame<'a>,
    arrivals: &'a Arrivals,
}

impl WithBackend for Sketch<'_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        let Sketch { wave, frame, arrivals } = self;
        for (bin, members) in arrivals.bins() {
            for group in members {
                match bin {
                    Bin::Hit => wave.sketch_hits::<B::F8>(frame, &group),
                    Bin::Missed(sight) => wave.sketch_misses::<B::F8>(frame, &group, sight),
                }
            }
        }
    }
}

impl Wave {
    #[inline(always)]
    fn sketch_hits<F: Octet>(&mut self, frame: &Frame, group: &Group) {
        let Some(points) = group.points(&frame.world.shading) else { return };
        let at = Interaction::new(Points::new(&points), -group.in_lanes::<F>().direction);
        let (material, mut color) = (at.points.material, at.finish.color);
        if material.kind == Kind::Mirror || material.transmission >= 0.5 {
            return self.specular(frame, group, &at);
        }
        if material.kind != Kind::Unlit {
            // What highlights and fibres reflect counts as paint, so that black has a shape.
            let sheen = material.sheen.as_ref().map_or(Vec3::ZERO, |sheen| sheen.color / 4.0);
            let gloss = at.finish.reflectance * at.finish.specular + splat(sheen.into());
            color = color + (splat(Vec3A::ONE) - color) * saturate_each(gloss);
            let position = vectors(|lane| points[lane].surface.position.into());
            color = color * on_white(&frame.rig, position, &at);
            if material.emits() {
                color = color + at.points.emission();
            }
        }
        let throughput = vectors(|lane| group.paths[lane].throughput.into());
        self.add(group, group.live::<F>(), throughput * color, F::splat(0.0));
    }

    /// Reflections show the dome, and below the horizon the backdrop in place of a ground.
    #[inline(always)]
    fn sketch_misses<F: Octet>(&mut self, frame: &Frame, group: &Group, sight: Sight) {
        let (throughput, falloff) =
            pairs::<F>(|lane| group.paths[lane].throughput.extend(group.paths[lane].falloff));
        let backdrop = frame.behind_glass().or(frame.rig.backdrop).unwrap_or_default();
        let (direction, zero) = (group.in_lanes::<F>().direction, F::splat(0.0));
        let (light, alpha) = match sight {
            Sight::Camera if frame.is_clear() => (splat(Vec3A::ZERO), -throughput.x),
            Sight::Camera | Sight::Refracted => (splat(backdrop) * falloff, zero),
            _ => {
                let is_up = direction.dot(splat(frame.view.up)).gt(zero);
                (Vector::select(is_up, frame.rig.dome.seen(direction).0, splat(backdrop)), zero)
            }
        };
        self.add(group, group.live::<F>(), throughput * light, alpha);
    }
}

/// The radiance of white paint.
#[inline(always)]
fn on_white<F: Lanes>(rig: &Rig, point: Vector<F>, at: &Interaction<F>) -> Vector<F> {
    let (normal, mut irradiance) = (at.normal, splat(Vec3A::ZERO));
    for sun in &rig.suns {
        irradiance = irradiance + splat(sun.weight) * positive(normal.dot(splat(sun.direction)));
    }
    for lamp in &rig.lamps.all {
        let light = Lamp::shine(|_| lamp, point, [F::splat(0.5); 2]);
        irradiance = irradiance + light.weight * positive(normal.dot(light.direction));
    }
    let open = F::splat(OPEN[0]) + F::splat(OPEN[1] - OPEN[0]) * normal.dot(at.to_viewer);
    // Two thirds of its slope reach a surface.
    irradiance * F::splat(FRAC_1_PI) + rig.dome.seen(normal * F::splat(2.0 / 3.0)).0 * open
}
