//! How a task is steered, and what it reports.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::error::{Error, Fault};

/// How a [`Task`](crate::Task) runs. The default starts over, saves every 30 seconds and is never
/// stopped.
#[derive(Clone, Copy)]
pub struct Control<'a> {
    /// Whether to go on from a checkpoint or a finished part.
    pub resume: bool,
    /// The time between checkpoints.
    pub interval: Duration,
    /// Once set, the task saves a checkpoint and returns.
    pub stop: &'a AtomicBool,
    /// Told how the work is going, from any thread.
    pub report: &'a (dyn Fn(Event) + Sync),
}

impl Default for Control<'_> {
    fn default() -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Control { resume: false, interval: Duration::from_secs(30), stop: &NEVER, report: &|_| {} }
    }
}

impl Control<'_> {
    pub(crate) fn check_stop(&self) -> Result<(), Error> {
        if self.stop.load(Ordering::Relaxed) { Err(Error::Stopped) } else { Ok(()) }
    }
}

/// News from a running [`Task`](crate::Task).
#[derive(Debug)]
pub enum Event<'a> {
    /// So much more is done of the task's [work](crate::Task::work).
    Rendered(u64),
    /// So much came from a checkpoint or a part instead.
    Restored(u64),
    /// The task goes on from this checkpoint or part.
    Resuming(&'a Path),
    /// The task starts over, as this output is all that is left of an earlier render.
    NothingToResume(&'a Path),
    /// The task starts over, although this folder holds a checkpoint that it could resume.
    NotResuming(&'a Path),
    /// The task leaves this checkpoint alone, which has up to so many samples: more than it needs.
    FurtherCheckpoint(&'a Path, u32),
    /// The task starts over, because the checkpoint in this folder belongs to another job.
    OtherCheckpoint(&'a Path),
    /// A frame of the checkpoint cannot be used, and is rendered again.
    Discarded(Fault),
    /// The checkpoint could not be saved or removed. The task goes on.
    CheckpointFailed(Error),
    /// The task is stopped, but first gives a sample to the pixels that have none.
    Filling,
    /// The samples are complete, and the outputs are being made.
    Writing,
}

/// What a [`Task`](crate::Task) did.
#[derive(Debug)]
pub struct Outcome {
    /// The rays traced in this run.
    pub rays: u64,
    /// The time spent on them.
    pub render_seconds: f64,
    /// How it ended.
    pub ending: Ending,
}

/// How a [`Task`](crate::Task) ended.
#[derive(Debug)]
pub enum Ending {
    /// The outputs are complete.
    Finished {
        /// The outputs.
        files: Vec<PathBuf>,
        /// The samples that every pixel has.
        spp: u32,
    },
    /// It was stopped, and saved a checkpoint.
    Stopped {
        /// The checkpoint's picture of the frame that was under way.
        picture: PathBuf,
        /// The fewest and the most samples of a pixel in that frame.
        spp: RangeInclusive<u32>,
    },
}
