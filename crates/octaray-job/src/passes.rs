//! Bringing a frame to a number of samples, in passes over all its tiles.
//!
//! Pixels do not depend on the passes, so the clock sizes them. Large ones are more efficient, and
//! small ones keep the picture even.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use octaray_render::{Film, Renderer, Tile};

use crate::canvas::Canvas;
use crate::control::{Control, Event};
use crate::rounds::Clock;

/// The seconds until the picture is whole, and those of each later pass.
const FIRST_PASS: f64 = 1.0;
const PASS: f64 = 4.0;

/// With fewer samples of each pixel than this, a pass traces them noticeably slower.
const EFFICIENT_STEP: u32 = 16;

/// The fewest tiles that are timed before the first pass.
const TRIAL_TILES: usize = 16;

/// How much longer a checkpoint waits for every pixel to have a sample.
const GRACE: Duration = Duration::from_secs(30);

pub(crate) struct Passes<'a> {
    renderer: &'a Renderer<'a>,
    control: &'a Control<'a>,
    /// As the latest pass measured it.
    cost: Option<Cost>,
    last_saved: Instant,
    pub(crate) rays: u64,
    pub(crate) seconds: f64,
}

/// The seconds that one sample for each pixel takes a thread.
#[derive(Clone, Copy, Default)]
struct Cost {
    tiles: u32,
    sum: f64,
    slowest_tile: f64,
}

/// Writes a checkpoint while the threads wait.
pub(crate) type Save<'a> = &'a mut dyn FnMut(&Canvas);

