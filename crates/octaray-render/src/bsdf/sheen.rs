//! Fibres that stand on a surface (Conty Estevez and Kulla, "Production Friendly Microfacet Sheen
//! BRDF", 2017).

use std::f32::consts::{LOG2_E, TAU};

use octaray_math::{Lanes, Vector};

use super::albedo::{Albedos, integrate};
use super::lobe::{Axes, Lobe, Scattered};
use crate::lanes::{exp2, log2, normalize, positive};
use crate::warp::cones;

/// The fit of the shadowing does not hold for straighter fibres.
const MIN_ROUGHNESS: f32 = 0.1;

#[derive(Clone, Copy)]
pub(super) struct Sheen<F> {
    pub(super) color: Vector<F>,
    pub(super) width: F,
    /// The fit at a cosine of one half, about which it is mirrored.
    pub(super) middle: F,
    /// The shadowing towards the viewer.
    pub(super) hidden: F,
}

/// That of a white one, which exceeds 1 at the most grazing angles.
#[inline(always)]
pub(super) fn albedo<F: Lanes>(cos: F, roughness: F) -> F {
    static TABLE: Albedos<1, 33, 33> = Albedos::new(|cos, [roughness]| {
        integrate(&Sheen::new(Vector::all(1.0), roughness, cos), cos)
    });
    TABLE.at(cos, [roughness])[0]
}

impl<F: Lanes> Sheen<F> {
    /// `cos` is the viewer's.
    #[inline(always)]
    pub(super) fn new(color: Vector<F>, roughness: F, cos: F) -> Self {
        let roughness = roughness.max(F::splat(MIN_ROUGHNESS));
        let mut sheen = Sheen { color, width: roughness * roughness, middle: cos, hidden: cos };
        sheen.middle = sheen.fit(F::splat(0.5));
        Sheen { hidden: sheen.shadowing(cos), ..sheen }
    }

    /// The paper's fit of the logarithm of the shadowing, for cosines up to one half.
    #[inline(always)]
    fn fit(&self, cos: F) -> F {
        const ROUGH: [f32; 5] = [21.5473, 3.82987, 0.19823, -1.9776, -4.32054];
        const SMOOTH: [f32; 5] = [25.3245, 3.32435, 0.16801, -1.27393, -4.85967];
        let (one, mut terms) = (F::splat(1.0), [cos; 5]);
        let share = (one - self.width) * (one - self.width);
        for (term, (rough, smooth)) in terms.iter_mut().zip(ROUGH.into_iter().zip(SMOOTH)) {
            *term = F::splat(rough) + F::splat(smooth - rough) * share;
        }
        let [a, b, c, d, e] = terms;
        a / (one + b * exp2(c * log2(positive(cos)))) + d * cos + e
    }

    #[inline(always)]
    fn shadowing(&self, cos: F) -> F {
        let is_low = cos.lt(F::splat(0.5));
        let fit = self.fit(F::select(is_low, cos, F::splat(1.0) - cos));
        exp2(F::select(is_low, fit, self.middle + self.middle - fit) * F::splat(LOG2_E))
    }
}

impl<F: Lanes> Lobe<F> for Sheen<F> {
    #[inline(always)]
    fn eval(&self, &Axes { normal, to_viewer }: &Axes<F>, to_light: Vector<F>) -> Scattered<F> {
        let (one, cos) = (F::splat(1.0), normal.dot(to_light));
        let (sin, power) = (normal.cross(normalize(to_viewer + to_light)), one / self.width);
        let fibres = (F::splat(2.0) + power) * exp2(F::splat(0.5) * power * log2(sin.dot(sin)));
        let seen =
            F::splat(4.0 * TAU) * normal.dot(to_viewer) * (one + self.hidden + self.shadowing(cos));
        Scattered { value: self.color * (fibres / seen), density: F::splat(1.0 / TAU) }
            .only(cos.gt(F::splat(0.0)))
    }

    #[inline(always)]
    fn sample(&self, axes: &Axes<F>, [u, v, _]: [F; 3]) -> (Vector<F>, F::Mask) {
        (cones(axes.normal, F::splat(1.0), u, v), u.lt(F::splat(1.0)))
    }
}
