//! Films as the compressed blocks of an EXR file.
//!
//! A block is one film, or a film and then its guides.

use std::borrow::Borrow;

use exr::error::Result;
use exr::math::Vec2;
use exr::meta::attribute::{ChannelDescription, IntegerBounds, SampleType};
use exr::meta::header::Header;
use octaray_render::{Film, Rect};

/// A channel of the file, and where the films have it.
struct Column {
    name: String,
    kind: SampleType,
    film: usize,
    place: usize,
    stride: usize,
}

/// The channels and windows of a header for blocks like this one. A crop stands at its place if the
/// full size is known.
pub(crate) fn header(region: Rect, full_size: Option<[u32; 2]>, block: &[Film]) -> Header {
    let channels = columns(block).into_iter();
    let channels = channels.map(|column| ChannelDescription::named(&*column.name, column.kind));
    let mut header = Header::new("".into(), bounds(region).size, channels.collect());
    header.own_attributes.layer_name = None;
    if let Some(size) = full_size {
        header.own_attributes.layer_position = Vec2(region.x as i32, region.y as i32);
        header.shared_attributes.display_window = bounds(Rect::whole(size));
    }
    header
}

pub(crate) fn compress(header: &Header, block: &[impl Borrow<Film>]) -> Result<Vec<u8>> {
    let (region, columns) = (block[0].borrow().region(), columns(block));
    let mut bytes = vec![0; 4 * region.area() * columns.len()];
    let lines = bytes.as_chunks_mut().0.chunks_mut(region.width as usize);
    for (line, (column, first)) in lines.zip(starts(&columns, region)) {
        let values = block[column.film].borrow().values()[first..].iter().step_by(column.stride);
        line.iter_mut().zip(values).for_each(|(bytes, value)| *bytes = value.to_ne_bytes());
    }
    header.compression.compress_image_section_to_le(header, bytes, bounds(region))
}

pub(crate) fn decompress(header: &Header, bytes: Vec<u8>, block: &mut [Film]) -> Result<()> {
    let (region, columns) = (block[0].region(), columns(block));
    let bytes =
        header.compression.decompress_image_section_from_le(header, bytes, bounds(region), true)?;
    let lines = bytes.as_chunks().0.chunks(region.width as usize);
    for (line, (column, first)) in lines.zip(starts(&columns, region)) {
        let values = block[column.film].values_mut()[first..].iter_mut().step_by(column.stride);
        values.zip(line).for_each(|(value, bytes)| *value = f32::from_ne_bytes(*bytes));
    }
    Ok(())
}

fn bounds(rect: Rect) -> IntegerBounds {
    IntegerBounds::from_dimensions((rect.width as usize, rect.height as usize))
}

/// In the order of the file, which is that of their names.
fn columns(block: &[impl Borrow<Film>]) -> Vec<Column> {
    let mut columns = Vec::new();
    // The colour of guides means nothing.
    for (film, (own, (prefix, skipped))) in block.iter().zip([("", 0), ("guide.", 4)]).enumerate() {
        let channels = own.borrow().channels();
        columns.extend(channels.iter().enumerate().skip(skipped).map(|(place, channel)| Column {
            name: [prefix, channel.name].concat(),
            kind: if channel.is_id { SampleType::U32 } else { SampleType::F32 },
            film,
            place,
            stride: channels.len(),
        }));
    }
    columns.sort_by(|a, b| a.name.cmp(&b.name));
    columns
}

/// A block has a line for each row and channel. This gives each line's first value in its film.
fn starts(columns: &[Column], region: Rect) -> impl Iterator<Item = (&Column, usize)> {
    let rows = (0..region.area()).step_by(region.width as usize);
    rows.flat_map(move |pixel| columns.iter().map(move |own| (own, pixel * own.stride + own.place)))
}