impl<'a> Passes<'a> {
    pub(crate) fn new(renderer: &'a Renderer, control: &'a Control) -> Passes<'a> {
        Passes { renderer, control, cost: None, last_saved: Instant::now(), rays: 0, seconds: 0.0 }
    }

    /// Brings every tile to `spp` samples. Returns false if it is stopped first.
    pub(crate) fn advance(&mut self, canvas: &mut Canvas, spp: u32, save: Save) -> bool {
        self.advance_until(self.control.stop, canvas, spp, save)
    }

    /// Gives a sample to the tiles that have none, although the render is stopped.
    pub(crate) fn fill(&mut self, canvas: &mut Canvas, save: Save) {
        if !canvas.below(1).is_empty() {
            (self.control.report)(Event::Filling);
            self.advance_until(&AtomicBool::new(false), canvas, 1, save);
        }
    }

    /// The seconds since `start`, which came before the first pass.
    pub(crate) fn clock(&self, start: Instant) -> Clock {
        Clock { all: start.elapsed().as_secs_f64(), tracing: self.seconds }
    }

    /// Starts the wait for the next checkpoint anew.
    pub(crate) fn note_save(&mut self) {
        self.last_saved = Instant::now();
    }

    fn advance_until(
        &mut self,
        stop: &AtomicBool,
        canvas: &mut Canvas,
        goal: u32,
        save: Save,
    ) -> bool {
        let (start, is_stopped) = (Instant::now(), || stop.load(Ordering::Relaxed));
        while !is_stopped()
            && let Some((mut tiles, spp)) = self.plan(canvas, goal)
        {
            let mut cost = Cost::default();
            while !is_stopped() && !tiles.is_empty() {
                let grace = if canvas.below(1).is_empty() { Duration::ZERO } else { GRACE };
                let (since, wait) = (self.last_saved, self.control.interval.saturating_add(grace));
                let is_due = || since.elapsed() >= wait;
                self.trace(canvas, (&tiles, spp), stop, &is_due, &mut cost);
                tiles.retain(|&tile| canvas.spp(tile) < spp);
                if is_due() && !is_stopped() && !canvas.below(goal).is_empty() {
                    save(canvas);
                    self.note_save();
                }
            }
            self.cost = Some(cost);
        }
        self.seconds += start.elapsed().as_secs_f64();
        canvas.below(goal).is_empty()
    }

    /// The tiles of the next pass and the samples that they will have, unless all have `goal`.
    fn plan(&self, canvas: &Canvas, goal: u32) -> Option<(Vec<usize>, u32)> {
        let tiles = canvas.below(goal);
        let least = tiles.iter().map(|&tile| canvas.spp(tile)).min()?;
        let (left, threads) = (goal - least, rayon::current_num_threads());
        let step = match self.cost {
            Some(cost) => {
                let seconds = if least == 0 { FIRST_PASS } else { PASS };
                let seconds = seconds.min(self.control.interval.as_secs_f64());
                cost.step(seconds, tiles.len() as f64 / threads as f64, least, left)
            }
            None if left == 1 => 1,
            // At the default number of samples, the trial finishes its tiles and wastes nothing.
            None => {
                let spp = least + left.min(EFFICIENT_STEP);
                return Some((scattered(&canvas.below(spp), TRIAL_TILES.max(threads)), spp));
            }
        };
        Some((canvas.below(least + step), least + step))
    }

    /// Brings tiles to a number of samples, in order. Once a checkpoint is due it starts no more.
    fn trace(
        &mut self,
        canvas: &mut Canvas,
        (tiles, spp): (&[usize], u32),
        stop: &AtomicBool,
        is_due: &(dyn Fn() -> bool + Sync),
        cost: &mut Cost,
    ) {
        let (spec, report, now) = (canvas.spec, self.control.report, Instant::now());
        // A tile that is cancelled is lost, so the renderer gets a copy.
        let slots = tiles.iter().map(|&tile| Mutex::new((canvas.tiles[tile].take(), now)));
        let (slots, cost) = (Vec::from_iter(slots), Mutex::new(cost));
        let slot = |index: usize| slots[index].lock().unwrap_or_else(PoisonError::into_inner);
        let give = |index: usize| {
            let rect = spec.tile(*tiles.get(index).filter(|_| index == 0 || !is_due())?);
            let (tile, started) = &mut *slot(index);
            *started = Instant::now();
            tile.clone().or_else(|| Some(Tile { film: Film::with_sums(rect, &spec.aovs), spp: 0 }))
        };
        let take = |index: usize, new: Tile| {
            let (tile, started) = &mut *slot(index);
            let step = spp - tile.replace(new).map_or(0, |old| old.spp);
            let seconds = started.elapsed().as_secs_f64() / f64::from(step);
            cost.lock().unwrap_or_else(PoisonError::into_inner).add(seconds);
            report(Event::Rendered(step.into()));
        };
        self.rays += self.renderer.refine(canvas.frame, spp, stop, &give, &take);
        for (&tile, slot) in tiles.iter().zip(slots) {
            canvas.tiles[tile] = slot.into_inner().unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

impl Cost {
    fn add(&mut self, seconds: f64) {
        self.tiles += 1;
        self.sum += seconds;
        self.slowest_tile = self.slowest_tile.max(seconds);
    }

    /// How many of the samples that are `left` to add, in a pass of about so many seconds.
    fn step(self, seconds: f64, tiles_per_thread: f64, had: u32, left: u32) -> u32 {
        let mean = self.sum / f64::from(self.tiles.max(1));
        let fit = seconds / (mean * tiles_per_thread).max(self.slowest_tile);
        // A stop leaves some tiles a pass ahead, which should not show.
        let left = if had == 0 { left } else { left.min(EFFICIENT_STEP.max(3 * had)) };
        if f64::from(left) <= 2.0 * fit {
            return left;
        }
        // A slow picture gets longer passes once it has been seen, but a tile never takes longer.
        let efficient = had.min(EFFICIENT_STEP).min((seconds / self.slowest_tile) as u32);
        (fit as u32).max(efficient).clamp(1, left)
    }
}

/// So many of the tiles, by the golden ratio, which follows no row or column.
fn scattered(tiles: &[usize], count: usize) -> Vec<usize> {
    if tiles.len() <= count {
        return tiles.into();
    }
    let place = |turn: usize| (turn as f64 * 0.618_033_988_75).fract() * tiles.len() as f64;
    let mut chosen = Vec::from_iter((1..=count).map(|turn| tiles[place(turn) as usize]));
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost(mean: f64, slowest_tile: f64) -> Cost {
        Cost { tiles: 10, sum: 10.0 * mean, slowest_tile }
    }

    #[test]
    fn a_quick_render_is_one_pass_and_a_long_one_is_whole_early() {
        assert_eq!(cost(1e-4, 3e-4).step(FIRST_PASS, 460.0, 0, 16), 16);
        assert_eq!(cost(1e-4, 3e-4).step(FIRST_PASS, 460.0, 0, 4096), 21);
        assert_eq!(cost(0.02, 0.03).step(FIRST_PASS, 460.0, 0, 4096), 1);
    }

    #[test]
    fn quick_passes_keep_the_tiles_close_together() {
        assert_eq!(
            [1, 17, 999].map(|had| cost(1e-6, 1e-6).step(PASS, 40.0, had, 4096)),
            [16, 51, 2997]
        );
    }

    #[test]
    fn slow_passes_grow_but_no_tile_outlasts_one() {
        assert_eq!([1, 4, 99].map(|had| cost(0.02, 0.03).step(PASS, 460.0, had, 4096)), [1, 4, 16]);
        assert_eq!(cost(0.001, 1.0).step(PASS, 10.0, 99, 4096), 4);
        assert_eq!(cost(0.0, 0.0).step(0.0, 10.0, 99, 4096), 1);
    }
}
