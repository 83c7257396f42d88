//! Rendering a job or one shard of it, with checkpoints.

use std::path::{Path, PathBuf};
use std::slice;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use octaray_io::Outputs;

use crate::canvas::Canvas;
use crate::checkpoint::{Checkpoint, frame_files};
use crate::destination::Destination;
use crate::error::{Error, Fault};
use crate::job::Job;
use crate::part::{self, PartFile, Record};
use crate::picture::{EIGHT_BIT_BYTES, Pictures};
use crate::shard::Shard;

/// One run of a job, from start or checkpoint to output files.
pub struct Task<'a> {
    job: &'a Job<'a>,
    destination: Destination<'a>,
    /// The whole job counts as the only shard.
    shard: Shard,
    files: Vec<PathBuf>,
    checkpoint: Checkpoint<'a>,
    outputs: Outputs,
}

/// How a [`Task`] runs. The default starts over, saves every 30 seconds and is never stopped.
#[derive(Clone, Copy)]
pub struct Control<'a> {
    /// Whether to continue from a checkpoint, and to keep a part that is already finished.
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

/// News from a running [`Task`].
#[derive(Debug)]
pub enum Event<'a> {
    /// So many more tiles are done, of [`Task::tiles`] in all.
    Rendered(usize),
    /// So many tiles came from the checkpoint instead.
    Restored(usize),
    /// The task continues from the checkpoint in this folder.
    Resuming(&'a Path),
    /// The task starts over, although this folder holds a checkpoint that it could resume.
    NotResuming(&'a Path),
    /// The task starts over, because the checkpoint in this folder belongs to another job.
    OtherCheckpoint(&'a Path),
    /// A frame of the checkpoint cannot be used, and is rendered again.
    Discarded(Fault),
    /// The checkpoint could not be saved or removed. The task goes on.
    CheckpointFailed(Error),
}

/// What a [`Task`] did.
#[derive(Debug)]
pub struct Outcome {
    /// The rays traced in this run.
    pub rays: u64,
    /// The time spent on them.
    pub render_seconds: f64,
    /// How it ended.
    pub ending: Ending,
}

/// How a [`Task`] ended.
#[derive(Debug)]
pub enum Ending {
    /// These files are complete.
    Finished(Vec<PathBuf>),
    /// It was stopped and saved a checkpoint, which holds this picture of the work so far.
    Stopped(PathBuf),
}

impl<'a> Task<'a> {
    /// Checks the outputs and the checkpoint's folder against `inputs`, the files that the scene
    /// came from, and checks that a frame fits in memory.
    pub fn new(
        job: &'a Job,
        destination: Destination<'a>,
        inputs: &[PathBuf],
    ) -> Result<Task<'a>, Error> {
        let shard = destination.shard.unwrap_or(Shard::WHOLE);
        let files = destination.files(job.renderer.settings())?;
        let checkpoint = Checkpoint::new(destination.path, &job.spec, shard);
        let outputs = Outputs::check(inputs, &files, slice::from_ref(&checkpoint.folder))?;
        let layers = destination.shard.map_or(1, |shard| shard.frames(job.spec.frames).count());
        // Whatever the output is, a checkpoint has an 8-bit picture.
        job.spec.require_memory(EIGHT_BIT_BYTES, layers)?;
        Ok(Task { job, destination, shard, files, checkpoint, outputs })
    }

    /// The number of tiles in the task, over all frames.
    pub fn tiles(&self) -> usize {
        let spec = &self.job.spec;
        let own = (0..spec.tile_count()).filter(|&tile| self.shard.has_tile(tile, spec.frames));
        self.shard.frames(spec.frames).count() * own.count()
    }

    /// Renders on the current rayon pool. One frame is in memory at a time, and the frames before
    /// it wait in the checkpoint, so no output changes until all are done.
    pub fn run(self, control: &Control) -> Result<Outcome, Error> {
        let ending = Ending::Finished(self.files.clone());
        let mut outcome = Outcome { rays: 0, render_seconds: 0.0, ending };
        if control.resume && self.has_part() {
            return Ok(outcome);
        }
        let frames: Vec<u32> = self.shard.frames(self.job.spec.frames).collect();
        let Task { checkpoint, outputs, .. } = &self;
        if frames.len() > 1 {
            checkpoint.lock()?;
        } else if checkpoint.folder.exists()
            && let Err(busy @ Error::Busy { .. }) = checkpoint.lock()
        {
            // One frame can do without a checkpoint, so it makes no folder before its first save.
            return Err(busy);
        }
        self.announce(control);

        for &frame in &frames {
            let (canvas, is_saved) = self.restore(frame, control);
            let start = Instant::now();
            outcome.rays += self.render(&canvas, control);
            outcome.render_seconds += start.elapsed().as_secs_f64();

            if canvas.record().tiles_left() > 0 {
                checkpoint.save_with_picture(&canvas, outputs)?;
                return Ok(Outcome { ending: Ending::Stopped(checkpoint.picture()), ..outcome });
            } else if frames.len() == 1 {
                self.write_from_canvas(canvas, control)?;
            } else if !is_saved {
                checkpoint.save(&canvas, outputs)?;
            }
        }
        if frames.len() > 1 {
            self.write_from_checkpoint(&frames)?;
        }
        tolerate(checkpoint.remove(), control);
        Ok(outcome)
    }

    fn has_part(&self) -> bool {
        self.destination.shard.is_some()
            && PartFile::open(self.destination.path).is_ok_and(|file| {
                let Record { spec, shard, .. } = file.record();
                file.is_part() && (spec, *shard) == (&self.job.spec, self.shard)
            })
    }

    fn announce(&self, control: &Control) {
        let folder = &self.checkpoint.folder;
        if !frame_files(folder).is_empty() {
            let event = if control.resume { Event::Resuming } else { Event::NotResuming };
            (control.report)(event(folder));
        } else if control.resume
            && let Some(folder) = self.checkpoint.stranger()
        {
            (control.report)(Event::OtherCheckpoint(&folder));
        }
    }

    /// The frame as far as it has come, and whether the checkpoint has all of it.
    fn restore(&self, frame: u32, control: &Control) -> (Canvas<'a>, bool) {
        let blank = || Canvas::blank(&self.job.spec, self.shard, frame);
        if control.resume && self.checkpoint.has(frame) {
            match self.checkpoint.open(frame).and_then(|file| blank().restore(&file)) {
                Ok(canvas) => {
                    let record = canvas.record();
                    (control.report)(Event::Restored(record.finished_tiles().count()));
                    return (canvas, record.pending.is_empty());
                }
                Err(fault) => (control.report)(Event::Discarded(fault)),
            }
        }
        (blank(), false)
    }

    /// Renders pending tiles until there are none or the task is stopped, and counts the rays.
    fn render(&self, canvas: &Canvas, control: &Control) -> u64 {
        let Record { frame, pending, .. } = canvas.record();
        let indices: Vec<usize> = pending.into_iter().flatten().collect();
        let tiles: Vec<_> = indices.iter().map(|&tile| self.job.spec.tile(tile)).collect();
        let last_saved = Mutex::new(Instant::now());
        let blank = |index: usize| {
            Some(octaray_render::Tile {
                film: octaray_render::Film::with_sums(*tiles.get(index)?, &self.job.spec.aovs),
                spp: 0,
            })
        };
        self.job.renderer.refine(
            frame,
            self.job.renderer.settings().spp,
            control.stop,
            &blank,
            &|index, tile| {
                canvas.finish_tile(indices[index], &tile.film);
                (control.report)(Event::Rendered(1));
                // One thread saves, and the others render on.
                if let Ok(mut last_saved) = last_saved.try_lock()
                    && last_saved.elapsed() >= control.interval
                {
                    tolerate(self.checkpoint.save_with_picture(canvas, &self.outputs), control);
                    *last_saved = Instant::now();
                }
            },
        )
    }

    /// Writes the outputs of a task that has one frame.
    fn write_from_canvas(&self, mut canvas: Canvas, control: &Control) -> Result<(), Error> {
        let (spec, outputs) = (&self.job.spec, &self.outputs);
        let written = if self.destination.shard.is_some() {
            outputs.create(self.destination.path).map_err(Error::from).and_then(|output| {
                part::write(output, &[canvas.record()], |record, sink| {
                    canvas.compress(record, sink)
                })
            })
        } else {
            let film = canvas.film();
            self.pictures()?.write(outputs, spec, &[0], |_| Ok(film))
        };
        // After a failed write, a resumed run should have nothing left to render.
        written.inspect_err(|_| tolerate(self.checkpoint.save(&canvas, outputs).map(drop), control))
    }

    fn write_from_checkpoint(&self, frames: &[u32]) -> Result<(), Error> {
        let (spec, shard) = (&self.job.spec, self.shard);
        if self.destination.shard.is_some() {
            let record = |&frame| Record { spec: spec.clone(), shard, frame, pending: Vec::new() };
            let records: Vec<_> = frames.iter().map(record).collect();
            return part::write(
                self.outputs.create(self.destination.path)?,
                &records,
                |record, sink| self.checkpoint.open_finished(record.frame)?.copy(0, sink),
            );
        }
        self.pictures()?.write(&self.outputs, spec, frames, |frame| {
            let mut film = spec.film();
            self.checkpoint.open_finished(frame)?.paste(0, &mut film)?;
            Ok(film)
        })
    }

    fn pictures(&self) -> Result<Pictures<'a>, Error> {
        Pictures::new(self.destination.path, self.job.spec.frames, &self.job.spec.aovs)
    }
}

fn tolerate(outcome: Result<(), Error>, control: &Control) {
    if let Err(error) = outcome {
        (control.report)(Event::CheckpointFailed(error));
    }
}
