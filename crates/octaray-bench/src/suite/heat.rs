//! A picture of where traversal is costly.

use image::codecs::png::PngEncoder;
use image::{Rgb, RgbImage};
use octaray::Scene;
use octaray_render::HeatScale;

use crate::{Error, View, view};

pub(super) const SIDE: u32 = 512;

/// The boxes and primitives that the scalar kernel tests for each camera ray.
pub(super) struct HeatMap {
    pub(super) png: Vec<u8>,
    pub(super) scale: HeatScale,
}

impl HeatMap {
    pub(super) fn new(scene: &Scene, view: &View) -> Result<HeatMap, Error> {
        let costs = HeatScale::costs(scene, &view.rays(SIDE)?);
        let scale = HeatScale::new(&costs);
        let mut picture = RgbImage::new(SIDE, SIDE);
        for ((x, y), cost) in view::pixels(SIDE).zip(costs) {
            picture.put_pixel(x, y, Rgb(scale.color(cost as f64)));
        }
        let mut png = Vec::new();
        picture.write_with_encoder(PngEncoder::new(&mut png)).expect("a Vec takes any RGB picture");
        Ok(HeatMap { png, scale })
    }
}
