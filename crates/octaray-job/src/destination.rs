//! Where a task's pixels go.

use std::path::{Path, PathBuf};

use octaray_denoise::Denoiser;
use octaray_scene::description::{Integrator, Settings};

use crate::denoise;
use crate::error::Error;
use crate::picture::{Format, Pictures};
use crate::shard::Shard;
use crate::spec::Spec;

/// What to write. It can be asked about before the scene is loaded.
#[derive(Clone, Copy, Debug)]
pub struct Destination<'a> {
    /// The picture or part. Its extension chooses the format, and the checkpoint lies beside it.
    pub path: &'a Path,
    /// The share to render into a part. Without one, the whole job is rendered into pictures.
    pub shard: Option<Shard>,
    /// How pictures are made.
    pub finish: Finish,
}

/// The choices that change pictures, but not parts or checkpoints.
#[derive(Clone, Copy, Debug, Default)]
pub struct Finish {
    /// Removes the noise from colour and alpha.
    pub denoiser: Option<Denoiser>,
    /// Whether a PNG has 16 bits for each channel, and not 8.
    pub is_deep: bool,
}

impl<'a> Destination<'a> {
    /// The pictures of a whole job, as they come.
    pub fn new(path: &'a Path) -> Destination<'a> {
        Destination { path, shard: None, finish: Finish::default() }
    }

    /// The files of a finished render: a part, an animation, or each frame with its layers.
    pub fn files(&self, settings: &Settings) -> Result<Vec<PathBuf>, Error> {
        match self.shard {
            None => {
                self.finish.check(settings.integrator)?;
                let pictures =
                    Pictures::new(self.path, self.finish, settings.frames, &settings.aovs)?;
                Ok(pictures.files(0..settings.frames))
            }
            Some(_) if matches!(Format::of(self.path), Ok(Format::Exr)) => {
                Ok(vec![self.path.into()])
            }
            Some(_) => Err(Error::PartName { path: self.path.into() }),
        }
    }

    /// What the format cannot show as it was asked for, in words for the user.
    pub fn warnings(&self, settings: &Settings, fps: u32) -> Vec<String> {
        let pictures = Pictures::new(self.path, self.finish, settings.frames, &settings.aovs);
        pictures.map(|pictures| pictures.warnings(settings.transparent, fps)).unwrap_or_default()
    }

    pub(crate) fn pictures(&self, spec: &Spec) -> Result<Pictures<'a>, Error> {
        self.finish.check(spec.look.integrator)?;
        Pictures::new(self.path, self.finish, spec.frames, &spec.aovs)
    }
}

impl Finish {
    fn check(&self, integrator: Integrator) -> Result<(), Error> {
        self.denoiser.map_or(Ok(()), |_| denoise::check(integrator))
    }
}
