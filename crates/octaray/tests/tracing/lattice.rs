//! Closed meshes with whole coordinates, and rays through their corners, edges and faces.

use std::collections::BTreeSet;

use octaray::Ray;
use octaray::glam::Vec3;

use crate::meshes::Triangle;
use crate::random::Random;

pub type Cell = [i8; 3];

/// The cells from 0 up to `size` along each axis.
pub fn cells(size: i8) -> impl Iterator<Item = Cell> {
    (0..size.pow(3)).map(move |i| [i % size, i / size % size, i / size / size])
}

/// The two triangles of a quadrilateral, with either diagonal.
fn halves([a, b, c, d]: [Vec3; 4], random: &mut Random) -> [Triangle; 2] {
    random.pick(&[[[a, b, c], [a, c, d]], [[a, b, d], [b, c, d]]])
}

/// The outside of a union of unit cubes.
pub fn voxels(cells: impl IntoIterator<Item = Cell>, random: &mut Random) -> Vec<Triangle> {
    let cells: BTreeSet<Cell> = cells.into_iter().collect();
    let mut triangles = Vec::new();
    for (&cell, face) in cells.iter().flat_map(|cell| (0..6).map(move |face| (cell, face))) {
        let (axis, high, mut neighbour) = (face % 3, face >= 3, cell);
        neighbour[axis] += if high { 1 } else { -1 };
        if !cells.contains(&neighbour) {
            let [n, u, v] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3]);
            let corner = Vec3::from(cell.map(f32::from));
            let (a, u, v) = if high { (corner + n, u, v) } else { (corner, v, u) };
            triangles.extend(halves([a, a + u, a + u + v, a + v], random));
        }
    }
    triangles
}

/// A slab of 3 by 3 cells with a top of random whole heights.
pub fn terrain(random: &mut Random) -> Vec<Triangle> {
    let heights = [(); 16].map(|()| random.pick(&[1.0, 2.0, 2.0, 3.0]));
    let raise = |p: Vec3| p.with_z(p.z * heights[(p.x + 4.0 * p.y) as usize]);
    let slab = voxels(cells(3).filter(|cell| cell[2] == 0), random);
    slab.into_iter().map(|triangle| triangle.map(raise)).collect()
}

/// The same surface, with some triangles cut in two at the middle of an edge. A triangle without
/// area closes each crack.
pub fn with_t_junctions(triangles: &[Triangle], random: &mut Random) -> Vec<Triangle> {
    let cut = |&[a, b, c]: &Triangle| match (random.pick(&[false, true]), a.midpoint(b)) {
        (false, _) => vec![[a, b, c]],
        (true, middle) => vec![[a, middle, c], [middle, b, c], [a, b, middle]],
    };
    triangles.iter().flat_map(cut).collect()
}

/// Rays from outside that reach a corner or the middle of an edge at `t = 8`, often along an axis.
pub fn rays(triangles: &[Triangle], count: usize, random: &mut Random) -> Vec<Ray> {
    let ray = |_| {
        let corners = random.pick(triangles);
        let target = random.pick(&corners).midpoint(random.pick(&corners));
        let direction = [(); 3].map(|()| random.pick(&[-2.0, -1.0, -1.0, 0.0, 0.0, 0.0, 1.0, 1.0]));
        let direction = if direction == [0.0; 3] { Vec3::Z } else { direction.into() };
        Ray::new(target - 8.0 * direction, direction)
    };
    (0..count).map(ray).collect()
}
