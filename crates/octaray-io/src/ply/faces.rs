//! The `face` and `tristrips` elements.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::binary::Binary;
use super::body::Body;
use super::header::{Element, Property};
use crate::draft::{Draft, wrong_index};
use crate::error::{Parsed, invalid};
use crate::loader::Progress;
use crate::scalar::Scalar;
use crate::{Attribute, Indexing, Mesh, color, limits, polygon};

/// What faces carry besides their vertices. Each list is empty or is padded to one entry a triangle.
#[derive(Default)]
pub(super) struct Faces {
    vertices: usize,
    colors: Vec<[f32; 4]>,
    texture_numbers: Vec<u32>,
    /// Not by triangle. The first entry serves corners that have none.
    texcoords: Vec<[f32; 2]>,
    texcoord_indices: Vec<[u32; 3]>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Corners(Scalar),
    Texcoords(Scalar),
    TextureNumber,
    Color(usize),
    Unused,
}

fn roles(element: &Element) -> Parsed<Vec<Role>> {
    let named = |p: &Property| p.list.is_some() && p.name.starts_with(b"vertex_ind");
    let corners = element.properties.iter().position(named);
    let corners = corners.or_else(|| {
        element.properties.iter().position(|p| p.list.is_some() && !p.scalar.is_real())
    });
    let corners = corners.ok_or_else(|| invalid("the header gives it no `vertex_indices` list"))?;
    let role = |(place, property): (usize, &Property)| match (property.list, &property.name[..]) {
        (Some(length), _) if place == corners => Role::Corners(length),
        (Some(length), b"texcoord") => Role::Texcoords(length),
        (None, b"texnumber") => Role::TextureNumber,
        _ => property.channel().map_or(Role::Unused, Role::Color),
    };
    Ok(element.properties.iter().enumerate().map(role).collect())
}

/// The bytes of a triangle in the usual binary layout: a count, and three indices.
const PLAIN: usize = 13;

/// How many of the faces the rest of the file has room for, as a triangle takes at least four bytes.
pub(super) fn most_triangles<'a>(element: &Element, body: &impl Body<'a>) -> usize {
    let (done, total) = body.extent();
    body.capacity(element).min((total - done) / 4)
}

impl Faces {
    pub(super) fn new(vertices: usize) -> Faces {
        Faces { vertices, texcoords: vec![[0.0; 2]], ..Faces::default() }
    }

