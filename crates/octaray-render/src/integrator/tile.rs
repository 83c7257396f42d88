//! Cutting the samples of a tile into waves, and averaging them into pixels.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::{DVec3, DVec4, Vec2, Vec3A, Vec4, Vec4Swizzles};
use octaray::Hit;

use super::Frame;
use super::tracer::Found;
use super::wave::{Path, Paths, Role, Wave};
use crate::film::{Film, LEAST_SAMPLE, Rect, join, split};
use crate::heat::{self, HeatScale};
use crate::sampler::PixelSamples;
use octaray_scene::description::{Aov, Integrator, Settings};

/// The samples in a wave: enough for the batch kernels, and few enough for the cache.
const WAVE: usize = 4096;

/// One thread's buffers.
#[derive(Default)]
pub(crate) struct Worker {
    wave: Wave,
    camera: Paths,
    found: Found,
    /// The pixel of each sample of the wave, as an index into `sums`.
    owners: Vec<usize>,
    /// Where in the picture and in the lens each of them is.
    places: Vec<Vec4>,
    sums: Vec<Sums>,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    color: DVec4,
    normal: DVec3,
    albedo: DVec3,
}

impl Worker {
    /// The rays traced so far.
    pub(crate) fn ray_count(&self) -> u64 {
        self.wave.tracer.count
    }

    /// Adds a range of samples to a film that has those before it, unless it is cancelled first.
    pub(crate) fn add(
        &mut self,
        frame: &Frame,
        film: &mut Film,
        samples: Range<u32>,
        cancel: &AtomicBool,
    ) -> Option<()> {
        let (pixels, settings, summed) = (in_blocks(film.region()), frame.settings, film.summed());
        let has_normal = settings.aovs.contains(&Aov::Normal);
        let order = |i: usize| if i >= 4 && !has_normal { i + 3 } else { i };
        self.sums.clear();
        self.sums.resize(pixels.len(), Sums::default());
        let flat = |s: &Sums| {
            let mut a = [0.0; 10];
            a[..4].copy_from_slice(&s.color.to_array());
            a[4..7].copy_from_slice(&s.normal.to_array());
            a[7..].copy_from_slice(&s.albedo.to_array());
            a
        };
        for (&pixel, sums) in pixels.iter().zip(&mut self.sums) {
            let (values, mut all) = (film.pixel_mut(pixel), [0.0; 10]);
            for (i, &[mean, rest]) in summed.iter().enumerate() {
                all[order(i)] = join([values[mean], values[rest]], samples.start);
            }
            if frame.heat.is_some() {
                all[0] = join([values[summed[0][1]], values[summed[1][1]]], samples.start);
            }
            *sums = Sums {
                color: DVec4::from_slice(&all),
                normal: DVec3::from_slice(&all[4..]),
                albedo: DVec3::from_slice(&all[7..]),
            };
        }
        // The mean of depths across an outline would lie on neither surface.
        let is_depth = settings.integrator == Integrator::Depth;
        let has_means = !is_depth || has_mean_aovs(settings);
        self.sum(frame, if has_means { &pixels } else { &[] }, samples.clone(), cancel)?;
        let aovs = film.aovs().to_vec();
        if is_depth || aovs.contains(&Aov::Depth) || aovs.contains(&Aov::Ids) {
            let path = Path::new(PixelSamples::new([0; 2], 0).get(0), 0, Role::Central);
            for &pixel in &pixels {
                self.camera.push(frame.view.central_ray(corner(pixel) + 0.5), path);
            }
            self.wave.tracer.find(frame, &mut self.camera, &mut self.found);
        }
        let rays = &self.camera.rays;
        let hit = |index: usize| self.found.hits[index].found();
        let depth = |index: usize| hit(index).map(|hit| frame.view.distance(&rays[index], &hit));
        let [z, id] =
            [Aov::Depth, Aov::Ids].map(|aov| aovs.contains(&aov).then(|| film.first_channel(aov)));
        for (index, (&pixel, sums)) in pixels.iter().zip(&self.sums).enumerate() {
            let (values, all) = (film.pixel_mut(pixel), flat(sums));
            for (i, &[mean, rest]) in summed.iter().enumerate() {
                [values[mean], values[rest]] = split(all[order(i)], samples.end);
            }
            if let Some(scale) = frame.heat {
                let [cost, rest] = split(all[0], samples.end);
                heat::pixel(scale, cost, pixel, settings.size).write_to_slice(values);
                summed.iter().zip([cost, rest, 0.0, 0.0]).for_each(|(at, own)| values[at[1]] = own);
            } else if is_depth {
                depth(index)
                    .map_or(Vec4::ZERO, |t| Vec3A::splat(t).extend(1.0))
                    .write_to_slice(values);
                summed[..4].iter().for_each(|at| values[at[1]] = 0.0);
            }
            if let Some(z) = z {
                values[z] = depth(index).unwrap_or(f32::INFINITY);
            }
            if let Some(id) = id {
                let ids = |hit: Hit| [frame.world.assembly().object(hit.object), hit.primitive];
                [values[id], values[id + 1]] =
                    hit(index).map_or([u32::MAX; 2], ids).map(f32::from_bits);
            }
        }
        Some(())
    }

