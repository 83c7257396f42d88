//! What the integrators that follow light do differently.

use octaray_math::{Lanes, Vector};
use octaray_scene::description::Integrator;

/// The choices of `whitted`, `path` or `ao`.
#[derive(Clone, Copy)]
pub(crate) struct Strategy {
    /// Whether rays bounce on from every lobe and from the ground, rather than from polished
    /// highlights alone. From the others they only gather the light that arrives directly.
    pub(super) interreflects: bool,
    /// Whether light gets behind curved or rough glass by refraction where it can, rather than by
    /// straight shadow rays.
    pub(super) caustics: bool,
    /// Whether the backs of one-sided faces stop the light of the sky and of emitters, as they stop the
    /// rays that bounce on and may find it too.
    pub(super) backs_block: bool,
    /// Whether both rays of glass go on, rather than one at random.
    pub(super) branches: bool,
    /// Whether surfaces have their materials, rather than all being white and giving no light.
    pub(super) materials: bool,
    /// A ray that carries less than this plays Russian roulette.
    roulette: f32,
    /// With more lamps than this, each bounce picks one.
    pub(super) few_lamps: usize,
    /// The share of the backdrop's light that open ground sends up.
    pub(super) ground_light: f32,
    /// How much darker the studio's backdrop is in the picture's corners.
    pub(super) vignette: f32,
}

impl Strategy {
    const WHITTED: Strategy = Strategy {
        interreflects: false,
        caustics: false,
        backs_block: false,
        branches: true,
        materials: true,
        // The branches of a sample carry at most 1 together, so no depth of glass keeps more than
        // the inverse of this alive on average.
        roulette: 1.0 / 32.0,
        few_lamps: usize::MAX,
        ground_light: 0.7,
        vignette: 0.2,
    };

    /// The chance that a ray survives Russian roulette. See [`Path`](super::wave::Path) for the arguments.
    #[inline(always)]
    pub(super) fn survival<F: Lanes>(&self, Vector { x, y, z }: Vector<F>, eta_scale: F) -> F {
        // Back ends differ in what `max` makes of a NaN.
        let most = F::select(x.gt(y), x, y);
        let share = F::select(most.gt(z), most, z) / (eta_scale * F::splat(self.roulette));
        F::select(share.gt(F::splat(1.0)), F::splat(1.0), share)
    }

    /// The integrators that show something else than light use none of it.
    pub(crate) fn of(integrator: Integrator) -> Strategy {
        let whitted = Strategy::WHITTED;
        match integrator {
            Integrator::Path => Strategy {
                interreflects: true,
                caustics: true,
                backs_block: true,
                branches: false,
                roulette: 0.4,
                few_lamps: 4,
                ..whitted
            },
            Integrator::Ao => {
                Strategy { materials: false, ground_light: 1.0, vignette: 0.0, ..whitted }
            }
            _ => whitted,
        }
    }
}
