//! Taking a point of a surface into the scene, with the safe origins on its two sides.

use glam::DVec3;
use octaray_kernel::SurfacePoint;
use octaray_math::ROUNDOFF;

use crate::Surface;
use crate::scene::Transform;

/// The relative error of rounding to `f32`, with room for the step that is added before it.
const ROUNDING: f64 = 1.25 * ROUNDOFF as f64;
/// The cotangent of the sharpest crease that keeps a new ray in: about 7 degrees.
const CREASE: f64 = 8.0;

/// A point in the coordinates that its object is stored in.
///
/// All but [`finish`](Self::finish) is without branches, so that a loop over many runs in lanes.
pub(super) struct Lift<'a> {
    transform: Option<&'a Transform>,
    pub point: SurfacePoint,
    /// Of unit length.
    normal: DVec3,
    /// The same in the scene, of any length.
    scene_normal: DVec3,
    /// How far off the surface an origin has to be.
    height: f64,
    /// How far from the edges of its face. In a crease, the step off one could go through the next.
    pub margin: f64,
}

impl<'a> Lift<'a> {
    #[inline(always)]
    pub fn new(transform: Option<&'a Transform>, point: SurfacePoint) -> Self {
        let inverse = point.normal.length_recip();
        let is_sound = (inverse > 0.0) & (inverse < f64::INFINITY);
        let normal = DVec3::select(glam::BVec3::splat(is_sound), point.normal * inverse, DVec3::Y);
        let scene_normal = match transform {
            Some(placed) => placed.inverse.transpose() * normal,
            None => normal,
        };
        let mut lift = Self { transform, point, normal, scene_normal, height: 0.0, margin: 0.0 };
        let (along, all) = lift.rounding(point.position);
        lift.height = point.clearance + along;
        lift.margin = all + 2.0 * lift.height * CREASE;
        lift
    }

    /// An origin is rounded to f32 in the scene, and again on its way into a placed object. This is
    /// how far that can move it along the normal and in all, in the object's coordinates.
    #[inline(always)]
    fn rounding(&self, origin: DVec3) -> (f64, f64) {
        let mut all = ROUNDING * origin.abs();
        let mut along = self.normal.abs().dot(all);
        if let Some(placed) = self.transform {
            let in_scene = ROUNDING * placed.forward.transform_point3(origin).abs();
            all += placed.inverse.abs() * in_scene;
            // The last term is for the transforms' own rounding in f64.
            along += self.scene_normal.abs().dot(in_scene) + ROUNDING * all.element_sum();
        }
        (along, all.element_sum())
    }

    /// The surface, with its origins over `base`: the point, once it is `margin` from the edges.
    pub fn finish(mut self, base: DVec3, id: u64) -> Surface {
        if base != self.point.position {
            self.height = self.point.clearance + self.rounding(base).0;
        }
        self.over(base, id)
    }

    /// The same if the point is that far from them already.
    #[inline(always)]
    pub fn finish_in_place(&self, id: u64) -> Surface {
        self.over(self.point.position, id)
    }

    #[inline(always)]
    fn over(&self, base: DVec3, id: u64) -> Surface {
        let Self { transform, point, normal, scene_normal, height, .. } = *self;
        Surface {
            position: Transform::place(transform, point.position).as_vec3(),
            normal: if transform.is_some() { scene_normal.normalize() } else { normal }.as_vec3(),
            front_face: point.front_face,
            id,
            origins: [
                Transform::place(transform, base + height * normal).as_vec3(),
                Transform::place(transform, base - height * normal).as_vec3(),
            ],
        }
    }
}
