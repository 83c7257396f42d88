//! All that stays the same over one frame.

use glam::{Vec2, Vec3A};
use octaray::{Isa, Query};
use octaray_scene::description::Settings;

use crate::camera::View;
use crate::guide::Guide;
use crate::light::{Emitters, Ground, OcclusionMap, Rig};
use crate::transport::Strategy;
use crate::world::World;

/// A shadow on a clear background fades out over this share of the way from the edge to the middle.
const FADE: f32 = 0.22;

/// The opening of a sun whose radius is ten degrees.
const SOFT: f32 = 0.015;

pub(crate) struct Frame<'a> {
    pub(crate) world: &'a World,
    pub(crate) settings: &'a Settings,
    pub(crate) strategy: Strategy,
    pub(crate) query: Query<'a>,
    pub(crate) isa: Isa,
    pub(crate) view: View,
    pub(crate) rig: Rig<'a>,
    /// After a diffuse bounce, a shadow ray that would add less than this plays Russian roulette.
    pub(crate) faint: f32,
    /// For bounces indoors.
    pub(crate) guide: Option<&'a Guide>,
    /// For the rig's ground, in a picture that is large enough to gain from it.
    pub(crate) occlusion: Option<&'a OcclusionMap>,
}

impl Frame<'_> {
    /// The emissive surfaces, if they light this frame.
    #[inline]
    pub(crate) fn emitters(&self) -> Option<&Emitters> {
        self.world.emitters.as_ref().filter(|_| self.strategy.materials)
    }

    /// Whether camera rays that hit nothing leave the film transparent.
    #[inline]
    pub(crate) fn is_clear(&self) -> bool {
        self.settings.transparent || self.settings.backdrop.is_some()
    }

    /// Whether the camera sees this ground as no more than a shadow on what lies behind it.
    pub(crate) fn is_caught(&self, ground: &Ground) -> bool {
        ground.floor.is_none() || self.is_clear() || !self.strategy.interreflects()
    }

    /// Whether the [map](Self::occlusion) has the key light's shadow too. That has to be soft, and must
    /// not turn with the camera.
    #[inline]
    pub(crate) fn maps_key(&self) -> bool {
        let key = self.rig.ground.as_ref().and_then(|ground| ground.key.as_ref());
        self.settings.frames == 1 && key.is_some_and(|(sun, _)| sun.opening > SOFT)
    }

    /// The radiance of the user's backdrop, for the rays that see it through glass.
    pub(crate) fn behind_glass(&self) -> Option<Vec3A> {
        Some(Vec3A::from(self.settings.backdrop?) * libm::exp2f(-self.settings.exposure))
    }

    /// Falls from 1 towards the edge of the picture. It scales the ground's shadow where the film is
    /// [clear](Self::is_clear), and else the studio's backdrop.
    #[inline(always)]
    pub(crate) fn falloff(&self, place: Vec2) -> f32 {
        let off_center = self.view.off_center(place);
        if self.is_clear() {
            // The outermost pixels have none at all.
            let inward = 1.0
                - off_center.abs()
                - Vec2::from(self.settings.size.map(|side| 1.0 / side as f32));
            let share = (inward / FADE).clamp(Vec2::ZERO, Vec2::ONE);
            // Shadows are long sideways, where a narrow fade alone would show as a straight edge.
            let sideways = 1.0 - 0.7 * off_center.x * off_center.x;
            return sideways * (share * share * (3.0 - 2.0 * share)).element_product();
        }
        1.0 - self.rig.vignette * off_center.length_squared() / 2.0
    }
}
