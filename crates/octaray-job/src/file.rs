//! The file format of parts and checkpoints: a tiled EXR with one layer for each frame.
//!
//! Tiles stay compressed here. So frames move from a checkpoint into a part as they are, and a
//! merge checks every tile but decodes only those that the shard rendered.

use std::fs::File;
use std::io::{self, BufReader};
use std::ops::Range;
use std::path::{Path, PathBuf};

use exr::block::chunk::{Chunk, CompressedBlock, CompressedTileBlock};
use exr::block::reader::Reader;
use exr::block::writer::ChunksWriter;
use exr::compression::Compression;
use exr::math::{RoundingMode, Vec2};
use exr::meta::BlockDescription;
use exr::meta::attribute::{
    AttributeValue, ChannelDescription, LevelMode, LineOrder, SampleType, Text, TileDescription,
};
use exr::meta::header::Header;
use octaray_io::Output;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::error::cannot_write;
use crate::{Error, Fault, Job, Shard};
use octaray_render::{Film, Rect};

pub(crate) const VERSION: i32 = 1;

const VERSION_KEY: &str = "octarayPartVersion";
const RECORD_KEY: &str = "octarayPart";
const CHECKSUM_KEY: &str = "octarayChecksum";

/// What a layer says about itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) job: Job,
    pub(crate) shard: Shard,
    pub(crate) frame: u32,
    /// The runs of tiles in which the shard has work left. It is empty in a part.
    pub(crate) pending: Vec<Range<usize>>,
}

impl Record {
    /// The layer's header, without the attributes that hold the record.
    pub(crate) fn layout(&self) -> Header {
        let Job { region, tile_side, aovs, .. } = &self.job;
        let mut channels = Film::new(Rect::whole([0, 0]), aovs).channels();
        channels.sort_by_key(|channel| channel.name);
        let channels = channels.iter().map(|channel| {
            let kind = if channel.is_id { SampleType::U32 } else { SampleType::F32 };
            ChannelDescription::named(channel.name, kind)
        });
        let tiles = BlockDescription::Tiles(TileDescription {
            tile_size: Vec2(*tile_side as usize, *tile_side as usize),
            level_mode: LevelMode::Singular,
            rounding_mode: RoundingMode::Down,
        });
        // A shard is mostly zeros and may cross a network. A checkpoint should be quick to save.
        let compression = if self.shard.count > 1 { Compression::ZIP16 } else { Compression::RLE };
        let name = Text::from(format!("frame-{}", u64::from(self.frame) + 1).as_str());
        Header::new(name, (region.width as usize, region.height as usize), channels.collect())
            .with_encoding(compression, tiles, LineOrder::Increasing)
    }

    fn header(&self, checksum: &str) -> Header {
        let mut header = self.layout();
        let text = |text: &str| AttributeValue::Text(Text::from_slice_unchecked(text.as_bytes()));
        header.own_attributes.other.extend([
            (VERSION_KEY.into(), AttributeValue::I32(VERSION)),
            (RECORD_KEY.into(), text(&self.json())),
            (CHECKSUM_KEY.into(), text(checksum)),
        ]);
        header
    }

    fn json(&self) -> String {
        serde_json::to_string(self).expect("a record has no maps")
    }
}

/// One frame of a shard, with every tile compressed.
#[derive(Clone)]
pub(crate) struct Layer {
    pub(crate) record: Record,
    pub(crate) tiles: Vec<CompressedTileBlock>,
}

impl Layer {
    pub(crate) fn header(&self) -> Header {
        let mut hasher = Xxh3::new();
        hasher.update(self.record.json().as_bytes());
        for tile in &self.tiles {
            hasher.update(&tile.compressed_pixels_le);
        }
        self.record.header(&format!("{:016x}", hasher.digest()))
    }
}

