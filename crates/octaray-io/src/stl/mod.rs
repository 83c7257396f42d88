//! STL, binary and ASCII. Triangles keep their own three vertices, and facet normals are ignored.

mod colors;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use self::colors::Convention;
use crate::cursor::Cursor;
use crate::draft::Draft;
use crate::error::Parsed;
use crate::loader::Loader;
use crate::source::{PIECE, Source};
use crate::{ErrorKind, Mesh, Place, input, limits};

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

/// Whether records fill a file of this `length` with this `head`: as many as it declares, or else
/// ones that look like triangles.
pub(crate) fn has_binary_length(head: &[u8], length: usize) -> bool {
    let ((first, _), Some(declared)) = (records(head), declared_count(head)) else {
        return false;
    };
    let starts_well = || !first.is_empty() && first.iter().take(32).all(is_plausible);
    (length - HEADER).is_multiple_of(RECORD)
        && (declared == (length - HEADER) / RECORD || starts_well())
}

fn corners(record: &Record) -> [[f32; 3]; 3] {
    let corners: [[[u8; 4]; 3]; 3] = bytemuck::pod_read_unaligned(&record[12..48]);
    corners.map(|corner| corner.map(f32::from_le_bytes))
}

fn color_code(record: &Record) -> u16 {
    u16::from_le_bytes([record[48], record[49]])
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
fn is_miscounted(declared: usize, bytes: &[u8]) -> bool {
    let (records, tail) = records(bytes);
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

pub(crate) fn read(source: &Source, loader: &mut Loader) -> Parsed<Draft> {
    // Many binary files begin with `solid` too, so the length tells, or failing that, what follows.
    let head = source.read(0..1 << 12)?;
    if !has_binary_length(&head, source.len()) {
        let text = input::ascii_compatible(&head);
        let text = &text[..text.len().min(1024)];
        let says = |word: &[u8]| text.windows(word.len()).any(|w| w.eq_ignore_ascii_case(word));
        if !text.contains(&0) || (says(b"facet") && says(b"vertex")) {
            return read_ascii(&source.ascii_compatible()?, loader);
        }
    }
    read_binary(source, &head, loader)
}

fn read_binary(source: &Source, head: &[u8], loader: &mut Loader) -> Parsed<Draft> {
    let truncated =
        |text: String| ErrorKind::Truncated(text).at(Place::Offset(source.len() as u64));
    let declared = declared_count(head).ok_or_else(|| truncated("it ends in its header".into()))?;
    let (held, tail) = ((source.len() - HEADER) / RECORD, (source.len() - HEADER) % RECORD);
    let count = if declared == 0 && tail == 0 {
        // Programs that write to a stream cannot go back to fill in the count.
        held
    } else if declared != held && is_miscounted(declared, &source.whole()?) {
        let count = held;
        let doubt = if declared > count { ", though it may be truncated" } else { "" };
        loader.warn(format!(
            "the header declares {declared} triangles, but {count} fill the file; those are read{doubt}"
        ));
        count
    } else {
        declared
    };
    if count > held {
        return Err(truncated(format!(
            "it holds {held} of the {count} triangles that its header declares"
        )));
    }
    if count < held {
        let end = HEADER + count * RECORD;
        loader.warn(format!(
            "data from byte {end} on is ignored, as the header declares only {count} triangles"
        ));
    }
    limits::check_elements(3 * count, "vertices")?;
    loader.afford(count, size_of::<[[f32; 3]; 3]>() * count)?;

    const RUN: usize = PIECE / RECORD;
    let (mut positions, mut triangles) = (vec![[0.0; 3]; 3 * count], vec![[0; 3]; count]);
    let (runs, progress) = (positions.as_chunks_mut().0.chunks_mut(RUN), loader.progress);
    let usual = records(head).0.first().map_or(0, color_code);
    let codes =
        progress.each(runs.zip(triangles.chunks_mut(RUN)), |run, (positions, triangles)| {
            let start = HEADER + run * RUN * RECORD;
            let bytes = source.read(start..start + triangles.len() * RECORD)?;
            positions
                .iter_mut()
                .zip(bytes.as_chunks().0)
                .for_each(|(own, record)| *own = corners(record));
            for (triangle, first) in triangles.iter_mut().zip((3 * RUN * run..).step_by(3)) {
                *triangle = [0, 1, 2].map(|corner| first as u32 + corner);
            }
            // A run that has only the usual code keeps one.
            let codes = bytes.as_chunks().0.iter().map(color_code);
            Ok(if codes.clone().all(|code| code == usual) { vec![usual] } else { codes.collect() })
        })?;
    let convention = Convention::of(&head[..HEADER - 4]);
    let mut colors = None;
    if convention.sees_colors(codes.iter().flatten().copied()) {
        loader.afford(count, (size_of::<[[f32; 3]; 3]>() + size_of::<[f32; 4]>()) * count)?;
        let all = codes.iter().flat_map(|run| run.iter().copied().cycle().take(RUN));
        colors = Some(convention.colors(&Vec::from_iter(all.take(count))));
    }
    Ok(Draft { mesh: Mesh { positions, triangles, colors, ..Mesh::default() }, ..Draft::default() })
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

/// How far ASCII has been read.
#[derive(Default)]
struct Text {
    draft: Draft,
    corners: Vec<u32>,
    in_solid: bool,
    in_facet: bool,
    /// The word `vertex` has come, and its numbers have not.
    in_vertex: bool,
}

fn read_ascii(source: &Source, loader: &mut Loader) -> Parsed<Draft> {
    let mut text = Text::default();
    for range @ Range { start, end } in source.pieces(0)? {
        let piece = source.read(range)?;
        text.read(Cursor::new(&piece), end == source.len(), loader)
            .map_err(|fault| source.locate(start, fault))?;
        loader.progress.report(end as f32 / source.len() as f32);
        if start == 0 && end < source.len() {
            // Nothing declares the count, so the first piece has to tell.
            let triangles = text.draft.mesh.triangles.len() * source.len().div_ceil(end);
            loader.afford(triangles, 2 * size_of::<[[f64; 3]; 3]>() * triangles)?;
        }
    }
    if text.in_solid {
        loader.warn("the last solid has no `endsolid`, so the file may be truncated");
    }
    Ok(text.draft)
}

impl Text {
    fn read(&mut self, mut cursor: Cursor, is_last: bool, loader: &mut Loader) -> Parsed<()> {
        let Text { draft, corners, in_solid, in_facet, in_vertex } = self;
        while cursor.seek_word() || (*in_vertex && is_last) {
            if std::mem::take(in_vertex) {
                corners.push(draft.mesh.wide_positions.len() as u32);
                draft.mesh.wide_positions.push(cursor.reals()?);
                continue;
            }
            let start = cursor;
            match Keyword::take(&mut cursor) {
                Keyword::Vertex => (*in_vertex, *in_facet) = (true, true),
                // The values are often missing or not numbers, so all up to `outer` or `vertex` goes.
                Keyword::Normal => {
                    while { cursor }.word().first().is_some_and(|letter| !b"oOvV".contains(letter))
                    {
                        cursor.word();
                    }
                }
                keyword @ (Keyword::Structure | Keyword::EndFacet) => {
                    match corners.len() {
                        0 => {}
                        1 | 2 => return Err(start.invalid("a facet has fewer than three vertices")),
                        _ => draft.push_face(corners),
                    }
                    corners.clear();
                    *in_facet = matches!(keyword, Keyword::Structure);
                }
                keyword @ (Keyword::Solid | Keyword::EndSolid) if corners.is_empty() => {
                    (*in_solid, *in_facet) = (matches!(keyword, Keyword::Solid), false);
                    skip_name(&mut cursor);
                }
                Keyword::Color => cursor.next_line(),
                _ if *in_solid && cursor.is_done() => *in_facet = true,
                _ if *in_solid || *in_facet || draft.mesh.triangles.is_empty() => {
                    return Err(
                        start.expected("an STL keyword such as `facet`, `vertex` or `endloop`")
                    );
                }
                _ => loader.warn("text outside any solid is ignored"),
            }
        }
        if *in_facet && is_last {
            return Err(ErrorKind::Truncated("it ends inside a facet".into()).at(cursor.place()));
        }
        Ok(())
    }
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
