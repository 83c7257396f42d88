//! A frame in the making, and its conversion to and from compressed tiles.

use std::collections::HashMap;
use std::ops::Range;

use exr::block::BlockIndex;
use exr::block::chunk::CompressedTileBlock;
use exr::block::lines::LineIndex;
use exr::error::Result;
use exr::math::Vec2;
use exr::meta::attribute::IntegerBounds;
use exr::meta::header::Header;
use rayon::prelude::*;

use crate::file::{Layer, Record};
use crate::{Job, Shard};
use octaray_render::{Film, Rect};

/// One frame of one shard.
#[derive(Clone)]
pub(crate) struct Canvas {
    pub(crate) frame: u32,
    pub(crate) film: Film,
    /// For each tile of the job, whether the shard has yet to render it.
    pub(crate) pending: Vec<bool>,
}

impl Canvas {
    pub(crate) fn blank(job: &Job, shard: Shard, frame: u32) -> Canvas {
        let pending = (0..job.tiles().len()).map(|tile| shard.has_tile(tile, job.frames));
        Canvas { frame, film: job.film(), pending: pending.collect() }
    }

    pub(crate) fn from_layer(layer: Layer) -> Result<Canvas> {
        let Record { job, frame, pending: runs, .. } = &layer.record;
        let mut pending = vec![false; layer.tiles.len()];
        for run in runs {
            pending.get_mut(run.clone()).unwrap_or_default().fill(true);
        }
        let (frame, mut film) = (*frame, job.film());
        paste(layer, &mut film)?;
        Ok(Canvas { frame, film, pending })
    }

    pub(crate) fn tiles_left(&self) -> usize {
        self.pending.iter().filter(|&&pending| pending).count()
    }

    pub(crate) fn to_layer(&self, job: &Job, shard: Shard) -> Result<Layer> {
        let pending = runs(&self.pending);
        let record = Record { job: job.clone(), shard, frame: self.frame, pending };
        let (header, tiles) = (record.layout(), job.tiles());
        let is_done = |index: usize| shard.has_tile(index, job.frames) && !self.pending[index];
        let pack = |index: usize| {
            let mut tile = Film::new(tiles[index], &job.aovs);
            tile.paste(&self.film);
            compress(&header, &tile)
        };
        let done: Vec<_> =
            (0..tiles.len()).into_par_iter().map(|i| is_done(i).then(|| pack(i))).collect();

        // Most tiles of a shard are blank, and those of one size compress alike.
        let mut blanks = HashMap::new();
        let mut blocks = Vec::with_capacity(tiles.len());
        for ((index, bytes), place) in
            done.into_iter().enumerate().zip(header.blocks_increasing_y_order())
        {
            // `place.size` is that of a full tile, even at the picture's edge.
            let size = (tiles[index].width, tiles[index].height);
            let compressed_pixels_le = match (bytes, blanks.get(&size)) {
                (Some(bytes), _) => bytes?,
                (None, Some(blank)) => Vec::clone(blank),
                (None, None) => blanks.entry(size).or_insert(pack(index)?).clone(),
            };
            blocks.push(CompressedTileBlock { coordinates: place.location, compressed_pixels_le });
        }
        Ok(Layer { record, tiles: blocks })
    }
}

/// Decodes the tiles that belong to the layer's shard into a film of the same job.
pub(crate) fn paste(layer: Layer, film: &mut Film) -> Result<()> {
    let Record { job, shard, .. } = &layer.record;
    let header = layer.record.layout();
    for (index, (block, rect)) in layer.tiles.into_iter().zip(job.tiles()).enumerate() {
        if shard.has_tile(index, job.frames) {
            let mut tile = Film::new(rect, &job.aovs);
            decompress(&header, block.compressed_pixels_le, &mut tile)?;
            film.paste(&tile);
        }
    }
    Ok(())
}

fn runs(flags: &[bool]) -> Vec<Range<usize>> {
    let mut end = 0;
    let runs = flags.chunk_by(|a, b| a == b).filter_map(|run| {
        end += run.len();
        run[0].then(|| end - run.len()..end)
    });
    runs.collect()
}

fn compress(header: &Header, tile: &Film) -> Result<Vec<u8>> {
    let mut bytes = vec![0; size_of_val(tile.values())];
    for (byte, value) in samples(header, tile) {
        bytes[byte..][..4].copy_from_slice(&tile.values()[value].to_ne_bytes());
    }
    header.compression.compress_image_section_to_le(header, bytes, bounds(tile.region()))
}

fn decompress(header: &Header, bytes: Vec<u8>, tile: &mut Film) -> Result<()> {
    let section = bounds(tile.region());
    let bytes =
        header.compression.decompress_image_section_from_le(header, bytes, section, true)?;
    for (byte, value) in samples(header, tile) {
        tile.values_mut()[value] = f32::from_ne_bytes(std::array::from_fn(|i| bytes[byte + i]));
    }
    Ok(())
}

fn bounds(tile: Rect) -> IntegerBounds {
    IntegerBounds::from_dimensions((tile.width as usize, tile.height as usize))
}

/// Pairs each sample's first byte in an EXR block with its index in the tile's film.
fn samples(header: &Header, tile: &Film) -> impl Iterator<Item = (usize, usize)> + use<> {
    let channels = tile.channels();
    let mut order: Vec<usize> = (0..channels.len()).collect();
    order.sort_by_key(|&channel| channels[channel].name);
    let (size, stride) = (bounds(tile.region()).size, channels.len());
    let block =
        BlockIndex { layer: 0, pixel_position: Vec2(0, 0), pixel_size: size, level: Vec2(0, 0) };
    let lines: Vec<_> = LineIndex::lines_in_block(block, &header.channels).collect();
    lines.into_iter().flat_map(move |(bytes, line)| {
        let first = line.position.y() * size.width() * stride + order[line.channel];
        bytes.step_by(4).zip((first..).step_by(stride))
    })
}
