//! Measures of meshes as placed.

mod area;
mod bounds;
mod edges;
mod extent;

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use self::bounds::Bounds;
pub use self::edges::open_edges;
use crate::{Mesh, Model};

/// Triangles in a unit of parallel work. It is fixed, so that sums do not depend on the threads.
const RUN: usize = 1 << 14;

/// A mesh, and the transform of each of its instances.
pub type Placed<'a> = (&'a Mesh, Vec<DAffine3>);

/// The size and soundness of meshes as placed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Measures {
    /// Triangles, counted once for each instance, bad ones included.
    pub triangles: u64,
    /// Vertices, counted once for each instance.
    pub vertices: u64,
    /// The area of the finite triangles.
    pub area: f64,
    /// The least and greatest corner of the finite triangles, in the file's coordinates.
    pub bounds: Option<[DVec3; 2]>,
    /// Triangles with a coordinate that f32 cannot hold, or that is not a number.
    pub non_finite: u64,
    /// Finite triangles whose corners lie on one line.
    pub without_area: u64,
}

impl Measures {
    /// Counts and measures the triangles.
    pub fn of(placed: &[Placed]) -> Measures {
        let mut measures = Measures::default();
        let mut bounds = Bounds::EMPTY;
        for (mesh, transforms) in placed {
            let own = Sums::of(mesh, &DAffine3::IDENTITY);
            let copies = transforms.len() as u64;
            measures.triangles += copies * mesh.triangles.len() as u64;
            measures.vertices += copies * mesh.vertices() as u64;
            measures.non_finite += copies * own.non_finite;
            measures.without_area += copies * own.without_area;
            let (area, extent) = match &transforms[..] {
                [only] => {
                    let sums = if *only == DAffine3::IDENTITY { own } else { Sums::of(mesh, only) };
                    (sums.area, bounds.union(sums.bounds))
                }
                many => (area::total(mesh, own.area, many), extent::grow(bounds, mesh, many)),
            };
            (measures.area, bounds) = (measures.area + area, extent);
        }
        Measures { bounds: (!bounds.is_empty()).then_some([bounds.min, bounds.max]), ..measures }
    }
}

impl Model {
    /// [`Measures::of`] its instances.
    pub fn measure(&self) -> Measures {
        let measures = Measures::of(&self.placed());
        let bounds = measures.bounds.map(|corners| corners.map(|corner| corner + self.origin));
        Measures { bounds, ..measures }
    }

    /// The [`open_edges`] of its instances.
    pub fn open_edges(&self) -> u64 {
        open_edges(&self.placed())
    }

    fn placed(&self) -> Vec<Placed<'_>> {
        let mut placed: Vec<Placed> = self.meshes.iter().map(|mesh| (mesh, Vec::new())).collect();
        for instance in &self.instances {
            placed[instance.mesh].1.push(instance.transform);
        }
        placed
    }
}

fn finite_corners(mesh: &Mesh, triangle: &[u32; 3]) -> Option<[DVec3; 3]> {
    let corners = triangle.map(|vertex| mesh.position(vertex));
    corners.iter().all(|corner| corner.as_vec3().is_finite()).then_some(corners)
}

/// The measures of one mesh under one transform.
struct Sums {
    area: f64,
    bounds: Bounds,
    non_finite: u64,
    without_area: u64,
}

impl Sums {
    const EMPTY: Sums = Sums { area: 0.0, bounds: Bounds::EMPTY, non_finite: 0, without_area: 0 };

    fn of(mesh: &Mesh, transform: &DAffine3) -> Sums {
        let moves = *transform != DAffine3::IDENTITY;
        let of_triangle = |triangle| {
            let Some(corners) = finite_corners(mesh, triangle) else {
                return Sums { non_finite: 1, ..Sums::EMPTY };
            };
            let [a, b, c] = if moves {
                corners.map(|corner| transform.transform_point3(corner))
            } else {
                corners
            };
            let area = 0.5 * (b - a).cross(c - a).length();
            let bounds = Bounds { min: a.min(b).min(c), max: a.max(b).max(c) };
            Sums { area, bounds, non_finite: 0, without_area: u64::from(area == 0.0) }
        };
        let runs = mesh
            .triangles
            .par_chunks(RUN)
            .map(|run| run.iter().map(of_triangle).fold(Sums::EMPTY, Sums::merge));
        runs.collect::<Vec<_>>().into_iter().fold(Sums::EMPTY, Sums::merge)
    }

    fn merge(self, other: Sums) -> Sums {
        Sums {
            area: self.area + other.area,
            bounds: self.bounds.union(other.bounds),
            non_finite: self.non_finite + other.non_finite,
            without_area: self.without_area + other.without_area,
        }
    }
}
