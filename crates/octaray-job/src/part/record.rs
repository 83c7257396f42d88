//! What a layer says about itself, and its EXR header.

use std::ops::Range;
use std::path::Path;

use exr::block::chunk::TileCoordinates;
use exr::compression::Compression;
use exr::math::{RoundingMode, Vec2};
use exr::meta::BlockDescription;
use exr::meta::attribute::{AttributeValue, LevelMode, LineOrder, Text, TileDescription};
use exr::meta::header::Header;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::blocks;
use crate::error::{Fault, damaged};
use crate::shard::Shard;
use crate::spec::Spec;

const VERSION: i32 = 1;

const VERSION_KEY: &str = "octarayPartVersion";
const RECORD_KEY: &str = "octarayPart";
const CHECKSUM_KEY: &str = "octarayChecksum";

/// One frame of one shard, without its pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    #[serde(rename = "job")]
    pub(crate) spec: Spec,
    pub(crate) shard: Shard,
    pub(crate) frame: u32,
    /// The runs of tiles in which the shard has work left, in order. It is empty in a part.
    pub(crate) pending: Vec<Range<usize>>,
}

/// A record as a header holds it. The checksum covers these very bytes of JSON.
pub(super) struct Seal {
    pub(super) json: Vec<u8>,
    pub(super) checksum: u64,
}

impl Seal {
    /// Gives the checksum once it has had the layer's tiles.
    pub(super) fn hasher(&self) -> Xxh3 {
        let mut hasher = Xxh3::new();
        hasher.update(&self.json);
        hasher
    }
}

impl Record {
    /// Whether the layer holds the pixels of this tile.
    pub(crate) fn has_finished(&self, tile: usize) -> bool {
        let run = self.pending.get(self.pending.partition_point(|run| run.end <= tile));
        self.shard.has_tile(tile, self.spec.frames) && !run.is_some_and(|run| run.contains(&tile))
    }

    pub(crate) fn finished_tiles(&self) -> impl Iterator<Item = usize> {
        (0..self.spec.tile_count()).filter(|&tile| self.has_finished(tile))
    }

    pub(crate) fn tiles_left(&self) -> usize {
        self.pending.iter().map(|run| run.len()).sum()
    }

    /// The layer's header, without the attributes that hold the record.
    pub(crate) fn layout(&self) -> Header {
        let Spec { region, full_size, tile_side, aovs, .. } = &self.spec;
        let tiles = BlockDescription::Tiles(TileDescription {
            tile_size: Vec2(*tile_side as usize, *tile_side as usize),
            level_mode: LevelMode::Singular,
            rounding_mode: RoundingMode::Down,
        });
        // A shard is mostly zeros and may cross a network. A checkpoint should be quick to save.
        let compression = if self.shard.count > 1 { Compression::ZIP16 } else { Compression::RLE };
        let mut header = blocks::header(*region, *full_size, aovs);
        header.own_attributes.layer_name =
            Some(format!("frame-{}", self.frame + 1).as_str().into());
        header.with_encoding(compression, tiles, LineOrder::Increasing)
    }

    pub(super) fn coordinates(&self, tile: usize) -> TileCoordinates {
        let [column, row] = self.spec.tile_place(tile);
        TileCoordinates { tile_index: Vec2(column as usize, row as usize), level_index: Vec2(0, 0) }
    }

    pub(super) fn to_header(&self, seal: &Seal) -> Header {
        let mut header = self.layout();
        let text = |bytes: &[u8]| AttributeValue::Text(Text::from_slice_unchecked(bytes));
        header.own_attributes.other.extend([
            (VERSION_KEY.into(), AttributeValue::I32(VERSION)),
            (RECORD_KEY.into(), text(&seal.json)),
            (CHECKSUM_KEY.into(), text(format!("{:016x}", seal.checksum).as_bytes())),
        ]);
        header
    }

    /// Accepts only a header that [`Record::to_header`] could have made.
    pub(super) fn from_header(path: &Path, header: &Header) -> Result<(Record, Seal), Fault> {
        let attribute = |key: &str| header.own_attributes.other.get(key.as_bytes());
        match attribute(VERSION_KEY) {
            Some(&AttributeValue::I32(VERSION)) => {}
            Some(&AttributeValue::I32(version)) => {
                return Err(Fault::Version { path: path.into(), version, expected: VERSION });
            }
            _ => return Err(Fault::NotAPart { path: path.into() }),
        }
        let (Some(AttributeValue::Text(json)), Some(AttributeValue::Text(checksum))) =
            (attribute(RECORD_KEY), attribute(CHECKSUM_KEY))
        else {
            return Err(damaged(path, "its record is gone"));
        };
        let record: Record =
            serde_json::from_slice(json.as_slice()).map_err(|error| damaged(path, error))?;
        let checksum = u64::from_str_radix(&checksum.to_string(), 16).unwrap_or_default();
        let seal = Seal { json: json.as_slice().into(), checksum };
        if !record.is_sound() {
            Err(damaged(path, "its record is out of range"))
        } else if record.to_header(&seal) != *header {
            Err(damaged(path, "its header does not match its record"))
        } else {
            Ok((record, seal))
        }
    }

    fn is_sound(&self) -> bool {
        let ends = || self.pending.iter().flat_map(|run| [run.start, run.end]);
        self.spec.is_sound()
            && self.frame < self.spec.frames
            && ends().chain([self.spec.tile_count()]).is_sorted()
    }
}
