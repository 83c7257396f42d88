//! Decoding images, within limits.

use std::io::Cursor;
use std::path::Path;

use image::{ColorType, DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

use crate::error::{Fault, Parsed, invalid};
use crate::limits::{FREE_PIXELS, IMAGE_PIXELS, PIXELS_PER_BYTE};
use crate::{Error, ErrorKind, input};

/// A decoded image, row by row from the top left.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// Pixels across, at least 1.
    pub width: u32,
    /// Pixels down, at least 1.
    pub height: u32,
    /// The pixels.
    pub pixels: Pixels,
}

/// The pixels of an [`Image`].
#[derive(Clone, Debug, PartialEq)]
pub enum Pixels {
    /// RGBA as stored: sRGB if it is a colour, linear if it is data. Alpha is not premultiplied.
    Bytes(Vec<[u8; 4]>),
    /// Linear RGB, finite and not negative, from Radiance HDR or OpenEXR.
    Floats(Vec<[f32; 3]>),
}

/// Reads a PNG, JPEG, WebP, GIF, BMP, TGA, Radiance HDR or OpenEXR image from a regular file.
pub fn read_image(path: impl AsRef<Path>) -> Result<Image, Error> {
    let path = path.as_ref();
    decode(&input::read(path)?, path).map_err(|fault| fault.in_file(path))
}

/// Reads the header. The name matters only for TGA, which has no signature.
fn open<'a>(bytes: &'a [u8], name: &Path) -> Parsed<impl ImageDecoder + use<'a>> {
    let format = image::guess_format(bytes).or_else(|_| ImageFormat::from_path(name));
    let Some(format) = format.ok().filter(ImageFormat::reading_enabled) else {
        let text = "unknown image format; convert it to PNG, JPEG, WebP, GIF, BMP, TGA, HDR or EXR";
        return Err(ErrorKind::Unsupported(text.into()).into());
    };
    let decoder =
        ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    let most = IMAGE_PIXELS.min(FREE_PIXELS + PIXELS_PER_BYTE * bytes.len() as u64);
    match u64::from(width) * u64::from(height) {
        0 => Err(invalid("the image has no pixels")),
        pixels if pixels > most => {
            let text = format!(
                "{width} x {height} pixels are more than the limit of {most} for a file of this size; scale the image down"
            );
            Err(ErrorKind::TooLarge(text).into())
        }
        _ => Ok(decoder),
    }
}

fn damaged(error: ImageError) -> Fault {
    invalid(format!("the image cannot be decoded: {error}"))
}

pub(crate) fn count_pixels(bytes: &[u8], name: &Path) -> Parsed<u64> {
    let (width, height) = open(bytes, name)?.dimensions();
    Ok(u64::from(width) * u64::from(height))
}

pub(crate) fn decode(bytes: &[u8], name: &Path) -> Parsed<Image> {
    let image = DynamicImage::from_decoder(open(bytes, name)?).map_err(damaged)?;
    let (width, height) = (image.width(), image.height());
    let pixels = if matches!(image.color(), ColorType::Rgb32F | ColorType::Rgba32F) {
        let usable = |value: f32| if value.is_finite() { value.max(0.0) } else { 0.0 };
        Pixels::Floats(
            image.into_rgb32f().as_chunks().0.iter().map(|pixel| pixel.map(usable)).collect(),
        )
    } else {
        Pixels::Bytes(image.into_rgba8().as_chunks().0.to_vec())
    };
    Ok(Image { width, height, pixels })
}
