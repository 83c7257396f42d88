//! Reading parts and the frames of checkpoints.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use exr::block::chunk::CompressedTileBlock;
use exr::meta::MetaData;
use octaray_render::{Film, Tile};
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

use super::BATCH;
use super::record::{Record, Seal};
use super::write::Sink;
use crate::blocks;
use crate::canvas::Canvas;
use crate::error::{Cause, Fault, damaged};

/// A file that has passed its checksums. It holds no open handle, as a merge may have thousands.
pub(crate) struct PartFile {
    pub(crate) path: PathBuf,
    /// At least one, all of one shard of one job, and in the order of their frames.
    layers: Vec<Layer>,
}

struct Layer {
    record: Record,
    seal: Seal,
    /// Where its first tile starts.
    start: u64,
}

impl PartFile {
    /// Reads the whole file once, to check it.
    pub(crate) fn open(path: &Path) -> Result<PartFile, Fault> {
        let mut reader = reader(path)?;
        let meta = MetaData::read_from_buffered(&mut reader, true).map_err(|e| damaged(path, e))?;
        let layer = |header| {
            Record::from_header(path, &header).map(|(record, seal)| Layer {
                record,
                seal,
                start: 0,
            })
        };
        let layers = meta.headers.into_iter().map(layer).collect::<Result<_, _>>()?;
        let mut file = PartFile { path: path.into(), layers };
        file.check(&mut reader).map_err(|cause| damaged(path, cause))?;
        Ok(file)
    }

    /// The first record of a file, whose tiles may be damaged.
    pub(crate) fn peek(path: &Path) -> Option<Record> {
        let meta = MetaData::read_from_buffered(reader(path).ok()?, true).ok()?;
        Some(Record::from_header(path, meta.headers.first()?).ok()?.0)
    }

