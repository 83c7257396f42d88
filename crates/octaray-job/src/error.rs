//! What can go wrong with pictures, parts and checkpoints.

use std::io;
use std::path::{Path, PathBuf};

use octaray_scene::description::Integrator;

use crate::shard::Shard;

/// The failure of an encoder or decoder, which does not name its file.
pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// A render or a merge failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The output's extension names no format.
    #[error("{}: a picture's name must end in .png, .jpg, .exr, .gif or .apng", path.display())]
    PictureName {
        /// The output.
        path: PathBuf,
    },
    /// The output of a shard is not named as an EXR file.
    #[error("{}: a shard is written as a part for `merge`, whose name must end in .exr", path.display())]
    PartName {
        /// The output.
        path: PathBuf,
    },
    /// An equal task is at work.
    #[error(
        "{}: another process is rendering the same job to it; wait for that, or give the output \
         another name",
        path.display()
    )]
    Busy {
        /// The output of both.
        path: PathBuf,
    },
    /// The picture needs more memory than there is.
    #[error(transparent)]
    Memory(#[from] octaray_scene::Error),
    /// An output was refused, or could not be written.
    #[error(transparent)]
    File(#[from] octaray_io::Error),
    /// A file is not the part or checkpoint that it should be.
    #[error(transparent)]
    Part(#[from] Fault),
    /// The files are not exactly the parts of one job.
    #[error("cannot merge, so nothing was written:{}", list(.0))]
    Merge(Vec<Fault>),
    /// The crop is empty or reaches outside the picture.
    #[error("the crop must hold a pixel and lie inside the picture of {} x {}", .0[0], .0[1])]
    Crop([u32; 2]),
    /// Layers beside the colour were asked for in a format that has no room for them.
    #[error("an animated file cannot hold AOVs; write .png or .exr frames instead")]
    AnimatedLayers,
    /// Sixteen bits were asked of a format that does not have them.
    #[error("{}: only .png and .apng have 16 bits, and .exr always has floats", path.display())]
    Depth {
        /// The output.
        path: PathBuf,
    },
    /// Denoising was asked for a picture that shows measurements.
    #[error("the {0} integrator shows measurements, not light; leave out --denoise")]
    NothingToDenoise(Integrator),
    /// The denoiser is missing or has failed.
    #[error(transparent)]
    Denoiser(#[from] octaray_denoise::Error),
    /// One shard of several was given a time.
    #[error(
        "--time would give each shard another number of samples; give --spp, which --resume can \
         raise later"
    )]
    TimedShard,
    /// Resuming would replace a part by one with fewer samples.
    #[error(
        "{}: this part has {spp} samples for each pixel already, and none can be taken out; give \
         --spp {spp} or more, or another output",
        path.display()
    )]
    FurtherPart {
        /// The output.
        path: PathBuf,
        /// The samples that it has.
        spp: u32,
    },
    /// Every name for a checkpoint is taken.
    #[error("{}: it has {count} checkpoints of this job already; delete some", path.display())]
    Checkpoints {
        /// The output.
        path: PathBuf,
        /// How many it can have.
        count: u32,
    },
    /// The work was stopped, and has no result.
    #[error("stopped")]
    Stopped,
}

/// A reason why a file cannot serve as a part or checkpoint, or a set of parts is not whole.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message explains its fields")]
pub enum Fault {
    #[error("{}: cannot read it: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}: not a part; `render --shard` makes parts", path.display())]
    NotAPart { path: PathBuf },
    #[error(
        "{}: part format {version}, but this release reads formats up to {expected}; use the \
         release that made it",
        path.display()
    )]
    Version { path: PathBuf, version: i32, expected: i32 },
    #[error("{}: damaged ({cause}); copy or render it again", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error(
        "{}: an unfinished checkpoint; finish it with `render --resume` of the release that made \
         it, or take the picture so far with `merge --unfinished`",
        path.display()
    )]
    Unfinished { path: PathBuf },
    #[error(
        "{}: from another job than {} (the scene, the settings or the release differ)",
        path.display(), other.display()
    )]
    OtherJob { path: PathBuf, other: PathBuf },
    #[error("{}: one of {count} shards, but {} is one of {expected}", path.display(), other.display())]
    OtherCut { path: PathBuf, count: u32, other: PathBuf, expected: u32 },
    #[error("{}: shard {shard} is repeated; {} holds it too", path.display(), other.display())]
    Repeated { path: PathBuf, shard: Shard, other: PathBuf },
    #[error(
        "{}: has {spp} samples for each pixel, but {} has {most}; render it again with `--resume \
         --spp {most}`, or take the parts as they are with `merge --unfinished`",
        path.display(), other.display()
    )]
    FewerSamples { path: PathBuf, spp: u32, other: PathBuf, most: u32 },
    #[error("{} missing", name_shards(*first, *last, *count))]
    Missing { first: u32, last: u32, count: u32 },
    #[error("there is no rendered tile; give parts, or the folders or frames of checkpoints")]
    NoTiles,
}

fn list(faults: &[Fault]) -> String {
    faults.iter().map(|fault| format!("\n  {fault}")).collect()
}

fn name_shards(first: u32, last: u32, count: u32) -> String {
    if first == last {
        format!("shard {first}/{count} is")
    } else {
        format!("shards {first}/{count} to {last}/{count} are")
    }
}

pub(crate) fn cannot_write(path: &Path, cause: io::Error) -> Error {
    let kind = octaray_io::ErrorKind::Write(cause);
    octaray_io::Error { path: path.into(), place: None, kind }.into()
}

pub(crate) fn cannot_encode(path: &Path, cause: Cause) -> Error {
    cannot_write(path, io::Error::other(cause))
}

/// The cause may quote the file, so it is kept from controlling a terminal.
pub(crate) fn damaged(path: &Path, cause: impl ToString) -> Fault {
    Fault::Damaged { path: path.into(), cause: cause.to_string().replace(char::is_control, "?") }
}
