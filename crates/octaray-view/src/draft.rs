//! Frames for a camera that moves: one sample for each of as many pixels as there is time for.

use std::time::Instant;

use octaray_render::Rect;

use crate::Viewer;
use crate::error::Error;
use crate::frame::{self, Caption, Frame};
use crate::view::View;

/// The seconds for a draft. A move may have to wait for the one under way, and then for its own, and
/// the browser needs time too.
const BUDGET: f64 = 0.013;
/// The pixels of the first draft, and the fewest of any.
const FIRST: f64 = 40_000.0;
const FEWEST: f64 = 2_000.0;
/// The size changes only by this factor or more, as each change makes the picture crawl.
const STEP: f64 = 1.3;

/// How large the drafts of a page can be.
pub(crate) struct Pace {
    pixels: f64,
    /// A running mean of the pixels that would have fitted the budget.
    fitting: f64,
}

impl Default for Pace {
    fn default() -> Pace {
        Pace { pixels: FIRST, fitting: FIRST }
    }
}

impl Pace {
    pub(crate) fn draft(&mut self, viewer: &Viewer, view: &View) -> Result<Frame, Error> {
        let (start, size) = (Instant::now(), self.size(view.size.get()));
        let renderer = viewer.renderer(view, size, 1)?;
        let (setup, look) = (start.elapsed().as_secs_f64(), renderer.look());
        let (film, rays) = renderer.render(0, Rect::whole(size));
        let tracing = start.elapsed().as_secs_f64() - setup;
        let picture = frame::jpeg(&film, &look);
        let seconds = start.elapsed().as_secs_f64();
        self.note(film.region().area() as f64, setup, seconds - setup);
        let caption = Caption {
            seconds,
            rays_per_second: rays as f64 / tracing,
            depth: look.depth_range[1],
            command: viewer.command(view),
            ..Caption::default()
        };
        Ok(Frame { caption, picture })
    }

    fn size(&self, full: [u32; 2]) -> [u32; 2] {
        let scale = (self.pixels / Rect::whole(full).area() as f64).sqrt().min(1.0);
        full.map(|side| ((f64::from(side) * scale).round() as u32).max(1))
    }

    /// No fewer pixels would have shortened the `setup`.
    fn note(&mut self, pixels: f64, setup: f64, seconds: f64) {
        let fitted = (pixels * (BUDGET - setup).max(BUDGET / 2.0) / seconds).max(FEWEST);
        // One quick frame proves little, but one very slow frame is too many.
        self.fitting += (fitted.min(3.0 * self.fitting) - self.fitting) / 4.0;
        self.fitting = self.fitting.min(2.0 * fitted);
        if !(1.0 / STEP..STEP).contains(&(self.fitting / self.pixels)) {
            self.pixels = self.fitting;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drafts_settle_on_their_budget_whatever_a_pixel_costs() {
        let mut pace = Pace::default();
        // Each cost follows on the one before, as when the user switches kernel.
        for cost in [1e-7, 3e-6, 2e-8, 4e-7] {
            let mut draft = || {
                let pixels = Rect::whole(pace.size([1920, 1080])).area() as f64;
                pace.note(pixels, 0.003, pixels * cost);
                0.003 + pixels * cost
            };
            let seconds: [f64; 30] = std::array::from_fn(|_| draft());
            assert!(seconds[1..].iter().all(|&own| own < 2.0 * BUDGET), "{seconds:?}");
            assert!((0.75..1.3).contains(&(seconds[29] / BUDGET)), "{seconds:?}");
        }
    }

    #[test]
    fn a_draft_has_pixels_but_no_more_than_the_picture() {
        let pace = Pace { pixels: FEWEST, fitting: FEWEST };
        assert_eq!([[40, 30], [8000, 1]].map(|full| pace.size(full)), [[40, 30], [4000, 1]]);
    }
}
