//! Wavefront OBJ.
//!
//! The text is read in chunks, cut at line ends. A first pass counts each chunk's vertices, so that the
//! second can resolve and check every index in parallel.

mod chunk;
mod library;
mod mtl;
mod polypaint;

use std::ops::Range;

use self::chunk::{Chunk, Counts, NONE};
use crate::cursor::Cursor;
use crate::draft::Draft;
use crate::error::{Parsed, invalid};
use crate::loader::Loader;
use crate::polygon::Polygon;
use crate::source::Source;
use crate::{Attribute, Indexing, color, limits};

pub(crate) fn read(source: &Source, loader: &mut Loader) -> Parsed<Draft> {
    let text = source.ascii_compatible()?;
    let pieces = text.pieces(0)?;
    let count = |_, piece: &Range<usize>| Ok(Counts::of(Cursor::new(&text.read(piece.clone())?)));
    let counts = loader.progress.part(0.0..0.2).each(&pieces, count)?;
    let mut total = Counts::default();
    let starts = counts.iter().map(|&counts| {
        let before = total;
        total = total + counts;
        before
    });
    let chunks: Vec<_> = pieces.into_iter().zip(starts).collect();
    limits::check_elements(total.positions.max(total.texcoords).max(total.normals), "vertices")?;
    if total.positions == 0 && text.read(0..1024)?.contains(&0) {
        return Err(invalid(
            "this is not Wavefront OBJ text, which is ASCII, UTF-8, or UTF-16 with a byte-order mark",
        ));
    }

    let attributes = usize::from(total.normals > 0) + usize::from(total.texcoords > 0);
    let values = 24 * total.positions + 12 * total.normals + 8 * total.texcoords;
    loader.afford(total.triangles, values + 12 * attributes * total.triangles)?;

    let mut whole = Chunk::default();
    whole.draft.mesh.wide_positions.reserve_exact(total.positions);
    whole.draft.mesh.triangles.reserve_exact(total.triangles);
    // A few chunks at a time, so that the mesh is never in memory twice.
    for wave in chunks.chunks(8 * rayon::current_num_threads()) {
        let share = |at: usize| 0.2 + 0.8 * at as f32 / text.len() as f32;
        let progress =
            loader.progress.part(share(wave[0].0.start)..share(wave[wave.len() - 1].0.end));
        let parts = progress.each(wave, |_, (piece, before)| {
            Chunk::parse(Cursor::new(&text.read(piece.clone())?), *before, total)
                .map_err(|fault| text.locate(piece.start, fault))
        })?;
        parts.into_iter().for_each(|part| append(&mut whole, part));
    }
    // Indices were checked against the first pass, which does not follow continued lines.
    if (whole.draft.mesh.wide_positions.len(), whole.texcoords.len(), whole.normals.len())
        != (total.positions, total.texcoords, total.normals)
    {
        return Err(invalid(
            "a backslash joins a vertex to the line before it; remove the backslash",
        ));
    }
    Ok(finish(whole, loader))
}

fn append(whole: &mut Chunk, part: Chunk) {
    /// For lists that stay empty until something has a value.
    fn extend_at<T: Copy>(list: &mut Vec<T>, start: usize, more: &[T], filler: T) {
        if !more.is_empty() {
            list.resize(start, filler);
            list.extend_from_slice(more);
        }
    }
    let (vertices, triangles) =
        (whole.draft.mesh.wide_positions.len(), whole.draft.mesh.triangles.len());
    extend_at(&mut whole.colors, vertices, &part.colors, [color::ABSENT; 4]);
    extend_at(&mut whole.texcoord_indices, triangles, &part.texcoord_indices, [NONE; 3]);
    extend_at(&mut whole.normal_indices, triangles, &part.normal_indices, [NONE; 3]);
    whole.polypaint.append(part.polypaint);
    whole.texcoords.extend(part.texcoords);
    whole.normals.extend(part.normals);
    whole.libraries.extend(part.libraries);
    whole.uses.extend(part.uses.into_iter().map(|(first, name)| (triangles + first, name)));

    let (whole, part) = (&mut whole.draft, part.draft);
    whole.mesh.wide_positions.extend(part.mesh.wide_positions);
    whole.mesh.triangles.extend(part.mesh.triangles);
    whole
        .polygons
        .extend(part.polygons.iter().map(|&p| Polygon { first: triangles + p.first, ..p }));
    whole.skipped += part.skipped;
}

fn finish(whole: Chunk, loader: &mut Loader) -> Draft {
    let Chunk { mut draft, mut colors, .. } = whole;
    let mesh = &mut draft.mesh;
    let shares_indices = |indices: &[[u32; 3]], values: usize| {
        values == mesh.wide_positions.len() && indices == mesh.triangles
    };
    let shared = [
        shares_indices(&whole.normal_indices, whole.normals.len()),
        shares_indices(&whole.texcoord_indices, whole.texcoords.len()),
    ];
    mesh.normals = attribute(whole.normals, whole.normal_indices, shared[0], mesh.triangles.len());
    mesh.texcoords.extend(attribute(
        whole.texcoords,
        whole.texcoord_indices,
        shared[1],
        mesh.triangles.len(),
    ));
    library::assign(&whole.libraries, &whole.uses, &mut draft, loader);

    let mut full = None;
    if colors.is_empty() {
        (colors, full) = (whole.polypaint.colors(), Some(255.0));
    }
    // Scanners write the same colours to the vertices and the texture, and both would be too dark.
    if !colors.is_empty() && draft.materials.iter().all(|m| m.base_color_texture.is_none()) {
        colors.resize(draft.mesh.wide_positions.len(), [color::ABSENT; 4]);
        color::linearize(&mut colors, full);
        draft.mesh.colors = Some(Attribute::per_vertex(colors));
    }
    draft
}

fn attribute<T: Copy + Default>(
    mut values: Vec<T>,
    mut indices: Vec<[u32; 3]>,
    per_vertex: bool,
    triangles: usize,
) -> Option<Attribute<T>> {
    if indices.is_empty() {
        return None;
    }
    if per_vertex {
        return Some(Attribute::per_vertex(values));
    }
    // Corners without a value share a zero at the end.
    let zero = values.len() as u32;
    values.push(T::default());
    indices.resize(triangles, [NONE; 3]);
    indices.as_flattened_mut().iter_mut().for_each(|index| *index = zero.min(*index));
    Some(Attribute { values, indexing: Indexing::PerCorner(indices) })
}
