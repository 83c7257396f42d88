//! Finding what paths see, in a world with cut-outs, veils and one-sided surfaces.

use std::ops::Range;

use octaray::{Candidate, Hit, Ray, Surface};
use octaray_math::hash::{hash, unit};

use super::path::{Path, Paths, Role};
use super::veils::{self, Veils};
use crate::frame::Frame;
use crate::shading::Material;

pub(super) const SAME_LENGTH: &str = "they were just made as long as the rays";

/// A veil that adds less than this to its sample plays Russian roulette.
const FAINT: f32 = 1.0 / 32.0;
/// So many veils of a ray are all shaded.
const FEW: usize = 3;

/// Traces batches, and keeps their buffers.
#[derive(Default)]
pub(super) struct Tracer {
    /// Every ray traced so far.
    pub(super) count: u64,
    hits: Vec<Hit>,
    pub(super) blocked: Vec<bool>,
    pub(super) veils: Veils,
}

/// What the rays of a wave met.
#[derive(Default)]
pub(super) struct Found {
    /// The paths that hit nothing.
    pub(super) misses: Vec<u32>,
    /// Those that do more at their hit than end there. The rest is about these.
    pub(super) paths: Vec<u32>,
    pub(super) rays: Vec<Ray>,
    pub(super) hits: Vec<Hit>,
    pub(super) surfaces: Vec<Surface>,
    /// Where a ray goes from one solid right into another: the index of refraction of the first. It is
    /// empty if none does.
    pub(super) left: Vec<Option<f32>>,
}

impl Path {
    /// Whether this side of a one-sided surface stops it.
    #[inline]
    fn stops_at(&self, frame: &Frame, front_face: bool) -> bool {
        match self.role {
            // As the light sees it.
            Role::Gathering => !front_face || frame.strategy.backs_block,
            // Scattered light is stopped by both, so that a closed room stays closed.
            _ => front_face || !self.is_sharp(),
        }
    }

    /// Whether it does more at a hit than end there.
    #[inline]
    fn goes_on_at(&self, frame: &Frame, hit: &Hit) -> bool {
        let gives_light = |material: &Material| material.emits() || material.transmission > 0.0;
        !self.is_gathering() || gives_light(frame.world.shading.material_of_hit(hit))
    }
}

impl Tracer {
    /// Finds the hit of each path, and the surfaces where it goes on. The camera's rays start at
    /// `fresh`, and are traced apart from the others.
    ///
    /// A sharp path gives a share to each partly covered surface before its hit. Those shares are
    /// added as further paths. Other paths stop at such a surface by chance.
    pub(super) fn find(&mut self, frame: &Frame, all: &mut Paths, fresh: usize, found: &mut Found) {
        let (count, mut each) = (all.rays.len(), std::mem::take(&mut self.hits));
        self.count += count as u64;
        frame.view.section.clip(&mut all.rays);
        each.resize(count, Hit::MISS);
        for rays in [0..fresh, fresh..count] {
            veils::in_runs(rays, |run| self.closest(frame, all, &mut each, run));
        }
        let Found { misses, paths, rays, hits, surfaces, left } = found;
        misses.clear();
        paths.clear();
        rays.clear();
        hits.clear();
        left.clear();
        for (((hit, path), ray), index) in each.iter().zip(&all.paths).zip(&all.rays).zip(0..) {
            if hit.found().is_none() {
                misses.push(index);
            } else if path.goes_on_at(frame, hit) {
                paths.push(index);
                rays.push(*ray);
                hits.push(*hit);
            }
        }
        self.hits = each;
        surfaces.resize(surfaces.len().max(hits.len()), Surface::NONE);
        frame.query.write_surfaces(rays, hits, &mut surfaces[..hits.len()]).expect(SAME_LENGTH);
        if frame.world.has_looks {
            self.prefer_fronts(frame, all, found);
        }
    }

    fn closest(
        &mut self,
        frame: &Frame,
        all: &mut Paths,
        hits: &mut Vec<Hit>,
        run: Range<usize>,
    ) -> Option<()> {
        let (rays, paths) = (&all.rays[run.clone()], &all.paths[run.clone()]);
        let meets = |candidate @ &Candidate { ray, ref hit, front_face, .. }: &Candidate| {
            let (material, path) = (frame.world.shading.material_of_hit(hit), &paths[ray]);
            if material.one_sided && !path.stops_at(frame, front_face) {
                return false;
            }
            match coverage(frame, material, &rays[ray], hit) {
                1.0.. => true,
                ..=0.0 => false,
                coverage if path.role == Role::Central => coverage >= 0.5,
                _ if path.is_sharp() => self.veils.note(candidate, rays.len()),
                coverage => coverage > uniform_at(&rays[ray], hit),
            }
        };
        let query = if frame.world.has_gaps { frame.query.filter(&meets) } else { frame.query };
        query.write_closest_hits(rays, &mut hits[run.clone()]).expect(SAME_LENGTH);

        // What lies just behind each hit counts as before it, for the rays that look for decals.
        let reaches = if frame.world.has_alpha {
            self.note_decals(frame, rays, paths, &hits[run.clone()])
        } else {
            Vec::new()
        };
        let is_before = |&Candidate { ray, ref hit, .. }: &Candidate| {
            hit.t < reaches[ray] || veils::place(hit) < veils::place(&hits[run.start + ray])
        };
        for veils in self.veils.take(frame, run.len(), is_before)?.chunk_by(|a, b| a.ray == b.ray) {
            share_out(frame, all, hits, run.start + veils[0].ray, veils);
        }
        Some(())
    }
}

/// Adds paths that end at the veils of one, and takes their shares from it.
fn share_out(
    frame: &Frame,
    all: &mut Paths,
    hits: &mut Vec<Hit>,
    index: usize,
    veils: &[Candidate],
) {
    let (ray, path, mut left) = (all.rays[index], all.paths[index], 1.0);
    // The first few each stand alone, and one that is picked by its share stands for all the others.
    let (few, others) = veils.split_at(veils.len().min(FEW));
    for group in few.chunks(1).chain([others]) {
        let (mut picked, mut total) = (None, 0.0);
        for Candidate { hit, .. } in group {
            let share = left * coverage(frame, frame.world.shading.material_of_hit(hit), &ray, hit);
            (left, total) = (left - share, total + share);
            if share > total * uniform_at(&ray, hit) {
                picked = Some(*hit);
            }
        }
        let throughput = path.throughput * total;
        let chance = (throughput.max_element() / FAINT).min(1.0);
        if let Some(hit) =
            picked.filter(|hit| chance > uniform_at(&ray, &Hit { t: -hit.t, ..*hit }))
        {
            all.push(ray, Path { throughput: throughput / chance, ..path });
            hits.push(hit);
        }
    }
    all.paths[index].throughput *= left;
}

/// The share of the surface that is there at a hit.
#[inline]
pub(super) fn coverage(frame: &Frame, material: &Material, ray: &Ray, hit: &Hit) -> f32 {
    if !material.has_alpha() {
        return 1.0;
    }
    frame.world.shading.coverage(hit, || frame.world.scene().surface(ray, hit))
}

/// A uniform number that belongs to this meeting of a ray and a surface.
#[inline]
pub(super) fn uniform_at(ray: &Ray, hit: &Hit) -> f32 {
    let words = [ray.origin.to_array(), ray.direction.to_array(), [hit.t, hit.u, hit.v]];
    let start = hit.primitive ^ hit.object.rotate_left(16);
    unit(words.as_flattened().iter().fold(start, |sum, word| hash(sum ^ word.to_bits())))
}
