//! Many meshes under one tree, with their transforms applied.
//!
//! Triangles are numbered piece by piece, which keeps the order of ties. Each piece starts at a
//! multiple of a power of two, so that one look in a table takes a number to its piece.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use octaray_bvh::{Buffer, parallel_map};

use super::indexed::{Indexed, View};
use super::{CHUNK, Mesh, TriangleSet};
use crate::Quality;

/// About so many triangles stand for a mesh when its detail is judged.
const SAMPLES: usize = 64;

/// The share of a triangle's height by which rounding may move its corners.
const MOST_ROUNDING: f64 = 1.0 / 256.0;

pub(crate) struct Merged {
    pub set: TriangleSet,
    /// The number of each piece's first triangle, and then the end of the last.
    pub firsts: Vec<u32>,
    /// Each of those is a multiple of two to this power.
    pub shift: u32,
}

/// A mesh on its way into a merged tree.
pub(crate) struct Piece<'a> {
    mesh: &'a Mesh,
    indexed: Arc<Indexed>,
    transform: Option<&'a DAffine3>,
    /// Placed coordinates below this are what rounding in `f64` leaves of zero.
    noise: f64,
}

impl<'a> Piece<'a> {
    /// The mesh under each of some transforms. They share one copy of its triangles.
    pub fn each(
        mesh: &'a Mesh,
        transforms: impl Iterator<Item = Option<&'a DAffine3>>,
    ) -> impl Iterator<Item = Self> {
        let indexed = mesh.indexed();
        transforms.map(move |transform| {
            let noise = transform.map_or(0.0, |transform| {
                let bounds = mesh.survey().0;
                let reach = bounds.min.abs().max(bounds.max.abs()).as_dvec3();
                let terms = transform.matrix3.abs() * reach + transform.translation.abs();
                if bounds.is_empty() { 0.0 } else { terms.max_element() / (1u64 << 46) as f64 }
            });
            Self { mesh, indexed: indexed.clone(), transform, noise }
        })
    }

    /// Whether the transform turns the winding, which is then turned back to keep the outside outside.
    pub fn is_mirror(transform: Option<&DAffine3>) -> bool {
        transform.is_some_and(|transform| transform.matrix3.determinant() < 0.0)
    }

    /// A placed position in `f32`.
    ///
    /// Two transforms bring a shared corner to the same point only to within the last bits of `f64`.
    /// Those are dropped first, or they would decide at zero and halfway between two `f32`.
    #[inline]
    fn narrow(&self, position: DVec3) -> Vec3 {
        const DROPPED: u64 = (1 << 9) - 1;
        let round = |x: f64| f64::from_bits(x.to_bits().wrapping_add(DROPPED / 2) & !DROPPED);
        let cleaned = position.map(|x| if x.abs() < self.noise { 0.0 } else { round(x) });
        if position.is_nan() { Vec3::NAN } else { cleaned.as_vec3() }
    }

    /// Whether most triangles keep their shape when they are placed and rounded.
    pub fn keeps_its_detail(&self) -> bool {
        let Some(transform) = self.transform else { return true };
        let triangles = &self.indexed.triangles;
        let judge = |index: usize| {
            self.mesh.triangle(index as u32)?;
            let place = |vertex| transform.transform_point3(self.indexed.position(vertex as usize));
            let corners @ [a, b, c] = triangles[index].map(place);
            let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
            let allowed = MOST_ROUNDING * (b - a).cross(c - a).length() / longest;
            Some(corners.iter().all(|&at| at.distance(self.narrow(at).into()) <= allowed))
        };
        // An odd step takes both triangles of quads.
        let samples = (0..triangles.len()).step_by((triangles.len() / SAMPLES) | 1);
        let (kept, all) = samples
            .filter_map(judge)
            .fold((0, 0), |(kept, all), keeps| (kept + usize::from(keeps), all + 1));
        4 * kept >= 3 * all
    }

    /// Writes its positions, which start at `base` among those of all pieces, and its triangles.
    fn write(&self, base: u32, positions: &mut [[f32; 3]], triangles: &mut [[u32; 3]]) {
        match self.transform {
            None => positions.copy_from_slice(&self.indexed.positions),
            Some(transform) => positions.iter_mut().enumerate().for_each(|(vertex, placed)| {
                *placed =
                    self.narrow(transform.transform_point3(self.indexed.position(vertex))).into();
            }),
        }
        let is_mirror = Self::is_mirror(self.transform);
        for (placed, &[a, b, c]) in triangles.iter_mut().zip(&*self.indexed.triangles) {
            *placed = if is_mirror { [a, c, b] } else { [a, b, c] }.map(|index| base + index);
        }
        self.mesh.keep();
    }
}

impl Merged {
    /// The most triangles. With the gaps between pieces, their numbers still fit a label.
    pub const LIMIT: usize = 200_000_000;

    pub fn new(pieces: &[Piece<'_>]) -> Self {
        let count: usize = pieces.iter().map(|piece| piece.mesh.triangles).sum();
        // The gaps take at most an eighth of the numbers.
        let shift = (count / pieces.len().max(1) / 8).max(1).ilog2();
        let numbers = |piece: &Piece| piece.mesh.triangles.next_multiple_of(1 << shift);
        let vertices = |piece: &Piece| piece.indexed.positions.len();
        // A gap holds triangles with all corners at vertex 0, which belongs to no piece.
        let mut positions = Buffer::zeroed(1 + pieces.iter().map(vertices).sum::<usize>());
        let mut triangles = Buffer::zeroed(pieces.iter().map(numbers).sum());

        let (mut firsts, mut tasks) = (vec![0], Vec::<Vec<_>>::new());
        let (mut rest, mut base, mut first) = ((&mut positions[1..], &mut triangles[..]), 1, 0);
        for piece in pieces {
            let own =
                (rest.0.split_off_mut(..vertices(piece)), rest.1.split_off_mut(..numbers(piece)));
            tasks.resize_with(first / CHUNK + 1, Vec::new);
            tasks[first / CHUNK].push((piece, base, own.0.zip(own.1).expect("they were counted")));
            (base, first) = (base + vertices(piece) as u32, first + numbers(piece));
            firsts.push(first as u32);
        }
        parallel_map(tasks, |task| {
            for (piece, base, (positions, triangles)) in task {
                piece.write(base, positions, triangles);
            }
        });

        let asks = |quality| pieces.iter().any(|piece| piece.mesh.quality == quality);
        let best = [Quality::High, Quality::Standard].into_iter().find(|&quality| asks(quality));
        let mesh = View { positions: &positions, triangles: &triangles };
        let mut set = TriangleSet::new(mesh, best.unwrap_or(Quality::Fast));
        set.stats.without_area -= triangles.len() - count;
        Self { set, firsts, shift }
    }
}
