//! Global illumination (Kajiya, 1986).

use super::Integrator;
use crate::bsdf::Sharpness;
use crate::transport::Strategy;

pub(super) struct PathTracer;

impl Integrator for PathTracer {
    fn strategy(&self) -> Strategy {
        Strategy {
            followed: Sharpness::Matt,
            caustics: true,
            backs_block: true,
            branches: false,
            materials: true,
            roulette: 0.2,
            shadow_roulette: 0.35,
            few_lamps: 4,
        }
    }

    fn shows_lights(&self) -> bool {
        true
    }
}
