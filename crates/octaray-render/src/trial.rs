//! A render of a few pixels, which tells how bright the picture will be.

use std::sync::atomic::AtomicBool;

use crate::frame::Frame;
use crate::integrator::Integrator;
use crate::tile::Worker;

/// The pixels along each side, and the samples of each.
const SIDE: u32 = 32;
const SPP: u32 = 4;

/// The radiance of each pixel's brightest channel, in rising order.
pub(crate) struct Trial(Vec<f32>);

impl Trial {
    pub(crate) fn new(frame: &Frame, integrator: &dyn Integrator, cancel: &AtomicBool) -> Trial {
        let along = |step: u32, side: u32| (2 * step + 1) * side / (2 * SIDE);
        let [width, height] = frame.settings.size;
        let pixels = (0..SIDE * SIDE).map(|i| [along(i % SIDE, width), along(i / SIDE, height)]);
        let sums = Worker::new(frame, integrator, cancel).sums(pixels, SPP);
        let level = |sum: glam::DVec4| (sum.truncate().max_element() / f64::from(SPP)) as f32;
        let mut levels = Vec::from_iter(sums.into_iter().map(level));
        levels.sort_unstable_by(f32::total_cmp);
        Trial(levels)
    }

    pub(crate) fn brightest(&self) -> f32 {
        self.0[self.0.len() - 1]
    }

    /// The mean, where lamps and windows count as no brighter than three quarters of the picture are.
    pub(crate) fn typical(&self) -> f32 {
        let most = self.0[self.0.len() * 3 / 4];
        self.0.iter().map(|level| level.min(most) / self.0.len() as f32).sum()
    }
}
