//! What all the shards and checkpoints of one render have in common.

use serde::{Deserialize, Serialize};

use super::{Error, fingerprint};
use crate::description::{Aov, Settings};
use crate::{Description, Film, Look, Rect, Renderer, World};

/// A picture or turntable: what identifies it, and all that turns its tiles into files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub(super) fingerprint: String,
    pub(super) region: Rect,
    pub(super) tile_side: u32,
    pub(super) aovs: Vec<Aov>,
    pub(super) frames: u32,
    pub(super) fps: u32,
    pub(super) look: Look,
}

impl Job {
    /// The job of rendering `description`, from which `world` and `renderer` were made. An
    /// animated file plays `fps` frames a second. This reads the input files once more.
    pub fn new(
        description: &Description,
        world: &World,
        renderer: &Renderer,
        crop: Option<Rect>,
        fps: u32,
    ) -> Result<Job, Error> {
        let settings = &description.settings;
        let whole = Rect::whole(settings.size);
        let region = crop.unwrap_or(whole);
        if region.intersect(whole) != Some(region) {
            return Err(Error::Crop(settings.size));
        }
        Ok(Job {
            fingerprint: fingerprint::of(description, world.assembly(), &(region, fps))?,
            region,
            tile_side: renderer.tile_side(),
            aovs: Film::new(Rect::whole([0, 0]), &settings.aovs).aovs().to_vec(),
            frames: settings.frames,
            fps,
            look: renderer.look(),
        })
    }

    /// A hash of the release, the inputs' contents and the settings that change pixels, in hex.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// Whether a job read from a file keeps to the limits that a renderer enforces.
    pub(super) fn is_sound(&self) -> bool {
        let largest = Rect::whole([Settings::MAX_SIDE; 2]);
        self.region.intersect(largest) == Some(self.region)
            && (1..=1024).contains(&self.tile_side)
            && self.frames > 0
    }

    /// The tiles, row by row. As in an EXR file, their grid starts at the region's corner.
    pub(super) fn tiles(&self) -> Vec<Rect> {
        let Rect { x, y, width, height } = self.region;
        let tiles = Rect::whole([width, height]).tiles(self.tile_side);
        tiles.into_iter().map(|tile| Rect { x: tile.x + x, y: tile.y + y, ..tile }).collect()
    }

    pub(super) fn film(&self) -> Film {
        Film::new(self.region, &self.aovs)
    }
}
