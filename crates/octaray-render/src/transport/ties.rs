//! Which of the surfaces that lie in one place is seen. Distances alone would leave that to rounding.

use octaray::{Candidate, Hit, Ray};

use super::path::{Path, Paths, Role};
use super::tracer::{Found, Tracer, coverage};
use crate::frame::Frame;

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

    /// Modellers double a face to give each side a material of its own, stand glass right on a table,
    /// and fill it with a liquid that shares its wall. So a front wins over a back that it is tied with.
    pub(super) fn prefer_fronts(&mut self, frame: &Frame, all: &Paths, found: &mut Found) {
        let (shading, Found { paths, rays: long, hits, surfaces, left, .. }) =
            (&frame.world.shading, found);
        let may_be_tied = |&index: &usize| {
            let (path, hit) = (&all.paths[paths[index] as usize], &hits[index]);
            let is_inside = path.solids > 0 && !path.is_gathering();
            (is_inside || path.is_sharp() && !surfaces[index].front_face)
                && shading.is_mesh(hit)
                && (!surfaces[index].front_face || shading.material_of_hit(hit).solid)
        };
        let tied = Vec::from_iter((0..hits.len()).filter(may_be_tied));
        if tied.is_empty() {
            return;
        }
        let rays = Vec::from_iter(tied.iter().map(|&index| around(&long[index], &hits[index])));
        let is_partner = |&Candidate { ray, ref hit, front_face, .. }: &Candidate| {
            let (own, other) =
                (shading.material_of_hit(&hits[tied[ray]]), shading.material_of_hit(hit));
            // A ray must not get out of a solid without knowing it.
            let fits = other.solid || front_face && !(own.solid && other.transmission > 0.0);
            fits && front_face != surfaces[tied[ray]].front_face
                && coverage(frame, other, &rays[ray], hit) >= 1.0
        };
        self.count += rays.len() as u64;
        let partners = frame.query.filter(&is_partner).closest_hits(&rays);
        for (index, partner) in tied.into_iter().zip(partners) {
            let Some(mut back) = partner else { continue };
            if !surfaces[index].front_face {
                std::mem::swap(&mut hits[index], &mut back);
                surfaces[index] = frame.world.scene().surface(&long[index], &hits[index]);
            }
            if let (front, back) =
                (shading.material_of_hit(&hits[index]), shading.material_of_hit(&back))
                && front.solid
                && back.solid
            {
                left.resize(hits.len(), None);
                left[index] = Some(back.ior);
            }
        }
    }
}
