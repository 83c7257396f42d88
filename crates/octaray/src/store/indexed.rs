//! Triangles as they are given: positions, and three indices each.

use bytemuck::Pod;
use glam::{DVec3, Vec3};
use octaray_bvh::{Buffer, parallel_map};
use octaray_kernel::Label;

use super::{CHUNK, LeftOut, triangles};
use crate::{Aabb, Error};

/// A mesh whose indices are all in range.
pub(super) struct Indexed {
    pub positions: Buffer<[f32; 3]>,
    /// The positions before they were rounded, if they were given in `f64`.
    pub unrounded: Option<Buffer<[f64; 3]>>,
    pub triangles: Buffer<[u32; 3]>,
}

/// The same, borrowed.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub positions: &'a [[f32; 3]],
    pub triangles: &'a [[u32; 3]],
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
) -> Buffer<T> {
    let mut buffer = Buffer::zeroed(length);
    parallel_map(buffer.chunks_mut(CHUNK).enumerate(), |(index, chunk)| {
        chunk.iter_mut().zip(index * CHUNK..).for_each(|(slot, index)| *slot = item(index));
    });
    buffer
}

/// A copy of a mesh. The parts of a model often share one long list of positions, so it takes no
/// more of them than its triangles have corners.
fn copy<T: Pod + Send + Sync>(
    positions: &[T],
    triangles: &[[u32; 3]],
) -> Result<(Buffer<T>, Buffer<[u32; 3]>), Error> {
    let ((low, end), corners) = (span(positions.len(), triangles)?, triangles.as_flattened());
    let used = &positions[low as usize..end];
    Ok(if used.len() <= corners.len() {
        let rebased = |triangle: usize| triangles[triangle].map(|index| index - low);
        (tabulate(used.len(), |index| used[index]), tabulate(triangles.len(), rebased))
    } else {
        (tabulate(corners.len(), |i| positions[corners[i] as usize]), in_turn(triangles.len()))
    })
}

/// The indices of triangles that share no vertices.
pub(super) fn in_turn(triangles: usize) -> Buffer<[u32; 3]> {
    tabulate(triangles, |triangle| [0, 1, 2].map(|corner| 3 * triangle as u32 + corner))
}

impl Indexed {
    pub fn new(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        let (positions, triangles) = copy(positions, triangles)?;
        Ok(Self { positions, unrounded: None, triangles })
    }

    pub fn from_f64(positions: &[[f64; 3]], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        let (unrounded, triangles) = copy(positions, triangles)?;
        let positions = tabulate(unrounded.len(), |index| unrounded[index].map(|x| x as f32));
        Ok(Self { positions, unrounded: Some(unrounded), triangles })
    }

    pub fn view(&self) -> View<'_> {
        View { positions: &self.positions, triangles: &self.triangles }
    }

    /// A position with all the digits that it was given.
    #[inline]
    pub fn position(&self, vertex: usize) -> DVec3 {
        match &self.unrounded {
            Some(unrounded) => unrounded[vertex].into(),
            None => Vec3::from(self.positions[vertex]).into(),
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.positions)
            + size_of_val(&*self.triangles)
            + self.unrounded.as_deref().map_or(0, size_of_val)
    }
}

impl<'a> View<'a> {
    pub fn new(positions: &'a [[f32; 3]], triangles: &'a [[u32; 3]]) -> Result<Self, Error> {
        span(positions.len(), triangles).map(|_| Self { positions, triangles })
    }

    #[inline(always)]
    pub fn corners(&self, primitive: usize) -> [Vec3; 3] {
        let [a, b, c] = self.triangles[primitive];
        [self.position(a), self.position(b), self.position(c)]
    }

    #[inline(always)]
    pub fn position(&self, vertex: u32) -> Vec3 {
        self.positions[vertex as usize].into()
    }

    /// The vertices of the triangle with a [new](Label::new) label, in their order of storage.
    #[inline(always)]
    pub fn turned(&self, label: Label) -> [u32; 3] {
        let (vertices, first) = (&self.triangles[label.primitive() as usize], label.place());
        [vertices[first % 3], vertices[(first + 1) % 3], vertices[(first + 2) % 3]]
    }

    /// The box around the triangles that can be hit, and the counts of the others.
    pub fn survey(self) -> (Aabb, LeftOut) {
        let chunks = parallel_map(self.triangles.chunks(CHUNK), |triangles| {
            let (mut all, mut left_out) = (Aabb::EMPTY, LeftOut::default());
            for primitive in 0..triangles.len() {
                let corners = View { triangles, ..self }.corners(primitive);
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
