//! A frame in the making, in which each tile has its own number of samples.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use octaray_render::{Film, Rect, Renderer, Tile};
use rayon::prelude::*;

use crate::blocks;
use crate::error::Cause;
use crate::part::{BATCH, Record, Sink};
use crate::picture::Pixels;
use crate::shard::Shard;
use crate::spec::Spec;

/// One frame of one shard. Tiles are kept apart, so that they move in without a copy.
pub(crate) struct Canvas<'a> {
    pub(crate) spec: &'a Spec,
    pub(crate) frame: u32,
    shard: Shard,
    /// For each tile of the job, its pixels once it has a sample.
    pub(crate) tiles: Vec<Option<Tile>>,
}

impl<'a> Canvas<'a> {
    pub(crate) fn blank(spec: &'a Spec, shard: Shard, frame: u32) -> Canvas<'a> {
        Canvas { spec, frame, shard, tiles: vec![None; spec.tile_count()] }
    }

    /// The samples that a tile has.
    pub(crate) fn spp(&self, tile: usize) -> u32 {
        self.tiles[tile].as_ref().map_or(0, |tile| tile.spp)
    }

    /// The shard's tiles that have fewer samples than this.
    pub(crate) fn below(&self, spp: u32) -> Vec<usize> {
        self.shard.tiles(self.spec).filter(|&tile| self.spp(tile) < spp).collect()
    }

    /// The fewest and the most samples among the shard's tiles, if it has any.
    pub(crate) fn range(&self) -> Option<RangeInclusive<u32>> {
        Some(self.counts().min()?..=self.counts().max()?)
    }

    /// The record of a checkpoint on its way to `spp` samples.
    pub(crate) fn record(&self, spp: u32) -> Record {
        Record::checkpoint(self.spec, self.shard, self.frame, spp, self.counts())
    }

    /// Hands over every tile for a file with this record. The renderer makes any guides.
    pub(crate) fn compress(
        &self,
        record: &Record,
        renderer: &Renderer,
        sink: Sink,
    ) -> Result<(), Cause> {
        let header = record.layout();
        let compress = |Tile { film, spp }: &Tile| match record.has_guides() {
            true => blocks::compress(
                &header,
                &[film, &renderer.guides(self.frame, film.region(), *spp)],
            ),
            false => blocks::compress(&header, &[film]),
        };
        // Most tiles of a shard are blank, and those of one size compress alike.
        let mut blanks = HashMap::new();
        let mut own = self.tiles.iter().flatten();
        let mut ready = Vec::new().into_iter();
        for (index, tile) in self.tiles.iter().enumerate() {
            if tile.is_some() && ready.as_slice().is_empty() {
                let batch = Vec::from_iter(own.by_ref().take(BATCH));
                ready =
                    batch.into_par_iter().map(compress).collect::<Result<Vec<_>, _>>()?.into_iter();
            }
            let size = Rect { x: 0, y: 0, ..self.spec.tile(index) };
            let bytes = match (tile.as_ref().and_then(|_| ready.next()), blanks.get(&size)) {
                (Some(bytes), _) => bytes,
                (None, Some(blank)) => Vec::clone(blank),
                (None, None) => {
                    let blank = blocks::compress(&header, &record.block(size))?;
                    blanks.entry(size).or_insert(blank).clone()
                }
            };
            sink(index, bytes)?;
        }
        Ok(())
    }

    fn counts(&self) -> impl Iterator<Item = u32> {
        self.shard.tiles(self.spec).map(|tile| self.spp(tile))
    }
}

impl Pixels for Canvas<'_> {
    fn cut(&self, rect: Rect) -> Film {
        let mut film = Film::new(rect, &self.spec.aovs);
        self.tiles[self.spec.tile_rows(rect)]
            .iter()
            .flatten()
            .for_each(|tile| film.paste(&tile.film));
        film
    }
}
