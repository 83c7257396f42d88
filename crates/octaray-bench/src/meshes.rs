//! Generated meshes, and subdivision to make large ones.

use std::collections::HashMap;
use std::f64::consts::TAU;
use std::io::{self, Write};

use fastrand::Rng;
use glam::{DVec3, Vec3};
use octaray::Aabb;
use octaray_scene::description::Generator;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::rays::random;
use crate::{Error, View};

const MAX_TRIANGLES: f64 = (1 << 30) as f64;

/// Indexed triangles.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// The vertices.
    pub positions: Vec<[f32; 3]>,
    /// Three indices into the positions for each triangle.
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// The meshes used when none is given, with their names and views: a smooth object, an interior
    /// with long triangles, and a tangle of slivers.
    pub fn samples() -> [(&'static str, Mesh, View); 3] {
        let outside = |name, mesh: Mesh| {
            let view = View::outside(&mesh.bounds());
            (name, mesh, view)
        };
        let hall = Mesh::hall();
        let inside =
            View::within(&hall.bounds(), Vec3::new(0.05, 0.3, 0.4), Vec3::new(0.8, 0.3, 0.6));
        [
            outside("knot", Mesh::knot(100_000)),
            ("hall", hall, inside),
            outside("thicket", Mesh::thicket()),
        ]
    }

    /// A closed unit sphere of 8 x 4^7 triangles.
    pub fn sphere() -> Mesh {
        Mesh::ball(7)
    }

    /// A closed rope in a trefoil knot, of about `triangles` triangles.
    pub fn knot(triangles: usize) -> Mesh {
        let knot = Generator::Knot.mesh(triangles.min(Generator::MAX_TRIANGLES as usize) as u32);
        Mesh { positions: knot.positions, triangles: knot.triangles }
    }

    /// Splits each triangle in four at the midpoints of its edges, `times` over. Neighbours share
    /// the new vertices, so a closed mesh stays closed.
    ///
    /// # Panics
    /// If an index is out of range.
    pub fn subdivided(self, times: u32) -> Result<Mesh, Error> {
        if self.triangles.len() as f64 * libm::pow(4.0, times.into()) > MAX_TRIANGLES {
            return Err(Error::TooManyTriangles);
        }
        Ok((0..times).fold(self, |mesh, _| mesh.split()))
    }

    /// Adds the triangles of `other`, with `place` applied to its vertices.
    pub fn append(&mut self, other: &Mesh, place: impl Fn(Vec3) -> Vec3) {
        let base = self.positions.len() as u32;
        self.positions.extend(other.positions.iter().map(|&p| place(p.into()).to_array()));
        self.triangles.extend(other.triangles.iter().map(|corners| corners.map(|i| base + i)));
    }

    /// A hash of the positions and the indices.
    pub fn hash(&self) -> u64 {
        let positions = xxh3_64(bytemuck::cast_slice(&self.positions));
        xxh3_64_with_seed(bytemuck::cast_slice(&self.triangles), positions)
    }

    /// Writes it as a binary PLY file.
    pub fn write_ply(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "ply\nformat binary_little_endian 1.0")?;
        writeln!(out, "element vertex {}", self.positions.len())?;
        writeln!(out, "property float x\nproperty float y\nproperty float z")?;
        writeln!(out, "element face {}", self.triangles.len())?;
        writeln!(out, "property list uchar int vertex_indices\nend_header")?;
        for position in &self.positions {
            out.write_all(position.map(f32::to_le_bytes).as_flattened())?;
        }
        for triangle in &self.triangles {
            out.write_all(&[3])?;
            out.write_all(triangle.map(u32::to_le_bytes).as_flattened())?;
        }
        Ok(())
    }

    /// The box around the finite vertices.
    pub fn bounds(&self) -> Aabb {
        let points = self.positions.iter().map(|&p| Vec3::from(p)).filter(|p| p.is_finite());
        points
            .fold(Aabb::EMPTY, |bounds, p| Aabb { min: bounds.min.min(p), max: bounds.max.max(p) })
    }

    fn split(self) -> Mesh {
        let Mesh { mut positions, triangles } = self;
        let mut midpoints = HashMap::with_capacity(triangles.len() * 3 / 2);
        let mut midpoint = |a: u32, b: u32| {
            *midpoints.entry((a.min(b), a.max(b))).or_insert_with(|| {
                let [a, b] = [a, b].map(|index| Vec3::from(positions[index as usize]));
                positions.push(a.midpoint(b).into());
                positions.len() as u32 - 1
            })
        };
        let quarters = |[a, b, c]: [u32; 3]| {
            let (ab, bc, ca) = (midpoint(a, b), midpoint(b, c), midpoint(c, a));
            [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
        };
        let triangles = triangles.into_iter().flat_map(quarters).collect();
        Mesh { positions, triangles }
    }

    /// An octahedron, split `levels` times and blown up to the unit sphere.
    pub fn ball(levels: u32) -> Mesh {
        let corners = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z];
        let face = |octant: u32| {
            let [x, y, z] = [0, 1, 2].map(|axis| axis + 3 * (octant >> axis & 1));
            if octant.count_ones().is_multiple_of(2) { [x, y, z] } else { [x, z, y] }
        };
        let positions = corners.map(Into::into).to_vec();
        let mut mesh = Mesh { positions, triangles: (0..8).map(face).collect() };
        for _ in 0..levels {
            mesh = mesh.split();
            mesh.positions.iter_mut().for_each(|p| *p = Vec3::from(*p).normalize().into());
        }
        mesh
    }

    /// A room of 24 x 6 x 10 with two rows of fluted columns, and ornaments between them.
    fn hall() -> Mesh {
        let corner = |i: u32| [24 * (i & 1), 6 * (i >> 1 & 1), 10 * (i >> 2)].map(|x| x as f32);
        let walls =
            [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]];
        let mut hall = Mesh {
            positions: (0..8).map(corner).collect(),
            triangles: walls.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect(),
        };
        let rim = |vertex: u32| {
            let turn = TAU * f64::from(vertex / 2) / 192.0;
            let (radius, height) = (0.4 + 0.02 * libm::cos(24.0 * turn), f64::from(vertex % 2 * 6));
            DVec3::new(radius * libm::cos(turn), height, radius * libm::sin(turn)).as_vec3().into()
        };
        let strip = |a: u32| [[a, a + 1, a + 3], [a, a + 3, a + 2]].map(|t| t.map(|i| i % 384));
        let column = Mesh {
            positions: (0..384).map(rim).collect(),
            triangles: (0..384).step_by(2).flat_map(strip).collect(),
        };
        let (ball, knot) = (Mesh::ball(4), Mesh::knot(4000));
        for x in (1..12).map(|bay| 2.0 * bay as f32) {
            for z in [2.5, 7.5] {
                hall.append(&column, |p| p + Vec3::new(x, 0.0, z));
                hall.append(&ball, |p| 0.45 * p + Vec3::new(x + 1.0, 0.45, z));
            }
            hall.append(&knot, |p| 0.7 * Vec3::new(p.z, p.y, p.x) + Vec3::new(x, 4.5, 5.0));
        }
        hall
    }

    /// Thin triangles in all directions, filling a cube.
    fn thicket() -> Mesh {
        let mut rng = Rng::with_seed(0);
        let mut mesh = Mesh::default();
        for first in (0..8000).map(|triangle| 3 * triangle) {
            let root = random::point(&mut rng);
            let [tip, side] =
                [0.06, 0.003].map(|x| root + x * random::direction(&mut rng).as_vec3());
            mesh.positions.extend([root, tip, side].map(|p| p.to_array()));
            mesh.triangles.push([first, first + 1, first + 2]);
        }
        mesh
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn volume(mesh: &Mesh) -> f64 {
        let corner = |index: u32| Vec3::from(mesh.positions[index as usize]).as_dvec3();
        let cones = mesh.triangles.iter().map(|t| t.map(corner)).map(|[a, b, c]| a.dot(b.cross(c)));
        cones.sum::<f64>() / 6.0
    }

    fn is_closed(mesh: &Mesh) -> bool {
        let edges = mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
        let edges: HashSet<_> = edges.collect();
        edges.len() == 3 * mesh.triangles.len()
            && edges.iter().all(|&(a, b)| edges.contains(&(b, a)))
    }

    #[test]
    fn the_sphere_is_closed_and_round() {
        let sphere = Mesh::sphere();
        assert!(is_closed(&sphere));
        assert!((volume(&sphere) - TAU * 2.0 / 3.0).abs() < 1e-3);
    }

    #[test]
    fn subdividing_keeps_the_surface_and_shares_midpoints() {
        let knot = Mesh::knot(1000);
        let fine = knot.clone().subdivided(2).unwrap();
        assert_eq!(fine.triangles.len(), 16 * knot.triangles.len());
        assert!(is_closed(&fine));
        assert!((volume(&fine) / volume(&knot) - 1.0).abs() < 1e-5);
        assert!(matches!(knot.subdivided(11), Err(Error::TooManyTriangles)));
    }
}
