//! What stands in for `whitted` in the studio while the camera moves.

use glam::Vec4;

use super::Integrator;
use crate::frame::Frame;
use crate::light::Rig;
use crate::transport::{Batch, Stream};

pub(crate) struct Sketch;

impl Integrator for Sketch {
    fn rig<'a>(&self, rig: Rig<'a>) -> Rig<'a> {
        Rig { ground: None, ..rig }
    }

    fn sample(
        &self,
        frame: &Frame,
        stream: &mut Stream,
        batch: &Batch,
        into: &mut Vec<Vec4>,
    ) -> Option<()> {
        stream.sketch(frame, batch, into)
    }
}
