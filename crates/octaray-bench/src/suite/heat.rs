//! A picture of where traversal is costly.

use image::codecs::png::PngEncoder;
use image::{Rgb, RgbImage};
use octaray::{Kernel, Scene};

use crate::{Error, View, view};

pub(super) const SIDE: u32 = 512;
pub(super) const COLOURS: colorous::Gradient = colorous::INFERNO;
/// The colours end at this quantile, so that a few grazing rays do not darken all the rest.
const TOP_QUANTILE: f64 = 0.998;

/// The boxes and primitives that the scalar kernel tests for each camera ray.
pub(super) struct HeatMap {
    pub(super) png: Vec<u8>,
    /// The number of tests that has the last colour.
    pub(super) top: u64,
}

impl HeatMap {
    pub(super) fn new(scene: &Scene, view: &View) -> Result<HeatMap, Error> {
        let counts = scene.query().kernel(Kernel::Scalar).count_each(&view.rays(SIDE)?);
        let costs: Vec<u64> =
            counts.iter().map(|ray| ray.box_tests + ray.primitive_tests).collect();
        let rank = (TOP_QUANTILE * costs.len() as f64) as usize;
        let top = (*costs.clone().select_nth_unstable(rank).1).max(1);

        let mut picture = RgbImage::new(SIDE, SIDE);
        for ((x, y), cost) in view::pixels(SIDE).zip(costs) {
            let colour = COLOURS.eval_continuous(cost as f64 / top as f64);
            picture.put_pixel(x, y, Rgb(colour.as_array()));
        }
        let mut png = Vec::new();
        picture.write_with_encoder(PngEncoder::new(&mut png)).expect("a Vec takes any RGB picture");
        Ok(HeatMap { png, top })
    }
}
