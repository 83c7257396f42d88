//! The `vertex` element.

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

/// Reads the vertices into `draft`, and returns their colours.
pub(super) fn read<B: Body>(
    element: &Element,
    body: &mut B,
    draft: &mut Draft,
    progress: Progress,
) -> Parsed<Vec<[f32; 4]>> {
    let slots: Vec<_> = element.properties.iter().map(slot_of).collect();
    let has =
        |first: usize, count: usize| (first..first + count).all(|slot| slots.contains(&Some(slot)));
    if !has(POSITION, 2) {
        return Err(invalid(if element.properties.iter().any(|p| p.name == b"packed_position") {
            "these are compressed Gaussian splats: a point cloud, with no triangles"
        } else {
            "the header gives it no `x` and `y` properties"
        }));
    }
    let (has_normal, has_texcoord, has_color) =
        (has(NORMAL, 3), has(TEXCOORD, 2), element.has_color());
    let columns = || element.properties.iter().zip(&slots);
    // Text often has more digits than its declared type.
    let wide = B::IS_TEXT
        || columns().any(|(p, slot)| matches!(slot, Some(..NORMAL)) && p.scalar != Scalar::F32);

    let capacity = body.capacity(element);
    let room = |wanted: bool| if wanted { capacity } else { 0 };
    draft.mesh.wide_positions.reserve_exact(room(wide));
    draft.mesh.positions.reserve_exact(room(!wide));
    let mut normals = Vec::with_capacity(room(has_normal));
    let mut texcoords = Vec::with_capacity(room(has_texcoord));
    let mut colors = Vec::with_capacity(room(has_color));

    let mut first = 0;
    if !wide && slots == [Some(0), Some(1), Some(2)] {
        first = body.take_records(element.count, |record: &[u8; 12]| {
            draft
                .mesh
                .positions
                .push(bytemuck::cast::<_, [[u8; 4]; 3]>(*record).map(f32::from_le_bytes));
            true
        });
    }
    let mut row = [0.0; SLOTS];
    row[COLOR + 3] = color::ABSENT.into();
    for record in first..element.count {
        for (property, slot) in columns() {
            match *slot {
                Some(slot) => row[slot] = body.value(property.scalar)?,
                None => body.skip(property)?,
            }
        }
        body.end_record();
        body.tick(record, progress);

        let [x, y, z, nx, ny, nz, u, v, rgba @ ..] = row;
        if wide {
            draft.mesh.wide_positions.push([x, y, z]);
        } else {
            draft.mesh.positions.push([x as f32, y as f32, z as f32]);
        }
        if has_normal {
            normals.push([nx as f32, ny as f32, nz as f32]);
        }
        if has_texcoord {
            texcoords.push([u as f32, (1.0 - v) as f32]);
        }
        if has_color {
            colors.push(rgba.map(|value| value as f32));
        }
    }
    draft.mesh.normals = has_normal.then(|| Attribute::per_vertex(normals));
    draft.mesh.texcoords.extend(has_texcoord.then(|| Attribute::per_vertex(texcoords)));
    color::linearize(&mut colors, element.color_scale());
    Ok(colors)
}
