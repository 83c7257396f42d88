//! Cutting the samples of a tile into batches, and summing them into pixels.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::{DVec4, Vec4};
use octaray_scene::description::Aov;

use crate::film::{Film, LEAST_SAMPLE, Rect, join, split};
use crate::frame::Frame;
use crate::integrator::{Integrator, Stored};
use crate::transport::{Batch, Features, Pixel, Stream, partition};

/// Renders tiles of one frame on one thread.
pub(crate) struct Worker<'a> {
    frame: &'a Frame<'a>,
    integrator: &'a dyn Integrator,
    cancel: &'a AtomicBool,
    stream: Stream,
    values: Vec<Vec4>,
    features: Features,
}

impl<'a> Worker<'a> {
    pub(crate) fn new(
        frame: &'a Frame,
        integrator: &'a dyn Integrator,
        cancel: &'a AtomicBool,
    ) -> Self {
        let (stream, values, features) = Default::default();
        Worker { frame, integrator, cancel, stream, values, features }
    }

    /// The rays traced so far.
    pub(crate) fn ray_count(&self) -> u64 {
        self.stream.ray_count()
    }

    /// Adds a range of samples to a film that has those before it, unless it is cancelled first.
    pub(crate) fn add(&mut self, film: &mut Film, samples: Range<u32>) -> Option<()> {
        let pixels = self.pixels(in_blocks(film.region()));
        let (places, integrator) = (film.summed(None), self.integrator);
        let restore = |pixel: &Pixel| {
            integrator.restore(read(film.pixel_mut(pixel.place), &places), samples.start)
        };
        let mut sums = match samples.start {
            0 => vec![DVec4::ZERO; pixels.len()],
            _ => pixels.iter().map(restore).collect(),
        };
        self.sum_colors(&pixels, samples.clone(), &mut sums)?;
        for (pixel, sum) in pixels.iter().zip(sums) {
            let stored = integrator.store(self.frame, pixel.place, sum, samples.end);
            write(film.pixel_mut(pixel.place), &places, stored);
        }
        self.add_features(film, &pixels, samples)?;
        self.add_centers(film, &pixels);
        Some(())
    }

    /// A film with no colours, but the normals and albedos for a denoiser.
    pub(crate) fn guides(mut self, tile: Rect, spp: u32) -> Film {
        let [mut sums, mut film] =
            [Film::with_sums, Film::new].map(|new| new(tile, &[Aov::Normal, Aov::Albedo]));
        self.features.are_guides = true;
        self.add_features(&mut sums, &self.pixels(in_blocks(tile)), 0..spp);
        film.paste(&sums);
        film
    }

    /// The sums of the colours of these pixels.
    pub(crate) fn sums(mut self, places: impl Iterator<Item = [u32; 2]>, spp: u32) -> Vec<DVec4> {
        let pixels = self.pixels(places);
        let mut sums = vec![DVec4::ZERO; pixels.len()];
        self.sum_colors(&pixels, 0..spp, &mut sums);
        sums
    }

    fn pixels(&self, places: impl Iterator<Item = [u32; 2]>) -> Vec<Pixel> {
        places.map(|place| Pixel::new(self.frame, place)).collect()
    }

    fn sum_colors(
        &mut self,
        pixels: &[Pixel],
        samples: Range<u32>,
        sums: &mut [DVec4],
    ) -> Option<()> {
        let frame = self.frame;
        for (part, is_central) in partition(frame, pixels).into_iter().zip([true, false]) {
            let pixels = Vec::from_iter(part.iter().map(|&index| pixels[index]));
            let traced = if is_central { 0..1 } else { samples.clone() };
            let all = Batch { pixels: &pixels, samples: traced, is_central, cancel: self.cancel };
            in_batches(&all, |first, batch| {
                self.values.clear();
                self.integrator.sample(frame, &mut self.stream, batch, &mut self.values)?;
                for (&index, values) in
                    part[first..].iter().zip(self.values.chunks(batch.samples.len()))
                {
                    sums[index] = match is_central {
                        // Such sums are exact, and so the same in any steps.
                        true => sums[index] + sum(DVec4::ZERO, values) * samples.len() as f64,
                        false => sum(sums[index], values),
                    };
                }
                Some(())
            })?;
        }
        Some(())
    }

