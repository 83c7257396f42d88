//! Meshes that need no file.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec3};
use octaray_io::{Attribute, Indexing, Mesh};
use octaray_math::hash::{hash, unit};
use rayon::prelude::*;

use crate::description::Generator;

impl Generator {
    /// The mesh, with about so many triangles and smooth normals.
    pub fn mesh(self, triangles: u32) -> Mesh {
        let mut mesh = match self {
            Generator::Knot => knot(triangles),
            Generator::Sphere => sphere(triangles),
            Generator::Terrain => terrain(triangles),
        };
        let normals = vertex_normals(&mesh);
        if self == Generator::Terrain {
            let values = mesh.positions.iter().zip(&normals).map(|(p, n)| ground_cover(*p, n[1]));
            mesh.colors =
                Some(Attribute { values: values.collect(), indexing: Indexing::PerVertex });
        }
        mesh.normals = Some(Attribute { values: normals, indexing: Indexing::PerVertex });
        mesh
    }
}

/// A sheet of `rows` by `columns` cells. If it is `closed`, opposite edges share their vertices.
fn sheet(rows: u32, columns: u32, closed: bool, point: impl Fn(f64, f64) -> DVec3 + Sync) -> Mesh {
    let (height, width) = (rows + u32::from(!closed), columns + u32::from(!closed));
    let positions = (0..height * width).into_par_iter().map(|index| {
        let (row, column) = (f64::from(index / width), f64::from(index % width));
        point(row / f64::from(rows), column / f64::from(columns)).as_vec3().to_array()
    });
    let triangles = (0..2 * rows * columns).into_par_iter().map(|index| {
        let (row, column) = (index / 2 / columns, index / 2 % columns);
        let at = |down: u32, across: u32| (row + down) % height * width + (column + across) % width;
        if index % 2 == 0 { [at(0, 0), at(0, 1), at(1, 1)] } else { [at(0, 0), at(1, 1), at(1, 0)] }
    });
    Mesh { positions: positions.collect(), triangles: triangles.collect(), ..Mesh::default() }
}

fn knot(triangles: u32) -> Mesh {
    const STRANDS: f64 = 5.0;
    const TWISTS: f64 = 6.0;
    let curve = |turn: f64| {
        let (sin2, cos2) = libm::sincos(2.0 * TAU * turn);
        let (sin3, cos3) = libm::sincos(3.0 * TAU * turn);
        let radius = 0.58 + 0.26 * cos3;
        DVec3::new(radius * sin2, radius * cos2, 0.28 * sin3)
    };
    let around = (triangles / 24).isqrt().max(3);
    sheet((triangles / 2 / around).max(12), around, true, |along, across| {
        let tangent = (curve(along + 1e-5) - curve(along - 1e-5)).normalize();
        // The curve is never parallel to Z, so this frame closes without a jump.
        let x = tangent.cross(DVec3::Z).normalize();
        let (sin, cos) = libm::sincos(TAU * (across + TWISTS * along));
        let strand = libm::sin(TAU / 2.0 * STRANDS * across);
        let radius = 0.125 + 0.045 * (strand * strand + 0.01).sqrt();
        curve(along) + (x * cos + tangent.cross(x) * sin) * radius
    })
}

/// Rings of latitude between two poles.
fn sphere(triangles: u32) -> Mesh {
    let rings = (triangles / 4).isqrt().max(2);
    let around = 2 * rings;
    let mut mesh = sheet(rings, around, true, |down, across| {
        let ring = (down * f64::from(rings) + 1.0) / f64::from(rings + 1);
        let (radius, y) = libm::sincos(TAU / 2.0 * ring);
        let (sin, cos) = libm::sincos(TAU * across);
        DVec3::new(radius * cos, y, radius * sin)
    });
    // Two fans take the place of the cells that would join the last ring to the first.
    let (last, north) = ((rings - 1) * around, rings * around);
    mesh.triangles.truncate(2 * last as usize);
    mesh.positions.extend([[0.0, 1.0, 0.0], [0.0, -1.0, 0.0]]);
    for (this, next) in (0..around).map(|this| (this, (this + 1) % around)) {
        mesh.triangles.extend([[north, next, this], [north + 1, last + this, last + next]]);
    }
    mesh
}

