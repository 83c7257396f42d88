//! Rendering a job or one shard of it, with checkpoints.

use std::path::PathBuf;
use std::time::Instant;

use octaray_io::Outputs;

use crate::canvas::Canvas;
use crate::checkpoint::Checkpoint;
use crate::control::{Control, Ending, Event, Outcome};
use crate::denoise::Guides;
use crate::destination::Destination;
use crate::error::Error;
use crate::job::Job;
use crate::part::{self, PartFile, Record};
use crate::passes::Passes;
use crate::picture::EIGHT_BIT_BYTES;
use crate::rounds::Round;
use crate::shard::Shard;

/// One run of a job, from start or checkpoint to output files.
pub struct Task<'a> {
    job: &'a Job<'a>,
    destination: Destination<'a>,
    /// The whole job counts as the only shard.
    shard: Shard,
    frames: Vec<u32>,
    files: Vec<PathBuf>,
    checkpoint: Checkpoint<'a>,
    outputs: Outputs,
}

/// How far the rendering got.
enum Progress<'a> {
    /// Every frame has these samples. If there is only one, it is still in memory.
    Done(u32, Option<Canvas<'a>>),
    /// It was stopped in this frame.
    Stopped(Canvas<'a>),
}

impl<'a> Task<'a> {
    /// Checks the outputs and the checkpoint's folder against `inputs`, the files that the scene
    /// came from, and checks that a frame fits in memory.
    pub fn new(
        job: &'a Job,
        destination: Destination<'a>,
        inputs: &[PathBuf],
    ) -> Result<Task<'a>, Error> {
        let (spec, shard) = (&job.spec, destination.shard.unwrap_or(Shard::WHOLE));
        let files = destination.files(job.renderer.settings())?;
        if job.time.is_some() && !shard.is_whole() {
            return Err(Error::TimedShard);
        }
        let checkpoint = Checkpoint::new(destination.path, job, shard);
        let outputs = Outputs::check(inputs, &files, &checkpoint.names)?;
        let frames = Vec::from_iter(shard.frames(spec.frames));
        let (writing, layers) = match destination.shard {
            Some(_) => (0, frames.len()),
            None => (destination.pictures(spec)?.bytes(spec), 1),
        };
        // Whatever the output is, a checkpoint has an 8-bit picture.
        let writing = writing.max(EIGHT_BIT_BYTES * spec.region.area() as u64);
        spec.require_memory(spec.canvas_bytes(shard) + writing, layers)?;
        Ok(Task { job, destination, shard, frames, files, checkpoint, outputs })
    }

    /// The samples for each pixel times the tiles of all frames. A job with a time may do less.
    pub fn work(&self) -> u64 {
        let tiles = self.frames.len() * self.shard.tiles(&self.job.spec).count();
        tiles as u64 * u64::from(self.job.spp())
    }

    /// Renders on the current rayon pool. One frame is in memory at a time, and the others wait in
    /// the checkpoint, so no output changes until all are done.
    pub fn run(mut self, control: &Control) -> Result<Outcome, Error> {
        let mut passes = Passes::new(self.job.renderer, control);
        let part = if control.resume { self.earlier_part() } else { None };
        let ending = match part.as_ref().and_then(|part| part.record().spp()) {
            Some(spp) if spp > self.job.spp() => {
                return Err(Error::FurtherPart { path: self.destination.path.into(), spp });
            }
            Some(spp) if spp == self.job.spp() => Ending::Finished { files: self.files, spp },
            _ => {
                let progress = self.render(part.as_ref(), &mut passes, control)?;
                self.end(progress, control)?
            }
        };
        Ok(Outcome { rays: passes.rays, render_seconds: passes.seconds, ending })
    }

    fn earlier_part(&self) -> Option<PartFile> {
        let (path, shard) = (self.destination.path, self.destination.shard?);
        PartFile::peek(path).filter(|record| record.continues(&self.job.spec, shard))?;
        PartFile::open(path).ok().filter(PartFile::is_part)
    }

    fn render(
        &mut self,
        part: Option<&PartFile>,
        passes: &mut Passes,
        control: &Control,
    ) -> Result<Progress<'a>, Error> {
        let mut restored = self.checkpoint.choose(control)?;
        if let Some(part) = part {
            (control.report)(Event::Resuming(&part.path));
            restored = restored.max(part.record().most());
        }
        // One frame can do without a checkpoint, so it makes no folder before its first save.
        let is_still = self.frames.len() == 1;
        if !is_still {
            self.checkpoint.lock()?;
        }
        let (start, mut rounds) = (Instant::now(), self.job.rounds(self.frames.len(), restored));
        let (mut still, mut is_first) = (None, true);
        while let Some(Round { spp, stride }) = rounds.next(passes.clock(start)) {
            for frame in self.frames.clone().into_iter().step_by(stride) {
                let (mut canvas, is_saved) = match still.take() {
                    Some(canvas) => (canvas, false),
                    None => self.restore(frame, spp, part, control, control.resume || !is_first),
                };
                if is_first && control.resume {
                    (control.report)(Event::Restored(canvas.record(spp).work()));
                }
                let Task { checkpoint, outputs, .. } = self;
                let save = &mut |canvas: &Canvas| {
                    tolerate(checkpoint.save_with_picture(canvas, outputs), control);
                };
                if !passes.advance(&mut canvas, spp, save) {
                    passes.fill(&mut canvas, save);
                    return Ok(Progress::Stopped(canvas));
                } else if is_still {
                    still = Some(canvas);
                } else if !is_saved {
                    checkpoint.save(&canvas, outputs)?;
                    passes.note_save();
                }
            }
            is_first = false;
        }
        Ok(Progress::Done(rounds.spp(), still))
    }

    /// The frame as far as it has come, and whether the checkpoint has it with `spp` samples.
    fn restore(
        &self,
        frame: u32,
        spp: u32,
        part: Option<&PartFile>,
        control: &Control,
        uses_checkpoint: bool,
    ) -> (Canvas<'a>, bool) {
        let blank = || Canvas::blank(&self.job.spec, self.shard, frame);
        let mut canvas = blank();
        let mut read = || {
            let is_there = uses_checkpoint && self.checkpoint.has(frame);
            let saved = is_there.then(|| self.checkpoint.open(frame)).transpose();
            let saved = saved.unwrap_or_else(|fault| {
                (control.report)(Event::Discarded(fault));
                None
            });
            saved.iter().chain(part).try_for_each(|file| file.restore(&mut canvas))?;
            Ok(saved.is_some_and(|file| file.record().is_even_at(spp)))
        };
        match read() {
            Ok(is_saved) => (canvas, is_saved),
            // The checksum comes last, so none of the tiles can be trusted.
            Err(fault) => {
                (control.report)(Event::Discarded(fault));
                (blank(), false)
            }
        }
    }

    fn end(&mut self, progress: Progress, control: &Control) -> Result<Ending, Error> {
        let (spp, still) = match progress {
            Progress::Stopped(canvas) => return self.stop(&canvas),
            Progress::Done(spp, still) => (spp, still),
        };
        (control.report)(Event::Writing);
        match (self.write(spp, still.as_ref(), control), still) {
            (Ok(()), _) => tolerate(self.checkpoint.remove(), control),
            (Err(error), Some(canvas)) => {
                // After a failed write, a resumed run should have nothing left to render.
                tolerate(self.checkpoint.save(&canvas, &self.outputs).map(drop), control);
                return Err(error);
            }
            (Err(_), None) if control.check_stop().is_err() => {
                return self.stop(&self.checkpoint.finished(self.frames[0], spp)?);
            }
            (Err(error), None) => return Err(error),
        }
        Ok(Ending::Finished { files: self.files.clone(), spp })
    }

    fn stop(&mut self, canvas: &Canvas) -> Result<Ending, Error> {
        self.checkpoint.save_with_picture(canvas, &self.outputs)?;
        let spp = canvas.range().unwrap_or(0..=0);
        Ok(Ending::Stopped { picture: self.checkpoint.picture(), spp })
    }

    fn write(&self, spp: u32, still: Option<&Canvas>, control: &Control) -> Result<(), Error> {
        let (Job { renderer, spec, .. }, outputs) = (self.job, &self.outputs);
        // Guides and denoising take long enough for a turntable to be stopped between frames.
        let read = |frame| {
            control.check_stop()?;
            Ok::<_, Error>(self.checkpoint.finished(frame, spp)?)
        };
        if self.destination.shard.is_some() {
            let record = |&frame| Record::part(spec, self.shard, frame, spp);
            let records = Vec::from_iter(self.frames.iter().map(record));
            let output = outputs.create(self.destination.path)?;
            return part::write(output, &records, |record, sink| match still {
                Some(canvas) => canvas.compress(record, renderer, sink),
                None => read(record.frame)?.compress(record, renderer, sink),
            });
        }
        self.destination.pictures(spec)?.write(outputs, spec, &self.frames, |frame, write| {
            let saved = if still.is_none() { Some(read(frame)?) } else { None };
            let canvas = still.or(saved.as_ref()).expect("it is in memory or was read");
            match self.destination.finish.denoiser {
                Some(denoiser) => {
                    write(&Guides::render(self.job, frame, spp).denoise(denoiser, canvas)?)
                }
                None => write(canvas),
            }
        })
    }
}

fn tolerate(outcome: Result<(), Error>, control: &Control) {
    if let Err(error) = outcome {
        (control.report)(Event::CheckpointFailed(error));
    }
}
