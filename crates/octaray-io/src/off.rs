//! The text forms of OFF, as the Geomview manual defines them: `[ST][C][N][4][n]OFF`.

use crate::cursor::Cursor;
use crate::draft::{Draft, wrong_index};
use crate::error::Parsed;
use crate::loader::Loader;
use crate::source::Source;
use crate::{Attribute, ErrorKind, color, input};

/// What the letters before `OFF` announce.
#[derive(Default)]
struct Keyword {
    texcoords: bool,
    colors: bool,
    normals: bool,
    homogeneous: bool,
    /// Whether the number of dimensions comes before the counts.
    dimensions: bool,
    length: usize,
}

impl Keyword {
    /// ModelNet's files have no space between the keyword and the first count.
    fn parse(word: &[u8]) -> Option<Keyword> {
        let at = word.windows(3).position(|letters| letters.eq_ignore_ascii_case(b"off"))?;
        let (prefix, suffix) = (&word[..at], &word[at + 3..]);
        let has = |letters: &[u8]| prefix.iter().any(|letter| letters.contains(letter));
        // `nOFF` and `NOFF` differ only in case. A keyword all in lower case means the common one.
        let dimensions = has(b"n") && word[at] == b'O';
        let valid = prefix.iter().all(|letter| b"STCN4stcn".contains(letter))
            && suffix.first().is_none_or(|next| next.is_ascii_digit() || *next == b'#');
        valid.then(|| Keyword {
            texcoords: has(b"Ss"),
            colors: has(b"Cc"),
            normals: has(b"N") || (has(b"n") && !dimensions),
            homogeneous: has(b"4"),
            dimensions,
            length: at + 3,
        })
    }

    /// Takes the keyword, which is optional and may follow Geomview's braces and appearance.
    fn take(cursor: &mut Cursor) -> Parsed<Keyword> {
        cursor.seek_word();
        let start = *cursor;
        if { start }.count().is_ok() {
            return Ok(Keyword::default());
        }
        while cursor.seek_word() {
            while cursor.eat(b'{') || cursor.eat(b'=') {}
            cursor.more();
            if let Some(keyword) = Keyword::parse({ *cursor }.word()) {
                cursor.advance(keyword.length);
                return Ok(keyword);
            }
            cursor.word();
        }
        Err(start.expected("`OFF`, with which an OFF file begins"))
    }
}

pub(crate) fn is_keyword(word: &[u8]) -> bool {
    Keyword::parse(word).is_some()
}

pub(crate) fn read(source: &Source, loader: &mut Loader) -> Parsed<Draft> {
    let bytes = source.whole()?;
    let text = input::ascii_compatible(&bytes);
    let mut cursor = Cursor::new(&text);
    let keyword = Keyword::take(&mut cursor)?;
    let unsupported =
        |text: &str, at: Cursor| Err(ErrorKind::Unsupported(text.into()).at(at.place()));
    if { cursor }.word().eq_ignore_ascii_case(b"binary") {
        return unsupported("binary OFF is not read; save it as text", cursor);
    }
    let dimensions = if keyword.dimensions { next_count(&mut cursor)? } else { 3 };
    if !(2..=3).contains(&dimensions) {
        return unsupported("only OFF files of two or three dimensions are read", cursor);
    }
    let (vertices, faces) = (next_count(&mut cursor)?, next_count(&mut cursor)?);
    // The number of edges: never used, and sometimes left out or put on a line of its own.
    let mut ahead = cursor;
    if cursor.more() || (!ahead.next_word().is_empty() && !ahead.more()) {
        cursor.next_word();
    }

    // A record takes six bytes or more, whatever the header says. Lists double as they grow.
    let most = text.len() / 6;
    loader.afford(faces.min(most), 2 * size_of::<[f64; 3]>() * vertices.min(most))?;

    let records = vertices.saturating_add(faces);
    let line_per_record = cursor.count_lines(records) == records;
    let mut reader =
        Reader { cursor, length: text.len(), line_per_record, draft: Draft::default() };
    let vertex_colors = reader.vertices(vertices, dimensions, &keyword, loader)?;
    let face_colors = reader.faces(faces, loader)?;
    let Reader { mut cursor, mut draft, .. } = reader;
    draft.mesh.colors = color::choose(vertex_colors, face_colors);
    while cursor.seek_word() && cursor.eat(b'}') {}
    if !cursor.is_done() {
        loader.warn(format!(
            "data from {} on is ignored, as the header does not declare it",
            cursor.place()
        ));
    }
    Ok(draft)
}

fn next_count(cursor: &mut Cursor) -> Parsed<usize> {
    cursor.seek_word();
    cursor.count()
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    length: usize,
    /// Whether there are lines enough for each record to end its own. Colours have no fixed length,
    /// so they are read only then.
    line_per_record: bool,
    draft: Draft,
}

