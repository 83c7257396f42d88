//! The surface at a hit, and new rays from it.

mod batch;
mod columns;
mod lift;
mod triangle;

use glam::{DVec3, Vec3};
use octaray_kernel::Shape;
use octaray_math::Rays;

use self::lift::Lift;
use self::triangle::TrianglePoint;
use crate::scene::{Faces, Transform};
use crate::store::{Analytic, Ball, Stored};
use crate::{Error, Hit, Ray, Scene};

/// The surface at a [`Hit`], in the scene's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Surface {
    /// The point that was hit.
    pub position: Vec3,
    /// The geometric normal, of unit length. It points outwards, whichever side was hit.
    pub normal: Vec3,
    /// The nearest safe origins in front of the surface and behind it.
    origins: [Vec3; 2],
    /// Whether the ray came from the side that the normal points to. For a triangle this is exact.
    /// Among [all hits](Scene::all_hits) it tells entries from exits, also where they share a `t`.
    pub front_face: bool,
    /// The object's [id](crate::Object::id).
    pub id: u64,
}

impl Surface {
    /// The surface of a miss, or of a hit that names nothing. Its position, normal and id are zero,
    /// and rays that leave it hit nothing.
    pub const NONE: Self = Self {
        position: Vec3::ZERO,
        normal: Vec3::ZERO,
        front_face: false,
        id: 0,
        origins: [Vec3::NAN; 2],
    };

    /// A ray that leaves the surface. It starts just far enough off it not to hit it here again.
    #[inline]
    pub fn spawn(&self, direction: Vec3) -> Ray {
        Ray::new(self.origins[usize::from(direction.dot(self.normal) < 0.0)], direction)
    }

    /// A ray from the surface that reaches `target` at `t = 1` and stops at `t = 1 - 2^-12`, so
    /// that a surface through the target is not hit although its `t` may be off by 1e-4.
    #[inline]
    pub fn spawn_to(&self, target: Vec3) -> Ray {
        let origin = self.spawn(target - self.position).origin;
        Ray::new(origin, target - origin).with_range(0.0, 1.0 - 1.0 / 4096.0)
    }

    /// Writes the ray that [leaves](Self::spawn) each surface in its direction.
    ///
    /// # Errors
    /// If the slices differ in length.
    pub fn write_spawned(
        surfaces: &[Self],
        directions: &[Vec3],
        rays: &mut [Ray],
    ) -> Result<(), Error> {
        Error::check_length("directions", directions, surfaces.len())?;
        Error::check_length("rays", rays, surfaces.len())?;
        for ((ray, surface), &direction) in rays.iter_mut().zip(surfaces).zip(directions) {
            *ray = surface.spawn(direction);
        }
        Ok(())
    }

    /// Writes the ray from each surface [to](Self::spawn_to) one target, such as a light.
    ///
    /// # Errors
    /// If the slices differ in length.
    pub fn write_spawned_to(
        surfaces: &[Self],
        target: Vec3,
        rays: &mut [Ray],
    ) -> Result<(), Error> {
        Error::check_length("rays", rays, surfaces.len())?;
        rays.iter_mut().zip(surfaces).for_each(|(ray, surface)| *ray = surface.spawn_to(target));
        Ok(())
    }
}

impl Scene {
    /// The surface at a hit of this ray.
    ///
    /// It is [`Surface::NONE`] for a hit that [`try_surface`](Self::try_surface) refuses. For many
    /// hits, [`write_surfaces`](crate::Query::write_surfaces) is several times as fast.
    pub fn surface(&self, ray: &Ray, hit: &Hit) -> Surface {
        self.try_surface(ray, hit).unwrap_or(Surface::NONE)
    }

    /// [`surface`](Self::surface), or `None` for what cannot be a hit of this ray in this scene:
    /// its object or primitive does not exist or was left out, one of its numbers is NaN, its `t`
    /// is infinite, or the ray can hit nothing. It does not trace the ray again.
    pub fn try_surface(&self, ray: &Ray, hit: &Hit) -> Option<Surface> {
        let object = self.objects.get(hit.object as usize)?;
        let (transform, at) = (object.unapplied(), hit.intersection());
        let ray = &Transform::localise(transform, ray);
        if !at.t.is_finite() || at.u.is_nan() || at.v.is_nan() || !Rays::<f32>::splat(ray).valid() {
            return None;
        }
        if let Some(faces) = self.faces(hit.object) {
            let corners = faces.triangles.corners(hit.primitive)?;
            let wide = corners.map(DVec3::from);
            let (own, is_sound) = TrianglePoint::weights_of_ray(wide, ray);
            let point = TrianglePoint::within(
                wide,
                if is_sound { own } else { weights(&faces, at.u, at.v) },
            );
            let front_face = octaray_kernel::triangle::faces(ray.direction, corners);
            return Some(on_triangle(&faces, &point, front_face));
        }
        let point = match (&*object.geometry.0, hit.primitive) {
            (Stored::Spheres(set), ball) => {
                Ball::sphere(&set.lookup().get(ball)?.single::<Ball>().words::<Ball>())?
                    .point(ray, at)
            }
            (Stored::Analytic(shape), 0) => shape.point(ray, at),
            (Stored::Implicit(implicit), 0) => implicit.point(ray, at),
            _ => return None,
        };
        let lift = Lift::new(transform, point);
        let base = match &*object.geometry.0 {
            Stored::Analytic(Analytic::Quad(quad)) => quad.inset(&point, lift.margin),
            Stored::Analytic(Analytic::Cuboid(cuboid)) => cuboid.inset(&point, lift.margin),
            _ => point.position,
        };
        Some(lift.finish(base, object.id))
    }

    /// The surface at a point of a triangle that no ray has hit, as seen from its front. `u` and `v`
    /// are the weights of its second and third vertex.
    ///
    /// It is `None` if a weight is NaN, or the object has no such triangle that can be hit. To leave a
    /// vertex past all its triangles, see [`skip_corners_at_origin`](crate::Query::skip_corners_at_origin).
    pub fn surface_at(&self, object: u32, primitive: u32, u: f32, v: f32) -> Option<Surface> {
        let faces = self.faces(object).filter(|_| !u.is_nan() && !v.is_nan())?;
        let corners = faces.triangles.corners(primitive)?.map(DVec3::from);
        Some(on_triangle(&faces, &TrianglePoint::within(corners, weights(&faces, u, v)), true))
    }
}

/// The weights of the second and third corner as they are stored.
fn weights(faces: &Faces<'_>, u: f32, v: f32) -> [f64; 2] {
    if faces.is_mirrored { [v, u] } else { [u, v] }.map(f64::from)
}

fn on_triangle(faces: &Faces<'_>, point: &TrianglePoint, front_face: bool) -> Surface {
    let lift = Lift::new(faces.instance.unapplied(), point.surface(front_face));
    let base = point.inset(lift.margin);
    lift.finish(base, faces.instance.id)
}
