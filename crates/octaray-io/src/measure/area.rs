//! The area of many instances of a mesh, without visiting every triangle of each.
//!
//! A linear map takes a triangle whose normal `n` is as long as its area to one of area
//! `sqrt(n . G n)`, where `G` is the Gram matrix of the map's cofactors.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3, DVec3};
use rayon::prelude::*;

use super::finite_corners;
use crate::Mesh;

/// About the most pairs of a distortion and a group of triangles that are evaluated.
const PAIRS: usize = 1 << 26;
/// The fewest and the most bins of normals along a side of a cube's face.
const SIDES: [usize; 2] = [4, 256];
/// Distortions that agree to this share count as one. Transforms in files seldom have more digits.
const RESOLUTION: f64 = 1.0 / (1 << 22) as f64;

/// The sum of the areas of a mesh, whose own area is `own`, under each transform.
pub(super) fn total(mesh: &Mesh, own: f64, transforms: &[DAffine3]) -> f64 {
    // Moves, turns and uniform scales after a distortion leave its `G` alone, but for a factor.
    let (mut distortions, mut uniform) = (BTreeMap::new(), 0.0);
    for transform in transforms {
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = transform.matrix3;
        let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let gram = cofactors.transpose() * cofactors;
        let mean = (gram.x_axis.x + gram.y_axis.y + gram.z_axis.z) / 3.0;
        let gram = gram / mean;
        if gram.abs_diff_eq(DMat3::IDENTITY, 8.0 * RESOLUTION) {
            uniform += mean.sqrt();
        } else {
            let [a, b, c, _, d, e, _, _, f] = gram.to_cols_array();
            let terms = [a, d, f, 2.0 * b, 2.0 * c, 2.0 * e];
            // Small terms matter where a scale flattens the mesh, so the key is in their roots.
            let key = terms.map(|term| (term.abs().sqrt().copysign(term) / RESOLUTION) as i32);
            distortions.entry(key).or_insert((terms, 0.0)).1 += mean.sqrt();
        }
    }
    if distortions.is_empty() {
        return uniform * own;
    }
    let distortions: Vec<_> = distortions.into_values().collect();
    let normals = mesh.triangles.iter().filter_map(|triangle| {
        let [a, b, c] = finite_corners(mesh, triangle)?;
        Some((b - a).cross(c - a) / 2.0).filter(|normal| normal.length() > 0.0)
    });
    let each = PAIRS / distortions.len();
    let areas: Vec<f64> = if mesh.triangles.len() <= each.max(3 * SIDES[0] * SIDES[0]) {
        let area = |(gram, _): &_| normals.clone().map(|n| root(gram, &products(n))).sum();
        distortions.par_iter().map(area).collect()
    } else {
        let bins = binned(normals, (each / 3).isqrt().clamp(SIDES[0], SIDES[1]));
        distortions
            .par_iter()
            .map(|(gram, _)| bins.iter().map(|bin| root(gram, bin)).sum())
            .collect()
    };
    distortions.iter().zip(areas).fold(uniform * own, |sum, ((_, scale), area)| sum + scale * area)
}

/// The six terms of a symmetric matrix, the diagonal first.
type Symmetric = [f64; 6];

fn products(DVec3 { x, y, z }: DVec3) -> Symmetric {
    [x * x, y * y, z * z, x * y, x * z, y * z]
}

fn root(gram: &Symmetric, products: &Symmetric) -> f64 {
    gram.iter().zip(products).map(|(a, b)| a * b).sum::<f64>().max(0.0).sqrt()
}

/// For each bin of directions, the products of one normal that stands for all in it. Its area
/// under any map is right to the second order in the bin's width, and exact for a flat face.
fn binned(normals: impl Iterator<Item = DVec3>, side: usize) -> Vec<Symmetric> {
    let mut bins = vec![(0.0, [0.0; 6]); 3 * side * side];
    for normal in normals {
        let (axis, area) = (normal.abs().max_position(), normal.length());
        let cell = |other: usize| {
            let slope = normal[(axis + other) % 3] / normal[axis];
            (((slope + 1.0) / 2.0 * side as f64) as usize).min(side - 1)
        };
        let (total, sums) = &mut bins[(axis * side + cell(1)) * side + cell(2)];
        *total += area;
        sums.iter_mut().zip(products(normal)).for_each(|(sum, product)| *sum += product / area);
    }
    let filled = bins.into_iter().filter(|&(area, _)| area > 0.0);
    filled.map(|(area, sums)| sums.map(|sum| sum * area)).collect()
}
