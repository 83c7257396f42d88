//! Batches of rays through a world with cut-outs and glass.

use glam::{Vec3A, Vec4};
use octaray::{Hit, Ray};

use super::Frame;
use super::shadows::{Shadows, T_ERROR};
use crate::bsdf::straight_through;
use crate::shading::{OPAQUE, SEE_THROUGH, SurfacePoint};
use octaray_math::hash::{hash, unit};

/// Traces batches, and keeps their buffers.
#[derive(Default)]
pub(super) struct Tracer {
    /// Every ray traced so far.
    pub(super) count: u64,
    pub(super) shadows: Shadows,
    blocked: Vec<bool>,
    onward: Onward,
    spare: Onward,
    onward_hits: Vec<Option<Hit>>,
}

/// Rays that go on past a surface.
#[derive(Default)]
struct Onward {
    rays: Vec<Ray>,
    skips: Vec<Option<Hit>>,
    /// Their places in the batch that they came from.
    indices: Vec<usize>,
}

impl Onward {
    fn clear(&mut self) {
        self.rays.clear();
        self.skips.clear();
        self.indices.clear();
    }

    fn push(&mut self, index: usize, ray: Ray, skip: Option<Hit>) {
        self.rays.push(ray);
        self.skips.push(skip);
        self.indices.push(index);
    }

    /// The ray keeps its origin, so nothing close behind the surface is lost. A triangle is skipped
    /// by name, so that not even the wall under a decal is.
    fn pass(&mut self, index: usize, ray: &Ray, hit: Hit, point: &SurfacePoint) {
        let by_name = point.is_on_mesh() && hit.t > ray.tmin;
        let tmin = if by_name { hit.t } else { hit.t.next_up() };
        self.push(index, Ray { tmin, ..*ray }, by_name.then_some(hit));
    }
}

impl Tracer {
    /// The closest hits that are not in holes.
    pub(super) fn closest(&mut self, frame: &Frame, rays: &[Ray], hits: &mut Vec<Option<Hit>>) {
        self.count += rays.len() as u64;
        frame.query.closest_hits_into(rays, hits);
        if !frame.world.has_see_through {
            return;
        }
        let pass_hole = |onward: &mut Onward, index: usize, ray: &Ray, hit: Option<Hit>| {
            let shading = &frame.world.shading;
            let Some(hit) = hit.filter(|hit| shading.instances[hit.object as usize].see_through)
            else {
                return;
            };
            let point = shading.point_of_hit(&frame.world.scene().surface(ray, &hit), &hit);
            if point.coverage() <= uniform_at(ray, &hit) {
                onward.pass(index, ray, hit, &point);
            }
        };
        self.onward.clear();
        for (index, (ray, &hit)) in rays.iter().zip(hits.iter()).enumerate() {
            pass_hole(&mut self.onward, index, ray, hit);
        }
        self.follow(frame, u32::MAX, |onward, index, ray, hit| {
            hits[index] = hit;
            pass_hole(onward, index, ray, hit);
        });
    }

    /// Traces the queued shadow rays. They pass glass unbent, and keep the share `solids` of their
    /// light at each face of solid glass.
    pub(super) fn flush(&mut self, frame: &Frame, solids: f32, radiance: &mut [Vec4]) {
        if self.shadows.rays.is_empty() {
            return;
        }
        self.count += self.shadows.rays.len() as u64;
        self.occlude(frame, solids, 0.0);
        if self.shadows.turn_back(&self.blocked) {
            // The first ray may have taken a wall near its end to lie beyond it.
            self.occlude(frame, solids, T_ERROR);
        }
        for (&(contribution, slot), &blocked) in
            self.shadows.contributions.iter().zip(&self.blocked)
        {
            radiance[slot as usize] +=
                Vec4::select(glam::BVec4A::splat(blocked), Vec4::ZERO, contribution);
        }
        self.shadows.clear();
    }

    /// Finds which shadow rays are blocked, up to `overlap` past their ends, and dims the others.
    fn occlude(&mut self, frame: &Frame, solids: f32, overlap: f32) {
        if overlap > 0.0 {
            self.shadows.rays.iter_mut().for_each(|ray| ray.tmax += overlap);
        }
        frame.query.mask(OPAQUE).any_hits_into(&self.shadows.rays, &mut self.blocked);
        if frame.world.has_see_through {
            self.dim(frame, solids, overlap);
        }
    }

    /// Scales the contributions of the unblocked shadow rays by what see-through objects let pass.
    fn dim(&mut self, frame: &Frame, solids: f32, overlap: f32) {
        self.onward.clear();
        for (index, &ray) in self.shadows.rays.iter().enumerate().filter(|&(i, _)| !self.blocked[i])
        {
            self.onward.push(index, Ray { tmax: ray.tmax - overlap, ..ray }, None);
        }
        let mut contributions = std::mem::take(&mut self.shadows.contributions);
        self.follow(frame, SEE_THROUGH, |onward, index, ray, hit| {
            let Some(hit) = hit else { return };
            let surface = frame.world.scene().surface(ray, &hit);
            let point = frame.world.shading.point_of_hit(&surface, &hit);
            let (material, coverage) = (point.material, point.coverage());
            let mut passed = Vec3A::splat(1.0 - coverage);
            if material.transmission > 0.0 {
                let cos = surface.normal.dot(ray.direction.normalize());
                let through = straight_through(material, Vec3A::from_vec4(point.color()), cos).1;
                let through = if material.solid { through * solids } else { through };
                passed += through * (coverage * material.transmission * (1.0 - point.finish().0));
            }
            contributions[index].0 *= passed.extend(passed.element_sum() / 3.0);
            if contributions[index].0 != Vec4::ZERO {
                onward.pass(index, ray, hit, &point);
            }
        });
        self.shadows.contributions = contributions;
    }

    /// Traces the onward rays again and again, for as long as `visit` passes any on.
    fn follow(
        &mut self,
        frame: &Frame,
        mask: u32,
        mut visit: impl FnMut(&mut Onward, usize, &Ray, Option<Hit>),
    ) {
        while !self.onward.rays.is_empty() {
            std::mem::swap(&mut self.onward, &mut self.spare);
            self.onward.clear();
            let Onward { rays, skips, indices } = &self.spare;
            self.count += rays.len() as u64;
            let query = frame.query.mask(mask);
            let query = if skips.iter().any(Option::is_some) { query.skip(skips) } else { query };
            query.closest_hits_into(rays, &mut self.onward_hits);
            for ((ray, &index), &hit) in rays.iter().zip(indices).zip(&self.onward_hits) {
                visit(&mut self.onward, index, ray, hit);
            }
        }
    }
}

/// A uniform number that belongs to this meeting of a ray and a surface.
#[inline]
pub(super) fn uniform_at(ray: &Ray, hit: &Hit) -> f32 {
    let words = [ray.origin.to_array(), ray.direction.to_array(), [hit.t, hit.u, hit.v]];
    unit(words.as_flattened().iter().fold(hit.primitive, |sum, word| hash(sum ^ word.to_bits())))
}
