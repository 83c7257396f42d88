//! The render of one input.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use octaray_job::{Control, Destination, Ending, Finish, Task};
use octaray_scene::Description;
use serde_json::{Value, json};

use super::progress::Progress;
use super::signals::Signals;
use super::{Args, Options, names};
use crate::console::Console;
use crate::{input, output, units};

/// What the renders of one command have in common.
pub(super) struct Session<'a> {
    pub(super) args: &'a Args,
    pub(super) finish: Finish,
    pub(super) threads: usize,
    pub(super) signals: Signals,
}

/// All that is known of a render before its scene is loaded.
pub(super) struct Plan {
    pub(super) description: Description,
    path: PathBuf,
    pub(super) inputs: Vec<PathBuf>,
    pub(super) files: Vec<PathBuf>,
}

impl Session<'_> {
    pub(super) fn plan(
        &self,
        input: Option<&Path>,
        template: &Path,
        console: &Console,
    ) -> Result<Plan> {
        let (options, path) = (&self.args.options, names::fill(template, input));
        let description = options.timed.describe(input)?;
        let files = options.files(self.destination(&path), &description, console)?;
        Ok(Plan { inputs: output::named_inputs(input, &description), description, path, files })
    }

    /// Renders, prints the closing line and returns the report. If it is stopped, the process dies.
    pub(super) fn render(&self, plan: Plan, console: &Console) -> Result<Value> {
        let Plan { description, path, mut inputs, .. } = plan;
        let options @ Options { timed, tracing, .. } = &self.args.options;
        let world = input::world(&description, tracing.building.quality, console)?;
        inputs.extend(output::loaded_inputs(&world.assembly().report));
        let start = Instant::now();
        let renderer = options.renderer(&description, &world, console)?;
        let prepare_seconds = start.elapsed().as_secs_f64();
        let job = options.job(&renderer)?;
        output::create_folder(&path)?;
        let task = Task::new(&job, self.destination(&path), &inputs)?;

        let progress = Progress::new(task.work(), timed.time, console);
        let outcome = self.signals.defer(|stop| {
            task.run(&Control {
                resume: self.args.resume,
                interval: options.checkpoint_every,
                stop,
                report: &|event| progress.show(event),
            })
        })?;
        let percent = progress.end();
        let (files, spp) = match outcome.ending {
            Ending::Finished { files, spp } => (files, spp),
            Ending::Stopped { picture, spp } => {
                console.warn(format_args!(
                    "stopped at {percent}%. The picture so far is {}, with {}. To continue, run the \
                     same command with --resume",
                    picture.display(),
                    units::samples(&spp),
                ));
                self.signals.die()
            }
        };

        input::warn_of_incomplete_searches(&world.assembly().scene, console);
        let (loaded, settings) = (&world.assembly().report, &description.settings);
        let (rays, seconds) = (outcome.rays, outcome.render_seconds);
        console.note(format_args!(
            "Wrote {}: {}, {} in {} ({}; {}, {}, {}) after {} to load and prepare",
            output::summary(&files),
            units::samples(&(spp..=spp)),
            units::count(rays, "ray"),
            units::time(seconds),
            units::rate(rays, seconds),
            tracing.kernel,
            tracing.isa,
            units::count(self.threads as u64, "thread"),
            units::time(loaded.load_seconds + loaded.build_seconds + prepare_seconds),
        ));
        Ok(json!({
            "outputs": output::names(&files),
            "size": settings.size,
            "spp": spp,
            "integrator": settings.integrator.name(),
            "frames": settings.frames,
            "triangles": loaded.triangles,
            "fingerprint": job.fingerprint(),
            "rays": rays,
            "kernel": tracing.kernel.name(),
            "isa": tracing.isa.name(),
            "threads": self.threads,
            "load_seconds": loaded.load_seconds,
            "build_seconds": loaded.build_seconds,
            "prepare_seconds": prepare_seconds,
            "render_seconds": seconds,
        }))
    }

    fn destination<'a>(&self, path: &'a Path) -> Destination<'a> {
        Destination { path, shard: self.args.shard, finish: self.finish }
    }
}
