//! What all the shards and checkpoints of one job have in common.

use std::ops::Range;

use octaray_render::{Film, Look, Rect};
use octaray_scene::description::{Aov, Settings};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::part::BATCH;
use crate::shard::Shard;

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

    /// The tiles of the rows that a rectangle within the region touches.
    pub(crate) fn tile_rows(&self, rect: Rect) -> Range<usize> {
        let (top, columns) = (rect.y - self.region.y, self.columns() as usize);
        let [first, end] = [top / self.tile_side, (top + rect.height).div_ceil(self.tile_side)];
        first as usize * columns..end as usize * columns
    }

    fn pixel_bytes(&self, film: fn(Rect, &[Aov]) -> Film) -> u64 {
        4 * film(Rect::whole([0, 0]), &self.aovs).channels().len() as u64
    }

    /// The memory of a frame without its sums.
    pub(crate) fn film_bytes(&self) -> u64 {
        self.region.area() as u64 * self.pixel_bytes(Film::new)
    }

    /// The memory of a shard's tiles of a frame, with their sums.
    pub(crate) fn canvas_bytes(&self, shard: Shard) -> u64 {
        let pixels: usize = shard.tiles(self).map(|tile| self.tile(tile).area()).sum();
        pixels as u64 * self.pixel_bytes(Film::with_sums) + 256 * self.tile_count() as u64
    }

    /// Fails unless there is room for so many bytes, for reading and writing files, and for the headers
    /// of so many layers.
    pub(crate) fn require_memory(&self, bytes: u64, layers: usize) -> Result<(), Error> {
        let Rect { width, height, .. } = self.region;
        // Each thread compresses a strip, which takes about four copies of it.
        let strip = u64::from(width) * u64::from(height.min(32)) * self.pixel_bytes(Film::new);
        // A batch of tiles with their guides, both compressed and not.
        let batch = (BATCH * self.tile(0).area()).min(self.region.area()) as u64;
        let bytes = bytes
            + 4 * strip * rayon::current_num_threads() as u64
            + 2 * batch * (self.pixel_bytes(Film::with_sums) + 40)
            // Tile lists and offset tables, and two copies of each header.
            + 256 * self.tile_count() as u64
            + (8192 + 8 * self.tile_count() as u64) * layers as u64;
        let what = format!("a picture of {width} x {height}");
        let remedy = "use a smaller size, a crop, fewer AOVs or a machine with more memory";
        Ok(octaray_scene::require_memory(bytes, &what, remedy)?)
    }
}
