//! Which frames and tiles belong to which share of a job.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::spec::Spec;

/// Share `I` of `N`, written `I/N` and counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    pub(crate) index: u32,
    pub(crate) count: u32,
}

/// Text that does not name a [`Shard`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected I/N such as 2/8, with I from 1 to N and N at most {}", Shard::MAX_COUNT)]
pub struct InvalidShard;

impl Shard {
    /// The most shards that a job can be cut into.
    pub const MAX_COUNT: u32 = 100_000;

    pub(crate) const WHOLE: Shard = Shard { index: 1, count: 1 };

    /// Whether it is the only one.
    pub fn is_whole(self) -> bool {
        self == Shard::WHOLE
    }

    /// The tiles that it renders of each of its frames, in order.
    pub(crate) fn tiles(self, spec: &Spec) -> impl Iterator<Item = usize> {
        (0..spec.tile_count()).filter(move |&tile| self.has_tile(tile, spec.frames))
    }

    /// The frames that it has tiles of. Frames are dealt out whole if each shard can have one.
    pub(crate) fn frames(self, frames: u32) -> impl Iterator<Item = u32> {
        let Shard { index, count } = if frames >= self.count { self } else { Shard::WHOLE };
        (index - 1..frames).step_by(count as usize)
    }

    /// Whether it renders this tile of each of its frames.
    ///
    /// Each run of `count` neighbouring tiles gives one to every shard, which evens out the load.
    /// The runs are rotated at random, or a shard could get whole columns of the picture.
    pub(crate) fn has_tile(self, tile: usize, frames: u32) -> bool {
        let (tile, count) = (tile as u64, u64::from(self.count));
        let rotation = || xxh3_64(&(tile / count).to_le_bytes()) % count;
        frames >= self.count || (tile + rotation()) % count + 1 == u64::from(self.index)
    }
}

impl FromStr for Shard {
    type Err = InvalidShard;

    fn from_str(text: &str) -> Result<Shard, InvalidShard> {
        let number = |text: &str| text.trim().parse::<u32>().map_err(|_| InvalidShard);
        let (index, count) = text.split_once('/').ok_or(InvalidShard)?;
        let (index, count) = (number(index)?, number(count)?);
        let valid = (1..=count).contains(&index) && count <= Shard::MAX_COUNT;
        valid.then_some(Shard { index, count }).ok_or(InvalidShard)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = InvalidShard;

    fn try_from(text: String) -> Result<Shard, InvalidShard> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> String {
        shard.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn work(shard: Shard, frames: u32, tiles: usize) -> Vec<(u32, usize)> {
        let own = || (0..tiles).filter(|&tile| shard.has_tile(tile, frames));
        shard.frames(frames).flat_map(|f| own().map(move |tile| (f, tile))).collect()
    }

    #[test]
    fn shards_cover_each_tile_of_each_frame_once() {
        for (count, frames) in [(1, 1), (3, 1), (50, 1), (3, 2), (3, 3), (3, 7), (1, 4)] {
            let shards = (1..=count).map(|index| Shard { index, count });
            let mut all: Vec<_> = shards.flat_map(|shard| work(shard, frames, 23)).collect();
            all.sort_unstable();
            let expected: Vec<_> = (0..frames).flat_map(|f| (0..23).map(move |t| (f, t))).collect();
            assert_eq!(all, expected, "{count} shards of {frames} frames");
        }
    }

    #[test]
    fn a_costly_column_is_spread_over_the_shards() {
        // 40 columns are a multiple of 8 shards, so dealing in turn would give one shard all 400.
        for index in 1..=8 {
            let tiles = work(Shard { index, count: 8 }, 1, 40 * 400);
            assert_eq!(tiles.len(), 2000);
            let costly = tiles.iter().filter(|(_, tile)| tile % 40 == 17).count();
            assert!((25..=75).contains(&costly), "shard {index} has {costly}");
        }
    }

    #[test]
    fn shards_count_from_one() {
        assert_eq!(" 2 / 8".parse(), Ok(Shard { index: 2, count: 8 }));
        for text in ["0/4", "5/4", "1/0", "3", "a/b", "-1/2", "1/100001"] {
            assert_eq!(text.parse::<Shard>(), Err(InvalidShard), "{text}");
        }
    }
}
