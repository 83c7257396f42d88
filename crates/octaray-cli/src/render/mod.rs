//! `octaray render`: a picture, a turntable, or one shard of either.

mod signals;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;
use octaray_io::Outputs;
use octaray_job::{Control, Destination, Ending, Event, Job, Shard, Task};
use octaray_render::{Renderer, World};
use octaray_scene::Description;
use serde_json::json;

use self::signals::Signals;
use crate::console::Console;
use crate::flags::{self, Picture, Tracing};
use crate::{input, output, units};

const EXAMPLES: &str = "\
Examples:
  octaray render                                       the built-in scene
  octaray render bunny.ply -o bunny.png
  octaray render part.stl --azimuth 120 --zoom 1.5 --transparent -o part.png
  octaray render helmet.glb --turntable 60 --size 480x480 -o helmet.gif
  octaray render room.toml --integrator path --spp 4096 --aov depth,normal -o room.exr --resume
  octaray render room.toml --shard 2/8 -o part-2.exr   then see `octaray merge`";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A mesh, a glTF model or a scene file (.toml) [default: a built-in scene]
    input: Option<PathBuf>,
    /// The picture: .png, .jpg, .exr, .gif or .apng [default: octaray.png]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Render share I of N, counted from 1, into an .exr part for `octaray merge`
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Continue from the checkpoint of the same render, if there is one
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    options: Options,
}

/// The flags that `render` and `submit` share.
#[derive(clap::Args)]
pub(crate) struct Options {
    /// The time between checkpoints
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = interval)]
    checkpoint_every: Duration,
    #[command(flatten)]
    pub(crate) picture: Picture,
    #[command(flatten)]
    pub(crate) tracing: Tracing,
}

fn interval(text: &str) -> Result<Duration, String> {
    Duration::try_from_secs_f64(flags::real(text)?).map_err(|error| error.to_string())
}

pub(crate) fn run(args: &Args, console: &Console) -> Result<()> {
    let Options { checkpoint_every, picture, tracing } = &args.options;
    let path = args.output.clone().unwrap_or_else(|| match args.shard {
        Some(shard) => format!("octaray-{shard}.exr").replace('/', "-of-").into(),
        None => "octaray.png".into(),
    });
    let threads = tracing.building.start_threads()?;
    let description = picture.describe(args.input.as_deref())?;
    let destination = Destination { path: &path, shard: args.shard };
    let mut inputs = output::named_inputs(args.input.as_deref(), &description);
    Outputs::check(&inputs, &args.options.files(destination, &description, console)?, &[])?;
    let world = input::world(&description, tracing.building.quality, console)?;
    inputs.extend(output::loaded_inputs(&world.assembly().report));
    let renderer = args.options.renderer(&description, &world, console)?;
    let job = args.options.job(&renderer)?;
    let task = Task::new(&job, destination, &inputs)?;

    let signals = Signals::catch()?;
    let tiles = task.tiles() as u64;
    let bar = console.bar("Rendering", tiles);
    let outcome = task.run(&Control {
        resume: args.resume,
        interval: *checkpoint_every,
        stop: &signals.stop,
        report: &|event| show(event, &bar, console),
    })?;
    let percent = 100 * bar.position() / tiles.max(1);
    bar.finish_and_clear();
    let files = match outcome.ending {
        Ending::Finished(files) => files,
        Ending::Stopped(picture) => {
            console.warn(format_args!(
                "stopped at {percent}%. The picture so far is {}. To continue, run the same command \
                 with --resume",
                picture.display()
            ));
            signals.die()
        }
    };

    input::warn_of_incomplete_searches(&world.assembly().scene, console);
    let (loaded, settings) = (&world.assembly().report, &description.settings);
    let (rays, seconds) = (outcome.rays, outcome.render_seconds);
    let report = json!({
        "outputs": output::names(&files),
        "size": settings.size,
        "spp": settings.spp,
        "integrator": settings.integrator.name(),
        "frames": settings.frames,
        "triangles": loaded.triangles,
        "fingerprint": job.fingerprint(),
        "rays": rays,
        "kernel": tracing.kernel.name(),
        "isa": tracing.isa.name(),
        "threads": threads,
        "load_seconds": loaded.load_seconds,
        "build_seconds": loaded.build_seconds,
        "render_seconds": seconds,
    });
    let closing = format!(
        "Wrote {}: {} in {} ({}; {}, {}, {}) after {} to load and build",
        output::summary(&files),
        units::count(rays, "ray"),
        units::time(seconds),
        units::rate(rays, seconds),
        tracing.kernel,
        tracing.isa,
        units::count(threads as u64, "thread"),
        units::time(loaded.load_seconds + loaded.build_seconds),
    );
    console.finish(&report, closing)
}

impl Options {
    /// The files that the render will write. It warns of what they cannot hold.
    pub(crate) fn files(
        &self,
        destination: Destination,
        Description { settings, .. }: &Description,
        console: &Console,
    ) -> Result<Vec<PathBuf>> {
        let files = destination.files(settings).map_err(output::blame_flags)?;
        let warnings = destination.warnings(settings, self.picture.image.fps);
        warnings.iter().for_each(|warning| console.warn(warning));
        Ok(files)
    }

    /// Checks the camera and the settings against the loaded scene.
    pub(crate) fn renderer<'a>(
        &self,
        description: &Description,
        world: &'a World,
        console: &Console,
    ) -> Result<Renderer<'a>> {
        let renderer = Renderer::new(world, &description.camera, &description.settings)?;
        renderer.warnings().iter().for_each(|warning| console.warn(warning));
        Ok(renderer.kernel(self.tracing.kernel).isa(self.tracing.isa))
    }

    pub(crate) fn job<'a>(&self, renderer: &'a Renderer) -> Result<Job<'a>> {
        let image = &self.picture.image;
        Job::new(renderer, image.crop, image.fps).map_err(output::blame_flags)
    }
}

fn show(event: Event, bar: &ProgressBar, console: &Console) {
    let warn = |message: String| bar.suspend(|| console.warn(message));
    match event {
        Event::Rendered(tiles) => bar.inc(tiles as u64),
        Event::Restored(tiles) => {
            bar.inc(tiles as u64);
            bar.reset_eta();
        }
        Event::Resuming(folder) => {
            bar.suspend(|| console.note(format_args!("Resuming from {}", folder.display())));
        }
        Event::NotResuming(folder) => {
            warn(format!("starting over; --resume would continue from {}", folder.display()));
        }
        Event::OtherCheckpoint(folder) => warn(format!(
            "starting over; {} is from another job (the scene, the settings or the release differ). \
             `octaray merge --unfinished` writes its finished tiles",
            folder.display()
        )),
        Event::Discarded(fault) => warn(format!("rendering a frame again: {fault}")),
        Event::CheckpointFailed(error) => warn(format!("checkpoint: {error}")),
    }
}
