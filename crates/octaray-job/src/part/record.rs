//! What a layer says about itself, and its EXR header.

use std::iter;
use std::ops::Range;
use std::path::Path;

use exr::block::chunk::TileCoordinates;
use exr::compression::Compression;
use exr::math::{RoundingMode, Vec2};
use exr::meta::BlockDescription;
use exr::meta::attribute::{AttributeValue, LevelMode, LineOrder, Text, TileDescription};
use exr::meta::header::Header;
use octaray_render::{Film, Rect};
use octaray_scene::description::Settings;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::blocks;
use crate::denoise::GUIDE_AOVS;
use crate::error::{Fault, damaged};
use crate::shard::Shard;
use crate::spec::Spec;

const VERSION: i32 = 2;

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
    #[serde(flatten)]
    progress: Progress,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Progress {
    /// Format 2, whose tiles have sums.
    Samples {
        /// The samples that a part has, or that a checkpoint is to reach.
        spp: u32,
        /// Runs of the shard's own tiles, in order: the samples of each, and how many they are.
        samples: Vec<[u32; 2]>,
        /// Parts have guides, and checkpoints have none.
        guides: bool,
    },
    /// Format 1, in which a tile is finished or blank.
    Tiles {
        /// The runs of tiles in which the shard has work left, in order. It is empty in a part.
        pending: Vec<Range<usize>>,
    },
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
    /// `counts` has the samples of each of the shard's tiles.
    pub(crate) fn checkpoint(
        spec: &Spec,
        shard: Shard,
        frame: u32,
        spp: u32,
        counts: impl Iterator<Item = u32>,
    ) -> Record {
        let counts = Vec::from_iter(counts);
        let samples = counts.chunk_by(u32::eq).map(|run| [run[0], run.len() as u32]).collect();
        let progress = Progress::Samples { spp, samples, guides: false };
        Record { spec: spec.clone(), shard, frame, progress }
    }

    pub(crate) fn part(spec: &Spec, shard: Shard, frame: u32, spp: u32) -> Record {
        let samples = vec![[spp, shard.tiles(spec).count() as u32]];
        let progress = Progress::Samples { spp, samples, guides: true };
        Record { spec: spec.clone(), shard, frame, progress }
    }

    /// The samples that a part has or a checkpoint is to reach. Format 1 does not tell.
    pub(crate) fn spp(&self) -> Option<u32> {
        match self.progress {
            Progress::Samples { spp, .. } => Some(spp),
            Progress::Tiles { .. } => None,
        }
    }

    pub(crate) fn has_guides(&self) -> bool {
        matches!(self.progress, Progress::Samples { guides: true, .. })
    }

    /// Whether a task for this shard of this job can add samples to its tiles.
    pub(crate) fn continues(&self, spec: &Spec, shard: Shard) -> bool {
        (&self.spec, self.shard) == (spec, shard) && self.spp().is_some()
    }

    /// Each of the shard's tiles with its samples. A finished tile of format 1 counts as having one.
    pub(crate) fn counts(&self) -> impl Iterator<Item = (usize, u32)> {
        let mut counts = self.runs().flat_map(|[spp, tiles]| iter::repeat_n(spp, tiles as usize));
        self.shard.tiles(&self.spec).map(move |tile| match &self.progress {
            Progress::Samples { .. } => (tile, counts.next().unwrap_or(0)),
            Progress::Tiles { pending } => {
                let run = pending.get(pending.partition_point(|run| run.end <= tile));
                (tile, u32::from(!run.is_some_and(|run| run.contains(&tile))))
            }
        })
    }

    pub(crate) fn is_even_at(&self, spp: u32) -> bool {
        self.counts().all(|(_, own)| own == spp)
    }

    /// Whether it is the layer of a part.
    pub(super) fn is_finished(&self) -> bool {
        match &self.progress {
            Progress::Samples { spp, guides, .. } => *guides && self.is_even_at(*spp),
            Progress::Tiles { pending } => pending.is_empty(),
        }
    }

    /// The most samples of any tile.
    pub(crate) fn most(&self) -> u32 {
        self.runs().map(|[spp, _]| spp).max().unwrap_or(0)
    }

    /// The sum of the tiles' samples.
    pub(crate) fn work(&self) -> u64 {
        self.runs().map(|[spp, tiles]| u64::from(spp) * u64::from(tiles)).sum()
    }

    fn runs(&self) -> impl Iterator<Item = [u32; 2]> {
        let runs = match &self.progress {
            Progress::Samples { samples, .. } => &samples[..],
            Progress::Tiles { .. } => &[],
        };
        runs.iter().copied()
    }

    /// Blank films for the channels of a tile.
    pub(crate) fn block(&self, rect: Rect) -> Vec<Film> {
        let film = if self.spp().is_some() { Film::with_sums } else { Film::new };
        let guides = self.has_guides().then(|| Film::new(rect, &GUIDE_AOVS));
        iter::once(film(rect, &self.spec.aovs)).chain(guides).collect()
    }

    /// The layer's header, without the attributes that hold the record.
    pub(crate) fn layout(&self) -> Header {
        let Spec { region, full_size, tile_side, .. } = &self.spec;
        let tiles = BlockDescription::Tiles(TileDescription {
            tile_size: Vec2(*tile_side as usize, *tile_side as usize),
            level_mode: LevelMode::Singular,
            rounding_mode: RoundingMode::Down,
        });
        // A shard is mostly zeros and may cross a network. A checkpoint should be quick to save.
        let compression = if self.shard.count > 1 { Compression::ZIP16 } else { Compression::RLE };
        let mut header = blocks::header(*region, *full_size, &self.block(Rect::whole([0, 0])));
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
            (
                VERSION_KEY.into(),
                AttributeValue::I32(if self.spp().is_some() { VERSION } else { 1 }),
            ),
            (RECORD_KEY.into(), text(&seal.json)),
            (CHECKSUM_KEY.into(), text(format!("{:016x}", seal.checksum).as_bytes())),
        ]);
        header
    }

    /// Accepts only a header that [`Record::to_header`] could have made.
    pub(super) fn from_header(path: &Path, header: &Header) -> Result<(Record, Seal), Fault> {
        let attribute = |key: &str| header.own_attributes.other.get(key.as_bytes());
        match attribute(VERSION_KEY) {
            Some(&AttributeValue::I32(1..=VERSION)) => {}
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
        let has_sound_progress = || match &self.progress {
            Progress::Samples { spp, .. } => {
                let tiles: u64 = self.runs().map(|[_, tiles]| u64::from(tiles)).sum();
                (self.most().max(1)..=Settings::MAX_SPP).contains(spp)
                    && tiles <= self.spec.tile_count() as u64
            }
            Progress::Tiles { pending } => {
                let ends = pending.iter().flat_map(|run| [run.start, run.end]);
                ends.chain([self.spec.tile_count()]).is_sorted()
            }
        };
        self.spec.is_sound() && self.frame < self.spec.frames && has_sound_progress()
    }
}
