//! Triangles as they are given: positions, and three indices each.

use std::ops::Deref;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use bytemuck::Pod;
use glam::{DVec3, Vec3};
use octaray_bvh::{Buffer, parallel_map};
use octaray_kernel::Label;

use super::{CHUNK, LeftOut, triangles};
use crate::{Aabb, Error};

/// An array of ours, or of the user's.
type Shared<T> = Arc<dyn Deref<Target = [T]> + Send + Sync + RefUnwindSafe>;

/// None if the triangles take the positions in turn, as those of an STL file do.
type Indices = Option<Shared<[u32; 3]>>;

/// A mesh whose indices are all in range.
pub(super) struct Indexed {
    positions: Shared<[f32; 3]>,
    /// The positions before they were rounded, if they were given in `f64`.
    pub unrounded: Option<Buffer<[f64; 3]>>,
    indices: Indices,
}

/// The same, borrowed.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub positions: &'a [[f32; 3]],
    /// Empty if the triangles take the positions in turn.
    indices: &'a [[u32; 3]],
    /// The number of triangles.
    pub count: usize,
}

/// The lowest index that some triangles use and one past the highest, if all name a vertex.
fn span(vertices: usize, triangles: &[[u32; 3]]) -> Result<(u32, usize), Error> {
    Error::check_count("triangles", triangles.len())?;
    let join = |a: (u32, u32), b: (u32, u32)| (a.0.min(b.0), a.1.max(b.1));
    let extremes = |triangles: &[[u32; 3]]| {
        triangles.as_flattened().iter().map(|&index| (index, index)).fold((u32::MAX, 0), join)
    };
    let chunks = parallel_map(triangles.chunks(CHUNK), extremes);
    match chunks.into_iter().reduce(join) {
        None => Ok((0, 0)),
        Some((low, high)) if (high as usize) < vertices => Ok((low, high as usize + 1)),
        Some(_) => {
            let highest = triangles.iter().map(|&[a, b, c]| a.max(b).max(c)).enumerate();
            let mut wrong = highest.filter(|&(_, index)| index as usize >= vertices);
            let (triangle, index) = wrong.next().unwrap_or_default();
            Err(Error::IndexOutOfRange { triangle, index, vertices })
        }
    }
}

/// What a function makes of each index.
pub(super) fn tabulate<T: Pod + Send>(
    length: usize,
    item: impl Fn(usize) -> T + Sync,
) -> Result<Buffer<T>, Error> {
    Error::check_memory(length * size_of::<T>())?;
    let mut buffer = Buffer::zeroed(length);
    parallel_map(buffer.chunks_mut(CHUNK).enumerate(), |(index, chunk)| {
        chunk.iter_mut().zip(index * CHUNK..).for_each(|(slot, index)| *slot = item(index));
    });
    Ok(buffer)
}

/// The vertices of a triangle that shares none.
#[inline(always)]
fn in_turn(triangle: usize) -> [u32; 3] {
    [0, 1, 2].map(|corner| 3 * triangle as u32 + corner)
}

/// Whether the triangles take all the vertices in turn.
fn are_in_turn(vertices: usize, triangles: &[[u32; 3]]) -> bool {
    let in_chunk = |(chunk, first): (&[[u32; 3]], usize)| {
        chunk.iter().zip(first..).all(|(&own, triangle)| own == in_turn(triangle))
    };
    vertices == 3 * triangles.len()
        && !parallel_map(triangles.chunks(CHUNK).zip((0..).step_by(CHUNK)), in_chunk)
            .contains(&false)
}

/// A copy of a mesh. The parts of a model often share one long list of positions, so it takes no
/// more of them than its triangles have corners.
fn copy<T: Pod + Send + Sync>(
    positions: &[T],
    triangles: &[[u32; 3]],
) -> Result<(Buffer<T>, Indices), Error> {
    let ((low, end), corners) = (span(positions.len(), triangles)?, triangles.as_flattened());
    let used = &positions[low as usize..end];
    if used.len() >= corners.len() {
        return Ok((tabulate(corners.len(), |i| positions[corners[i] as usize])?, None));
    }
    let rebased =
        tabulate(triangles.len(), |triangle| triangles[triangle].map(|index| index - low))?;
    Ok((tabulate(used.len(), |index| used[index])?, Some(Arc::new(rebased))))
}

impl Indexed {
    pub fn new(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        let (positions, indices) = copy(positions, triangles)?;
        Ok(Self { positions: Arc::new(positions), unrounded: None, indices })
    }

