//! The shading normal as a colour.

use glam::{Vec4, Vec4Swizzles};

use super::Integrator;
use crate::frame::Frame;
use crate::transport::{Batch, Features, Stream};

pub(super) struct Normal;

impl Integrator for Normal {
    fn sample(
        &self,
        frame: &Frame,
        stream: &mut Stream,
        batch: &Batch,
        into: &mut Vec<Vec4>,
    ) -> Option<()> {
        let (mut features, clear) = (Features::default(), f32::from(frame.is_clear()));
        features.find(frame, stream, batch)?;
        let color = |own: &Vec4| ((own.xyz() + (1.0 - own.w)) * 0.5).extend(1.0 - clear * own.w);
        into.extend(features.normals.iter().map(|own| color(own).max(Vec4::ZERO)));
        Some(())
    }
}
