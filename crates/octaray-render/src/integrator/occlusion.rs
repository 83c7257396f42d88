//! Tracing shadow rays through a world with cut-outs, one-sided surfaces and glass.

use std::ops::Range;

use glam::{BVec4A, Vec3A, Vec4};
use octaray::{Candidate, Ray};

use super::Frame;
use super::glass::{Pane, unbent};
use super::shadows::{Passes, T_ERROR};
use super::tracer::{SAME_LENGTH, Tracer, coverage};
use super::veils::in_runs;

impl Tracer {
    /// Traces the queued shadow rays.
    pub(super) fn flush(&mut self, frame: &Frame, radiance: &mut [Vec4]) {
        if self.shadows.rays.is_empty() {
            return;
        }
        self.count += self.shadows.rays.len() as u64;
        self.shade(frame, false);
        if self.shadows.turn_back(&self.blocked) {
            // The first ray may have taken a wall near its end to lie beyond it.
            self.shadows.rays.iter_mut().for_each(|ray| ray.tmax += T_ERROR);
            self.shade(frame, true);
        }
        for (shadow, &blocked) in self.shadows.contributions.iter().zip(&self.blocked) {
            radiance[shadow.slot as usize] +=
                Vec4::select(BVec4A::splat(blocked), Vec4::ZERO, shadow.contribution);
        }
        self.shadows.clear();
    }

    /// Finds which shadow rays are blocked, and dims the others.
    fn shade(&mut self, frame: &Frame, from_lights: bool) {
        self.blocked.resize(self.shadows.rays.len(), false);
        in_runs(self.blocked.len(), |run| self.occlude(frame, from_lights, run));
    }

    /// The filter sees every hit of a ray that is not blocked, and so lists all its veils.
    fn occlude(&mut self, frame: &Frame, from_lights: bool, run: Range<usize>) -> Option<()> {
        let (rays, blocked) = (&self.shadows.rays[run.clone()], &mut self.blocked[run.clone()]);
        let blocks = |candidate: &Candidate| {
            let material = frame.world.shading.material_of_hit(&candidate.hit);
            // A one-sided face casts a shadow if the light sees it.
            if material.one_sided && candidate.front_face != from_lights {
                return false;
            }
            let coverage = coverage(frame, material, &rays[candidate.ray], &candidate.hit);
            let is_opaque = coverage >= 1.0 && material.transmission == 0.0;
            is_opaque || coverage > 0.0 && self.veils.note(candidate, rays.len())
        };
        let query =
            if frame.world.lets_light_pass { frame.query.filter(&blocks) } else { frame.query };
        query.write_any_hits(rays, blocked).expect(SAME_LENGTH);

        let overlap = if from_lights { T_ERROR } else { 0.0 };
        let counts =
            |veil: &Candidate| !blocked[veil.ray] && veil.hit.t <= rays[veil.ray].tmax - overlap;
        for veils in self.veils.take(rays.len(), counts)?.chunk_by(|a, b| a.ray == b.ray) {
            let shadow = &mut self.shadows.contributions[run.start + veils[0].ray];
            let passed = transmittance(frame, &rays[veils[0].ray], veils, shadow.passes);
            shadow.contribution *= passed.extend(passed.element_sum() / 3.0);
        }
        Some(())
    }
}

/// What the veils of one ray let pass.
fn transmittance(frame: &Frame, ray: &Ray, mut veils: &[Candidate], passes: Passes) -> Vec3A {
    let (shading, scene, speed) =
        (&frame.world.shading, frame.world.scene(), ray.direction.length());
    let (mut passed, mut since) = (Vec3A::ONE, ray.tmin);
    while let Some(Candidate { hit, front_face, .. }) = veils.split_off_first()
        && passed != Vec3A::ZERO
    {
        let material = shading.material_of_hit(hit);
        let coverage = coverage(frame, material, ray, hit);
        if material.transmission == 0.0 {
            passed *= 1.0 - coverage;
            continue;
        }
        let surface = scene.surface(ray, hit);
        let point = shading.point_of_hit(&surface, hit);
        if material.solid && !front_face {
            passed *= point.medium().transmittance(shading, (hit.t - since) * speed);
        }
        let pane = Pane::find(frame, ray, hit, (&surface, &point), || Some(veils.first()?.hit));
        let cos = surface.normal.dot(ray.direction).abs() / speed;
        passed *= 1.0 - coverage + unbent(&point, cos, pane.as_ref(), passes) * coverage;
        since = pane.map_or(hit.t, |pane| pane.exit);
        veils = &veils[usize::from(pane.is_some())..];
    }
    passed
}
