//! Writing films as pictures. Every file appears whole or not at all.

mod animation;

use std::error::Error as StdError;
use std::path::{Path, PathBuf};

use exr::WritableImage;
use exr::prelude as exr;
use image::codecs::jpeg::JpegEncoder;
use image::{ExtendedColorType, ImageEncoder};
use octaray_io::Output;

pub use animation::Animation;

use crate::Error;
use octaray_render::{Film, Look};
use octaray_scene::description::Aov;

const JPEG_QUALITY: u8 = 92;

/// The result of an encoder.
type Encoded<T = ()> = Result<T, Box<dyn StdError>>;

/// A kind of picture file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    /// 8-bit sRGB, lossless.
    Png,
    /// 8-bit sRGB, lossy and without alpha.
    Jpeg,
    /// Linear 32-bit floats, with the AOVs as further channels.
    Exr,
    /// Animated, with 256 colours a frame.
    Gif,
    /// Animated PNG.
    Apng,
}

impl ImageFormat {
    /// The format that a path's extension names, in any letter case.
    pub fn of(path: &Path) -> Result<ImageFormat, Error> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Ok(ImageFormat::Png),
            Some("jpg" | "jpeg") => Ok(ImageFormat::Jpeg),
            Some("exr") => Ok(ImageFormat::Exr),
            Some("gif") => Ok(ImageFormat::Gif),
            Some("apng") => Ok(ImageFormat::Apng),
            _ => Err(failed(path, "a picture's name must end in .png, .jpg, .exr, .gif or .apng")),
        }
    }

    /// Whether one file holds all the frames of a turntable.
    pub fn is_animated(self) -> bool {
        matches!(self, ImageFormat::Gif | ImageFormat::Apng)
    }

    /// Whether it can hold a transparent background.
    pub fn has_alpha(self) -> bool {
        self != ImageFormat::Jpeg
    }
}

/// The files that [`write_picture`] writes: the picture, then for 8-bit formats each AOV as
/// `NAME.AOV.png`.
pub fn picture_paths(path: &Path, aovs: &[Aov]) -> Result<Vec<PathBuf>, Error> {
    let is_layered = ImageFormat::of(path)? == ImageFormat::Exr;
    let beside = Aov::ALL.iter().filter(|aov| !is_layered && aovs.contains(aov));
    let beside = beside.map(|aov| path.with_extension(format!("{aov}.png")));
    Ok(std::iter::once(path.to_owned()).chain(beside).collect())
}

/// The name of a turntable's frame: frame 0 of `out.png` is `out_0001.png`.
pub fn frame_path(path: &Path, frame: u32, frames: u32) -> PathBuf {
    let digits = frames.to_string().len().max(4);
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("_{:0digits$}.", u64::from(frame) + 1));
    name.push(path.extension().unwrap_or_default());
    path.with_file_name(name)
}

/// Writes a film in the format that the path names, and returns the files written.
pub fn write_picture(path: &Path, film: &Film, look: &Look) -> Result<Vec<PathBuf>, Error> {
    let (format, paths) = (ImageFormat::of(path)?, picture_paths(path, film.aovs())?);
    let size = [film.region().width, film.region().height];
    let mut layers = Vec::new();
    for (path, bytes) in
        paths[1..].iter().zip(film.aovs().iter().flat_map(|&aov| look.layer(film, aov)))
    {
        layers.push(encode(path, |out| png(out, size, &bytes, false))?);
    }
    let has_alpha = look.transparent && format.has_alpha();
    match format {
        ImageFormat::Png => {
            encode(path, |out| png(out, size, &look.develop(film, has_alpha), has_alpha))?
                .commit()?
        }
        ImageFormat::Jpeg => {
            encode(path, |out| jpeg(out, size, &look.develop(film, false)))?.commit()?
        }
        ImageFormat::Exr => encode(path, |out| open_exr(out, film))?.commit()?,
        ImageFormat::Gif | ImageFormat::Apng => {
            let mut animation = Animation::create(path, size, 1, 1, look)?;
            animation.push(film)?;
            animation.commit()?;
        }
    }
    layers.into_iter().try_for_each(Output::commit)?;
    Ok(paths)
}

fn failed(path: &Path, cause: impl ToString) -> Error {
    Error::Picture { path: path.to_owned(), cause: cause.to_string() }
}

fn encode(path: &Path, encoder: impl FnOnce(&mut Output) -> Encoded) -> Result<Output, Error> {
    let mut out = Output::create(path)?;
    encoder(&mut out).map_err(|error| failed(path, format!("cannot write it: {error}")))?;
    Ok(out)
}

fn png_encoder<W: std::io::Write>(
    out: W,
    [width, height]: [u32; 2],
    has_alpha: bool,
) -> png::Encoder<'static, W> {
    let mut encoder = png::Encoder::new(out, width, height);
    encoder.set_color(if has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
    // The default takes a tenth as long as a whole render, on one thread.
    encoder.set_compression(png::Compression::Fast);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    encoder
}

fn png(out: &mut Output, size: [u32; 2], bytes: &[u8], has_alpha: bool) -> Encoded {
    let mut writer = png_encoder(out, size, has_alpha).write_header()?;
    writer.write_image_data(bytes)?;
    Ok(writer.finish()?)
}

fn jpeg(out: &mut Output, [width, height]: [u32; 2], bytes: &[u8]) -> Encoded {
    let encoder = JpegEncoder::new_with_quality(out, JPEG_QUALITY);
    Ok(encoder.write_image(bytes, width, height, ExtendedColorType::Rgb8)?)
}

fn open_exr(out: &mut Output, film: &Film) -> Encoded {
    let channels = film.channels();
    let planes = channels.iter().enumerate().map(|(index, channel)| {
        let values = film.values().iter().copied().skip(index).step_by(channels.len());
        let samples = if channel.is_id {
            exr::FlatSamples::U32(values.map(f32::to_bits).collect())
        } else {
            exr::FlatSamples::F32(values.collect())
        };
        exr::AnyChannel::new(channel.name, samples)
    });
    let size = (film.region().width as usize, film.region().height as usize);
    // Lines in increasing order make the bytes reproducible.
    let encoding = exr::Encoding {
        compression: exr::Compression::ZIP16,
        blocks: exr::Blocks::ScanLines,
        line_order: exr::LineOrder::Increasing,
    };
    let image =
        exr::Image::from_encoded_channels(size, encoding, exr::AnyChannels::sort(planes.collect()));
    Ok(image.write().to_unbuffered(out)?)
}
