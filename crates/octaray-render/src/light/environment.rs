//! A latitude-longitude image as the sky, sampled by its brightness.

use std::f32::consts::PI;

use glam::Vec4;
use octaray_io::Image;
use octaray_math::{Lanes, Vector};
use rayon::prelude::*;

use crate::lanes::{bearing, by_lane, floor, index, indices, least, most, positive};
use crate::shading::on_globe;
use crate::warp::{Distribution, circles, luminances};

/// Its directions have +Y up, with the middle of the image along -Z and +X to the right of that.
pub(crate) struct Environment {
    image: Image,
    strength: f32,
    /// In degrees about the up axis.
    pub(super) rotation: f32,
    /// `None` where everything is black.
    rows: Option<Distribution>,
    /// The same by what they give to level ground.
    high_rows: Option<Distribution>,
    columns: Vec<Option<Distribution>>,
}

impl Environment {
    pub(super) fn new(image: Image, strength: f32, rotation: f32) -> Environment {
        let (width, height) = (image.width as f32, image.height as f32);
        // Interpolation spreads a bright pixel into its neighbours, so their weights include it.
        let weight = |x: u32, y: u32| {
            let u = (wide::f32x4::from([0.25, 0.75, 0.25, 0.75]) + x as f32) / width;
            let v = (wide::f32x4::from([0.25, 0.25, 0.75, 0.75]) + y as f32) / height;
            luminances(on_globe(&image, u, v)).to_array().map(f64::from).into_iter().sum::<f64>()
        };
        let columns: Vec<_> = (0..image.height)
            .into_par_iter()
            .map(|y| Distribution::new((0..image.width).map(|x| weight(x, y))))
            .collect();
        let rows = |share: fn(f32, f32) -> f32| {
            Distribution::new(columns.iter().enumerate().map(|(y, row)| {
                let (sin, cos) = libm::sincosf(PI * (y as f32 + 0.5) / height);
                row.as_ref().map_or(0.0, Distribution::total) * f64::from(share(sin, cos))
            }))
        };
        let (rows, high_rows) = (rows(|sin, _| sin), rows(|sin, cos| sin * cos));
        Environment { image, strength, rotation, rows, high_rows, columns }
    }

    /// The luminance of the irradiance on level ground.
    pub(super) fn on_ground(&self) -> f32 {
        let total = self.high_rows.as_ref().map_or(0.0, Distribution::total) as f32;
        total * self.strength * PI * PI / (2.0 * self.image.width as f32 * self.image.height as f32)
    }

    /// The radiance from unit directions, and the density with which they are sampled.
    #[inline(always)]
    pub(super) fn seen<F: Lanes>(&self, Vector { x, y, z }: Vector<F>) -> (Vector<F>, F) {
        let sin = (x * x + z * z).sqrt();
        let (u, v) = (bearing(-z, x) + F::splat(0.5), bearing(y, sin) * F::splat(2.0));
        let (column, row) = (cells(u, self.image.width), cells(v, self.image.height));
        let [chance, ..] = by_lane::<F>(|lane| {
            let row = index(&row, lane);
            let both = self.rows.as_ref().zip(self.columns[row].as_ref());
            let chance =
                both.map(|(rows, own)| rows.chance(row) * own.chance(index(&column, lane)));
            Vec4::splat(chance.unwrap_or(0.0))
        });
        self.at(u, v, sin, chance)
    }

    /// Directions, their radiance and their density. Those that are `for_ground` go by what it gets.
    #[inline(always)]
    pub(super) fn sample<F: Lanes>(
        &self,
        u: F,
        v: F,
        for_ground: bool,
    ) -> (Vector<F>, Vector<F>, F) {
        let rows = if for_ground { &self.high_rows } else { &self.rows };
        let [across, down, chance, _] = by_lane::<F>(|lane| {
            let choose = || {
                let (y, down) = rows.as_ref()?.choose(u.lane(lane));
                let columns = self.columns[y].as_ref()?;
                let (x, across) = columns.choose(v.lane(lane));
                let chance = rows.as_ref()?.chance(y) * columns.chance(x);
                Some(Vec4::new(x as i32 as f32 + across, y as i32 as f32 + down, chance, 0.0))
            };
            choose().unwrap_or_default()
        });
        let (u, v) =
            (across / F::splat(self.image.width as f32), down / F::splat(self.image.height as f32));
        let ([back, right], [cos, sin]) =
            (circles(u), circles((v + F::splat(1.0)) * F::splat(0.5)));
        let (radiance, density) = self.at(u, v, sin, chance);
        (Vector::new(right * sin, cos, -back * sin), radiance, density)
    }

    #[inline(always)]
    fn at<F: Lanes>(&self, u: F, v: F, sin: F, chance: F) -> (Vector<F>, F) {
        let pixels = self.image.width as f32 * self.image.height as f32;
        let density = chance * F::splat(pixels / (2.0 * PI * PI)) / most(sin, F::splat(1e-6));
        (on_globe(&self.image, u, v) * F::splat(self.strength), density)
    }
}

#[inline(always)]
fn cells<F: Lanes>(share: F, count: u32) -> F {
    indices(least(floor(positive(share) * F::splat(count as f32)), F::splat((count - 1) as f32)))
}
