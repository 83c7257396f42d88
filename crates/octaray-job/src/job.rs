//! A renderer with its framing.

use octaray_render::{Rect, Renderer};
use octaray_scene::Digest;

use crate::error::Error;
use crate::spec::Spec;

/// A picture or turntable, and the renderer that makes it.
pub struct Job<'a> {
    pub(crate) renderer: &'a Renderer<'a>,
    pub(crate) spec: Spec,
}

impl<'a> Job<'a> {
    /// The job of rendering the whole picture, or a crop of it. An animated file plays `fps` frames
    /// a second, and at least one.
    pub fn new(renderer: &'a Renderer, crop: Option<Rect>, fps: u32) -> Result<Job<'a>, Error> {
        let (settings, fps) = (renderer.settings(), fps.max(1));
        let whole = Rect::whole(settings.size);
        let region = crop.unwrap_or(whole);
        if region.intersect(whole) != Some(region) {
            return Err(Error::Crop(settings.size));
        }
        let pixels = (env!("CARGO_PKG_VERSION"), (renderer.digest(), settings.spp));
        let framing = [region.x, region.y, region.width, region.height, fps];
        let spec = Spec {
            fingerprint: format!("{:032x}", (pixels, &framing[..]).digest()),
            region,
            full_size: (region != whole).then_some(settings.size),
            tile_side: Renderer::TILE_SIDE,
            aovs: settings.aovs.clone(),
            frames: settings.frames,
            fps,
            look: renderer.look(),
        };
        Ok(Job { renderer, spec })
    }

    /// A hash of the release, the scene's data and the settings that change pixels, in hex.
    pub fn fingerprint(&self) -> &str {
        &self.spec.fingerprint
    }
}
