//! Batches of rays through a world with cut-outs and glass.

use glam::{Vec3A, Vec4};
use octaray::{Hit, Ray};

use super::Frame;
use crate::bsdf::straight_through;
use crate::shading::{OPAQUE, SEE_THROUGH, SurfacePoint};
use octaray_math::hash::{hash, unit};

/// Traces batches, and keeps their buffers.
#[derive(Default)]
pub(super) struct Tracer {
    /// Every ray traced so far.
    pub(super) count: u64,
    shadow_rays: Vec<Ray>,
    /// What each shadow ray adds to which sample if it gets through.
    contributions: Vec<(Vec4, u32)>,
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

    /// Queues a shadow ray that adds `contribution` to the sample in `slot` unless it is blocked.
    #[inline]
    pub(super) fn shadow(&mut self, ray: Ray, contribution: Vec4, slot: u32) {
        self.shadow_rays.push(ray);
        self.contributions.push((contribution, slot));
    }

    /// Traces the queued shadow rays. They pass glass unbent, and keep the share `solids` of their
    /// light at each face of solid glass.
    pub(super) fn flush(&mut self, frame: &Frame, solids: f32, radiance: &mut [Vec4]) {
        if self.shadow_rays.is_empty() {
            return;
        }
        self.count += self.shadow_rays.len() as u64;
        if frame.world.has_see_through {
            frame.query.mask(OPAQUE).any_hits_into(&self.shadow_rays, &mut self.blocked);
            self.dim(frame, solids);
        } else {
            frame.query.any_hits_into(&self.shadow_rays, &mut self.blocked);
        }
        for (&(contribution, slot), &blocked) in self.contributions.iter().zip(&self.blocked) {
            radiance[slot as usize] +=
                Vec4::select(glam::BVec4A::splat(blocked), Vec4::ZERO, contribution);
        }
        self.shadow_rays.clear();
        self.contributions.clear();
    }

    /// Scales the contributions of the unblocked shadow rays by what see-through objects let pass.
    fn dim(&mut self, frame: &Frame, solids: f32) {
        self.onward.clear();
        for (index, &ray) in self.shadow_rays.iter().enumerate().filter(|&(i, _)| !self.blocked[i])
        {
            self.onward.push(index, ray, None);
        }
        let mut contributions = std::mem::take(&mut self.contributions);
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
        self.contributions = contributions;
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
