//! Tracing shadow rays through a world with cut-outs, one-sided surfaces and glass.

use std::ops::Range;

use glam::{BVec4A, Vec3A, Vec4};
use octaray::{Candidate, Ray};

use super::glass::{Pane, unbent};
use super::shadows::{Shadow, Shadows, T_ERROR};
use super::tracer::{SAME_LENGTH, Tracer, coverage, uniform_at};
use super::veils::in_runs;
use crate::frame::Frame;
use crate::shading::Medium;

/// How the rays of one batch are traced.
#[derive(Clone, Copy)]
struct Pass {
    /// Otherwise a one-sided face casts a shadow only if the light sees it.
    backs_block: bool,
    from_lights: bool,
}

impl Tracer {
    /// Traces the queued shadow rays.
    pub(super) fn flush(
        &mut self,
        frame: &Frame,
        shadows: &mut Shadows,
        backs_block: bool,
        radiance: &mut [Vec4],
    ) {
        if shadows.rays.is_empty() {
            return;
        }
        self.count += shadows.rays.len() as u64;
        self.shade(frame, shadows, Pass { backs_block, from_lights: false });
        if shadows.turn_back(&self.blocked) {
            // The first ray may have taken a wall near its end to lie beyond it.
            shadows.rays.iter_mut().for_each(|ray| ray.tmax += T_ERROR);
            self.shade(frame, shadows, Pass { backs_block, from_lights: true });
        }
        for (shadow, &blocked) in shadows.contributions.iter().zip(&self.blocked) {
            radiance[shadow.slot as usize] +=
                Vec4::select(BVec4A::splat(blocked), Vec4::ZERO, shadow.contribution);
        }
        shadows.clear();
    }

    /// Finds which shadow rays are blocked, and dims the others.
    fn shade(&mut self, frame: &Frame, shadows: &mut Shadows, pass: Pass) {
        frame.view.section.clip(&mut shadows.rays);
        self.blocked.resize(shadows.rays.len(), false);
        in_runs(0..self.blocked.len(), |run| self.occlude(frame, shadows, pass, run));
    }

    /// The filter sees every hit of a ray that is not blocked, and so lists all its veils.
    fn occlude(
        &mut self,
        frame: &Frame,
        shadows: &mut Shadows,
        pass: Pass,
        run: Range<usize>,
    ) -> Option<()> {
        let (rays, blocked) = (&shadows.rays[run.clone()], &mut self.blocked[run.clone()]);
        let shadows = &mut shadows.contributions[run];
        let blocks = |candidate @ &Candidate { ray, ref hit, front_face, .. }: &Candidate| {
            let material = frame.world.shading.material_of_hit(hit);
            if material.one_sided && front_face != pass.from_lights && !pass.backs_block {
                return false;
            }
            match coverage(frame, material, &rays[ray], hit) {
                ..=0.0 => false,
                _ if material.transmission > 0.0 => self.veils.note(candidate, rays.len()),
                1.0.. => true,
                coverage if shadows[ray].is_faint => coverage > uniform_at(&rays[ray], hit),
                _ => self.veils.note(candidate, rays.len()),
            }
        };
        let query =
            if frame.world.lets_light_pass { frame.query.filter(&blocks) } else { frame.query };
        query.write_any_hits(rays, blocked).expect(SAME_LENGTH);

        let overlap = if pass.from_lights { T_ERROR } else { 0.0 };
        let counts =
            |veil: &Candidate| !blocked[veil.ray] && veil.hit.t <= rays[veil.ray].tmax - overlap;
        let veils = self.veils.take(frame, rays.len(), counts)?;
        let mut dim = |index: usize, veils: &[Candidate]| {
            let passed = transmittance(frame, &rays[index], veils, &shadows[index]);
            shadows[index].contribution *= passed.extend(passed.element_sum() / 3.0);
            shadows[index].medium = Medium::CLEAR;
        };
        veils.chunk_by(|a, b| a.ray == b.ray).for_each(|veils| dim(veils[0].ray, veils));
        if frame.world.absorbs {
            (0..rays.len()).for_each(|index| dim(index, &[]));
        }
        Some(())
    }
}

/// What the veils of one ray, and the solids between them, let pass.
fn transmittance(frame: &Frame, ray: &Ray, mut veils: &[Candidate], shadow: &Shadow) -> Vec3A {
    let (shading, speed) = (&frame.world.shading, ray.direction.length());
    let (mut passed, mut since, mut unrivalled) = (Vec3A::ONE, ray.tmin, shadow.unrivalled);
    let (mut medium, mut solids) = (shadow.medium, u8::from(shadow.medium.absorbs()));
    while let Some(Candidate { hit, front_face, .. }) = veils.split_off_first() {
        if passed == Vec3A::ZERO {
            break;
        }
        let material = shading.material_of_hit(hit);
        let coverage = coverage(frame, material, ray, hit);
        if material.transmission == 0.0 {
            passed *= 1.0 - coverage;
            continue;
        }
        let surface = frame.world.scene().surface(ray, hit);
        let point = shading.point(hit, &surface);
        passed *= point.medium_before(medium).transmittance(shading, (hit.t - since) * speed);

        let pane = Pane::find(frame, ray, hit, &point, || Some(veils.first()?.hit));
        let (mut through, is_rivalled) =
            unbent(&point, (-ray.direction / speed).into(), pane, shadow.passes);
        if is_rivalled {
            // From here on, all that is left of the ray is unrivalled.
            through *= std::mem::replace(&mut unrivalled, f32::from(shadow.unrivalled > 0.0));
        }
        passed *= 1.0 - coverage + through * coverage;
        since = pane.map_or(hit.t, |pane| pane.exit);
        if pane.is_some() {
            veils = &veils[1..];
        } else if material.solid {
            (medium, solids) = medium.across(solids, point.medium(), *front_face);
        }
    }
    // A solid that a ray to the sky never leaves is not closed.
    match ray.tmax < f32::INFINITY {
        true => passed * medium.transmittance(shading, (ray.tmax - since) * speed),
        false => passed,
    }
}
