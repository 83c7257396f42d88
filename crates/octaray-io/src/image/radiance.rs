//! Radiance HDR. `image` decodes the scanlines, but knows only the commonest header.

use std::io::Read;

use image::DynamicImage;
use image::codecs::hdr::HdrDecoder;
use image::metadata::Orientation;

use super::damaged;
use crate::ErrorKind;
use crate::error::{Parsed, invalid, quote};

/// See "Radiance File Formats" (Ward), under "Picture File Format".
pub(super) struct Picture<'a> {
    /// The length of a scanline, and their number.
    pub(super) size: [u32; 2],
    orientation: Orientation,
    /// What the radiance has been multiplied by.
    exposure: [f32; 3],
    scanlines: &'a [u8],
}

impl<'a> Picture<'a> {
    pub(super) fn open(mut bytes: &'a [u8]) -> Parsed<Self> {
        let mut line = || {
            let end = memchr::memchr(b'\n', bytes);
            let end = end.ok_or_else(|| ErrorKind::Truncated("it ends in its header".into()))?;
            let line = String::from_utf8_lossy(bytes[..end].trim_ascii_end());
            bytes = &bytes[end + 1..];
            Parsed::Ok(line)
        };
        let mut exposure = [1.0f32; 3];
        // Indented lines are the headers of pictures that this one was made from, and do not count.
        while let text = line()?
            && !text.is_empty()
        {
            let (key, value) = text.split_once('=').unwrap_or_default();
            let factors = value.split_whitespace().map(|word| word.parse().unwrap_or(0.0f32));
            let factors = match (key, &Vec::from_iter(factors.take(4))[..]) {
                ("EXPOSURE", &[all]) => [all; 3],
                ("COLORCORR", &[r, g, b]) => [r, g, b],
                ("FORMAT", _) if value.contains("xyze") => {
                    let text = "the picture is in XYZ; convert it to RGB with `ra_xyze -r`";
                    return Err(ErrorKind::Unsupported(text.into()).into());
                }
                _ => continue,
            };
            // Some programs write 0 for none.
            if factors.iter().all(|factor| factor.is_normal() && *factor > 0.0) {
                exposure = std::array::from_fn(|channel| exposure[channel] * factors[channel]);
            }
        }
        let text = line()?;
        let (size, orientation) = resolution(&text).ok_or_else(|| {
            invalid(format!("expected a size such as `-Y 512 +X 1024`, found {}", quote(&*text)))
        })?;
        Ok(Picture { size, orientation, exposure, scanlines: bytes })
    }

    pub(super) fn decode(self) -> Parsed<DynamicImage> {
        let [length, count] = self.size;
        let header = format!("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {count} +X {length}\n");
        let decoder = HdrDecoder::new(header.as_bytes().chain(self.scanlines));
        let mut image =
            decoder.and_then(DynamicImage::from_decoder).map_err(damaged)?.into_rgb32f();
        for pixel in image.pixels_mut() {
            pixel.0 = std::array::from_fn(|channel| pixel[channel] / self.exposure[channel]);
        }
        let mut image = DynamicImage::from(image);
        image.apply_orientation(self.orientation);
        Ok(image)
    }
}

/// The first axis runs across the scanlines and the second along them. Y points up.
fn resolution(line: &str) -> Option<([u32; 2], Orientation)> {
    let mut words = line.split_whitespace();
    let (across, count, along, length) =
        (words.next()?, words.next()?, words.next()?, words.next()?);
    let orientation = match (across, along) {
        ("-Y", "+X") => Orientation::NoTransforms,
        ("-Y", "-X") => Orientation::FlipHorizontal,
        ("+Y", "+X") => Orientation::FlipVertical,
        ("+Y", "-X") => Orientation::Rotate180,
        ("+X", "-Y") => Orientation::Rotate90FlipH,
        ("-X", "-Y") => Orientation::Rotate90,
        ("+X", "+Y") => Orientation::Rotate270,
        ("-X", "+Y") => Orientation::Rotate270FlipH,
        _ => return None,
    };
    Some(([length.parse().ok()?, count.parse().ok()?], orientation))
}
