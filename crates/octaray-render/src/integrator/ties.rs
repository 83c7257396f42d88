//! Which of the surfaces that lie in one place is seen. Distances alone would leave that to rounding.

use octaray::{Candidate, Hit, Ray, Surface};

use super::Frame;
use super::tracer::{Tracer, coverage};
use super::wave::{Path, Paths, Role};

/// Faces are tied if their distances differ by less than this share.
pub(super) const TIE: f32 = 4e-6;

/// The stretch of a ray on which hits are tied with this one.
fn around(ray: &Ray, hit: &Hit) -> Ray {
    let slack = TIE * hit.t.abs();
    ray.with_range((hit.t - slack).max(ray.tmin), hit.t + slack)
}

impl Tracer {
    /// Lists as veils the faces with alpha that are tied with a sharp path's hit on one without.
    /// Returns how far each ray has looked for them.
    pub(super) fn note_decals(
        &mut self,
        frame: &Frame,
        rays: &[Ray],
        paths: &[Path],
        hits: &[Hit],
    ) -> Vec<f32> {
        let shading = &frame.world.shading;
        let is_on_wall = |&index: &usize| {
            paths[index].is_sharp()
                && paths[index].role != Role::Central
                && hits[index].found().is_some_and(|hit| !shading.material_of_hit(&hit).has_alpha())
        };
        let walls = Vec::from_iter((0..hits.len()).filter(is_on_wall));
        let short = Vec::from_iter(walls.iter().map(|&index| around(&rays[index], &hits[index])));
        let note = |candidate: &Candidate| {
            let (mut decal, material) = (*candidate, shading.material_of_hit(&candidate.hit));
            decal.ray = walls[decal.ray];
            material.has_alpha()
                && (decal.front_face || !material.one_sided)
                && coverage(frame, material, &rays[decal.ray], &decal.hit) > 0.0
                && self.veils.note(&decal, rays.len())
        };
        self.count += short.len() as u64;
        frame.query.filter(&note).any_hits(&short);
        let mut reaches = vec![f32::NEG_INFINITY; hits.len()];
        walls.into_iter().zip(short).for_each(|(index, ray)| reaches[index] = ray.tmax);
        reaches
    }

    /// Modellers double a face to give each side a material of its own, and stand glass right on a
    /// table. So where a sharp path has hit the back of a triangle, it looks for a front that is tied.
    pub(super) fn prefer_fronts(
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
                && hits[index].found().is_some_and(|hit| shading.is_mesh(&hit))
        };
        let backs = Vec::from_iter((0..hits.len()).filter(is_back));
        if backs.is_empty() {
            return;
        }
        let rays =
            Vec::from_iter(backs.iter().map(|&index| around(&all.rays[index], &hits[index])));
        let covers = |&Candidate { ray, ref hit, .. }: &Candidate| {
            let (front, back) =
                (shading.material_of_hit(hit), shading.material_of_hit(&hits[backs[ray]]));
            // A ray that did not leave a solid must not get past it.
            !(back.solid && front.transmission > 0.0)
                && coverage(frame, front, &rays[ray], hit) >= 1.0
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
