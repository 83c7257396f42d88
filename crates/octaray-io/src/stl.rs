//! STL, binary and ASCII. Triangles keep their own three vertices, and facet normals are ignored.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::cursor::Cursor;
use crate::draft::Draft;
use crate::error::Parsed;
use crate::loader::Loader;
use crate::{ErrorKind, Place, input, limits};

const HEADER: usize = 84;
const RECORD: usize = 50;
/// A file of 5 GB. Four letters or spaces in place of the count read as more.
const LARGEST_SANE_COUNT: usize = 100_000_000;

type Record = [u8; RECORD];

fn declared_count(bytes: &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(HEADER - 4..)?.first_chunk()?) as usize)
}

/// The whole records after the header, and the bytes that are left over.
fn records(bytes: &[u8]) -> (&[Record], &[u8]) {
    bytes.get(HEADER..).unwrap_or_default().as_chunks()
}

/// Whether records fill the file: as many as it declares, or else ones that look like triangles.
pub(crate) fn has_binary_length(bytes: &[u8]) -> bool {
    let ((records, tail), Some(declared)) = (records(bytes), declared_count(bytes)) else {
        return false;
    };
    let starts_well = || !records.is_empty() && records.iter().take(32).all(is_plausible);
    tail.is_empty() && (declared == records.len() || starts_well())
}

fn corners(record: &Record) -> [[f32; 3]; 3] {
    let corners: [[[u8; 4]; 3]; 3] = bytemuck::pod_read_unaligned(&record[12..48]);
    corners.map(|corner| corner.map(f32::from_le_bytes))
}

/// Tells a triangle from text, padding and noise, whose floats spread over all exponents.
fn is_plausible(record: &Record) -> bool {
    let is_modest = |x: &f32| *x == 0.0 || (1e-20..1e12).contains(&x.abs());
    let is_text = record.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    let corners @ [a, b, c] = corners(record);
    !is_text && (a != b || b != c) && corners.as_flattened().iter().all(is_modest)
}

/// Whether each edge is run along as often in one direction as in the other, so that hashes cancel.
fn is_closed(records: &[Record]) -> bool {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let edges = records.iter().flat_map(|record| {
        // Adding zero takes the sign from a zero.
        let [a, b, c] = corners(record).map(|corner| corner.map(|x| (x + 0.0).to_bits()));
        [(a, b), (b, c), (c, a)]
    });
    let turn = |(a, b)| hasher.hash_one((a, b)).wrapping_sub(hasher.hash_one((b, a)));
    edges.map(turn).fold(0, u64::wrapping_add) == 0
}

/// Whether the records are the whole mesh, although the header declares another number of them.
fn is_miscounted(declared: usize, records: &[Record], tail: &[u8]) -> bool {
    let mostly_triangles = |records: &[Record]| {
        2 * records.iter().filter(|record| is_plausible(record)).count() > records.len()
    };
    match records.get(declared..) {
        Some(surplus) => tail.trim_ascii().is_empty() && mostly_triangles(surplus),
        // One cut in fifty also falls between two records, but it leaves a hole and a sane count.
        None => {
            let is_swapped = (declared as u32).swap_bytes() as usize == records.len();
            tail.is_empty()
                && mostly_triangles(records)
                && (declared > LARGEST_SANE_COUNT || is_swapped || is_closed(records))
        }
    }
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
        declared_count(bytes).ok_or_else(|| truncated("it ends in its header".into()))?;
    let (records, tail) = records(bytes);
    let count = if declared == 0 && tail.is_empty() {
        // Programs that write to a stream cannot go back to fill in the count.
        records.len()
    } else if is_miscounted(declared, records, tail) {
        let count = records.len();
        let doubt = if declared > count { ", though it may be truncated" } else { "" };
        loader.warn(format!(
            "the header declares {declared} triangles, but {count} fill the file; those are read{doubt}"
        ));
        count
    } else {
        declared
    };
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
        draft.mesh.positions.extend(corners(record));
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
