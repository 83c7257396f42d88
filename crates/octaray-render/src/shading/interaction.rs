//! What surfaces are like where rays hit them: their normals and tangents, with their finish.

use octaray_io::Texture;
use octaray_math::{Lanes, Mask, Vector};

use super::Points;
use super::point::Tangents;
use crate::bsdf::Finish;
use crate::lanes::{GROUP, normalize_or, pairs, positive, vectors};

/// The least cosine between the shading normal and the direction to the viewer.
const MIN_FACING: f32 = 1e-3;

/// A hit in each lane, ready for shading. The normals are on the side that the ray came from.
pub(crate) struct Interaction<'a, F> {
    pub(crate) points: Points<'a, F>,
    pub(crate) to_viewer: Vector<F>,
    /// 1 on the front, and -1 on the back.
    pub(crate) side: F,
    pub(crate) geometric: Vector<F>,
    pub(crate) normal: Vector<F>,
    /// The same without any normal texture.
    pub(super) smooth: Vector<F>,
    pub(crate) finish: Finish<F>,
}

impl<'a, F: Lanes> Interaction<'a, F> {
    /// `to_viewer` has unit length.
    #[inline(always)]
    pub(crate) fn new(points: Points<'a, F>, to_viewer: Vector<F>) -> Self {
        let (outwards, side) = pairs::<F>(|lane| {
            let surface = points.each[lane].surface;
            surface.normal.extend(if surface.front_face { 1.0 } else { -1.0 })
        });
        let (geometric, one) = (outwards * side, F::splat(1.0));
        let mut smooth = geometric;
        if points.each[0].shading.has_normals {
            let given = vectors::<F>(
                #[inline(always)]
                |lane| points.each[lane].smooth_normal(),
            );
            smooth = normalize_or(given * given.dot(geometric).by_sign(-one, one), geometric);
        }
        let (material, finish) = (points.material, points.finish());
        let mut at =
            Interaction { points, to_viewer, side, geometric, normal: smooth, smooth, finish };
        at.normal = at.tilted(&material.normal_texture, material.normal_scale);
        at
    }

    /// The normal after any tangent-space map. It faces the viewer, as one that points away would
    /// leave a dark seam along silhouettes.
    #[inline(always)]
    pub(super) fn tilted(&self, map: &Option<Texture>, scale: f32) -> Vector<F> {
        let (mut normal, one) = (self.smooth, F::splat(1.0));
        if let Some(texture) = map {
            let ([right, up], [x, y, z, _]) =
                (self.tangents(Some(texture), normal), self.points.data(map));
            let across = (right * (x + x - one) + up * (y + y - one)) * F::splat(scale);
            normal = normalize_or(across + normal * positive(z + z - one), normal);
        }
        let shortfall = F::splat(MIN_FACING) - normal.dot(self.to_viewer);
        let is_away = shortfall.gt(F::splat(0.0));
        if !is_away.any() {
            return normal;
        }
        let turned = normalize_or(normal + self.to_viewer * shortfall, self.to_viewer);
        Vector::select(is_away, turned, normal)
    }

    /// Right and up in a texture, at right angles to the `normal`, or zero where there are none. The
    /// back has both reversed.
    #[inline(always)]
    pub(super) fn tangents(&self, texture: Option<&Texture>, normal: Vector<F>) -> [Vector<F>; 2] {
        let mut each = [Tangents::default(); GROUP];
        for (own, point) in each.iter_mut().zip(self.points.each) {
            *own = point.tangents(texture).unwrap_or_default();
        }
        let (right, sign) = pairs::<F>(|lane| each[lane].right.extend(each[lane].sign));
        let right = (right - normal * right.dot(normal)) * self.side;
        let right = normalize_or(right, Vector::all(F::splat(0.0)));
        let up = normal.cross(right);
        let sign = (sign + up.dot(vectors(|lane| each[lane].up))) * self.side;
        [right, Vector::all(sign).by_sign(-up, up)]
    }
}
