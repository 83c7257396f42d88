//! A task's events, as a bar and as messages.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use octaray_job::Event;

use crate::console::Console;

const STEPS: u64 = 1_000_000;

pub(super) struct Progress<'a> {
    bar: ProgressBar,
    console: &'a Console,
    work: u64,
    done: AtomicU64,
    time: Option<Duration>,
    start: Instant,
}

impl<'a> Progress<'a> {
    /// The bar follows the work or the time, whichever is nearer to its end.
    pub(super) fn new(work: u64, time: Option<Duration>, console: &'a Console) -> Progress<'a> {
        let bar = console.bar("Rendering", STEPS);
        Progress { bar, console, work, done: 0.into(), time, start: Instant::now() }
    }

    pub(super) fn show(&self, event: Event) {
        let note = |message: String| self.bar.suspend(|| self.console.note(message));
        let warn = |message: String| self.bar.suspend(|| self.console.warn(message));
        match event {
            Event::Rendered(work) => self.add(work),
            Event::Restored(0) => {}
            Event::Restored(work) => {
                self.add(work);
                self.bar.reset_eta();
            }
            Event::Resuming(path) => note(format!("Resuming from {}", path.display())),
            Event::NothingToResume(path) => note(format!(
                "Starting over: {} is a finished picture, which cannot take more samples. One that \
                 is rendered with --shard 1/1 can",
                path.display()
            )),
            Event::NotResuming(folder) => {
                warn(format!("starting over; --resume would continue from {}", folder.display()));
            }
            Event::FurtherCheckpoint(folder, spp) => warn(format!(
                "{} is not resumed, and stays as it is. Some of its pixels have more samples than \
                 are asked for, so it needs --spp {spp} or more",
                folder.display()
            )),
            Event::OtherCheckpoint(folder) => warn(format!(
                "starting over; {} is from another job (the scene, the settings or the release \
                 differ). `octaray merge --unfinished` writes its picture so far",
                folder.display()
            )),
            Event::Discarded(fault) => warn(format!("rendering a frame again: {fault}")),
            Event::CheckpointFailed(error) => warn(format!("checkpoint: {error}")),
            Event::Filling => {
                note(
                    "Stopping once every pixel has a sample; a second Ctrl-C does not wait".into(),
                );
            }
            Event::Writing => self.bar.set_message("Finishing"),
        }
    }

    /// Clears the bar, and returns the percentage that it had reached.
    pub(super) fn end(self) -> u64 {
        100 * self.bar.position() / STEPS
    }

    fn add(&self, work: u64) {
        let done = self.done.fetch_add(work, Ordering::Relaxed) + work;
        let spent = self.time.map_or(0.0, |time| self.start.elapsed().div_duration_f64(time));
        let share = (done as f64 / self.work.max(1) as f64).max(spent).min(1.0);
        self.bar.set_position((share * STEPS as f64) as u64);
    }
}
