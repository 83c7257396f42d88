//! Finding a place to stand inside a closed scene.

use std::f32::consts::TAU;

use glam::Vec3;
use octaray::{Aabb, Hit, Ray, Scene};

/// The places that are tried along each side of the bounds.
const GRID: u32 = 12;
/// A place is inside if at least this share of all directions is blocked. The studio needs a little
/// less to light it as a room.
const ENCLOSED: f32 = 0.78;
/// Behind the faces of a solid, a place also needs so much room, for a scene of size 1.
const HOLLOW: f32 = 0.08;
/// The directions around the horizon, and how many of them a picture takes in.
const TURNS: usize = 48;
const SEEN: usize = 7;

/// An eye in the most spacious enclosed place, and a target along the longest level view from there.
pub(crate) fn find(scene: &Scene, bounds: Aabb, up: Vec3) -> Option<[Vec3; 2]> {
    let (size, middle) = (bounds.size().length(), roomiest(scene, bounds)?);
    let (right, front) = up.any_orthonormal_pair();
    let ring: [Vec3; TURNS] = std::array::from_fn(|turn| {
        let (sin, cos) = libm::sincosf(TAU * turn as f32 / TURNS as f32);
        right * sin + front * cos
    });
    // There is nothing to see where a ray gets out.
    let depths = ring
        .map(|way| scene.closest_hit(&Ray::new(middle, way)).map_or(0.0, |hit| hit.t.min(size)));
    let sight = |turn: usize| {
        (0..SEEN).map(|step| depths[(turn + TURNS + step - SEEN / 2) % TURNS].sqrt()).sum::<f32>()
    };
    let best = (0..TURNS).max_by(|&a, &b| sight(a).total_cmp(&sight(b)))?;
    let (ahead, behind) = (depths[best].max(0.05 * size), depths[(best + TURNS / 2) % TURNS]);
    Some([middle - ring[best] * (0.6 * behind), middle + ring[best] * (0.5 * ahead)])
}

fn roomiest(scene: &Scene, bounds: Aabb) -> Option<Vec3> {
    let size = bounds.size().length();
    // Towards the outer cells of a small cube.
    let ways = cells(5).map(|cell| cell - 0.5).filter(|way| way.abs().max_element() > 0.3);
    let ways = Vec::from_iter(ways.map(Vec3::normalize));
    let places = Vec::from_iter(cells(GRID).map(|cell| bounds.min + bounds.size() * cell));
    let rays = places.iter().flat_map(|&place| ways.iter().map(move |&way| Ray::new(place, way)));
    let rays = Vec::from_iter(rays);
    let hits = scene.closest_hits(&rays);
    let merits = rays.chunks(ways.len()).zip(hits.chunks(ways.len())).map(|(rays, hits)| {
        let share = |count: usize| count as f32 / rays.len() as f32;
        let margin = share(hits.iter().flatten().count()) - ENCLOSED;
        // The harmonic mean of the distances, which any near wall brings down.
        let nearness = hits.iter().map(|hit| hit.map_or(1.0, |hit| size / hit.t));
        let room = rays.len() as f32 / nearness.sum::<f32>();
        let is_back = |(ray, hit): &(&Ray, &Option<Hit>)| {
            hit.is_some_and(|hit| !scene.surface(ray, &hit).front_face)
        };
        let is_solid = || share(rays.iter().zip(hits).filter(is_back).count()) > 0.4;
        if margin > 0.0 && room < HOLLOW && is_solid() { 0.0 } else { room * margin }
    });
    let inside = places.into_iter().zip(merits).filter(|&(_, merit)| merit > 0.0);
    inside.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(place, _)| place)
}

/// The centres of a grid over the unit cube.
fn cells(side: u32) -> impl Iterator<Item = Vec3> {
    let center = move |step: u32| ((step % side) as f32 + 0.5) / side as f32;
    (0..side.pow(3)).map(move |cell| [cell, cell / side, cell / side / side].map(center).into())
}
