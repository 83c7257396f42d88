//! A latitude-longitude image as the sky, sampled where it is brightest.

use std::f32::consts::PI;

use glam::Vec4;
use octaray_io::Image;
use octaray_math::{Lanes, Vector};
use rayon::prelude::*;

use crate::lanes::{bearing, by_lane, floor, most, positive};
use crate::shading::{globe_pixel, on_globe};
use crate::warp::{Distribution, circles, luminance};

/// This share of the mean is left to the rays of surfaces (Karlík and others, "MIS Compensation", 2019).
const FLOOR: f64 = 0.3;

/// Its directions have +Y up, with the middle of the image along -Z and +X to the right of that.
pub(crate) struct Environment {
    image: Image,
    strength: f32,
    /// In degrees about the up axis.
    pub(super) rotation: f32,
    /// The luminance of the irradiance on level ground.
    pub(super) on_ground: f32,
    /// `None` where nothing stands out.
    rows: Option<Distribution>,
    columns: Vec<Option<Distribution>>,
}

impl Environment {
    pub(super) fn new(image: Image, strength: f32, rotation: f32) -> Environment {
        let (width, height) = (image.width as f32, image.height as f32);
        let row = |y: u32| {
            (0..image.width)
                .map(move |x| [x, y])
                .map(|place| f64::from(luminance(globe_pixel(&image, place))))
        };
        // The solid angle of a pixel in a row, and the cosine of its angle from the top.
        let band = |y: u32| {
            let (sin, cos) = libm::sincosf(PI * (y as f32 + 0.5) / height);
            (f64::from(2.0 * PI * PI * sin / (width * height)), f64::from(cos))
        };
        let powers = (0..image.height)
            .into_par_iter()
            .map(|y| row(y).filter(|own| own.is_finite()).sum::<f64>() * band(y).0);
        let powers: Vec<f64> = powers.collect();
        let on_ground: f64 =
            powers.iter().zip(0..).map(|(power, y)| power * band(y).1.max(0.0)).sum();
        let floor = FLOOR * powers.iter().sum::<f64>() / f64::from(4.0 * PI);
        let columns: Vec<_> = (0..image.height)
            .into_par_iter()
            .map(|y| Distribution::new(row(y).map(|own| own - floor)))
            .collect();
        let total = |(row, y): (&Option<Distribution>, u32)| {
            row.as_ref().map_or(0.0, Distribution::total) * band(y).0
        };
        let rows = Distribution::new(columns.iter().zip(0..).map(total));
        Environment {
            image,
            strength,
            rotation,
            on_ground: on_ground as f32 * strength,
            rows,
            columns,
        }
    }

    /// The radiance from unit directions, and the density with which they are sampled.
    #[inline(always)]
    pub(super) fn seen<F: Lanes>(&self, Vector { x, y, z }: Vector<F>) -> (Vector<F>, F) {
        let sin = (x * x + z * z).sqrt();
        self.at(bearing(-z, x) + F::splat(0.5), bearing(y, sin) * F::splat(2.0), sin)
    }

    /// Directions, their radiance and their density. They spread around a pixel's centre just as
    /// interpolation spreads its light, so that all samples of a small sun weigh the same.
    #[inline(always)]
    pub(super) fn sample<F: Lanes>(&self, u: F, v: F) -> Option<(Vector<F>, Vector<F>, F)> {
        let (rows, one, half) = (self.rows.as_ref()?, F::splat(1.0), F::splat(0.5));
        let [x, y, across, down] = by_lane::<F>(|lane| {
            let (y, down) = rows.choose(u.lane(lane));
            let (x, across) =
                self.columns[y].as_ref().map_or((0, 0.0), |own| own.choose(v.lane(lane)));
            Vec4::new(x as i32 as f32, y as i32 as f32, across, down)
        });
        let u = (x + half + tent(across)) / F::splat(self.image.width as f32);
        let v = ((y + half + tent(down)) / F::splat(self.image.height as f32)).abs();
        // What would lie beyond a pole is mirrored, which matches the clamped pixels there.
        let (u, v) = (u - floor(u), one - (one - v).abs());
        let ([back, right], [cos, sin]) = (circles(u), circles((v + one) * half));
        let (radiance, density) = self.at(u, v, sin);
        Some((Vector::new(right * sin, cos, -back * sin), radiance, density))
    }

    #[inline(always)]
    fn at<F: Lanes>(&self, u: F, v: F, sin: F) -> (Vector<F>, F) {
        let chance = |x: usize, y: usize| match (&self.rows, &self.columns[y]) {
            (Some(rows), Some(own)) => rows.chance(y) * own.chance(x),
            _ => 0.0,
        };
        let (color, chance) = on_globe(&self.image, u, v, chance);
        let pixels = self.image.width as f32 * self.image.height as f32;
        (
            color * F::splat(self.strength),
            chance * F::splat(pixels / (2.0 * PI * PI)) / most(sin, F::splat(1e-6)),
        )
    }
}

/// From -1 to 1, with a density that falls evenly to both ends.
#[inline(always)]
fn tent<F: Lanes>(u: F) -> F {
    let (one, side) = (F::splat(1.0), u + u - F::splat(1.0));
    let size = one - positive(one - side.abs()).sqrt();
    side.by_sign(-size, size)
}