    /// The AOVs that are means.
    fn add_features(
        &mut self,
        film: &mut Film,
        pixels: &[Pixel],
        samples: Range<u32>,
    ) -> Option<()> {
        let places = [Aov::Normal, Aov::Albedo].map(|aov| film.summed(Some(aov)));
        if places.iter().all(Vec::is_empty) {
            return Some(());
        }
        let mut sums = places.each_ref().map(|places| {
            let stored = pixels.iter().map(|pixel| read(film.pixel_mut(pixel.place), places));
            Vec::from_iter(stored.map(|own| DVec4::from(own.map(|own| join(own, samples.start)))))
        });
        let all =
            Batch { pixels, samples: samples.clone(), is_central: false, cancel: self.cancel };
        in_batches(&all, |first, batch| {
            self.features.find(self.frame, &mut self.stream, batch)?;
            for (sums, values) in
                sums.iter_mut().zip([&self.features.normals, &self.features.albedos])
            {
                for (own, values) in
                    sums[first..].iter_mut().zip(values.chunks(batch.samples.len()))
                {
                    *own = sum(*own, values);
                }
            }
            Some(())
        })?;
        for (places, sums) in places.iter().zip(sums) {
            for (pixel, sum) in pixels.iter().zip(sums) {
                write(
                    film.pixel_mut(pixel.place),
                    places,
                    sum.to_array().map(|own| split(own, samples.end)),
                );
            }
        }
        Some(())
    }

    /// The AOVs of the pixels' centres.
    fn add_centers(&mut self, film: &mut Film, pixels: &[Pixel]) {
        let [z, id] = [Aov::Depth, Aov::Ids].map(|aov| film.first_channel(aov));
        if z.or(id).is_none() {
            return;
        }
        for (pixel, center) in pixels.iter().zip(self.stream.centers(self.frame, pixels)) {
            let values = film.pixel_mut(pixel.place);
            if let Some(z) = z {
                values[z] = center.map_or(f32::INFINITY, |(_, distance)| distance);
            }
            if let Some(id) = id {
                let object = |hit: &octaray::Hit| self.frame.world.assembly().object(hit.object);
                let ids = center.map_or([u32::MAX; 2], |(hit, _)| [object(&hit), hit.primitive]);
                [values[id], values[id + 1]] = ids.map(f32::from_bits);
            }
        }
    }
}

/// Cuts a batch into those that have few enough slots, and calls `work` with each and its first pixel.
/// Every pixel gets its samples in order.
fn in_batches(all: &Batch, mut work: impl FnMut(usize, &Batch) -> Option<()>) -> Option<()> {
    let Batch { pixels, samples, cancel, .. } = all;
    for start in samples.clone().step_by(Batch::SLOTS) {
        let samples = start..samples.end.min(start + Batch::SLOTS as u32);
        let batches = pixels.len().div_ceil(Batch::SLOTS / samples.len());
        let size = pixels.len().div_ceil(batches.max(1)).max(1);
        for (index, pixels) in pixels.chunks(size).enumerate() {
            if cancel.load(Ordering::Relaxed) {
                return None;
            }
            work(index * size, &Batch { pixels, samples: samples.clone(), ..*all })?;
        }
    }
    Some(())
}

fn sum(start: DVec4, values: &[Vec4]) -> DVec4 {
    let kept =
        |value: Vec4| Vec4::select(value.abs().cmpgt(Vec4::splat(LEAST_SAMPLE)), value, Vec4::ZERO);
    values.iter().fold(start, |sum, &value| sum + kept(value).as_dvec4())
}

/// Channels that have no place are zero.
fn read(values: &[f32], places: &[[usize; 2]]) -> Stored {
    std::array::from_fn(|channel| {
        places.get(channel).map_or([0.0; 2], |own| own.map(|place| values[place]))
    })
}

fn write(values: &mut [f32], places: &[[usize; 2]], stored: Stored) {
    for (&[mean, remainder], own) in places.iter().zip(stored) {
        [values[mean], values[remainder]] = own;
    }
}

/// The pixels in blocks of 8 by 8, each in Morton order, so that every run of rays is compact.
fn in_blocks(tile: Rect) -> impl Iterator<Item = [u32; 2]> {
    let even_bits = |i: u32| (i & 1) | (i >> 1 & 2) | (i >> 2 & 4);
    tile.tiles(8).into_iter().flat_map(move |block| {
        let offsets = (0..64).map(move |i| [even_bits(i), even_bits(i >> 1)]);
        let inside = offsets.filter(move |&[x, y]| x < block.width && y < block.height);
        inside.map(move |[x, y]| [block.x + x, block.y + y])
    })
}
