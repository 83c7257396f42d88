//! STL, binary and ASCII. Triangles keep their own three vertices, and facet normals are ignored.

use crate::cursor::Cursor;
use crate::draft::Draft;
use crate::error::Parsed;
use crate::loader::Loader;
use crate::{ErrorKind, Place, input, limits};

const HEADER: usize = 84;
const RECORD: usize = 50;

fn declared_count(bytes: &[u8]) -> Option<u64> {
    Some(u32::from_le_bytes(*bytes.get(HEADER - 4..)?.first_chunk()?).into())
}

pub(crate) fn has_binary_length(bytes: &[u8]) -> bool {
    declared_count(bytes)
        .is_some_and(|count| HEADER as u64 + count * RECORD as u64 == bytes.len() as u64)
}

pub(crate) fn read(bytes: &[u8], loader: &mut Loader) -> Parsed<Draft> {
    // Many binary files begin with `solid` too, so the length tells, or failing that, what follows.
    if !has_binary_length(bytes) {
        let text = input::ascii_compatible(bytes);
        let head = &text[..text.len().min(1024)];
        let says = |word: &[u8]| head.windows(word.len()).any(|w| w.eq_ignore_ascii_case(word));
        if !head.contains(&0) || (says(b"facet") && says(b"vertex")) {
            return read_ascii(&text, loader);
        }
    }
    read_binary(bytes, loader)
}

fn read_binary(bytes: &[u8], loader: &mut Loader) -> Parsed<Draft> {
    let truncated = |text: String| ErrorKind::Truncated(text).at(Place::Offset(bytes.len() as u64));
    let declared =
        declared_count(bytes).ok_or_else(|| truncated("it ends in its header".into()))? as usize;
    let (records, tail) = bytes[HEADER..].as_chunks::<RECORD>();
    // Programs that write to a stream cannot go back to fill in the count.
    let count = if declared == 0 && tail.is_empty() { records.len() } else { declared };
    if count > records.len() {
        return Err(truncated(format!(
            "it holds {} of the {count} triangles that its header declares",
            records.len()
        )));
    }
    if count < records.len() {
        let end = HEADER + count * RECORD;
        loader.warn(format!(
            "data from byte {end} on is ignored, as the header declares only {count} triangles"
        ));
    }
    limits::check_elements(3 * count, "vertices")?;

    let mut draft = Draft::default();
    draft.mesh.positions.reserve_exact(3 * count);
    for (index, record) in records[..count].iter().enumerate() {
        let corners: [[[u8; 4]; 3]; 3] = bytemuck::pod_read_unaligned(&record[12..48]);
        draft.mesh.positions.extend(corners.map(|corner| corner.map(f32::from_le_bytes)));
        loader.progress.tick(index, index, count);
    }
    draft.mesh.triangles = (0..count as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    Ok(draft)
}

enum Keyword {
    Solid,
    EndSolid,
    /// `facet`, `outer`, `loop` or `endloop`.
    Structure,
    EndFacet,
    Normal,
    Vertex,
    Color,
    Other,
}

impl Keyword {
    fn take(cursor: &mut Cursor) -> Keyword {
        let word = cursor.word();
        // Some files have a space after `end`.
        let ended =
            match word.split_at_checked(3).filter(|(end, _)| end.eq_ignore_ascii_case(b"end")) {
                Some((_, [])) => Some(cursor.word()),
                split => split.map(|(_, rest)| rest),
            };
        let is = |keyword: &str| ended.unwrap_or(word).eq_ignore_ascii_case(keyword.as_bytes());
        match ended {
            None if is("vertex") => Keyword::Vertex,
            None if is("normal") => Keyword::Normal,
            Some(_) if is("facet") => Keyword::EndFacet,
            _ if is("facet") || is("outer") || is("loop") => Keyword::Structure,
            Some(_) if is("solid") => Keyword::EndSolid,
            None if is("solid") => Keyword::Solid,
            None if is("color") => Keyword::Color,
            _ => Keyword::Other,
        }
    }
}

fn read_ascii(text: &[u8], loader: &mut Loader) -> Parsed<Draft> {
    let mut draft = Draft::default();
    let mut cursor = Cursor::new(text);
    let mut corners = Vec::new();
    let (mut in_solid, mut in_facet) = (false, false);
    while cursor.seek_word() {
        let start = cursor;
        match Keyword::take(&mut cursor) {
            Keyword::Vertex => {
                cursor.seek_word();
                corners.push(draft.mesh.wide_positions.len() as u32);
                draft.mesh.wide_positions.push(cursor.reals()?);
                loader.progress.tick(draft.mesh.wide_positions.len(), cursor.offset(), text.len());
                in_facet = true;
            }
            // The values are often missing or not numbers, so all up to `outer` or `vertex` goes.
            Keyword::Normal => {
                while { cursor }.word().first().is_some_and(|letter| !b"oOvV".contains(letter)) {
                    cursor.word();
                }
            }
            keyword @ (Keyword::Structure | Keyword::EndFacet) => {
                match corners.len() {
                    0 => {}
                    1 | 2 => return Err(start.invalid("a facet has fewer than three vertices")),
                    _ => draft.push_face(&corners),
                }
                corners.clear();
                in_facet = matches!(keyword, Keyword::Structure);
            }
            keyword @ (Keyword::Solid | Keyword::EndSolid) if corners.is_empty() => {
                (in_solid, in_facet) = (matches!(keyword, Keyword::Solid), false);
                skip_name(&mut cursor);
            }
            Keyword::Color => cursor.next_line(),
            _ if in_solid && cursor.is_done() => in_facet = true,
            _ if in_solid || in_facet || draft.mesh.triangles.is_empty() => {
                return Err(start.expected("an STL keyword such as `facet`, `vertex` or `endloop`"));
            }
            _ => loader.warn("text outside any solid is ignored"),
        }
    }
    if in_facet {
        return Err(ErrorKind::Truncated("it ends inside a facet".into()).at(cursor.place()));
    }
    if in_solid {
        loader.warn("the last solid has no `endsolid`, so the file may be truncated");
    }
    Ok(draft)
}

/// A name runs to the end of the line, unless the whole file is on that line.
fn skip_name(cursor: &mut Cursor) {
    while cursor.more() {
        let mut ahead = *cursor;
        if ahead.word().eq_ignore_ascii_case(b"facet")
            && ahead.word().eq_ignore_ascii_case(b"normal")
        {
            return;
        }
        cursor.word();
    }
}
