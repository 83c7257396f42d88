//! A latitude-longitude image as the sky, sampled by its brightness.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3A};
use octaray_io::{Image, Wrap};
use rayon::prelude::*;

use crate::shading::lookup;
use crate::warp::{Distribution, circle, luminance};

const WRAP: [Wrap; 2] = [Wrap::Repeat, Wrap::Clamp];

/// Its directions have +Y up, with the middle of the image along -Z and +X to the right of that.
pub(crate) struct Environment {
    image: Image,
    strength: f32,
    /// In degrees about the up axis.
    pub(super) rotation: f32,
    /// `None` where everything is black.
    rows: Option<Distribution>,
    columns: Vec<Option<Distribution>>,
}

impl Environment {
    pub(super) fn new(image: Image, strength: f32, rotation: f32) -> Environment {
        let size = Vec2::new(image.width as f32, image.height as f32);
        // Interpolation spreads a bright pixel into its neighbours, so their weights include it.
        let weight = |x: u32, y: u32| {
            let quarters =
                [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]].map(|[u, v]| {
                    lookup(&image, Vec2::new(x as f32 + u, y as f32 + v) / size, WRAP, true)
                });
            f64::from(luminance(Vec3A::from_vec4(quarters.into_iter().sum())))
        };
        let columns: Vec<_> = (0..image.height)
            .into_par_iter()
            .map(|y| Distribution::new((0..image.width).map(|x| weight(x, y))))
            .collect();
        let rows = Distribution::new(columns.iter().enumerate().map(|(y, row)| {
            let sin = libm::sinf(PI * (y as f32 + 0.5) / size.y);
            row.as_ref().map_or(0.0, Distribution::total) * f64::from(sin)
        }));
        Environment { image, strength, rotation, rows, columns }
    }

    /// The radiance from a unit direction, and the density with which it is sampled.
    pub(super) fn seen(&self, direction: Vec3A) -> (Vec3A, f32) {
        let sin = Vec2::new(direction.x, direction.z).length();
        let u = libm::atan2f(direction.x, -direction.z) / TAU + 0.5;
        let uv = Vec2::new(u, libm::atan2f(sin, direction.y) / PI);
        let cell = |share: f32, size: u32| ((share * size as f32) as u32).min(size - 1) as usize;
        let (x, y) = (cell(uv.x, self.image.width), cell(uv.y, self.image.height));
        (self.radiance(uv), self.density(x, y, sin))
    }

    /// A direction, its radiance and its density.
    pub(super) fn sample(&self, u: f32, v: f32) -> Option<(Vec3A, Vec3A, f32)> {
        let (y, down) = self.rows.as_ref()?.choose(u);
        let (x, across) = self.columns[y].as_ref()?.choose(v);
        let size = Vec2::new(self.image.width as f32, self.image.height as f32);
        let uv = Vec2::new(x as f32 + across, y as f32 + down) / size;
        let (longitude, polar) = (circle(uv.x), circle(0.5 + uv.y / 2.0));
        let direction = Vec3A::new(longitude.y * polar.y, polar.x, -longitude.x * polar.y);
        Some((direction, self.radiance(uv), self.density(x, y, polar.y)))
    }

    fn radiance(&self, uv: Vec2) -> Vec3A {
        Vec3A::from_vec4(lookup(&self.image, uv, WRAP, true)) * self.strength
    }

    fn density(&self, x: usize, y: usize, sin: f32) -> f32 {
        let (Some(rows), Some(columns)) = (&self.rows, &self.columns[y]) else { return 0.0 };
        let pixels = self.image.width as f32 * self.image.height as f32;
        rows.chance(y) * columns.chance(x) * pixels / (2.0 * PI * PI * sin.max(1e-6))
    }
}
