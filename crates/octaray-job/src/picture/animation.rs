//! The frames of a turntable in one file, encoded as they come.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use octaray_io::Output;

use super::{Encoded, ImageFormat, failed, png_encoder};
use crate::Error;
use octaray_render::{Film, Look};

/// One pixel in this many trains a GIF frame's palette.
const PALETTE_STEP: i32 = 5;

/// A looping GIF or animated PNG in the making. The file appears on [`Animation::commit`].
pub struct Animation {
    path: PathBuf,
    size: [u32; 2],
    missing: u32,
    look: Look,
    encoder: Encoder,
    out: Shared,
}

enum Encoder {
    /// With each frame's time in hundredths of a second.
    Gif(gif::Encoder<Shared>, u16),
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
    /// Starts a `.gif` or `.apng` file of so many frames, shown at `fps` a second.
    pub fn create(
        path: &Path,
        size: [u32; 2],
        frames: u32,
        fps: u32,
        look: &Look,
    ) -> Result<Animation, Error> {
        let format = ImageFormat::of(path)?;
        if !format.is_animated() {
            return Err(failed(path, "an animation's name must end in .gif or .apng"));
        }
        let out = Shared(Arc::new(Mutex::new(Output::create(path)?)));
        let fps = fps.clamp(1, 1000) as u16;
        let start = || -> Encoded<Encoder> {
            if format == ImageFormat::Gif {
                let mut encoder =
                    gif::Encoder::new(out.clone(), size[0].try_into()?, size[1].try_into()?, &[])?;
                encoder.set_repeat(gif::Repeat::Infinite)?;
                // Browsers slow a shorter delay down to a tenth of a second.
                return Ok(Encoder::Gif(encoder, ((100 + fps / 2) / fps).max(2)));
            }
            let mut encoder = png_encoder(out.clone(), size, look.transparent);
            encoder.set_animated(frames, 0)?;
            encoder.set_frame_delay(1, fps)?;
            Ok(Encoder::Png(encoder.write_header()?))
        };
        let encoder = start().map_err(|error| failed(path, error))?;
        Ok(Animation { path: path.to_owned(), size, missing: frames, look: *look, encoder, out })
    }

    /// Adds the next frame.
    pub fn push(&mut self, film: &Film) -> Result<(), Error> {
        if self.missing == 0 || [film.region().width, film.region().height] != self.size {
            return Err(failed(&self.path, "the frame is of another size, or one too many"));
        }
        self.missing -= 1;
        self.encode(film).map_err(|error| failed(&self.path, format!("cannot write it: {error}")))
    }

    fn encode(&mut self, film: &Film) -> Encoded {
        let mut bytes = self.look.develop(film, self.look.transparent);
        match &mut self.encoder {
            Encoder::Png(writer) => writer.write_image_data(&bytes)?,
            Encoder::Gif(encoder, delay) => {
                let [width, height] = self.size.map(|side| side as u16);
                let mut frame = if self.look.transparent {
                    // A GIF's pixel is either there or not.
                    bytes
                        .chunks_mut(4)
                        .filter(|pixel| pixel[3] < 128)
                        .for_each(|pixel| pixel.fill(0));
                    gif::Frame::from_rgba_speed(width, height, &mut bytes, PALETTE_STEP)
                } else {
                    gif::Frame::from_rgb_speed(width, height, &bytes, PALETTE_STEP)
                };
                (frame.delay, frame.dispose) = (*delay, gif::DisposalMethod::Background);
                encoder.write_frame(&frame)?;
            }
        }
        Ok(())
    }

    /// Ends the file and puts it in place. It fails unless every frame has come.
    pub fn commit(self) -> Result<(), Error> {
        if self.missing > 0 {
            return Err(failed(&self.path, format!("{} frames are missing", self.missing)));
        }
        let ended: Encoded = match self.encoder {
            Encoder::Gif(encoder, _) => encoder.into_inner().map(drop).map_err(Into::into),
            Encoder::Png(writer) => writer.finish().map_err(Into::into),
        };
        ended.map_err(|error| failed(&self.path, format!("cannot write it: {error}")))?;
        let out = Arc::into_inner(self.out.0).expect("the encoder has dropped its handle");
        Ok(out.into_inner().unwrap_or_else(PoisonError::into_inner).commit()?)
    }
}
