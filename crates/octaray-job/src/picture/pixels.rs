//! Frames that are read in strips, so that no second copy of one is in memory.

use octaray_render::{Film, Look, Rect};
use rayon::prelude::*;

/// Few enough rows for a strip to stay in the cache.
const ROWS: u32 = 8;

/// A frame, however it is kept.
pub(crate) trait Pixels: Sync {
    /// A copy of the pixels in a rectangle of the frame, without sums.
    fn cut(&self, rect: Rect) -> Film;
}

impl Pixels for Film {
    fn cut(&self, rect: Rect) -> Film {
        let mut block = Film::new(rect, self.aovs());
        block.paste(self);
        block
    }
}

/// The pixels of a file that holds sRGB.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    pub(super) has_alpha: bool,
    /// Whether each level has two bytes, the high one first.
    pub(super) is_deep: bool,
}

impl Levels {
    pub(super) const RGB: Levels = Levels { has_alpha: false, is_deep: false };

    pub(super) fn develop(self, pixels: &dyn Pixels, region: Rect, look: &Look) -> Vec<u8> {
        self.gather(pixels, region, |strip| match self.is_deep {
            true => look
                .develop_deep(strip, self.has_alpha)
                .iter()
                .flat_map(|own| own.to_be_bytes())
                .collect(),
            false => look.develop(strip, self.has_alpha),
        })
    }

    /// The bytes that `convert` makes of each strip, in order.
    pub(super) fn gather(
        self,
        pixels: &dyn Pixels,
        region: Rect,
        convert: impl Fn(&Film) -> Vec<u8> + Sync,
    ) -> Vec<u8> {
        let pixel = (3 + usize::from(self.has_alpha)) << usize::from(self.is_deep);
        let mut bytes = vec![0; region.area() * pixel];
        let parts = bytes.par_chunks_mut(pixel * (region.width * ROWS) as usize);
        parts.zip(Vec::from_iter(strips(region, ROWS))).for_each(|(bytes, strip)| {
            bytes.copy_from_slice(&convert(&pixels.cut(strip)));
        });
        bytes
    }
}

/// Cuts a region into strips of so many rows, from the top.
pub(super) fn strips(region: Rect, rows: u32) -> impl Iterator<Item = Rect> {
    let strip =
        move |top| Rect { y: region.y + top, height: rows.min(region.height - top), ..region };
    (0..region.height).step_by(rows as usize).map(strip)
}
