//! The loop over waves, and the queues that their stages fill.

use std::sync::atomic::Ordering;

use glam::{Vec3A, Vec4};
use octaray::{Hit, Ray};
use octaray_math::{Backend, Octet, Vector, WithBackend};

use super::arrivals::{Arrivals, Bin, Group};
use super::path::{Path, Paths, Role};
use super::pilot::Entry;
use super::shadows::Shadows;
use super::tracer::Tracer;
use super::{Batch, Pixel};
use crate::frame::Frame;
use crate::lanes::{chosen, rows, splat};

/// The rays in a wave: enough for the batch kernels, and few enough for the cache.
const WAVE: usize = 2048;

/// How many more surfaces than `max_depth` a path may meet, as it passes through glass.
const CROSSINGS: u32 = 64;

/// One thread's buffers.
#[derive(Default)]
pub(crate) struct Stream {
    arrivals: Arrivals,
    pub(super) wave: Wave,
}

/// What shading writes to.
#[derive(Default)]
pub(super) struct Wave {
    pub(super) tracer: Tracer,
    /// Premultiplied RGBA of each slot.
    pub(super) radiance: Vec<Vec4>,
    /// The rays of the next wave.
    pub(super) next: Paths,
    pub(super) shadows: Shadows,
    /// The rays of the ground, to the key light and twice to the dome.
    pub(super) from_ground: [Shadows; 3],
    /// Present in a pilot render.
    pub(super) journal: Option<Vec<Entry>>,
}

impl Stream {
    /// The rays traced so far.
    pub(crate) fn ray_count(&self) -> u64 {
        self.wave.tracer.count
    }

    /// Counts rays that were traced elsewhere.
    pub(crate) fn count(&mut self, rays: usize) {
        self.wave.tracer.count += rays as u64;
    }

    /// The light of each slot, as premultiplied RGBA, unless the batch is cancelled.
    pub(crate) fn light(
        &mut self,
        frame: &Frame,
        batch: &Batch,
        into: &mut Vec<Vec4>,
    ) -> Option<()> {
        self.radiance(frame, batch, into, &mut |wave, arrivals| {
            arrivals.absorb(frame);
            frame.isa.run(Shade { wave, frame, arrivals });
        })
    }

    /// The same for any way to `shade` a wave.
    pub(super) fn radiance(
        &mut self,
        frame: &Frame,
        batch: &Batch,
        into: &mut Vec<Vec4>,
        shade: &mut dyn FnMut(&mut Wave, &mut Arrivals),
    ) -> Option<()> {
        self.wave.radiance.clear();
        self.wave.radiance.resize(batch.slots(), Vec4::W);
        self.run(frame, batch, shade)?;
        // One overflow must not spoil a pixel.
        let most = Vec4::new(f32::MAX, f32::MAX, f32::MAX, 1.0);
        let sound =
            |own: &Vec4| if own.is_finite() { own.clamp(Vec4::ZERO, most) } else { Vec4::W };
        into.extend(self.wave.radiance.iter().map(sound));
        Some(())
    }

    /// The hit that stands for each pixel, and how far it is from the camera.
    pub(crate) fn centers(&mut self, frame: &Frame, pixels: &[Pixel]) -> Vec<Option<(Hit, f32)>> {
        let (Arrivals { all, found, .. }, mut centers) =
            (&mut self.arrivals, vec![None; pixels.len()]);
        all.clear();
        for pixel in pixels {
            all.push(
                frame.view.central_ray(pixel.center()),
                Path { role: Role::Central, ..Path::START },
            );
        }
        self.wave.tracer.find(frame, all, 0, found);
        for ((&path, hit), ray) in found.paths.iter().zip(&found.hits).zip(&found.rays) {
            centers[path as usize] = Some((*hit, frame.view.distance(ray, hit)));
        }
        centers
    }

    /// Traces the camera rays of a batch, and all the rays that shading them queues.
    pub(super) fn run(
        &mut self,
        frame: &Frame,
        batch: &Batch,
        shade: &mut dyn FnMut(&mut Wave, &mut Arrivals),
    ) -> Option<()> {
        let (Stream { arrivals, wave }, mut started) = (self, 0);
        wave.next.clear();
        while started < batch.slots() || !wave.next.rays.is_empty() {
            if batch.cancel.load(Ordering::Relaxed) {
                return None;
            }
            std::mem::swap(&mut arrivals.all, &mut wave.next);
            wave.next.clear();
            let going_on = arrivals.all.rays.len();
            // Whole bundles of camera rays are traced best.
            let end = batch.slots().min(started + WAVE.saturating_sub(going_on) / 64 * 64);
            batch.start(frame, std::mem::replace(&mut started, end)..end, &mut arrivals.all);
            wave.tracer.find(frame, &mut arrivals.all, going_on, &mut arrivals.found);
            arrivals.sort(frame);
            shade(wave, arrivals);
        }
        Some(())
    }
}

struct Shade<'a> {
    wave: &'a mut Wave,
    frame: &'a Frame<'a>,
    arrivals: &'a Arrivals,
}

impl WithBackend for Shade<'_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        let Shade { wave, frame, arrivals } = self;
        let mut vertices = Vec::with_capacity(arrivals.groups_of_hits());
        for (bin, members) in arrivals.bins() {
            match bin {
                Bin::Missed(sight) => wave.misses::<B>(frame, sight, members, &mut vertices),
                Bin::Hit => wave.surfaces::<B>(frame, members, &mut vertices),
            }
        }
        for shadows in &mut wave.from_ground {
            wave.tracer.flush(frame, shadows, false, &mut wave.radiance);
        }
        if !vertices.is_empty() {
            wave.shade(frame, &vertices);
        }
    }
}

impl Wave {
    /// Adds to the samples of some lanes.
    #[inline(always)]
    pub(super) fn add<F: Octet>(
        &mut self,
        group: &Group,
        lanes: F::Mask,
        color: Vector<F>,
        alpha: F,
    ) {
        let values = rows([color.x, color.y, color.z, alpha, alpha, alpha, alpha, alpha]);
        for lane in chosen(lanes) {
            self.radiance[usize::from(group.paths[lane].slot)] += Vec4::from_slice(&values[lane]);
        }
    }

    /// Adds a ray to the next wave, unless it is too deep. Its sample has been advanced.
    #[inline(always)]
    pub(super) fn extend(&mut self, frame: &Frame, ray: Ray, path: Path) {
        let most = frame.settings.max_depth;
        if path.bounces <= most as f32 && u32::from(path.depth) < most + CROSSINGS {
            self.next.push(ray, Path { depth: path.depth + 1, ..path });
        }
    }

    /// Takes a path to its next step, unless it loses at Russian roulette by the uniform number `u`.
    #[inline]
    pub(super) fn follow(&mut self, frame: &Frame, ray: Ray, path: Path, u: f32) {
        let chance = frame.strategy.survival(splat(Vec3A::from(path.throughput)), path.excess);
        if u < chance {
            let (throughput, sample) = (path.throughput / chance, path.sample.advanced());
            self.extend(frame, ray, Path { throughput, sample, ..path });
        }
    }
}
