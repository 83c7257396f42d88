//! Batches of rays through a world with cut-outs, one-sided surfaces and glass.

use std::ops::Range;
use std::sync::Mutex;

use glam::{Vec3A, Vec4};
use octaray::{Candidate, Hit, Ray, Surface};
use octaray_math::hash::{hash, unit};

use super::Frame;
use super::shadows::{Shadows, T_ERROR};
use crate::bsdf::straight_through;

/// The veils that are listed at a time, which bounds their memory.
const MOST_VEILS: usize = 1 << 16;

const SAME_LENGTH: &str = "they were just made as long as the rays";
const UNPOISONED: &str = "a panic would have ended the render";

/// Which side of a one-sided surface stops a ray.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    /// For a ray from the camera or from a light.
    Front,
    /// For a ray towards a light.
    Back,
    /// For light that has been scattered, so that a closed room stays closed.
    Both,
}

impl Side {
    #[inline]
    fn stops(self, front_face: bool) -> bool {
        self != if front_face { Side::Back } else { Side::Front }
    }
}

/// Traces batches, and keeps their buffers.
#[derive(Default)]
pub(super) struct Tracer {
    /// Every ray traced so far.
    pub(super) count: u64,
    pub(super) shadows: Shadows,
    blocked: Vec<bool>,
    /// Where shadow rays have passed a surface that dims them.
    veils: Mutex<Vec<Candidate>>,
}

impl Tracer {
    /// The closest hits that are not in gaps. `side` is asked with a ray's index.
    pub(super) fn closest(
        &mut self,
        frame: &Frame,
        rays: &[Ray],
        side: &(dyn Fn(usize) -> Side + Sync),
        hits: &mut Vec<Hit>,
    ) {
        self.count += rays.len() as u64;
        let (shading, scene) = (&frame.world.shading, frame.world.scene());
        let meets = |&Candidate { ray, ref hit, front_face, .. }: &Candidate| {
            let material = shading.material_of_hit(hit);
            let is_covered = || {
                let coverage =
                    shading.texture_point(hit, || scene.surface(&rays[ray], hit)).coverage();
                coverage >= 1.0 || coverage > uniform_at(&rays[ray], hit)
            };
            (!material.one_sided || side(ray).stops(front_face))
                && (!material.has_alpha() || is_covered())
        };
        let query = if frame.world.has_gaps { frame.query.filter(&meets) } else { frame.query };
        hits.resize(rays.len(), Hit::MISS);
        query.write_closest_hits(rays, hits).expect(SAME_LENGTH);
    }

    /// Traces the queued shadow rays. They pass glass unbent, and keep the share `solids` of their
    /// light at each face of solid glass.
    pub(super) fn flush(&mut self, frame: &Frame, solids: f32, radiance: &mut [Vec4]) {
        if self.shadows.rays.is_empty() {
            return;
        }
        self.count += self.shadows.rays.len() as u64;
        self.shade(frame, Side::Back, solids, 0.0);
        if self.shadows.turn_back(&self.blocked) {
            // The first ray may have taken a wall near its end to lie beyond it.
            self.shadows.rays.iter_mut().for_each(|ray| ray.tmax += T_ERROR);
            self.shade(frame, Side::Front, solids, T_ERROR);
        }
        for (&(contribution, slot), &blocked) in
            self.shadows.contributions.iter().zip(&self.blocked)
        {
            radiance[slot as usize] +=
                Vec4::select(glam::BVec4A::splat(blocked), Vec4::ZERO, contribution);
        }
        self.shadows.clear();
    }

    /// Finds which shadow rays are blocked, and dims the others.
    fn shade(&mut self, frame: &Frame, side: Side, solids: f32, overlap: f32) {
        let (count, mut start) = (self.shadows.rays.len(), 0);
        self.blocked.resize(count, false);
        let mut size = count;
        while start < count {
            let range = start..count.min(start + size);
            if self.occlude(frame, side, range.clone()) {
                self.dim(frame, solids, overlap, start);
                start = range.end;
            } else {
                size = size.div_ceil(16);
            }
        }
    }

