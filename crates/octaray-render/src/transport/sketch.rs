//! The studio's light without its shadows: one ray for each pixel, and no noise.

use std::f32::consts::FRAC_1_PI;

use glam::{Vec3A, Vec4};
use octaray_math::{Backend, Lanes, Octet, Vector, WithBackend};

use super::arrivals::{Arrivals, Bin, Group, Sight};
use super::wave::Wave;
use super::{Batch, Stream};
use crate::frame::Frame;
use crate::lanes::{pairs, positive, splat};
use crate::light::{Dome, Lamp, Rig};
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
        self.wave.radiance.clear();
        self.wave.radiance.resize(batch.slots(), Vec4::W);
        self.run(
            frame,
            &Batch { is_central: true, samples: batch.samples.clone(), ..*batch },
            &mut |wave, arrivals| {
                frame.isa.run(Sketch { wave, frame, arrivals });
            },
        )?;
        into.append(&mut self.wave.radiance);
        Some(())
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
            let is_clear = matches!(bin, Bin::Missed(Sight::Camera)) && frame.is_clear();
            for group in members {
                wave.sketch::<B::F8>(frame, &group, is_clear);
            }
        }
    }
}

impl Wave {
    #[inline(always)]
    fn sketch<F: Octet>(&mut self, frame: &Frame, group: &Group, is_clear: bool) {
        let (throughput, falloff) =
            pairs::<F>(|lane| group.paths[lane].throughput.extend(group.paths[lane].falloff));
        let (mut alpha, none) = (F::splat(0.0), splat(Vec3A::ZERO));
        let light = if let Some(points) = group.points(&frame.world.shading) {
            let at = Interaction::new(Points::new(&points), -group.in_lanes::<F>().direction);
            let (position, _) = pairs(|lane| points[lane].surface.position.extend(0.0));
            let material = at.points.material;
            let emitted = if material.emits() { at.points.emission() } else { none };
            match material.kind {
                Kind::Mirror | Kind::Glass => return self.specular(frame, group, &at),
                Kind::Unlit => at.finish.color,
                _ => emitted + at.finish.color * on_white(&frame.rig, position, &at),
            }
        } else if is_clear {
            alpha = -throughput.x;
            none
        } else {
            splat(frame.behind_glass().or(frame.rig.backdrop).unwrap_or_default()) * falloff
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
    let mut radiance = irradiance * F::splat(FRAC_1_PI);
    if let Dome::Graded { base, slope, tint } = rig.dome {
        let open = F::splat(OPEN[0]) + F::splat(OPEN[1] - OPEN[0]) * normal.dot(at.to_viewer);
        let level = F::splat(base) + normal.dot(splat(slope * 2.0 / 3.0));
        radiance = radiance + splat(tint) * (level * open);
    }
    radiance
}
