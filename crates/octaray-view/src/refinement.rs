//! The picture of a view that stands still, in steps that each end with a frame.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use octaray_render::{Film, Rect, Renderer, Tile};

use crate::Viewer;
use crate::error::Error;
use crate::frame::{self, Caption, Frame};
use crate::tabs::lock;
use crate::view::View;

/// After this time a step starts no further row of tiles.
const STEP: Duration = Duration::from_millis(250);
/// The most samples that a pass adds. Until then each takes three times as many as all before it.
const LONGEST_PASS: u32 = 64;

pub(crate) struct Refinement {
    renderer: Renderer<'static>,
    command: String,
    /// Row by row, and the tiles in a row.
    rects: Vec<Rect>,
    columns: usize,
    tiles: Vec<Option<Tile>>,
    /// The samples that every tile has, and how many tiles have those of the next pass.
    spp: u32,
    ahead: usize,
    rays: u64,
    /// Spent on the samples, and on everything.
    tracing: Duration,
    working: Duration,
}

impl Refinement {
    /// `None` if it is cancelled.
    pub(crate) fn new(
        viewer: &Viewer,
        view: &View,
        cancel: &AtomicBool,
    ) -> Result<Option<Refinement>, Error> {
        let (start, size) = (Instant::now(), view.size.get());
        let rects = Rect::whole(size).tiles(Renderer::TILE_SIDE);
        Ok(viewer.renderer(view, size, view.spp)?.learn(cancel).map(|renderer| Refinement {
            renderer,
            command: viewer.command(view),
            columns: size[0].div_ceil(Renderer::TILE_SIDE) as usize,
            tiles: vec![None; rects.len()],
            rects,
            spp: 0,
            ahead: 0,
            rays: 0,
            tracing: Duration::ZERO,
            working: start.elapsed(),
        }))
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.spp == self.renderer.settings().spp
    }

    /// The rows that it has changed, or at the end the whole picture. After `None`, which means that it
    /// was cancelled, tiles are missing.
    pub(crate) fn step(&mut self, cancel: &AtomicBool) -> Option<Frame> {
        let (start, goal, look) =
            (Instant::now(), self.renderer.settings().spp, self.renderer.look());
        let next = goal.min(self.spp + (3 * self.spp).clamp(1, LONGEST_PASS));
        let changed = self.trace(next, start + STEP, cancel);
        if cancel.load(Ordering::Relaxed) {
            return None;
        }
        self.tracing += start.elapsed();
        (self.spp, self.ahead) =
            if changed.end == self.rects.len() { (next, 0) } else { (self.spp, changed.end) };
        let film = self.film(if self.is_finished() { 0..self.rects.len() } else { changed });
        let encode = if self.is_finished() { frame::png } else { frame::jpeg };
        let picture = encode(&film, &look);
        self.working += start.elapsed();
        let partial = f64::from(next - self.spp) * self.ahead as f64 / self.rects.len() as f64;
        let caption = Caption {
            top: film.region().y,
            progress: (f64::from(self.spp) + partial) / f64::from(goal),
            seconds: self.working.as_secs_f64(),
            rays_per_second: self.rays as f64 / self.tracing.as_secs_f64(),
            depth: look.depth_range[1],
            warnings: self.renderer.warnings().into(),
            command: self.command.clone(),
        };
        Some(Frame { caption, picture })
    }

    /// Brings one or more rows of tiles to `spp` samples, and returns those tiles.
    fn trace(&mut self, spp: u32, deadline: Instant, cancel: &AtomicBool) -> Range<usize> {
        let Refinement { ref renderer, ref rects, columns, ahead, ref mut tiles, .. } = *self;
        let (shared, side) = (Mutex::new((ahead, tiles)), Renderer::TILE_SIDE);
        let give = |_| {
            let (next, tiles) = &mut *lock(&shared);
            let is_over = *next > ahead && *next % columns == 0 && Instant::now() > deadline;
            let rect = *rects.get(*next).filter(|_| !is_over)?;
            let begun = tiles[std::mem::replace(next, *next + 1)].take();
            begun.or_else(|| Some(Tile { film: Film::with_sums(rect, &[]), spp: 0 }))
        };
        let take = |_, tile: Tile| {
            let Rect { x, y, .. } = tile.film.region();
            lock(&shared).1[(y / side) as usize * columns + (x / side) as usize] = Some(tile);
        };
        self.rays += renderer.refine(0, spp, cancel, &give, &take);
        ahead..lock(&shared).0
    }

    /// Whole rows of tiles, joined.
    fn film(&self, tiles: Range<usize>) -> Film {
        let (first, last) = (self.rects[tiles.start], self.rects[tiles.end - 1]);
        let (width, height) = (last.x + last.width, last.y + last.height - first.y);
        let mut film = Film::new(Rect { width, height, ..first }, &[]);
        self.tiles[tiles].iter().flatten().for_each(|tile| film.paste(&tile.film));
        film
    }
}
