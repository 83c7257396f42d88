//! Many meshes under one tree, with their transforms applied.
//!
//! Triangles are numbered piece by piece, which keeps the order of ties. Each piece starts at a
//! multiple of a power of two, so that one look in a table takes a number to its piece.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use octaray_bvh::{Buffer, parallel_map};

use super::indexed::{Indexed, View, tabulate};
use super::{CHUNK, Mesh, TriangleSet};
use crate::{Error, Quality};

/// About so many triangles stand for a mesh when its detail is judged.
const SAMPLES: usize = 32;

/// The share of a triangle's height by which rounding may move its corners.
const MOST_ROUNDING: f64 = 1.0 / 256.0;

/// A coordinate that is this small against others is what rounding in `f64` leaves of zero.
const NOISE: f64 = 1.0 / (1u64 << 38) as f64;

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
    /// The most that the terms of a placed coordinate add up to.
    reach: f64,
}

/// How placed positions become `f32`.
///
/// Two transforms bring a shared corner to the same point only to within the last bits of `f64`.
/// Those are dropped first, or they would decide at zero and halfway between two `f32`. That has to
/// be one function of the point for all pieces, with a transform or without.
#[derive(Clone, Copy)]
pub(crate) struct Rounding {
    /// Coordinates below this are zero.
    floor: f64,
}

impl Rounding {
    /// None if no piece has a transform. It goes by the median piece, which strays do not change.
    pub fn of<'a>(pieces: impl Iterator<Item = &'a Piece<'a>> + Clone) -> Option<Self> {
        pieces.clone().find(|piece| piece.transform.is_some())?;
        let mut reaches = Vec::from_iter(pieces.map(|piece| piece.reach));
        let middle = (reaches.len() - 1) / 2;
        Some(Self { floor: *reaches.select_nth_unstable_by(middle, f64::total_cmp).1 * NOISE })
    }

    #[inline]
    fn narrow(self, position: DVec3) -> Vec3 {
        const DROPPED: u64 = (1 << 9) - 1;
        let round = |x: f64| f64::from_bits(x.to_bits().wrapping_add(DROPPED / 2) & !DROPPED);
        let floor = self.floor.max(position.abs().max_element() * NOISE);
        let cleaned = position.map(|x| if x.abs() < floor { 0.0 } else { round(x) });
        if position.is_finite() { cleaned.as_vec3() } else { Vec3::NAN }
    }
}

impl<'a> Piece<'a> {
    /// The mesh under each of some transforms. They share one copy of its triangles.
    pub fn each(
        mesh: &'a Mesh,
        transforms: impl Iterator<Item = Option<&'a DAffine3>>,
    ) -> Result<impl Iterator<Item = Self>, Error> {
        let indexed = mesh.indexed()?;
        // The median of a few corners, so that strays within the mesh do not count either.
        let mut sizes =
            Vec::from_iter(samples(&indexed).map(|[a, b, c]| a.abs().max(b.abs()).max(c.abs())));
        sizes.sort_unstable_by(|a, b| a.max_element().total_cmp(&b.max_element()));
        let size =
            sizes.get(sizes.len().saturating_sub(1) / 2).map_or(0.0, |size| size.max_element());
        Ok(transforms.map(move |transform| {
            let terms =
                |at: &DAffine3| at.matrix3.abs() * DVec3::splat(size) + at.translation.abs();
            let reach = transform.map_or(size, |transform| terms(transform).max_element());
            Self { mesh, indexed: indexed.clone(), transform, reach }
        }))
    }

    /// Whether the transform turns the winding, which is then turned back to keep the outside outside.
    pub fn is_mirror(transform: Option<&DAffine3>) -> bool {
        transform.is_some_and(|transform| transform.matrix3.determinant() < 0.0)
    }

    #[inline]
    fn place(&self, position: DVec3) -> DVec3 {
        self.transform.map_or(position, |transform| transform.transform_point3(position))
    }

    /// Whether most of its triangles keep their shape when they are placed and rounded, and none
    /// of those that are looked at is lost.
    pub fn keeps_its_detail(&self, rounding: Rounding) -> bool {
        let (mut kept, mut all) = (0, 0);
        for corners in samples(&self.indexed) {
            let corners @ [a, b, c] = corners.map(|corner| self.place(corner));
            let moves = corners.map(|at| at.distance(rounding.narrow(at).into()));
            let (moved, longest) = (
                DVec3::from(moves).max_element(),
                a.distance(b).max(b.distance(c)).max(c.distance(a)),
            );
            if moved > longest / 8.0 {
                return false;
            }
            kept += usize::from(moved * longest <= MOST_ROUNDING * (b - a).cross(c - a).length());
            all += 1;
        }
        4 * kept >= 3 * all
    }

