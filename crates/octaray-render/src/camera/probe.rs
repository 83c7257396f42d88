//! A few thousand rays that find out what the camera sees before the render starts.

use glam::{Vec2, Vec3A};
use octaray::Ray;

use super::{Section, View};
use crate::warp::cone;
use crate::world::World;

/// The rays along each side of the picture.
const SIDE: u32 = 48;

pub(crate) struct Probe {
    /// A grid over the picture.
    pub(crate) rays: Vec<Ray>,
    /// Where they hit, with the normal that faces them.
    pub(crate) points: Vec<(Vec3A, Vec3A)>,
    /// How far they went to hit, in rising order.
    pub(crate) distances: Vec<f32>,
    /// Whether surfaces surround the eye.
    pub(crate) enclosed: bool,
}

impl Probe {
    pub(crate) fn new(world: &World, view: &View) -> Probe {
        let rays: Vec<Ray> = (0..SIDE * SIDE)
            .map(|i| Vec2::new((i % SIDE) as f32 + 0.5, (i / SIDE) as f32 + 0.5) / SIDE as f32)
            .map(|share| view.section.clipped(view.central_ray(share * view.center * 2.0)))
            .collect();
        let scene = world.scene();
        let (mut points, mut distances) = (Vec::new(), Vec::new());
        for (ray, hit) in rays.iter().zip(scene.closest_hits(&rays)) {
            let Some(hit) = hit else { continue };
            let surface = scene.surface(ray, &hit);
            let normal = if surface.front_face { surface.normal } else { -surface.normal };
            points.push((surface.position.into(), normal.into()));
            distances.push(view.distance(ray, &hit));
        }
        distances.sort_by(f32::total_cmp);
        Probe { rays, points, distances, enclosed: is_enclosed(world, view.eye, view.section) }
    }

    /// The distance within which most of the view lies.
    pub(crate) fn typical_distance(&self) -> Option<f32> {
        self.distances
            .get(self.distances.len() * 7 / 10)
            .copied()
            .filter(|&distance| distance > 0.0)
    }
}

/// Whether well over half of all directions from a point are blocked, which a floor alone cannot do.
pub(super) fn is_enclosed(world: &World, point: Vec3A, section: Section) -> bool {
    // A Fibonacci lattice.
    const RAYS: usize = 610;
    const STRIDE: usize = 377;
    let share = |i: usize| (i as f32 + 0.5) / RAYS as f32;
    let rays: Vec<Ray> = (0..RAYS)
        .map(|i| Ray::new(point, cone(Vec3A::Y, 2.0, share(i), share(i * STRIDE % RAYS))))
        .map(|ray| section.clipped(ray))
        .collect();
    let blocked = world.scene().any_hits(&rays).into_iter().filter(|&hit| hit).count();
    blocked * 10 > RAYS * 7
}
