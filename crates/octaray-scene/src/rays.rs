//! Narrowing the user's rays to f32.

use glam::DVec3;
use octaray::Ray;
use octaray_io::{RayArray, Region, Rows};
use rayon::prelude::*;

/// A ray's origin is moved along it if that makes its coordinates so many times smaller.
const GAIN: f64 = 64.0;

/// Rays in a scene's coordinates.
///
/// Rounding a ray that starts far away would swing it off its target. Such a ray is first given an
/// origin near the scene, on the same line. It keeps its span, so its `tmin` becomes negative.
#[derive(Clone, Debug, Default)]
pub struct Rays {
    /// The rays to trace.
    pub rays: Vec<Ray>,
    /// The user's `t` at each new origin. It is zero or missing if that was not moved.
    starts: Vec<f64>,
}

impl Rays {
    /// `core` is relative to `origin`.
    pub(crate) fn new(given: &[[f64; 8]], origin: DVec3, core: Region) -> Rays {
        let (mut rays, mut starts) = (Vec::new(), Vec::new());
        let narrowed = given.par_iter().with_min_len(1 << 12).map(|row| {
            let start = start(row, origin, core);
            (started(row, origin, start), start)
        });
        narrowed.unzip_into_vecs(&mut rays, &mut starts);
        Rays { rays, starts }
    }

    /// Adds some on the calling thread.
    pub(crate) fn append(&mut self, given: &[[f64; 8]], origin: DVec3, core: Region) {
        let (first, limit, mut is_any_far) = (self.rays.len(), far_limit(core), false);
        self.rays.extend(given.iter().map(|row| {
            is_any_far |= (DVec3::from_slice(row) - origin).abs().cmpgt(DVec3::splat(limit)).any();
            started(row, origin, 0.0)
        }));
        if is_any_far {
            self.starts.resize(first, 0.0);
            for (ray, row) in self.rays[first..].iter_mut().zip(given) {
                let start = start(row, origin, core);
                *ray = started(row, origin, start);
                self.starts.push(start);
            }
        }
    }

    /// Removes all, and keeps the memory.
    #[doc(hidden)]
    pub fn clear(&mut self) {
        self.rays.clear();
        self.starts.clear();
    }

    /// Whether any origin may have been moved, so that [`t`](Self::t) matters.
    #[doc(hidden)]
    pub fn are_moved(&self) -> bool {
        !self.starts.is_empty()
    }

    /// The user's `t` for the `t` of a hit of the ray with this index.
    #[inline]
    pub fn t(&self, ray: usize, t: f32) -> f32 {
        match self.starts.get(ray) {
            Some(&start) if start != 0.0 => (start + f64::from(t)) as f32,
            _ => t,
        }
    }
}

/// Whether narrowing leaves it as it is. What is not finite has nothing to lose.
pub(crate) fn is_f32(point: DVec3) -> bool {
    point.as_vec3().as_dvec3() == point || !point.is_finite()
}

/// Whether f32 holds every ray's line, measured from `origin`.
pub(crate) fn are_f32(array: &RayArray, origin: DVec3) -> bool {
    !any(array, |row| {
        let start = DVec3::from_slice(&row);
        let local = start - origin;
        !(is_f32(local)
            && is_f32(DVec3::from_slice(&row[3..]))
            && (local + origin == start || !start.is_finite()))
    })
}

/// Whether any row passes a test. A file that cannot be read is left for its query to report.
fn any<const N: usize>(array: &Rows<N>, test: impl Fn([f64; N]) -> bool) -> bool {
    array.batches().map_while(Result::ok).flatten().any(test)
}

/// A warning if rays or points were saved as f32 where a scene around `origin` needs more.
pub(crate) fn coarseness<const N: usize>(
    what: &str,
    array: &Rows<N>,
    origin: DVec3,
) -> Option<String> {
    let distance = origin.abs().max_element();
    let is_there =
        |row: [f64; N]| (DVec3::from_slice(&row) - origin).abs().max_element() < distance / 2.0;
    (array.is_f32() && distance > 0.0 && any(array, is_there)).then(|| {
        let step = (distance as f32).next_up() - distance as f32;
        format!(
            "the {what} are float32, which holds coordinates near {distance:.0} only to {step}; \
             make and save them as float64"
        )
    })
}

/// The ray from the user's `t` of `start`.
#[inline(always)]
fn started(row: &[f64; 8], origin: DVec3, start: f64) -> Ray {
    let (from, direction) = (DVec3::from_slice(row) - origin, DVec3::from_slice(&row[3..]));
    let from = if start == 0.0 { from } else { from + start * direction };
    Ray::new(from.as_vec3(), direction.as_vec3())
        .with_range((row[6] - start) as f32, (row[7] - start) as f32)
}

/// No origin is moved whose coordinates are within this.
#[inline]
fn far_limit(core: Region) -> f64 {
    if core.size > 0.0 { GAIN * core.reach(DVec3::ZERO) } else { f64::INFINITY }
}

/// The user's `t` at which a ray gets its origin.
#[inline]
fn start(row: &[f64; 8], origin: DVec3, core: Region) -> f64 {
    let (from, direction) = (DVec3::from_slice(row) - origin, DVec3::from_slice(&row[3..]));
    let ([.., tmin, tmax], size) = (*row, |point: DVec3| point.abs().max_element());
    if !(size(from) > far_limit(core) && tmin <= tmax) {
        return 0.0;
    }
    // A little before the closest approach. Its few bits keep an f32 ray along an axis exact.
    let step = libm::scalbn(1.0, libm::ilogb(core.size / size(direction)).clamp(-1000, 1000));
    let closest = (core.center - from).dot(direction) / direction.length_squared();
    let start = ((closest.clamp(tmin, tmax) / step).floor() - 4.0) * step;
    let near = from + start * direction;
    let stays_exact = is_f32(near) || !(is_f32(from) && is_f32(direction));
    if GAIN * size(near) < size(from) && start.is_finite() && stays_exact { start } else { 0.0 }
}
