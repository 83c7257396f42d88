//! Reading parts and the frames of checkpoints.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use exr::block::chunk::CompressedTileBlock;
use exr::meta::MetaData;
use octaray_render::Film;
use xxhash_rust::xxh3::Xxh3;

use super::record::{Record, Seal};
use super::write::Sink;
use crate::blocks;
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
        self.records().all(|record| record.pending.is_empty())
            && self.records().map(|record| record.frame).eq(shard.frames(spec.frames))
    }

    /// Hands over every tile of the layer with this index, still compressed.
    pub(crate) fn copy(&self, index: usize, sink: Sink) -> Result<(), Cause> {
        let mut reader = reader(&self.path)?;
        reader.seek(SeekFrom::Start(self.layers[index].start))?;
        self.read_tiles(index, &mut reader, sink)
    }

    /// Decodes the finished tiles of the layer with this index into a film of the same job.
    pub(crate) fn paste(&self, index: usize, film: &mut Film) -> Result<(), Fault> {
        let record = &self.layers[index].record;
        let header = record.layout();
        let pasted = self.copy(index, &mut |tile, bytes| {
            if record.has_finished(tile) {
                let mut block = Film::new(record.spec.tile(tile), &record.spec.aovs);
                blocks::decompress(&header, bytes, &mut block)?;
                film.paste(&block);
            }
            Ok(())
        });
        pasted.map_err(|cause| damaged(&self.path, format!("{cause}, on a second reading")))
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