    /// Finds which of some shadow rays are blocked. The filter sees every hit of one that is not, and so
    /// lists all its veils in the same traversal. It gives up if several rays have too many.
    fn occlude(&mut self, frame: &Frame, side: Side, range: Range<usize>) -> bool {
        let (shading, scene) = (&frame.world.shading, frame.world.scene());
        let rays = &self.shadows.rays[range.clone()];
        let is_too_many = |veils: &[Candidate]| veils.len() > MOST_VEILS && rays.len() > 1;
        let blocks = |candidate @ &Candidate { ray, ref hit, front_face, .. }: &Candidate| {
            let material = shading.material_of_hit(hit);
            if material.one_sided && !side.stops(front_face) {
                return false;
            }
            let coverage = match material.has_alpha() {
                true => shading.texture_point(hit, || scene.surface(&rays[ray], hit)).coverage(),
                false => 1.0,
            };
            let is_opaque = coverage >= 1.0 && material.transmission == 0.0;
            if coverage > 0.0 && !is_opaque {
                let mut veils = self.veils.lock().expect(UNPOISONED);
                veils.push(*candidate);
                return is_too_many(&veils);
            }
            is_opaque
        };
        let query =
            if frame.world.lets_light_pass { frame.query.filter(&blocks) } else { frame.query };
        query.write_any_hits(rays, &mut self.blocked[range]).expect(SAME_LENGTH);
        let veils = self.veils.get_mut().expect(UNPOISONED);
        let gave_up = is_too_many(veils);
        if gave_up {
            veils.clear();
        }
        !gave_up
    }

    /// Scales the contributions of the unblocked shadow rays by what their veils let pass, but for
    /// those within `overlap` of their ends. The veils count the rays from `first` on.
    fn dim(&mut self, frame: &Frame, solids: f32, overlap: f32, first: usize) {
        let veils = self.veils.get_mut().expect(UNPOISONED);
        let (rays, blocked) = (&self.shadows.rays[first..], &self.blocked[first..]);
        veils.retain(|veil| !blocked[veil.ray] && veil.hit.t <= rays[veil.ray].tmax - overlap);
        // Kernels find them in any order, some twice, and on both sides of a shared edge.
        let name = |&Candidate { ray, hit, front_face, .. }: &Candidate| {
            (ray, hit.t.to_bits(), hit.object, hit.primitive, front_face)
        };
        veils.sort_unstable_by_key(name);
        veils.dedup_by(|next, last| {
            let is_one_edge = next.on_boundary
                && last.on_boundary
                && (next.ray, next.front_face) == (last.ray, last.front_face)
                && next.hit.t - last.hit.t <= 1e-6 * last.hit.t;
            is_one_edge || name(next) == name(last)
        });
        for Candidate { ray: index, hit, .. } in veils.drain(..) {
            let contribution = &mut self.shadows.contributions[first + index].0;
            if *contribution == Vec4::ZERO {
                continue;
            }
            let (ray, scene) = (&rays[index], frame.world.scene());
            let surface = std::cell::LazyCell::new(|| scene.surface(ray, &hit));
            let point = frame.world.shading.texture_point(&hit, || *surface);
            let (material, coverage) = (point.material, point.coverage());
            let mut passed = Vec3A::splat(1.0 - coverage);
            if material.transmission > 0.0 {
                let cos = surface.normal.dot(ray.direction.normalize());
                let through = straight_through(material, Vec3A::from_vec4(point.color()), cos).1;
                let through = if material.solid { through * solids } else { through };
                passed += through * (coverage * material.transmission * (1.0 - point.finish().0));
            }
            *contribution *= passed.extend(passed.element_sum() / 3.0);
        }
    }
}

/// The closest hits of some rays, and the surfaces there.
#[derive(Default)]
pub(super) struct Found {
    pub(super) hits: Vec<Hit>,
    surfaces: Vec<Surface>,
    wanted: Vec<Hit>,
}

impl Found {
    /// Finds the surfaces of those hits that are wanted, given their ray's index.
    pub(super) fn find_surfaces(
        &mut self,
        frame: &Frame,
        rays: &[Ray],
        is_wanted: impl Fn(usize, &Hit) -> bool,
    ) {
        let wanted = |(ray, hit): (usize, &Hit)| hit.found().filter(|hit| is_wanted(ray, hit));
        self.wanted.clear();
        self.wanted
            .extend(self.hits.iter().enumerate().map(|hit| wanted(hit).unwrap_or(Hit::MISS)));
        self.surfaces.resize(rays.len(), Surface::NONE);
        frame.query.write_surfaces(rays, &self.wanted, &mut self.surfaces).expect(SAME_LENGTH);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&Hit, &Surface)> {
        self.hits.iter().zip(&self.surfaces)
    }
}

/// A uniform number that belongs to this meeting of a ray and a surface.
#[inline]
pub(super) fn uniform_at(ray: &Ray, hit: &Hit) -> f32 {
    let words = [ray.origin.to_array(), ray.direction.to_array(), [hit.t, hit.u, hit.v]];
    let start = hit.primitive ^ hit.object.rotate_left(16);
    unit(words.as_flattened().iter().fold(start, |sum, word| hash(sum ^ word.to_bits())))
}
