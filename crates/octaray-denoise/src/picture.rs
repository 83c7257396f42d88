//! Denoising colour and alpha, so that they still belong together.

use crate::oidn::{Image, SCRATCH_MEBIBYTES};
use crate::{Denoiser, Error, flat};

/// A pixel that was fully clear, or fully opaque, stays so unless the filter moves it further than
/// this. Faint shadows show on a clear backdrop, so that side has less room.
const SLACK: [f32; 2] = [0.004, 0.03];

/// The filter fills a picture up to a multiple of this with black, which leaves stripes along its edge.
/// So it gets one that is filled up with its mirror image.
const ALIGNMENT: usize = 16;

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
    /// The most memory that denoising a picture of this size takes, besides it and its guides.
    #[doc(hidden)]
    pub fn bytes(size: [usize; 2]) -> u64 {
        let pixels = padded(size).iter().product::<usize>() as u64;
        let scratch = (2048 * pixels).min((SCRATCH_MEBIBYTES as u64) << 20);
        // The weights; and four images, the filter's copy of one, and two masks.
        (128 << 20) + scratch + 62 * pixels
    }

    /// Removes the noise from colour and alpha, on so many threads. Every result is finite.
    ///
    /// Areas that are fully clear or opaque stay so, and an even background keeps its very colour.
    ///
    /// # Panics
    /// If the picture is no rectangle of pixels with four channels or more, or a guide has another size.
    #[doc(hidden)]
    pub fn denoise(&self, picture: Picture, guides: Guides, threads: usize) -> Result<(), Error> {
        let Picture { values, width, channels } = picture;
        let size = [width, values.len() / channels / width];
        let named = [(c"albedo", guides.albedo), (c"normal", guides.normal)];
        let named = named.iter().map_while(|&(name, guide)| Some((name, guide?)));
        let named =
            Vec::from_iter(named.map(|(name, guide)| (name, pad(size, |index| guide[index]))));
        let filter =
            |image| self.0.filter(image, &named, padded(size), threads).map_err(Error::Failed);
        let color_at = |index: usize| [0, 1, 2].map(|channel| values[index * channels + channel]);
        let alpha_at = |index: usize| values[index * channels + 3];

        let colors = filter(pad(size, color_at))?;
        // Surfaces are left out, as a dim one with few samples has black areas by chance.
        let even_color = flat::areas(size, |index| {
            let is_empty = guides.normal.is_some_and(|normal| normal[index] == [0.0; 3]);
            (is_empty || alpha_at(index) < 1.0).then(|| color_at(index))
        });
        let alphas = match values.chunks(channels).all(|pixel| pixel[3] == 1.0) {
            true => None,
            // The filter for colours up to 1 would darken shadows, and draw another outline.
            false => Some((
                filter(pad(size, |index| [alpha_at(index); 3]))?,
                flat::areas(size, |index| Some(alpha_at(index))),
            )),
        };
        for (index, pixel) in values.chunks_mut(channels).enumerate() {
            let (place, old) = (index / width * padded(size)[0] + index % width, pixel[3]);
            let mut color = colors[place];
            if let Some((alphas, is_even)) = &alphas {
                let new = alphas[place].iter().sum::<f32>() / 3.0;
                let is_near = old == 0.0 && new < SLACK[0] || old == 1.0 && new > 1.0 - SLACK[1];
                pixel[3] = finite(if is_even[index] || is_near { old } else { new }).min(1.0);
                if pixel[3] == 1.0 && !flat::is_inside(is_even, size, index) {
                    // At an outline, premultiplied colour has faded as far as the filter's alpha has.
                    color = color.map(|value| value / new.clamp(0.5, 1.0));
                }
            }
            // The filter smooths an outline in alpha, and the colour there has to follow.
            if even_color[index] && (old == 1.0 || flat::is_inside(&even_color, size, index)) {
                color.copy_from_slice(&pixel[..3]);
            }
            let color = if pixel[3] > 0.0 { color.map(finite) } else { [0.0; 3] };
            pixel[..3].copy_from_slice(&color);
        }
        Ok(())
    }
}

fn padded(size: [usize; 2]) -> [usize; 2] {
    size.map(|side| side.next_multiple_of(ALIGNMENT))
}

fn pad([width, height]: [usize; 2], pixel: impl Fn(usize) -> [f32; 3]) -> Image {
    let mirrored = |at: usize, side: usize| at.min((2 * side - 1).saturating_sub(at));
    let [columns, rows] = padded([width, height]);
    let source = |at| mirrored(at / columns, height) * width + mirrored(at % columns, width);
    (0..columns * rows).map(source).map(pixel).collect()
}

fn finite(value: f32) -> f32 {
    if value > 0.0 { value.min(f32::MAX) } else { 0.0 }
}
