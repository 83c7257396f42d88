//! Pixels on their way to the page.

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use octaray_render::{Film, Look, Rect};
use serde::Serialize;

const JPEG_QUALITY: u8 = 80;
const FITS: &str = "a film fits both formats, and memory takes any write";

pub(crate) struct Frame {
    pub(crate) caption: Caption,
    pub(crate) picture: Vec<u8>,
}

/// What the page says of a frame, and where it goes.
#[derive(Default, Serialize)]
pub(crate) struct Caption {
    /// Its first row in the whole picture.
    pub(crate) top: u32,
    /// The share of the samples that are taken. At 1 the frame is the whole, exact picture.
    pub(crate) progress: f64,
    /// All that this view has taken so far.
    pub(crate) seconds: f64,
    pub(crate) rays_per_second: f64,
    /// How far most of what is in view reaches.
    pub(crate) depth: f32,
    pub(crate) warnings: Vec<String>,
    /// The `octaray render` command for this view.
    pub(crate) command: String,
}

impl Frame {
    /// The caption as one line of JSON, and then the picture's file.
    pub(crate) fn into_bytes(self) -> Vec<u8> {
        let caption = serde_json::to_vec(&self.caption).expect("it is plain data");
        [&caption[..], b"\n", &self.picture].concat()
    }
}

/// Small enough for a tunnel.
pub(crate) fn jpeg(film: &Film, look: &Look) -> Vec<u8> {
    let mut file = Vec::new();
    encode(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY), film, look, false);
    file
}

/// The pixels that `octaray render` writes.
pub(crate) fn png(film: &Film, look: &Look) -> Vec<u8> {
    let mut file = Vec::new();
    let encoder =
        PngEncoder::new_with_quality(&mut file, CompressionType::Fast, FilterType::Adaptive);
    encode(encoder, film, look, look.transparent);
    file
}

fn encode(encoder: impl ImageEncoder, film: &Film, look: &Look, has_alpha: bool) {
    let Rect { width, height, .. } = film.region();
    let color = if has_alpha { ExtendedColorType::Rgba8 } else { ExtendedColorType::Rgb8 };
    encoder.write_image(&look.develop(film, has_alpha), width, height, color).expect(FITS);
}