impl Reader<'_> {
    /// The numbers that follow the fixed part of a record.
    fn extras<'v>(&mut self, numbers: &'v mut [f64]) -> Parsed<&'v [f64]> {
        let mut count = 0;
        while self.line_per_record && self.cursor.more() && self.cursor.peek() != Some(b'}') {
            let number = self.cursor.real()?;
            if let Some(slot) = numbers.get_mut(count) {
                *slot = number;
                count += 1;
            }
        }
        Ok(&numbers[..count])
    }

    fn next_real(&mut self) -> Parsed<f64> {
        self.cursor.seek_word();
        self.cursor.real()
    }

    fn vertices(
        &mut self,
        count: usize,
        dimensions: usize,
        keyword: &Keyword,
        loader: &Loader,
    ) -> Parsed<Vec<[f32; 4]>> {
        let (mut normals, mut texcoords, mut colors) = (Vec::new(), Vec::new(), Vec::new());
        // A file short of lines is either truncated or has several plain records on each.
        let reads_extras = self.line_per_record;
        self.line_per_record |= keyword.colors || keyword.texcoords;
        for index in 0..count {
            let mut position = [0.0; 3];
            for coordinate in &mut position[..dimensions] {
                *coordinate = self.next_real()?;
            }
            let weight = if keyword.homogeneous { self.next_real()? } else { 1.0 };
            self.draft.mesh.wide_positions.push(position.map(|coordinate| coordinate / weight));
            if keyword.normals {
                normals.push([
                    self.next_real()? as f32,
                    self.next_real()? as f32,
                    self.next_real()? as f32,
                ]);
            }
            let mut numbers = [0.0; 6];
            let mut extras = self.extras(&mut numbers)?;
            if keyword.texcoords {
                let (others, &[u, v]) = extras.split_last_chunk().unwrap_or((&[], &[0.0; 2]));
                texcoords.push([u as f32, (1.0 - v) as f32]);
                extras = others;
            }
            if keyword.colors && extras.len() >= 3 {
                colors.resize(index, [color::ABSENT; 4]);
                colors.push(color::from_numbers(extras));
            }
            loader.progress.tick(index, self.cursor.offset(), self.length);
        }
        self.line_per_record = reads_extras;
        self.draft.mesh.normals = keyword.normals.then(|| Attribute::per_vertex(normals));
        self.draft
            .mesh
            .texcoords
            .extend(keyword.texcoords.then(|| Attribute::per_vertex(texcoords)));
        Ok(finish_colors(colors, count))
    }

    fn faces(&mut self, count: usize, loader: &Loader) -> Parsed<Vec<[f32; 4]>> {
        if !self.line_per_record && self.looks_colored() {
            let text = "it holds fewer faces than its header declares".into();
            return Err(ErrorKind::Truncated(text).at(self.last_line()));
        }
        let vertices = self.draft.mesh.wide_positions.len();
        let (mut corners, mut colors) = (Vec::new(), Vec::new());
        for index in 0..count {
            corners.clear();
            for _ in 0..next_count(&mut self.cursor)? {
                self.cursor.seek_word();
                match self.cursor.integer()? {
                    corner if (0..vertices as i64).contains(&corner) => corners.push(corner as u32),
                    corner => return Err(self.cursor.invalid(wrong_index(corner, vertices))),
                }
            }
            let first = self.draft.mesh.triangles.len();
            self.draft.push_face(&corners);
            // One number alone is an index into a colour map that the file does not hold.
            if let color @ [_, _, _, ..] = self.extras(&mut [0.0; 4])? {
                colors.resize(first, [color::ABSENT; 4]);
                colors.resize(self.draft.mesh.triangles.len(), color::from_numbers(color));
            }
            loader.progress.tick(index, self.cursor.offset(), self.length);
        }
        Ok(finish_colors(colors, self.draft.mesh.triangles.len()))
    }

    /// Whether the next line is one face and a colour, as opposed to whole faces.
    fn looks_colored(&self) -> bool {
        let mut ahead = self.cursor;
        let Ok(corners) = next_count(&mut ahead) else { return false };
        let words = std::iter::from_fn(|| Some(ahead.word()).filter(|word| !word.is_empty()));
        let after: Vec<_> = words.skip(corners).take(5).collect();
        matches!(after.len(), 1 | 3 | 4) && !(after.len() == 4 && after[0] == b"3")
    }

    fn last_line(&self) -> crate::Place {
        let mut end = self.cursor;
        end.advance(end.rest().len());
        end.place()
    }
}

fn finish_colors(mut colors: Vec<[f32; 4]>, count: usize) -> Vec<[f32; 4]> {
    if !colors.is_empty() {
        colors.resize(count, [color::ABSENT; 4]);
        color::linearize(&mut colors, None);
    }
    colors
}
