//! What `render` and `submit` share.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use octaray_job::{Destination, Job};
use octaray_render::{Renderer, World};
use octaray_scene::Description;

use crate::console::Console;
use crate::flags::{self, Timed, Tracing};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The time between checkpoints
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = flags::duration)]
    pub(super) checkpoint_every: Duration,
    #[command(flatten)]
    pub(crate) timed: Timed,
    #[command(flatten)]
    pub(crate) tracing: Tracing,
}

impl Options {
    /// The files that the render will write. It warns of what they cannot hold.
    pub(crate) fn files(
        &self,
        destination: Destination,
        Description { settings, .. }: &Description,
        console: &Console,
    ) -> Result<Vec<PathBuf>> {
        let files = destination.files(settings).map_err(output::blame_flags)?;
        let warnings = destination.warnings(settings, self.timed.picture.image.fps);
        warnings.iter().for_each(|warning| console.warn(warning));
        Ok(files)
    }

    /// Checks the camera and the settings against the loaded scene.
    pub(crate) fn renderer<'a>(
        &self,
        description: &Description,
        world: &'a World,
        console: &Console,
    ) -> Result<Renderer<'a>> {
        let renderer = Renderer::new(world, &description.camera, &description.settings)?;
        renderer.warnings().iter().for_each(|warning| console.warn(warning));
        Ok(renderer.kernel(self.tracing.kernel).isa(self.tracing.isa))
    }

    pub(crate) fn job<'a>(&self, renderer: &'a Renderer) -> Result<Job<'a>> {
        let image = &self.timed.picture.image;
        let job = Job::new(renderer, image.crop, image.fps).map_err(output::blame_flags)?;
        Ok(job.time(self.timed.time))
    }
}
