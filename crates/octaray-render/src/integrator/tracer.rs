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
/// Faces are tied if their distances differ by less than this share.
const TIE: f32 = 4e-6;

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
    surfaces: Vec<Surface>,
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
    fn is_sharp(&self) -> bool {
        self.density == f32::INFINITY
    }

    /// Whether this side of a one-sided surface stops it.
    #[inline]
    fn stops_at(&self, front_face: bool) -> bool {
        match self.role {
            // As the light sees it.
            Role::Gathering => !front_face,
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
        let (count, Found { hits, surfaces, wanted }) = (all.rays.len(), found);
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
            self.prefer_fronts(frame, all, &mut hits[..count], surfaces);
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
            if material.one_sided && !path.stops_at(front_face) {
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

        let is_before =
            |veil: &Candidate| veils::place(&veil.hit) < veils::place(&hits[run.start + veil.ray]);
        let mut veils = self.veils.take(run.len(), is_before)?;
        veils.dedup_by(|next, last| {
            let are_twins = next.ray == last.ray
                && next.front_face != last.front_face
                && next.hit.t - last.hit.t <= TIE * last.hit.t.abs();
            if are_twins && next.front_face {
                *last = *next;
            }
            are_twins
        });
        for Candidate { ray, hit, .. } in veils {
            let (ray, path) = (all.rays[run.start + ray], &mut all.paths[run.start + ray]);
            let coverage = coverage(frame, frame.world.shading.material_of_hit(&hit), &ray, &hit);
            let share = Path { throughput: path.throughput * coverage, ..*path };
            path.throughput *= 1.0 - coverage;
            let chance = (share.throughput.max_element() / FAINT).min(1.0);
            if chance > uniform_at(&ray, &hit) {
                all.push(ray, Path { throughput: share.throughput / chance, ..share });
                hits.push(hit);
            }
        }
        Some(())
    }

    /// Modellers double a face to give each side a material of its own. So where a sharp path has hit
    /// the back of a triangle, it looks for a front at the same distance.
    fn prefer_fronts(
        &mut self,
        frame: &Frame,
        all: &Paths,
        hits: &mut [Hit],
        surfaces: &mut [Surface],
    ) {
        let shading = &frame.world.shading;
        let is_back = |&index: &usize| {
            all.paths[index].is_sharp()
                && !surfaces[index].front_face
                && hits[index].found().is_some_and(|hit| {
                    shading.is_mesh(&hit) && !shading.material_of_hit(&hit).solid
                })
        };
        let backs = Vec::from_iter((0..hits.len()).filter(is_back));
        if backs.is_empty() {
            return;
        }
        let around = |&index: &usize| {
            let (ray, t) = (all.rays[index], hits[index].t);
            let slack = TIE * t.abs();
            ray.with_range((t - slack).max(ray.tmin), t + slack)
        };
        let rays = Vec::from_iter(backs.iter().map(around));
        let covers = |&Candidate { ray, ref hit, .. }: &Candidate| {
            coverage(frame, shading.material_of_hit(hit), &rays[ray], hit) >= 1.0
        };
        self.count += rays.len() as u64;
        let fronts = frame.query.cull_back_faces(true).filter(&covers).closest_hits(&rays);
        for (index, front) in backs.into_iter().zip(fronts) {
            if let Some(front) = front {
                (hits[index], surfaces[index]) =
                    (front, frame.world.scene().surface(&all.rays[index], &front));
            }
        }
    }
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
fn uniform_at(ray: &Ray, hit: &Hit) -> f32 {
    let words = [ray.origin.to_array(), ray.direction.to_array(), [hit.t, hit.u, hit.v]];
    let start = hit.primitive ^ hit.object.rotate_left(16);
    unit(words.as_flattened().iter().fold(start, |sum, word| hash(sum ^ word.to_bits())))
}
