//! Films as the compressed blocks of an EXR file.

use exr::block::BlockIndex;
use exr::block::lines::LineIndex;
use exr::error::Result;
use exr::math::Vec2;
use exr::meta::attribute::{ChannelDescription, IntegerBounds, SampleType};
use exr::meta::header::Header;
use octaray_render::{Film, Rect};
use octaray_scene::description::Aov;

/// The channels and windows of a header. A crop stands at its place if the full size is known.
pub(crate) fn header(region: Rect, full_size: Option<[u32; 2]>, aovs: &[Aov]) -> Header {
    let mut channels = Film::new(Rect::whole([0, 0]), aovs).channels();
    channels.sort_by_key(|channel| channel.name);
    let channels = channels.iter().map(|channel| {
        let kind = if channel.is_id { SampleType::U32 } else { SampleType::F32 };
        ChannelDescription::named(channel.name, kind)
    });
    let mut header = Header::new("".into(), bounds(region).size, channels.collect());
    header.own_attributes.layer_name = None;
    if let Some(size) = full_size {
        header.own_attributes.layer_position = Vec2(region.x as i32, region.y as i32);
        header.shared_attributes.display_window = bounds(Rect::whole(size));
    }
    header
}

pub(crate) fn compress(header: &Header, block: &Film) -> Result<Vec<u8>> {
    let mut bytes = vec![0; size_of_val(block.values())];
    for (byte, value) in samples(header, block) {
        bytes[byte..][..4].copy_from_slice(&block.values()[value].to_ne_bytes());
    }
    header.compression.compress_image_section_to_le(header, bytes, bounds(block.region()))
}

pub(crate) fn decompress(header: &Header, bytes: Vec<u8>, block: &mut Film) -> Result<()> {
    let section = bounds(block.region());
    let bytes =
        header.compression.decompress_image_section_from_le(header, bytes, section, true)?;
    for (byte, value) in samples(header, block) {
        block.values_mut()[value] = f32::from_ne_bytes(std::array::from_fn(|i| bytes[byte + i]));
    }
    Ok(())
}

/// A copy of a film's pixels in a rectangle.
pub(crate) fn cut(film: &Film, rect: Rect) -> Film {
    let mut block = Film::new(rect, film.aovs());
    block.paste(film);
    block
}

/// Cuts a region into strips of so many rows, from the top.
pub(crate) fn strips(region: Rect, rows: u32) -> impl Iterator<Item = Rect> {
    let strip =
        move |top| Rect { y: region.y + top, height: rows.min(region.height - top), ..region };
    (0..region.height).step_by(rows as usize).map(strip)
}

fn bounds(rect: Rect) -> IntegerBounds {
    IntegerBounds::from_dimensions((rect.width as usize, rect.height as usize))
}

/// Pairs each sample's first byte in an EXR block with its index in the block's film.
fn samples(header: &Header, block: &Film) -> impl Iterator<Item = (usize, usize)> + use<> {
    let channels = block.channels();
    let mut order: Vec<usize> = (0..channels.len()).collect();
    order.sort_by_key(|&channel| channels[channel].name);
    let (size, stride) = (bounds(block.region()).size, channels.len());
    let index =
        BlockIndex { layer: 0, pixel_position: Vec2(0, 0), pixel_size: size, level: Vec2(0, 0) };
    let lines: Vec<_> = LineIndex::lines_in_block(index, &header.channels).collect();
    lines.into_iter().flat_map(move |(bytes, line)| {
        let first = line.position.y() * size.width() * stride + order[line.channel];
        bytes.step_by(4).zip((first..).step_by(stride))
    })
}
