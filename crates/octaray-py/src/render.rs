//! Pictures, by the flags of `octaray render`.

use std::ffi::OsString;
use std::sync::PoisonError;
use std::sync::atomic::AtomicBool;

use clap::{CommandFactory, Parser};
use numpy::{IntoPyArray, PyArrayMethods};
use octaray::Quality;
use octaray_flags::{Timed, Tracing};
use octaray_job::{Denoiser, Job};
use octaray_render::{Film, Rect, Renderer, World};
use octaray_scene::description::Sky;
use octaray_scene::{BuildOptions, Description};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::Built;
use crate::error::{Raised, require_memory};
use crate::threads::{Threads, job};

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Flags {
    #[command(flatten)]
    timed: Timed,
    #[command(flatten)]
    tracing: Tracing,
    #[arg(long)]
    denoise: bool,
}

/// A world, which serves again while only the camera and the settings change.
pub(crate) struct Stage {
    description: Description,
    quality: Quality,
    world: World,
}

impl Stage {
    fn serves(&self, description: &Description, quality: Quality) -> bool {
        let looks = |own: &Description| {
            Vec::from_iter(own.objects.iter().map(|own| (own.smooth, own.variant.clone())))
        };
        // The file of a sky may have changed.
        !matches!(description.sky, Some(Sky::Map { .. }))
            && (self.quality, &self.description.sky) == (quality, &description.sky)
            && looks(&self.description) == looks(description)
    }
}

/// Frames, as bytes of sRGB or else as the values of their films.
struct Frames {
    shape: [usize; 4],
    bytes: Vec<u8>,
    values: Vec<f32>,
    channels: Vec<&'static str>,
    spp: u32,
    warnings: Vec<String>,
}

/// The names of all flags, without their dashes.
#[pyfunction]
pub(crate) fn flag_names() -> Vec<String> {
    Flags::command().get_arguments().filter_map(|own| own.get_long()).map(String::from).collect()
}

/// Pixels by frame, row, column and channel; the names of a film's channels; the samples of each
/// pixel; and warnings.
type Rendered<'py> = (Bound<'py, PyAny>, Vec<&'static str>, u32, Vec<String>);

#[pyfunction]
pub(crate) fn render<'py>(
    py: Python<'py>,
    built: &Built,
    flags: Vec<OsString>,
    is_linear: bool,
    threads: Threads,
) -> PyResult<Rendered<'py>> {
    let usage = |error: &dyn std::fmt::Display| PyValueError::new_err(error.to_string());
    let flags = Flags::try_parse_from(flags).map_err(|error| usage(&error))?;
    let mut description = Description::clone(&built.description);
    flags.timed.apply(&mut description).map_err(|error| usage(&error))?;
    let denoiser = flags.denoise.then(Denoiser::load).transpose();
    let denoiser = denoiser.map_err(|error| octaray_job::Error::from(error).raised())?;
    let (quality, known) = (flags.tracing.building.quality, || {
        built.world.lock().unwrap_or_else(PoisonError::into_inner)
    });
    let earlier = known().take().filter(|stage| stage.serves(&description, quality));

    let (stage, frames) = job(py, threads.for_shares(usize::MAX), move |stop| {
        let build = || {
            let options = BuildOptions { quality, ..BuildOptions::default() };
            let world = World::build(&description, &options).map_err(Raised::raised)?;
            PyResult::Ok(Stage { description: description.clone(), quality, world })
        };
        let stage = earlier.map_or_else(build, Ok)?;
        let renderer = Renderer::new(&stage.world, &description.camera, &description.settings);
        let renderer =
            renderer.map_err(Raised::raised)?.kernel(flags.tracing.kernel).isa(flags.tracing.isa);
        let frames = Frames::render(&renderer, &flags.timed, denoiser, is_linear, stop)?;
        Ok((stage, frames))
    })?;
    let warnings = [&stage.world.assembly().report.warnings[..], &frames.warnings].concat();
    *known() = Some(stage);
    let pixels = match is_linear {
        true => frames.values.into_pyarray(py).reshape(frames.shape)?.into_any(),
        false => frames.bytes.into_pyarray(py).reshape(frames.shape)?.into_any(),
    };
    Ok((pixels, frames.channels, frames.spp, warnings))
}

impl Frames {
    fn render(
        renderer: &Renderer,
        Timed { time, picture }: &Timed,
        denoiser: Option<Denoiser>,
        is_linear: bool,
        stop: &AtomicBool,
    ) -> PyResult<Self> {
        let job =
            Job::new(renderer, picture.image.crop, picture.image.fps).map_err(Raised::raised)?;
        let (settings, look, region) = (renderer.settings(), renderer.look(), job.region());
        let channels = Film::new(Rect::whole([0, 0]), &settings.aovs).channels();
        let depth = if is_linear { channels.len() } else { 3 + usize::from(look.transparent) };
        let shape =
            [settings.frames as usize, region.height as usize, region.width as usize, depth];
        let count: usize = shape.iter().product();
        let [bytes, values] = if is_linear { [0, count] } else { [count, 0] };
        require_memory(bytes + 4 * values, "the picture")?;

        let (mut bytes, mut values) = (Vec::with_capacity(bytes), Vec::with_capacity(values));
        let spp = job.time(*time).render(denoiser, stop, |mut film| {
            if is_linear {
                look.flatten(&mut film);
                values.extend(film.values());
            } else {
                bytes.extend(look.develop(&film, look.transparent));
            }
        });
        Ok(Self {
            shape,
            bytes,
            values,
            channels: channels.iter().map(|channel| channel.name).collect(),
            spp: spp.map_err(Raised::raised)?,
            warnings: renderer.warnings().to_vec(),
        })
    }
}
