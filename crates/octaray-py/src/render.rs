//! Pictures, by the flags of `octaray render`.

use std::ffi::OsString;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use clap::{CommandFactory, Parser};
use numpy::{IntoPyArray, PyArrayMethods};
use octaray::Quality;
use octaray_flags::{Picture, Tracing};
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
    picture: Picture,
    #[command(flatten)]
    tracing: Tracing,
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
    warnings: Vec<String>,
}

/// The names of all flags, without their dashes.
#[pyfunction]
pub(crate) fn flag_names() -> Vec<String> {
    Flags::command().get_arguments().filter_map(|own| own.get_long()).map(String::from).collect()
}

/// Pixels by frame, row, column and channel; the names of a film's channels; and warnings.
#[pyfunction]
pub(crate) fn render<'py>(
    py: Python<'py>,
    built: &Built,
    flags: Vec<OsString>,
    is_linear: bool,
    threads: Threads,
) -> PyResult<(Bound<'py, PyAny>, Vec<&'static str>, Vec<String>)> {
    let usage = |error: &dyn std::fmt::Display| PyValueError::new_err(error.to_string());
    let flags = Flags::try_parse_from(flags).map_err(|error| usage(&error))?;
    let mut description = Description::clone(&built.description);
    flags.picture.apply(&mut description).map_err(|error| usage(&error))?;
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
        let frames = Frames::render(&renderer, flags.picture.image.crop, is_linear, stop)?;
        Ok((stage, frames))
    })?;
    let warnings = [&stage.world.assembly().report.warnings[..], &frames.warnings].concat();
    *known() = Some(stage);
    let pixels = match is_linear {
        true => frames.values.into_pyarray(py).reshape(frames.shape)?.into_any(),
        false => frames.bytes.into_pyarray(py).reshape(frames.shape)?.into_any(),
    };
    Ok((pixels, frames.channels, warnings))
}

impl Frames {
    fn render(
        renderer: &Renderer,
        crop: Option<Rect>,
        is_linear: bool,
        stop: &AtomicBool,
    ) -> PyResult<Self> {
        let (settings, whole) = (renderer.settings(), Rect::whole(renderer.settings().size));
        let region = crop.unwrap_or(whole);
        if region.intersect(whole) != Some(region) {
            return Err(PyValueError::new_err("--crop must lie within --size"));
        }
        let channels = Film::new(Rect::whole([0, 0]), &settings.aovs).channels();
        let depth = if is_linear { channels.len() } else { 3 + usize::from(settings.transparent) };
        let shape =
            [settings.frames as usize, region.height as usize, region.width as usize, depth];
        let count: usize = shape.iter().product();
        let [bytes, values] = if is_linear { [0, count] } else { [count, 0] };
        require_memory(bytes + 4 * (values + (channels.len() + 1) * region.area()), "the picture")?;

        let mut frames = Self {
            shape,
            bytes: Vec::with_capacity(bytes),
            values: Vec::with_capacity(values),
            channels: channels.iter().map(|channel| channel.name).collect(),
            warnings: renderer.warnings().to_vec(),
        };
        let (film, tiles) =
            (Mutex::new(Film::new(region, &settings.aovs)), region.tiles(Renderer::TILE_SIDE));
        let film = || film.lock().unwrap_or_else(PoisonError::into_inner);
        for frame in (0..settings.frames).take_while(|_| !stop.load(Relaxed)) {
            let blank = |index: usize| {
                Some(octaray_render::Tile {
                    film: Film::with_sums(*tiles.get(index)?, &settings.aovs),
                    spp: 0,
                })
            };
            renderer.refine(frame, settings.spp, stop, &blank, &|_, tile| film().paste(&tile.film));
            match is_linear {
                true => frames.values.extend(film().values()),
                false => {
                    frames.bytes.extend(renderer.look().develop(&film(), settings.transparent))
                }
            }
        }
        Ok(frames)
    }
}
