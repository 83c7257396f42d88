//! The `vertex` element.

use super::binary::Binary;
use super::body::Body;
use super::header::{Element, Property};
use crate::draft::Draft;
use crate::error::{Parsed, invalid};
use crate::loader::Progress;
use crate::scalar::Scalar;
use crate::{Attribute, color};

// Where each property lands in a row of values.
const POSITION: usize = 0;
const NORMAL: usize = 3;
const TEXCOORD: usize = 6;
const COLOR: usize = 8;
const SLOTS: usize = 12;

fn slot_of(property: &Property) -> Option<usize> {
    Some(match &property.name[..] {
        _ if property.list.is_some() => return None,
        b"x" => POSITION,
        b"y" => POSITION + 1,
        b"z" => POSITION + 2,
        b"nx" | b"normal_x" => NORMAL,
        b"ny" | b"normal_y" => NORMAL + 1,
        b"nz" | b"normal_z" => NORMAL + 2,
        b"s" | b"u" | b"texture_s" | b"texture_u" => TEXCOORD,
        b"t" | b"v" | b"texture_t" | b"texture_v" => TEXCOORD + 1,
        _ => COLOR + property.channel()?,
    })
}

/// What the vertices of a file have.
struct Layout<'e> {
    element: &'e Element,
    slots: Vec<Option<usize>>,
    is_wide: bool,
    has_normal: bool,
    has_texcoord: bool,
    has_color: bool,
}

/// The values of some vertices. What they lack is empty.
struct Columns {
    positions: Vec<[f32; 3]>,
    wide_positions: Vec<[f64; 3]>,
    normals: Vec<[f32; 3]>,
    texcoords: Vec<[f32; 2]>,
    colors: Vec<[f32; 4]>,
}

impl<'e> Layout<'e> {
    fn new(element: &'e Element, is_text: bool) -> Self {
        let slots: Vec<_> = element.properties.iter().map(slot_of).collect();
        // Text often has more digits than its declared type.
        let mut columns = element.properties.iter().zip(&slots);
        let is_wide = is_text
            || columns.any(|(p, slot)| matches!(slot, Some(..NORMAL)) && p.scalar != Scalar::F32);
        let (has_normal, has_texcoord) = (has(&slots, NORMAL, 3), has(&slots, TEXCOORD, 2));
        Layout { element, slots, is_wide, has_normal, has_texcoord, has_color: element.has_color() }
    }

    /// Zeros for so many vertices, whose pages are untouched.
    fn zeros(&self, count: usize) -> Columns {
        let length = |wanted: bool| if wanted { count } else { 0 };
        Columns {
            positions: vec![[0.0; 3]; length(!self.is_wide)],
            wide_positions: vec![[0.0; 3]; length(self.is_wide)],
            normals: vec![[0.0; 3]; length(self.has_normal)],
            texcoords: vec![[0.0; 2]; length(self.has_texcoord)],
            colors: vec![[0.0; 4]; length(self.has_color)],
        }
    }

    /// Reads a vertex for each place in the run.
    fn read<'a>(&self, body: &mut impl Body<'a>, run: Run) -> Parsed<()> {
        let (count, mut first) = (run.positions.len().max(run.wide_positions.len()), 0);
        if let Some(body) = body.binary().filter(|body| !body.big_endian && !self.is_wide)
            && self.slots == [Some(0), Some(1), Some(2)]
        {
            let mut positions = run.positions.iter_mut();
            first = body.take_records(count, |record: &[u8; 12]| {
                let own = bytemuck::cast::<_, [[u8; 4]; 3]>(*record).map(f32::from_le_bytes);
                positions.next().map(|position| *position = own).is_some()
            })?;
        }
        fn put<T>(column: &mut [T], index: usize, value: T) {
            if let Some(slot) = column.get_mut(index) {
                *slot = value;
            }
        }
        let mut row = [0.0; SLOTS];
        row[COLOR + 3] = color::ABSENT.into();
        for index in first..count {
            for (property, slot) in self.element.properties.iter().zip(&self.slots) {
                match *slot {
                    Some(slot) => row[slot] = body.value(property.scalar)?,
                    None => body.skip(property)?,
                }
            }
            body.end_record();

            let [x, y, z, nx, ny, nz, u, v, rgba @ ..] = row;
            put(run.wide_positions, index, [x, y, z]);
            put(run.positions, index, [x as f32, y as f32, z as f32]);
            put(run.normals, index, [nx as f32, ny as f32, nz as f32]);
            put(run.texcoords, index, [u as f32, (1.0 - v) as f32]);
            put(run.colors, index, rgba.map(|value| value as f32));
        }
        Ok(())
    }
}