    /// The first record, whose job and shard are those of all.
    pub(crate) fn record(&self) -> &Record {
        &self.layers[0].record
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = &Record> {
        self.layers.iter().map(|layer| &layer.record)
    }

    /// Whether it is a part: all of its shard, finished.
    pub(crate) fn is_part(&self) -> bool {
        let Record { spec, shard, .. } = self.record();
        self.records().all(|record| record.is_finished() && record.spp() == self.record().spp())
            && self.records().map(|record| record.frame).eq(shard.frames(spec.frames))
    }

    /// Gives a canvas of the same job the tiles of its frame that have more samples here.
    pub(crate) fn restore(&self, canvas: &mut Canvas) -> Result<(), Fault> {
        let wanted =
            Vec::from_iter(self.counts(canvas.frame).filter(|&(tile, spp)| spp > canvas.spp(tile)));
        self.decode(canvas.frame, &wanted, |index, tile, _| canvas.tiles[index] = Some(tile))
    }

    /// The shard's tiles of a frame, each with its samples.
    pub(crate) fn counts(&self, frame: u32) -> impl Iterator<Item = (usize, u32)> {
        self.layer(frame).into_iter().flat_map(|index| self.layers[index].record.counts())
    }

    /// Hands over those that are wanted of a frame's [tiles](Self::counts), each with any guides.
    pub(crate) fn decode(
        &self,
        frame: u32,
        wanted: &[(usize, u32)],
        mut take: impl FnMut(usize, Tile, Option<Film>),
    ) -> Result<(), Fault> {
        let Some(layer) = self.layer(frame).filter(|_| !wanted.is_empty()) else { return Ok(()) };
        let Layer { record, start, .. } = &self.layers[layer];
        let (header, mut wanted, mut batch) =
            (record.layout(), wanted.iter().peekable(), Vec::new());
        let decode = |(index, spp, bytes)| {
            let mut block = record.block(record.spec.tile(index));
            blocks::decompress(&header, bytes, &mut block)?;
            Ok::<_, Cause>((index, Tile { film: block.remove(0), spp }, block.pop()))
        };
        let mut read = || {
            let mut reader = reader(&self.path)?;
            reader.seek(SeekFrom::Start(*start))?;
            self.read_tiles(layer, &mut reader, &mut |index, bytes| {
                batch.extend(wanted.next_if(|own| own.0 == index).map(|own| (index, own.1, bytes)));
                if batch.len() == BATCH || !batch.is_empty() && wanted.peek().is_none() {
                    let tiles: Result<Vec<_>, _> = batch.par_drain(..).map(decode).collect();
                    tiles?.into_iter().for_each(|(index, tile, guides)| take(index, tile, guides));
                }
                Ok(())
            })
        };
        read().map_err(|cause| damaged(&self.path, format!("{cause}, on a second reading")))
    }

    fn layer(&self, frame: u32) -> Option<usize> {
        self.layers.binary_search_by_key(&frame, |layer| layer.record.frame).ok()
    }

    /// Goes through all that follows the headers, and notes where each layer starts.
    fn check(&mut self, reader: &mut BufReader<File>) -> Result<(), Cause> {
        let follows =
            |a: &Record, b: &Record| (&a.spec, a.shard) == (&b.spec, b.shard) && a.frame < b.frame;
        if self.layers.is_empty() || !self.records().is_sorted_by(|a, b| follows(a, b)) {
            return Err("its layers do not belong together".into());
        }
        // The table of offsets is compared by its hash, as it could be of any size.
        let (mut table, mut offsets) = (Xxh3::new(), Xxh3::new());
        for _ in self.records().flat_map(|record| 0..record.spec.tile_count()) {
            table.update(&read_bytes::<8>(reader)?);
        }
        // A chunk starts with its layer if there are several, four coordinates and its length.
        let prefix = if self.layers.len() > 1 { 24 } else { 20 };
        let mut offset = reader.stream_position()?;
        for index in 0..self.layers.len() {
            self.layers[index].start = offset;
            self.read_tiles(index, reader, &mut |_, bytes| {
                offsets.update(&offset.to_le_bytes());
                offset += prefix + bytes.len() as u64;
                Ok(())
            })?;
        }
        let is_true = table.digest() == offsets.digest();
        if is_true { Ok(()) } else { Err("its table of tiles is wrong".into()) }
    }

    fn read_tiles(&self, index: usize, reader: &mut impl Read, sink: Sink) -> Result<(), Cause> {
        let Layer { record, seal, .. } = &self.layers[index];
        let (mut hasher, most_bytes) = (seal.hasher(), record.layout().max_block_byte_size());
        for tile in 0..record.spec.tile_count() {
            let layer =
                if self.layers.len() > 1 { u32::from_le_bytes(read_bytes(reader)?) } else { 0 };
            let block = CompressedTileBlock::read(reader, most_bytes)?;
            if (layer as usize, block.coordinates) != (index, record.coordinates(tile)) {
                return Err("a tile is out of place".into());
            }
            if block.compressed_pixels_le.is_empty() {
                return Err("a tile is empty".into());
            }
            hasher.update(&block.compressed_pixels_le);
            sink(tile, block.compressed_pixels_le)?;
        }
        let is_true = hasher.digest() == seal.checksum;
        if is_true { Ok(()) } else { Err("its checksum does not match".into()) }
    }
}

fn read_bytes<const N: usize>(reader: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => io::Error::other("it ends early"),
        _ => error,
    })?;
    Ok(bytes)
}

fn reader(path: &Path) -> Result<BufReader<File>, Fault> {
    let unreadable = |cause| Fault::Unreadable { path: path.into(), cause };
    // Opening a pipe would wait for ever.
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(Fault::NotAPart { path: path.into() });
    }
    let mut reader = BufReader::new(File::open(path).map_err(unreadable)?);
    if let Ok(false) = exr::meta::magic_number::is_exr(&mut reader) {
        return Err(Fault::NotAPart { path: path.into() });
    }
    reader.rewind().map_err(unreadable)?;
    Ok(reader)
}
