//! The surface at a hit, and new rays from it.

use glam::{DVec3, Vec3};
use octaray_kernel::{Shape, SurfacePoint};
use octaray_math::ROUNDOFF;

use crate::geometry::Kind;
use crate::{Hit, Ray, Scene};

/// The surface at a [`Hit`], in the scene's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    /// The point that was hit.
    pub position: Vec3,
    /// The geometric normal, of unit length. It points outwards, whichever side was hit.
    pub normal: Vec3,
    /// Whether the ray came from the side that the normal points to.
    pub front_face: bool,
    /// The object's [id](crate::Object::id).
    pub id: u64,
    /// The nearest safe origins in front of the surface and behind it.
    origins: [Vec3; 2],
}

impl Surface {
    /// A ray that leaves the surface. It starts just far enough off it not to hit it here again.
    #[inline]
    pub fn spawn(&self, direction: Vec3) -> Ray {
        Ray::new(self.origins[usize::from(direction.dot(self.normal) < 0.0)], direction)
    }

    /// A ray from the surface that reaches `target` at `t = 1` and stops just short of it.
    #[inline]
    pub fn spawn_to(&self, target: Vec3) -> Ray {
        let origin = self.spawn(target - self.position).origin;
        Ray::new(origin, target - origin).with_range(0.0, 1.0 - 1.0 / 4096.0)
    }
}

impl Scene {
    /// The surface at a hit of this ray.
    ///
    /// # Panics
    /// If the hit is from another scene and names an object or primitive that this one lacks.
    pub fn surface(&self, ray: &Ray, hit: &Hit) -> Surface {
        let object = &self.objects[hit.object as usize];
        let local = object.localise(ray);
        let point = match &*object.geometry.0 {
            Kind::Mesh(mesh) => {
                mesh.triangle(hit.primitive).map(|corners| on_triangle(corners, hit))
            }
            Kind::Spheres(set) => {
                set.sphere(hit.primitive).map(|sphere| sphere.point(&local, hit.t))
            }
            Kind::Analytic(shape) => Some(shape.point(&local, hit.t)),
            Kind::Implicit(implicit) => Some(implicit.point(&local, hit.t)),
        };
        let SurfacePoint { mut position, normal, mut clearance } =
            point.expect("the hit is from this scene");
        let front_face = normal.dot(local.direction.as_dvec3()) < 0.0;
        let mut normal = normal.normalize_or(DVec3::Y);

        // An origin is rounded to f32 in the scene, and again on its way into a placed object.
        let rounding =
            |normal: DVec3, at: DVec3| 1.5 * f64::from(ROUNDOFF) * normal.abs().dot(at.abs());
        if let Some(placement) = &object.placement {
            clearance += rounding(normal, position) + 1e-14 * position.abs().max_element();
            position = placement.forward.as_daffine3().transform_point3(position);
            normal = placement.inverse.transpose() * normal;
            let stretch = normal.length_recip();
            (normal, clearance) = (normal * stretch, clearance * stretch);
        }
        let offset = normal * (clearance + rounding(normal, position));
        Surface {
            position: position.as_vec3(),
            normal: normal.as_vec3(),
            front_face,
            id: object.id,
            origins: [(position + offset).as_vec3(), (position - offset).as_vec3()],
        }
    }
}

fn on_triangle(corners: [Vec3; 3], hit: &Hit) -> SurfacePoint {
    let [a, b, c] = corners.map(DVec3::from);
    let (first, second) = (b - a, c - a);
    let position = a + f64::from(hit.u) * first + f64::from(hit.v) * second;
    // The side of a triangle that an origin is on is decided exactly, so little is needed.
    let clearance = 1e-9 * (first.abs() + second.abs()).max_element();
    SurfacePoint { position, normal: first.cross(second), clearance }
}