fn has(slots: &[Option<usize>], first: usize, count: usize) -> bool {
    (first..first + count).all(|slot| slots.contains(&Some(slot)))
}

/// Some consecutive vertices of [`Columns`].
struct Run<'c> {
    positions: &'c mut [[f32; 3]],
    wide_positions: &'c mut [[f64; 3]],
    normals: &'c mut [[f32; 3]],
    texcoords: &'c mut [[f32; 2]],
    colors: &'c mut [[f32; 4]],
}

impl Columns {
    fn runs(&mut self, length: usize) -> impl Iterator<Item = Run<'_>> {
        let count = self.positions.len().max(self.wide_positions.len()).div_ceil(length);
        let mut positions = self.positions.chunks_mut(length);
        let mut wide_positions = self.wide_positions.chunks_mut(length);
        let (mut normals, mut colors) =
            (self.normals.chunks_mut(length), self.colors.chunks_mut(length));
        let mut texcoords = self.texcoords.chunks_mut(length);
        (0..count).map(move |_| Run {
            positions: positions.next().unwrap_or_default(),
            wide_positions: wide_positions.next().unwrap_or_default(),
            normals: normals.next().unwrap_or_default(),
            texcoords: texcoords.next().unwrap_or_default(),
            colors: colors.next().unwrap_or_default(),
        })
    }
}

/// How many vertices to read. If the file has no room for all, reading one more than it has fails.
fn count<'a, B: Body<'a>>(element: &Element, body: &B) -> usize {
    let (done, total) = body.extent();
    // A line of text may lack all but x and y.
    let room = if B::IS_TEXT { (total - done + 1) / 4 } else { body.capacity(element) };
    element.count.min(room + 1)
}

/// The memory that reading the vertices takes.
pub(super) fn bytes<'a, B: Body<'a>>(element: &Element, body: &B) -> usize {
    let layout = Layout::new(element, B::IS_TEXT);
    let sizes = [
        (true, 12),
        (layout.is_wide, 24),
        (layout.has_normal, 12),
        (layout.has_texcoord, 8),
        (layout.has_color, 16),
    ];
    count(element, body) * sizes.iter().map(|&(has, size)| usize::from(has) * size).sum::<usize>()
}

/// Reads the vertices into `draft`, and returns their colours.
pub(super) fn read<'a, B: Body<'a>>(
    element: &Element,
    body: &mut B,
    draft: &mut Draft,
    progress: Progress,
) -> Parsed<Vec<[f32; 4]>> {
    let layout = Layout::new(element, B::IS_TEXT);
    if !has(&layout.slots, POSITION, 2) {
        return Err(invalid(if element.properties.iter().any(|p| p.name == b"packed_position") {
            "these are compressed Gaussian splats: a point cloud, with no triangles"
        } else {
            "the header gives it no `x` and `y` properties"
        }));
    }
    let count = count(element, body);
    let mut columns = layout.zeros(count);
    let sizes = element.properties.iter().map(|p| p.list.is_none().then(|| p.scalar.size()));
    if let (Some(body), Some(size)) = (body.binary(), sizes.sum::<Option<usize>>()) {
        let runs = columns.runs(Binary::run_of(size));
        body.each_run((size, runs), progress, |body, run| layout.read(body, run))?;
        body.advance(count * size)?;
    } else {
        for run in columns.runs(1 << 16) {
            layout.read(body, run)?;
            let (done, total) = body.extent();
            progress.report(done as f32 / total as f32);
        }
    }
    let Columns { positions, wide_positions, normals, texcoords, mut colors } = columns;
    (draft.mesh.positions, draft.mesh.wide_positions) = (positions, wide_positions);
    draft.mesh.normals = layout.has_normal.then(|| Attribute::per_vertex(normals));
    draft.mesh.texcoords.extend(layout.has_texcoord.then(|| Attribute::per_vertex(texcoords)));
    color::linearize(&mut colors, element.color_scale());
    Ok(colors)
}
