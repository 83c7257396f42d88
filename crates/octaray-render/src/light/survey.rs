//! Finding the [windows](super::Windows) of a room, from rays that get out of it.
//!
//! Such rays crowd together where they leave. So planes are swept through the room along its axes, and
//! the places where the rays cross one most densely become windows.

use std::sync::atomic::{AtomicBool, Ordering};

use glam::{Mat3A, Vec2, Vec3, Vec3A};
use octaray::{Aabb, Candidate, Hit, Ray, Surface};
use octaray_math::hash::hash;
use rayon::prelude::*;

use super::Windows;
use super::windows::{MOST, Window};
use crate::camera::Section;
use crate::lanes::{one, splat};
use crate::sampler::Sample;
use crate::vector::{bulk, cross, horizon};
use crate::warp::cosines;
use crate::world::World;

/// The paths of one round, and the bounces that each takes.
const PATHS: usize = 4096;
const BOUNCES: u32 = 4;
/// Rounds go on until so many rays got out, or there have been so many.
const ENOUGH: usize = 1500;
const ROUNDS: u32 = 16;
/// If a greater share gets out, the surfaces' own rays find the sky well enough.
const OPEN: f32 = 0.25;
/// The planes along each axis, and the cells along each side of one.
const PLANES: usize = 48;
const CELLS: usize = 32;
/// A window has at least so many rays.
const FEWEST: usize = 10;

/// What the paths have met.
#[derive(Default)]
struct Findings {
    escapes: Vec<Ray>,
    /// Hits, with their normals.
    points: Vec<(Vec3A, Vec3A)>,
}

/// Neighbouring crossings of one plane, in the room's own axes.
struct Crowd {
    axis: usize,
    /// 1 or -1, towards the sky.
    sign: f32,
    level: f32,
    corners: [Vec2; 2],
    rays: Vec<usize>,
    /// It rises with the rays on a unit of area, and with their number.
    merit: f32,
}

impl Windows {
    /// Looks from the hits of these camera rays. `None` out of doors, and in a room without windows.
    pub(crate) fn find(
        world: &World,
        camera: &[Ray],
        up: Vec3,
        section: Section,
        cancel: &AtomicBool,
    ) -> Option<Windows> {
        let Findings { escapes, points } = explore(world, camera, section, cancel)?;
        let to_room = axes(&points, up).transpose();
        let room = bulk(points.iter().map(|point| Vec3::from(to_room * point.0)).collect())?;
        let local = |ray: &Ray| Ray::new(to_room * ray.origin, to_room * ray.direction);
        let escapes = Vec::from_iter(escapes.iter().take(2 * ENOUGH).map(local));

        let sweep = |plane: usize| {
            let (axis, step) = (plane / PLANES / 2, (plane % PLANES) as f32 / (PLANES - 1) as f32);
            let sign = if (plane / PLANES).is_multiple_of(2) { 1.0 } else { -1.0 };
            crowds(&escapes, room, axis, sign, room.min[axis] + step * room.size()[axis])
        };
        let mut crowds: Vec<_> = (0..6 * PLANES).into_par_iter().flat_map_iter(sweep).collect();
        crowds.sort_by(|a, b| b.merit.total_cmp(&a.merit));

        let (mut windows, mut is_served) = (Vec::new(), vec![false; escapes.len()]);
        for crowd in crowds {
            let new = crowd.rays.iter().filter(|&&ray| !is_served[ray]).count();
            let is_worth_it = new >= FEWEST.max(escapes.len() / 100) && 2 * new > crowd.rays.len();
            if is_worth_it && windows.len() < MOST {
                for (is_served, ray) in is_served.iter_mut().zip(&escapes) {
                    *is_served |= crowd.holds(ray);
                }
                windows.push(crowd.window(to_room.transpose()));
            }
        }
        (!windows.is_empty()).then_some(Windows(windows))
    }
}

/// Bounces paths about as if all were white, but for glass and cut-outs, which they pass.
fn explore(
    world: &World,
    camera: &[Ray],
    section: Section,
    cancel: &AtomicBool,
) -> Option<Findings> {
    let is_wall = |candidate: &Candidate| {
        let material = world.shading.material_of_hit(&candidate.hit);
        material.transmission == 0.0 && !material.has_alpha()
    };
    let query = world.scene().query();
    let query = if world.lets_light_pass { query.filter(&is_wall) } else { query };
    let trace = |rays: &[Ray]| {
        let (mut hits, mut surfaces) =
            (vec![Hit::MISS; rays.len()], vec![Surface::NONE; rays.len()]);
        query.write_closest_hits(rays, &mut hits).ok()?;
        query.write_surfaces(rays, &hits, &mut surfaces).ok()?;
        let start = |(hit, surface): (Hit, Surface)| {
            let normal = if surface.front_face { surface.normal } else { -surface.normal };
            hit.found().map(|_| (Vec3A::from(surface.spawn(normal).origin), Vec3A::from(normal)))
        };
        Some(Vec::from_iter(hits.into_iter().zip(surfaces).map(start)))
    };
    let seen = Vec::from_iter(trace(camera)?.into_iter().flatten());
    let mut findings = Findings::default();
    for round in 0..ROUNDS {
        let mut starts = Vec::from_iter(seen.iter().copied().cycle().take(PATHS));
        for bounce in 0..BOUNCES {
            let leave = |(&(origin, normal), index): (&(Vec3A, Vec3A), u32)| {
                let [index, seed] = [index, hash(round)].map(f32::from_bits);
                let [u, v, ..] = Sample::new(index, seed).draw(bounce);
                section.clipped(Ray::new(origin, one(&cosines(splat(normal), u, v), 0)))
            };
            let rays = Vec::from_iter(starts.iter().zip(0..).map(leave));
            let ends = trace(&rays)?;
            let missed = rays.iter().zip(&ends).filter(|(_, end)| end.is_none());
            // The first rays may all start from one spot, and crowd together there.
            findings.escapes.extend(missed.filter(|_| bounce > 0).map(|(ray, _)| ray));
            starts = ends.into_iter().flatten().collect();
            let is_open = starts.len() as f32 <= (1.0 - OPEN) * rays.len() as f32;
            if is_open || cancel.load(Ordering::Relaxed) {
                return None;
            }
            if round == 0 {
                findings.points.extend(&starts);
            }
        }
        if findings.escapes.len() >= ENOUGH {
            break;
        }
    }
    Some(findings)
}

