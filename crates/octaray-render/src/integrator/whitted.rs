//! Direct light and sky light, with recursive reflection and refraction (Whitted, 1980).

use super::Integrator;
use crate::bsdf::Sharpness;
use crate::transport::Strategy;

pub(super) const STRATEGY: Strategy = Strategy {
    followed: Sharpness::Polished,
    caustics: false,
    backs_block: false,
    branches: true,
    materials: true,
    // The branches of a sample carry at most 1 together, so no depth of glass keeps more than the
    // inverse of this alive on average.
    roulette: 1.0 / 32.0,
    shadow_roulette: 0.0,
    few_lamps: usize::MAX,
};

pub(super) struct Whitted;

impl Integrator for Whitted {
    fn shows_lights(&self) -> bool {
        true
    }
}
