//! The frames of a turntable in one file, encoded as they come.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use octaray_io::Output;
use octaray_render::{Look, Rect};

use super::format::Format;
use super::pixels::{Levels, Pixels};
use super::still::png_encoder;
use crate::error::{Cause, Error, cannot_encode};
use crate::spec::Spec;

/// Frames a second. Browsers stretch a delay below two hundredths of a second to ten.
pub(super) const FASTEST_GIF: u32 = 50;

/// One pixel in this many trains a GIF frame's palette.
const PALETTE_STEP: i32 = 5;

/// A looping GIF or animated PNG in the making. The file appears on [`Animation::commit`].
pub(super) struct Animation {
    path: PathBuf,
    region: Rect,
    look: Look,
    levels: Levels,
    encoder: Encoder,
    out: Shared,
}

enum Encoder {
    Gif { encoder: gif::Encoder<Shared>, fps: u32, frames: u32 },
    Png(png::Writer<Shared>),
}

/// The PNG encoder never gives its writer back, so it gets a second handle.
#[derive(Clone)]
struct Shared(Arc<Mutex<Output>>);

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).flush()
    }
}

impl Animation {
    /// Starts a file that will get so many frames.
    pub(super) fn new(
        output: Output,
        format: Format,
        levels: Levels,
        spec: &Spec,
        frames: u32,
    ) -> Result<Animation, Error> {
        let Spec { region, fps, look, .. } = *spec;
        let (path, out) = (output.path().to_owned(), Shared(Arc::new(Mutex::new(output))));
        let start = || -> Result<Encoder, Cause> {
            if format == Format::Gif {
                let (width, height) = (region.width.try_into()?, region.height.try_into()?);
                let mut encoder = gif::Encoder::new(out.clone(), width, height, &[])?;
                encoder.set_repeat(gif::Repeat::Infinite)?;
                return Ok(Encoder::Gif { encoder, fps: fps.min(FASTEST_GIF), frames: 0 });
            }
            let mut encoder = png_encoder(out.clone(), region, levels);
            encoder.set_animated(frames, 0)?;
            encoder.set_frame_delay(1, fps.try_into()?)?;
            Ok(Encoder::Png(encoder.write_header()?))
        };
        let encoder = start().map_err(|cause| cannot_encode(&path, cause))?;
        Ok(Animation { path, region, look, levels, encoder, out })
    }

    pub(super) fn push(&mut self, pixels: &dyn Pixels) -> Result<(), Error> {
        self.encode(pixels).map_err(|cause| cannot_encode(&self.path, cause))
    }

    fn encode(&mut self, pixels: &dyn Pixels) -> Result<(), Cause> {
        let mut bytes = self.levels.develop(pixels, self.region, &self.look);
        match &mut self.encoder {
            Encoder::Png(writer) => writer.write_image_data(&bytes)?,
            Encoder::Gif { encoder, fps, frames } => {
                let (width, height) = (self.region.width as u16, self.region.height as u16);
                let mut frame = if self.levels.has_alpha {
                    // A GIF's pixel is either there or not.
                    bytes
                        .chunks_mut(4)
                        .filter(|pixel| pixel[3] < 128)
                        .for_each(|pixel| pixel.fill(0));
                    gif::Frame::from_rgba_speed(width, height, &mut bytes, PALETTE_STEP)
                } else {
                    gif::Frame::from_rgb_speed(width, height, &bytes, PALETTE_STEP)
                };
                // Delays are whole hundredths of a second. Rounding each frame's start, and not its
                // length, keeps the errors from adding up.
                let start = |frame: u32| (100 * frame + *fps / 2) / *fps;
                frame.delay = (start(*frames + 1) - start(*frames)) as u16;
                frame.dispose = gif::DisposalMethod::Background;
                encoder.write_frame(&frame)?;
                *frames += 1;
            }
        }
        Ok(())
    }

    /// Ends the file and puts it in place.
    pub(super) fn commit(self) -> Result<(), Error> {
        let ended: Result<(), Cause> = match self.encoder {
            Encoder::Gif { encoder, .. } => encoder.into_inner().map(drop).map_err(Into::into),
            Encoder::Png(writer) => writer.finish().map_err(Into::into),
        };
        ended.map_err(|cause| cannot_encode(&self.path, cause))?;
        let out = Arc::into_inner(self.out.0).expect("the encoder has dropped its handle");
        Ok(out.into_inner().unwrap_or_else(PoisonError::into_inner).commit()?)
    }
}
