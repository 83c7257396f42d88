//! Finding what paths see, in a world with cut-outs, veils and one-sided surfaces.

use std::ops::Range;

use octaray::{Candidate, Hit, Ray, Surface};
use octaray_math::hash::{hash, unit};

use super::Frame;
use super::shadows::Shadows;
use super::veils::{self, Veils};
use super::wave::{Path, Paths, Role};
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
    pub(super) shadows: Shadows,
    pub(super) blocked: Vec<bool>,
    pub(super) veils: Veils,
}

/// What some rays hit, and the surfaces there.
#[derive(Default)]
pub(super) struct Found {
    pub(super) hits: Vec<Hit>,
    pub(super) surfaces: Vec<Surface>,
    /// Where a ray goes from one solid right into another: the index of refraction of the first. It is
    /// empty if none does.
    pub(super) left: Vec<Option<f32>>,
    wanted: Vec<Hit>,
}

impl Found {
    pub(super) fn iter(&self) -> impl Iterator<Item = (&Hit, &Surface)> {
        self.hits.iter().zip(&self.surfaces)
    }
}

impl Path {
    /// Whether it shows a sharp picture of what it hits.
    #[inline]
    pub(super) fn is_sharp(&self) -> bool {
        self.density == f32::INFINITY
    }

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
    pub(super) fn goes_on_at(&self, frame: &Frame, hit: &Hit) -> bool {
        let gives_light = |material: &Material| material.emits() || material.transmission > 0.0;
        !self.is_gathering() || gives_light(frame.world.shading.material_of_hit(hit))
    }
}

impl Tracer {
    /// Finds the hit of each path, and the surfaces where it goes on.
    ///
    /// A sharp path gives a share to each partly covered surface before its hit. Those shares are
    /// added as further paths. Other paths stop at such a surface by chance.
    pub(super) fn find(&mut self, frame: &Frame, all: &mut Paths, found: &mut Found) {
        let (count, Found { hits, surfaces, left, wanted }) = (all.rays.len(), &mut *found);
        left.clear();
        self.count += count as u64;
        hits.resize(count, Hit::MISS);
        veils::in_runs(count, |run| self.closest(frame, all, hits, run));

        let is_wanted =
            |path: &Path, hit: &Hit| hit.found().is_some() && path.goes_on_at(frame, hit);
        wanted.clear();
        wanted.extend(
            all.paths
                .iter()
                .zip(&*hits)
                .map(|(path, hit)| if is_wanted(path, hit) { *hit } else { Hit::MISS }),
        );
        surfaces.resize(surfaces.len().max(hits.len()), Surface::NONE);
        let surfaces = &mut surfaces[..hits.len()];
        frame.query.write_surfaces(&all.rays, wanted, surfaces).expect(SAME_LENGTH);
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
    frame.world.shading.texture_point(hit, || frame.world.scene().surface(ray, hit)).coverage()
}

/// A uniform number that belongs to this meeting of a ray and a surface.
#[inline]
pub(super) fn uniform_at(ray: &Ray, hit: &Hit) -> f32 {
    let words = [ray.origin.to_array(), ray.direction.to_array(), [hit.t, hit.u, hit.v]];
    let start = hit.primitive ^ hit.object.rotate_left(16);
    unit(words.as_flattened().iter().fold(start, |sum, word| hash(sum ^ word.to_bits())))
}