    pub fn from_f64(positions: &[[f64; 3]], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        let (unrounded, indices) = copy(positions, triangles)?;
        let positions = tabulate(unrounded.len(), |index| unrounded[index].map(|x| x as f32))?;
        Ok(Self { positions: Arc::new(positions), unrounded: Some(unrounded), indices })
    }

    pub fn shared(
        positions: Arc<Vec<[f32; 3]>>,
        triangles: Arc<Vec<[u32; 3]>>,
    ) -> Result<Self, Error> {
        // Each merged copy would repeat the positions that no triangle uses.
        let (low, end) = span(positions.len(), &triangles)?;
        if positions.len() > (2 * (end - low as usize)).min(3 * triangles.len()) {
            return Self::new(&positions, &triangles);
        }
        let indices = (!are_in_turn(positions.len(), &triangles)).then_some(triangles as Shared<_>);
        Ok(Self { positions, unrounded: None, indices })
    }

    /// Three corners for each triangle.
    pub fn of_corners(positions: Buffer<[f32; 3]>) -> Self {
        Self { positions: Arc::new(positions), unrounded: None, indices: None }
    }

    #[inline]
    pub fn view(&self) -> View<'_> {
        let (positions, indices) = (&**self.positions, self.indices.as_deref().map(Deref::deref));
        let count = indices.map_or(positions.len() / 3, <[_]>::len);
        View { positions, indices: indices.unwrap_or_default(), count }
    }

    /// The position of each vertex, with all the digits that it was given.
    #[inline]
    pub fn exact_positions(&self) -> impl Fn(usize) -> DVec3 {
        let (positions, unrounded) = (self.view().positions, self.unrounded.as_deref());
        move |vertex| match unrounded {
            Some(unrounded) => unrounded[vertex].into(),
            None => Vec3::from(positions[vertex]).into(),
        }
    }

    pub fn bytes(&self) -> usize {
        let View { positions, indices, .. } = self.view();
        size_of_val(positions)
            + size_of_val(indices)
            + self.unrounded.as_deref().map_or(0, size_of_val)
    }
}

impl<'a> View<'a> {
    /// Three corners for each triangle.
    pub fn of_corners(positions: &'a [[f32; 3]]) -> Self {
        Self { positions, indices: &[], count: positions.len() / 3 }
    }

    pub fn new(positions: &'a [[f32; 3]], triangles: &'a [[u32; 3]]) -> Result<Self, Error> {
        span(positions.len(), triangles).map(|_| Self::checked(positions, triangles))
    }

    /// For indices that are known to be in range.
    pub fn checked(positions: &'a [[f32; 3]], indices: &'a [[u32; 3]]) -> Self {
        Self { positions, indices, count: indices.len() }
    }

    #[inline(always)]
    pub fn vertices(&self, primitive: usize) -> [u32; 3] {
        self.indices.get(primitive).copied().unwrap_or_else(|| in_turn(primitive))
    }

    #[inline(always)]
    pub fn corners(&self, primitive: usize) -> [Vec3; 3] {
        let [a, b, c] = self.vertices(primitive);
        [self.position(a), self.position(b), self.position(c)]
    }

    #[inline(always)]
    pub fn position(&self, vertex: u32) -> Vec3 {
        self.positions[vertex as usize].into()
    }

    /// The vertices of the triangle with a [new](Label::new) label, in their order of storage.
    #[inline(always)]
    pub fn turned(&self, label: Label) -> [u32; 3] {
        let (primitive, first) = (label.primitive() as usize, label.place().min(2));
        let turns = [first, if first == 2 { 0 } else { first + 1 }, first.wrapping_sub(1).min(2)];
        match self.indices.get(primitive) {
            Some(vertices) => [vertices[turns[0]], vertices[turns[1]], vertices[turns[2]]],
            None => turns.map(|turn| (3 * primitive + turn) as u32),
        }
    }

    /// The box around the triangles that can be hit, and the counts of the others.
    pub fn survey(self) -> (Aabb, LeftOut) {
        let chunks = parallel_map((0..self.count).step_by(CHUNK), |start| {
            let (mut all, mut left_out) = (Aabb::EMPTY, LeftOut::default());
            for primitive in start..self.count.min(start + CHUNK) {
                let corners = self.corners(primitive);
                match triangles::flaw(corners) {
                    None => all = corners.into_iter().fold(all, Aabb::include),
                    Some(flaw) => left_out.count(flaw),
                }
            }
            (all, left_out)
        });
        let none = (Aabb::EMPTY, LeftOut::default());
        chunks.into_iter().fold(none, |a, b| (a.0.union(b.0), a.1.and(b.1)))
    }
}
