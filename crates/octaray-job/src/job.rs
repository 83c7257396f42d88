//! What all the shards and checkpoints of one render have in common.

use serde::{Deserialize, Serialize};

use crate::Error;
use octaray_render::{Film, Look, Rect, Renderer};
use octaray_scene::Digest;
use octaray_scene::description::{Aov, Settings};

/// A picture or turntable: what identifies it, and all that turns its tiles into files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub(crate) fingerprint: String,
    pub(crate) region: Rect,
    pub(crate) tile_side: u32,
    pub(crate) aovs: Vec<Aov>,
    pub(crate) frames: u32,
    pub(crate) fps: u32,
    pub(crate) look: Look,
}

impl Job {
    /// The job of rendering the whole picture, or a crop of it. An animated file plays `fps` frames
    /// a second.
    pub fn new(renderer: &Renderer, crop: Option<Rect>, fps: u32) -> Result<Job, Error> {
        let settings = renderer.settings();
        let whole = Rect::whole(settings.size);
        let region = crop.unwrap_or(whole);
        if region.intersect(whole) != Some(region) {
            return Err(Error::Crop(settings.size));
        }
        let pixels = (env!("CARGO_PKG_VERSION"), renderer.digest());
        let framing = [region.x, region.y, region.width, region.height, fps];
        Ok(Job {
            fingerprint: format!("{:032x}", (pixels, &framing[..]).digest()),
            region,
            tile_side: renderer.tile_side(),
            aovs: settings.aovs.clone(),
            frames: settings.frames,
            fps,
            look: renderer.look(),
        })
    }

    /// A hash of the release, the scene's data and the settings that change pixels, in hex.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// Whether a job read from a file keeps to the limits that a renderer enforces.
    pub(crate) fn is_sound(&self) -> bool {
        let largest = Rect::whole([Settings::MAX_SIDE; 2]);
        self.region.intersect(largest) == Some(self.region)
            && (1..=1024).contains(&self.tile_side)
            && self.frames > 0
    }

    /// The tiles, row by row. As in an EXR file, their grid starts at the region's corner.
    pub(crate) fn tiles(&self) -> Vec<Rect> {
        let Rect { x, y, width, height } = self.region;
        let tiles = Rect::whole([width, height]).tiles(self.tile_side);
        tiles.into_iter().map(|tile| Rect { x: tile.x + x, y: tile.y + y, ..tile }).collect()
    }

    pub(crate) fn film(&self) -> Film {
        Film::new(self.region, &self.aovs)
    }
}
