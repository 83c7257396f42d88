//! Paths that are traced before the picture's own, for a [`Guide`] to learn from.

use std::sync::atomic::AtomicBool;

use glam::{Vec3A, Vec4};
use octaray_scene::description::Settings;
use rayon::prelude::*;

use super::path::Path;
use super::{Batch, Pixel, Stream};
use crate::frame::Frame;
use crate::guide::{Guide, Step};
use crate::warp::luminance;

/// The samples of each pixel that takes part, and the pixels of a batch.
const SAMPLES: u32 = 4;
const PIXELS: usize = 2048;

/// There is one path for each pixel of the picture, within these limits.
const PATHS: [u32; 2] = [1 << 16, 1 << 17];
/// A picture with fewer pixels than this would spend too much of its time on them.
const SMALL: u32 = 1 << 14;

/// A vertex, when its light has been added and its bounce is yet to be traced.
pub(super) struct Entry {
    step: Step,
    slot: u16,
    depth: u16,
    /// The luminance of its sample so far, and of its bounce's throughput.
    so_far: f32,
    throughput: f32,
}

impl Entry {
    pub(super) fn new(
        step: Step,
        &Path { slot, depth, .. }: &Path,
        radiance: &[Vec4],
        throughput: f32,
    ) -> Entry {
        Entry {
            step,
            slot,
            depth,
            so_far: luminance(Vec3A::from_vec4(radiance[usize::from(slot)])),
            throughput,
        }
    }
}

/// `None` for a small picture.
pub(crate) fn learn_guide(frame: &Frame, cancel: &AtomicBool) -> Option<Guide> {
    let [width, height] = frame.settings.size;
    let paths = f64::from(
        Some(width * height).filter(|&pixels| pixels >= SMALL)?.clamp(PATHS[0], PATHS[1]),
    );
    let spacing = (f64::from(width * height * SAMPLES) / paths).sqrt();
    let along = move |side: u32| {
        (0..(f64::from(side) / spacing) as u32)
            .map(move |step| ((f64::from(step) + 0.5) * spacing) as u32)
    };
    let pixels = Vec::from_iter(
        along(height).flat_map(|y| along(width).map(move |x| Pixel::new(frame, [x, y]))),
    );
    let batches = pixels
        .par_chunks(PIXELS)
        .map_init(Stream::default, |stream, pixels| steps(frame, stream, pixels, cancel));
    Guide::learn(&batches.collect::<Option<Vec<_>>>()?.concat())
}

fn steps(
    frame: &Frame,
    stream: &mut Stream,
    pixels: &[Pixel],
    cancel: &AtomicBool,
) -> Option<Vec<Step>> {
    // No picture has these samples, so the guide does not depend on those that it guides.
    let samples = Settings::MAX_SPP..Settings::MAX_SPP + SAMPLES;
    let mut radiance = Vec::new();
    stream.wave.journal = Some(Vec::new());
    stream.light(frame, &Batch { pixels, samples, is_central: false, cancel }, &mut radiance)?;
    let mut entries = stream.wave.journal.take().unwrap_or_default();
    entries.sort_by_key(|entry| entry.slot);
    let step = |(at, entry): (usize, &Entry)| {
        let added = luminance(Vec3A::from_vec4(radiance[usize::from(entry.slot)])) - entry.so_far;
        let is_next = |next: &Entry| (next.slot, next.depth) == (entry.slot, entry.depth + 1);
        let found = Some(added / entry.throughput)
            .filter(|found| found.is_finite() && entry.throughput > 0.0);
        Step { found, is_followed: entries.get(at + 1).is_some_and(is_next), ..entry.step }
    };
    Some(entries.iter().enumerate().map(step).collect())
}
