//! What all the shards and checkpoints of one job have in common.

use octaray_render::{Film, Look, Rect};
use octaray_scene::description::{Aov, Settings};
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// What identifies a job, and all that turns its tiles into files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spec {
    pub(crate) fingerprint: String,
    pub(crate) region: Rect,
    /// The size of the picture, if the region is a crop of it. Release 0.1.0 never recorded it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) full_size: Option<[u32; 2]>,
    pub(crate) tile_side: u32,
    pub(crate) aovs: Vec<Aov>,
    pub(crate) frames: u32,
    pub(crate) fps: u32,
    pub(crate) look: Look,
}

impl Spec {
    /// Whether one that was read from a file keeps to the limits that a renderer enforces.
    pub(crate) fn is_sound(&self) -> bool {
        let largest = Rect::whole([Settings::MAX_SIDE; 2]);
        let whole = self.full_size.map_or(largest, Rect::whole);
        whole.intersect(largest) == Some(whole)
            && self.region.intersect(whole) == Some(self.region)
            && self.region.area() as u64 <= Settings::MAX_PIXELS
            && (8..=1024).contains(&self.tile_side)
            && (1..=Settings::MAX_FRAMES).contains(&self.frames)
            && self.fps > 0
    }

    fn columns(&self) -> u32 {
        self.region.width.div_ceil(self.tile_side)
    }

    /// The number of tiles in a frame.
    pub(crate) fn tile_count(&self) -> usize {
        self.columns() as usize * self.region.height.div_ceil(self.tile_side) as usize
    }

    /// A tile's column and row. As in an EXR file, the grid starts at the region's corner.
    pub(crate) fn tile_place(&self, index: usize) -> [u32; 2] {
        [index as u32 % self.columns(), index as u32 / self.columns()]
    }

    pub(crate) fn tile(&self, index: usize) -> Rect {
        let (Rect { x, y, width, height }, side) = (self.region, self.tile_side);
        let [left, top] = self.tile_place(index).map(|place| place * side);
        let (width, height) = (side.min(width - left), side.min(height - top));
        Rect { x: x + left, y: y + top, width, height }
    }

    pub(crate) fn film(&self) -> Film {
        Film::new(self.region, &self.aovs)
    }

    /// Fails unless there is room for one film, so many bytes more for each pixel, and the headers
    /// of so many layers.
    pub(crate) fn require_memory(&self, encoder_bytes: u64, layers: usize) -> Result<(), Error> {
        let Rect { width, height, .. } = self.region;
        let pixel = 4 * Film::new(Rect::whole([0, 0]), &self.aovs).channels().len() as u64;
        // Each thread compresses a strip, which takes about four copies of it.
        let strip = u64::from(width) * u64::from(height.min(32)) * pixel;
        let bytes = self.region.area() as u64 * (pixel + encoder_bytes)
            + 4 * strip * rayon::current_num_threads() as u64
            // Tile lists and offset tables, and two copies of each header.
            + 256 * self.tile_count() as u64
            + (8192 + 8 * self.tile_count() as u64) * layers as u64;
        let what = format!("a picture of {width} x {height}");
        let remedy = "use a smaller size, a crop, fewer AOVs or a machine with more memory";
        Ok(octaray_scene::require_memory(bytes, &what, remedy)?)
    }
}
