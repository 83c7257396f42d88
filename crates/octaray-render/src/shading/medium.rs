//! Absorption inside solids.

use glam::{Vec3, Vec3A};

use super::{Shading, SurfacePoint};

/// The inside of a solid that absorbs.
#[derive(Clone, Copy)]
pub(crate) struct Medium {
    material: u32,
    /// From lengths in the scene to those in the model, so that a scaled model keeps its colour.
    scale: f32,
}

impl Medium {
    pub(crate) const CLEAR: Medium = Medium { material: 0, scale: 0.0 };

    #[inline]
    pub(crate) fn absorbs(self) -> bool {
        self.scale > 0.0
    }

    /// What a ray that is in so many `solids` goes through once it enters or leaves one, and in how
    /// many it is then.
    pub(crate) fn across(self, solids: u8, solid: Medium, enters: bool) -> (Medium, u8) {
        match solids.saturating_add_signed(if enters { 1 } else { -1 }) {
            0 => (Medium::CLEAR, 0),
            solids if enters && solid.absorbs() => (solid, solids),
            // Where a liquid overlaps its glass, a ray leaves the glass after it has entered the liquid.
            solids => (self, solids),
        }
    }

    /// The share of light that is left after this length.
    pub(crate) fn transmittance(self, shading: &Shading, length: f32) -> Vec3A {
        if !self.absorbs() {
            return Vec3A::ONE;
        }
        let absorption = shading.materials[self.material as usize].absorption;
        Vec3A::from(absorption * (-length * self.scale)).map(libm::expf)
    }
}

impl SurfacePoint<'_> {
    /// What a ray went through to get here, if it set out in `own`. The back of a solid knows better.
    pub(crate) fn medium_before(&self, own: Medium) -> Medium {
        if self.material.solid && !self.surface.front_face { self.medium() } else { own }
    }

    /// What lies behind it, if it bounds a solid.
    pub(crate) fn medium(&self) -> Medium {
        if self.material.absorption == Vec3::ZERO {
            return Medium::CLEAR;
        }
        Medium { material: self.material.index, scale: self.instance.shrinkage }
    }
}
