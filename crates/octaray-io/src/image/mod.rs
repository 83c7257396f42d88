//! Decoding images, within limits.

mod openexr;
mod radiance;

use std::io::Cursor;
use std::path::Path;

use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits};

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
    /// Linear RGB, finite and not negative, from Radiance HDR, OpenEXR or a TIFF of floats.
    Floats(Vec<[f32; 3]>),
}

/// Reads a PNG, JPEG, WebP, GIF, BMP, TGA, TIFF, Radiance HDR or OpenEXR image from a regular file.
pub fn read_image(path: impl AsRef<Path>) -> Result<Image, Error> {
    let path = path.as_ref();
    decode(&input::read(path)?, path).map_err(|fault| fault.in_file(path))
}

/// An image whose header has been read.
enum Opened<'a> {
    Radiance(radiance::Picture<'a>),
    OpenExr(Box<openexr::Picture<'a>>),
    Other(Box<dyn ImageDecoder + 'a>),
}

/// Gives its size too. The name matters only for TGA, which has no signature.
fn open<'a>(bytes: &'a [u8], name: &Path) -> Parsed<([u32; 2], Opened<'a>)> {
    if let Some(fault) = foreign(bytes) {
        return Err(fault);
    }
    let format = image::guess_format(bytes).or_else(|_| ImageFormat::from_path(name));
    let (size, opened) = match format.ok() {
        // The name of the program that follows the mark is free.
        format if bytes.starts_with(b"#?") || format == Some(ImageFormat::Hdr) => {
            radiance::Picture::open(bytes).map(|own| (own.size, Opened::Radiance(own)))?
        }
        Some(ImageFormat::OpenExr) => {
            openexr::Picture::open(bytes).map(|own| (own.size, Opened::OpenExr(own.into())))?
        }
        Some(format) if format.reading_enabled() => {
            let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
            if format == ImageFormat::Tiff {
                // Its decoder counts the pixels twice against this, at up to 16 bytes.
                let mut limits = Limits::default();
                limits.max_alloc = Some(32 * most_pixels(bytes.len()));
                reader.limits(limits);
            }
            let decoder = reader.into_decoder().map_err(damaged)?;
            (decoder.dimensions().into(), Opened::Other(Box::new(decoder)))
        }
        _ => {
            let text = "unknown image format; convert it to PNG, JPEG, WebP, GIF, BMP, TGA, TIFF, HDR or EXR";
            return Err(ErrorKind::Unsupported(text.into()).into());
        }
    };
    check_size(size, bytes.len())?;
    Ok((size, opened))
}

/// The error for a well-known format that is not read.
fn foreign(bytes: &[u8]) -> Option<Fault> {
    const MAGICK: &str = "`magick FILE image.png`";
    let (format, remedy) = match bytes {
        [0xab, b'K', b'T', b'X', b' ', b'2', ..] => {
            ("KTX2", "`ktx extract`, or a whole glTF model with `gltf-transform ktxdecompress`")
        }
        [0xab, b'K', b'T', b'X', ..] => ("KTX", "PVRTexTool"),
        [b's', b'B', 0x13, 0, ..] => ("Basis Universal", "`basisu -unpack FILE`"),
        [b'D', b'D', b'S', b' ', ..] => ("DDS", MAGICK),
        [b'8', b'B', b'P', b'S', ..] => ("Photoshop", MAGICK),
        [0xff, 0x0a, ..] | [0, 0, 0, 12, b'J', b'X', b'L', ..] => ("JPEG XL", MAGICK),
        _ => match bytes.get(4..11)? {
            b"ftypavi" => ("AVIF", MAGICK),
            b"ftyphei" | b"ftypmif" => ("HEIF", MAGICK),
            _ => return None,
        },
    };
    let text = format!("{format} images are not read; convert it to PNG with {remedy}");
    Some(ErrorKind::Unsupported(text).into())
}

fn most_pixels(file_bytes: usize) -> u64 {
    IMAGE_PIXELS.min(FREE_PIXELS + PIXELS_PER_BYTE * file_bytes as u64)
}

fn check_size([width, height]: [u32; 2], file_bytes: usize) -> Parsed<()> {
    let most = most_pixels(file_bytes);
    match u64::from(width) * u64::from(height) {
        0 => Err(invalid("the image has no pixels")),
        pixels if pixels > most => {
            let text = format!(
                "{width} x {height} pixels are more than the limit of {most} for a file of this size; scale the image down"
            );
            Err(ErrorKind::TooLarge(text).into())
        }
        _ => Ok(()),
    }
}

fn damaged(error: impl ToString) -> Fault {
    invalid(format!(
        "the image cannot be decoded: {}",
        error.to_string().replace(char::is_control, " ")
    ))
}

pub(crate) fn count_pixels(bytes: &[u8], name: &Path) -> Parsed<u64> {
    let ([width, height], _) = open(bytes, name)?;
    Ok(u64::from(width) * u64::from(height))
}

pub(crate) fn decode(bytes: &[u8], name: &Path) -> Parsed<Image> {
    let image = match open(bytes, name)? {
        ([width, height], Opened::OpenExr(picture)) => {
            return Ok(Image { width, height, pixels: radiances(picture.decode()?) });
        }
        (_, Opened::Radiance(picture)) => picture.decode()?,
        (_, Opened::Other(decoder)) => DynamicImage::from_decoder(decoder).map_err(damaged)?,
    };
    let (width, height) = (image.width(), image.height());
    let pixels = if matches!(image.color(), ColorType::Rgb32F | ColorType::Rgba32F) {
        radiances(image.into_rgb32f().as_chunks().0.to_vec())
    } else {
        Pixels::Bytes(image.into_rgba8().as_chunks().0.to_vec())
    };
    Ok(Image { width, height, pixels })
}

fn radiances(mut pixels: Vec<[f32; 3]>) -> Pixels {
    /// A sun that is brighter than this overflows when it is saved in half floats.
    const LARGEST_HALF: f32 = 65504.0;
    for value in pixels.as_flattened_mut() {
        *value = if *value == f32::INFINITY { LARGEST_HALF } else { value.max(0.0) };
    }
    Pixels::Floats(pixels)
}
