//! A highlight that is wider along one tangent (Burley, "Physically Based Shading at Disney", 2012).

use std::f32::consts::PI;

use octaray_math::{Lanes, Vector};

use super::albedo::{Albedos, integrate};
use super::ggx;
use super::highlight::Highlight;
use super::lobe::{Axes, Lobe, Scattered};
use crate::lanes::normalize;

#[derive(Clone, Copy)]
pub(super) struct Stretched<F> {
    /// Its width is that at right angles to the tangent.
    pub(super) highlight: Highlight<F>,
    /// Of unit length, and at right angles to the normal.
    pub(super) tangent: Vector<F>,
    /// The width along it.
    pub(super) length: F,
}

/// As [`highlight::albedo`](super::highlight::albedo). `turn` is the cosine between the tangent and
/// the viewer's bearing, and `along` the roughness along the tangent.
#[inline(always)]
pub(super) fn albedo<F: Lanes>(cos: F, turn: F, roughness: F, along: F) -> [F; 2] {
    static TABLE: Albedos<3, 13, 2197> = Albedos::new(|cos, [root, roughness, along]| {
        let turn = root * root;
        let tangent = Vector::new(turn, (1.0 - turn * turn).sqrt(), 0.0);
        let highlight = Highlight::split(roughness);
        integrate(&Stretched { highlight, tangent, length: ggx::width(along) }, cos)
    });
    TABLE.at(cos, [turn.abs().sqrt(), roughness, along])
}

impl<F: Lanes> Stretched<F> {
    /// The two tangents, each times its width.
    #[inline(always)]
    fn tangents(&self, axes: &Axes<F>) -> [Vector<F>; 2] {
        [self.tangent * self.length, axes.normal.cross(self.tangent) * self.highlight.width]
    }
}

#[inline(always)]
fn along<F: Lanes>([x, y]: [Vector<F>; 2], z: Vector<F>, direction: Vector<F>) -> Vector<F> {
    Vector::new(x.dot(direction), y.dot(direction), z.dot(direction))
}

impl<F: Lanes> Lobe<F> for Stretched<F> {
    #[inline(always)]
    fn eval(&self, axes: &Axes<F>, to_light: Vector<F>) -> Scattered<F> {
        let (&Axes { normal, to_viewer }, tangents) = (axes, self.tangents(axes));
        let (half, length, width) =
            (normalize(to_viewer + to_light), self.length, self.highlight.width);
        let Vector { x, y, z } = along(tangents, normal, half);
        let squeezed = Vector::new(x / (length * length), y / (width * width), z);
        let spread = squeezed.dot(squeezed);
        let half_density = F::splat(0.5 / PI) / (length * width * spread * spread);
        let (viewer, light) =
            (along(tangents, normal, to_viewer), along(tangents, normal, to_light));
        let slants = [viewer.dot(viewer).sqrt(), light.dot(light).sqrt()];
        self.highlight.response(axes, to_light, (half, half_density), slants)
    }

    #[inline(always)]
    fn sample(&self, axes: &Axes<F>, [u, v, _]: [F; 3]) -> (Vector<F>, F::Mask) {
        ggx::reflect(axes, ggx::visible_between(axes, self.tangents(axes), u, v))
    }
}
