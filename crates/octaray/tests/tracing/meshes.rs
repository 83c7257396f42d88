//! Generated meshes.

use fastrand::Rng;
use octaray::glam::Vec3;
use octaray::{Geometry, Quality, Scene};

pub type Triangle = [Vec3; 3];

pub fn positions(triangles: &[Triangle]) -> Vec<[f32; 3]> {
    triangles.as_flattened().iter().map(Vec3::to_array).collect()
}

fn indices(triangles: &[Triangle]) -> Vec<[u32; 3]> {
    (0..triangles.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect()
}

pub fn geometry(triangles: &[Triangle], quality: Quality) -> Geometry {
    Geometry::mesh_with_quality(&positions(triangles), &indices(triangles), quality).unwrap()
}

pub fn deformable(triangles: &[Triangle]) -> Geometry {
    Geometry::deformable_mesh(&positions(triangles), &indices(triangles)).unwrap()
}

pub fn scene(triangles: &[Triangle], quality: Quality) -> Scene {
    Scene::new([geometry(triangles, quality)]).unwrap()
}

/// A point in the cube from -1 to 1.
pub fn point(random: &mut Rng) -> Vec3 {
    2.0 * Vec3::new(random.f32(), random.f32(), random.f32()) - 1.0
}

/// A closed, bumpy sphere of `8 * 4^levels` triangles around the origin.
pub fn sphere(levels: u32, random: &mut Rng) -> Vec<Triangle> {
    Solid::sphere(levels).map(|vertex| vertex * (1.0 + 0.01 * random.f32())).triangles()
}

/// Unit squares at z = 0, two triangles each.
pub fn grid(cells: u32) -> Vec<Triangle> {
    let cell = |index: u32| {
        let a = Vec3::new((index % cells) as f32, (index / cells) as f32, 0.0);
        let c = a + Vec3::new(1.0, 1.0, 0.0);
        [[a, a + Vec3::X, c], [a, c, a + Vec3::Y]]
    };
    (0..cells * cells).flat_map(cell).collect()
}

/// Loose triangles: small and large ones, needles, caps, and some in axis planes.
pub fn soup(count: usize, random: &mut Rng) -> Vec<Triangle> {
    let triangle = |index: usize| {
        let [a, first, second] = [(); 3].map(|()| point(random));
        match index % 5 {
            0 => [a, a + 0.05 * first, a + 0.05 * second],
            1 => [a, first, second],
            2 => [a, first, first + 1e-4 * second],
            3 => [a, first, a.midpoint(first) + 1e-5 * second],
            _ => [a, first, second].map(|corner| corner.with_y(0.25)),
        }
    };
    (0..count).map(triangle).collect()
}

/// A closed mesh with its normals outwards.
#[derive(Clone)]
pub struct Solid {
    pub vertices: Vec<Vec3>,
    pub faces: Vec<[u32; 3]>,
}

impl Solid {
    /// The octahedron with each face split in four `levels` times, out on the unit sphere.
    pub fn sphere(levels: u32) -> Solid {
        let ball = octaray_bench::Mesh::ball(levels);
        Solid {
            vertices: ball.positions.into_iter().map(Vec3::from).collect(),
            faces: ball.triangles,
        }
    }

    pub fn map(mut self, change: impl FnMut(Vec3) -> Vec3) -> Solid {
        self.vertices = self.vertices.into_iter().map(change).collect();
        self
    }

    pub fn triangles(&self) -> Vec<Triangle> {
        self.faces.iter().map(|face| face.map(|index| self.vertices[index as usize])).collect()
    }

    pub fn geometry(&self) -> Geometry {
        let positions: Vec<[f32; 3]> = self.vertices.iter().map(Vec3::to_array).collect();
        Geometry::mesh(&positions, &self.faces).unwrap()
    }

    /// Every vertex and the middle of every edge.
    pub fn seams(&self) -> Vec<Vec3> {
        let edges = self.faces.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
        let middles = edges
            .filter(|(a, b)| a < b)
            .map(|(a, b)| self.vertices[a as usize].midpoint(self.vertices[b as usize]));
        self.vertices.iter().copied().chain(middles).collect()
    }
}