fn terrain(triangles: u32) -> Mesh {
    let side = (triangles / 2).isqrt().max(1);
    let octaves = side.ilog2().clamp(3, 12) - 1;
    sheet(side, side, false, |x, z| {
        let place = DVec2::new(x, z) * 2.0 - 1.0;
        let (mut at, mut size, mut height, mut slope) = (place * 2.1 + 7.3, 1.0, 0.0, DVec2::ZERO);
        for _ in 0..octaves {
            // Steep ground gets less detail, which looks like erosion.
            let (value, gradient) = noise(at);
            slope += gradient;
            height += size * value / (1.0 + slope.length_squared());
            at = DVec2::new(1.6, 1.2).rotate(at);
            size *= 0.5;
        }
        let island = (1.0 - place.length_squared()).max(0.0);
        DVec3::new(place.x, 0.42 * height * island * island.sqrt() - 0.04, place.y)
    })
}

/// Smooth value noise between 0 and 1, and its gradient.
fn noise(at: DVec2) -> (f64, DVec2) {
    let (cell, t) = (at.floor().to_array().map(|c| c as i32), at - at.floor());
    let corner = |x, y| f64::from(unit(hash(hash((cell[0] + x) as u32) ^ (cell[1] + y) as u32)));
    let (a, b, c, d) = (corner(0, 0), corner(1, 0), corner(0, 1), corner(1, 1));
    let (s, rate, twist) = (t * t * (3.0 - 2.0 * t), 6.0 * t * (1.0 - t), a - b - c + d);
    let value = a + (b - a) * s.x + (c - a) * s.y + twist * s.x * s.y;
    (value, rate * DVec2::new(b - a + twist * s.y, c - a + twist * s.x))
}

/// Sand, grass, rock and snow, by height and by how `level` the ground is.
fn ground_cover([_, height, _]: [f32; 3], level: f32) -> [f32; 4] {
    let ramp = |value: f32, from: f32, to: f32| ((value - from) / (to - from)).clamp(0.0, 1.0);
    let grass = ramp(level, 0.72, 0.86) * ramp(height, 0.15, 0.07);
    let snow = ramp(level, 0.62, 0.8) * ramp(height, 0.16, 0.22);
    let color = Vec3::new(0.22, 0.18, 0.15)
        .lerp(Vec3::new(0.08, 0.15, 0.035), grass)
        .lerp(Vec3::splat(0.88), snow)
        .lerp(Vec3::new(0.55, 0.47, 0.32), ramp(height, 0.008, 0.002));
    color.extend(1.0).to_array()
}

/// Weighted by area.
fn vertex_normals(mesh: &Mesh) -> Vec<[f32; 3]> {
    let mut sums = vec![Vec3::ZERO; mesh.positions.len()];
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|index| Vec3::from(mesh.positions[index as usize]));
        for &index in triangle {
            sums[index as usize] += (b - a).cross(c - a);
        }
    }
    sums.into_iter().map(|sum| sum.normalize_or_zero().to_array()).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn volume(mesh: &Mesh) -> f32 {
        let corners =
            mesh.triangles.iter().map(|t| t.map(|i| Vec3::from(mesh.positions[i as usize])));
        corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
    }

    #[test]
    fn solids_are_closed_and_face_outwards() {
        for generator in [Generator::Knot, Generator::Sphere] {
            let mesh = generator.mesh(20_000);
            assert!(mesh.triangles.len().abs_diff(20_000) < 1000);
            let edges: HashSet<_> =
                mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
            assert!(edges.iter().all(|&(a, b)| edges.contains(&(b, a))));
            assert!(volume(&mesh) > 0.0);
        }
        assert!((volume(&Generator::Sphere.mesh(20_000)) - 4.1888).abs() < 0.01);
    }

    #[test]
    fn terrain_faces_up() {
        let normals = Generator::Terrain.mesh(2000).normals.unwrap();
        assert!(normals.values.iter().all(|normal| normal[1] > 0.0));
    }
}
