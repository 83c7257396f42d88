//! A frame in the making, which can be saved while other threads render on.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use octaray_render::{Film, Rect};
use rayon::prelude::*;

use crate::blocks;
use crate::error::{Cause, Fault};
use crate::part::{PartFile, Record, Sink};
use crate::shard::Shard;
use crate::spec::Spec;

/// Tiles that are compressed together, and so are in memory twice.
const BATCH: usize = 256;

/// One frame of one shard.
pub(crate) struct Canvas<'a> {
    spec: &'a Spec,
    shard: Shard,
    frame: u32,
    /// Never held across a call into rayon, which may run a renderer's work on the same thread.
    state: Mutex<State>,
}

struct State {
    film: Film,
    /// For each tile of the job, whether the shard has yet to render it.
    pending: Vec<bool>,
}

impl<'a> Canvas<'a> {
    pub(crate) fn blank(spec: &'a Spec, shard: Shard, frame: u32) -> Canvas<'a> {
        let pending = (0..spec.tile_count()).map(|tile| shard.has_tile(tile, spec.frames));
        let state = Mutex::new(State { film: spec.film(), pending: pending.collect() });
        Canvas { spec, shard, frame, state }
    }

    /// Takes over the finished tiles of a checkpoint's file for this frame.
    pub(crate) fn restore(self, file: &PartFile) -> Result<Canvas<'a>, Fault> {
        file.paste(0, &mut self.state().film)?;
        file.record().finished_tiles().for_each(|tile| self.state().pending[tile] = false);
        Ok(self)
    }

    pub(crate) fn finish_tile(&self, tile: usize, pixels: &Film) {
        let mut state = self.state();
        state.film.paste(pixels);
        state.pending[tile] = false;
    }

    /// How far the frame has come at this moment.
    pub(crate) fn record(&self) -> Record {
        let pending = runs(&self.state().pending);
        Record { spec: self.spec.clone(), shard: self.shard, frame: self.frame, pending }
    }

    /// Hands over every tile as it was at the time of `record`: finished, or else zero.
    pub(crate) fn compress(&self, record: &Record, sink: Sink) -> Result<(), Cause> {
        let (header, count) = (record.layout(), self.spec.tile_count());
        let compress = |tile| blocks::compress(&header, &self.cut(self.spec.tile(tile)));
        // Most tiles of a shard are blank, and those of one size compress alike.
        let mut blanks = HashMap::new();
        for first in (0..count).step_by(BATCH) {
            let batch = (first..count.min(first + BATCH)).into_par_iter();
            let batch: Vec<_> =
                batch.map(|tile| record.has_finished(tile).then(|| compress(tile))).collect();
            for (tile, bytes) in (first..).zip(batch) {
                let size = Rect { x: 0, y: 0, ..self.spec.tile(tile) };
                let bytes = match (bytes, blanks.get(&size)) {
                    (Some(bytes), _) => bytes?,
                    (None, Some(blank)) => Vec::clone(blank),
                    (None, None) => {
                        let blank = blocks::compress(&header, &Film::new(size, &self.spec.aovs))?;
                        blanks.entry(size).or_insert(blank).clone()
                    }
                };
                sink(tile, bytes)?;
            }
        }
        Ok(())
    }

    /// The picture so far, in 8 bits.
    pub(crate) fn develop(&self) -> Vec<u8> {
        let Spec { region, look, .. } = self.spec;
        let mut bytes = Vec::with_capacity(region.area() * 4);
        for strip in blocks::strips(*region, 32) {
            bytes.extend(look.develop(&self.cut(strip), look.transparent));
        }
        bytes
    }

    pub(crate) fn film(&mut self) -> &Film {
        &self.state.get_mut().unwrap_or_else(PoisonError::into_inner).film
    }

    fn cut(&self, rect: Rect) -> Film {
        blocks::cut(&self.state().film, rect)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn runs(flags: &[bool]) -> Vec<Range<usize>> {
    let mut end = 0;
    let runs = flags.chunk_by(|a, b| a == b).filter_map(|run| {
        end += run.len();
        run[0].then(|| end - run.len()..end)
    });
    runs.collect()
}
