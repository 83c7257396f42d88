//! Denoising a frame, with guides from the renderer or from parts.

use std::sync::{Mutex, PoisonError};

use octaray_denoise::{Denoiser, Picture};
use octaray_render::{Film, Rect};
use octaray_scene::description::{Aov, Integrator};
use rayon::prelude::*;

use crate::canvas::Canvas;
use crate::error::Error;
use crate::job::Job;
use crate::picture::Pixels;
use crate::spec::Spec;

/// The AOVs of a film of guides.
pub(crate) const GUIDE_AOVS: [Aov; 2] = [Aov::Normal, Aov::Albedo];

/// The albedo and the normals of a frame. Each is empty until some film has had it.
pub(crate) struct Guides {
    region: Rect,
    layers: [Vec<[f32; 3]>; 2],
}

/// Refuses the integrators whose colours are measurements.
pub(crate) fn check(integrator: Integrator) -> Result<(), Error> {
    match integrator {
        Integrator::Whitted | Integrator::Path | Integrator::Ao => Ok(()),
        Integrator::Normal | Integrator::Depth | Integrator::Heat => {
            Err(Error::NothingToDenoise(integrator))
        }
    }
}

/// The memory that denoising takes besides the canvas.
pub(crate) fn bytes(spec: &Spec) -> u64 {
    let size = [spec.region.width, spec.region.height].map(|side| side as usize);
    spec.film_bytes() + 24 * spec.region.area() as u64 + Denoiser::bytes(size)
}

impl Guides {
    pub(crate) fn none(spec: &Spec) -> Guides {
        Guides { region: spec.region, layers: Default::default() }
    }

    /// The same tile by tile as a part holds, for a frame of so many samples.
    pub(crate) fn render(Job { renderer, spec, .. }: &Job, frame: u32, spp: u32) -> Guides {
        let guides = Mutex::new(Guides::none(spec));
        (0..spec.tile_count()).into_par_iter().for_each(|tile| {
            let film = renderer.guides(frame, spec.tile(tile), spp);
            guides.lock().unwrap_or_else(PoisonError::into_inner).paste(&film);
        });
        guides.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes whichever of the two AOVs a tile of the frame has.
    pub(crate) fn paste(&mut self, film: &Film) {
        let (channels, tile, region) = (film.channels(), film.region(), self.region);
        for (layer, name) in self.layers.iter_mut().zip(["albedo.R", "normal.X"]) {
            let Some(first) = channels.iter().position(|own| own.name == name) else { continue };
            layer.resize(region.area(), [0.0; 3]);
            let rows = layer.chunks_mut(region.width as usize).skip((tile.y - region.y) as usize);
            for (row, from) in rows.zip(film.values().chunks(tile.width as usize * channels.len()))
            {
                let row = row[(tile.x - region.x) as usize..].iter_mut();
                for (to, pixel) in row.zip(from.chunks(channels.len())) {
                    to.copy_from_slice(&pixel[first..][..3]);
                }
            }
        }
    }

    /// The frame with its colour and alpha denoised, and its AOVs as they were.
    pub(crate) fn denoise(self, denoiser: Denoiser, canvas: &Canvas) -> Result<Film, Error> {
        let mut film = canvas.cut(self.region);
        let [albedo, normal] =
            self.layers.each_ref().map(|own| (!own.is_empty()).then_some(&**own));
        let (width, channels) = (self.region.width as usize, film.channels().len());
        let picture = Picture { values: film.values_mut(), width, channels };
        let guides = octaray_denoise::Guides { albedo, normal };
        denoiser.denoise(picture, guides, rayon::current_num_threads())?;
        Ok(film)
    }
}
