//! Measures of a model as placed.

mod edges;
mod extent;

use glam::{DAffine3, DMat3, DVec3};
use rayon::prelude::*;

use crate::origin::{Bounds, widen};
use crate::{Mesh, Model};

/// Triangles in a unit of parallel work. It is fixed, so that sums do not depend on the threads.
const RUN: usize = 1 << 14;

/// The size and soundness of a model as placed.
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
    /// Triangles with a coordinate that is infinite or not a number.
    pub non_finite: u64,
    /// Finite triangles whose corners lie on one line.
    pub without_area: u64,
}

impl Model {
    /// Counts and measures the triangles.
    pub fn measure(&self) -> Measures {
        let mut measures = Measures::default();
        let mut bounds = Bounds::EMPTY;
        for (mesh, transforms) in self.placements() {
            let own = Survey::of(mesh, &DAffine3::IDENTITY);
            let copies = transforms.len() as u64;
            measures.triangles += copies * mesh.triangles.len() as u64;
            measures.vertices += copies * mesh.positions.len() as u64;
            measures.non_finite += copies * own.non_finite;
            measures.without_area += copies * own.without_area;

            let area = |transform: &DAffine3| match uniform_area_scale(transform.matrix3) {
                Some(scale) => scale * own.area,
                None => Survey::of(mesh, transform).area,
            };
            measures.area +=
                transforms.par_iter().map(area).collect::<Vec<_>>().iter().sum::<f64>();
            bounds = match &transforms[..] {
                [only] if *only == DAffine3::IDENTITY => bounds.union(own.bounds),
                [only] => bounds.union(Survey::of(mesh, only).bounds),
                many => extent::grow(bounds, mesh, many),
            };
        }
        measures.bounds =
            (!bounds.is_empty()).then(|| [bounds.min + self.origin, bounds.max + self.origin]);
        measures
    }

    /// Each mesh with the transforms of its instances.
    fn placements(&self) -> impl Iterator<Item = (&Mesh, Vec<DAffine3>)> {
        let mut transforms = vec![Vec::new(); self.meshes.len()];
        for instance in &self.instances {
            transforms[instance.mesh].push(instance.transform.as_daffine3());
        }
        self.meshes.iter().zip(transforms)
    }
}

/// The factor on all areas, if the matrix keeps angles as well as f32 can.
fn uniform_area_scale(matrix: DMat3) -> Option<f64> {
    let gram = matrix.transpose() * matrix;
    let scale = (gram.x_axis.x + gram.y_axis.y + gram.z_axis.z) / 3.0;
    gram.abs_diff_eq(DMat3::IDENTITY * scale, 1e-6 * scale).then_some(scale)
}

fn finite_corners(mesh: &Mesh, triangle: &[u32; 3]) -> Option<[DVec3; 3]> {
    let corners = triangle.map(|vertex| widen(mesh.positions[vertex as usize]));
    (corners[0] + corners[1] + corners[2]).is_finite().then_some(corners)
}

/// The measures of one mesh under one transform.
struct Survey {
    area: f64,
    bounds: Bounds,
    non_finite: u64,
    without_area: u64,
}

impl Survey {
    const EMPTY: Survey =
        Survey { area: 0.0, bounds: Bounds::EMPTY, non_finite: 0, without_area: 0 };

    fn of(mesh: &Mesh, transform: &DAffine3) -> Survey {
        let moves = *transform != DAffine3::IDENTITY;
        let of_triangle = |triangle| {
            let Some(corners) = finite_corners(mesh, triangle) else {
                return Survey { non_finite: 1, ..Survey::EMPTY };
            };
            let [a, b, c] = if moves {
                corners.map(|corner| transform.transform_point3(corner))
            } else {
                corners
            };
            let area = 0.5 * (b - a).cross(c - a).length();
            let bounds = Bounds { min: a.min(b).min(c), max: a.max(b).max(c) };
            Survey { area, bounds, non_finite: 0, without_area: u64::from(area == 0.0) }
        };
        let runs = mesh
            .triangles
            .par_chunks(RUN)
            .map(|run| run.iter().map(of_triangle).fold(Survey::EMPTY, Survey::merge));
        runs.collect::<Vec<_>>().into_iter().fold(Survey::EMPTY, Survey::merge)
    }

    fn merge(self, other: Survey) -> Survey {
        Survey {
            area: self.area + other.area,
            bounds: self.bounds.union(other.bounds),
            non_finite: self.non_finite + other.non_finite,
            without_area: self.without_area + other.without_area,
        }
    }
}
