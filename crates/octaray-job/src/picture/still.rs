//! The encoders of single pictures.

use std::io::Write;

use exr::block::chunk::{Chunk, CompressedBlock, CompressedScanLineBlock};
use exr::block::writer::ChunksWriter;
use exr::compression::Compression;
use exr::meta::BlockDescription;
use exr::meta::attribute::LineOrder;
use image::codecs::jpeg::JpegEncoder;
use image::{ExtendedColorType, ImageEncoder};
use octaray_io::Output;
use octaray_render::{Film, Rect};
use rayon::prelude::*;

use super::pixels::{Levels, Pixels, strips};
use crate::blocks;
use crate::error::Cause;
use crate::spec::Spec;

const JPEG_QUALITY: u8 = 92;

pub(super) fn png_encoder<W: Write>(
    out: W,
    region: Rect,
    Levels { has_alpha, is_deep }: Levels,
) -> png::Encoder<'static, W> {
    let mut encoder = png::Encoder::new(out, region.width, region.height);
    encoder.set_color(if has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
    encoder.set_depth(if is_deep { png::BitDepth::Sixteen } else { png::BitDepth::Eight });
    // The default takes a tenth as long as a whole render, on one thread.
    encoder.set_compression(png::Compression::Fast);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    encoder
}

pub(super) fn png(
    out: &mut Output,
    region: Rect,
    bytes: &[u8],
    levels: Levels,
) -> Result<(), Cause> {
    let mut writer = png_encoder(out, region, levels).write_header()?;
    writer.write_image_data(bytes)?;
    Ok(writer.finish()?)
}

pub(super) fn jpeg(out: &mut Output, region: Rect, bytes: &[u8]) -> Result<(), Cause> {
    let encoder = JpegEncoder::new_with_quality(out, JPEG_QUALITY);
    Ok(encoder.write_image(bytes, region.width, region.height, ExtendedColorType::Rgb8)?)
}

/// Compresses a few strips at a time, so that the film is in memory only once.
pub(super) fn exr(out: &mut Output, spec: &Spec, pixels: &dyn Pixels) -> Result<(), Cause> {
    let (region, compression) = (spec.region, Compression::ZIP16);
    let header =
        blocks::header(region, spec.full_size, &[Film::new(Rect::whole([0, 0]), &spec.aovs)]);
    let header =
        header.with_encoding(compression, BlockDescription::ScanLines, LineOrder::Increasing);
    let rows = compression.scan_lines_per_block() as u32;
    let strips: Vec<_> = strips(region, rows).enumerate().collect();
    let chunk = |strip: Rect| {
        let mut film = pixels.cut(strip);
        spec.look.flatten(&mut film);
        let block = CompressedScanLineBlock {
            y_coordinate: header.own_attributes.layer_position.y() + (strip.y - region.y) as i32,
            compressed_pixels_le: blocks::compress(&header, &[film])?,
        };
        exr::error::Result::Ok(Chunk {
            layer_index: 0,
            compressed_block: CompressedBlock::ScanLine(block),
        })
    };
    Ok(exr::block::write(out, vec![header.clone()].into(), true, |_, writer| {
        for batch in strips.chunks(4 * rayon::current_num_threads()) {
            let chunks: Vec<_> =
                batch.par_iter().map(|&(index, strip)| (index, chunk(strip))).collect();
            chunks.into_iter().try_for_each(|(index, chunk)| writer.write_chunk(index, chunk?))?;
        }
        Ok(())
    })?)
}