    /// Its tree, if it is the only piece, as a large scan with a turn is. Its indices serve as they are.
    fn alone(&self, rounding: Rounding) -> Result<TriangleSet, Error> {
        let (mut mesh, position) = (self.indexed.view(), self.indexed.exact_positions());
        let place = |vertex| rounding.narrow(self.place(position(vertex))).to_array();
        let positions = tabulate(mesh.positions.len(), place)?;
        mesh.positions = &positions;
        self.mesh.keep();
        Ok(TriangleSet::new(mesh, self.mesh.quality)?.0)
    }

    /// Writes its positions, which start at `base` among those of all pieces, and its triangles.
    fn write(
        &self,
        rounding: Option<Rounding>,
        base: u32,
        positions: &mut [[f32; 3]],
        triangles: &mut [[u32; 3]],
    ) {
        let (mesh, position) = (self.indexed.view(), self.indexed.exact_positions());
        match rounding {
            None => positions.copy_from_slice(mesh.positions),
            Some(rounding) => positions.iter_mut().enumerate().for_each(|(vertex, placed)| {
                *placed = rounding.narrow(self.place(position(vertex))).into();
            }),
        }
        let is_mirror = Self::is_mirror(self.transform);
        for (placed, primitive) in triangles.iter_mut().zip(0..mesh.count) {
            let [a, b, c] = mesh.vertices(primitive);
            *placed = if is_mirror { [a, c, b] } else { [a, b, c] }.map(|index| base + index);
        }
        self.mesh.keep();
    }
}

/// The corners of a few triangles that are finite and have an area.
fn samples(mesh: &Indexed) -> impl Iterator<Item = [DVec3; 3]> {
    let (position, mesh) = (mesh.exact_positions(), mesh.view());
    // An odd step takes both triangles of quads.
    let few = (0..mesh.count).step_by((mesh.count / SAMPLES) | 1);
    let corners = few.map(move |triangle| mesh.vertices(triangle).map(|at| position(at as usize)));
    corners.filter(|&[a, b, c]| (b - a).cross(c - a).length_squared().is_normal())
}

impl Merged {
    /// The most triangles. With the gaps between pieces, their numbers still fit a label.
    pub const LIMIT: usize = 200_000_000;

    pub fn new(pieces: &[Piece<'_>], rounding: Option<Rounding>) -> Result<Self, Error> {
        let count: usize = pieces.iter().map(|piece| piece.mesh.triangles).sum();
        // The gaps take at most an eighth of the numbers.
        let shift = (count / pieces.len().max(1) / 8).max(1).ilog2();
        let numbers = |piece: &Piece| piece.mesh.triangles.next_multiple_of(1 << shift);
        if let ([piece], Some(rounding)) = (pieces, rounding)
            && !Piece::is_mirror(piece.transform)
        {
            let firsts = vec![0, numbers(piece) as u32];
            return Ok(Self { set: piece.alone(rounding)?, firsts, shift });
        }
        let vertices = |piece: &Piece| piece.indexed.view().positions.len();
        let lengths =
            [1 + pieces.iter().map(vertices).sum::<usize>(), pieces.iter().map(numbers).sum()];
        Error::check_memory(size_of::<Vec3>() * (lengths[0] + lengths[1]))?;
        // A gap holds triangles with all corners at vertex 0, which belongs to no piece.
        let (mut positions, mut triangles) =
            (Buffer::zeroed(lengths[0]), Buffer::zeroed(lengths[1]));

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
                piece.write(rounding, base, positions, triangles);
            }
        });

        let asks = |quality| pieces.iter().any(|piece| piece.mesh.quality == quality);
        let best = [Quality::High, Quality::Standard].into_iter().find(|&quality| asks(quality));
        let mesh = View::checked(&positions, &triangles);
        let (mut set, _) = TriangleSet::new(mesh, best.unwrap_or(Quality::Fast))?;
        set.stats.without_area -= triangles.len() - count;
        Ok(Self { set, firsts, shift })
    }

    /// The numbers that a piece takes.
    pub fn size_of(&self, piece: usize) -> usize {
        (self.firsts[piece + 1] - self.firsts[piece]) as usize
    }

    /// Whether pieces of this size together are worth tracing the whole tree for.
    pub fn is_worth(&self, size: usize) -> bool {
        2 * size >= self.set.primitives
    }
}
