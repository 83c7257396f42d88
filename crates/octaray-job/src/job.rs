//! A renderer with its framing.

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use octaray_denoise::Denoiser;
use octaray_render::{Film, Rect, Renderer};
use octaray_scene::Digest;

use crate::canvas::Canvas;
use crate::control::Control;
use crate::denoise::{self, Guides};
use crate::error::Error;
use crate::passes::Passes;
use crate::picture::Pixels;
use crate::rounds::{Round, Rounds};
use crate::shard::Shard;
use crate::spec::Spec;

/// A picture or turntable, and the renderer that makes it.
pub struct Job<'a> {
    pub(crate) renderer: &'a Renderer<'a>,
    pub(crate) spec: Spec,
    pub(crate) time: Option<Duration>,
}

impl<'a> Job<'a> {
    /// The job of rendering the whole picture, or a crop of it. An animated file plays `fps` frames
    /// a second, and at least one.
    pub fn new(renderer: &'a Renderer, crop: Option<Rect>, fps: u32) -> Result<Job<'a>, Error> {
        let (settings, fps) = (renderer.settings(), fps.max(1));
        let whole = Rect::whole(settings.size);
        let region = crop.unwrap_or(whole);
        if region.intersect(whole) != Some(region) {
            return Err(Error::Crop(settings.size));
        }
        let pixels = (env!("CARGO_PKG_VERSION"), renderer.digest());
        let framing = [region.x, region.y, region.width, region.height, fps];
        let spec = Spec {
            fingerprint: format!("{:032x}", (pixels, &framing[..]).digest()),
            region,
            full_size: (region != whole).then_some(settings.size),
            tile_side: Renderer::TILE_SIDE,
            aovs: settings.aovs.clone(),
            frames: settings.frames,
            fps,
            look: renderer.look(),
        };
        Ok(Job { renderer, spec, time: None })
    }

    /// Ends after about this time, if that comes before the samples of the settings are reached.
    /// Every pixel of every frame gets the same number of samples, and at least one.
    #[must_use]
    pub fn time(self, time: Option<Duration>) -> Job<'a> {
        Job { time, ..self }
    }

    /// A hash of the release, the scene's data and the settings that change pixels, in hex. The number
    /// of samples is not in it.
    pub fn fingerprint(&self) -> &str {
        &self.spec.fingerprint
    }

    /// The pixels that it renders of each frame.
    pub fn region(&self) -> Rect {
        self.spec.region
    }

    /// Renders on the current rayon pool without any file, and gives `each` the frames in order.
    /// Returns the samples that every pixel has, or [`Error::Stopped`] once `stop` is set.
    pub fn render(
        &self,
        denoiser: Option<Denoiser>,
        stop: &AtomicBool,
        mut each: impl FnMut(Film),
    ) -> Result<u32, Error> {
        let spec = &self.spec;
        let finishing = match denoiser {
            Some(_) => denoise::check(spec.look.integrator).map(|()| denoise::bytes(spec))?,
            // The film, and the caller's picture of it in 8 bits.
            None => spec.film_bytes() + 4 * spec.region.area() as u64,
        };
        // Under a time, no frame is finished before all are.
        let held = if self.time.is_some() { spec.frames } else { 1 };
        spec.require_memory(u64::from(held) * spec.canvas_bytes(Shard::WHOLE) + finishing, 0)?;

        let control = Control { stop, interval: Duration::MAX, ..Control::default() };
        let (mut passes, mut reached) = (Passes::new(self.renderer, &control), 0);
        for first in (0..spec.frames).step_by(held as usize) {
            let blank = |frame| Canvas::blank(spec, Shard::WHOLE, frame);
            let mut canvases = Vec::from_iter((first..first + held).map(blank));
            let (start, mut rounds) = (Instant::now(), self.rounds(canvases.len(), 0));
            while let Some(Round { spp, stride }) = rounds.next(passes.clock(start)) {
                let mut canvases = canvases.iter_mut().step_by(stride);
                if !canvases.all(|canvas| passes.advance(canvas, spp, &mut |_| {})) {
                    return Err(Error::Stopped);
                }
            }
            reached = rounds.spp();
            for canvas in canvases {
                control.check_stop()?;
                each(match denoiser {
                    Some(own) => {
                        Guides::render(self, canvas.frame, reached).denoise(own, &canvas)?
                    }
                    None => canvas.cut(spec.region),
                });
            }
        }
        Ok(reached)
    }

    /// The samples to reach, if the time allows.
    pub(crate) fn spp(&self) -> u32 {
        self.renderer.settings().spp
    }

    pub(crate) fn rounds(&self, frames: usize, restored: u32) -> Rounds {
        Rounds::new(self.spp(), self.time.map(|time| time.as_secs_f64()), frames, restored)
    }
}