/// The room's axes: up, and two that most walls face along.
fn axes(points: &[(Vec3A, Vec3A)], up: Vec3) -> Mat3A {
    let (right, front) = horizon(up.as_dvec3(), 0.0);
    let [right, front] = [right, front].map(|axis| axis.as_vec3a());
    // Four times its bearing is the same for all four walls.
    let bearings = points.iter().map(|(_, normal)| {
        let bearing = Vec2::new(normal.dot(right), normal.dot(front));
        bearing.rotate(bearing).rotate(bearing.rotate(bearing))
    });
    let mean: Vec2 = bearings.sum();
    let (sin, cos) = libm::sincosf(libm::atan2f(mean.y, mean.x) / 4.0);
    let along = right * cos + front * sin;
    Mat3A::from_cols(along, up.into(), cross(along, up.into()))
}

/// The other two coordinates.
fn across(point: Vec3, axis: usize) -> Vec2 {
    Vec2::new(point[(axis + 1) % 3], point[(axis + 2) % 3])
}

fn crossing(ray: &Ray, axis: usize, sign: f32, level: f32) -> Option<Vec2> {
    let t = (level - ray.origin[axis]) / ray.direction[axis];
    (t > 0.0 && ray.direction[axis] * sign > 0.0).then(|| across(ray.at(t), axis))
}

/// Joins the crossings of a plane whose cells touch. Cells with few are left out, or stray rays would
/// join everything.
fn crowds(escapes: &[Ray], room: Aabb, axis: usize, sign: f32, level: f32) -> Vec<Crowd> {
    let (corner, cell) = (across(room.min, axis), across(room.size(), axis) / CELLS as f32);
    let in_grid = |(index, ray)| {
        let point = crossing(ray, axis, sign, level)?;
        let [x, y] = ((point - corner) / cell).to_array();
        let is_in = [x, y].iter().all(|own| (0.0..CELLS as f32).contains(own));
        is_in.then_some((y as usize * CELLS + x as usize, index, point))
    };
    let crossings = Vec::from_iter(escapes.iter().enumerate().filter_map(in_grid));
    let mut counts = [0; CELLS * CELLS];
    crossings.iter().for_each(|own| counts[own.0] += 1);
    let least = counts.iter().max().map_or(1, |most| most / 8 + 1);

    let (mut owners, mut crowds) = ([usize::MAX; CELLS * CELLS], Vec::new());
    for first in (0..CELLS * CELLS).filter(|&first| counts[first] >= least) {
        let mut open = Vec::from_iter((owners[first] == usize::MAX).then_some(first));
        if !open.is_empty() {
            let corners = [Vec2::INFINITY, Vec2::NEG_INFINITY];
            crowds.push(Crowd { axis, sign, level, corners, rays: Vec::new(), merit: 0.0 });
        }
        while let Some(own) = open.pop() {
            if counts[own] >= least && owners[own] == usize::MAX {
                owners[own] = crowds.len() - 1;
                let near = |place: usize| place.saturating_sub(1)..(place + 2).min(CELLS);
                open.extend(
                    near(own / CELLS).flat_map(|y| near(own % CELLS).map(move |x| y * CELLS + x)),
                );
            }
        }
    }
    for (own, ray, point) in crossings {
        if let Some(Crowd { corners: [low, high], rays, .. }) = crowds.get_mut(owners[own]) {
            (*low, *high) = (low.min(point), high.max(point));
            rays.push(ray);
        }
    }
    crowds.retain(|crowd| crowd.rays.len() >= FEWEST);
    for crowd in &mut crowds {
        // The outermost rays fall short of the frame, the more so the fewer they are.
        let ([low, high], count) = (crowd.corners, crowd.rays.len() as f32);
        let margin = (high - low) * (0.02 + 2.0 / count) + 0.02 * cell;
        crowd.corners = [low - margin, high + margin];
        // A plane that cuts across a window is crowded too, but takes only some of its rays.
        crowd.merit = (count - 2.0 * count.sqrt()) * count.sqrt()
            / (high - low + 2.0 * margin).element_product();
    }
    crowds
}

impl Crowd {
    fn holds(&self, ray: &Ray) -> bool {
        let is_within = |point: Vec2| point.clamp(self.corners[0], self.corners[1]) == point;
        crossing(ray, self.axis, self.sign, self.level).is_some_and(is_within)
    }

    fn window(&self, to_world: Mat3A) -> Window {
        let [normal, a, b] = [0, 1, 2].map(|step| to_world.col((self.axis + step) % 3));
        let [low, high] = self.corners;
        let (middle, half) = ((low + high) / 2.0, (high - low) / 2.0);
        let center = normal * self.level + a * middle.x + b * middle.y;
        Window { center, normal: normal * self.sign, halves: [a * half.x, b * half.y] }
    }
}
