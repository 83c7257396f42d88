//! A few points that stand for a whole scene when the camera frames it.

use glam::{BVec3, Vec3};
use octaray::Aabb;
use octaray_io::Mesh;

use super::{Contents, Form};
use crate::warp::circle;

/// The cells along each side of the grid that thins the points.
const CELLS: usize = 64;
/// Past this many points, objects are represented by their boxes.
const BUDGET: usize = 4_000_000;

pub(super) fn of_mesh(mesh: &Mesh, bounds: Aabb) -> Vec<Vec3> {
    let points = mesh.triangles.iter().flatten().map(|&i| Vec3::from(mesh.positions[i as usize]));
    // The tree leaves out triangles that no ray can hit.
    thin(points.filter(|p| p.cmpge(bounds.min).all() && p.cmple(bounds.max).all()), bounds)
}

pub(super) fn of_form(form: &Form, bounds: Aabb) -> Vec<Vec3> {
    let ring = |count: u32| (0..count).map(move |step| circle(step as f32 / count as f32));
    match *form {
        Form::Quad { corner, u, v } => vec![corner, corner + u, corner + v, corner + u + v],
        Form::Disk { center, axes, radius } => {
            ring(24).map(|p| center + (axes[0] * p.x + axes[1] * p.y) * radius).collect()
        }
        Form::Spheres(ref spheres) => {
            let ball: Vec<Vec3> = if spheres.len() > 1000 {
                Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).collect()
            } else {
                let meridian = |turn| ring(12).map(move |p| Vec3::from((turn * p.x, p.y)));
                ring(12).take(6).flat_map(meridian).collect()
            };
            let points = spheres.iter().flat_map(|&[x, y, z, radius]| {
                ball.iter().map(move |&direction| Vec3::new(x, y, z) + direction * radius)
            });
            thin(points.filter(|point| point.is_finite()), bounds)
        }
        _ => corners(bounds),
    }
}

pub(super) fn of_scene(contents: &Contents, bounds: Aabb) -> Vec<Vec3> {
    let share = (BUDGET / contents.placed.len().max(1)).max(8);
    let boxes: Vec<_> = contents.parts.iter().map(|part| corners(part.geometry.bounds())).collect();
    let points = contents.placed.iter().flat_map(|placed| {
        let outline = &contents.parts[placed.part].outline;
        let points = if outline.len() <= share { outline } else { &boxes[placed.part] };
        points.iter().map(|&point| placed.to_world.transform_point3(point))
    });
    thin(points, bounds)
}

fn corners(bounds: Aabb) -> Vec<Vec3> {
    let corner =
        |i| Vec3::select(BVec3::new(i & 1 > 0, i & 2 > 0, i & 4 > 0), bounds.max, bounds.min);
    if bounds.is_empty() { Vec::new() } else { (0..8).map(corner).collect() }
}

/// Keeps one point in each cell of a grid, and the farthest point each way along each axis.
fn thin(points: impl Iterator<Item = Vec3>, bounds: Aabb) -> Vec<Vec3> {
    let scale = CELLS as f32 / bounds.size().max_element();
    let mut taken = vec![0_u64; CELLS * CELLS];
    let mut kept = Vec::new();
    let mut extremes = None;
    for point in points {
        let cell = ((point - bounds.min) * scale).to_array().map(|c| (c as usize).min(CELLS - 1));
        let row = &mut taken[cell[0] * CELLS + cell[1]];
        if *row & 1 << cell[2] == 0 {
            *row |= 1 << cell[2];
            kept.push(point);
        }
        for (axis, [low, high]) in extremes.get_or_insert([[point; 2]; 3]).iter_mut().enumerate() {
            if point[axis] < low[axis] {
                *low = point;
            } else if point[axis] > high[axis] {
                *high = point;
            }
        }
    }
    kept.extend(extremes.into_iter().flatten().flatten());
    kept
}
