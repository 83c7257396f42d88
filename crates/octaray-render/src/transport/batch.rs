//! The samples that are summed together, and their camera rays.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use glam::{Vec2, Vec4};
use octaray::Ray;
use octaray_math::{Backend, Lanes, WithBackend};

use super::path::{Draw, Path, Paths};
use crate::frame::Frame;
use crate::lanes::{GROUP, by_lane, each_ray};
use crate::sampler::{Sample, pixel_seed};

pub(crate) struct Pixel {
    pub(crate) place: [u32; 2],
    corner: Vec2,
    seed: u32,
    falloff: f32,
}

impl Pixel {
    pub(crate) fn new(frame: &Frame, place: [u32; 2]) -> Pixel {
        let (corner, seed) =
            (Vec2::from(place.map(|own| own as f32)), pixel_seed(place, frame.settings.seed));
        Pixel { place, corner, seed, falloff: frame.falloff(corner + 0.5) }
    }

    pub(super) fn central_ray(&self, frame: &Frame) -> Ray {
        frame.view.central_ray(self.corner + 0.5)
    }
}

/// Each sample has a slot. Those of a pixel are neighbours, which makes the tightest bundles of rays.
pub(crate) struct Batch<'a> {
    pub(crate) pixels: &'a [Pixel],
    pub(crate) samples: Range<u32>,
    pub(crate) cancel: &'a AtomicBool,
}

impl Batch<'_> {
    /// The most slots.
    pub(crate) const SLOTS: usize = 1 << 15;

    pub(crate) fn slots(&self) -> usize {
        self.pixels.len() * self.samples.len()
    }

    /// The camera ray of each slot.
    pub(crate) fn rays(&self, frame: &Frame) -> Vec<Ray> {
        let mut all = Paths::default();
        self.start(frame, 0..self.slots(), &mut all);
        all.rays
    }

    /// Adds the paths of these slots.
    pub(super) fn start(&self, frame: &Frame, slots: Range<usize>, into: &mut Paths) {
        frame.isa.run(Start { batch: self, frame, slots, into });
    }
}

struct Start<'a> {
    batch: &'a Batch<'a>,
    frame: &'a Frame<'a>,
    slots: Range<usize>,
    into: &'a mut Paths,
}

impl WithBackend for Start<'_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Backend>(self) {
        let Start { batch: Batch { pixels, samples, .. }, frame, slots, into } = self;
        let (mut pixel, mut index) = (slots.start / samples.len(), slots.start % samples.len());
        for first in slots.clone().step_by(GROUP) {
            let (mut places, mut falloffs) = ([Vec4::ZERO; GROUP], [0.0; GROUP]);
            for (place, falloff) in places.iter_mut().zip(&mut falloffs) {
                let own = &pixels[pixel.min(pixels.len() - 1)];
                let [sample, seed] = [samples.start + index as u32, own.seed].map(f32::from_bits);
                (*place, *falloff) = (own.corner.extend(sample).extend(seed), own.falloff);
                (pixel, index) =
                    if index + 1 == samples.len() { (pixel + 1, 0) } else { (pixel, index + 1) };
            }
            let [x, y, index, seed] = by_lane::<B::F8>(|lane| places[lane]);
            let samples = Sample::new(index, seed);
            let [right, down, u, v] = Draw::Camera.of(samples);
            let count = GROUP.min(slots.end - first);
            into.rays.extend(&each_ray(frame.view.rays([x + right, y + down, u, v]))[..count]);
            into.paths.extend((0..count).map(|lane| Path {
                sample: Sample { reversed: samples.reversed.lane(lane), seed: seed.lane(lane) },
                falloff: falloffs[lane],
                slot: (first + lane) as u16,
                ..Path::START
            }));
        }
    }
}
