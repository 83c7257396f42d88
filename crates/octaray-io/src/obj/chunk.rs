//! The statements in one stretch of an OBJ file.

use super::polypaint::Polypaint;
use crate::cursor::Cursor;
use crate::draft::Draft;
use crate::error::{Fault, Parsed};
use crate::{color, polygon};

/// The index of a corner that has no normal or texture coordinate.
pub(super) const NONE: u32 = u32::MAX;

enum Statement {
    Position,
    Texcoord,
    Normal,
    Face,
    UseMaterial,
    Library,
    /// Points, lines, curves and free-form surfaces.
    NotFace,
    Other,
}

impl Statement {
    #[inline]
    fn take(cursor: &mut Cursor) -> Statement {
        let word = cursor.word();
        // Files joined end to end have marks in the middle.
        let word = word.strip_prefix("\u{feff}".as_bytes()).unwrap_or(word);
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
        match word {
            [b'v' | b'V'] => Statement::Position,
            [b'f' | b'F'] => Statement::Face,
            _ if is("vt") => Statement::Texcoord,
            _ if is("vn") => Statement::Normal,
            _ if is("fo") => Statement::Face,
            _ if is("usemtl") => Statement::UseMaterial,
            _ if is("mtllib") => Statement::Library,
            _ if is("p") || is("l") || is("curv") || is("surf") => Statement::NotFace,
            _ => Statement::Other,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub(super) positions: usize,
    pub(super) texcoords: usize,
    pub(super) normals: usize,
    /// About so many: faces are taken to be like the first of their chunk, up to four corners.
    pub(super) triangles: usize,
}

impl Counts {
    pub(super) fn of(mut cursor: Cursor) -> Counts {
        let (mut counts, mut each) = (Counts::default(), None);
        while !cursor.is_done() {
            match Statement::take(&mut cursor) {
                Statement::Position => counts.positions += 1,
                Statement::Texcoord => counts.texcoords += 1,
                Statement::Normal => counts.normals += 1,
                Statement::Face => {
                    let words =
                        std::iter::from_fn(|| Some(cursor.word()).filter(|word| !word.is_empty()));
                    counts.triangles += *each.get_or_insert_with(|| words.count().clamp(3, 4) - 2);
                }
                _ => {}
            }
            cursor.next_line();
        }
        counts
    }
}

impl std::ops::Add for Counts {
    type Output = Counts;

    fn add(self, other: Counts) -> Counts {
        Counts {
            positions: self.positions + other.positions,
            texcoords: self.texcoords + other.texcoords,
            normals: self.normals + other.normals,
            triangles: self.triangles + other.triangles,
        }
    }
}

/// Indices count through the whole file, and places of triangles through the chunk. The lists of
/// colours and of indices end at the last vertex or triangle that has any.
#[derive(Default)]
pub(super) struct Chunk {
    pub(super) draft: Draft,
    pub(super) colors: Vec<[f32; 4]>,
    pub(super) polypaint: Polypaint,
    pub(super) texcoords: Vec<[f32; 2]>,
    pub(super) normals: Vec<[f32; 3]>,
    pub(super) texcoord_indices: Vec<[u32; 3]>,
    pub(super) normal_indices: Vec<[u32; 3]>,
    /// What follows each `mtllib`.
    pub(super) libraries: Vec<Vec<u8>>,
    /// The first triangle and the name of each `usemtl`.
    pub(super) uses: Vec<(usize, Vec<u8>)>,
}

/// The indices at the corners of one face.
#[derive(Default)]
struct Corners {
    positions: Vec<u32>,
    texcoords: Vec<u32>,
    normals: Vec<u32>,
}

impl Chunk {
    /// `before` counts the statements ahead of this chunk, and `total` those of the file.
    pub(super) fn parse(mut cursor: Cursor, before: Counts, total: Counts) -> Parsed<Chunk> {
        let mut chunk = Chunk::default();
        let mut corners = Corners::default();
        while !cursor.is_done() {
            match Statement::take(&mut cursor) {
                Statement::Position => chunk.position(&mut cursor)?,
                Statement::Texcoord => {
                    let u = cursor.real()?;
                    let v = if cursor.more() { cursor.real()? } else { 0.0 };
                    chunk.texcoords.push([u as f32, (1.0 - v) as f32]);
                }
                Statement::Normal => chunk.normals.push(cursor.reals()?.map(|value| value as f32)),
                Statement::Face => chunk.face(&mut cursor, &mut corners, &before, &total)?,
                Statement::UseMaterial => {
                    chunk.uses.push((chunk.draft.mesh.triangles.len(), cursor.name().to_vec()))
                }
                Statement::Library => chunk.libraries.push(cursor.name().to_vec()),
                Statement::NotFace => chunk.draft.skipped += 1,
                Statement::Other if cursor.rest().starts_with(b"#MRGB ") => {
                    let vertices = before.positions + chunk.draft.mesh.wide_positions.len();
                    chunk.polypaint.read(vertices, cursor.rest_of_line()[5..].trim_ascii());
                }
                Statement::Other => {}
            }
            cursor.next_line();
        }
        Ok(chunk)
    }

    #[inline]
    fn position(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let position = cursor.reals()?;
        // One more number is a weight for curves. Three or four are a colour.
        if let rgba @ [_, _, _, ..] = cursor.remaining_reals(&mut [0.0; 4])? {
            self.colors.resize(self.draft.mesh.wide_positions.len(), [color::ABSENT; 4]);
            self.colors.push(color::from_numbers(rgba));
        }
        self.draft.mesh.wide_positions.push(position);
        Ok(())
    }

    #[inline]
    fn face(
        &mut self,
        cursor: &mut Cursor,
        corners: &mut Corners,
        before: &Counts,
        total: &Counts,
    ) -> Parsed<()> {
        let positions = List {
            name: "vertex",
            seen: before.positions + self.draft.mesh.wide_positions.len(),
            total: total.positions,
        };
        let texcoords = List {
            name: "texture coordinate",
            seen: before.texcoords + self.texcoords.len(),
            total: total.texcoords,
        };
        let normals = List {
            name: "normal",
            seen: before.normals + self.normals.len(),
            total: total.normals,
        };
        corners.positions.clear();
        corners.texcoords.clear();
        corners.normals.clear();
        while cursor.more() {
            let start = *cursor;
            let malformed = || start.expected("a corner such as `7`, `7/2` or `7/2/5`");
            let place = corners.positions.len();
            corners
                .positions
                .push(positions.resolve(cursor.digits().ok_or_else(malformed)?, cursor)?);
            for (list, indices) in
                [(&texcoords, &mut corners.texcoords), (&normals, &mut corners.normals)]
            {
                if !cursor.eat(b'/') {
                    break;
                }
                // Exporters write 0 for none, and keep the indices of lists that they leave out.
                if let Some(index) = cursor.digits().filter(|&index| index != 0 && list.total > 0) {
                    indices.resize(place, NONE);
                    indices.push(list.resolve(index, cursor)?);
                }
            }
            if !cursor.at_word_end() {
                return Err(malformed());
            }
        }
        if corners.positions.len() < 3 && cursor.is_done() {
            return Err(cursor.expected("a corner"));
        }
        for (indices, triangles) in [
            (&mut corners.texcoords, &mut self.texcoord_indices),
            (&mut corners.normals, &mut self.normal_indices),
        ] {
            if !indices.is_empty() {
                indices.resize(corners.positions.len(), NONE);
                triangles.resize(self.draft.mesh.triangles.len(), [NONE; 3]);
                polygon::push_fan(triangles, indices);
            }
        }
        self.draft.push_face(&corners.positions);
        Ok(())
    }
}

/// One of the three lists that faces index.
struct List {
    name: &'static str,
    /// Its entries ahead of the face, from which a negative index counts back.
    seen: usize,
    total: usize,
}

impl List {
    #[inline]
    fn resolve(&self, index: i64, cursor: &Cursor) -> Parsed<u32> {
        let resolved = if index < 0 { self.seen as i64 + index } else { index - 1 };
        if (resolved as u64) < self.total as u64 {
            Ok(resolved as u32)
        } else {
            Err(self.out_of_range(index, cursor))
        }
    }

    #[cold]
    fn out_of_range(&self, index: i64, cursor: &Cursor) -> Fault {
        let why = match index {
            ..0 => format!("only {} come before it", self.seen),
            0 => "OBJ counts from 1".into(),
            1.. => format!("the file has {}", self.total),
        };
        cursor.invalid(format!("{} index {index} is out of range: {why}", self.name))
    }
}
