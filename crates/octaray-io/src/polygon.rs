//! Cutting polygons into triangles.
//!
//! Readers store every polygon as a fan, because its positions may come later in the file. Those
//! that a fan does not cover are then cut again in place. A polygon of n corners always gives n - 2
//! triangles that use all its edges, so it leaves no crack against its neighbours.

use earcut::Earcut;
use glam::DVec3;
use rayon::prelude::*;

use crate::error::Parsed;
use crate::limits::CONCAVE_CORNERS;
use crate::{ErrorKind, Indexing, Mesh};

/// A face of four or more corners.
#[derive(Clone, Copy)]
pub(crate) struct Polygon {
    /// Its first triangle.
    pub(crate) first: usize,
    pub(crate) corners: usize,
}

impl Polygon {
    fn triangles(self) -> std::ops::Range<usize> {
        self.first..self.first + self.corners - 2
    }
}

#[inline]
pub(crate) fn push_fan(triangles: &mut Vec<[u32; 3]>, corners: &[u32]) {
    for last in 2..corners.len() {
        triangles.push([corners[0], corners[last - 1], corners[last]]);
    }
}

/// Triangle `i` of a strip, as places in it. Every other one is turned to keep the winding.
pub(crate) fn strip_triangle(i: usize) -> [usize; 3] {
    [i, i + 1 + i % 2, i + 2 - i % 2]
}

fn corners_of(fan: &[[u32; 3]]) -> impl Iterator<Item = u32> {
    [fan[0][0], fan[0][1]].into_iter().chain(fan.iter().map(|triangle| triangle[2]))
}

pub(crate) fn recut_concave(mesh: &mut Mesh, polygons: &[Polygon]) -> Parsed<()> {
    let position = |vertex: u32| mesh.position(vertex);
    let recut = |&polygon: &Polygon| {
        let fan = &mesh.triangles[polygon.triangles()];
        let normal_of = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(position);
            (b - a).cross(c - a)
        };
        let normal: DVec3 = fan.iter().map(normal_of).sum();
        let normal = normal.try_normalize()?;
        if fan.iter().all(|triangle| normal_of(triangle).dot(normal) > 0.0) {
            return None;
        }
        let points: Vec<DVec3> = corners_of(fan).map(position).collect();
        let triangles = match cut(&points, normal) {
            Ok(triangles) => triangles,
            Err(fault) => return Some(Err(fault)),
        };
        // A polygon that crosses itself has no right cut, and keeps the fan if that overlaps less.
        let of_fan: f64 = fan.iter().map(|triangle| normal_of(triangle).dot(normal).abs()).sum();
        let of_cut =
            triangles.iter().map(|triangle| triangle.map(|corner| points[corner as usize]));
        let of_cut: f64 = of_cut.map(|[a, b, c]| (b - a).cross(c - a).dot(normal).abs()).sum();
        (of_cut <= of_fan * (1.0 + 1e-9)).then_some(Ok((polygon, triangles)))
    };
    let cuts: Vec<_> = polygons.par_iter().filter_map(recut).collect::<Parsed<_>>()?;

    let attributes = mesh.normals.iter_mut().map(|normals| &mut normals.indexing);
    let attributes = attributes.chain(mesh.texcoords.iter_mut().map(|set| &mut set.indexing));
    let per_corner = attributes.filter_map(|indexing| match indexing {
        Indexing::PerCorner(indices) => Some(indices),
        _ => None,
    });
    for indices in per_corner.chain([&mut mesh.triangles]) {
        for (polygon, triangles) in &cuts {
            let fan = &mut indices[polygon.triangles()];
            let corners: Vec<u32> = corners_of(fan).collect();
            for (slot, triangle) in fan.iter_mut().zip(triangles) {
                *slot = triangle.map(|corner| corners[corner as usize]);
            }
        }
    }
    Ok(())
}

/// Triangles that cover a polygon, as places among its corners.
fn cut(points: &[DVec3], normal: DVec3) -> Parsed<Vec<[u32; 3]>> {
    if points.len() > CONCAVE_CORNERS {
        let text = format!(
            "a concave polygon has {} corners, over the limit of {CONCAVE_CORNERS}; triangulate it on export",
            points.len()
        );
        return Err(ErrorKind::TooLarge(text).into());
    }
    // Dropping an axis is exact, so corners that are in line stay in line.
    let axis = normal.abs().max_position();
    let flat = points.iter().map(|point| [point[(axis + 1) % 3], point[(axis + 2) % 3]]);
    let mut ears = Vec::<u32>::new();
    Earcut::new().earcut(flat, &[], &mut ears);
    Ok(complete(ears.as_chunks().0, points.len() as u32))
}

/// Ear clipping drops corners that are repeated or in line, and has its own winding. This gives its
/// triangles the polygon's winding, and closes the gaps between them with triangles of no area.
fn complete(ears: &[[u32; 3]], corners: u32) -> Vec<[u32; 3]> {
    let by_chord = |&ear: &[u32; 3]| {
        let mut ear = ear;
        ear.sort_unstable();
        ((ear[0], ear[2]), ear[1])
    };
    let mut ears: Vec<_> = ears.iter().map(by_chord).collect();
    ears.sort_unstable();

    let mut triangles = Vec::with_capacity(corners as usize - 2);
    let mut chords = vec![(0, corners - 1)];
    while let Some((low, high)) = chords.pop() {
        if high - low < 2 {
            continue;
        }
        let widest = ears[..ears.partition_point(|&(chord, _)| chord <= (low, high))].last();
        let apex = match widest {
            Some(&(chord, apex)) if chord == (low, high) => apex,
            Some(&((start, end), _)) if start == low => end,
            _ => low + 1,
        };
        let apex = apex.clamp(low + 1, high - 1);
        triangles.push([low, apex, high]);
        chords.extend([(apex, high), (low, apex)]);
    }
    triangles
}
