//! Rendering a job or one shard of it, with checkpoints.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::canvas::Canvas;
use crate::checkpoint::Checkpoint;
use crate::deliver::deliver;
use crate::merge::Part;
use crate::{Error, Fault, Job, Shard, file};
use octaray_render::Renderer;

/// One run of a renderer, from start or checkpoint to output files.
pub struct Task<'a> {
    /// What to render.
    pub job: &'a Job,
    /// The share to render into a part. Without one, the whole job is rendered into pictures.
    pub shard: Option<Shard>,
    /// The part or picture to write. The checkpoint is a folder beside it.
    pub output: &'a Path,
    /// Whether to continue from a checkpoint, and to keep a part that is already finished.
    pub resume: bool,
    /// The time between checkpoints.
    pub interval: Duration,
    /// Once set, the task saves a checkpoint and returns.
    pub stop: &'a AtomicBool,
    /// Told how the work is going, from any thread.
    pub report: &'a (dyn Fn(Event) + Sync),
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

impl Task<'_> {
    /// The number of tiles in the task, over all frames.
    pub fn tiles(&self) -> usize {
        self.share().frames(self.job.frames).count() * self.tiles_in_frame()
    }

    /// Renders on the current rayon pool. One frame is in memory at a time, and the frames before
    /// it wait in the checkpoint, so no output changes until all are done.
    pub fn run(&self, renderer: &Renderer) -> Result<Outcome, Error> {
        let ending = Ending::Finished(vec![self.output.into()]);
        let mut outcome = Outcome { rays: 0, render_seconds: 0.0, ending };
        if self.resume && self.has_part() {
            return Ok(outcome);
        }
        let checkpoint = Checkpoint::new(self.output, self.job, self.share());
        self.announce(&checkpoint);

        let mut frames = self.share().frames(self.job.frames).peekable();
        while let Some(frame) = frames.next() {
            let mut canvas = self.restore(&checkpoint, frame);
            let has_work = canvas.tiles_left() > 0 || !checkpoint.has(frame);
            let start = Instant::now();
            outcome.rays += self.render(renderer, &checkpoint, &mut canvas);
            outcome.render_seconds += start.elapsed().as_secs_f64();

            if canvas.tiles_left() > 0 {
                checkpoint.save_with_picture(&canvas)?;
                return Ok(Outcome { ending: Ending::Stopped(checkpoint.picture()), ..outcome });
            } else if frames.peek().is_none() {
                outcome.ending = Ending::Finished(self.finish(&checkpoint, &canvas)?);
            } else if has_work {
                checkpoint.save(&canvas)?;
            }
        }
        Ok(outcome)
    }

    fn share(&self) -> Shard {
        self.shard.unwrap_or(Shard::WHOLE)
    }

    fn tiles_in_frame(&self) -> usize {
        let tiles = 0..self.job.tiles().len();
        tiles.filter(|&tile| self.share().has_tile(tile, self.job.frames)).count()
    }

    fn has_part(&self) -> bool {
        self.shard.is_some_and(|shard| {
            Part::check(self.output).is_ok_and(|part| part.job == *self.job && part.shard == shard)
        })
    }

    fn announce(&self, checkpoint: &Checkpoint) {
        let folder = &checkpoint.folder;
        if folder.exists() {
            let event = if self.resume { Event::Resuming } else { Event::NotResuming };
            (self.report)(event(folder));
        } else if self.resume
            && let Some(folder) = checkpoint.stranger()
        {
            (self.report)(Event::OtherCheckpoint(&folder));
        }
    }

    fn restore(&self, checkpoint: &Checkpoint, frame: u32) -> Canvas {
        if self.resume && checkpoint.has(frame) {
            match checkpoint.load(frame) {
                Ok(canvas) => {
                    let done = self.tiles_in_frame().saturating_sub(canvas.tiles_left());
                    (self.report)(Event::Restored(done));
                    return canvas;
                }
                Err(fault) => (self.report)(Event::Discarded(fault)),
            }
        }
        Canvas::blank(self.job, self.share(), frame)
    }

    /// Renders pending tiles until there are none or the task is stopped, and counts the rays.
    fn render(&self, renderer: &Renderer, checkpoint: &Checkpoint, canvas: &mut Canvas) -> u64 {
        let all = self.job.tiles().into_iter().enumerate();
        let (indices, tiles): (Vec<_>, Vec<_>) = all.filter(|(i, _)| canvas.pending[*i]).unzip();
        let frame = canvas.frame;
        let shared = Mutex::new(canvas);
        let canvas = || shared.lock().unwrap_or_else(PoisonError::into_inner);
        let last_saved = Mutex::new(Instant::now());
        renderer.render_tiles(frame, &tiles, self.stop, &|index, tile| {
            {
                let mut canvas = canvas();
                canvas.film.paste(tile);
                canvas.pending[indices[index]] = false;
            }
            (self.report)(Event::Rendered(1));
            // One thread saves a copy, and the others render on.
            if let Ok(mut last_saved) = last_saved.try_lock()
                && last_saved.elapsed() >= self.interval
            {
                let copy = canvas().clone();
                self.tolerate(checkpoint.save_with_picture(&copy));
                *last_saved = Instant::now();
            }
        })
    }

    /// Writes the outputs from the last frame and the checkpoint's earlier ones.
    fn finish(&self, checkpoint: &Checkpoint, last: &Canvas) -> Result<Vec<PathBuf>, Error> {
        let written = match self.shard {
            Some(shard) => self.write_part(checkpoint, shard, last),
            None => deliver(self.output, self.job, |frame| {
                if frame == last.frame {
                    Ok(Cow::Borrowed(&last.film))
                } else {
                    Ok(Cow::Owned(checkpoint.load(frame)?.film))
                }
            }),
        };
        // After a failed write, a resumed run should have nothing left to render.
        self.tolerate(match written {
            Ok(_) => checkpoint.remove(),
            Err(_) => checkpoint.save(last).map(drop),
        });
        written
    }

    fn write_part(
        &self,
        checkpoint: &Checkpoint,
        shard: Shard,
        last: &Canvas,
    ) -> Result<Vec<PathBuf>, Error> {
        let frames: Vec<_> = shard.frames(self.job.frames).collect();
        let last_layer = checkpoint.encode(last)?;
        let layer = |index: usize| match frames[index] {
            frame if frame == last.frame => Ok(last_layer.clone()),
            frame => checkpoint.layer(frame).map_err(Error::from),
        };
        let headers = (0..frames.len()).map(|index| layer(index).map(|layer| layer.header()));
        file::write(self.output, headers.collect::<Result<_, _>>()?, layer)?;
        Ok(vec![self.output.into()])
    }

    fn tolerate(&self, outcome: Result<(), Error>) {
        if let Err(error) = outcome {
            (self.report)(Event::CheckpointFailed(error));
        }
    }
}
