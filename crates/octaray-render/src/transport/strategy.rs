//! What the integrators that follow light do differently.

use octaray_math::{Lanes, Vector};

use crate::bsdf::{Glass, Sharpness};
use crate::lanes::{largest, least};

#[derive(Clone, Copy)]
pub(crate) struct Strategy {
    /// The rays of lobes that are at least this sharp bounce on. The others only gather the light that
    /// arrives directly.
    pub(crate) followed: Sharpness,
    /// Whether light gets behind curved or rough glass by refraction where it can, rather than by
    /// straight shadow rays.
    pub(crate) caustics: bool,
    /// Whether the backs of one-sided faces stop the light of the sky and of emitters, as they stop the
    /// rays that bounce on and may find it too.
    pub(crate) backs_block: bool,
    /// Whether both rays of glass go on, rather than one at random.
    pub(crate) branches: bool,
    /// Whether surfaces have their materials, rather than all being white and giving no light.
    pub(crate) materials: bool,
    /// A ray that carries less than this plays Russian roulette.
    pub(crate) roulette: f32,
    /// The same for the light of a shadow ray, as a share of the picture's typical radiance.
    pub(crate) shadow_roulette: f32,
    /// With more lamps than this, each bounce picks one.
    pub(crate) few_lamps: usize,
}

impl Strategy {
    /// Whether matt surfaces light each other.
    #[inline]
    pub(crate) fn interreflects(&self) -> bool {
        matches!(self.followed, Sharpness::Matt)
    }

    /// The chance that a ray survives Russian roulette. See [`Path`](super::path::Path) for the arguments.
    #[inline(always)]
    pub(super) fn survival<F: Lanes>(&self, throughput: Vector<F>, excess: F) -> F {
        least(F::splat(1.0), largest(throughput) / (excess * F::splat(self.roulette)))
    }

    /// What scales the radiance that crosses into or out of glass. Where shadow rays enter it
    /// unchanged, the other rays must too.
    #[inline(always)]
    pub(super) fn squeeze<F: Lanes>(&self, glass: &Glass<F>) -> F {
        match glass.ratio {
            Some(ratio) if self.caustics => ratio * ratio,
            _ => F::splat(1.0),
        }
    }
}
