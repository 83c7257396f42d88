//! The samples that are summed together, and their camera rays.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use glam::{Vec2, Vec4, Vec4Swizzles};
use octaray::Ray;
use octaray_math::{Backend, Lanes, Octet, WithBackend};

use super::path::{Draw, Path, Paths};
use crate::frame::Frame;
use crate::lanes::{GROUP, by_lane, each_ray};
use crate::sampler::{Sample, pixel_seed};

#[derive(Clone, Copy)]
pub(crate) struct Pixel {
    pub(crate) place: [u32; 2],
    /// Its corner, its seed's bits and its [falloff](Frame::falloff).
    row: Vec4,
}

impl Pixel {
    #[inline(always)]
    pub(crate) fn new(frame: &Frame, place: [u32; 2]) -> Pixel {
        let (corner, seed) =
            (Vec2::from(place.map(|own| own as f32)), pixel_seed(place, frame.settings.seed));
        Pixel {
            place,
            row: corner.extend(f32::from_bits(seed)).extend(frame.falloff(corner + 0.5)),
        }
    }

    #[inline]
    pub(crate) fn center(&self) -> Vec2 {
        self.row.xy() + 0.5
    }
}

/// Each sample has a slot. Those of a pixel are neighbours, which makes the tightest bundles of rays.
pub(crate) struct Batch<'a> {
    pub(crate) pixels: &'a [Pixel],
    pub(crate) samples: Range<u32>,
    /// Whether the rays go through the pixels' centres.
    pub(crate) is_central: bool,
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
        frame.view.section.clip(&mut all.rays);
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

    /// In short loops, whose rounds the processor can overlap.
    #[inline(always)]
    fn run<B: Backend>(self) {
        const STAGE: usize = 32;
        let Start { batch: &Batch { pixels, ref samples, is_central, .. }, frame, slots, into } =
            self;
        let (mut pixel, mut index) = (slots.start / samples.len(), slots.start % samples.len());
        let (mut rows, mut indices) = ([Vec4::ZERO; STAGE * GROUP], [0.0; STAGE * GROUP]);
        let mut places = [[B::F8::splat(0.0); 4]; STAGE];
        for first in slots.clone().step_by(STAGE * GROUP) {
            let count = (STAGE * GROUP).min(slots.end - first);
            for (row, own) in rows[..count].iter_mut().zip(&mut indices) {
                (*row, *own) = (pixels[pixel].row, f32::from_bits(samples.start + index as u32));
                (pixel, index) =
                    if index + 1 == samples.len() { (pixel + 1, 0) } else { (pixel, index + 1) };
            }
            let groups = rows.as_chunks::<GROUP>().0.iter().zip(indices.as_chunks_mut::<GROUP>().0);
            for ((rows, indices), place) in groups.zip(&mut places[..count.div_ceil(GROUP)]) {
                let [x, y, seed, _] = by_lane::<B::F8>(|lane| rows[lane]);
                let sample = Sample::new(B::F8::load(indices), seed);
                let [right, down, u, v] =
                    if is_central { [B::F8::splat(0.5); 4] } else { Draw::Camera.of(sample) };
                (*place, *indices) = ([x + right, y + down, u, v], sample.reversed.to_array());
            }
            for place in &places[..count.div_ceil(GROUP)] {
                into.rays.extend_from_slice(&each_ray(frame.view.rays(*place)));
            }
            into.paths.extend(rows[..count].iter().zip(&indices).zip(first..).map(
                |((row, &reversed), slot)| Path {
                    sample: Sample { reversed, seed: row.z },
                    falloff: row.w,
                    slot: slot as u16,
                    ..Path::START
                },
            ));
            into.rays.truncate(into.paths.len());
        }
    }
}
