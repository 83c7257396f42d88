//! The distance from the camera.

use glam::{Vec3, Vec4};

use super::Integrator;
use crate::frame::Frame;
use crate::transport::{Batch, Stream};

pub(super) struct Depth;

impl Integrator for Depth {
    /// All samples of a pixel have its centre's, as a mean across an outline would lie on neither surface.
    fn sample(
        &self,
        frame: &Frame,
        stream: &mut Stream,
        batch: &Batch,
        into: &mut Vec<Vec4>,
    ) -> Option<()> {
        for center in stream.centers(frame, batch.pixels) {
            let value =
                center.map_or(Vec4::ZERO, |(_, distance)| Vec3::splat(distance).extend(1.0));
            into.resize(into.len() + batch.samples.len(), value);
        }
        Some(())
    }
}
