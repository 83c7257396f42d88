//! From finished frames to the files that the user asked for.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::{Animation, ImageFormat, frame_path, picture_paths, write_picture};
use crate::{Error, Job};
use octaray_render::Film;
use octaray_scene::description::Aov;

/// The files that a render to `output` writes: one animated file, or each frame with its layers.
pub fn output_paths(output: &Path, frames: u32, aovs: &[Aov]) -> Result<Vec<PathBuf>, Error> {
    if ImageFormat::of(output)?.is_animated() {
        return if aovs.is_empty() { Ok(vec![output.into()]) } else { Err(Error::AnimatedLayers) };
    }
    let mut paths = Vec::new();
    for frame in 0..frames {
        paths.extend(picture_paths(&still_path(output, frame, frames), aovs)?);
    }
    Ok(paths)
}

/// Writes the job's frames, asking for one at a time, and returns the files written.
pub(crate) fn deliver<'a>(
    output: &Path,
    job: &Job,
    mut film: impl FnMut(u32) -> Result<Cow<'a, Film>, Error>,
) -> Result<Vec<PathBuf>, Error> {
    let paths = output_paths(output, job.frames, &job.aovs)?;
    if ImageFormat::of(output)?.is_animated() {
        let size = [job.region.width, job.region.height];
        let mut animation = Animation::create(output, size, job.frames, job.fps, &job.look)?;
        for frame in 0..job.frames {
            animation.push(&*film(frame)?)?;
        }
        animation.commit()?;
    } else {
        for frame in 0..job.frames {
            write_picture(&still_path(output, frame, job.frames), &*film(frame)?, &job.look)?;
        }
    }
    Ok(paths)
}

fn still_path(output: &Path, frame: u32, frames: u32) -> PathBuf {
    if frames == 1 { output.into() } else { frame_path(output, frame, frames) }
}