    #[inline]
    fn check<'a>(&self, index: f64, body: &impl Body<'a>) -> Parsed<u32> {
        if f64::from(index as u32) != index || index as usize >= self.vertices {
            return Err(body.invalid(wrong_index(index, self.vertices)));
        }
        Ok(index as u32)
    }

    pub(super) fn read<'a>(
        &mut self,
        element: &Element,
        body: &mut impl Body<'a>,
        draft: &mut Draft,
        progress: Progress,
    ) -> Parsed<()> {
        let roles = roles(element)?;
        let (has_color, has_number) = (element.has_color(), roles.contains(&Role::TextureNumber));
        let plain = roles == [Role::Corners(Scalar::U8)]
            && matches!(element.properties[0].scalar, Scalar::I32 | Scalar::U32)
            && body.binary().is_some_and(|body| !body.big_endian);
        let (first_triangle, mut record) = (draft.mesh.triangles.len(), 0);
        if let Some(body) = body.binary().filter(|_| plain && first_triangle == 0) {
            draft.mesh.triangles = self.take_triangles(element.count, body, progress)?;
            record = draft.mesh.triangles.len();
        }
        draft
            .mesh
            .triangles
            .reserve_exact(most_triangles(element, body).min(element.count - record));

        let (mut corners, mut texcoords, mut colors) = (Vec::new(), Vec::new(), Vec::new());
        let (mut rgba, mut number) = ([color::ABSENT; 4], 0);
        while record < element.count {
            if let Some(body) = body.binary().filter(|_| plain) {
                let mut push =
                    |record: &_| self.triangle(record).map(|own| draft.mesh.triangles.push(own));
                let run =
                    body.take_records(element.count - record, |record| push(record).is_some())?;
                if run > 0 {
                    record += run;
                    body.tick(record - 1, progress);
                    continue;
                }
            }
            corners.clear();
            texcoords.clear();
            for (property, &role) in element.properties.iter().zip(&roles) {
                match role {
                    Role::Corners(length) => {
                        for _ in 0..body.list_length(length)? {
                            corners.push(self.check(body.value(property.scalar)?, body)?);
                        }
                    }
                    Role::Texcoords(length) => {
                        for _ in 0..body.list_length(length)? {
                            texcoords.push(body.value(property.scalar)? as f32);
                        }
                    }
                    Role::TextureNumber => number = body.value(property.scalar)? as i64 as u32,
                    Role::Color(channel) => rgba[channel] = body.value(property.scalar)? as f32,
                    Role::Unused => body.skip(property)?,
                }
            }
            body.end_record();
            body.tick(record, progress);
            record += 1;

            if !texcoords.is_empty() && texcoords.len() == 2 * corners.len() {
                self.push_texcoords(&texcoords, draft.mesh.triangles.len())?;
            }
            draft.push_face(&corners);
            if has_color {
                colors.resize(draft.mesh.triangles.len() - first_triangle, rgba);
            }
            if has_number {
                self.texture_numbers.resize(draft.mesh.triangles.len(), number);
            }
        }
        if has_color {
            color::linearize(&mut colors, element.color_scale());
            self.colors.resize(first_triangle, [1.0; 4]);
            self.colors.append(&mut colors);
        }
        Ok(())
    }

    /// A face in the usual binary layout, if it is a valid triangle.
    #[inline]
    fn triangle(&self, &[length, indices @ ..]: &[u8; PLAIN]) -> Option<[u32; 3]> {
        // Past this, a signed index is negative.
        let vertices = self.vertices.min(1 << 31) as u32;
        let triangle = bytemuck::cast::<_, [[u8; 4]; 3]>(indices).map(u32::from_le_bytes);
        (length == 3 && triangle.iter().all(|&index| index < vertices)).then_some(triangle)
    }

    /// Takes up to `most` such faces on all threads, as far as they come without another between.
    fn take_triangles(
        &self,
        most: usize,
        body: &mut Binary,
        progress: Progress,
    ) -> Parsed<Vec<[u32; 3]>> {
        let ((done, total), run) = (body.extent(), Binary::run_of(PLAIN));
        let mut triangles = vec![[0; 3]; most.min((total - done) / PLAIN)];
        // What comes after another face is not where it is looked for.
        let end = AtomicUsize::new(triangles.len());
        body.each_run(
            (PLAIN, triangles.chunks_mut(run).zip((0..).step_by(run))),
            progress,
            |body, (own, first)| {
                if first < end.load(Relaxed) {
                    let (count, mut slots) = (own.len(), own.iter_mut());
                    let taken = body.take_records(count, |record| {
                        self.triangle(record)
                            .zip(slots.next())
                            .map(|(own, slot)| *slot = own)
                            .is_some()
                    })?;
                    end.fetch_min(if taken < count { first + taken } else { usize::MAX }, Relaxed);
                }
                Ok(())
            },
        )?;
        triangles.truncate(end.into_inner());
        body.advance(PLAIN * triangles.len())?;
        Ok(triangles)
    }

    fn push_texcoords(&mut self, numbers: &[f32], first_triangle: usize) -> Parsed<()> {
        let first = self.texcoords.len() as u32;
        self.texcoords.extend(numbers.as_chunks().0.iter().map(|&[u, v]| [u, 1.0 - v]));
        limits::check_elements(self.texcoords.len(), "texture coordinates")?;
        self.texcoord_indices.resize(first_triangle, [0; 3]);
        self.texcoord_indices
            .extend((first + 2..self.texcoords.len() as u32).map(|last| [first, last - 1, last]));
        Ok(())
    }

    /// Reads strips, in which -1 starts a new one.
    pub(super) fn read_strips<'a>(
        &self,
        element: &Element,
        body: &mut impl Body<'a>,
        draft: &mut Draft,
    ) -> Parsed<()> {
        let roles = roles(element)?;
        let mut strip = Vec::new();
        for _ in 0..element.count {
            for (property, &role) in element.properties.iter().zip(&roles) {
                let Role::Corners(length) = role else {
                    body.skip(property)?;
                    continue;
                };
                strip.clear();
                for _ in 0..body.list_length(length)? {
                    let index = body.value(property.scalar)?;
                    if index == -1.0 || index == f64::from(u32::MAX) {
                        strip.clear();
                        continue;
                    }
                    strip.push(self.check(index, body)?);
                    if let Some(i) = strip.len().checked_sub(3) {
                        draft
                            .mesh
                            .triangles
                            .push(polygon::strip_triangle(i).map(|place| strip[place]));
                    }
                }
            }
            body.end_record();
        }
        Ok(())
    }

    /// Gives the mesh its texture coordinates, and returns the colours and texture numbers.
    pub(super) fn finish(mut self, mesh: &mut Mesh) -> (Vec<[f32; 4]>, Vec<u32>) {
        if !self.texcoord_indices.is_empty() {
            self.texcoord_indices.resize(mesh.triangles.len(), [0; 3]);
            mesh.texcoords = vec![Attribute {
                values: self.texcoords,
                indexing: Indexing::PerCorner(self.texcoord_indices),
            }];
        }
        if !self.colors.is_empty() {
            self.colors.resize(mesh.triangles.len(), [1.0; 4]);
        }
        (self.colors, self.texture_numbers)
    }
}
