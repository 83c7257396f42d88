//! Where a task's pixels go.

use std::path::{Path, PathBuf};

use octaray_scene::description::Settings;

use crate::error::Error;
use crate::picture::{Format, Pictures};
use crate::shard::Shard;

/// What to write. It can be asked about before the scene is loaded.
#[derive(Clone, Copy, Debug)]
pub struct Destination<'a> {
    /// The picture or part. Its extension chooses the format, and the checkpoint lies beside it.
    pub path: &'a Path,
    /// The share to render into a part. Without one, the whole job is rendered into pictures.
    pub shard: Option<Shard>,
}

impl Destination<'_> {
    /// The files of a finished render: a part, an animation, or each frame with its layers.
    pub fn files(&self, settings: &Settings) -> Result<Vec<PathBuf>, Error> {
        match self.shard {
            None => Ok(Pictures::new(self.path, settings.frames, &settings.aovs)?
                .files(0..settings.frames)),
            Some(_) if matches!(Format::of(self.path), Ok(Format::Exr)) => {
                Ok(vec![self.path.into()])
            }
            Some(_) => Err(Error::PartName { path: self.path.into() }),
        }
    }

    /// What the format cannot show as it was asked for, in words for the user.
    pub fn warnings(&self, settings: &Settings, fps: u32) -> Vec<String> {
        let pictures = Pictures::new(self.path, settings.frames, &settings.aovs);
        pictures.map(|pictures| pictures.warnings(settings.transparent, fps)).unwrap_or_default()
    }
}