/// Writes a file atomically, asking for one layer at a time.
pub(crate) fn write(
    path: &Path,
    headers: Vec<Header>,
    mut layer: impl FnMut(usize) -> Result<Layer, Error>,
) -> Result<(), Error> {
    let mut output = Output::create(path)?;
    let mut failure = None;
    let written = exr::block::write(&mut output, headers.into(), true, |meta, writer| {
        for layer_index in 0..meta.headers.len() {
            let layer = layer(layer_index).map_err(|error| {
                failure = Some(error);
                exr::error::Error::Aborted
            })?;
            for (index, tile) in layer.tiles.into_iter().enumerate() {
                let compressed_block = CompressedBlock::Tile(tile);
                writer.write_chunk(index, Chunk { layer_index, compressed_block })?;
            }
        }
        Ok(())
    });
    written.map_err(|e| failure.unwrap_or_else(|| cannot_write(path, io::Error::other(e))))?;
    Ok(output.commit()?)
}

/// A file whose headers have been read. It holds no open handle, as a merge may have thousands.
pub(crate) struct PartFile {
    pub(crate) path: PathBuf,
    /// One for each layer, and at least one.
    pub(crate) records: Vec<Record>,
}

impl PartFile {
    pub(crate) fn open(path: &Path) -> Result<PartFile, Fault> {
        let records: Result<_, _> =
            reader(path)?.headers().iter().map(|header| record(path, header)).collect();
        Ok(PartFile { path: path.into(), records: records? })
    }

    /// Reads a layer, and checks it against its checksum.
    pub(crate) fn layer(&self, index: usize) -> Result<Layer, Fault> {
        let failure = |error| damaged(&self.path, error);
        let reader = reader(&self.path)?;
        let header = reader.headers().get(index).cloned();
        let chunks = reader.filter_chunks(false, |_, _, block| block.layer == index);
        let mut tiles = Vec::new();
        for chunk in chunks.map_err(failure)? {
            if let Chunk { layer_index, compressed_block: CompressedBlock::Tile(tile) } =
                chunk.map_err(failure)?
                && layer_index == index
            {
                tiles.push(tile);
            }
        }
        let layer = Layer { record: self.records[index].clone(), tiles };
        let expected = layer.header();
        let places = expected.blocks_increasing_y_order().map(|tile| tile.location);
        if places.eq(layer.tiles.iter().map(|tile| tile.coordinates)) && header == Some(expected) {
            Ok(layer)
        } else {
            Err(damaged(&self.path, "its checksum does not match"))
        }
    }
}

fn reader(path: &Path) -> Result<Reader<BufReader<File>>, Fault> {
    let unreadable = |cause| Fault::Unreadable { path: path.into(), cause };
    // Opening a pipe would wait for ever.
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(Fault::NotAPart { path: path.into() });
    }
    let open = || File::open(path).map_err(unreadable);
    if let Ok(false) = exr::meta::magic_number::is_exr(&mut open()?) {
        return Err(Fault::NotAPart { path: path.into() });
    }
    exr::block::read(BufReader::new(open()?), false).map_err(|error| damaged(path, error))
}

fn record(path: &Path, header: &Header) -> Result<Record, Fault> {
    let attribute = |key: &str| header.own_attributes.other.get(key.as_bytes());
    match attribute(VERSION_KEY) {
        Some(&AttributeValue::I32(VERSION)) => {}
        Some(&AttributeValue::I32(version)) => {
            return Err(Fault::Version { path: path.into(), version });
        }
        _ => return Err(Fault::NotAPart { path: path.into() }),
    }
    let Some(AttributeValue::Text(json)) = attribute(RECORD_KEY) else {
        return Err(damaged(path, "its record is gone"));
    };
    let record: Record = serde_json::from_slice(json.as_slice()).map_err(|e| damaged(path, e))?;
    if record.job.is_sound() && record.layout().blocks == header.blocks {
        Ok(record)
    } else {
        Err(damaged(path, "its record is out of range"))
    }
}

pub(crate) fn damaged(path: &Path, cause: impl ToString) -> Fault {
    Fault::Damaged { path: path.into(), cause: cause.to_string() }
}
