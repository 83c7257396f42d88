//! Denoising colour and alpha, so that they still belong together.

use crate::oidn::{Pass, SCRATCH_MEBIBYTES};
use crate::{Denoiser, Error, flat};

/// A pixel that was fully clear, or fully opaque, stays so unless the filter moves it further than
/// this. Faint shadows show on a clear backdrop, so that side has less room.
const SLACK: [f32; 2] = [0.004, 0.03];

/// Linear pixels, row by row.
#[derive(Debug)]
pub struct Picture<'a> {
    /// Each pixel starts with premultiplied RGBA. Further channels are left alone.
    pub values: &'a mut [f32],
    /// The pixels in a row.
    pub width: usize,
    /// The values in a pixel.
    pub channels: usize,
}

/// What each pixel shows, apart from its light. With these the denoiser keeps edges and textures.
#[derive(Clone, Copy, Debug, Default)]
pub struct Guides<'a> {
    /// The colour of the surface, from 0 to 1.
    pub albedo: Option<&'a [[f32; 3]]>,
    /// Its normal, or zero where there is none. It is of no use without the albedo.
    pub normal: Option<&'a [[f32; 3]]>,
}

impl Denoiser {
    /// The most memory that denoising so many pixels takes, besides the picture and its guides.
    pub fn bytes(pixels: usize) -> u64 {
        let scratch = (2048 * pixels as u64).min((SCRATCH_MEBIBYTES as u64) << 20);
        // The weights; and alpha as a picture, two masks, a copy of the colour and the filter's own.
        (128 << 20) + scratch + 40 * pixels as u64
    }

    /// Removes the noise from colour and alpha, on so many threads. Every result is finite.
    ///
    /// Areas that are fully clear or opaque stay so, and an even background keeps its very colour.
    ///
    /// # Panics
    /// If the picture is no rectangle of pixels with four channels or more, or a guide has another size.
    pub fn denoise(&self, picture: Picture, guides: Guides, threads: usize) -> Result<(), Error> {
        let Picture { values, width, channels } = picture;
        let size = [width, values.len() / channels / width];
        let named = [(c"albedo", guides.albedo), (c"normal", guides.normal)];
        let named = Vec::from_iter(named.iter().map_while(|&(name, guide)| Some((name, guide?))));
        let filter = |values: &mut [f32], channels, is_hdr| {
            let pass = Pass { values, channels, size, is_hdr, guides: &named };
            self.0.filter(pass, threads).map_err(Error::Failed)
        };
        let color_of = |pixel: &[f32]| [pixel[0], pixel[1], pixel[2]];

        // Surfaces are left out, as a dim one with few samples has black areas by chance.
        let is_even = flat::areas(size, |index| {
            let pixel = &values[index * channels..];
            let is_empty = guides.normal.is_some_and(|normal| normal[index] == [0.0; 3]);
            (is_empty || pixel[3] < 1.0).then(|| color_of(pixel))
        });
        let even = values.chunks(channels).zip(&is_even).filter(|(_, is_even)| **is_even);
        let mut kept = Vec::with_capacity(is_even.iter().filter(|&&is_even| is_even).count());
        kept.extend(even.map(|(pixel, _)| color_of(pixel)));
        filter(values, channels, true)?;
        let even = values.chunks_mut(channels).zip(is_even).filter(|(_, is_even)| *is_even);
        even.zip(kept).for_each(|((pixel, _), color)| pixel[..3].copy_from_slice(&color));

        if values.chunks(channels).any(|pixel| pixel[3] != 1.0) {
            let mut grey = Vec::from_iter(values.chunks(channels).map(|pixel| [pixel[3]; 3]));
            filter(grey.as_flattened_mut(), 3, false)?;
            let is_even = flat::areas(size, |index| Some(values[index * channels + 3]));
            for ((pixel, grey), is_even) in values.chunks_mut(channels).zip(grey).zip(is_even) {
                let (old, new) = (pixel[3], grey.iter().sum::<f32>() / 3.0);
                let stays = old == 0.0 && new < SLACK[0] || old == 1.0 && new > 1.0 - SLACK[1];
                pixel[3] = finite(if is_even || stays { old } else { new }).min(1.0);
            }
        }
        for pixel in values.chunks_mut(channels) {
            let color = if pixel[3] > 0.0 { color_of(pixel).map(finite) } else { [0.0; 3] };
            pixel[..3].copy_from_slice(&color);
        }
        Ok(())
    }
}

fn finite(value: f32) -> f32 {
    if value > 0.0 { value.min(f32::MAX) } else { 0.0 }
}