    /// The greatest mean radiance among these pixels.
    pub(crate) fn brightest(&mut self, frame: &Frame, pixels: &[[u32; 2]]) -> f32 {
        self.sums = vec![Sums::default(); pixels.len()];
        self.sum(frame, pixels, 0..frame.settings.spp, &AtomicBool::new(false));
        let most = self.sums.iter().map(|sums| sums.color.xyz().max_element()).fold(0.0, f64::max);
        (most / f64::from(frame.settings.spp)) as f32
    }

    /// Sums each pixel's samples in their order. They are neighbours in a wave, which makes the
    /// tightest bundles.
    fn sum(
        &mut self,
        frame: &Frame,
        pixels: &[[u32; 2]],
        range: Range<u32>,
        cancel: &AtomicBool,
    ) -> Option<()> {
        let settings = frame.settings;
        self.camera.clear();
        self.owners.clear();
        self.places.clear();
        self.wave.vignette.clear();
        for (owner, &pixel) in pixels.iter().enumerate() {
            let samples = PixelSamples::new(pixel, settings.seed);
            let off_center =
                frame.rig.ground.map_or(0.0, |_| frame.view.off_center(corner(pixel) + 0.5));
            for index in range.clone() {
                let sample = samples.get(index);
                let path = Path::new(sample, self.owners.len() as u16, Role::Camera);
                self.camera.paths.push(path);
                self.places.push(corner(pixel).extend(0.0).extend(0.0) + sample.draw(0));
                self.wave.vignette.push(1.0 - frame.strategy.vignette * off_center);
                self.owners.push(owner);
                if self.owners.len() == WAVE {
                    self.run_wave(frame, cancel)?;
                }
            }
        }
        self.run_wave(frame, cancel)
    }

    fn run_wave(&mut self, frame: &Frame, cancel: &AtomicBool) -> Option<()> {
        if cancel.load(Ordering::Relaxed) {
            return None;
        }
        let Worker { wave, camera, found, owners, places, sums } = self;
        let settings = frame.settings;
        camera.rays.extend(places.drain(..).map(|at| frame.view.ray(at.xy(), at.z, at.w)));
        wave.tracer.find(frame, camera, found);
        // Each with its sample, and its share of that.
        let first_hits = || {
            let paths = camera.rays.iter().zip(&camera.paths);
            paths.zip(found.iter()).map(|((ray, path), (hit, &surface))| {
                let at = hit.found().map(|_| frame.world.shading.interaction(surface, ray, hit));
                (at, path.slot as usize, path.throughput.x)
            })
        };
        if has_mean_aovs(settings) {
            for (at, slot, share) in first_hits() {
                let Some(at) = at else { continue };
                sums[owners[slot]].normal += (at.normal * share).as_dvec3();
                sums[owners[slot]].albedo += (at.finish.color * share).as_dvec3();
            }
        }
        wave.radiance.clear();
        match settings.integrator {
            Integrator::Whitted | Integrator::Path | Integrator::Ao => {
                wave.radiance.resize(owners.len(), Vec4::W);
                wave.transport(frame, camera, found);
            }
            Integrator::Normal => {
                wave.radiance.resize(owners.len(), Vec4::W);
                for (at, slot, share) in first_hits() {
                    wave.radiance[slot] += share
                        * match at {
                            Some(at) => (at.normal * 0.5 + 0.5).extend(0.0),
                            None => Vec4::NEG_W * f32::from(settings.transparent),
                        };
                }
            }
            Integrator::Depth => {}
            Integrator::Heat => {
                let costs = HeatScale::costs(frame.world.scene(), &camera.rays[..owners.len()]);
                wave.radiance.extend(costs.into_iter().map(|cost| Vec4::splat(cost as f32)));
            }
        }
        for (&radiance, &owner) in wave.radiance.iter().zip(owners.iter()) {
            // One overflow must not spoil a pixel.
            let radiance = if radiance.is_finite() {
                Vec4::select(radiance.cmpgt(Vec4::splat(LEAST_SAMPLE)), radiance, Vec4::ZERO)
            } else {
                Vec4::W
            };
            sums[owner].color += radiance.as_dvec4();
        }
        camera.clear();
        owners.clear();
        wave.vignette.clear();
        Some(())
    }
}

fn has_mean_aovs(settings: &Settings) -> bool {
    settings.aovs.contains(&Aov::Normal) || settings.aovs.contains(&Aov::Albedo)
}

fn corner([x, y]: [u32; 2]) -> Vec2 {
    Vec2::new(x as f32, y as f32)
}

/// The pixels in blocks of 8 by 8, each in Morton order, so that every run of rays is compact.
fn in_blocks(tile: Rect) -> Vec<[u32; 2]> {
    let even_bits = |i: u32| (i & 1) | (i >> 1 & 2) | (i >> 2 & 4);
    let pixels = tile.tiles(8).into_iter().flat_map(|block| {
        let offsets = (0..64).map(move |i| [even_bits(i), even_bits(i >> 1)]);
        let inside = offsets.filter(move |&[x, y]| x < block.width && y < block.height);
        inside.map(move |[x, y]| [block.x + x, block.y + y])
    });
    pixels.collect()
}
